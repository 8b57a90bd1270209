import numpy as np
import pytest
from coloraide import Color
from hypothesis import given
from hypothesis import strategies as st
from seeing import gap, lightness
from skimage import data

from photochrom.photo import color
from photochrom.photo.painting import Layer, paint
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box
from photochrom.photo.toning import is_monochrome

BYTE = st.integers(0, 255)


def painted(gray, rgb):
    photo = Photo(gray)
    chroma = color.split(np.array([[rgb]], np.float32) / 255)[1]
    return paint(photo, photo.box, [Layer(photo.box, chroma)], None)


def oklch(rgb):
    return Color("srgb", [value / 255 for value in rgb]).convert("oklch")


@given(BYTE, BYTE, BYTE)
def test_split_and_join_are_inverses(red, green, blue):
    rgb = np.array([[red, green, blue]], np.float32) / 255
    back = color.join(*color.split(rgb))
    assert (
        Color("srgb", back[0].tolist()).delta_e(Color("srgb", rgb[0].tolist()), method="2000") < 1
    )


@given(BYTE, BYTE, BYTE)
def test_any_colour_on_any_gray_keeps_the_lightness(red, green, blue):
    ramp = np.arange(256, dtype=np.uint8)[None]
    error = np.abs(lightness(painted(ramp, (red, green, blue))) - lightness(ramp))
    assert error.mean() < 0.25 and error.max() < 1


@pytest.mark.parametrize(
    "rgb", [(0, 0, 255), (255, 0, 0), (0, 128, 0), (128, 0, 128), (255, 255, 0)]
)
@pytest.mark.parametrize("level", [70, 150, 215])
def test_out_of_gamut_colour_loses_chroma_but_not_its_oklch_hue(rgb, level):
    shown = oklch(painted(np.full((1, 1), level, np.uint8), rgb)[0, 0].tolist())
    assert abs(shown["h"] - oklch(rgb)["h"]) < 3
    assert shown["c"] > 0.04


def test_pale_blue_is_not_lavender():
    red, green, blue = painted(np.full((1, 1), 200, np.uint8), (0, 0, 255))[0, 0]
    assert red < green < blue


def test_no_chroma_gives_back_the_exact_gray_at_both_depths():
    for ramp in (np.arange(256, dtype=np.uint8)[None], np.arange(65536, dtype=np.uint16)[None]):
        assert (
            np.abs(painted(ramp, (9, 9, 9))[..., 1].astype(int) - ramp).max() <= ramp.itemsize - 1
        )


def test_a_part_is_painted_like_the_whole(gray):
    photo, box = Photo(gray), Box(100, 50, 300, 400)
    layers = [
        Layer(photo.box, np.random.default_rng(0).normal(0, 0.2, (9, 9, 2)).astype(np.float32))
    ]
    assert (
        gap(
            paint(photo.part(box), box, layers, None),
            paint(photo, photo.box, layers, None)[box.slices],
        )
        < 0.05
    )


def test_toned_and_stained_prints_are_monochrome_and_colour_photos_are_not(gray):
    sepia = (gray[..., None] / 255) ** (0.8, 1.0, 1.4)
    stain = np.exp(-((np.indices(gray.shape) - 200) ** 2).sum(0) / 3e4)[..., None] * (0, 0.08, 0.25)
    for picture in (sepia, sepia * (1 - stain), sepia[..., ::-1]):
        assert is_monochrome(Photo((picture * 255).astype(np.uint8)))
    for picture in (data.astronaut(), data.coffee(), data.chelsea(), data.rocket()):
        assert not is_monochrome(Photo(picture))
