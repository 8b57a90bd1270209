"""Clicks, words and regions on real photos of several people. Places are model-labelled."""

from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw
from seeing import box_mask, color_at, gap, is_skin, looks
from skimage.color import rgb2lab

from photochrom import Hint

BLUE, GREEN, PURPLE, RED = "#2e4a85", "#2f6b3a", "#6b3f78", "#8a2f2a"

FAMILY = "1908FamilyPhoto.jpg"
MANS_COAT = [(505, 215), (495, 165), (565, 230)]
MANS_TROUSERS, MANS_CAP = [(560, 380), (590, 360)], (530, 70)
BOYS_CLOTHES = [(400, 260), (440, 345)]
NEXT_GIRL = [(345, 205), (345, 240), (330, 320), (350, 280)]
FAMILY_FACES = [(535, 112), (425, 185), (345, 240), (270, 238), (228, 175)]

SISTERS = "Mid1800sSisters.jpg"
DRESSES = [
    [(150, 750), (300, 1000)],
    [(470, 500), (470, 770), (310, 650), (430, 710)],
    [(690, 800), (750, 1050)],
    [(990, 550), (1000, 800)],
    [(1270, 750), (1150, 1020)],
]
SISTERS_FACES = [(180, 555), (455, 310), (710, 540), (975, 330), (1255, 540)]

COUPLE = "Unidentified1855.jpg"
HIS_COAT = [(230, 720), (240, 780), (200, 570), (650, 700), (100, 900)]
HER_DRESS = [(1150, 800), (900, 850), (1450, 850)]
HIS_HAIR, HER_HAIR = [(500, 100)], [(1050, 200), (1310, 300)]
COUPLES_FACES = [(480, 330), (490, 195), (1140, 370)]
BOW_TIE, HER_COLLAR = (470, 480), (1300, 570)

HER_COAT = [(55, 170), (50, 220), (45, 120)]
TUNICS = [(175, 170), (110, 160), (275, 170), (405, 160)]
BOYS_COAT, TOY = [(320, 360), (600, 420)], [(400, 440), (520, 580)]
AROUND_THE_BOY = [(450, 280), (640, 200), (270, 200)]
JACKET, TROUSERS, HIS_FACE = (430, 215), (430, 400), (415, 100)


def others(*numbers):
    return [spot for n, dress in enumerate(DRESSES) if n not in numbers for spot in dress]


class Scene:
    def __init__(self, session):
        self.session = session
        self.start = session.original() if session.photo.path.name.startswith("0000") else None
        self.before = self.start or session.colorize()[0]

    def colorize(self, **controls):
        if self.start:
            return self.session.recolor(self.start, **controls)[0]
        return self.session.colorize(**controls)[0]

    def recolor(self, result=None, box=None, **controls):
        region = None if box is None else box_mask(*box, self.session.size)
        return self.session.recolor(result or self.before, region, **controls)[0]

    def overlay(self, color, *lines):
        overlay = Image.new("RGBA", self.session.size)
        for line in lines:
            ImageDraw.Draw(overlay).line(line, color, 5)
        return overlay

    def check(self, result, stay=(), radius=3, before=None, **hues):
        """The spots of each hue have it, and those that must `stay` are as they were."""
        picture, before = result.to_array(), (before or self.before).to_array()
        wrong = [
            (hue, spot)
            for hue, spots in hues.items()
            for spot in spots
            if not looks(picture, spot, hue, radius)
        ]
        wrong += [
            ("stay", spot)
            for spot in stay
            if gap(color_at(picture, spot, radius), color_at(before, spot, radius)) > 1
        ]
        assert not wrong


@pytest.fixture(scope="module")
def opener(colorizer):
    return cache(lambda path: Scene(colorizer.open(path)))


@pytest.fixture
def scene(opener, shared_photos, shared_cases):
    folders = shared_photos / "old", shared_photos / "validation", shared_cases / "files"
    return lambda name: opener(next(f / name for f in folders if (f / name).exists()))


def kinds(result):
    return [note.kind for note in result.notes]


def chroma_at(result, spot, radius=3):
    return np.hypot(*rgb2lab(color_at(result.to_array(), spot, radius) / 255)[1:])


@pytest.mark.parametrize(("color", "hue"), [(BLUE, "blue"), ("#2f6b5a", "teal")])
def test_a_click_colours_the_mans_whole_coat_and_not_the_child(scene, color, hue):
    family = scene(FAMILY)
    result = family.colorize(hints=[Hint(505, 215, color)])
    stay = [*BOYS_CLOTHES, *FAMILY_FACES, *MANS_TROUSERS, MANS_CAP]
    family.check(result, stay, **{hue: MANS_COAT})


def test_a_click_on_the_mans_trousers_spares_the_shorts_that_touch_them(scene):
    family = scene(FAMILY)
    result = family.colorize(hints=[Hint(*MANS_TROUSERS[0], PURPLE)])
    family.check(result, BOYS_CLOTHES + MANS_COAT, purple=MANS_TROUSERS)


def test_yellow_grass_does_not_lean_to_the_green_that_grass_has(scene):
    family = scene(FAMILY)
    result = family.colorize(text="yellow grass")
    family.check(result, MANS_TROUSERS, yellow=[(120, 520), (600, 530)])


@pytest.mark.parametrize("sister", [2, 4])
def test_one_click_on_a_sitters_dress_takes_her_lap_too(scene, sister):
    sisters = scene(SISTERS)
    result = sisters.colorize(hints=[Hint(*DRESSES[sister][0], GREEN)])
    sisters.check(result, others(sister) + SISTERS_FACES, green=DRESSES[sister])


def test_a_click_on_a_backdrop_takes_all_of_it_up_to_the_sitters(scene):
    sisters = scene(SISTERS)
    result = sisters.colorize(hints=[Hint(750, 200, GREEN)])
    backdrop = [(250, 300), (1300, 300), (710, 380), (455, 165)]
    sisters.check(result, others() + SISTERS_FACES, green=backdrop)


def test_a_stroke_on_a_child_spares_the_next(scene):
    family = scene(FAMILY)
    result = family.colorize(strokes=family.overlay(PURPLE, [(402, 222), (395, 280)]))
    family.check(result, NEXT_GIRL + MANS_COAT + FAMILY_FACES, purple=[(400, 260)])


def test_gray_hints_on_clothes_leave_the_faces(scene):
    family = scene(FAMILY)
    colors = "gray", "slategray", "#777", "slategray"
    spots = (505, 215), (590, 360), (400, 260), (260, 460)
    result = family.colorize(hints=[Hint(*spot, c) for spot, c in zip(spots, colors, strict=True)])
    family.check(result, FAMILY_FACES)
    assert chroma_at(result, (400, 260)) < 3


def test_ten_clicks_on_dresses_keep_to_their_outlines(scene):
    sisters = scene(SISTERS)
    colors = BLUE, GREEN, PURPLE, RED, BLUE
    hints = [Hint(*s, c) for dress, c in zip(DRESSES, colors, strict=True) for s in dress[:2]]
    result = sisters.colorize(hints=hints)
    sisters.check(result, [*SISTERS_FACES, (750, 200)], green=DRESSES[1], purple=DRESSES[2])


def test_a_click_or_strokes_colour_one_whole_dress(scene):
    sisters = scene(SISTERS)
    lines = [(430, 480), (520, 560)], [(420, 740), (520, 800)], [(320, 580), (305, 700)]
    for controls in ({"hints": [Hint(470, 500, BLUE)]}, {"strokes": sisters.overlay(BLUE, *lines)}):
        sisters.check(sisters.colorize(**controls), others(1) + SISTERS_FACES, blue=DRESSES[1])


def test_a_stroke_across_two_dresses_means_both(scene):
    sisters = scene(SISTERS)
    result = sisters.colorize(strokes=sisters.overlay(GREEN, [(450, 680), (720, 680)]))
    sisters.check(result, others(1, 2) + SISTERS_FACES, green=DRESSES[1] + DRESSES[2])


def test_the_later_of_two_colours_takes_the_whole_coat(scene):
    couple = scene(COUPLE)
    first, second = Hint(230, 720, "blue"), Hint(240, 780, "#5d6b35")
    for result in (
        couple.colorize(hints=[first, second]),
        couple.recolor(couple.colorize(hints=[first]), hints=[second]),
    ):
        couple.check(result, HER_DRESS + COUPLES_FACES, olive=HIS_COAT)


@pytest.mark.parametrize(("x", "y"), [(1192, 301), (1093, 295)])
def test_a_click_on_an_iris_colours_only_the_iris(scene, x, y):
    couple = scene(COUPLE)
    result = couple.colorize(hints=[Hint(x, y, "#3f6fb5")])
    change = rgb2lab(result.to_array()[200:450, 1000:1300]) - rgb2lab(
        couple.before.to_array()[200:450, 1000:1300]
    )
    rows, columns = np.nonzero(change[..., 2] < -5)
    assert len(rows) > 40 and np.hypot(columns + 1000 - x, rows + 200 - y).max() < 22


def test_a_second_click_in_one_colour_only_adds_to_a_dress(scene):
    couple, clicks = scene(COUPLE), [Hint(1150, 800, GREEN), Hint(1000, 1200, GREEN)]
    result = couple.colorize(hints=clicks)
    couple.check(result, HIS_COAT, radius=8, green=[*HER_DRESS, (1000, 1200), (1400, 750)])


def test_selecting_his_jacket_leaves_her_dress(scene):
    mask = scene(COUPLE).session.select(230, 720)
    assert [mask[y, x] > 200 for x, y in HIS_COAT] == [True] * len(HIS_COAT)
    assert not any(mask[y, x] for x, y in HER_DRESS + COUPLES_FACES)


def test_a_click_on_the_womans_coat_spares_the_soldiers(scene):
    street = scene("uniforms.png")
    hints = [Hint(55, 170, RED)]
    for result in (street.colorize(hints=hints), street.recolor(hints=hints)):
        street.check(result, TUNICS, red=HER_COAT)


@pytest.mark.parametrize(
    ("photo", "text", "stay", "hues"),
    [
        (
            COUPLE,
            "the man wears a navy coat and the woman a burgundy dress",
            COUPLES_FACES,
            {"blue": HIS_COAT, "red": HER_DRESS},
        ),
        (
            COUPLE,
            "he has blonde hair and she has red hair",
            COUPLES_FACES,
            {"blond": HIS_HAIR, "red": HER_HAIR},
        ),
        (COUPLE, "a red bow tie and a blue collar", COUPLES_FACES + HIS_COAT, {"red": [BOW_TIE]}),
        (
            SISTERS,
            "the woman on the left in a blue dress and the woman on the right in a red dress",
            others(0, 4) + SISTERS_FACES,
            {"blue": DRESSES[0], "red": DRESSES[4]},
        ),
        ("union-soldier.png", "a navy blue coat", [(500, 360), (470, 372)], {"blue": [(470, 325)]}),
        ("uniforms.png", "green uniforms", HER_COAT, {"green": TUNICS}),
        ("london_boy_1945.jpg", "a green coat", TOY + AROUND_THE_BOY, {"green": BOYS_COAT}),
        (
            "000000060102.jpg",
            "make the blue shirt yellow",
            [(130, 280), (225, 60)],
            {"yellow": [(310, 180), (370, 130)]},
        ),
        (
            "000000064718.jpg",
            "a red shirt",
            [(330, 110), (175, 60)],
            {"red": [(215, 190), (165, 130), (205, 80)]},
        ),
    ],
)
def test_words_colour_what_they_name(scene, photo, text, stay, hues):
    scene(photo).check(scene(photo).colorize(text=text), stay, **hues)


def test_the_boy_is_among_the_things(scene):
    boxes = [t.box for t in scene("london_boy_1945.jpg").session.instances() if t.name == "person"]
    assert any(b.left < 320 and b.right > 600 and b.top < 280 < 600 < b.bottom for b in boxes)


@pytest.mark.parametrize(
    ("photo", "irises", "face"),
    [
        ("blue-eyes.jpg", [(197, 300), (307, 292)], (150, 170, 400, 480)),
        ("WaltWhitman.jpg", [(281, 248), (392, 254)], (240, 100, 480, 400)),
    ],
)
def test_blue_eyes_are_irises_in_a_blue_that_eyes_have(scene, photo, irises, face):
    portrait = scene(photo)
    before = rgb2lab(portrait.before.to_array())
    for result in (
        portrait.colorize(text="blue eyes"),
        portrait.recolor(None, face, text="blue eyes"),
    ):
        after = rgb2lab(result.to_array())
        changed = np.linalg.norm(after - before, axis=-1) > 4
        apart = np.linalg.norm(np.argwhere(changed)[:, None, ::-1] - irises, axis=-1)
        assert (apart < 15).sum(0).min() > 20 and apart.min(1).max() < 15
        assert -25 < np.median(after[changed][:, 2]) < -2 and not result.notes


def test_gray_hair_and_beard_leave_nose_and_cheeks(scene):
    poet = scene("WaltWhitman.jpg")
    result = poet.colorize(text="gray hair, a gray beard")
    poet.check(result, [(335, 295), (435, 305), (350, 160)])
    assert chroma_at(result, (340, 470)) < 5 and chroma_at(result, (530, 250)) < 5


def test_an_absent_woman_is_reported_and_the_man_is_not_painted(scene):
    station = scene("GasPrices1939.jpg")
    result = station.colorize(text="the woman in red")
    assert kinds(result) == ["not-found"] and gap(result.to_array(), station.before.to_array()) == 0


@pytest.mark.parametrize(("color", "hue"), [("navy", "blue"), ("dark green", "green")])
def test_colour_words_are_muted_as_cloth_is(scene, color, hue):
    couple = scene(COUPLE)
    result = couple.colorize(text=f"the man has a {color} coat")
    couple.check(result, HER_DRESS, **{hue: HIS_COAT})
    assert max(chroma_at(result, spot) for spot in HIS_COAT) < 28


def test_a_green_dress_is_cloth_green_and_its_lace_collar_stays(scene):
    couple = scene(COUPLE)
    result = couple.colorize(text="the man wears a brown coat and the woman a green dress")
    couple.check(result, [HER_COLLAR, (1020, 570), *COUPLES_FACES], radius=8, green=HER_DRESS)
    assert max(chroma_at(result, spot, 8) for spot in HER_DRESS) < 28


def test_one_womans_skin_changes_alone(scene):
    sisters = scene(SISTERS)
    result = sisters.colorize(text="the woman on the left has brown skin")
    sisters.check(result, SISTERS_FACES[1:] + others())
    faces = (color_at(one.to_array(), SISTERS_FACES[0]) for one in (result, sisters.before))
    assert gap(*faces) > 1


def test_other_ways_to_say_it(scene):
    couple = scene(COUPLE)
    result = couple.colorize(text="a man in a coat that is red")
    couple.check(result, COUPLES_FACES + HIS_HAIR + HER_DRESS, red=HIS_COAT)
    result = couple.colorize(text="a red-haired woman")
    couple.check(result, COUPLES_FACES + HIS_HAIR + HER_DRESS, red=HER_HAIR)
    result = couple.colorize(text="grüne Uniformen")
    assert kinds(result) == ["not-english"] and "English" in str(result.notes[0])
    assert gap(result.to_array(), couple.before.to_array()) == 0


def test_words_with_a_region_colour_what_they_name_in_it(scene):
    boy = scene("london_boy_1945.jpg")
    result = boy.recolor(None, (150, 90, 700, 900), text="blue coat")
    boy.check(result, AROUND_THE_BOY + TOY, blue=BOYS_COAT)


def test_words_in_one_region_add_up_and_are_reported(scene):
    station, man = scene("GasPrices1939.jpg"), (330, 40, 500, 600)
    red = station.recolor(None, man, text="a red jacket")
    both = station.recolor(red, man, text="green trousers")
    station.check(both, [HIS_FACE], red=[JACKET], green=[TROUSERS])

    result = station.recolor(None, man, text="a red jacket and a purple giraffe")
    station.check(result, [HIS_FACE, TROUSERS], red=[JACKET])
    assert kinds(result) == ["not-found"]
    result = station.recolor(red, man, text="asdf qwer")
    assert len(result.notes) == 1 and gap(result.to_array(), red.to_array()) == 0


def test_a_click_beats_words_and_says_so_beside_a_long_stroke(scene):
    station = scene("GasPrices1939.jpg")
    result = station.colorize(
        strokes=station.overlay(GREEN, [(430, 320), (435, 520)]),
        hints=[Hint(*JACKET, BLUE)],
        text="a red jacket",
    )
    station.check(result, [HIS_FACE], blue=[JACKET, (440, 260)], green=[TROUSERS])
    assert kinds(result) == ["conflict"]


def test_a_stroke_or_a_click_on_a_part_leaves_the_other_words(scene):
    couple, text = scene(COUPLE), "a green jacket and a red dress"
    stroke = couple.overlay(BLUE, [(1000, 800), (1250, 820)])
    result = couple.colorize(text=text, strokes=stroke)
    couple.check(result, COUPLES_FACES, green=HIS_COAT, blue=HER_DRESS)
    result = couple.colorize(text=text, hints=[Hint(*HER_COLLAR, "gray")])
    couple.check(result, COUPLES_FACES, green=HIS_COAT, red=HER_DRESS)
    assert chroma_at(result, HER_COLLAR) < 3


def test_a_rolled_box_leaves_no_seam(scene):
    city, (left, top, right, bottom) = scene("riverfront_1931.jpg"), (700, 150, 820, 330)
    mask = box_mask(left, top, right, bottom, city.session.size)
    before = rgb2lab(city.before.to_array())
    for roll in city.session.recolor(city.before, mask, variants=3):
        change = np.linalg.norm(rgb2lab(roll.to_array()) - before, axis=-1)
        rim = (mask > 0) & (
            box_mask(left + 4, top + 4, right - 4, bottom - 4, city.session.size) == 0
        )
        city.check(roll, [(860, 250)])
        assert not change[mask == 0].any() and change[rim].mean() < 1.5
        was, now = (
            np.hypot(*lab[mask > 0].T[1:]).mean() for lab in (before, rgb2lab(roll.to_array()))
        )
        assert now > was / 2


def test_a_region_of_a_gray_print_gets_the_best_guess(scene):
    couple, box = scene(COUPLE), (1030, 200, 1280, 480)
    result = couple.recolor(couple.session.original(), box)
    couple.check(result, HIS_COAT, before=couple.session.original())
    assert is_skin(result.to_array(), (1140, 370))
    assert abs(chroma_at(result, (1140, 370)) - chroma_at(couple.before, (1140, 370))) < 4


def test_a_reference_that_matches_only_outside_the_region_is_reported(scene):
    players = scene("000000060102.jpg")
    ball = players.session.photo.pixels[:130, :145]
    result = players.recolor(None, (250, 150, 340, 300), reference=ball)
    assert kinds(result) == ["no-match"] and gap(result.to_array(), players.before.to_array()) == 0


def test_a_look_dresses_a_person_in_another_photo(scene):
    couple, sisters = scene(COUPLE), scene(SISTERS)
    worn = couple.colorize(hints=[Hint(*HER_DRESS[0], GREEN)])
    look = couple.session.look_of(worn, "Anna's dress", "the woman", clothes_only=True)
    result = sisters.colorize(look={"the woman on the right": look})
    sisters.check(result, others(4) + SISTERS_FACES, green=DRESSES[4])
