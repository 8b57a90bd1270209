"""The shipped weights, on real photos."""

import itertools

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw
from seeing import FACE, SUIT, SUIT_ELSEWHERE, WALL, color_at, gap, is_skin, lightness, looks
from skimage import data

from photochrom import Colorizer, Hint, PhotochromError
from photochrom.evaluation import measures
from photochrom.photo import color
from photochrom.photo.photo import Photo


def test_best_guess_has_skin_and_keeps_the_lightness(best, gray):
    picture = best.to_array()
    assert picture.shape == (512, 512, 3) and picture.dtype == np.uint8
    assert is_skin(picture, FACE)
    assert gap(lightness(picture), lightness(gray)) < 0.3
    assert measures.colorfulness(picture) > 20


def test_a_sepia_face_is_not_skin(truth):
    assert is_skin(truth, FACE)
    assert not is_skin(Image.new("RGB", (9, 9), "#a08060"), (4, 4))


def test_colour_keeps_its_floor_on_a_fixed_set(colorizer):
    """The shipped weights give a ΔE of 8.3, a colourfulness of 40 and a detail of 0.51."""
    scores = []
    for truth in (data.astronaut(), data.coffee(), data.chelsea(), data.rocket()):
        gray, true_lab = Photo(truth).gray, measures.lab(truth)
        ours = measures.compare(colorizer.open(gray).colorize()[0].to_array(), truth, true_lab)
        assert ours["delta_e"] < 0.75 * measures.delta_e(measures.lab(Photo(gray).rgb()), true_lab)
        scores.append([ours[name] for name in ("delta_e", "colorfulness", "detail", "variety")])
    delta_e, colorfulness, detail, variety = np.mean(scores, 0)
    assert delta_e < 9.3 and colorfulness > 34 and detail > 0.45 and variety > 3


def test_variants_differ_and_repeat(session, best):
    first, again, other = (session.colorize(variants=4, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(other[0].to_array(), best.to_array())
    assert all(
        np.array_equal(a.to_array(), b.to_array()) for a, b in zip(first, again, strict=True)
    )
    assert gap(first[1].to_array(), other[1].to_array()) > 1
    for pair in itertools.combinations([measures.lab(r.to_array()) for r in first], 2):
        assert measures.distance_apart(*pair) > 2
    assert all(is_skin(result.to_array(), FACE) for result in first)


def test_variants_are_no_duller_than_the_best_guess(session):
    best, *others = (measures.colorfulness(r.to_array()) for r in session.colorize(variants=5))
    assert np.mean(others) > 0.9 * best


def test_boldness_runs_from_safe_to_vivid(session, best):
    safe, vivid = (session.colorize(boldness=value)[0] for value in (0, 1))
    scores = [measures.colorfulness(result.to_array()) for result in (safe, best, vivid)]
    assert scores[0] < 0.95 * min(scores[1:]) and gap(best.to_array(), vivid.to_array()) > 0.1
    assert (safe.settings.boldness, vivid.settings.boldness) == (0, 1)


def test_a_small_crop_keeps_the_colours(colorizer, gray, best):
    cropped = colorizer.open(gray[4:, 4:]).colorize()[0].to_array()
    change = measures.lab(cropped) - measures.lab(best.to_array()[4:, 4:])
    assert (np.linalg.norm(change, axis=-1) > 10).mean() < 0.05


def test_old_clothes_are_steady_and_not_red(colorizer, shared_cases):
    def chroma(name):
        result = colorizer.open(shared_cases / "files" / name).colorize()[0]
        return measures.lab(result.to_array())[..., 1:]

    soldier = chroma("union-soldier.png")[305:380, 455:515]
    assert (soldier[..., 0] > 15).mean() < 0.1
    first, second = (
        cv2.resize(chroma(f"shift-{x}.png"), (40, 40), interpolation=cv2.INTER_AREA) for x in "ab"
    )
    assert (np.linalg.norm(first - second, axis=-1) > 10).mean() < 0.02


@pytest.mark.parametrize("name", ["red", "green", "blue", "purple"])
def test_a_hint_colours_its_whole_object_and_not_the_face(session, name):
    hint = Hint(*SUIT, name)
    (result,) = session.colorize(hints=[hint])
    picture = result.to_array()
    assert looks(picture, SUIT, name) and looks(picture, SUIT_ELSEWHERE, name)
    assert is_skin(picture, FACE)
    assert result.hints == (hint,)


def test_of_two_colours_on_one_thing_the_later_wins(session):
    left, right = (140, 332), (156, 332)
    (result,) = session.colorize(hints=[Hint(*left, "red"), Hint(*right, "blue")])
    assert all(looks(result.to_array(), spot, "blue") for spot in (left, right, SUIT_ELSEWHERE))
    assert [note.kind for note in result.notes] == ["conflict"]


def test_strokes_of_one_pixel_count(session):
    overlay = Image.new("RGBA", (512, 512))
    ImageDraw.Draw(overlay).line([SUIT_ELSEWHERE, (100, 350)], "green")
    ImageDraw.Draw(overlay).line([WALL, (330, 120)], "blue")
    (result,) = session.colorize(strokes=overlay)
    assert looks(result.to_array(), SUIT_ELSEWHERE, "green") and looks(
        result.to_array(), WALL, "blue"
    )
    assert {hint.source for hint in result.hints} == {"stroke"}


def test_a_sepia_scan_is_colorized_like_a_gray_one(colorizer, best):
    tinted = np.float32([0.03, 0.07]) * np.ones((512, 512, 1), np.float32)
    sepia = color.join(color.gray_to_lightness(color.to_unit(best.photo.gray)), tinted)
    sepia = np.rint(sepia * 255).astype(np.uint8)
    assert gap(colorizer.open(sepia).colorize()[0].to_array(), best.to_array()) < 1.5


def test_every_kind_of_picture_gives_the_same(colorizer, gray, best, tmp_path):
    Image.fromarray(gray).save(tmp_path / "a.png")
    for picture in (
        tmp_path / "a.png",
        str(tmp_path / "a.png"),
        Image.fromarray(gray),
        np.dstack([gray] * 3),
    ):
        assert np.array_equal(colorizer.open(picture).colorize()[0].to_array(), best.to_array())
    deep = colorizer.open(gray / 255).colorize()[0].to_array()
    assert deep.dtype == np.uint16 and gap(deep / 257, best.to_array()) < 1


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (40_000, 2), (37, 91)])
def test_any_size_comes_back_at_that_size(colorizer, shape):
    session = colorizer.open(np.full(shape, 128, np.uint8))
    for result in session.colorize(hints=[Hint(0, 0, "red")], variants=2):
        assert result.to_array().shape == (*shape, 3)


def test_adjust(best, gray):
    plain = best.to_array()
    assert gap(best.adjust(saturation=0).to_array(), gray[..., None]) == 0
    assert measures.colorfulness(
        best.adjust(saturation=1.5).to_array()
    ) > 1.2 * measures.colorfulness(plain)
    warmer = color_at(best.adjust(warmth=0.5).to_array(), WALL) - color_at(plain, WALL)
    assert warmer[0] > 0 > warmer[2]
    assert best.adjust(saturation=1.5).settings.saturation == 1.5


def test_suggestions_for_a_face_start_with_skin(session):
    suggestions = session.suggest(*FACE)
    assert len(set(suggestions)) == len(suggestions) > 2
    assert is_skin(Image.new("RGB", (1, 1), suggestions[0]), (0, 0), 0)


def test_a_result_shows_itself_in_a_notebook(best):
    assert best._repr_jpeg_().startswith(b"\xff\xd8")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.colorize(hints=[Hint(512, 0, "red")]), "outside the photo"),
        (lambda s: s.colorize(hints=[Hint(1, 1, "blurple")]), "unknown colour"),
        (lambda s: s.colorize(hints=[Hint(float("nan"), 1, "red")]), "finite"),
        (lambda s: s.colorize(hints=[(1, 1, "red")]), "Hint objects"),
        (
            lambda s: s.colorize(strokes=np.zeros((9, 9, 4), np.uint8)),
            "9x9, but the photo is 512x512",
        ),
        (lambda s: s.colorize(strokes=np.zeros((512, 512, 3), np.uint8)), "transparent"),
        (lambda s: s.colorize(variants=0), "variants"),
        (lambda s: s.colorize(seed=-1), "seed"),
        (lambda s: s.colorize(boldness=1.5), "boldness"),
        (lambda s: s.colorize(protect=np.zeros((512, 512), bool)), "empty"),
        (lambda s: s.original().adjust(saturation=-1), "saturation"),
        (lambda s: Colorizer(device="abacus"), "device"),
        (lambda s: Colorizer("missing.safetensors"), "no such weights"),
    ],
)
def test_bad_input_gets_a_clear_error(session, call, message):
    with pytest.raises(PhotochromError, match=message):
        call(session)
