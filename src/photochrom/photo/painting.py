"""Putting chroma on a photo's own lightness, at any size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.photo import color, profiles
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, Extent, sample, strips

Mask = NDArray[np.uint8]
"""(h, w), where 255 is all and 0 is none."""

_STEPS = 49
"""Along each chroma axis of the lookup table. It is odd, so that gray is an entry."""
_HALF = _STEPS // 2
_KNEE = 0.3
WARM = np.array((0.045, 0.11), np.float32)
"""The chroma that a warmth of 1 adds: that of lamplight."""


@dataclass(frozen=True, eq=False)
class Layer:
    """Colour for a box of a photo. Its maps may have any resolution; they stretch over the box."""

    box: Box
    chroma: Floats | None
    """(h, w, 2), or None for the photo's own colours."""
    mask: Mask | None = None
    """Where the layer shows; None for all over the box."""
    name: str = "Colour"
    opacity: float = 1.0
    saturation: float = 1.0
    warmth: float = 0.0
    visible: bool = True
    """A hidden layer is only for a file that keeps layers."""

    @property
    def is_adjusted(self) -> bool:
        return (self.saturation, self.warmth) != (1, 0)

    @cached_property
    def coordinates(self) -> list[Floats]:
        assert self.chroma is not None
        return _coordinates(self.chroma, self)


def _coordinates(chroma: Floats, layer: Layer) -> list[Floats]:
    """Chroma, adjusted, as a column and a row of the table, whose steps are finest at gray."""
    planes: Sequence[Floats] = [np.asarray(plane, np.float32) for plane in cv2.split(chroma)]
    if layer.is_adjusted:
        shifts = WARM * np.float32(layer.warmth)
        planes = [p * np.float32(layer.saturation) + s for p, s in zip(planes, shifts, strict=True)]
    # Shortened, not clipped, so that a chroma beyond the table keeps its hue.
    excess = np.maximum(np.maximum(np.abs(planes[0]), np.abs(planes[1])), 1)
    warped = (plane / (_KNEE * excess + np.abs(plane)) for plane in planes)
    return [
        (plane * np.float32(_HALF * (1 + _KNEE)) + _HALF).clip(0, _STEPS - 1) for plane in warped
    ]


@cache
def _table(dtype: np.dtype[np.integer]) -> Pixels:
    """sRGB for 256 grays, stacked, each with a square of chromas: (256 * steps, steps, 4).

    The fourth channel is padding, with which OpenCV's `remap` is twice as fast.
    """
    warped = np.linspace(-1, 1, _STEPS, dtype=np.float32) / (1 + _KNEE)
    axis = _KNEE * warped / (1 - np.abs(warped))
    chroma = np.stack(np.meshgrid(axis, axis), -1)
    lightness = color.gray_to_lightness(np.linspace(0, 1, 256, dtype=np.float32))
    rgb = color.join(lightness[:, None, None], chroma[None])
    table: Pixels = np.rint(rgb * np.iinfo(dtype).max).astype(dtype).reshape(-1, _STEPS, 3)
    return np.asarray(cv2.cvtColor(table, cv2.COLOR_RGB2RGBA), dtype)


def _look_up(gray: Pixels, column: Floats, row: Floats, out: Pixels | None) -> Pixels:
    """sRGB (h, w, 3). It may be written into `out`, which saves a copy."""

    def at(level: Pixels | Floats, out: Pixels | None = None) -> Pixels:
        rows = cv2.addWeighted(row, 1, level, _STEPS, 0, dtype=cv2.CV_32F)
        found = cv2.remap(
            _table(gray.dtype), column, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        return np.asarray(cv2.cvtColor(found, cv2.COLOR_RGBA2RGB, out), gray.dtype)

    if gray.dtype == np.uint8:
        return at(gray, out)
    level = gray * np.float32(1 / 257)
    below = np.minimum(np.floor(level), 254)
    return _blend(at(below), at(below + 1), level - below)


def _blend(under: Pixels, over: Pixels, share: Floats) -> Pixels:
    """Exactly `under` where the share is 0, and exactly `over` where it is 1."""
    mixed = cv2.multiply(cv2.subtract(over, under, dtype=cv2.CV_32F), cv2.merge([share] * 3))
    depth = cv2.CV_8U if under.dtype == np.uint8 else cv2.CV_16U
    return np.asarray(cv2.add(mixed, under, dtype=depth), under.dtype)


def paint(part: Photo, covers: Box, layers: Sequence[Layer], profile: bytes | None) -> Pixels:
    """RGB in `profile` for `part`, which shows the box `covers` of the layers' photo."""
    width, height = part.size
    scale = covers.size[0] / width, covers.size[1] / height
    out: Pixels = np.empty((height, width, 3), part.pixels.dtype)
    for layer in layers:
        corners = zip(layer.box.moved(-covers.left, -covers.top), scale * 2, strict=True)
        touched = Box(*(round(value / step) for value, step in corners)).cut_to(part.box)
        if not (touched.area and layer.visible):
            continue
        # Building a transform between profiles is slow, so they get larger strips.
        for strip in strips(*touched.size, 300_000 if part.profile is None else 4_000_000):
            strip = strip.moved(touched.left, touched.top)
            left, top, right, bottom = (v * step for v, step in zip(strip, scale * 2, strict=True))
            extent = left + covers.left, top + covers.top, right + covers.left, bottom + covers.top
            _paint_strip(out[strip.slices], part, strip, extent, layer, profile)
    return out


def _paint_strip(
    out: Pixels, part: Photo, strip: Box, extent: Extent, layer: Layer, profile: bytes | None
) -> None:
    share = None if layer.mask is None else _mask_part(layer, layer.mask, extent, strip.size)
    if share is not None and not share.any():
        return
    is_opaque = share is None and layer.opacity == 1
    own = replace(part, pixels=part.pixels[strip.slices])
    if layer.chroma is None and not layer.is_adjusted:
        rgb = own.rgb(keep_profile=profile is not None)
    else:
        if layer.chroma is None:
            column, row = _coordinates(color.split(color.to_unit(own.rgb()))[1], layer)
        else:
            column, row = (sample(p, layer.box, extent, strip.size) for p in layer.coordinates)
        rgb = _look_up(part.gray[strip.slices], column, row, out if is_opaque else None)
        if profile is not None:
            rgb = profiles.convert(rgb, profiles.srgb(), profile)
    if is_opaque:
        if rgb is not out:
            out[...] = rgb
    else:
        share = np.full(strip.size[::-1], 255, np.uint8) if share is None else share
        out[...] = _blend(out, rgb, share * np.float32(layer.opacity) / np.float32(255))


def _mask_part(layer: Layer, mask: Mask, extent: Extent, size: tuple[int, int]) -> Mask:
    """A mask at the photo's own resolution is cut, not resampled, so that its edge is exact."""
    if mask.shape[::-1] == layer.box.size and size == (
        extent[2] - extent[0],
        extent[3] - extent[1],
    ):
        left, top = round(extent[0]) - layer.box.left, round(extent[1]) - layer.box.top
        return mask[top : top + size[1], left : left + size[0]]
    return sample(mask, layer.box, extent, size)
