"""Boxes, and changing the size of arrays."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Array = TypeVar("Array", bound=NDArray[Any])
_WIDEST_STRIP = 16_384  # OpenCV's warps stop at 32,767


class Box(NamedTuple):
    """Pixels from `left` and `top` up to, but not including, `right` and `bottom`."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    @property
    def area(self) -> int:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def cut_to(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def grown(self, x: int, y: int) -> "Box":
        return Box(self.left - x, self.top - y, self.right + x, self.bottom + y)

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    @classmethod
    def around(cls, mask: NDArray[Any]) -> "Box":
        """The least box that holds all that is not zero."""
        x, y, width, height = cv2.boundingRect(
            mask if mask.dtype == np.uint8 else (mask > 0).view(np.uint8)
        )
        return cls(x, y, x + width, y + height)


def strips(width: int, height: int, pixels: int) -> Iterator[Box]:
    """Boxes of about `pixels` pixels that tile a picture, so that work on it takes flat memory."""
    across = min(width, _WIDEST_STRIP)
    down = min(max(pixels // across, 1), _WIDEST_STRIP)
    for top in range(0, height, down):
        for left in range(0, width, across):
            yield Box(left, top, min(left + across, width), min(top + down, height))


def resize(array: Array, width: int, height: int) -> Array:
    """An (H, W) or (H, W, C) array at a new size: averaged when smaller, bilinear when larger."""
    rows, columns = array.shape[:2]
    if (rows, columns) == (height, width):
        return array
    # Averaging by a whole factor is many times faster, so most of a large cut is made that way.
    while min(rows // height, columns // width) >= 4 and min(rows, columns) >= 1024:
        rows, columns = rows // 2, columns // 2
        array = cast(
            Array,
            cv2.resize(
                array[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA
            ),
        )
    method = cv2.INTER_AREA if width * height < rows * columns else cv2.INTER_LINEAR
    return cast(Array, cv2.resize(array, (width, height), interpolation=method))


Extent = tuple[float, float, float, float]


def sample(plane: Array, covers: Extent, wanted: Extent, size: tuple[int, int]) -> Array:
    """Of a map (h, w, ...) that `covers` one box, the part in another, at `size`; edges repeat."""
    if plane.shape[2:] == (2,):  # OpenCV warps two channels only up to 32,767 pixels a side
        halves = [sample(plane[..., n].copy(), covers, wanted, size) for n in (0, 1)]
        return cast(Array, np.dstack(halves))
    rows = []
    for axis in (0, 1):
        scale = plane.shape[1 - axis] / (covers[axis + 2] - covers[axis])
        step = (wanted[axis + 2] - wanted[axis]) / size[axis] * scale
        start = (wanted[axis] - covers[axis]) * scale + step / 2 - 0.5
        rows.append((step * (1 - axis), step * axis, start))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(plane, np.array(rows), size, None, flags, cv2.BORDER_REPLICATE)
    return cast(Array, warped)


def values_at(plane: Array, box: Box, xy: NDArray[Any]) -> Array:
    """The values of a map (h, w, ...) that covers `box`, under some of the photo's pixels (..., 2).

    A pixel outside the box gets the value at the nearest edge.
    """
    size = np.array(plane.shape[1::-1])
    at = ((xy + 0.5 - box[:2]) / box.size * size).astype(np.intp).clip(0, size - 1)
    return cast(Array, plane[at[..., 1], at[..., 0]])


def fit(width: int, height: int, pixels: int) -> tuple[int, int]:
    """The size of that aspect with at most about `pixels` pixels; never larger than given."""
    scale = min((pixels / (width * height)) ** 0.5, 1.0)
    return max(round(width * scale), 1), max(round(height * scale), 1)
