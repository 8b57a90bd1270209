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
from photochrom.instances.stage import Stage
from photochrom.layering.following import Follower, exact
from photochrom.layering.maker import LayerMaker
from photochrom.layering.objects import refined
from photochrom.model.config import BOLDNESS, SHIPPED
from photochrom.model.engine import Model
from photochrom.model.sampling import Sampling
from photochrom.outline import Region, Thing
from photochrom.photo.masks import read_mask
from photochrom.photo.painting import Mask
from photochrom.photo.photo import Photo
from photochrom.photo.reading import Picture, read_photo
from photochrom.result import Result, Settings, check_draw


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

    def open(self, photo: Picture, page: int = 0) -> "Session":
        """Read a photo and do the costly work on it. `page` counts a TIFF's pages from 0."""
        return Session(self, read_photo(photo, page))


class Session:
    """One open photo. Its methods are cheap to repeat, and none changes an earlier result.

    Pictures and masks are paths, PIL images or arrays. A mask has the upright photo's size, and
    is white on black, or anything on a transparent background.
    """

    def __init__(self, colorizer: Colorizer, photo: Photo) -> None:
        self.photo = photo
        self._encoded = colorizer.model.encode(photo)
        self.maker = LayerMaker(self._encoded, colorizer.sampling)
        """For the editor, which makes one layer at a time."""
        self._stage = Stage(self._encoded)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the upright photo."""
        return self.photo.size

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
            stacks = refined(self.maker, self._stage, stacks, step)
        settings = Settings(
            weights=self._encoded.model.fingerprint,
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
        return Result.original(self.photo, Settings(self._encoded.model.fingerprint))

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
        self, output: str | os.PathLike[str], reference: Picture | Sequence[Picture] | None = None
    ) -> Result:
        """Follow the steps in the metadata of an earlier output of this photo again.

        References are not stored there, so give the same ones again.
        """
        from photochrom.layering.remaking import remade  # pydantic is slow to import

        return remade(
            self.maker, self._stage, Path(output), Controls.of(reference=reference).references
        )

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
