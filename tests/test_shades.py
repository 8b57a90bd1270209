"""Colour words on surfaces, measured in scikit-image's CIELAB."""

import numpy as np
import pytest
from skimage.color import lab2lch, rgb2lab

from photochrom.controls.colors import color_names, shade_named
from photochrom.controls.hint import chroma_of
from photochrom.photo import color


def painted(name, lightness, surface="matte"):
    """C*ab and the hue in degrees, for each pixel of a thing."""
    lightness = np.array(lightness, np.float32, ndmin=1)
    chroma = shade_named(name.split()).chroma_at(lightness, surface)
    _, strength, hue = lab2lch(rgb2lab(color.join(lightness, chroma))).T
    return strength, np.degrees(hue)


@pytest.mark.parametrize("lightness", [0.2, 0.35, 0.6])
@pytest.mark.parametrize(
    ("name", "hues"), [("navy", (255, 295)), ("navy blue", (255, 295)), ("dark green", (125, 160))]
)
def test_dark_colours_stay_muted_on_any_cloth(name, hues, lightness):
    strength, hue = painted(name, lightness)
    assert 10 < strength < 28
    assert hues[0] < hue < hues[1]


def test_green_is_paint_and_not_a_light():
    assert 20 < painted("green", 0.35)[0] < 40
    assert painted("bright green", 0.35)[0] > painted("green", 0.35)[0]


@pytest.mark.parametrize("name", ["red", "green", "blue", "yellow"])
def test_cloth_is_duller_than_paint_and_paler_the_lighter_it_is(name):
    cloth, pale = (painted(name, lightness, "cloth")[0] for lightness in (0.5, 0.88))
    assert 15 < cloth < painted(name, 0.5)[0] and pale < 2 / 3 * cloth


@pytest.mark.parametrize("name", ["red", "blue", "dark green", "burgundy"])
def test_highlights_and_shadows_lose_chroma(name):
    shadow, body, *_, highlight = painted(name, [0.08, *[0.35] * 8, 0.7])[0]
    assert highlight < 0.6 * body
    assert shadow < 0.7 * body


def test_a_code_keeps_its_chroma():
    lightness = np.array([0.3, 0.35, 0.35, 0.35, 0.6], np.float32)
    chroma = shade_named(["#8a2f2a"]).chroma_at(lightness)
    np.testing.assert_allclose(chroma, chroma_of([(0x8A, 0x2F, 0x2A)] * 5), atol=1e-6)


@pytest.mark.parametrize("name", ["blue", "violet", "#3f6fb5", "#0000ff"])
def test_blue_irises_are_not_ink(name):
    strength, hue = painted(name, 0.3, "iris")
    assert 8 < strength < 22
    assert 245 < hue < 280
    assert shade_named([name]).is_reachable(0.08, "iris")


def test_red_hair_is_copper():
    assert 48 < painted("red", 0.35, "hair")[1] < 65
    assert painted("red", 0.35)[1] < 42


@pytest.mark.parametrize("name", ["white", "black", "olive", "dark brown"])
@pytest.mark.parametrize("lightness", [0.3, 0.7])
def test_complexions_are_skin(name, lightness):
    strength, hue = painted(name, lightness, "skin")
    assert 12 < strength < 28
    assert 40 < hue < 55


@pytest.mark.parametrize("name", ["gray", "grey", "light gray", "dark gray", "black", "white"])
def test_grays_have_no_tint(name):
    assert painted(name, [0.2, 0.5, 0.8])[0].max() < 0.5


def test_every_name_gives_colours_that_srgb_can_show():
    lightness = np.linspace(0, 1, 11, dtype=np.float32)
    for shade in filter(None, (shade_named(name.split()) for name in color_names())):
        chroma = shade.chroma_at(lightness)
        assert chroma.dtype == np.float32
        np.testing.assert_allclose(chroma, color.fit_gamut(lightness, chroma), atol=1e-4)
