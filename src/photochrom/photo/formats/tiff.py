"""TIFF. tifffile reads every kind; Pillow lays out the tags, since only it can nest EXIF's."""

import math
from typing import BinaryIO

import cv2
import numpy as np
import tifffile
from PIL import Image, TiffImagePlugin, TiffTags
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from photochrom.errors import PhotoError
from photochrom.photo.color import Pixels
from photochrom.photo.formats.raster import CHANNELS, Raster, Space, check_header, file_size, widen
from photochrom.photo.metadata import Metadata, Tag, descriptive_tags, exif_dpi

_SPACES: dict[int, Space] = {
    PHOTOMETRIC.MINISWHITE: "gray",
    PHOTOMETRIC.MINISBLACK: "gray",
    PHOTOMETRIC.RGB: "rgb",
    PHOTOMETRIC.PALETTE: "rgb",
    PHOTOMETRIC.YCBCR: "rgb",
    PHOTOMETRIC.SEPARATED: "cmyk",
    PHOTOMETRIC.CIELAB: "lab",
    PHOTOMETRIC.ICCLAB: "lab",
}
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_STRIP_BYTES = 1 << 20


def _pages(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """Without thumbnails and masks, which are not pages."""
    pages = [page.aspage() for page in tiff.pages]
    return [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]


def count_pages(file: BinaryIO) -> int:
    with tifffile.TiffFile(file, name="photo") as tiff:
        return len(_pages(tiff))


def read_tiff(file: BinaryIO, page: int) -> Raster:
    with tifffile.TiffFile(file, name="photo") as tiff:
        pages = _pages(tiff)
        if not pages:
            raise PhotoError("the TIFF is truncated or damaged: it lists no picture")
        if page >= len(pages):
            raise PhotoError(f"it has {len(pages)} page(s), numbered from 0, so no page {page}")
        chosen = pages[page]
        _check(chosen, file)
        samples, space = _samples(chosen)

        def raw(code: int) -> bytes:
            if (tag := chosen.tags.get(code)) is None:
                return b""
            file.seek(tag.valueoffset)
            return file.read(tag.valuebytecount)

        exif = Image.Exif()
        exif.endian, exif.bigtiff = tiff.byteorder, tiff.is_bigtiff
        exif.load_from_fp(file, chosen.offset)
        tags = descriptive_tags(exif)
        if chosen.is_shaped or chosen.is_imagej:  # there the description is of the pixel layout
            tags.pop(Tag.ImageDescription, None)
        metadata = Metadata(tags, raw(Tag.IPTCNAA), raw(Tag.XMLPacket), exif_dpi(exif))
        profile = raw(Tag.InterColorProfile) or None
        return Raster(samples, space, metadata, profile, exif.get(Tag.Orientation, 1))


def _check(page: tifffile.TiffPage, file: BinaryIO) -> None:
    """tifffile would fill missing strips with black."""
    check_header(page.imagewidth, page.imagelength, file, 200_000)
    ends = [start + n for start, n in zip(page.dataoffsets, page.databytecounts, strict=False)]
    short = page.compression == COMPRESSION.NONE and (
        8 * sum(page.databytecounts) < page.size * np.min(page.bitspersample)
    )
    if len(ends) < math.prod(page.chunked) or max(ends) > file_size(file) or short:
        raise PhotoError("the TIFF is truncated, or its header claims pixels that are not there")
    if page.photometric not in _SPACES or page.samplesperpixel > 8 or page.imagedepth > 1:
        raise PhotoError("this kind of TIFF (raw sensor data, or a volume) is not a photograph")


def _samples(page: tifffile.TiffPage) -> tuple[Pixels, Space]:
    stored = page.asarray(squeeze=False)[:, 0]  # (planes, H, W, interleaved samples)
    stored = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)
    # A file with no such tag is taken as black-is-zero, not as the tag's value 0.
    kind = (
        page.photometric if Tag.PhotometricInterpretation in page.tags else PHOTOMETRIC.MINISBLACK
    )
    space = _SPACES[kind]
    if kind == PHOTOMETRIC.PALETTE:
        assert page.colormap is not None
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return palette.astype(np.uint8)[stored[..., 0].astype(np.uint16)], space

    colors = CHANNELS[space]
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
    has_alpha = extra != EXTRASAMPLE.UNSPECIFIED  # else a scanner's infrared, or a saved selection
    samples = widen(stored[..., : colors + has_alpha], page.bitspersample)
    white = np.iinfo(samples.dtype).max
    color = samples[..., :colors]
    if kind == PHOTOMETRIC.MINISWHITE:
        np.invert(color, out=color)
    elif kind == PHOTOMETRIC.CIELAB:
        color[..., 1:] ^= white // 2 + 1
    elif kind == PHOTOMETRIC.YCBCR and page.compression not in _JPEG:
        color[...] = cv2.cvtColor(color[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    if extra == EXTRASAMPLE.ASSOCALPHA:
        cover = np.maximum(samples[..., colors:], 1).astype(np.float32) / white
        color[...] = np.rint(color / cover).clip(0, white)
    return samples, space


def write_tiff(file: BinaryIO, raster: Raster) -> None:
    """Uncompressed, as archives prefer. At the pixel limit it still fits classic TIFF's 4 GB."""
    samples, metadata = raster.samples, raster.metadata
    height, width, channels = samples.shape
    row = width * channels * samples.itemsize
    rows = min(max(_STRIP_BYTES // row, 1), height)
    starts = range(0, height, rows)
    tags = TiffImagePlugin.ImageFileDirectory_v2(prefix=b"II")
    for code, kind in ((Tag.IPTCNAA, TiffTags.UNDEFINED), (Tag.StripOffsets, TiffTags.LONG)):
        tags.tagtype[code] = kind
    optional = {
        Tag.InterColorProfile: raster.profile,
        Tag.XMLPacket: metadata.xmp,
        Tag.IPTCNAA: metadata.iptc,
        Tag.ImageDescription: "\n".join(metadata.comments.values()).encode(),
        Tag.ExtraSamples: EXTRASAMPLE.UNASSALPHA.value if channels == 4 else None,
    }
    tags.update({code: value for code, value in optional.items() if value})
    tags.update(metadata.exif_block())
    tags.update(
        {
            Tag.ImageWidth: width,
            Tag.ImageLength: height,
            Tag.BitsPerSample: (8 * samples.itemsize,) * channels,
            Tag.Compression: COMPRESSION.NONE.value,
            Tag.PhotometricInterpretation: PHOTOMETRIC.RGB.value,
            Tag.SamplesPerPixel: channels,
            Tag.RowsPerStrip: rows,
            Tag.StripOffsets: tuple(start * row for start in starts),  # Pillow adds the tags' size
            Tag.StripByteCounts: tuple(min(rows, height - start) * row for start in starts),
            Tag.PlanarConfiguration: 1,
        }
    )
    tags.save(file)
    file.write(np.ascontiguousarray(samples, samples.dtype.newbyteorder("<")).data)
