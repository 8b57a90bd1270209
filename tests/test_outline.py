"""The outliner, with the real networks. Places are model-labelled.

test_steering.py has the old photos of several people.
"""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from skimage import data

from photochrom.outline import Outliner, Query, Region
from photochrom.outline.own_color import with_own_color
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, resize

SUIT, HAIR, SKIN = [(150, 330), (70, 300), (300, 300)], [(220, 40)], [(225, 85), (200, 130)]
HELMET, FLAG, WALL = [(400, 440)], [(30, 150)], [(320, 60)]
IRISES, MOUTH = [(203, 101), (247, 104)], (222, 146)
HER = Query("woman", definite=True, implied=True)


@pytest.fixture(scope="module")
def outliner(colorizer, gray):
    return Outliner(colorizer.model.encode(Photo(gray)))


def check(region, inside, outside):
    assert (region.covers(np.array(inside)) > 0.8).all()
    assert (region.covers(np.array(outside)) < 0.1).all()


def test_a_click_means_the_garment_and_offers_the_person(outliner):
    with ThreadPoolExecutor() as threads:
        threads.submit(outliner.prepare)
        choices = outliner.at(*SUIT[0])
    assert outliner.is_ready and outliner.at(*SUIT[0]) is choices
    check(choices.meant, SUIT, HAIR + SKIN + HELMET + FLAG + WALL)
    check(choices.regions[-1], SUIT + HAIR + SKIN, HELMET + FLAG + WALL)
    areas = [region.area for region in choices.regions]
    assert areas == sorted(areas) and choices.regions[-1].name == "person"


@pytest.mark.parametrize("spots", [HAIR, SKIN, HELMET])
def test_a_click_means_what_it_is_on(outliner, spots):
    others = [spot for spot in SUIT + HAIR + SKIN + HELMET + WALL if spot not in spots]
    check(outliner.at(*spots[0]).meant, spots, others)


def test_irises_are_small_rings_by_click_and_by_name(outliner):
    irises = sorted(outliner.named(Query("eyes", plural=True)), key=lambda iris: iris.box)
    for iris, spot in zip([*irises, outliner.at(*IRISES[0]).meant], IRISES * 2, strict=False):
        assert iris.name == "iris" and 15 < iris.area < 90
        assert np.linalg.norm(np.mean(np.reshape(iris.box, (2, 2)), 0) - spot) < 3
    assert len(irises) == 2


def test_a_stroke_and_a_box(outliner):
    regions = outliner.along(np.array([(230, 400), (420, 440)]))
    assert sorted(region.name for region in regions) == ["clothes", "thing"]
    check(outliner.in_box(Box(272, 335, 512, 512)), HELMET, [(290, 345), (500, 345)])


@pytest.mark.parametrize(
    ("query", "spots"),
    [
        (Query("suit"), SUIT),
        (Query("clothes", owner=HER), SUIT),
        (Query("hair", owner=HER), HAIR),
        (Query("skin"), SKIN),
        (Query("helmet"), HELMET),
        (Query("flag"), FLAG),
    ],
)
def test_a_name_finds_its_thing(outliner, query, spots):
    (region,) = outliner.named(query)
    check(region, spots, [s for s in SUIT + HAIR + SKIN + HELMET + FLAG + WALL if s not in spots])


def test_what_is_absent_or_outside_the_region_is_not_found(outliner):
    assert not outliner.named(Query("giraffe"))
    assert not outliner.named(Query("hair", owner=Query("giraffe")))
    assert not outliner.named(Query("flag"), Region.filling(Box(300, 0, 512, 300)))
    (half,) = outliner.named(Query("suit"), Region.filling(Box(0, 0, 200, 512)))
    check(half, SUIT[:2], SUIT[2:])


def test_a_person_has_named_parts(outliner):
    (person,) = (outliner.outline(thing) for thing in outliner.things() if thing.name == "person")
    parts = {part.name: part for part in outliner.parts(person)}
    assert {"hair", "face", "skin", "lips", "iris", "clothes"} <= parts.keys()
    assert np.linalg.norm(np.mean(np.reshape(parts["lips"].box, (2, 2)), 0) - MOUTH) < 6
    assert outliner.name_of(outliner.at(*HAIR[0]).meant).endswith("'s hair")
    assert outliner.name_of(outliner.at(*FLAG[0]).regions[-1]) == "flag"


def test_common_objects_are_found_without_owl_vit(colorizer, monkeypatch):
    monkeypatch.delattr("photochrom.outline.detection.load_detector")
    table = Outliner(colorizer.model.encode(Photo(Photo(data.coffee()).gray)))
    assert {"cup", "spoon"} <= {thing.name for thing in table.things(common=True)}
    cup, spoon, wood = [(290, 40), (290, 230)], [(355, 290)], [(560, 60), (30, 330)]
    for noun, spots in {"mug": cup, "spoon": spoon, "dining table": wood}.items():
        (region,) = table.named(Query(noun, definite=True))
        check(region, spots, [spot for spot in cup + spoon + wood if spot not in spots])


def test_a_click_on_a_tiny_figure_stays_on_it(colorizer):
    field = np.tile(data.grass() // 2 + 100, (1, 2))[:, :768]
    field[240:288, 300:348] = resize(data.camera(), 48, 48)
    region = Outliner(colorizer.model.encode(Photo(field))).at(310, 265).meant
    assert 100 < region.area < 48**2 / 2 and region.covers(np.array([(310, 265)])) > 0.8


def test_like_queries_in_a_sentence_are_different_things(colorizer, gray):
    pair = Outliner(colorizer.model.encode(Photo(np.hstack([gray, gray[:, ::-1]]))))
    (first,), (second,) = pair.each_named([Query("helmet", definite=True)] * 2)
    assert first.share_in(second) < 0.05
    (hair,) = pair.named(Query("hair", owner=Query("person", place="right")))
    check(hair, [(1023 - 220, 40)], HAIR)
    chroma = np.zeros((1, 2, 2), np.float32)
    for side, x in enumerate((400, 1023 - 400)):
        chroma[:] = 0
        chroma[0, side] = 0.3, 0.1
        (red,) = pair.named(Query("helmet", definite=True, color=(0.3, 0.1)), chroma=chroma)
        check(red, [(x, 440)], [(1023 - x, 440)])


def test_a_large_photo_has_small_regions_with_full_size_masks(colorizer, gray):
    photo = Photo(resize(gray, 4096, 4096))
    suit = Outliner(colorizer.model.encode(photo)).at(1200, 2640).meant
    check(suit, np.multiply(SUIT, 8), np.multiply(SKIN + HELMET + WALL, 8))
    mask = suit.mask(photo)
    assert suit.coverage.size < 1_000_000 and mask.shape[::-1] == suit.box.size
    assert mask.sum() / 255 == pytest.approx(suit.area, rel=0.02)


@pytest.mark.parametrize("size", [(1, 1), (900, 7)])
def test_any_click_gives_an_outline_and_the_photo_is_freed_after(colorizer, size):
    photo = Photo(np.full(size[::-1], 128, np.uint8))
    gc.disable()
    try:
        outliner = Outliner(colorizer.model.encode(photo))
        region = outliner.at(size[0] - 1, 0).meant
        assert region and region.box.cut_to(photo.box) == region.box
        alive = weakref.ref(photo)
        del photo, outliner
        assert alive() is None
    finally:
        gc.enable()


def test_an_outline_takes_in_the_rim_of_its_colour_but_not_the_like_behind_it():
    rgb = np.full((200, 200, 3), (120, 110, 100), np.uint8)
    rgb[50:150, 50:150] = rgb[95:105, 150:] = 30, 80, 220
    grown = with_own_color(Region.filling(Box(54, 54, 146, 146)), Photo(rgb), reach=30)
    check(grown, [(51, 100), (100, 148)], [(47, 100), (160, 100)])


def test_a_click_on_a_strap_does_not_take_the_person(outliner):
    check(outliner.at(260, 406).meant, [(260, 406)], SUIT + SKIN)
