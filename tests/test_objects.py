"""Object by object: `objects=True` and `--objects`."""

import weakref

import numpy as np
import pytest
import torch
from PIL import Image
from seeing import FACE, SUIT, box_mask, gap, is_skin, lightness, looks
from skimage import data
from skimage.color import rgb2lab

from photochrom import ControlError, Hint, Instance
from photochrom.instances.stage import MOST_OBJECTS
from photochrom.model.mmc import Patch, merge
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box


@pytest.fixture(scope="module")
def close(session):
    return session.colorize(objects=True)[0]


@pytest.fixture(scope="module")
def outdoors(colorizer):
    return colorizer.open(data.camera())


def test_instances_have_names_boxes_and_masks(session):
    instances = session.instances()
    face = next(one for one in instances if one.name == "face")
    mask = session.mask_of(face)
    assert [one.score for one in instances] == sorted(
        (one.score for one in instances), reverse=True
    )
    assert mask.shape == (512, 512) and mask[FACE[::-1]] == 255 and mask[SUIT[::-1]] == 0
    assert face.box.left < FACE[0] < face.box.right
    with pytest.raises(ControlError, match="not one of"):
        session.mask_of(Instance("zebra", 1, Box(0, 0, 9, 9)))


def test_it_refines_the_colour_and_keeps_the_lightness(close, best, gray):
    picture = close.to_array()
    assert close.settings.objects and 0.2 < gap(picture, best.to_array()) < 10
    assert gap(lightness(picture), lightness(gray)) < 0.3 and is_skin(picture, FACE)


def test_a_photo_without_objects_gives_the_whole_frame_result(colorizer):
    session = colorizer.open(data.gravel())
    assert session.instances() == []
    assert np.array_equal(*(session.colorize(objects=o)[0].to_array() for o in (True, False)))


def test_a_crowd_is_capped(colorizer, gray):
    session = colorizer.open(np.tile(gray[20:220:2, 130:330:2], (6, 6)))
    assert len(session.instances()) == MOST_OBJECTS


@pytest.mark.parametrize("color", ["blue", "green"])
def test_a_described_object_takes_its_colour(session, color):
    picture = session.colorize(text=f"a {color} suit", objects=True)[0].to_array()
    assert looks(picture, SUIT, color) and is_skin(picture, FACE)


def test_strokes_beat_a_description(session):
    (result,) = session.colorize(hints=[Hint(*SUIT, "green")], text="a blue suit", objects=True)
    assert looks(result.to_array(), SUIT, "green")
    assert [note.kind for note in result.notes] == ["conflict"]


def test_variants_stay_apart(session, close):
    first, second, third = (r.to_array() for r in session.colorize(objects=True, variants=3))
    assert np.array_equal(first, close.to_array()) and gap(second, third) > 2


def test_a_sunset_warms_the_sky(outdoors):
    plain, sunset = (outdoors.colorize(text=text, objects=True)[0] for text in (None, "at sunset"))
    before, after = (rgb2lab(r.to_array())[60:150, 350:, 1:].mean((0, 1)) for r in (plain, sunset))
    assert not sunset.notes and (after - before > (2, 8)).all()


def test_a_stroke_beats_the_setting(outdoors):
    (result,) = outdoors.colorize(hints=[Hint(430, 60, "#90b8ff")], text="at sunset", objects=True)
    assert looks(result.to_array(), (430, 60), "blue")


@pytest.mark.parametrize("size", [(1, 1), (3, 700), (900, 40)])
def test_odd_shapes(colorizer, gray, size):
    session = colorizer.open(Image.fromarray(gray).resize(size))
    assert session.colorize(text="a red face at dusk", objects=True)[0].size == size


def test_a_session_is_freed_without_waiting_for_the_collector(colorizer, gray):
    session = colorizer.open(gray[::4, ::4])
    session.colorize(objects=True)
    photo = weakref.ref(session.photo)
    del session
    assert photo() is None


def test_without_objects_the_note_points_to_them(outdoors):
    (note,) = outdoors.colorize(text="at sunset")[0].notes
    assert note.kind == "no-color" and "--objects" in note.message


def test_recolouring_keeps_to_its_region(session, best):
    region = box_mask(30, 260, 200, 450)
    (edited,) = session.recolor(best, region, text="blue", objects=True)
    assert looks(edited.to_array(), SUIT, "blue")
    assert np.array_equal(edited.to_array()[region == 0], best.to_array()[region == 0])


_MISSED = pytest.mark.xfail(strict=True, reason="the outline misses a cup's nearly black foot")


@pytest.mark.parametrize(
    "row", [pytest.param(240, id="body"), pytest.param(270, id="foot", marks=_MISSED)]
)
def test_two_phrases_for_one_noun_colour_two_things(colorizer, row):
    cup = Photo(data.coffee()).gray
    session = colorizer.open(np.hstack([cup, cup[:, ::-1]]))
    picture = session.colorize(text="a green cup and a blue cup")[0].to_array()
    sides = (290, row), (910, row)
    assert all(any(looks(picture, spot, name) for spot in sides) for name in ("green", "blue"))


@pytest.mark.parametrize(("described", "winner"), [(False, 2.0), (True, 1.0)])
def test_the_surer_object_wins_an_overlap_unless_the_other_is_described(described, winner):
    def patch(left, value, score, said):
        change = torch.full((2, 8, 8), value)
        return Patch(Box(left, 0, left + 60, 60), change, torch.ones(1, 8, 8), score, said)

    patches = [patch(30, 2.0, 0.9, False), patch(0, 1.0, 0.2, described)]
    change, cover = merge(patches, torch.zeros(2, 60, 100))
    assert change[0, 30, [10, 45, 70, 95]].tolist() == pytest.approx([1, winner, 2, 0])
    assert cover[1, 30, 45] == described


def test_the_command(run, tmp_path, gray, close):
    Image.fromarray(gray).save(tmp_path / "in.png")
    status, *_ = run("colorize", tmp_path / "in.png", "--objects")
    assert status == 0 and gap(Image.open(tmp_path / "in-color.png"), close.to_array()) == 0
