"""A small U-Net that tells the pixels of pictures from those of page, mount and border."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeVar

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from photochrom.photo.color import Floats

WIDTHS = (16, 24, 32, 48, 64)
"""Channels at each level. The first has half the input's resolution."""
STRIDE = 2 ** len(WIDTHS)

Maps = TypeVar("Maps", bound=Any)


class Operations(Protocol[Maps]):
    """Training supplies these in PyTorch, and colorizing in NumPy."""

    def convolve(self, name: str, maps: Maps, width: int, side: int, stride: int = 1) -> Maps:
        """A convolution to `width` channels, and a ReLU unless the kernel's `side` is 1."""

    def doubled(self, maps: Maps) -> Maps: ...
    def mean(self, maps: Maps) -> Maps: ...


def unet(rgb: Maps, run: Operations[Maps]) -> Maps:
    """From RGB in 0..1 to four logits, those of 2 x 2 pixels, at half the resolution."""
    maps, skips = 4 * (rgb - 0.5), []
    for level, width in enumerate(WIDTHS):
        maps = run.convolve(f"down{level}", maps, width, 3, 2)
        if level:
            maps = maps + run.convolve(f"across{level}", maps, width, 3)
        skips.append(maps)
    maps = skips.pop() + run.convolve("context", run.mean(maps), WIDTHS[-1], 1)
    for level, width in reversed(list(enumerate(WIDTHS[:-1]))):
        maps = skips[level] + run.doubled(run.convolve(f"narrow{level}", maps, width, 1))
        maps = run.convolve(f"up{level}", maps, width, 3)
    return run.convolve("logits", maps, 4, 1)


def picture_logits(rgb: Floats, weights: Mapping[str, Floats]) -> Floats:
    """(H, W) for RGB (H, W, 3), whose sides are multiples of `STRIDE`."""
    logits = unet(rgb, _NumPy(weights))
    return logits.reshape(*logits.shape[:2], 2, 2).swapaxes(1, 2).reshape(rgb.shape[:2])


class _NumPy:
    """Maps are (H, W, C)."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = weights

    def convolve(self, name: str, maps: Floats, width: int, side: int, stride: int = 1) -> Floats:
        padded = np.pad(maps, [(side // 2,) * 2] * 2 + [(0, 0)])
        windows = sliding_window_view(padded, (side, side), (0, 1))[::stride, ::stride]
        kernel, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        answer = np.tensordot(windows, kernel, ((3, 4, 2), (2, 3, 1))) + bias
        return answer if side == 1 else np.maximum(answer, 0)

    def doubled(self, maps: Floats) -> Floats:
        return np.asarray(cv2.resize(maps, None, fx=2, fy=2), np.float32)

    def mean(self, maps: Floats) -> Floats:
        return np.asarray(maps.mean((0, 1), keepdims=True))
