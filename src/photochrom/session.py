"""`Colorizer` and `Session`: where photos, controls and the model meet."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from photochrom.controls.controls import Controls, Guidance, Guide
from photochrom.controls.hint import RGB, Hint, chroma_of, parse_color
from photochrom.controls.notes import Note
from photochrom.controls.objects import object_at
from photochrom.controls.regions import Edit, context_of
from photochrom.controls.strokes import from_clicks
from photochrom.controls.suggestions import suggest
from photochrom.errors import ControlError, ModelError
from photochrom.instances.crops import Instance
from photochrom.instances.stage import Stage
from photochrom.model.config import SHIPPED
from photochrom.model.engine import Model
from photochrom.model.hardware import best_device
from photochrom.model.sampling import Sampling
from photochrom.photo.masks import mask_layer, read_mask, to_mask
from photochrom.photo.painting import Layer, Mask
from photochrom.photo.photo import Photo
from photochrom.photo.reading import Picture, read_photo
from photochrom.photo.resample import Box, resize
from photochrom.result import Result, Settings, check_draw


class Colorizer:
    """Holds the model. Make one, and open any number of photos with it.

    `weights` is a file from `photochrom train`, in place of the shipped one. `device` is
    PyTorch's name for one; by default it is a GPU if there is any.
    """

    def __init__(
        self,
        weights: str | os.PathLike[str] | None = None,
        device: str | None = None,
        sampling: Sampling | None = None,
    ) -> None:
        try:
            chosen = torch.device(device) if device else best_device()
            torch.empty(0, device=chosen)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ModelError(f"cannot use the device {device!r}; try cpu, cuda or mps") from error
        self.model = Model(Path(weights or SHIPPED), chosen)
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
        self._sampling = colorizer.sampling
        self._scene = colorizer.model.encode(photo)
        self._guide, self._stage = Guide(self._scene), Stage(self._scene)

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
        protect: Picture | None = None,
        objects: bool = False,
        variants: int = 1,
        seed: int = 0,
    ) -> list[Result]:
        """Colour the whole photo. The first result is the best guess, whatever the seed.

        `hints` and `strokes` (an RGBA overlay) beat `text`, which beats a `reference`. Under the
        mask `protect` the photo keeps its own colour. With `objects`, each object gets a close
        look of its own, and the text may say what names no colour, such as "at sunset".
        """
        check_draw(variants, seed)
        controls = Controls.of(hints, strokes, text, reference, objects)
        kept = self._protected(protect)
        guidance = self._guide.follow(controls)
        chromas = guidance.colorize(self._scene, variants, seed, self._sampling)
        if objects:
            chromas = self._stage.refine(chromas, guidance, self.photo.box)
        stacks = [(Layer(self.photo.box, chroma), *kept) for chroma in chromas]
        return self._results(stacks, controls, guidance, seed, protect=bool(kept))

    def recolor(
        self,
        result: Result | None = None,
        region: Picture | None = None,
        *,
        hints: Sequence[Hint] | None = None,
        strokes: Picture | None = None,
        text: str | None = None,
        reference: Picture | Sequence[Picture] | None = None,
        protect: Picture | None = None,
        objects: bool = False,
        keep: Sequence[Hint] = (),
        variants: int = 1,
        seed: int = 0,
    ) -> list[Result]:
        """Colour `region` of `result` anew, or of the photo's own colours if `result` is None.

        Without a region, it is the objects that the hints, strokes and text name, or the whole
        photo for a reference. Pixels outside it, and under `protect`, stay exactly as they were.
        `keep` takes the hints of earlier edits, whose objects the new controls must leave alone.
        """
        check_draw(variants, seed)
        start = self._start(result)
        controls = Controls.of(hints, strokes, text, reference, objects)
        mask = None if region is None else read_mask(region, self.photo, "the region mask")
        shield = None if protect is None else read_mask(protect, self.photo, "the protect mask")
        if mask is None and not controls:
            raise ControlError("recolouring needs a region, or hints, strokes, text or a reference")

        guidance = self._guide.follow(controls, mask, keep)
        edit = Edit.plan(self._scene, guidance, mask, shield)
        if edit is None:
            stacks = [start.layers] * variants
        else:
            stacks = [
                (*start.layers, layer)
                for layer in self._edited(start, edit, controls, variants, seed)
            ]
        edits = start.settings.edits + 1
        return self._results(stacks, controls, guidance, seed, shield is not None, edits)

    def explain(
        self,
        *,
        hints: Sequence[Hint] | None = None,
        strokes: Picture | None = None,
        text: str | None = None,
        reference: Picture | Sequence[Picture] | None = None,
    ) -> tuple[tuple[Hint, ...], tuple[Note, ...]]:
        """The hint points and the notes that these controls give, without colorizing."""
        guidance = self._guide.follow(Controls.of(hints, strokes, text, reference))
        return guidance.hints, guidance.notes

    def original(self) -> Result:
        """The photo in its own colours, as a result to edit."""
        return Result.original(self.photo, Settings(self._scene.model.fingerprint))

    def paint(self, result: Result | None, mask: Picture, color: str | RGB | None) -> Result:
        """Give exactly the pixels of `mask` a colour, or with None the photo's own again."""
        chroma = None if color is None else chroma_of([parse_color(color)])[None]
        layer = mask_layer(read_mask(mask, self.photo, "the mask"), chroma)
        start = self._start(result)
        settings = replace(start.settings, edits=start.settings.edits + 1)
        return replace(start, layers=(*start.layers, layer), settings=settings)

    def instances(self) -> list[Instance]:
        """The objects that `objects=True` looks at, the surest first."""
        return self._stage.instances

    def mask_of(self, instance: Instance) -> Mask:
        """A mask (H, W) of uint8 for one of the `instances`, to pass as a region."""
        if instance not in self.instances():
            raise ControlError("that is not one of this photo's instances")
        return self._stage.mask(instance)

    def select(self, x: float, y: float) -> Mask:
        """A mask (H, W) of uint8 for the object at a pixel, to pass as a region."""
        point = from_clicks([Hint(x, y, "magenta")], self._scene)
        return resize(to_mask(object_at(self._scene, point)), *self.size)

    def suggest(self, x: float, y: float, count: int = 6) -> list[str]:
        """Different colours that the model finds likely at a pixel, as hex, likeliest first."""
        return suggest(self._scene, from_clicks([Hint(x, y, "gray")], self._scene), count)

    def _edited(
        self, start: Result, edit: Edit, controls: Controls, count: int, seed: int
    ) -> list[Layer]:
        scene, guidance = self._scene, edit.guidance
        added: list[tuple[Layer, ...]] = [()] * count
        if len(guidance.points) or guidance.is_silent:
            before = context_of(start.preview(200_000, edit.scene.box))
            layers = edit.run(before, count, seed, self._sampling)
            if not controls.objects:
                return layers
            added = [(layer,) for layer in layers]
        drafts = (replace(start, layers=(*start.layers, *more)).preview(400_000) for more in added)
        chromas = [resize(context_of(draft), *scene.size) for draft in drafts]
        # An edit with controls changes what they name, and guesses nothing else anew.
        within = edit.box if guidance.is_silent else Box(0, 0, 0, 0)
        return [edit.layer(one, scene) for one in self._stage.refine(chromas, guidance, within)]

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

    def _protected(self, protect: Picture | None) -> list[Layer]:
        if protect is None:
            return []
        return [mask_layer(read_mask(protect, self.photo, "the protect mask"), None)]

    def _results(
        self,
        stacks: list[tuple[Layer, ...]],
        controls: Controls,
        guidance: Guidance,
        seed: int,
        protect: bool,
        edits: int = 0,
    ) -> list[Result]:
        settings = Settings(
            weights=self._scene.model.fingerprint,
            seed=int(seed),
            hints=len(controls.hints),
            strokes=controls.strokes is not None,
            text=controls.text,
            references=len(controls.references),
            protect=protect,
            objects=controls.objects,
            edits=edits,
        )
        return [
            Result(
                self.photo,
                layers,
                replace(settings, variant=number),
                guidance.hints,
                guidance.notes,
            )
            for number, layers in enumerate(stacks, 1)
        ]
