"""A user's mask as an output's metadata names it, and holds it if there is room."""

import base64
import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash
from PIL import Image

from photochrom.controls.steps import Polyline
from photochrom.photo import drawing
from photochrom.photo.painting import Mask
from photochrom.photo.resample import Box


@dataclass(frozen=True, eq=False)
class GivenMask:
    pixels: Mask
    """Of the photo's size."""

    @cached_property
    def digest(self) -> str:
        return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(self.pixels).data)

    @cached_property
    def polygons(self) -> tuple[Polyline, ...]:
        return drawing.traced(self.pixels, Box(0, 0, *self.pixels.shape[::-1]))

    @cached_property
    def packed(self) -> str:
        """The left and top of what is not black, and that part as a PNG in Base64."""
        box = Box.around(self.pixels)
        part, file = self.pixels[box.slices], io.BytesIO()
        is_hard = not ((part > 0) & (part < 255)).any()
        Image.fromarray(part > 0 if is_hard else part).save(file, "PNG")
        return f"{box.left},{box.top},{base64.b64encode(file.getvalue()).decode()}"

    @classmethod
    def unpacked(cls, packed: str, size: tuple[int, int]) -> "GivenMask":
        left, top, data = packed.split(",")
        mask = Image.new("L", size)
        part = Image.open(io.BytesIO(base64.b64decode(data)), formats=["PNG"])
        mask.paste(part, (int(left), int(top)))
        return cls(np.asarray(mask))
