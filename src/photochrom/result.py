"""A colorized photo."""

import io
import json
import math
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, partial
from numbers import Integral, Real
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from photochrom import __version__
from photochrom.controls.hint import Hint
from photochrom.controls.notes import Note
from photochrom.controls.outlines import DRAFT_PIXELS
from photochrom.controls.steps import Step
from photochrom.errors import ControlError, PhotoError
from photochrom.model.config import BOLDNESS
from photochrom.photo.color import Pixels
from photochrom.photo.formats import LAYERED, check_ending, extension
from photochrom.photo.overwriting import Permission, Target, check_not_original, examine, publish
from photochrom.photo.painting import paint
from photochrom.photo.photo import Photo
from photochrom.photo.reading import count_pages, read_photo
from photochrom.photo.resample import Box, fit
from photochrom.photo.stamp import CONTENT, UNSEALED, parse_stamp, seal
from photochrom.photo.treatment import UNTREATED, Treatment
from photochrom.photo.writing import encode, to_8_bits
from photochrom.stack import Edit, Stack

MOST_VARIANTS = 32
MOST_SATURATION = 4.0
_SPLIT_PIXELS = 3_000_000
"""The most at which a print that is split off keeps its chroma."""
_LONGEST_PROPERTY = 16_000
"""A longer list is left out of the stamp, which must fit in a JPEG's 64 KB of XMP."""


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
    boldness: float = BOLDNESS
    """From 0, the safest colours, to 1, the most vivid."""
    treatment: Treatment = UNTREATED
    """What was done to the scan before it got colour."""
    print: int | None = None
    """For a print that was split from its page, its number there, from 1."""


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
    """The photo and a stack of layers over it. Pixels are made only when they are asked for."""

    photo: Photo
    stack: Stack
    settings: Settings

    @classmethod
    def original(cls, photo: Photo, settings: Settings) -> "Result":
        """The photo in its own colours."""
        return cls(photo, Stack((Edit.original(photo.box),)), settings)

    @cached_property
    def hints(self) -> tuple[Hint, ...]:
        """The hint points that the controls gave."""
        return self.stack.hints()

    @property
    def notes(self) -> tuple[Note, ...]:
        """On controls that could not be followed as they were given."""
        return self.stack.all_notes()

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
        settings = replace(
            self.settings,
            saturation=self.settings.saturation * float(saturation),
            warmth=self.settings.warmth * float(saturation) + float(warmth),
        )
        return Result(self.photo, self.stack.adjusted(float(saturation), float(warmth)), settings)

    def split(self) -> list["Result"]:
        """Each print of a page as a straightened result; none for a scan that is one picture."""
        prints = self.settings.treatment.prints if self.settings.print is None else ()
        scan = replace(self.photo, metadata=self.photo.metadata.without_places())
        painted = Photo(self.to_array(), profile=self._profile) if prints else scan
        results = []
        for number, place in enumerate(prints, 1):
            photo, colored = place.straightened(scan), place.straightened(painted)
            edit = Edit.original(photo.box)
            if not np.array_equal(photo.rgb(), colored.rgb()):
                chroma = colored.colors(fit(*photo.size, _SPLIT_PIXELS))[1]
                edit = Edit("Colour", Step("automatic"), edit.outline, chroma)
            results.append(Result(photo, Stack((edit,)), replace(self.settings, print=number)))
        return results

    def to_array(self) -> Pixels:
        """(H, W, 3): uint8, or uint16 for a deeper photo."""
        return paint(self.photo, self.photo.box, self.stack.layers(self.photo), self._profile)

    def to_image(self) -> Image.Image:
        """As an 8-bit PIL image, with its transparency and any profile other than sRGB."""
        image = Image.fromarray(to_8_bits(self.to_array()))
        if self.photo.alpha is not None:
            image.putalpha(Image.fromarray(to_8_bits(self.photo.alpha)))
        if profile := self._profile:
            image.info["icc_profile"] = profile
        return image

    def preview(self, pixels: int = 1_000_000, box: Box | None = None) -> Pixels:
        """All of the result, or a `box` of it, as 8-bit sRGB (h, w, 3) of at most `pixels`."""
        box = box or self.photo.box
        part = self.photo.part(box, fit(*box.size, pixels))
        whole = self.photo.box.area
        is_draft = whole * part.box.area / box.area <= DRAFT_PIXELS < whole
        return to_8_bits(paint(part, box, self.stack.layers(self.photo, is_draft, box), None))

    def to_photo(self, strip_private: bool = False, record: dict[str, str] | None = None) -> Photo:
        """The pixels, with the original's metadata and a stamp that says how they were made.

        `record` adds properties to the stamp.
        """
        settings = replace(self.settings, text=None) if strip_private else self.settings
        stamp = {
            CONTENT: UNSEALED,
            "ColorAddedBy": f"Photochrom {__version__}: software added the colour",
            **(record or {}),
            "Settings": json.dumps(asdict(settings)),
        }
        # These can quote the user's words and file names.
        steps = self.stack.steps(_LONGEST_PROPERTY)
        private = {"Notes": [str(note) for note in self.notes], "Steps": steps}
        for name, value in private.items():
            if value and not strip_private and len(text := json.dumps(value)) <= _LONGEST_PROPERTY:
                stamp[name] = text
        metadata = self.photo.metadata.without_private() if strip_private else self.photo.metadata
        return Photo(self.to_array(), self.photo.alpha, self._profile, metadata.stamped(stamp))

    def writer(
        self, strip_private: bool = False, record: dict[str, str] | None = None
    ) -> Callable[[str, BinaryIO], None]:
        """Gives `write(ending, file)`, which paints once however many files it writes."""
        finished = cache(lambda: self.to_photo(strip_private, record))

        def write(ending: str, file: BinaryIO) -> None:
            layers = self.stack.layers(self.photo, hidden=True) if ending in LAYERED else []
            if strip_private:  # a layer's name may be the user's words
                layers = [replace(one, name=f"Layer {n}") for n, one in enumerate(layers, 1)]
            encode(file, ending, finished(), self.photo, layers)
            seal(file)

        return write

    def write(self, file: BinaryIO, ending: str, strip_private: bool = False) -> None:
        """Encode in the format of `ending`, to an empty file that can also be read and sought."""
        self.writer(strip_private)(ending, file)

    def save(
        self, path: str | os.PathLike[str], overwrite: bool = False, *, strip_private: bool = False
    ) -> None:
        """Write a picture in the format of the name's ending, or layers for `.psd` and `.psb`.

        An output of Photochrom that nobody has changed is replaced. Any other file is replaced
        only with `overwrite`, after a copy is set aside, and the original never. `strip_private`
        leaves out GPS, serial numbers and the words that steered the colours.
        """
        permission = Permission.ANY if overwrite else Permission.OWN
        self.publish(Path(path), permission, "pass overwrite=True", strip_private)

    def publish(
        self, path: Path, permission: Permission, advice: str, strip_private: bool = False
    ) -> Path | None:
        """As `save`, in the terms of `photo.overwriting`. Returns the copy set aside, if any."""
        check_ending(path)
        target = examine(path)
        self._check_not_original(target)
        write = partial(self.writer(strip_private), extension(path))
        return publish(target, write, permission, advice)

    @property
    def _profile(self) -> bytes | None:
        """A photo that starts from its own colours stays in its own profile; all else is sRGB."""
        return self.photo.profile if self.stack.edits[0].chroma is None else None

    def _check_not_original(self, target: Target) -> None:
        if self.photo.path and self.photo.path.exists():
            check_not_original(target.path, [self.photo.path])
        # A photo from a project or an array has no path, so its file is known by its pixels. An
        # untouched output can be that file only if the photo itself bears a stamp.
        elif (
            target.state not in (None, "untouched") or parse_stamp(self.photo.metadata.xmp)
        ) and _holds(target.path, self.photo, self.settings.treatment):
            check_not_original(target.path, [target.path])

    def __repr__(self) -> str:
        return f"<Result {self.size[0]}x{self.size[1]}, variant {self.settings.variant}>"

    def _repr_jpeg_(self) -> bytes:
        """What a notebook shows."""
        file = io.BytesIO()
        Image.fromarray(self.preview()).save(file, "JPEG", quality=92)
        return file.getvalue()


def _holds(path: Path, photo: Photo, treatment: Treatment) -> bool:
    """Whether any page of the file gives just these pixels, whole or as one of its prints."""
    try:
        pages = range(count_pages(path) if path.is_file() else 0)
        for scan in (treatment.apply(read_photo(path, page)) for page in pages):
            inside = (one for one in treatment.prints if one.box.cut_to(scan.box).area)
            parts = (one.straightened(scan) for one in inside if one.size == photo.size)
            if any(np.array_equal(one.pixels, photo.pixels) for one in (scan, *parts)):
                return True
    except PhotoError:
        pass
    return False
