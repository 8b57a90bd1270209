"""The manifest of a project file, in the current format."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from photochrom.controls.hint import Hint
from photochrom.controls.notes import Note
from photochrom.controls.steps import Brush, Step
from photochrom.photo.prints import Condition
from photochrom.photo.resample import Box
from photochrom.result import MOST_VARIANTS, Settings

FORMAT_VERSION = 3
MOST_LAYERS = 1001
"""The first format allowed 1,000, above the base."""

FileName = Annotated[str, Field(pattern=r"^[0-9a-f]{24}\.(chroma|mask|reference)$")]


class Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Header(Entry):
    """What every format has."""

    format: int = Field(ge=1)
    name: str
    page: int = Field(ge=0)


class Array(Entry):
    file: FileName
    shape: list[Annotated[int, Field(gt=0)]]


class RegionEntry(Entry):
    box: Box
    coverage: Array


class LayerEntry(Entry):
    id: str = Field(pattern=r"^[\w-]{1,60}$")
    name: str
    step: Step
    region: RegionEntry | None
    brushes: tuple[Brush, ...] = ()
    follows_edges: bool = False
    chroma: Array | None
    on: bool = True
    strength: float = Field(default=1.0, ge=0, le=1)
    saturation: float = Field(default=1.0, ge=0)
    warmth: float = 0.0
    turn: int = 0
    hints: tuple[Hint, ...] = ()
    notes: tuple[Note, ...] = ()
    pictures: tuple[FileName, ...] = ()


class Manifest(Header):
    format: Literal[2, 3]
    """Format 3 only added keys and kinds of layer, and the defaults say what format 2 meant."""
    as_tiff: bool = False
    settings: Settings
    condition: Condition | None = None
    layers: list[LayerEntry] = Field(min_length=1, max_length=MOST_LAYERS)
    notes: tuple[Note, ...] = ()
    variants: int = Field(default=1, ge=1, le=MOST_VARIANTS)
