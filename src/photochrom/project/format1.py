"""The manifest of release 0.1, and its migration."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from photochrom.controls.hint import Hint, parse_color
from photochrom.controls.notes import Note
from photochrom.controls.steps import Kind, Point, Step
from photochrom.photo import formats
from photochrom.photo.resample import Box
from photochrom.project.schema import (
    Array,
    Entry,
    FileName,
    Header,
    LayerEntry,
    Manifest,
    RegionEntry,
)
from photochrom.result import Settings

FULL = f"{'f' * 24}.mask"
EMPTY = f"{'0' * 24}.mask"
BLOBS = {FULL: b"\xff", EMPTY: b"\0"}
"""Masks of one value, which that format had no files for."""

_SWITCHES = {"hint": "strokes", "exact": "strokes", "text": "text", "reference": "reference"}
# Clicks and words become regions, which stack in their order and never replace one another.
_KINDS: dict[str, tuple[Kind, str]] = {
    "reference": ("reference", "Reference"),
    "text": ("region", "Words"),
    "hint": ("region", "Click"),
    "region": ("region", "Region"),
    "exact": ("exact", "Exact paint"),
    "protect": ("protect", "Protected"),
}


class _Layer(Entry):
    box: Box
    chroma: Array | None
    mask: Array | None

    def entry(self, key: str, name: str, step: Step) -> LayerEntry:
        region = RegionEntry(box=self.box, coverage=self.mask or Array(file=FULL, shape=[1, 1]))
        return LayerEntry(id=key, name=name, step=step, region=region, chroma=self.chroma)


_NOTHING = _Layer(box=Box(0, 0, 1, 1), chroma=None, mask=Array(file=EMPTY, shape=[1, 1]))


class _Step(Entry):
    kind: Literal["reference", "text", "hint", "region", "exact", "protect"]
    paths: tuple[Annotated[tuple[Point, ...], Field(min_length=1)], ...]
    color: str | None
    text: str | None
    pictures: tuple[FileName, ...]
    layers: list[_Layer]


class Manifest1(Header):
    settings: Settings
    base: list[_Layer] = Field(min_length=1)
    steps: list[_Step]
    off: list[str]
    hints: tuple[Hint, ...]
    notes: tuple[Note, ...]

    def migrated(self, photo: bytes) -> Manifest:
        kind = formats.identify(io.BytesIO(photo))
        settings, layers = self.settings, list(self._layers())
        if self.base[0].chroma is None:
            # The sliders did not act on a photo's own colours, so each layer keeps their values.
            tone = {"saturation": settings.saturation, "warmth": settings.warmth}
            layers = [one.model_copy(update=tone) if one.chroma else one for one in layers]
            settings = replace(settings, saturation=1.0, warmth=0.0)
        return Manifest(
            format=2,
            name=self.name,
            page=self.page,
            as_tiff=kind is not None and kind.name == "raw",
            settings=settings,
            layers=layers,
            notes=tuple(note for note in self.notes if note.kind != "conflict"),
            variants=1 if self.base[0].chroma is None else 4,
        )

    def _layers(self) -> Iterator[LayerEntry]:
        for number, layer in enumerate(self.base):
            step = Step("automatic" if layer.chroma else "original")
            yield layer.entry(
                f"base-{number}", "Automatic colour" if layer.chroma else "Own colours", step
            )
        for index, old in enumerate(self.steps):
            kind, name = _KINDS[old.kind]
            if old.kind in ("hint", "exact") and old.color is None:
                raise ValueError(f"step {index + 1} has no colour")
            color = old.color if old.kind != "protect" else None
            step = Step(
                kind,
                path=() if old.kind == "region" else sum(old.paths, ()),
                area=old.paths if old.kind == "region" else (),
                color=color and f"#{bytes(parse_color(color)).hex()}",
                text=old.text,
            )
            kept = {
                "on": _SWITCHES.get(old.kind) not in self.off,
                "hints": tuple(hint for hint in self.hints if hint.source == old.kind),
                "pictures": old.pictures,
            }
            for number, layer in enumerate(old.layers or [_NOTHING]):
                entry = layer.entry(f"step-{index}-{number}", old.text or name, step)
                yield entry.model_copy(update=kept)
