"""Faces and other places in the metadata, turned with the picture.

EXIF and the Metadata Working Group give places in the stored picture, before its orientation is
applied. Outputs are stored upright.
"""

from contextlib import suppress
from dataclasses import dataclass
from xml.dom.minidom import Element

from PIL.TiffTags import SHORT

from photochrom.photo.metadata import xmp
from photochrom.photo.metadata.exif import IFD, Directory, Entry, Tag

SUBJECT_AREA = 0x9214
# Angles of faces. Their sense is not published, so they cannot be turned.
_ANGLES = ("mwg-rs:Rotation", "apple-fi:AngleInfoRoll", "apple-fi:AngleInfoYaw")


@dataclass(frozen=True)
class Turn:
    """One of EXIF's eight orientations: a transposition, then mirrorings."""

    orientation: int

    @property
    def transposes(self) -> bool:
        return self.orientation in (5, 6, 7, 8)

    @property
    def mirrors_x(self) -> bool:
        return self.orientation in (2, 3, 6, 7)

    @property
    def mirrors_y(self) -> bool:
        return self.orientation in (3, 4, 7, 8)

    def pair(self, across: float, down: float) -> tuple[float, float]:
        """A size or a resolution."""
        return (down, across) if self.transposes else (across, down)

    def box(self, box: list[float], size: tuple[float, float] = (1, 1)) -> list[float]:
        """Left, top, width and height. `size` is the upright picture's, in the same unit."""
        (x, y), (width, height) = self.pair(*box[:2]), self.pair(*box[2:])
        x = size[0] - x - width if self.mirrors_x else x
        y = size[1] - y - height if self.mirrors_y else y
        return [x, y, width, height]

    def centred(self, area: list[float], size: tuple[float, float] = (1, 1)) -> list[float]:
        """A point, which a diameter or a width and a height may follow."""
        extent = self.pair(*area[2:]) if len(area) == 4 else area[2:]
        return [*self.box([*area[:2], 0, 0], size)[:2], *extent]


def turn_exif(tags: Directory, turn: Turn, size: tuple[int, int]) -> Directory:
    inner = Directory(tags.inner(IFD.Exif))
    for tag in (Tag.SubjectLocation, SUBJECT_AREA):
        if len(area := inner.numbers(tag)) >= 2:
            inner[tag] = Entry.of(SHORT, *(min(max(n, 0), 65535) for n in turn.centred(area, size)))
    x, y = Tag.FocalPlaneXResolution, Tag.FocalPlaneYResolution
    if turn.transposes and x in inner and y in inner:
        inner[x], inner[y] = inner[y], inner[x]
    return Directory({**tags, IFD.Exif: inner}) if inner else tags


def turn_xmp(packet: xmp.Packet, turn: Turn, size: tuple[int, int]) -> None:
    """The regions of the Metadata Working Group, ACDSee, IPTC and Microsoft, and EXIF's subject."""
    for prefix in ("stArea", "acdsee-stArea"):
        for area in packet.structures(f"{prefix}:x"):
            pixels = xmp.text_of(xmp.field(area, f"{prefix}:unit")) == "pixel"
            fields = [xmp.field(area, f"{prefix}:{name}") for name in "xywh"]
            _rewrite(fields, turn, size if pixels else (1, 1), centred=True)

    for boundary in packet.structures("Iptc4xmpExt:rbUnit"):
        pixels = xmp.text_of(xmp.field(boundary, "Iptc4xmpExt:rbUnit")) == "pixel"
        for shape in xmp.below(boundary):  # a polygon's vertices lie within it
            fields = [xmp.field(shape, f"Iptc4xmpExt:rb{name}") for name in "XYWH"]
            _rewrite(fields, turn, size if pixels else (1, 1), centred=fields[2] is None)
            if (radius := xmp.field(shape, "Iptc4xmpExt:rbRx")) and turn.transposes and not pixels:
                with suppress(ValueError):  # it is a share of the width
                    xmp.set_text(radius, _text(float(xmp.text_of(radius)) * size[1] / size[0]))

    for region in packet.structures("MPReg:Rectangle"):
        rectangle = xmp.field(region, "MPReg:Rectangle")
        with suppress(ValueError):
            box = [float(part) for part in xmp.text_of(rectangle).split(",")]
            if rectangle and len(box) == 4:
                xmp.set_text(rectangle, ", ".join(map(_text, turn.box(box))))

    for name in ("exif:SubjectArea", "exif:SubjectLocation"):
        if isinstance(subject := packet.get(name), Element):
            items = [node for node in xmp.below(subject) if xmp.name_of(node) == "rdf:li"]
            _rewrite([*items], turn, size, centred=True)

    if turn.transposes:
        for name in ("mwg-rs:AppliedToDimensions", "acdsee-rs:AppliedToDimensions"):
            for regions in packet.structures(name):
                for node in xmp.below(regions):
                    _swap(xmp.field(node, "stDim:w"), xmp.field(node, "stDim:h"))
        _swap(packet.get("exif:FocalPlaneXResolution"), packet.get("exif:FocalPlaneYResolution"))
    packet.remove(_ANGLES.__contains__, nested=True)


def _rewrite(
    fields: list[xmp.Property | None], turn: Turn, size: tuple[float, float], centred: bool
) -> None:
    present = [node for node in fields if node is not None]
    if len(present) < (2 if centred else 4):
        return
    with suppress(ValueError):  # what is not a number is no place, and stays as it is
        numbers = [float(xmp.text_of(node)) for node in present]
        turned = turn.centred(numbers, size) if centred else turn.box(numbers, size)
        for node, number in zip(present, turned, strict=True):
            xmp.set_text(node, _text(number))


def _swap(first: xmp.Property | None, second: xmp.Property | None) -> None:
    if first is not None and second is not None:
        texts = xmp.text_of(first), xmp.text_of(second)
        xmp.set_text(first, texts[1])
        xmp.set_text(second, texts[0])


def _text(number: float) -> str:
    return f"{number:.8f}".rstrip("0").rstrip(".")
