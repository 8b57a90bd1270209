"""Captions, dates and credits: carried from the original to every output."""

import re
from dataclasses import dataclass, field, replace

from PIL.ExifTags import GPS
from PIL.TiffTags import BYTE, LONG, RATIONAL, SHORT, UNDEFINED

from photochrom.photo.metadata import geometry, iptc, xmp
from photochrom.photo.metadata.exif import IFD, Directory, Entry, Tag

_ALTERED = "http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"
# XMP that describes the old file's pixels, or a part of that file which outputs do not have.
_STALE_XMP = re.compile(
    r"""(hdrgm|HDRGainMap|apdi|Container|GCamera|GDepth|GImage|GAudio|Device):.*
    |photochrom:(?!DamagedXMP).*
    |tiff:(?!Make|Model|Software|Artist|Copyright|DateTime|ImageDescription).*
    |exif:(Pixel[XY]Dimension|ColorSpace|ComponentsConfiguration|CompressedBitsPerPixel)
    |exif:(NativeDigest|MakerNote)|photoshop:(ICCProfile|ColorMode|TextLayers|LegacyIPTCDigest)
    |xmp:Thumbnails|xmpNote:HasExtendedXMP|dc:format""",
    re.VERBOSE,
)
# PNG's standard texts, and a PDF's, with their XMP names and the kind of list that each is there.
_COMMENTS_IN_XMP = {
    "Title": ("dc:title", "Alt"),
    "Author": ("dc:creator", "Seq"),
    "Description": ("dc:description", "Alt"),
    "Copyright": ("dc:rights", "Alt"),
    "Keywords": ("dc:subject", "Bag"),
    "Comment": ("exif:UserComment", "Alt"),
}
_PLACES = re.compile(
    r"(mwg|acdsee)-rs:Regions|.+:RegionInfo|Iptc4xmpExt:ImageRegion|exif:Subject(Area|Location)"
)
_PRIVATE_TAGS = {
    *(IFD.GPSInfo, Tag.BodySerialNumber, Tag.LensSerialNumber, Tag.CameraSerialNumber),
    *(Tag.CameraOwnerName, Tag.HostComputer),
    0xFDE8,  # Camera Raw's copies of the owner's name and the serial number
    0xFDE9,
}
# Makers of cameras and drones each have a namespace of their own, so these go by the name alone.
# Unreadable XMP cannot be searched for them, and goes whole.
_PRIVATE_NAME = re.compile(
    "gps|latitude|longt?itude|altitude|serial|(camera|:)ownername|DamagedXMP", re.IGNORECASE
)


@dataclass(frozen=True)
class Metadata:
    exif: Directory = field(default_factory=Directory)
    """Descriptive tags only."""
    iptc: bytes = b""
    xmp: bytes = b""
    dpi: tuple[float, float] | None = None
    comments: dict[str, str] = field(default_factory=dict)
    """PNG's texts, or a JPEG's comment under "Comment"."""

    @property
    def comment(self) -> str:
        """All comments as one text, for formats that have no names for them."""
        named = self.comments.items()
        return "\n".join(text if name == "Comment" else f"{name}: {text}" for name, text in named)

    def exif_block(self) -> Directory:
        """With the resolution, which TIFF and EXIF require. Without DPI it is given no unit."""
        x, y = self.dpi or (1, 1)
        tags = Directory(self.exif)
        tags[Tag.XResolution], tags[Tag.YResolution] = Entry.of(RATIONAL, x), Entry.of(RATIONAL, y)
        tags[Tag.ResolutionUnit] = Entry.of(SHORT, 2 if self.dpi else 1)
        return tags

    def describing(self, size: tuple[int, int], srgb: bool) -> "Metadata":
        """With the tags that EXIF requires: its versions, and the size and colours of the file."""
        tags = Directory(self.exif)
        if gps := tags.inner(IFD.GPSInfo):
            tags[IFD.GPSInfo] = Directory({GPS.GPSVersionID: Entry.of(BYTE, 2, 3, 0, 0), **gps})
        if old := tags.inner(IFD.Exif):
            inner = {
                Tag.FlashPixVersion: Entry(UNDEFINED, b"0100"),
                **old,
                # Cameras often state a version that is older than some of their tags.
                Tag.ExifVersion: Entry(UNDEFINED, max(old.data(Tag.ExifVersion)[:4], b"0232")),
                Tag.ColorSpace: Entry.of(SHORT, 1 if srgb else 0xFFFF),
                Tag.ExifImageWidth: Entry.of(LONG, size[0]),
                Tag.ExifImageHeight: Entry.of(LONG, size[1]),
            }
            tags[IFD.Exif] = Directory(inner)
        return replace(self, exif=tags)

    def turned(self, turn: geometry.Turn, size: tuple[int, int]) -> "Metadata":
        """For the picture after `turn`, which leaves it with this width and height."""
        if turn.orientation == 1:
            return self
        if packet := xmp.parse(self.xmp) if self.xmp else None:
            geometry.turn_xmp(packet, turn, size)
        return replace(
            self,
            exif=geometry.turn_exif(self.exif, turn, size),
            xmp=packet.tobytes() if packet else self.xmp,
            dpi=turn.pair(*self.dpi) if self.dpi else None,
        )

    def without_places(self) -> "Metadata":
        """For a part of the picture, in which the regions of faces would lie somewhere else."""
        if packet := xmp.parse(self.xmp) if self.xmp else None:
            packet.remove(_PLACES.fullmatch)
        exif = self.exif.without({Tag.SubjectLocation, geometry.SUBJECT_AREA})
        return replace(self, exif=exif, xmp=packet.tobytes() if packet else self.xmp)

    def without_private(self) -> "Metadata":
        """Without GPS, serial numbers, and the names of the camera's owner and the computer."""
        packet = xmp.parse(self.xmp) or xmp.Packet()
        packet.remove(_PRIVATE_NAME.search, nested=True)
        return replace(
            self,
            exif=self.exif.without(_PRIVATE_TAGS),
            xmp=packet.tobytes(),
            comments={k: v for k, v in self.comments.items() if not _PRIVATE_NAME.search(k)},
        )

    def stamped(self, record: dict[str, str]) -> "Metadata":
        """With XMP that says that software added the colour, and how, from `record`.

        IPTC fields and comments are copied there too, since several formats have no other place
        for them.
        """
        if (packet := xmp.parse(self.xmp)) is None:
            packet = xmp.Packet()
            packet.add("photochrom:DamagedXMP", [xmp.as_text(self.xmp)])  # so that nothing is lost
        packet.remove(_STALE_XMP.fullmatch)
        # Lightroom would apply settings that are still pending, such as black-and-white, again.
        if xmp.text_of(packet.get("crs:AlreadyApplied")).lower() != "true":
            packet.remove(lambda name: name.startswith("crs:"))

        copies = list(iptc.as_xmp(self.iptc))
        for key, (name, kind) in _COMMENTS_IN_XMP.items():
            if text := self.comments.get(key):
                copies.append((name, [text], kind))
        for name, values, kind in copies:
            if packet.get(name) is None:
                packet.add(name, values, kind)

        ours = {f"photochrom:{name}": value for name, value in record.items()}
        ours["Iptc4xmpExt:DigitalSourceType"] = _ALTERED
        packet.remove(ours.__contains__)
        for name, value in ours.items():
            packet.add(name, [value])
        return replace(self, xmp=packet.tobytes())
