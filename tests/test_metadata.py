"""What outputs keep of their originals' metadata, as ExifTool reads both."""

import io
import re
import struct
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin
from programs import call, read_tags, write_tags

from photochrom.photo.metadata import exif, iptc
from photochrom.photo.metadata.exif import IFD, Directory, Entry, Tag
from photochrom.photo.reading import decode, read_photo
from photochrom.photo.writing import encode

ENDINGS = ["jpg", "png", "tif", "webp", "avif", "heic", "jp2", "psd"]
MANUAL = (Path(__file__).parents[1] / "docs/files.md").read_text(encoding="utf-8")
DROPS = re.findall(r"`([\w*]+:[\w*]+)`", MANUAL.split("### What is dropped")[1])
RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'


def packet(description):
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {RDF}>{description}</rdf:RDF></x:xmpmeta>'


def convert(source, output, private=False):
    """Reads and writes as a colorizing does, with a corner of the pixels."""
    photo = read_photo(source)
    metadata = photo.metadata.without_private() if private else photo.metadata
    photo = replace(photo, pixels=photo.pixels[:64, :64], alpha=None, profile=None)
    photo = replace(photo, pixels=photo.rgb(), metadata=metadata.stamped({"ColorAddedBy": "Test"}))
    with output.open("wb") as file:
        encode(file, output.suffix[1:], photo, photo)
    return output


def shown(source, output, **options):
    return dict(read_tags(convert(source, output, **options))[0])


def lost(before, after):
    """The tags that are neither in the output, with their value, nor on the manual's list."""
    kept = {(name.partition(":")[2], value) for name, value in after}
    return {
        name
        for name, value in before
        if (name.partition(":")[2], value) not in kept
        and not name.startswith("ExifTool:")
        and not any(fnmatchcase(name, pattern) for pattern in DROPS)
    }


def new_warnings(before, after):
    # ExifTool wants this tag in every TIFF with GPS, and says nothing of it in the other formats.
    # A photo that does not tell how its position was found is not given a made-up answer.
    unknowable = {"Missing required TIFF GPS tag 0x001b GPSProcessingMethod"}
    return {value for name, value in after - before if name.startswith("ExifTool:")} - unknowable


@pytest.fixture
def plain(tmp_path):
    Image.new("L", (40, 60), 128).save(tmp_path / "plain.jpg")
    return tmp_path / "plain.jpg"


@pytest.mark.parametrize("order", ["II", "MM"])
def test_every_tag_is_kept_in_every_format_and_all_is_valid(plain, tmp_path, order):
    write_tags(
        plain,
        ExifByteOrder=order,
        EXIF__Artist="Zoë",
        EXIF__XPTitle="Ernte",
        EXIF__UserComment="Grüße aus Москва",
        EXIF__ExposureCompensation=0.5,  # a signed type, though this value needs no sign
        EXIF__FileSource=3,
        EXIF__SceneType=1,
        EXIF__LensInfo="24 70 2.8 undef",
        EXIF__DateTimeOriginal="1936:03:01 12:00:00",
        EXIF__GPSLatitude=51.15,
        EXIF__GPSLatitudeRef="N",
        IPTC__Headline="Harvest <36>",
        IPTC__Credit="Parish archive",
        XMP__Description="Tante Jo & 猫",
        XMP__LocationShownCity="Elham",
        Comment="Box 7",
    )
    outputs = [convert(plain, tmp_path / f"new.{ending}") for ending in ENDINGS]
    before, *afters = read_tags(plain, *outputs)
    assert ("EXIF:UserComment", "Grüße aus Москва") in before
    for ending, after in zip(ENDINGS, afters, strict=True):
        only_xmp = ending in ("webp", "avif", "heic")
        assert lost(before, after) == ({"IPTC:ApplicationRecordVersion"} if only_xmp else set())
        assert not new_warnings(before, after), ending
        assert ("XMP:UserComment", "Box 7") in after


def test_the_collections_lose_only_what_the_manual_lists(shared_photos, shared_cases, tmp_path):
    sources = [*(shared_photos / "formats").iterdir(), *(shared_cases / "files").rglob("*.*")]
    # The geometry of these two changes, which other tests check.
    turned = {"face-region-rotated.jpg": "XMP:Region", "arrow.heic": "EXIF:SubjectArea"}
    sources = [path for path in sources if path.name != "lying-header.jp2"]
    tags = dict(zip(sources, read_tags(*sources), strict=True))
    for ending in ("jpg", "png", "tif"):
        outputs = [convert(path, tmp_path / f"{path.name}.{ending}") for path in sources]
        for source, after in zip(sources, read_tags(*outputs), strict=True):
            missing = lost(tags[source], after)
            missing = {
                name for name in missing if not name.startswith(turned.get(source.name, "?"))
            }
            if ending != "png":  # there PNG's texts are lines of one comment
                missing -= {name for name, value in tags[source] if f": {value}" in str(after)}
            assert not missing, (source.name, ending)
            assert not new_warnings(tags[source], after), (source.name, ending)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "face-region-rotated.jpg",
            {
                **{
                    f"XMP:RegionArea{k}": v
                    for k, v in zip("XYWH", (0.44, 0.28, 0.2, 0.31), strict=True)
                },
                "XMP:RegionAppliedToDimensionsW": 320,
                "XMP:RegionAppliedToDimensionsH": 256,
            },
        ),
        (
            "iptc-utf8-unmarked.jpg",
            {"XMP:Description": "Carrer de Sepúlveda, Česká republika, Москва"},
        ),
        (
            "xmp-raw-profile.png",
            {"XMP:Title": "T", "XMP:DateCreated": 1936, "EXIF:UserComment": "Grüße"},
        ),
        ("xmp-ztxt.png", {"XMP:Title": "T"}),
        ("iptc-28-bytes.png", {"IPTC:Caption-Abstract": "Harvest at Elham"}),
        (
            "dpi-600x300.jpg",
            {"EXIF:XResolution": 600, "EXIF:YResolution": 300, "JFIF:YResolution": 300},
        ),
        ("no-density.jpg", {"JFIF:ResolutionUnit": 0, "EXIF:ResolutionUnit": 1}),
        ("gain-map.jpg", {"XMP:DirectoryItemSemantic": None, "XMP:Version": None}),
    ],
)
def test_the_hard_cases(shared_cases, tmp_path, name, expected):
    tags = shown(shared_cases / "files" / name, tmp_path / "new.jpg")
    assert {key: str(tags.get(key)) for key in expected} == {k: str(v) for k, v in expected.items()}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_regions_stay_on_the_face(tmp_path, orientation):
    pixels = np.zeros((100, 200), np.uint8)
    pixels[10:30, 20:80] = 255
    Image.fromarray(pixels).save(source := tmp_path / "face.png")
    write_tags(
        source,
        EXIF__Orientation=orientation,
        EXIF__SubjectArea="50 20 60 20",
        RegionInfo="{AppliedToDimensions={W=200,H=100,Unit=pixel},"
        "RegionList=[{Area={X=.25,Y=.2,W=.3,H=.2,Unit=normalized},Name=Jo}]}",
        RegionInfoMP="{Regions=[{Rectangle=0.1|, 0.1|, 0.3|, 0.2}]}",
        ImageRegion="{RegionBoundary={RbShape=rectangle,RbUnit=pixel,RbX=20,RbY=10,RbW=60,RbH=20}}",
    )
    upright = read_photo(source).pixels
    rows, columns = np.nonzero(upright)
    box = np.array([columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1])
    centred, size = np.array([*(box[:2] + box[2:] / 2), *box[2:]]), upright.shape[::-1]
    tags = shown(source, tmp_path / "new.tif")

    def numbers(*names):
        return [float(n) for name in names for n in tags[name].replace(",", " ").split()]

    assert numbers("EXIF:SubjectArea") == list(centred)
    assert numbers(*(f"XMP:RegionArea{k}" for k in "XYWH")) == pytest.approx(centred / (size * 2))
    assert numbers(*(f"XMP:RegionAppliedToDimensions{k}" for k in "WH")) == list(size)
    assert numbers("XMP:RegionRectangle") == pytest.approx(box / (size * 2))
    assert numbers(*(f"XMP:ImageRegionBoundary{k}" for k in "XYWH")) == list(box)


def test_regions_that_are_written_as_attributes_turn_too(tmp_path):
    xmp = packet(
        '<rdf:Description xmlns:t="http://ns.adobe.com/tiff/1.0/" t:Make="Agfa"'
        ' xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"'
        ' xmlns:a="http://ns.adobe.com/xmp/sType/Area#"><m:Regions rdf:parseType="Resource">'
        '<m:RegionList><rdf:Bag><rdf:li><rdf:Description m:Name="Jo" m:Rotation="1.5">'
        '<m:Area a:x="0.2" a:y="0.3" a:d="0.1"/>'
        "</rdf:Description></rdf:li></rdf:Bag></m:RegionList></m:Regions></rdf:Description>"
    )
    turn = Image.Exif()
    turn[Tag.Orientation] = 8
    Image.new("L", (8, 8)).save(tmp_path / "a.jpg", xmp=xmp.encode(), exif=turn)
    tags = shown(tmp_path / "a.jpg", tmp_path / "new.jpg")
    assert [tags[f"XMP:RegionArea{k}"] for k in "XYD"] == ["0.3", "0.8", "0.1"]
    assert tags["XMP:Make"] == "Agfa" and "XMP:RegionRotation" not in tags


@pytest.mark.parametrize("applied", [False, True])
def test_camera_raw_settings_stay_only_as_history(plain, tmp_path, applied):
    write_tags(plain, XMP__ConvertToGrayscale=True, XMP__AlreadyApplied=applied)
    assert ("XMP:ConvertToGrayscale" in shown(plain, tmp_path / "new.jpg")) == applied


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_large_metadata_is_kept(tmp_path, ending):
    history = "0123456789" * 120_000
    Image.new("L", (8, 8)).save(source := tmp_path / f"large.{ending}")
    (tmp_path / "text").write_text(history)
    keywords = [f"-IPTC:Keywords={n:060}" for n in range(1200)]
    call("exiftool", f"-XMP:History<={tmp_path / 'text'}", "-XMP:Title=Jo", *keywords, source)
    outputs = [convert(source, tmp_path / f"new.{kind}") for kind in ("jpg", "png", "tif")]
    for output in outputs:
        text = call("exiftool", "-m", "-j", "-G", "-XMP:all", "-IPTC:Keywords", output).decode()
        assert history in text and '"XMP:Title": "Jo"' in text
        assert text.count(f"{1199:060}") == 2
        assert history.encode() in read_photo(output).metadata.xmp
    assert b"<photochrom:ColorAddedBy>Test<" in outputs[0].read_bytes()[:70_000]


def test_private_details_are_left_out_everywhere(tmp_path):
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Lens serial", "SECRET")
    Image.new("L", (64, 64)).save(source := tmp_path / "a.png", pnginfo=texts)
    secret = "SerialNumber", "LensSerialNumber", "OwnerName"
    write_tags(
        source,
        **{f"{group}__{name}": "SECRET" for name in secret for group in ("EXIF", "XMP")},
        EXIF__HostComputer="SECRET",
        EXIF__GPSLatitude=51.15,
        XMP__GPSLongitude=1.11,
        XMP__LocationShownGPSLatitude=51.15,
        XMP__LocationShownCity="Elham",
        EXIF__Artist="Ann",
    )
    outputs = [convert(source, tmp_path / f"new.{ending}", private=True) for ending in ENDINGS]
    before, *afters = read_tags(source, *outputs)
    assert sum(value == "SECRET" for _, value in before) == 8
    for output, after in zip(outputs, afters, strict=True):
        assert b"SECRET" not in output.read_bytes() and "GPS" not in str(after)
        assert {("EXIF:Artist", "Ann"), ("XMP:LocationShownCity", "Elham")} <= after


def test_xmp_that_is_not_xml_is_kept_as_text_unless_private(tmp_path):
    Image.new("L", (8, 8)).save(source := tmp_path / "a.jpg", xmp=b"<a>Aunt Jo")
    first = tmp_path / "b.jpg"
    assert shown(source, first)["XMP:DamagedXMP"] == "<a>Aunt Jo"
    assert shown(first, tmp_path / "c.jpg")["XMP:DamagedXMP"] == "<a>Aunt Jo"
    for path in (source, first):
        assert b"Aunt Jo" not in convert(path, tmp_path / "d.jpg", private=True).read_bytes()


def test_an_earlier_stamp_is_not_passed_on(plain):
    first = read_photo(plain).metadata.stamped({"Recipe": "old", "Settings": "old"})
    assert b"old" not in first.stamped({"Settings": "new"}).xmp


@pytest.mark.parametrize(
    ("date", "time", "iso"),
    [
        (b"19360000", b"", "1936"),
        (b"19360300", b"120000", "1936-03"),
        (b"19360301", b"120000+0100", "1936-03-01T12:00:00+01:00"),
        (b"1936-03-01", b"", "1936-03-01"),
        (b"00000000", b"", None),
        (b"spring", b"", None),
    ],
)
def test_iptc_dates_become_valid_xmp_dates(date, time, iso):
    records = b"".join(
        struct.pack(">BBBH", 0x1C, 2, number, len(text)) + text
        for number, text in ((55, date), (60, time))
    )
    assert list(iptc.as_xmp(records)) == ([("photoshop:DateCreated", [iso], "")] if iso else [])


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le"])
def test_a_user_comment_is_read_in_the_byte_order_that_it_really_has(tmp_path, encoding):
    tags = Image.Exif()  # big-endian
    tags[IFD.Exif] = {Tag.UserComment: b"UNICODE\0" + "Grüße".encode(encoding)}
    Image.new("L", (8, 8)).save(tmp_path / "a.jpg", exif=tags)
    written = convert(tmp_path / "a.jpg", tmp_path / "new.tif").read_bytes()
    assert written.startswith(b"II") and b"UNICODE\0" + "Grüße".encode("utf-16-le") in written


@given(st.integers(0, 130), st.binary(min_size=1, max_size=6))
def test_damaged_exif_does_not_stop_the_picture(place, junk):
    inner = Directory({Tag.SubjectLocation: Entry.of(3, 1, 2), Tag.FNumber: Entry.of(5, 2.8)})
    tags = {Tag.Orientation: Entry.of(3, 6), Tag.XResolution: Entry.of(5, 300), IFD.Exif: inner}
    block = Directory({**tags, Tag.Artist: Entry.text("Ann Smith")}).tobytes()
    block = block[:place] + junk + block[place + len(junk) :]
    Image.new("L", (8, 8)).save(file := io.BytesIO(), "JPEG", exif=exif.HEADER + block)
    file.seek(0)
    photo = decode(file)
    encode(written := io.BytesIO(), "tif", photo, photo)
    assert Image.open(written).size == (8, 8)
