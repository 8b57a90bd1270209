"""Regions, and the parts of outlining that need no network."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photochrom.evaluation.steering import leak_measures
from photochrom.outline import Query, Region, Thing
from photochrom.outline.choosing import choose
from photochrom.outline.strokes import things_along
from photochrom.outline.vocabulary import singular
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, resize

FRAME = Box(0, 0, 60, 40)
boxes = st.builds(
    lambda x, y, width, height: Box(x, y, x + width, y + height).cut_to(FRAME),
    *(st.integers(*span) for span in ((0, 59), (0, 39), (1, 60), (1, 40))),
)


def filled(box):
    mask = np.zeros(FRAME.size[::-1], np.uint8)
    mask[box.slices] = 255
    return mask


@given(boxes, boxes)
def test_regions_combine_as_their_pixels_do(first, second):
    ours, theirs = filled(first) > 0, filled(second) > 0
    a, b = Region.of(filled(first), "a"), Region.filling(second, "b")
    for region, pixels in ((a & b, ours & theirs), (a | b, ours | theirs), (a - b, ours & ~theirs)):
        assert np.array_equal(region.over(FRAME, FRAME.size) > 0.5, pixels)
        assert region.name == "a" and bool(region) == pixels.any()
        assert region.area == pytest.approx(pixels.sum())
    assert a.share_in(b) == pytest.approx((ours & theirs).sum() / ours.sum(), abs=1e-5)


@given(boxes, st.integers(1, 90), st.integers(1, 90))
def test_a_region_keeps_its_area_at_any_size(box, width, height):
    shares = Region.of(filled(box)).over(FRAME, (width, height))
    assert shares.mean() * FRAME.area == pytest.approx(box.area, rel=1e-3)


def test_inner_points_lie_inside_and_reach_every_piece():
    mask = np.zeros((200, 300), np.uint8)
    cv2.circle(mask, (80, 100), 60, 255, -1)
    cv2.circle(mask, (240, 100), 30, 255, -1)
    region = Region.of(mask)
    points = region.inner_points(12)
    assert len(points) == 12 and (region.covers(points) == 1).all()
    assert np.linalg.norm(points[0] - (80, 100)) < 4 and (points[:, 0] > 200).any()
    assert not len((region - region).inner_points(3))


def test_a_coarse_region_follows_the_photos_edges_at_full_size():
    lace = np.zeros((1200, 1600), np.uint8)
    cv2.circle(lace, (800, 600), 400, 255, -1)
    for angle in np.linspace(0, 2 * np.pi, 150):
        tip = np.rint((800 + 440 * np.cos(angle), 600 + 440 * np.sin(angle))).astype(int)
        cv2.line(lace, (800, 600), tip.tolist(), 255, 3)
    photo = Photo((40 + lace * 0.7).astype(np.uint8))
    region = Region(photo.box, resize(lace, 320, 240))
    fitted, enlarged = (
        np.abs(mask.astype(int) - lace).sum()
        for mask in (region.mask(photo), resize(region.coverage, *photo.size))
    )
    assert fitted < enlarged / 3


def test_a_full_size_mask_is_kept_as_it_is():
    mask = np.random.default_rng(0).integers(1, 256, (40, 60), np.uint8)
    assert np.array_equal(Region.of(mask).mask(Photo(mask[::-1].copy())), mask)


def test_regions_need_no_pytorch():
    program = "import sys; from photochrom.outline import Region; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ([(5, 5), (25, 30)], {"left"}),
        ([(10, 20), (50, 20)], {"left", "right"}),
        ([(2, 20), (31, 20)], {"left"}),
        ([(40, 20)], {"right"}),
    ],
)
def test_a_stroke_means_what_it_crosses_but_not_what_it_slips_onto(path, names):
    halves = Region.filling(Box(0, 0, 30, 40), "left"), Region.filling(Box(30, 0, 60, 40), "right")
    regions = things_along(np.array(path, np.float32), lambda xy: halves[int(xy[0] >= 29.5)])
    assert sorted(region.name for region in regions) == sorted(names)


@pytest.mark.parametrize(
    ("query", "lefts"),
    [
        (Query("car", definite=True), [20]),
        (Query("car"), [50, 20, 0]),
        (Query("car", place="left"), [0]),
        (Query("car", place="middle"), [20]),
        (Query("cars", place="right", plural=True), [50, 20]),
        (Query("cars", number=2, plural=True), [50, 20]),
    ],
)
def test_number_and_place_choose_among_things(query, lefts):
    found = ((0.5, 50, 5), (0.4, 20, 25), (0.3, 0, 10), (0.05, 40, 10))
    things = [Thing("car", score, Box(left, 0, left + side, side)) for score, left, side in found]
    assert [thing.box.left for thing in choose(things, query, FRAME)] == lefts


def test_nouns_are_made_singular():
    plurals = "dresses, dress, bow ties, ladies, old men, boxes, shoes, bus, trousers, irises"
    singulars = "dress, dress, bow tie, lady, old man, box, shoe, bus, trousers, iris"
    assert ", ".join(map(singular, plurals.split(", "))) == singulars


def test_a_leak_counts_only_beyond_the_margin():
    person = filled(Box(10, 10, 30, 30)) > 0
    near = leak_measures(filled(Box(10, 10, 35, 20)) > 0, person)
    far = leak_measures(filled(Box(10, 10, 40, 20)) > 0, person)
    assert near == {"leaky": 0, "leak": 0, "changed": 0.5}
    assert far == {"leaky": 1, "leak": 50 / 400, "changed": 0.5}
