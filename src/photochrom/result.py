"""A colorized photo."""

import io
import json
import math
import os
from dataclasses import asdict, dataclass, replace
from numbers import Integral, Real
from pathlib import Path

import numpy as np
from PIL import Image

from photochrom import __version__
from photochrom.controls.hint import Hint
from photochrom.controls.notes import Note
from photochrom.errors import ControlError, PhotoError
from photochrom.photo.color import Pixels
from photochrom.photo.metadata import read_stamp
from photochrom.photo.painting import Layer, output_profile, paint
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box, fit
from photochrom.photo.writing import to_8_bits, write_photo

MOST_VARIANTS = 32
MOST_SATURATION = 4.0
_WARM = np.array((0.045, 0.11), np.float32)
"""The chroma that a warmth of 1 adds: that of lamplight."""


@dataclass(frozen=True)
class Settings:
    """How a result was made. After recolouring, the controls are those of the last edit."""

    weights: str
    seed: int = 0
    variant: int = 1
    """1 is the best guess."""
    hints: int = 0
    strokes: bool = False
    text: str | None = None
    references: int = 0
    protect: bool = False
    objects: bool = False
    edits: int = 0
    saturation: float = 1.0
    warmth: float = 0.0
    version: str = __version__
    boldness: float = 0.5
    """From 0, the safest colours, to 1, the most vivid."""


def check_draw(variants: int, seed: int) -> None:
    if not isinstance(variants, Integral) or not 1 <= variants <= MOST_VARIANTS:
        raise ControlError(f"variants must be from 1 to {MOST_VARIANTS}, not {variants!r}")
    if not isinstance(seed, Integral) or not 0 <= seed < 2**63:
        raise ControlError(f"the seed must be a whole number from 0 to 2^63 - 1, not {seed!r}")


def check_adjustment(saturation: float, warmth: float) -> None:
    for name, value, least, most in (
        ("saturation", saturation, 0, MOST_SATURATION),
        ("warmth", warmth, -1, 1),
    ):
        if not (isinstance(value, Real) and math.isfinite(value) and least <= value <= most):
            raise ControlError(f"{name} must be from {least} to {most:g}, not {value!r}")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The photo and layers of colour over it. Pixels are made only when they are asked for."""

    photo: Photo
    layers: tuple[Layer, ...]
    settings: Settings
    hints: tuple[Hint, ...] = ()
    notes: tuple[Note, ...] = ()

    @classmethod
    def original(cls, photo: Photo, settings: Settings) -> "Result":
        """The photo in its own colours."""
        return cls(photo, (Layer(photo.box, None),), settings)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.photo.size

    def adjust(self, saturation: float = 1.0, warmth: float = 0.0) -> "Result":
        """A copy with the added colour times `saturation` (0 to 4), and warmer or cooler (-1 to 1).

        Where the photo keeps its own colours, nothing changes.
        """
        check_adjustment(saturation, warmth)
        if (saturation, warmth) == (1, 0):
            return self
        layers = tuple(
            layer
            if layer.chroma is None
            else replace(
                layer, chroma=layer.chroma * np.float32(saturation) + _WARM * np.float32(warmth)
            )
            for layer in self.layers
        )
        settings = replace(
            self.settings,
            saturation=self.settings.saturation * float(saturation),
            warmth=self.settings.warmth * float(saturation) + float(warmth),
        )
        return replace(self, layers=layers, settings=settings)

    def to_array(self) -> Pixels:
        """(H, W, 3): uint8, or uint16 for a deeper photo."""
        profile = output_profile(self.photo, self.layers)
        return paint(self.photo, self.photo.box, self.layers, profile)

    def to_image(self) -> Image.Image:
        """As an 8-bit PIL image, with its transparency and any profile other than sRGB."""
        image = Image.fromarray(to_8_bits(self.to_array()))
        if self.photo.alpha is not None:
            image.putalpha(Image.fromarray(to_8_bits(self.photo.alpha)))
        if profile := output_profile(self.photo, self.layers):
            image.info["icc_profile"] = profile
        return image

    def preview(self, pixels: int = 1_000_000, box: Box | None = None) -> Pixels:
        """All of the result, or a `box` of it, as 8-bit sRGB (h, w, 3) of at most `pixels`."""
        box = box or self.photo.box
        part = self.photo.part(box, fit(*box.size, pixels))
        return to_8_bits(paint(part, box, self.layers, None))

    def to_photo(self, **record: str) -> Photo:
        """The pixels, with the original's metadata and a `record` of how they were made."""
        record = {
            "ColorAddedBy": f"Photochrom {__version__}: software added the colour",
            "Settings": json.dumps(asdict(self.settings)),
            **record,
        }
        profile = output_profile(self.photo, self.layers)
        return Photo(
            self.to_array(), self.photo.alpha, profile, self.photo.metadata.stamped(record)
        )

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a picture in the format of the name's ending, or layers for `.psd` and `.psb`.

        An earlier output of Photochrom is replaced, another file only with `overwrite`, and the
        original never.
        """
        path = Path(path)
        if path.is_file():
            if self.photo.path and self.photo.path.exists() and path.samefile(self.photo.path):
                raise PhotoError(f"{path} is the original, which is never overwritten")
            if not overwrite and path.stat().st_size and not read_stamp(path, "ColorAddedBy"):
                raise PhotoError(
                    f"{path} exists and Photochrom did not make it; pass overwrite=True"
                )
        write_photo(path, self.to_photo(), self.photo)

    def __repr__(self) -> str:
        return f"<Result {self.size[0]}x{self.size[1]}, variant {self.settings.variant}>"

    def _repr_jpeg_(self) -> bytes:
        """What a notebook shows."""
        file = io.BytesIO()
        Image.fromarray(self.preview()).save(file, "JPEG", quality=92)
        return file.getvalue()
