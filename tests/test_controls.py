"""Words, references, their mixes, and recolouring."""

import numpy as np
import pytest
from PIL import Image
from seeing import (
    ABOVE_THE_SUIT,
    FACE,
    HAIR,
    SUIT,
    SUIT_ELSEWHERE,
    WALL,
    box_mask,
    color_at,
    gap,
    is_skin,
    looks,
)
from skimage import data

from photochrom import Hint, Look, PhotochromError
from photochrom.controls.points import HintPoints
from photochrom.evaluation.measures import colorfulness, psnr
from photochrom.photo.painting import Layer, paint
from photochrom.photo.photo import Photo


def kinds(result):
    return [note.kind for note in result.notes]


def test_words_colour_their_objects_and_nothing_else(session, best):
    (result,) = session.colorize(text="A green suit, and her hair is red.")
    picture = result.to_array()
    assert looks(picture, SUIT, "green") and looks(picture, SUIT_ELSEWHERE, "green")
    assert looks(picture, HAIR, "red")
    for spot in (FACE, WALL):
        assert gap(color_at(picture, spot), color_at(best.to_array(), spot)) < 1
    assert {hint.source for hint in result.hints} == {"text"} and not result.notes


def test_words_find_backgrounds(colorizer):
    picture = colorizer.open(data.camera()).colorize(text="purple sky, yellow grass")[0].to_array()
    assert looks(picture, (420, 60), "purple") and looks(picture, (450, 430), "yellow")
    assert not looks(picture, (100, 250), "purple")


def test_words_tell_left_from_right(colorizer, gray):
    twins = colorizer.open(np.hstack([gray, gray]))
    picture = twins.colorize(text="the woman on the right has green hair")[0].to_array()
    assert looks(picture, (HAIR[0] + 512, HAIR[1]), "green") and not looks(picture, HAIR, "green")


@pytest.mark.parametrize(
    ("text", "kind"),
    [("a purple giraffe", "not-found"), ("a suit", "no-color"), ("red", "no-object")],
)
def test_words_that_cannot_be_followed_are_reported_and_paint_nothing(session, best, text, kind):
    (result,) = session.colorize(text=text)
    assert kinds(result) == [kind] and text.removeprefix("a ") in str(result.notes[0])
    assert np.array_equal(result.to_array(), best.to_array())


def test_a_colour_that_the_lightness_rules_out_is_reported(session):
    (result,) = session.colorize(text="a black wall")
    assert kinds(result) == ["unreachable"] and "too light" in str(result.notes[0])


def test_a_reference_gives_its_colours(session, best, truth):
    (result,) = session.colorize(reference=truth[50:-50, 50:-50][:, ::-1])
    assert psnr(result.to_array(), truth) > psnr(best.to_array(), truth) + 3.5
    assert {hint.source for hint in result.hints} == {"reference"}


def test_of_several_references_the_matching_one_counts(session, truth):
    assert psnr(session.colorize(reference=[data.coffee(), truth])[0].to_array(), truth) > 25


def test_an_unrelated_reference_leaves_skin_alone(session):
    assert is_skin(session.colorize(reference=data.rocket())[0].to_array(), FACE)


def test_a_gray_reference_is_reported(session):
    (result,) = session.colorize(reference=data.camera())
    assert kinds(result) == ["gray-reference"] and not result.hints


def test_a_stroke_beats_words_over_the_whole_object(session):
    (result,) = session.colorize(hints=[Hint(*SUIT, "purple")], text="a green suit")
    assert looks(result.to_array(), SUIT_ELSEWHERE, "purple")
    assert kinds(result) == ["conflict"] and result.notes[0].x == SUIT[0]
    assert {hint.source for hint in result.hints} == {"stroke"}


@pytest.mark.parametrize("control", [{"text": "a purple suit"}, {"hints": [Hint(*SUIT, "purple")]}])
def test_the_reference_yields_over_the_whole_object(session, truth, control):
    (result,) = session.colorize(reference=truth, **control)
    assert looks(result.to_array(), SUIT, "purple") and looks(
        result.to_array(), SUIT_ELSEWHERE, "purple"
    )
    assert "conflict" in kinds(result) and any(hint.source == "reference" for hint in result.hints)


def test_twenty_edits_change_nothing_outside_the_region(session, best):
    mask = box_mask(30, 270, 200, 400)
    result = best
    for turn in range(20):
        result = session.recolor(result, mask, text=("red", "purple")[turn % 2])[0]
    assert np.array_equal(result.to_array()[mask == 0], best.to_array()[mask == 0])
    assert looks(result.to_array(), SUIT, "purple") and result.settings.edits == 20
    once = session.recolor(best, mask, text="purple")[0]
    assert gap(result.to_array()[280:390, 40:190], once.to_array()[280:390, 40:190]) < 1


def test_a_region_can_be_rolled_again(session, best):
    mask = session.select(*SUIT)
    assert mask[SUIT_ELSEWHERE[::-1]] == 255 and mask[FACE[::-1]] == 0
    rolls = [result.to_array() for result in session.recolor(best, mask, variants=4)]
    assert max(gap(color_at(roll, SUIT), color_at(rolls[0], SUIT)) for roll in rolls) > 8


@pytest.mark.parametrize("control", [{"text": "a purple suit"}, {"hints": [Hint(*SUIT, "purple")]}])
def test_recolouring_a_colour_photo_changes_only_what_is_named(colorizer, truth, control):
    picture = colorizer.open(truth).recolor(None, **control)[0].to_array()
    assert looks(picture, SUIT, "purple") and looks(picture, SUIT_ELSEWHERE, "purple")
    assert np.array_equal(picture[ABOVE_THE_SUIT], truth[ABOVE_THE_SUIT])


def test_recolouring_something_absent_changes_nothing(colorizer, truth):
    (result,) = colorizer.open(truth).recolor(text="a purple giraffe")
    assert np.array_equal(result.to_array(), truth) and kinds(result) == ["not-found"]


def test_a_tiny_region_of_a_large_photo_is_recoloured(colorizer, gray):
    session = colorizer.open(Image.fromarray(gray).resize((3000, 3000)))
    mask = box_mask(900, 1900, 930, 1930, (3000, 3000))
    picture = session.recolor(None, mask, hints=[Hint(915, 1915, "green")])[0].to_array()
    assert looks(picture, (915, 1915), "green")
    assert np.array_equal(picture[mask == 0][:, 0], session.photo.pixels[mask == 0])


def test_protected_pixels_keep_the_photos_own_colour(colorizer, truth):
    session, mask = colorizer.open(truth), box_mask(100, 300, 200, 360)
    for (result,) in (
        session.colorize(protect=mask),
        session.recolor(text="a purple suit", protect=mask),
    ):
        picture = result.adjust(saturation=1.4, warmth=0.2).to_array()
        assert np.array_equal(picture[mask > 0], truth[mask > 0]) and gap(picture, truth) > 1


def test_masks_may_be_saved_in_any_usual_way(session, best):
    mask = box_mask(100, 300, 200, 360)
    expected = session.paint(best, mask, "red").to_array()
    assert looks(expected, SUIT, "red") and np.array_equal(
        expected[mask == 0], best.to_array()[mask == 0]
    )
    on_transparent = np.dstack([np.zeros((512, 512, 3), np.uint8), mask])
    for form in (
        mask > 0,
        mask // 255,
        mask / 255,
        mask.astype(int),
        on_transparent,
        Image.fromarray(mask > 0),
    ):
        assert np.array_equal(session.paint(best, form, "red").to_array(), expected)


def test_bad_edits_get_clear_errors(session, best, colorizer):
    other = colorizer.open(Photo(data.camera())).colorize()[0]
    for call, message in [
        (lambda: session.recolor(best), "needs a region"),
        (lambda: session.recolor(best, np.zeros((512, 512))), "empty"),
        (lambda: session.recolor(best, np.ones((5, 5))), "5x5"),
        (lambda: session.recolor(other, text="red suit"), "another photo"),
        (
            lambda: session.recolor(best, box_mask(0, 0, 9, 9), hints=[Hint(*SUIT, "red")]),
            "outside the region",
        ),
        (lambda: session.colorize(boldness=2), "boldness"),
        (lambda: session.colorize(look="nobody's"), "no look named"),
        (lambda: session.colorize(text="x" * 2000), "limit"),
    ]:
        with pytest.raises(PhotochromError, match=message):
            call()


def test_a_gray_mask_applies_in_part(session, best):
    full = session.paint(best, np.ones((512, 512), bool), "purple").to_array().astype(float)
    for level in (64, 128):
        part = session.paint(best, np.full((512, 512), level, np.uint8), "purple").to_array()
        assert np.abs(part - (best.to_array() + (full - best.to_array()) * level / 255)).max() <= 1
    half, whole = (
        session.recolor(best, np.full((512, 512), share), text="purple")[0].to_array()
        for share in (0.5, 1.0)
    )
    assert gap(half, (whole / 2 + best.to_array() / 2)) < 1


@pytest.mark.parametrize("count", [10, 100])
def test_true_hints_all_over_inform_the_whole_photo(colorizer, gray, truth, best, count):
    spots = np.random.default_rng(count).integers(512, size=(count, 2)).tolist()
    hints = [Hint(x, y, tuple(truth[y, x].tolist())) for x, y in spots]
    session = colorizer.open(gray)
    (result,) = session.colorize(hints=hints)
    (straight,) = session.maker.encoded.colorize(HintPoints.of(hints))
    alone = paint(session.photo, session.photo.box, [Layer(session.photo.box, straight)], None)
    assert psnr(result.to_array(), truth) > psnr(alone, truth) - 0.1 > psnr(best.to_array(), truth)
    assert result.hints == tuple(hints) and not session.maker.outliner.is_ready


def test_many_clicks_on_one_thing_keep_to_it(session, best):
    hints = [Hint(x, y, "purple") for x in (70, 110, 150) for y in (280, 305, 330)]
    picture = session.colorize(hints=hints)[0].to_array()
    assert looks(picture, SUIT, "purple") and np.array_equal(
        picture[ABOVE_THE_SUIT], best.to_array()[ABOVE_THE_SUIT]
    )


def test_what_is_kept_stays_and_is_reported(session):
    kept = [Hint(*SUIT, "purple")]
    (first,) = session.colorize(hints=kept)
    (result,) = session.recolor(first, text="a green suit", keep=kept)
    assert looks(result.to_array(), SUIT_ELSEWHERE, "purple") and kinds(result) == ["conflict"]


def test_boldness(session, best):
    safe, vivid = (session.colorize(boldness=value)[0] for value in (0, 1))
    assert colorfulness(safe.to_array()) < colorfulness(vivid.to_array())
    assert (safe.settings.boldness, vivid.settings.boldness) == (0, 1)
    mask = session.select(*SUIT)
    assert gap(*(session.recolor(best, mask, boldness=b)[0].to_array() for b in (0, 1))) > 0.1


def test_a_look_is_saved_and_worn_in_the_library_the_command_and_a_csv(
    session, run, gray, tmp_path, monkeypatch
):
    monkeypatch.setenv("PHOTOCHROM_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    look = session.look_of(
        session.colorize(hints=[Hint(*SUIT, "green")])[0], "Crew", clothes_only=True
    )
    look.save()
    assert Look.load("crew") == look and not {"skin", "hair"} & set(look.colors)
    with pytest.raises(PhotochromError, match="already"):
        look.save()
    assert looks(session.colorize(look="Crew")[0].to_array(), SUIT_ELSEWHERE, "green")

    Image.fromarray(gray).save("a.png")
    (tmp_path / "a.csv").write_text("file,look\na.png,the woman=Crew\n")
    assert run("colorize", "a.png", "--csv", "a.csv")[0] == 0
    assert looks(Image.open("a-color.png"), SUIT_ELSEWHERE, "green")
    assert "up to date" in "".join(run("colorize", "a.png", "--look", "the woman=Crew")[1:])
    Look("Crew", {"clothes": "purple"}).save(overwrite=True)
    assert "settings changed" in run("colorize", "a.png", "--csv", "a.csv")[2]
    assert run("colorize", "a.png", "--look", "Nobody")[0] == 2
