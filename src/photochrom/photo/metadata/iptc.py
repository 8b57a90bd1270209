"""IPTC's binary records (IIM), and the Photoshop resources that wrap them."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator

RESOURCE = 0x0404
_DATES = (55, 62)
# The numbered fields of record 2, with their XMP names and the kind of list that each is there.
_IN_XMP = {
    4: ("Iptc4xmpCore:IntellectualGenre", ""),
    5: ("dc:title", "Alt"),
    10: ("photoshop:Urgency", ""),
    12: ("Iptc4xmpCore:SubjectCode", "Bag"),
    15: ("photoshop:Category", ""),
    20: ("photoshop:SupplementalCategories", "Bag"),
    25: ("dc:subject", "Bag"),
    40: ("photoshop:Instructions", ""),
    55: ("photoshop:DateCreated", ""),
    62: ("xmp:CreateDate", ""),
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


def unwrap(block: bytes) -> bytes:
    """The records in `block`, which holds either them or Photoshop's resources."""
    if block.startswith(b"\x1c"):
        return block
    start = 0
    while start + 12 <= len(block):
        number, name_length = struct.unpack_from(">HB", block, start + 4)
        start += 6 + (name_length + 2) // 2 * 2  # the name is padded to an even length
        length = int.from_bytes(block[start : start + 4])
        if number == RESOURCE:
            return block[start + 4 : start + 4 + length]
        start += 4 + length + length % 2
    return b""


def wrap(records: bytes) -> bytes:
    """As a Photoshop resource."""
    head = b"8BIM" + struct.pack(">HHI", RESOURCE, 0, len(records))
    return head + records + bytes(len(records) % 2)


def decode_text(data: bytes) -> str:
    """UTF-8 if it is valid as that, or else Windows-1252, as the Metadata Working Group advises.

    Many programs write UTF-8 and leave out the marker that says so.
    """
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _fields(records: bytes) -> dict[int, list[str]]:
    fields = defaultdict(list)
    start = 0
    while records[start : start + 1] == b"\x1c" and start + 5 <= len(records):
        record, number, length = struct.unpack_from(">BBH", records, start + 1)
        start += 5
        if length & 0x8000:  # then it is the length of the length
            end = start + (length & 0x7FFF)
            start, length = end, int.from_bytes(records[start:end])
        if record == 2:
            fields[number].append(decode_text(records[start : start + length]).rstrip("\0"))
        start += length
    return fields


def _iso_date(date: str, time: str) -> str:
    """IPTC writes an unknown month or day as 00. XMP leaves it out."""
    digits = re.sub("[-:/.]", "", date)
    known = re.match(r"(?!0000)(\d{4})(?:(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?)?", digits)
    if not known:
        return ""
    iso = "-".join(filter(None, known.groups()))
    if known[3] and (clock := re.fullmatch(r"(\d\d)(\d\d)(\d\d)(?:([+-]\d\d)(\d\d))?", time)):
        iso += f"T{clock[1]}:{clock[2]}:{clock[3]}"
        iso += f"{clock[4]}:{clock[5]}" if clock[4] else ""
    return iso


def as_xmp(records: bytes) -> Iterator[tuple[str, list[str], str]]:
    """Each field that XMP has a name for: that name, its values and its kind of list."""
    fields = _fields(records)
    for number, (name, kind) in _IN_XMP.items():
        values = fields.get(number, [])
        if values and number in _DATES:
            time = fields.get(60 if number == 55 else 63, [""])[0]
            values = [_iso_date(values[0], time)]
        if any(values):
            yield name, values, kind
