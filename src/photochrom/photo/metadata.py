"""Captions, dates and credits: carried from the original to every output."""

import mmap
import os
import re
import struct
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.dom.minidom import Document, Element
from xml.parsers.expat import ExpatError

from defusedxml import DefusedXmlException
from defusedxml.minidom import parseString
from PIL import ExifTags, Image

Tag = ExifTags.Base
IFD = ExifTags.IFD

# The main directory's tags that describe the picture. The others describe the old file's pixels.
_DESCRIPTIVE = {
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.PageName, Tag.Software),
    *(Tag.DateTime, Tag.Artist, Tag.HostComputer, Tag.Copyright, Tag.Rating, Tag.RatingPercent),
    *(Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject, Tag.ImageID),
    *(Tag.DateTimeOriginal, Tag.ImageHistory),
}
# A maker note holds offsets into the old file, and often a preview.
_STALE = {IFD.MakerNote, IFD.Interop, Tag.ColorSpace, Tag.ExifImageWidth, Tag.ExifImageHeight}

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "photochrom": "urn:photochrom:1/",
}
_EMPTY_XMP = (
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}"/></x:xmpmeta>'
)
_STALE_XMP = (
    *("tiff:Orientation", "xmp:Thumbnails", "xmpNote:HasExtendedXMP"),
    *("photoshop:ICCProfile", "photoshop:ColorMode", "photochrom:Recipe"),
)
_STAMP_REACH = 1 << 20
_ALTERED = "http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"
# IPTC's numbered fields, with their XMP names and the kind of list that each is there.
_IPTC_IN_XMP = {
    5: ("dc:title", "Alt"),
    15: ("photoshop:Category", ""),
    20: ("photoshop:SupplementalCategories", "Bag"),
    25: ("dc:subject", "Bag"),
    40: ("photoshop:Instructions", ""),
    55: ("photoshop:DateCreated", ""),
    80: ("dc:creator", "Seq"),
    85: ("photoshop:AuthorsPosition", ""),
    90: ("photoshop:City", ""),
    92: ("Iptc4xmpCore:Location", ""),
    95: ("photoshop:State", ""),
    100: ("Iptc4xmpCore:CountryCode", ""),
    101: ("photoshop:Country", ""),
    103: ("photoshop:TransmissionReference", ""),
    105: ("photoshop:Headline", ""),
    110: ("photoshop:Credit", ""),
    115: ("photoshop:Source", ""),
    116: ("dc:rights", "Alt"),
    120: ("dc:description", "Alt"),
    122: ("photoshop:CaptionWriter", ""),
}


@dataclass(frozen=True)
class Metadata:
    exif: dict[int, Any] = field(default_factory=dict)
    """Descriptive tags only; the Exif and GPS directories are nested dictionaries."""
    iptc: bytes = b""
    xmp: bytes = b""
    dpi: tuple[float, float] | None = None
    comments: dict[str, str] = field(default_factory=dict)
    """PNG's texts, or a JPEG's comment under "Comment"."""

    def exif_block(self) -> Image.Exif:
        exif = Image.Exif()
        for tag, value in self.exif.items():
            if isinstance(value, dict):
                value = {t: v for t, v in value.items() if _is_valid(tag, {t: v})}
            if _is_valid(tag, value):
                exif[tag] = value
        if self.dpi:
            exif[Tag.XResolution], exif[Tag.YResolution] = self.dpi
            exif[Tag.ResolutionUnit] = 2
        return exif

    def stamped(self, record: dict[str, str]) -> "Metadata":
        """With XMP that says that software added the colour, and how, from `record`.

        IPTC fields are copied there too, since several formats have no other place for them.
        """
        text = self.xmp.decode("utf-8-sig", "replace").strip("\0 \r\n\t")
        try:
            packet = _Packet(text)
        except (ExpatError, DefusedXmlException, IndexError):  # kept as text, so nothing is lost
            packet, record = _Packet(""), record | {"DamagedXMP": text}
        for number, values in _iptc_fields(self.iptc).items():
            name, kind = _IPTC_IN_XMP[number]
            if not packet.has(name):
                packet.add(name, values, kind)
        ours = {f"photochrom:{name}": value for name, value in record.items()}
        ours["Iptc4xmpExt:DigitalSourceType"] = _ALTERED
        for name in (*_STALE_XMP, *ours):
            packet.remove(name)
        for name, value in ours.items():
            packet.add(name, [value])
        return replace(self, xmp=packet.to_bytes())


def _is_valid(tag: int, value: object) -> bool:
    """Some cameras and scanners write a tag with a value that its type cannot hold."""
    exif = Image.Exif()
    exif[tag] = value
    try:
        exif.tobytes()
    except (TypeError, ValueError, AttributeError, ArithmeticError, struct.error):
        return False
    return True


def read_stamp(path: Path, name: str) -> str | None:
    """A value that `Metadata.stamped` wrote, if the file is an output of Photochrom.

    XMP is plain text in every format, so that it can be found without decoding the file.
    """
    if not (os.path.isfile(path) and os.access(path, os.R_OK) and path.stat().st_size):
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        ends = data[:_STAMP_REACH] + data[-_STAMP_REACH // 4 :]  # WebP puts it last
    found = re.search(f'photochrom:{name}(?:>|=")([^<"]*)'.encode(), ends)
    return found[1].decode(errors="replace") if found else None


def descriptive_tags(exif: Image.Exif) -> dict[int, Any]:
    tags = {tag: exif[tag] for tag in exif if tag in _DESCRIPTIVE}
    for directory in (IFD.Exif, IFD.GPSInfo):
        if inner := {t: v for t, v in exif.get_ifd(directory).items() if t not in _STALE}:
            tags[directory] = {tag: _as_stored(value) for tag, value in inner.items()}
    return {tag: _as_stored(value) for tag, value in tags.items()}


def _as_stored(value: object) -> object:
    """Pillow reads text as Latin-1 and writes it as ASCII, which would turn "é" into "??"."""
    return value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value


def exif_dpi(exif: Image.Exif) -> tuple[float, float] | None:
    per_inch = {2: 1.0, 3: 2.54}.get(exif.get(Tag.ResolutionUnit, 2), 0)
    x, y = (float(exif.get(tag, 0)) * per_inch for tag in (Tag.XResolution, Tag.YResolution))
    return (x, y) if x > 0 and y > 0 else None


def _iptc_fields(iptc: bytes) -> dict[int, list[str]]:
    fields = defaultdict(list)
    encoding = "utf-8" if b"\x1b%G" in iptc else "cp1252"
    start = 0
    while iptc[start : start + 1] == b"\x1c" and start + 5 <= len(iptc):
        record, number = iptc[start + 1 : start + 3]
        end = start + 5 + int.from_bytes(iptc[start + 3 : start + 5])
        text = iptc[start + 5 : end].decode(encoding, "replace")
        if record == 2 and number in _IPTC_IN_XMP:
            fields[number].append(f"{text[:4]}-{text[4:6]}-{text[6:]}" if number == 55 else text)
        start = end
    return fields


class _Packet:
    """An XMP packet, whose properties may be elements or attributes."""

    def __init__(self, text: str) -> None:
        self._document: Document = parseString(text or _EMPTY_XMP)
        root = self._find("rdf:RDF")[0]
        self._descriptions = self._find("rdf:Description")
        self._ours = self._element(root, "rdf:Description")
        self._ours.setAttribute("xmlns:rdf", _NAMESPACES["rdf"])
        # All of a packet's descriptions must be about the same thing.
        about = [node.getAttributeNS(*_split("rdf:about")) for node in self._descriptions]
        self._ours.setAttribute("rdf:about", about[0] if about else "")

    def _find(self, name: str) -> list[Element]:
        return list(self._document.getElementsByTagNameNS(*_split(name)))

    def _holders(self, name: str) -> list[Element]:
        return [node for node in self._descriptions if node.hasAttributeNS(*_split(name))]

    def _element(self, parent: Element, name: str) -> Element:
        return parent.appendChild(self._document.createElement(name))

    def has(self, name: str) -> bool:
        return bool(self._find(name) or self._holders(name))

    def remove(self, name: str) -> None:
        for node in self._holders(name):
            node.removeAttributeNS(*_split(name))
        for node in self._find(name):
            if node.parentNode:
                node.parentNode.removeChild(node)

    def add(self, name: str, values: list[str], kind: str = "") -> None:
        self._ours.setAttribute(f"xmlns:{name.partition(':')[0]}", _split(name)[0])
        node = self._element(self._ours, name)
        holder = self._element(node, f"rdf:{kind}") if kind else None
        for value in values if holder else values[:1]:
            item = self._element(holder, "rdf:li") if holder else node
            if kind == "Alt":
                item.setAttribute("xml:lang", "x-default")
            legal = "".join(c for c in value if c >= " " or c in "\t\n")
            item.appendChild(self._document.createTextNode(legal))

    def to_bytes(self) -> bytes:
        assert self._document.documentElement
        body = self._document.documentElement.toxml()
        start = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
        return f'{start}{body}<?xpacket end="w"?>'.encode()


def _split(name: str) -> tuple[str, str]:
    prefix, _, local = name.partition(":")
    return _NAMESPACES[prefix], local
