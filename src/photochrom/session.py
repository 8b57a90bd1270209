"""`Colorizer` and `Session`: where photos, controls and the model meet."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from photochrom.controls.controls import Controls, Looks
from photochrom.controls.hint import RGB, Hint, parse_color
from photochrom.controls.looks import MAIN_PERSON, Look
from photochrom.controls.notes import Note
from photochrom.controls.steps import Step
from photochrom.controls.strokes import check_inside
from photochrom.controls.suggestions import suggest
from photochrom.errors import ControlError
from photochrom.layering.following import Follower, exact
from photochrom.layering.maker import LayerMaker
from photochrom.layering.objects import refined
from photochrom.layering.scan import Scan, stored_treatment
from photochrom.model.config import BOLDNESS, SHIPPED
from photochrom.model.engine import Model
from photochrom.model.sampling import Sampling
from photochrom.outline import Region, Thing
from photochrom.photo.masks import read_mask
from photochrom.photo.painting import Mask
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Condition, Print
from photochrom.photo.reading import Picture, read_photo
from photochrom.photo.treatment import UNTREATED, Treatment
from photochrom.result import Result, Settings, check_draw
from photochrom.stack import Edit


class Colorizer:
    """Holds the model. Make one, and open any number of photos with it.

    `weights` is a file from `photochrom train`, in place of the shipped one. `device` is
    PyTorch's name for one; by default it is an NVIDIA GPU if there is any.
    """

    def __init__(
        self,
        weights: str | os.PathLike[str] | None = None,
        device: str | None = None,
        sampling: Sampling | None = None,
    ) -> None:
        self.model = Model(Path(weights or SHIPPED), device)
        self.sampling = sampling or Sampling()

    def open(
        self,
        photo: Picture,
        page: int = 0,
        *,
        whole: bool = False,
        negative: bool = False,
        levels: bool = False,
        restore: bool = False,
        include_color: bool = False,
    ) -> "Session":
        """Read a photo and do the costly work on it. `page` counts a TIFF's pages from 0.

        Each print that is found in it gets its colours alone, unless it is to be taken `whole`.
        Beside gray prints, those in colour stay as they are, except with `include_color`.
        `negative` inverts the scan, `levels` gives each print a full range of tones, and `restore`
        mends faded dyes and keeps the colours that survive.
        """
        asked = Treatment(negative, levels, restore, whole, include_color)
        return Session(self, Scan.examined(self.model, read_photo(photo, page), asked))


class Session:
    """One open photo. Its methods are cheap to repeat, and none changes an earlier result.

    Pictures and masks are paths, PIL images or arrays. A mask has the upright photo's size, and
    is white on black, or anything on a transparent background.
    """

    def __init__(
        self, colorizer: Colorizer, scan: Photo | Scan, treatment: Treatment = UNTREATED
    ) -> None:
        """A photo gets just the `treatment`, such as a stored one, and is not searched."""
        self._colorizer = colorizer
        self._scan = scan if isinstance(scan, Scan) else Scan(colorizer.model, scan, treatment)
        self.scan, self.treatment = self._scan.original, self._scan.treatment
        self.photo = self._scan.photo
        """The `scan` after its `treatment`. Its lightness is that of every result."""
        self._encoded = self._scan.encoded
        seen = self._scan  # a closure on `self` would keep each photo of a batch in memory
        self.maker = LayerMaker(
            self._encoded, colorizer.sampling, lambda: seen.scene, [one.box for one in self.prints]
        )
        """For the editor, which makes one layer at a time."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the upright photo."""
        return self.photo.size

    @property
    def prints(self) -> tuple[Print, ...]:
        """Those on a page, in reading order. A scan that is one picture has none."""
        return self.treatment.prints

    @property
    def condition(self) -> Condition:
        """ "gray", "color", "faded" or "negative". A page is gray if any of its prints is."""
        return self._scan.condition

    @property
    def notes(self) -> tuple[Note, ...]:
        """On what looks like a negative. The results of `colorize` have them too."""
        return self._scan.notes

    @property
    def uncertainty(self) -> float:
        """How unsure the model is of the colours: the mean standard deviation of their chroma."""
        return self._encoded.uncertainty

    @property
    def page_layer(self) -> Edit | None:
        """The layer that keeps the page, and prints that need no colour, as they are."""
        return self._scan.page_layer

    def colorize(
        self,
        *,
        hints: Sequence[Hint] | None = None,
        strokes: Picture | None = None,
        text: str | None = None,
        reference: Picture | Sequence[Picture] | None = None,
        look: Looks | None = None,
        protect: Picture | None = None,
        objects: bool = False,
        boldness: float = BOLDNESS,
        variants: int = 1,
        seed: int = 0,
    ) -> list[Result]:
        """Colour the whole photo. The first result is the best guess, whatever the seed.

        `hints` and `strokes` (an RGBA overlay) beat `text`, which beats a saved `look` and a
        `reference`. Under the mask `protect` the photo keeps its own colour. With `objects`, each
        object gets a close look of its own, and the text may say what names no colour, such as
        "at sunset". `boldness` runs from 0, the safest colours, to 1, the most vivid.
        """
        controls = Controls.of(
            hints, strokes, text, reference, look, None, protect, objects, boldness
        )
        return self.follow(controls, None, (), variants, seed)

    def recolor(
        self,
        result: Result | None = None,
        region: Picture | None = None,
        *,
        hints: Sequence[Hint] | None = None,
        strokes: Picture | None = None,
        text: str | None = None,
        reference: Picture | Sequence[Picture] | None = None,
        look: Looks | None = None,
        protect: Picture | None = None,
        objects: bool = False,
        boldness: float = BOLDNESS,
        keep: Sequence[Hint] = (),
        variants: int = 1,
        seed: int = 0,
    ) -> list[Result]:
        """Colour `region` of `result` anew, or of the photo's own colours if `result` is None.

        Without a region, it is the objects that the hints, strokes and text name, or the whole
        photo for a reference. Pixels outside it, and under `protect`, stay exactly as they were.
        `keep` takes the hints of earlier edits, whose objects the new controls must leave alone.
        """
        controls = Controls.of(
            hints, strokes, text, reference, look, region, protect, objects, boldness
        )
        return self.follow(controls, self._start(result), keep, variants, seed)

    def follow(
        self,
        controls: Controls,
        start: Result | None = None,
        keep: Sequence[Hint] = (),
        variants: int = 1,
        seed: int = 0,
    ) -> list[Result]:
        """What `colorize` does, or with a result to `start` from what `recolor` does."""
        check_draw(variants, seed)
        follower = Follower(self.maker, controls, variants, seed)
        stacks = follower.colorize() if start is None else follower.recolor(start.stack, keep)
        if controls.objects:
            step = Step("automatic", text=controls.text, boldness=controls.boldness)
            stacks = refined(self.maker, self.maker.stage, stacks, step)
        if start is None:
            page = [self.page_layer] if self.page_layer else []
            stacks = [replace(one.put(*page), notes=self.notes + one.notes) for one in stacks]
        settings = replace(
            self._settings,
            seed=int(seed),
            hints=len(controls.hints),
            strokes=controls.strokes is not None,
            text=controls.text,
            references=len(controls.references),
            protect=controls.protect is not None,
            objects=controls.objects,
            edits=0 if start is None else start.settings.edits + 1,
            boldness=float(controls.boldness),
        )
        return [
            Result(self.photo, stack, replace(settings, variant=number))
            for number, stack in enumerate(stacks, 1)
        ]

    def explain(
        self,
        *,
        hints: Sequence[Hint] | None = None,
        strokes: Picture | None = None,
        text: str | None = None,
        reference: Picture | Sequence[Picture] | None = None,
    ) -> tuple[tuple[Hint, ...], tuple[Note, ...]]:
        """The hint points and the notes that these controls give."""
        (result,) = self.follow(Controls.of(hints, strokes, text, reference))
        return result.hints, result.notes

    def original(self) -> Result:
        """The photo in its own colours, as a result to edit."""
        return Result.original(self.photo, self._settings)

    def paint(self, result: Result | None, mask: Picture, color: str | RGB | None) -> Result:
        """Give exactly the pixels of `mask` a colour, or with None the photo's own again."""
        code = None if color is None else f"#{bytes(parse_color(color)).hex()}"
        edit, start = exact(read_mask(mask, self.photo, "the mask"), code), self._start(result)
        stack = start.stack.next_turn()
        settings = replace(start.settings, edits=start.settings.edits + 1)
        return Result(self.photo, stack.put(replace(edit, turn=stack.turn)), settings)

    def look_of(
        self, result: Result | None, name: str, who: str = MAIN_PERSON, clothes_only: bool = False
    ) -> Look:
        """The colours that a result gives a person, to be saved and used in other photos."""
        return self.maker.look_of(self._start(result), name, Step("words", text=who), clothes_only)

    def remake(
        self,
        output: str | os.PathLike[str],
        reference: Picture | Sequence[Picture] | None = None,
        masks: Sequence[Picture] = (),
    ) -> Result:
        """Follow the steps in the metadata of an earlier output of this photo again.

        The scan is treated as it was then. References are not stored, nor are `masks` that are too
        detailed for the metadata, so give the same ones again.
        """
        from photochrom.layering.remaking import remade  # pydantic is slow to import

        treatment = stored_treatment(Path(output))
        if treatment != self.treatment:
            return Session(self._colorizer, self.scan, treatment).remake(output, reference, masks)
        references = Controls.of(reference=reference).references
        result = remade(self.maker, Path(output), references, masks)
        return replace(result, stack=self._scan.with_exact_page(result.stack))

    def instances(self) -> list[Thing]:
        """The objects that `objects=True` looks at, the surest first."""
        return self.maker.outliner.things()

    def mask_of(self, instance: Thing) -> Mask:
        """A mask (H, W) of uint8 for one of the `instances`, to pass as a region."""
        if instance not in self.instances():
            raise ControlError("that is not one of this photo's instances")
        return self._mask(self.maker.outliner.outline(instance))

    def select(self, x: float, y: float) -> Mask:
        """A mask (H, W) of uint8 for the object at a pixel, to pass as a region."""
        check_inside(x, y, self.photo)
        return self._mask(self.maker.outliner.at(x, y).meant)

    def suggest(self, x: float, y: float, count: int = 6) -> list[str]:
        """Different colours that the model finds likely at a pixel, as hex, likeliest first."""
        check_inside(x, y, self.photo)
        return suggest(self._encoded, x, y, count)

    @property
    def _settings(self) -> Settings:
        return Settings(self._encoded.model.fingerprint, treatment=self.treatment)

    def _mask(self, region: Region) -> Mask:
        mask = np.zeros(self.size[::-1], np.uint8)
        mask[region.box.slices] = region.mask(self.photo)
        return mask

    def _start(self, result: Result | None) -> Result:
        if result is None:
            return self.original()
        if not isinstance(result, Result):
            raise ControlError(
                f"the result to edit must be a Result or None, not {type(result).__name__}"
            )
        if result.photo is not self.photo and not np.array_equal(
            result.photo.pixels, self.photo.pixels
        ):
            raise ControlError("that result is of another photo")
        return result
