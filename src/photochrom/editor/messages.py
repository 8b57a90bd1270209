"""The JSON that the editor's API takes and gives. Places are in the upright photo's pixels."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from photochrom.controls.notes import Note
from photochrom.controls.steps import Kind
from photochrom.photo.prints import Condition
from photochrom.result import MOST_SATURATION, MOST_VARIANTS

Number = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False)]
Point = tuple[Number, Number]
Line = Annotated[tuple[Point, ...], Field(min_length=1, max_length=20_000)]
Area = Annotated[tuple[Line, ...], Field(max_length=2_000)]
Color = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Share = Annotated[float, Field(ge=0, le=1)]
Saturation = Annotated[float, Field(ge=0, le=MOST_SATURATION)]
Warmth = Annotated[float, Field(ge=-1, le=1)]
Name = Annotated[str, Field(min_length=1, max_length=80)]


class Stroke(BaseModel):
    path: Line
    radius: float = Field(ge=0, le=100_000)


class Click(BaseModel):
    """Colour the thing at a point, or the things that a stroke crosses."""

    do: Literal["click"]
    path: Line
    color: Color
    level: int | None = Field(
        None, ge=0, description="Which of a click's outlines, from the smallest"
    )


class ColorThing(BaseModel):
    """Colour one of the things that were found, or a part of it."""

    do: Literal["thing"]
    thing: int
    part: str | None = None
    color: Color


class Wear(BaseModel):
    """Give one of the people who were found a saved look."""

    do: Literal["look"]
    thing: int
    name: str


class Words(BaseModel):
    """A layer for each phrase. With an `area`, things are sought inside it."""

    do: Literal["words"]
    text: str
    area: Area = ()


class Fill(BaseModel):
    """Fill polygons with a colour, or without one draw new colours for them."""

    do: Literal["region"]
    area: Area = Field(min_length=1)
    color: Color | None = None


class Paint(Stroke):
    """Exact paint, or without a colour protection."""

    do: Literal["paint"]
    color: Color | None = None


class Erase(Stroke):
    """Take a stroke out of every layer that is switched on."""

    do: Literal["erase"]


class Correct(Stroke):
    """Add a stroke to one layer's mask, or take it away."""

    do: Literal["mask"]
    id: str
    adds: bool


class SetLayer(BaseModel):
    """Change what is given of one layer."""

    do: Literal["layer"]
    id: str
    name: Name | None = None
    on: bool | None = None
    strength: Share | None = None
    saturation: Saturation | None = None
    color: Color | None = None
    text: str | None = None
    grow: Literal[-1, 1] | None = Field(None, description="Step to a click's next outline")
    path: Line | None = Field(None, description="Move a click or a stroke there")
    reroll: bool = False


class Delete(BaseModel):
    do: Literal["delete"]
    id: str


class RemoveReference(BaseModel):
    do: Literal["remove-reference"]
    name: str


class Adjust(BaseModel):
    do: Literal["adjust"]
    saturation: Saturation | None = None
    warmth: Warmth | None = None
    boldness: Share | None = None


class Switches(BaseModel):
    """As `Colorizer.open` takes them."""

    negative: bool | None = None
    levels: bool | None = None
    restore: bool | None = None
    whole: bool | None = None
    include_color: bool | None = None


class Treat(Switches):
    """Read the scan anew, with the switches that are given. The layers stay."""

    do: Literal["treat"]


class ChooseVariant(BaseModel):
    do: Literal["variant"]
    number: int = Field(ge=0, le=MOST_VARIANTS, description="0 is the photo's own colours")


class DismissNotes(BaseModel):
    do: Literal["dismiss"]


class Travel(BaseModel):
    do: Literal["undo", "redo"]


Editing = (
    Click
    | ColorThing
    | Wear
    | Words
    | Fill
    | Paint
    | Erase
    | Correct
    | SetLayer
    | Delete
    | RemoveReference
    | Adjust
    | ChooseVariant
    | DismissNotes
)


class Change(BaseModel):
    revision: str | None = Field(None, description="If given and not the latest, the answer is 409")
    command: Editing | Treat | Travel = Field(discriminator="do")


class View(BaseModel):
    """A picture to show. The sliders' values are tried out, and not kept."""

    pixels: int = Field(1_500_000, ge=1, le=9_000_000)
    box: str | None = Field(
        None, pattern=r"^(\d{1,7},){3}\d{1,7}$", description="left,top,right,bottom"
    )
    original: bool = False
    variant: int | None = Field(None, ge=0, le=MOST_VARIANTS)
    saturation: Saturation | None = None
    warmth: Warmth | None = None
    boldness: Share | None = None
    layer: str | None = Field(None, description="The saturation is then this layer's own")
    strength: Share | None = None
    color: Color | None = None


class Trim(Stroke):
    area: Area
    adds: bool


class NewLook(BaseModel):
    name: Name
    thing: int
    clothes_only: bool = False
    overwrite: bool = False


class Row(BaseModel):
    id: str
    name: str
    kind: Kind
    swatch: str | None
    words: str
    on: bool
    shown: bool = Field(description="False if it is off, or a stronger layer has its thing")
    strength: float
    saturation: float
    can_step: bool
    can_move: bool
    marks: list[Point]
    references: list[str]
    notes: list[Note]


class Scan(Switches):
    condition: Condition | None
    has_color: bool = Field(description="Whether any of it has colours that could be restored")
    prints: int = Field(description="0 for a scan that is one picture")
    kept_prints: int


class State(BaseModel):
    id: str
    revision: str
    read_at: float = Field(description="Of two states, the later has the greater")
    name: str
    stem: str
    width: int
    height: int
    deep: bool
    transparent: bool
    pages: int
    page: int
    scan: Scan
    layers: list[Row] = Field(description="From the top down, without the automatic colour")
    notes: list[Note]
    saturation: float
    warmth: float
    boldness: float
    variants: int
    most_variants: int = MOST_VARIANTS
    chosen: int | None
    has_detector: bool = Field(description="Whether it has been downloaded")
    can_undo: bool
    can_redo: bool


class Shape(BaseModel):
    name: str
    polygons: tuple[tuple[Point, ...], ...]


class Choice(Shape):
    level: int
    meant: int = Field(description="The level that a plain click takes")


class Found(BaseModel):
    name: str
    box: tuple[int, int, int, int]
    is_person: bool


class Anatomy(Shape):
    parts: list[Shape]


class Recent(BaseModel):
    id: str
    name: str
    page: int
    changed: float
    problem: str | None = None
