"""Formats, profiles, metadata and bad files."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import seeing
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps, IptcImagePlugin
from psd_tools import PSDImage
from psd_tools.constants import BlendMode
from seeing import box_mask, gap, lightness

from photochrom import PhotoError
from photochrom.photo import color, profiles
from photochrom.photo.reading import decode, read_photo
from photochrom.photo.toning import is_monochrome

Tag = ExifTags.Base
ENDINGS = ["jpg", "png", "tif", "webp", "avif", "heic", "jp2", "psd"]
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"'
    ' xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" photoshop:Credit="Städtisches Archiv"/>'
    "</rdf:RDF></x:xmpmeta>"
).encode()
IPTC = b"\x1c\x02\x78\x00\x0cHarvest <36>"


def tinted(picture, **settings):
    """A result that needs no model."""
    return seeing.tinted(read_photo(picture), **settings)


@pytest.fixture
def small(gray):
    return gray[::4, ::8].copy()


@pytest.fixture
def captioned(tmp_path, small):
    exif = Image.Exif()
    exif.update({Tag.Orientation: 6, Tag.Artist: "Zoë".encode()})
    exif[ExifTags.IFD.Exif] = {Tag.DateTimeOriginal: "1936:03:01 12:00:00"}
    resource = b"Photoshop 3.0\08BIM\x04\x04\0\0" + struct.pack(">I", len(IPTC)) + IPTC + b"\0"
    extra = b"\xff\xed" + struct.pack(">H", len(resource) + 2) + resource
    Image.fromarray(small).save(
        tmp_path / "old.jpg", exif=exif, xmp=XMP, dpi=(600, 300), extra=extra
    )
    return tmp_path / "old.jpg"


@pytest.mark.parametrize("ending", ENDINGS)
def test_metadata_survives_and_orientation_is_applied_once(captioned, tmp_path, ending):
    result = tinted(captioned, text='a <red> & "blue" coat')
    result.save(tmp_path / f"new.{ending}")
    photo = read_photo(tmp_path / f"new.{ending}")
    assert photo.size == (128, 64) and gap(photo.pixels, result.to_array()) < 3
    metadata = photo.metadata
    assert metadata.exif.data(Tag.Artist) == "Zoë\0".encode()
    assert metadata.exif[ExifTags.IFD.Exif].data(Tag.DateTimeOriginal) == b"1936:03:01 12:00:00\0"
    assert metadata.dpi == pytest.approx((300, 600), abs=0.1)
    xmp = metadata.xmp.decode()
    for text in (
        "Städtisches Archiv",
        "Harvest &lt;36&gt;",
        "software added the colour",
        "&lt;red&gt;",
    ):
        assert text in xmp
    assert "Orientation" not in xmp
    assert ending in ("webp", "avif", "heic") or metadata.iptc.startswith(IPTC)


@pytest.mark.parametrize("ending", ["jpg", "tif"])
def test_another_reader_finds_the_profile_and_the_caption(captioned, tmp_path, ending):
    tinted(captioned).save(tmp_path / f"new.{ending}")
    with Image.open(tmp_path / f"new.{ending}") as image:
        assert "sRGB" in ImageCms.getProfileName(io.BytesIO(image.info["icc_profile"]))
        assert IptcImagePlugin.getiptcinfo(image)[2, 120] == b"Harvest <36>"
        assert not image.getexif().get_ifd(ExifTags.IFD.IFD1)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("ending", ["png", "webp", "avif"])
def test_every_orientation(tmp_path, small, orientation, ending):
    exif = Image.Exif()
    exif[Tag.Orientation] = orientation
    Image.fromarray(small).save(path := tmp_path / f"a.{ending}", exif=exif)
    with Image.open(path) as image:
        assert gap(read_photo(path).gray, ImageOps.exif_transpose(image).convert("L")) < 1.5


@pytest.mark.parametrize("ending", ["png", "tif", "jp2", "psd"])
@pytest.mark.parametrize("transparent", [False, True])
def test_depth_and_alpha_are_kept(tmp_path, ending, transparent):
    deep = np.random.default_rng(0).integers(9000, 65535, (40, 30, 2), np.uint16)
    result = tinted(deep if transparent else deep[..., 0])
    result.save(tmp_path / f"a.{ending}")
    photo = read_photo(tmp_path / f"a.{ending}")
    assert photo.pixels.dtype == np.uint16 and gap(photo.pixels, result.to_array()) < 20
    assert np.array_equal(photo.alpha, deep[..., 1] if transparent else None)


def test_jpeg_refuses_to_drop_transparency(tmp_path):
    with pytest.raises(PhotoError, match="transparency"):
        tinted(np.zeros((4, 4, 2), np.uint8)).save(tmp_path / "a.jpg")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_layers_hold_the_untouched_original_under_the_colour(tmp_path, small, depth):
    original = small.astype(depth) * depth(np.iinfo(depth).max // 255)
    tinted(original).save(tmp_path / "a.psd")
    below, above = PSDImage.open(tmp_path / "a.psd")
    assert (below.name, above.name, above.blend_mode) == ("Original", "Colour", BlendMode.NORMAL)
    assert gap(below.numpy()[..., 1] * 255, small) < 1e-3


TIFFS = {
    "white is zero": lambda g: (255 - g, {"photometric": "miniswhite"}),
    "float": lambda g: (g / np.float32(255), {}),
    "float to 255": lambda g: (g.astype(np.float64), {}),
    "12 bits": lambda g: ((g * (4095 / 255)).round().astype(np.uint16), {"bitspersample": 12}),
    "big-endian": lambda g: (g * np.uint16(257), {"byteorder": ">", "compression": "lzw"}),
    "tiled BigTIFF": lambda g: (g, {"tile": (16, 16), "bigtiff": True, "compression": "zlib"}),
    "planar": lambda g: (np.stack([g] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
    "JPEG": lambda g: (
        np.dstack([g] * 3),
        {"compression": "jpeg", "compressionargs": {"level": 99}},
    ),
    "CMYK": lambda g: (np.dstack([0 * g] * 3 + [255 - g]), {"photometric": "separated"}),
    "palette": lambda g: (
        255 - g,
        {"colormap": np.tile(np.arange(65535, -1, -257, np.uint16), (3, 1))},
    ),
    "Lab": lambda g: (
        np.dstack([(lightness(g) * 2.55).round(), 0 * g, 0 * g]).astype(np.uint8),
        {"photometric": "cielab"},
    ),
    "infrared channel": lambda g: (
        np.dstack([g, g, g, 0 * g]),
        {"photometric": "rgb", "extrasamples": [0]},
    ),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_every_kind_of_tiff_gives_the_same_gray(tmp_path, small, kind):
    samples, options = TIFFS[kind](small)
    tifffile.imwrite(tmp_path / "a.tif", samples, **options)
    photo = read_photo(tmp_path / "a.tif")
    assert gap(color.to_unit(photo.gray) * 255, small) < 1 and photo.alpha is None


@pytest.mark.parametrize("kind", ["BMP", "GIF", "PNG", "JPEG2000", "TIFF"])
def test_the_content_decides_the_format(tmp_path, small, kind):
    Image.fromarray(small).save(tmp_path / "wrong.JPG", kind)
    assert np.array_equal(read_photo(tmp_path / "wrong.JPG").gray, small)


def test_deep_avif_keeps_its_depth(small):
    data = imagecodecs.avif_encode(
        np.dstack([small.astype(np.uint16) * 4] * 3), 100, bitspersample=10
    )
    photo = decode(io.BytesIO(data))
    assert photo.pixels.dtype == np.uint16 and gap(photo.gray / 257, small) < 1


def test_a_gray_profile_is_honoured(tmp_path):
    linear = imagecodecs.cms_profile("gray", gamma=1.0)
    Image.new("L", (4, 4), 128).save(tmp_path / "a.png", icc_profile=linear)
    assert read_photo(tmp_path / "a.png").gray[0, 0] == pytest.approx(188, abs=1)


def test_a_recoloured_photo_stays_in_its_profile_and_a_colorized_one_is_srgb(
    colorizer, truth, tmp_path
):
    wide = profiles.numbered(12)
    Image.fromarray(truth).save(tmp_path / "wide.png", icc_profile=wide)
    session, mask = colorizer.open(tmp_path / "wide.png"), box_mask(100, 300, 200, 360)
    session.recolor(None, mask, text="blue")[0].save(tmp_path / "edited.png")
    edited = read_photo(tmp_path / "edited.png")
    assert edited.profile == wide and np.array_equal(edited.pixels[mask == 0], truth[mask == 0])
    assert gap(edited.gray, session.photo.gray) < 0.5
    session.colorize()[0].save(tmp_path / "new.png")
    assert read_photo(tmp_path / "new.png").profile is None


def test_save_replaces_only_our_own_outputs(photo, tmp_path):
    result, before = tinted(photo), photo.read_bytes()
    (tmp_path / "link.png").symlink_to(photo)
    for name in ("photo.png", "link.png"):
        with pytest.raises(PhotoError, match="original"):
            result.save(tmp_path / name, overwrite=True)
    (tmp_path / "other.png").write_bytes(before)
    with pytest.raises(PhotoError, match="did not make it"):
        result.save(tmp_path / "other.png")
    result.save(tmp_path / "other.png", overwrite=True)
    result.save(tmp_path / "other.png")
    assert photo.read_bytes() == before != (tmp_path / "other.png").read_bytes()


def test_a_full_disk_leaves_no_half_file(photo, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(PhotoError, match="No space left"):
        tinted(photo).save(tmp_path / "new.png")
    assert list(tmp_path.iterdir()) == [photo]


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_truncated_file_is_refused(gray, tmp_path, ending):
    tinted(gray[:256, :256]).save(path := tmp_path / f"a.{ending}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(PhotoError, match=f"a.{ending}: "):
        read_photo(path)


def lying(kind, small, width, height):
    file = io.BytesIO()
    Image.fromarray(small).save(file, kind)
    data = bytearray(file.getvalue())
    if kind == "PNG":
        data[16:24] = struct.pack(">II", width, height)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    elif kind == "JPEG":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, height, width)
    elif kind == "BMP":
        struct.pack_into("<II", data, 18, width, height)
    else:
        struct.pack_into("<I8xI", data, 18, width, height)
        data[22:30] = file.getvalue()[22:30]
    return io.BytesIO(data)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "TIFF"])
@pytest.mark.parametrize(
    ("size", "message"),
    [
        ((60_000, 60_000), "400 megapixels"),
        ((15_000, 15_000), "header|truncated"),
        ((64, 500), "truncated"),
    ],
)
def test_a_header_that_lies_is_refused(small, kind, size, message):
    with pytest.raises(PhotoError, match=message):
        decode(lying(kind, small, *size))


@given(
    st.sampled_from(["PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP"]),
    st.integers(0, 400),
    st.binary(min_size=1, max_size=6),
)
def test_damage_gives_a_photo_or_our_own_error(kind, place, junk):
    file = io.BytesIO()
    Image.linear_gradient("L").resize((24, 24)).save(file, kind)
    data = file.getvalue()
    try:
        assert decode(io.BytesIO(data[:place] + junk + data[place + len(junk) :])).pixels.size
    except PhotoError as error:
        assert "\n" not in str(error)


def test_every_file_of_the_format_collection_colorizes(run, shared_photos, tmp_path):
    status, output, _ = run(
        "colorize", shared_photos / "formats", "-o", tmp_path, "--include-color"
    )
    assert (status, output) == (0, "35 colorized\n")
    assert read_photo(tmp_path / "exif_landscape_6.jpg").size == (1800, 1200)
    assert read_photo(tmp_path / "tiff_16bit_RGB.tiff").pixels.dtype == np.uint16


def test_old_prints_count_as_monochrome(shared_photos):
    in_color = {
        path.name
        for path in (shared_photos / "old").iterdir()
        if not is_monochrome(read_photo(path))
    }
    assert in_color == {"old_a.png", "old_b.png"}  # these two are faded colour photos
