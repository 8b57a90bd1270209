"""The JSON that the editor's API takes and gives. Places are in the upright photo's pixels."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from photochrom.controls.hint import Hint
from photochrom.controls.notes import Note
from photochrom.project import Kind, Switch

Number = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False)]
Point = tuple[Number, Number]
Line = Annotated[list[Point], Field(min_length=1, max_length=20_000)]
Color = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]


class Mark(BaseModel):
    """A click or a stroke. One with the `id` of an earlier mark takes its place."""

    id: str = Field(pattern=r"^[\w-]{1,40}$")
    kind: Literal["hint", "exact", "protect"]
    paths: list[Line] = Field(min_length=1, max_length=500)
    radius: float = Field(default=0, ge=0, le=10_000)
    color: Color = "#808080"


class SetMarks(BaseModel):
    """Add, move or delete marks, as one step of the history."""

    do: Literal["marks"]
    put: list[Mark] = Field(default=[], max_length=100)
    delete: list[str] = []


class SetText(BaseModel):
    do: Literal["text"]
    text: str


class RemoveReference(BaseModel):
    do: Literal["remove-reference"]
    name: str


class SetSwitch(BaseModel):
    do: Literal["switch"]
    control: Switch
    on: bool


class Adjust(BaseModel):
    do: Literal["adjust"]
    saturation: float
    warmth: float


class ChooseVariant(BaseModel):
    do: Literal["variant"]
    index: int = Field(ge=0)


class Recolor(BaseModel):
    """Colour a polygon, or the object at one point, by `text`, a bare colour or chance."""

    do: Literal["recolor"]
    region: Line
    instance: int | None = Field(None, description="An index of the instances, to use its mask")
    text: str = ""


class Travel(BaseModel):
    do: Literal["undo", "redo"]


Command = (
    SetMarks | SetText | RemoveReference | SetSwitch | Adjust | ChooseVariant | Recolor | Travel
)


class Change(BaseModel):
    revision: str | None = Field(None, description="If given and not the latest, the answer is 409")
    command: Command = Field(discriminator="do")


class MarkState(BaseModel):
    id: str
    kind: Kind
    paths: list[list[Point]]
    radius: float
    color: str | None


class State(BaseModel):
    id: str
    revision: str
    name: str
    width: int
    height: int
    deep: bool
    transparent: bool
    pages: int
    page: int
    own_colors: bool
    marks: list[MarkState]
    text: str
    references: list[str]
    off: list[Switch]
    saturation: float
    warmth: float
    hints: list[Hint]
    notes: list[Note]
    variants: int
    chosen: int | None
    can_undo: bool
    can_redo: bool


class Recent(BaseModel):
    id: str
    name: str
    changed: float
