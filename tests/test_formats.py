"""What scanners and cameras really write is read, or refused by its name."""

import io
import struct
import sys
import zlib
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from programs import call, write_tags
from seeing import gap

from photochrom import PhotoError
from photochrom.photo import color, formats, profiles
from photochrom.photo.metadata.exif import Tag
from photochrom.photo.reading import count_pages, decode, pages_in, read_photo
from photochrom.photo.writing import encode


@pytest.fixture
def small(gray):
    return gray[::4, ::8].copy()


@pytest.fixture
def rgb(truth):
    return np.array(Image.fromarray(truth).resize((64, 128)))


def read(data, page=0):
    return decode(io.BytesIO(data), page)


def levels(photo):
    return color.to_unit(photo.rgb()) * 255


def saved(pixels, kind, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def turned(pixels, orientation):
    image = Image.fromarray(pixels)
    image.getexif()[Tag.Orientation] = orientation
    return np.array(ImageOps.exif_transpose(image))


@pytest.mark.parametrize(
    ("name", "size", "mean", "transparent"),
    [
        ("scan.dng", (160, 160), 116.8, False),
        ("mixed-folder/album.pdf", (160, 160), 116.8, False),
        ("mixed-folder/sane.pgm", (160, 160), 116.8, False),
        ("mixed-folder/scan.jxl", (160, 160), 116.8, False),
        ("12-bit.jpg", (160, 120), 116.5, False),
        ("empty-icc.jpg", (320, 256), 127.1, False),
        ("hp-adf-dnl.jpg", (1654, 2322), 235.4, False),
        ("palette-alpha.tif", (160, 120), 89.1, True),
        ("opaque-alpha.heic", (160, 120), 89.4, False),
    ],
)
def test_the_hard_cases(shared_cases, name, size, mean, transparent):
    photo = read_photo(shared_cases / "files" / name)
    assert (photo.size, photo.alpha is not None, photo.profile) == (size, transparent, None)
    assert levels(photo).mean() == pytest.approx(mean, abs=0.5)


@pytest.mark.parametrize(
    "name", ["old-jpeg-hp", "ycbcr-subsampled", "planar-jpeg", "ycbcr-reference-levels"]
)
def test_hard_tiffs_are_read_as_libtiffs_own_program_reads_them(shared_cases, tmp_path, name):
    source = shared_cases / "files" / f"{name}.tif"
    call("tiff2rgba", "-n", "-c", "none", source, tmp_path / "rgb.tif")
    assert gap(read_photo(source).pixels, tifffile.imread(tmp_path / "rgb.tif")) < 0.5


def test_a_scanners_profile_is_applied_and_not_kept(shared_cases):
    with Image.open(source := shared_cases / "files/scanner-profile.tif") as image:
        profile = io.BytesIO(image.info["icc_profile"])
        right = ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"), 1)
    assert read_photo(source).profile is None and gap(read_photo(source).pixels, right) < 1.5


def test_a_jpeg_2000_header_that_lies_is_refused_before_decoding(small, monkeypatch):
    data = bytearray(imagecodecs.jpeg2k_encode(np.tile(small, (3, 3)), codecformat="j2k"))
    struct.pack_into(">2I8x2I", data, 8, 19_000, 19_000, 19_000, 19_000)
    monkeypatch.setattr("imagecodecs.jpeg2k_decode", None)
    with pytest.raises(PhotoError, match="claims 19000x19000"):
        read(data)


@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
@pytest.mark.parametrize("byteorder", "<>")
def test_subsampled_ycbcr_on_a_later_page(tmp_path, small, orientation, byteorder):
    # Each block of 2x2 lumas is followed by one Cb and one Cr.
    lumas = small.reshape(64, 2, 32, 2).swapaxes(1, 2).reshape(64, 32, 4)
    blocks = np.dstack([lumas, np.full((64, 32, 2), 128, np.uint8)]).tobytes()
    with tifffile.TiffWriter(path := tmp_path / "a.tif", byteorder=byteorder) as tiff:
        tiff.write(small[:8], metadata=None)
        tiff.write(
            iter([zlib.compress(blocks)]),
            shape=(128, 64, 3),
            dtype=np.uint8,
            photometric="ycbcr",
            compression="zlib",
            rowsperstrip=128,
            metadata=None,
            extratags=[(Tag.Orientation, "H", 1, orientation)],
        )
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages[1].tags["YCbCrSubSampling"].overwrite((2, 2))
    assert gap(read_photo(path, 1).gray, turned(small, orientation)) < 0.5


@pytest.mark.parametrize("bigtiff", [False, True])
def test_planar_jpeg_in_tiff(tmp_path, rgb, bigtiff):
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(rgb, 2, 0), photometric="rgb")
    options = ["-c", "jpeg:r:98", "-r", "16", *["-8"] * bigtiff]
    call("tiffcp", *options, tmp_path / "a.tif", tmp_path / "b.tif")
    assert gap(read_photo(tmp_path / "b.tif").pixels, rgb) < 2


def test_float_lab_is_in_its_own_units(tmp_path, rgb):
    from skimage.color import rgb2lab

    tifffile.imwrite(tmp_path / "a.tif", rgb2lab(rgb).astype(np.float32), photometric="cielab")
    assert gap(levels(read_photo(tmp_path / "a.tif")), rgb) < 0.7


def test_a_tiffs_thumbnail_is_not_taken_for_the_picture_within_it(tmp_path, small):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(small[::8, ::8], subfiletype=1, subifds=1, metadata=None)
        tiff.write(small, metadata=None)
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, small)


def dng(samples, photometric, orientation=1, extratags=()):
    """As scanners and cameras lay it out: a thumbnail, with the picture within it."""
    first = [(Tag.DNGVersion, "B", 4, (1, 4, 0, 0)), (Tag.UniqueCameraModel, "s", 0, "Scanner")]
    first += [(Tag.Orientation, "H", 1, orientation), (Tag.Artist, "s", 0, "Ann")]
    with tifffile.TiffWriter(file := io.BytesIO()) as tiff:
        thumbnail = np.zeros((8, 8, 3), np.uint8)
        tiff.write(thumbnail, subfiletype=1, subifds=1, extratags=first, metadata=None)
        tiff.write(samples, photometric=photometric, extratags=extratags, metadata=None)
    return file.getvalue()


def linear(pixels):
    return np.rint(color.decode_srgb(color.to_unit(pixels)) * 65535).astype(np.uint16)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_scanners_dng(rgb, orientation):
    photo = read(dng(linear(rgb), "linear_raw", orientation))
    assert gap(levels(photo), turned(rgb, orientation)) < 1
    assert photo.pixels.dtype == np.uint16 and photo.metadata.exif.data(Tag.Artist) == b"Ann\0"


def test_a_cameras_mosaic(gray):
    pattern = [(Tag.CFARepeatPatternDim, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    photo = read(dng(linear(gray[:200, :300]), "cfa", extratags=pattern))
    assert gap(color.to_unit(photo.gray) * 255, gray[:200, :300]) < 2


def test_a_missing_extra_is_named(rgb, monkeypatch, tmp_path):
    heic = io.BytesIO()
    encode(heic, "heic", read_photo(rgb), read_photo(rgb))
    monkeypatch.setitem(sys.modules, "rawpy", None)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(PhotoError, match=r"photochrom\[raw\]"):
        read(dng(linear(rgb), "linear_raw"))
    with pytest.raises(PhotoError, match=r"photochrom\[heic\]"):
        formats.check_ending(tmp_path / "a.heic")
    assert formats.WRITTEN["heic"].default_ending == "png"
    assert gap(read(heic.getvalue()).pixels, rgb) < 4  # reading needs no extra


@pytest.mark.parametrize("bits", [8, 12])
@pytest.mark.parametrize("lossless", [False, True])
def test_deep_and_lossless_jpeg(small, bits, lossless):
    stored = np.rint(small * ((2**bits - 1) / 255)).astype(np.uint8 if bits == 8 else np.uint16)
    data = imagecodecs.jpeg8_encode(stored, 100, bitspersample=bits, lossless=lossless)
    assert gap(levels(read(data))[..., 0], small) < 0.5
    with pytest.raises(PhotoError, match="truncated"):
        read(data[: len(data) // 2])


@pytest.mark.parametrize("stated", [0, 200, 65_535])
def test_a_jpeg_that_gives_its_height_at_the_end(small, stated):
    whole = saved(small, "JPEG")
    data = bytearray(whole[:-2] + b"\xff\xdc\0\4" + struct.pack(">H", 128) + whole[-2:])
    struct.pack_into(">H", data, data.index(b"\xff\xc0") + 5, stated)
    assert np.array_equal(read(bytes(data)).pixels, read(whole).pixels)


def test_a_jpeg_is_written_as_pillow_writes_it_with_a_profile_of_any_size(rgb):
    profile = profiles.numbered(12) + bytes(150_000)
    photo = replace(read_photo(rgb), profile=profile)
    encode(file := io.BytesIO(), "jpg", photo, photo)
    image, right = Image.open(file), saved(rgb, "JPEG", quality=95, subsampling="4:4:4")
    assert gap(image, Image.open(io.BytesIO(right))) < 0.1
    assert image.info["icc_profile"] == read(file.getvalue()).profile == profile


def test_harmless_bytes_in_a_jpeg_are_not_damage_and_hide_none(small):
    data = saved(small, "JPEG").replace(b"\xff\xdb", b"junk\xff\xff\xdb", 1)
    assert gap(read(data + b"a trailer \xff\xdc\0\4\0\1").pixels, small) < 6
    with pytest.raises(PhotoError, match="truncated"):
        read(data[:-500])


@pytest.mark.parametrize("white", [255, 100, 1023, 65_535])
@pytest.mark.parametrize("kind", [2, 3, 5, 6])
def test_pgm_and_ppm(rgb, kind, white):
    pixels = rgb if kind in (3, 6) else rgb[..., 1]
    values = np.rint(pixels * (white / 255)).astype("u1" if white < 256 else ">u2")
    body = values.tobytes() if kind > 3 else " ".join(map(str, values.ravel())).encode()
    photo = read(b"P%d\n# SANE data follows\n64 128\n%d\n" % (kind, white) + body)
    assert gap(color.to_unit(photo.pixels) * 255, pixels) < 0.7
    assert photo.pixels.itemsize == values.itemsize
    with pytest.raises(PhotoError, match="truncated"):
        read(b"P%d 64 129 %d\n" % (kind, white) + body)


@pytest.mark.parametrize("data", [b"P1 3 2\n101\n0 1 0", b"P4 3 2\n\xa0\x40"])
def test_pbm(data):
    assert read(data).pixels.tolist() == [[0, 255, 0], [255, 0, 255]]


@pytest.mark.parametrize("bits", [8, 10, 16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_jpeg_xl(rgb, bits, channels):
    pixels = np.dstack([rgb, rgb[::-1, :, 0]])[:123, :, :channels]
    stored = np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint8 if bits == 8 else np.uint16)
    data = imagecodecs.jpegxl_encode(stored.squeeze(), lossless=True, effort=1, bitspersample=bits)
    photo = read(data)
    assert (photo.alpha is None) == (channels in (1, 3))
    if channels < 3 and bits > 8:  # this encoder marks deep gray as linear
        pixels = np.dstack(
            [255 * color.encode_srgb(color.to_unit(pixels[..., 0])), pixels[..., 1:]]
        )
    whole = np.dstack([photo.pixels] + [photo.alpha] * (photo.alpha is not None))
    assert gap(color.to_unit(whole) * 255, pixels) < 0.3


@pytest.mark.parametrize(
    ("source", "options"),
    [("a.png", "-d 0"), ("a.png", "-d 0.1"), ("a.png", "-d 0.1 -m 1"), ("a.jpg", "-j 1")],
)
@pytest.mark.parametrize("space", ["Display P3", "gamma 1.8", "gray"])
def test_jpeg_xl_from_the_reference_encoder_keeps_its_tones(tmp_path, rgb, source, options, space):
    profile = {
        "Display P3": profiles.numbered(12),
        "gamma 1.8": profiles.build(profiles.D65, profiles.PRIMARIES[1], 1.8),
        "gray": imagecodecs.cms_profile("gray", gamma=1.8),
    }[space]
    pixels = (rgb[..., 1] if space == "gray" else rgb) // 3
    Image.fromarray(pixels).save(tmp_path / source, icc_profile=profile)
    call("cjxl", tmp_path / source, tmp_path / "a.jxl", "-e", "3", *options.split())
    right = levels(read_photo(tmp_path / source))
    found = levels(read_photo(tmp_path / "a.jxl"))
    assert gap(found, right) < 1
    assert len(np.unique(found[found < 20].round())) > 10  # linear values of 8 bits have two


def test_jpeg_xl_metadata_and_its_missing_extra(tmp_path, rgb, monkeypatch):
    (path := tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(rgb, usecontainer=True))
    write_tags(path, XMP__Title="Harvest", EXIF__Artist="Ann")
    metadata = read_photo(path).metadata
    assert b"Harvest" in metadata.xmp and metadata.exif.data(Tag.Artist) == b"Ann\0"

    Image.fromarray(rgb).save(tmp_path / "a.png", icc_profile=profiles.numbered(12))
    call("cjxl", tmp_path / "a.png", path, "-e", "1", "-d", "0")
    monkeypatch.setitem(sys.modules, "pillow_jxl.JpegXLImagePlugin", None)
    with pytest.raises(PhotoError, match=r"photochrom\[jxl\]"):
        read_photo(path)


@pytest.mark.parametrize("orientation", [3, 5, 6])
def test_jpeg_xl_is_turned_once(tmp_path, small, orientation):
    tags = Image.Exif()
    tags[Tag.Orientation] = orientation
    Image.fromarray(small).save(tmp_path / "a.jpg", exif=tags, quality=98)
    call("cjxl", tmp_path / "a.jpg", tmp_path / "a.jxl", "-j", "0", "-d", "0", "-e", "1")
    assert gap(read_photo(tmp_path / "a.jxl").gray, turned(small, orientation)) < 1


def pdf(pixels, drawing, page="/MediaBox [0 0 32 64]"):
    """One page. Its `drawing` may use the image /A, the form /F that holds it, and the font /T."""
    height, width = pixels.shape[:2]
    image = f"/Subtype /Image /Width {width} /Height {height} /BitsPerComponent 8 /ColorSpace "
    image += "/DeviceGray" if pixels.ndim == 2 else "/DeviceRGB"
    font = "/Font << /T << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
    resources = f"/Resources << /XObject << /A 5 0 R /F 6 0 R >> {font} >>"
    objects = [
        ("/Type /Catalog /Pages 2 0 R", None),
        ("/Type /Pages /Kids [3 0 R] /Count 1", None),
        (f"/Type /Page /Parent 2 0 R {page} /Contents 4 0 R {resources}", None),
        ("", drawing.encode()),
        (image, pixels.tobytes()),
        (f"/Subtype /Form /BBox [0 0 99 99] {resources}", b"16 0 0 32 0 0 cm /A Do"),
    ]
    data = b"%PDF-1.4\n"
    for number, (entries, stream) in enumerate(objects, 1):
        data += f"{number} 0 obj << {entries} /Length {len(stream or b'')} >>\n".encode()
        data += b"stream\n" + stream + b"\nendstream\nendobj\n" if stream else b"endobj\n"
    return data + b"trailer << /Root 1 0 R >>\n%%EOF"


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize(
    "drawing",
    [
        "32 0 0 64 0 0 cm /A Do",
        "-32 0 0 64 32 0 cm /A Do",
        "0 32 -64 0 64 0 cm /A Do",
        "0 -32 -64 0 64 32 cm /A Do",
        "0 2 -2 0 64 0 cm /F Do",
    ],
)
def test_a_pdfs_scan_has_its_own_pixels_turned_as_the_page_shows_them(rgb, drawing, rotation):
    import pypdfium2

    sides = "64 32" if drawing.startswith("0") else "32 64"
    data = pdf(rgb, drawing, f"/MediaBox [0 0 {sides}] /Rotate {rotation}")
    photo = read(data)
    assert any(np.array_equal(photo.pixels, turned(rgb, n)) for n in range(1, 9))
    assert gap(photo.pixels, pypdfium2.PdfDocument(data)[0].render(2).to_pil().convert("RGB")) < 1
    assert photo.metadata.dpi == pytest.approx((144, 144))


def test_pdf_pages_in_strips_cropped_or_under_text(small):
    strips = "q 32 0 0 64 0 0 cm /A Do Q 32 0 0 64 0 64 cm /A Do"
    assert gap(read(pdf(small, strips, "/MediaBox [0 0 32 128]")).gray, np.vstack([small] * 2)) < 1
    cropped = pdf(small, "32 0 0 64 0 0 cm /A Do", "/MediaBox [0 0 32 64] /CropBox [0 32 32 64]")
    assert gap(read(cropped).gray, small[:64]) < 1
    recognised = "BT 3 Tr /T 9 Tf (Jo) Tj ET 8 0 0 16 0 0 cm /A Do"
    assert np.array_equal(read(pdf(small, recognised)).pixels, small)
    for drawing in ("BT /T 9 Tf (Invoice) Tj ET", recognised.replace("3 Tr", "")):
        with pytest.raises(PhotoError, match="not a scan"):
            read(pdf(small, drawing))


def test_a_bilevel_scan_in_a_pdf(small):
    assert np.array_equal(read(saved(small > 99, "PDF")).gray, (small > 99) * 255)


def test_every_page_of_a_pdf_is_read(small, tmp_path):
    second = [Image.fromarray(small.T)]
    options = {"save_all": True, "append_images": second, "resolution": 600, "quality": 98}
    Image.fromarray(small).save(path := tmp_path / "a.pdf", title="Album", **options)
    assert count_pages(path) == 2 and gap(read_photo(path, 1).pixels, small.T) < 1
    metadata = read_photo(path).metadata
    assert metadata.dpi == pytest.approx((600, 600)) and metadata.comments["Title"] == "Album"
    with pytest.raises(PhotoError, match="no page 2"):
        read_photo(path, 2)


@pytest.mark.parametrize(("transfer", "white", "gray"), [(18, 0.75, 0.38), (16, 0.58, 0.38)])
@pytest.mark.parametrize("kind", ["png", "avif"])
def test_hdr_reference_white_is_white(kind, transfer, white, gray):
    """The signals are those of ITU-R BT.2408, where the gray card shows at 26 of 203 cd/m²."""
    signal = np.repeat([white, gray], 8)[:, None, None] * np.ones((16, 16, 3))
    if kind == "png":
        (chunks := PngImagePlugin.PngInfo()).add(b"cICP", bytes((9, transfer, 0, 1)))
        data = saved(np.rint(signal * 255).astype(np.uint8), "PNG", pnginfo=chunks)
    else:
        stored = np.rint(signal * 1023).astype(np.uint16)
        data = imagecodecs.avif_encode(
            stored, 100, bitspersample=10, primaries=9, transfer=transfer
        )
    assert levels(read(data))[[0, -1], 0, 1] == pytest.approx((255, 100), abs=2)


def test_an_array_from_a_bilevel_image(small):
    mask = Image.fromarray(small).convert("1")
    assert np.array_equal(read_photo(np.array(mask)).pixels, mask.convert("L"))


def test_a_pillow_image_has_the_metadata_of_its_file(small):
    tags = Image.Exif()
    tags.update({Tag.Artist: "Ann", Tag.XResolution: 600, Tag.YResolution: 300})
    for kind in ("JPEG", "TIFF"):
        metadata = read_photo(Image.open(io.BytesIO(saved(small, kind, exif=tags)))).metadata
        assert metadata.dpi == (600, 300) and metadata.exif.data(Tag.Artist) == b"Ann\0"


def tiff_with(**tags):
    tifffile.imwrite(file := io.BytesIO(), np.zeros((8, 8), np.uint8))
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        for name, value in tags.items():
            tiff.pages[0].tags[name].overwrite(value)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"v/1\x01" + bytes(99), "OpenEXR"),
        (b"gimp xcf v011\0", "GIMP"),
        (imagecodecs.jpegxr_encode(np.zeros((16, 16), np.uint8)), "JPEG XR"),
        (imagecodecs.jpegls_encode(np.zeros((16, 16), np.uint8)), "JPEG-LS"),
        (tiff_with(Compression=34661), "JBIG"),
        (tiff_with(PhotometricInterpretation=10), "ITULAB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named_and_not_called_damaged(data, name):
    assert pages_in(io.BytesIO(data)) == 1
    with pytest.raises(PhotoError, match=f"{name}.* not read"):
        read(data)


@pytest.mark.parametrize("kind", ["raw", "JPEG XL", "PNM", "PDF", "JPEG 2000", "lossless JPEG"])
@given(place=st.integers(0, 700), junk=st.binary(min_size=1, max_size=4), cut=st.booleans())
def test_damage_gives_a_photo_or_our_own_error(kind, place, junk, cut):
    ramp = np.array(Image.linear_gradient("L").resize((32, 32)))
    data = {
        "raw": lambda: dng(linear(np.dstack([ramp] * 3)), "linear_raw"),
        "JPEG XL": lambda: imagecodecs.jpegxl_encode(ramp, effort=1),
        "PNM": lambda: saved(ramp, "PPM"),
        "PDF": lambda: pdf(ramp, "32 0 0 64 0 0 cm /A Do"),
        "JPEG 2000": lambda: saved(ramp, "JPEG2000"),
        "lossless JPEG": lambda: imagecodecs.jpeg8_encode(ramp, lossless=True),
    }[kind]()
    place %= len(data)
    try:
        assert read(data[:place] + junk + (b"" if cut else data[place + len(junk) :])).pixels.size
    except PhotoError as error:
        assert "\n" not in str(error)


def test_every_file_of_a_mixed_folder_is_colorized(run, shared_cases, tmp_path):
    status, output, _ = run("colorize", shared_cases / "files/mixed-folder", "-o", tmp_path)
    assert (status, output) == (0, "5 colorized\n")


def test_a_jpeg_loads_no_other_formats_library(small, tmp_path):
    Image.fromarray(small).save(tmp_path / "a.jpg")
    script = "import sys; from photochrom.photo.reading import read_photo; read_photo(sys.argv[1])"
    modules = call(sys.executable, "-c", f"{script}; print(*sys.modules)", tmp_path / "a.jpg")
    heavy = {b"rawpy", b"pypdfium2", b"pi_heif", b"pillow_heif", b"tifffile", b"psd_tools"}
    assert b"simplejpeg" in modules.split() and not heavy & set(modules.split())
