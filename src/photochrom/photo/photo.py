"""A photo in memory: upright, gray or RGB, 8 or 16 bits."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np

from photochrom.photo import color, profiles
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.metadata import Metadata
from photochrom.photo.resample import Box, fit, resize, strips

_MOST_REDUCED = 6


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Pixels
    """(H, W) sRGB gray, or (H, W, 3) RGB in `profile`."""
    alpha: Pixels | None = None
    profile: bytes | None = None
    """An ICC profile, or None for sRGB."""
    metadata: Metadata = field(default_factory=Metadata)
    path: Path | None = None
    """The original, which is never overwritten."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def box(self) -> Box:
        return Box(0, 0, *self.size)

    def part(self, box: Box, size: tuple[int, int] | None = None) -> "Photo":
        """What lies in `box`, at its own size or at `size`."""
        if box == self.box and size in (None, self.size):
            return self
        size = size or box.size
        if box == self.box:  # previews ask for the same few sizes again and again
            if size not in self._reduced:
                if len(self._reduced) == _MOST_REDUCED:
                    self._reduced.clear()
                self._reduced[size] = self._cut(box, size)
            return self._reduced[size]
        return self._cut(box, size)

    @cached_property
    def _reduced(self) -> dict[tuple[int, int], "Photo"]:
        return {}

    def _cut(self, box: Box, size: tuple[int, int]) -> "Photo":
        alpha = None if self.alpha is None else resize(self.alpha[box.slices], *size)
        return replace(self, pixels=resize(self.pixels[box.slices], *size), alpha=alpha)

    def within(self, pixels: int) -> "Photo":
        return self.part(self.box, fit(*self.size, pixels))

    def rgb(self, keep_profile: bool = False) -> Pixels:
        """(H, W, 3), in sRGB unless the photo's own profile is asked for."""
        if self.pixels.ndim == 2:
            return np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_GRAY2RGB), self.pixels.dtype)
        if self.profile is None or keep_profile:
            return self.pixels
        return profiles.convert(self.pixels, self.profile, profiles.srgb())

    @cached_property
    def gray(self) -> Pixels:
        """(H, W): the sRGB gray of each pixel's own lightness, at the photo's depth."""
        if self.pixels.ndim == 2:
            return self.pixels
        gray: Pixels = np.empty_like(self.pixels[..., 0], order="C")
        for box in strips(*self.size, 4_000_000):
            gray[box.slices] = _gray_of(replace(self, pixels=self.pixels[box.slices]).rgb())
        return gray

    def lightness(self, box: Box, size: tuple[int, int]) -> Floats:
        gray = resize(self.gray[box.slices], *size)
        return _lightness_table(gray.dtype)[gray]

    def colors(self, size: tuple[int, int]) -> tuple[Floats, Floats]:
        """Lightness and chroma at `size`."""
        return color.split(color.to_unit(self.part(self.box, size).rgb()))


def _ramp(dtype: np.dtype[np.integer]) -> Floats:
    return np.linspace(0, 1, np.iinfo(dtype).max + 1, dtype=np.float32)


@cache
def _lightness_table(dtype: np.dtype[np.integer]) -> Floats:
    return color.gray_to_lightness(_ramp(dtype))


@cache
def _linear_table(dtype: np.dtype[np.integer]) -> Floats:
    return color.decode_srgb(_ramp(dtype))


@cache
def _encoding_table() -> Pixels:
    return np.rint(255 * color.encode_srgb(_ramp(np.dtype(np.uint16)))).astype(np.uint8)


def _gray_of(rgb: Pixels) -> Pixels:
    red, green, blue = cv2.split(rgb)
    if np.array_equal(red, green) and np.array_equal(green, blue):
        return np.asarray(green, rgb.dtype)
    linear = _linear_table(rgb.dtype)
    if rgb.dtype == np.uint16:
        return np.rint(65535 * color.encode_srgb(color.luminance(linear[rgb]))).astype(np.uint16)
    shares = [
        cv2.LUT(plane, (linear * weight * 65535).round().astype(np.uint16))
        for plane, weight in zip((red, green, blue), color.LUMINANCE, strict=True)
    ]
    return _encoding_table().take(
        np.asarray(cv2.add(cv2.add(shares[0], shares[1]), shares[2]), np.uint16)
    )
