"""Pages of prints, stereo pairs, panoramas, negatives, levels and faded colour."""

import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image
from seeing import is_skin
from skimage import data

from photochrom import ControlError, Hint, PhotoError, Print, Session
from photochrom.evaluation.measures import delta_e, lab
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Correction
from photochrom.photo.resample import Box
from photochrom.photo.stamp import read_stamp
from photochrom.photo.treatment import Treatment
from photochrom.prints.finding import prints_on_page
from photochrom.prints.probes import shipped
from photochrom.prints.wide import tiles
from photochrom.training.scans import dyes, finder, sides

PAPER = (70, 52, 40)
PORTRAIT, CAT, CUP = Box(60, 50, 380, 370), Box(470, 70, 830, 310), Box(440, 400, 800, 640)


def sized(picture, box):
    return cv2.resize(picture, box.size, interpolation=cv2.INTER_AREA)


def as_gray(rgb):
    return Photo(Photo(rgb).gray).rgb()


def apart(first, second):
    return delta_e(lab(first), lab(second))


def faded(rgb, kept):
    """Each dye keeps a share of its density, and the scan is a little noisy."""
    noise = np.random.default_rng(0).normal(0, 1.5, rgb.shape)
    return (250 * ((rgb + 12.0) / 267) ** kept + noise).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def page(truth):
    """A bordered gray portrait, a gray cat, a cup in colour, and a caption in blue ink."""
    page = np.full((700, 900, 3), PAPER, np.uint8)
    page[PORTRAIT.grown(16, 16).slices] = 240, 234, 218
    page[PORTRAIT.slices] = as_gray(sized(truth, PORTRAIT))
    page[CAT.slices] = as_gray(sized(data.chelsea(), CAT))
    page[CUP.slices] = sized(data.coffee(), CUP)
    return cv2.putText(page, "June 1948", (90, 470), 0, 1.2, (150, 180, 250), 2, cv2.LINE_AA)


@pytest.fixture(scope="module")
def album(colorizer, page):
    return colorizer.open(page)


@pytest.fixture(scope="module")
def colored(album):
    return album.colorize()[0]


def test_each_gray_print_is_colorized_as_if_alone_and_all_else_stays(
    colorizer, page, album, colored
):
    assert [one.condition for one in album.prints] == ["gray", "gray", "color"]
    assert np.abs(np.subtract([one.box for one in album.prints], [PORTRAIT, CAT, CUP])).max() <= 1
    assert album.condition == "gray"
    pixels, rest = colored.to_array(), np.ones(page.shape[:2], bool)
    for box in (PORTRAIT, CAT):
        alone = colorizer.open(page[box.slices]).colorize()[0].to_array()
        assert apart(pixels[box.slices], alone) < 1 < apart(alone, page[box.slices]) / 4
        rest[box.grown(1, 1).slices] = False
    assert np.array_equal(pixels[rest], page[rest])
    assert np.abs(lab(pixels) - lab(page))[..., 0].max() < 1


def test_the_page_around_an_oval_print_does_not_make_it_a_colour_print(colorizer, page, gray):
    mount = page.copy()
    mount[PORTRAIT.grown(20, 20).slices] = 190, 110, 40
    oval = cv2.ellipse(np.zeros((320, 320), np.uint8), ((160, 160), (260, 316), 0), 1, -1) > 0
    mount[PORTRAIT.slices][oval] = sized(gray, PORTRAIT)[oval, None]
    first = colorizer.open(mount).prints[0]
    assert first.outline and (first.condition, first.kept) == ("gray", False)


def test_a_page_may_be_taken_whole_or_have_its_colour_prints_repainted(colorizer, page):
    whole = colorizer.open(page, whole=True)
    assert (whole.prints, whole.page_layer) == ((), None)
    assert not any(one.kept for one in colorizer.open(page, include_color=True).prints)


def test_hints_and_variants_act_on_their_own_print(page, album, colored):
    suit = [Hint(x, y, "#2040c0") for x in range(110, 190, 12) for y in range(260, 340, 12)]
    first, second = (one.to_array() for one in album.colorize(hints=suit, variants=2))
    assert lab(first)[270:330, 120:180, 2].mean() < -15
    assert apart(first[CAT.slices], colored.to_array()[CAT.slices]) < 0.3
    assert not np.array_equal(first[CAT.slices], second[CAT.slices])
    assert np.array_equal(second[420:, :400], page[420:, :400])


def test_a_page_splits_into_its_prints(page, album, colored, best, tmp_path):
    pixels, parts = colored.to_array(), colored.split()
    assert [part.settings.print for part in parts] == [1, 2, 3]
    for part, place in zip(parts, album.prints, strict=True):
        assert apart(part.to_array(), pixels[place.box.slices]) < 0.5
    assert np.array_equal(parts[2].to_array(), page[album.prints[2].box.slices])
    assert best.split() == parts[0].split() == []
    parts[0].save(tmp_path / "first.png")
    with pytest.raises(ControlError, match="one print of a page"):
        album.remake(tmp_path / "first.png")


def test_an_output_is_remade_with_the_treatment_that_it_had(colorizer, page, colored, tmp_path):
    colored.save(tmp_path / "page.png")
    again = Session(colorizer, Photo(page)).remake(tmp_path / "page.png")
    assert np.array_equal(again.to_array(), colored.to_array())


def test_tilted_deckled_and_oval_prints_are_found_and_straightened(truth):
    picture = as_gray(sized(truth, Box(0, 0, 300, 300)))
    bed = np.full((600, 1000, 3), 35, np.uint8)
    for along in range(115, 446, 11):  # the scallops of a deckled edge
        for x, y in ((along - 20, 117), (along - 20, 443), (97, along), (423, along)):
            cv2.circle(bed, (x, y), 7, (235, 235, 235), -1)
    bed[117:443, 97:423], bed[130:430, 110:410] = 235, picture
    turn = cv2.getRotationMatrix2D((260, 280), 12, 1)
    bed = cv2.warpAffine(bed, turn, (1000, 600), borderValue=(35, 35, 35))
    oval = cv2.ellipse(np.zeros((400, 300), np.uint8), ((150, 200), (300, 400), 0), 1, -1) > 0
    bed[100:500, 600:900][oval] = as_gray(sized(data.chelsea()[:, 100:325], Box(0, 0, 300, 400)))[
        oval
    ]
    tilted, round_one = sorted(prints_on_page(Photo(bed)), key=lambda one: one.box.left)
    assert (
        cv2.PSNR(sized(tilted.straightened(Photo(bed)).pixels, Box(0, 0, 300, 300)), picture) > 24
    )
    found = round_one.mask(Box(600, 100, 900, 500), (300, 400)) > 0
    assert (found != oval).mean() < 0.02


def test_a_room_with_pictures_on_its_wall_is_one_picture(colorizer, gray):
    room = data.camera().copy()
    for box in (Box(20, 20, 110, 110), Box(350, 30, 480, 130)):
        room[box.grown(7, 7).slices], room[box.slices] = 40, sized(gray, box)
    assert colorizer.open(room).prints == ()


def test_the_halves_of_a_stereo_pair_match(colorizer, gray):
    scene = sized(gray, Box(0, 0, 320, 320))
    card = np.full((380, 700, 3), (200, 160, 70), np.uint8)
    card[30:350, 50:350], card[30:350, 350:650] = scene[:, :300, None], scene[:, 20:, None]
    session = colorizer.open(card)
    assert [one.twin for one in session.prints] == [None, 0]
    for result in session.colorize(variants=2):
        pixels = result.to_array()
        assert apart(pixels[35:345, 80:340], pixels[35:345, 360:620]) < 1


def test_a_panorama_is_seen_as_finely_as_a_usual_photo(colorizer, gray):
    small = sized(gray, Box(0, 0, 256, 256))
    wide = np.pad(small, ((0, 0), (256, 256)), "symmetric")
    session = colorizer.open(wide)
    assert session.prints == () and session.maker.encoded.cell_size < 12
    middle = session.colorize()[0].to_array()[:, 256:512]
    assert apart(middle, colorizer.open(small).colorize()[0].to_array()) < 4.5


@pytest.mark.parametrize("size", [(640, 480), (1000, 333), (100, 900), (90_000, 40), (500, 1)])
def test_tiles_cover_a_photo_of_any_shape(size):
    covered = np.zeros(size[::-1], bool)
    for box in tiles(*size):
        covered[box.slices] = True
    assert covered.all() and len(tiles(*size)) <= 17


def test_a_negative_is_noticed_and_inverted_at_full_depth(colorizer, gray, session):
    deep = gray * np.uint16(256) + np.uint16(77)
    negative = colorizer.open(65535 - deep)
    assert (negative.condition, session.condition, session.notes) == ("negative", "gray", ())
    assert [note.kind for note in negative.colorize()[0].notes] == ["negative"]
    positive = colorizer.open(65535 - deep, negative=True)
    assert np.array_equal(positive.photo.pixels, deep) and not positive.notes
    file = io.BytesIO()
    positive.original().write(file, "png")
    assert json.loads(read_stamp(file)["Settings"])["treatment"]["negative"] is True


@pytest.mark.parametrize(
    "picture",
    [np.zeros((64, 64)), np.full((300, 400), 255), np.indices((256, 256))[0], data.checkerboard()],
    ids=["black", "white", "ramp", "checkerboard"],
)
def test_a_blank_frame_or_a_chart_is_no_negative(colorizer, picture):
    assert not colorizer.open(picture.astype(np.uint8)).notes


@pytest.mark.parametrize("channels", [1, 3])
def test_a_strip_that_is_longer_than_opencv_warps_is_judged(colorizer, channels):
    noise = np.random.default_rng(0).integers(0, 255, (5, 40_000, channels), np.uint8)
    condition = colorizer.open(noise.repeat(3 // channels, 2)).condition
    assert (condition == "gray") == (channels == 1)


def test_an_inverted_scan_is_still_an_original(colorizer, photo):
    result = colorizer.open(photo, negative=True).original()
    with pytest.raises(PhotoError, match="original"):
        result.save(photo, overwrite=True)
    unnamed = colorizer.open(np.asarray(Image.open(photo)), negative=True).original()
    with pytest.raises(PhotoError, match="original"):
        unnamed.save(photo, overwrite=True)


def test_levels_give_a_foggy_print_its_contrast_back(colorizer, gray):
    foggy = np.rint(110 + 0.35 * gray).astype(np.uint8)
    assert np.abs(colorizer.open(foggy, levels=True).photo.pixels - gray.astype(int)).mean() < 4


def test_a_correction_changes_its_own_print_alone(page):
    darker = Correction((0.2, 0.2, 0.2), (1, 1, 1))
    place = Print(Print.filling(CAT).corners, correction=darker)
    changed = (Treatment(prints=(place,)).apply(Photo(page)).pixels != page).any(-1)
    assert Box.around(changed) == CAT


@pytest.mark.parametrize("kept", [(0.35, 0.9, 0.7), (0.4, 0.65, 0.95), (0.9, 0.7, 0.4)])
def test_restoring_undoes_fading_and_keeps_the_hues_that_survive(colorizer, truth, kept):
    truth = sized(truth, Box(0, 0, 256, 256))
    truth[160:200, 50:90] = truth[160:200, 50:90, ::-1]  # a blue patch, which no guess would give
    session = colorizer.open(faded(truth, kept), restore=True)
    restored = session.colorize()[0].to_array()
    assert session.condition == "faded"
    assert apart(restored, truth) < 6 < apart(session.scan.pixels, truth) / 2
    assert lab(restored)[165:195, 55:85, 2].mean() < -15


def test_the_network_fills_in_a_dye_that_is_gone(colorizer, truth):
    errors = []
    for picture in (data.coffee(), data.chelsea(), truth):
        picture = sized(picture, Box(0, 0, 256, 256))
        scan = faded(picture, (0.5, 0.9, 0.7))
        scan[..., 0] = (scan[..., 0] * 1.5).clip(0, 255)  # most of the red channel is cut off
        session = colorizer.open(scan, restore=True)
        both = session.colorize()[0].to_array(), session.photo.pixels
        errors.append([np.abs(lab(one) - lab(picture))[..., 1:].mean() for one in both])
    filled, unfilled = np.sum(errors, 0)
    assert filled < unfilled
    assert [is_skin(one, (112, 62), 2) for one in both] == [True, False]


def test_restoring_leaves_a_sound_photo_as_it_is(colorizer, truth):
    session = colorizer.open(truth, restore=True)
    assert session.condition == "color"
    assert np.array_equal(session.colorize()[0].to_array(), truth)


def test_real_scans(colorizer, shared_cases, shared_photos):
    assert len(colorizer.open(shared_cases / "files/album-page.jpg").prints) == 6
    on_wood = colorizer.open(shared_cases / "files/print-on-wood.jpg")
    assert (len(on_wood.prints), on_wood.condition) == (1, "gray")
    assert colorizer.open(shared_cases / "files/negative.jpg").condition == "negative"
    assert colorizer.open(shared_photos / "old/old_b.png").condition == "faded"
    for name in ("000000248112.jpg", "000000109992.jpg"):  # dull, but in colour
        assert colorizer.open(shared_photos / "validation" / name).condition in ("color", "faded")


def test_training_gives_weights_of_the_shipped_form(colorizer, truth):
    photos, chance = [sized(truth, Box(0, 0, 160, 160))], np.random.default_rng(0)
    examples = list(sides.sides_of_page(photos, chance))
    guessed = [dyes.with_expectations(colorizer.model, *photos, chance)]
    for name, weights in (
        ("finder", finder.fit_finder(photos, 2, chance)),
        ("dyes", dyes.fit_dyes(guessed, 2, chance)),
        ("sides", sides.fit_sides(examples, 2)),
    ):
        assert {key: value.shape for key, value in weights.items()} == {
            key: value.shape for key, value in shipped(name).items()
        }
        assert all(np.isfinite(value).all() for value in weights.values())
