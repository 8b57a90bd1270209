"""TIFF. tifffile decodes most kinds, and libtiff those that it does not; the tags tell which."""

import math
import struct
from typing import BinaryIO

import cv2
import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL.TiffTags import BYTE, LONG, SHORT, UNDEFINED
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from photochrom.errors import DamagedError, PhotoError
from photochrom.photo.color import Pixels
from photochrom.photo.formats.raster import (
    CHANNELS,
    Raster,
    Space,
    check_header,
    described,
    file_size,
    unpremultiply,
    widen,
)
from photochrom.photo.metadata import exif
from photochrom.photo.metadata.exif import Entry, Tag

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
_ONLY_IN_LIBTIFF = (COMPRESSION.OJPEG, COMPRESSION.NEXT, COMPRESSION.THUNDERSCAN)
_STRIP_BYTES = 1 << 20


def _pages(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """Without thumbnails and masks, which are not pages. A thumbnail may hold its picture."""
    listed, pages = [page.aspage() for page in tiff.pages], []
    for page in listed:
        within = [inner.aspage() for inner in page.pages or ()] if page.is_reduced else []
        pages += [p for p in within or [page] if not (p.is_reduced or p.is_mask)]
    # Sensor data comes here only from a project that was made on a raw file's preview.
    pages = [p for p in pages if p.photometric not in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)]
    return pages or listed[:1]


def count_pages(file: BinaryIO) -> int:
    with tifffile.TiffFile(file, name="photo") as tiff:
        return len(_pages(tiff))


def read_tiff(file: BinaryIO, page: int) -> Raster:
    with tifffile.TiffFile(file, name="photo") as tiff:
        pages = _pages(tiff)
        if not pages:
            raise DamagedError("the TIFF is truncated or damaged: it lists no picture")
        if page >= len(pages):
            raise PhotoError(f"it has {len(pages)} page(s), numbered from 0, so no page {page}")
        chosen = pages[page]
        _check(chosen, file)
        samples, space = (
            _through_libtiff(chosen, file) if _for_libtiff(chosen) else _samples(chosen)
        )
        tags = exif.Reader(file).directory(chosen.offset)
        if chosen.is_shaped or chosen.is_imagej:  # there the description is of the pixel layout
            tags.pop(Tag.ImageDescription, None)
        return described(samples, tags, space=space)


def _check(page: tifffile.TiffPage, file: BinaryIO) -> None:
    """tifffile would fill missing strips with black."""
    check_header(page.imagewidth, page.imagelength, file, 200_000)
    ends = [start + n for start, n in zip(page.dataoffsets, page.databytecounts, strict=False)]
    needed = page.size * np.min(page.bitspersample) / 8
    if page.photometric == PHOTOMETRIC.YCBCR:  # its chroma may be subsampled
        needed /= page.samplesperpixel
    short = page.compression == COMPRESSION.NONE and sum(page.databytecounts) < needed
    if len(ends) < math.prod(page.chunked) or max(ends) > file_size(file) or short:
        raise DamagedError("the TIFF is truncated, or its header claims pixels that are not there")

    space = _SPACES.get(page.photometric)
    if page.samplesperpixel > 8 or page.imagedepth > 1 or page.sampleformat > 4:
        unread = "a volume, many channels or complex numbers"
    elif space is None:
        unread = f"the colour space {getattr(page.photometric, 'name', page.photometric)}"
    elif space == "cmyk" and page.samplesperpixel < 4:
        unread = "inks other than CMYK"
    elif page.compression not in tifffile.TIFF.DECOMPRESSORS and not _for_libtiff(page):
        unread = f"the compression {getattr(page.compression, 'name', page.compression)}"
    elif page.is_subsampled and page.bitspersample != 8 and not _is_image_codec(page):
        unread = "subsampled YCbCr of more than 8 bits"
    else:
        return
    raise PhotoError(f"a TIFF with {unread} is not read; save it as a gray or RGB TIFF")


def _is_image_codec(page: tifffile.TiffPage) -> bool:
    """Such codecs, JPEG for one, undo YCbCr themselves."""
    return page.compression in tifffile.TIFF.IMAGE_COMPRESSIONS


def _for_libtiff(page: tifffile.TiffPage) -> bool:
    if page.compression in _ONLY_IN_LIBTIFF:
        return True
    if page.bitspersample != 8:  # its conversion to RGB is of 8 bits
        return False
    if page.compression == COMPRESSION.JPEG:
        return page.planarconfig == PLANARCONFIG.SEPARATE and page.samplesperpixel == 3
    return page.photometric == PHOTOMETRIC.YCBCR and not _is_image_codec(page)


def _through_libtiff(page: tifffile.TiffPage, file: BinaryIO) -> tuple[Pixels, Space]:
    """libtiff is given a copy in which this page comes first, and has no orientation.

    It would apply the mirroring of an orientation, but not the turn.
    """
    file.seek(0)
    data, layout = bytearray(file.read()), page.parent.tiff
    struct.pack_into(layout.offsetformat, data, layout.offsetsize, page.offset)
    if tag := page.tags.get(Tag.Orientation):
        struct.pack_into(layout.byteorder + tag.dataformat, data, tag.valueoffset, 1)
    rgba: Pixels = imagecodecs.tiff_decode(data, asrgb=True)
    if rgba[..., 3].min() < 255:
        unpremultiply(rgba)
    if _SPACES[page.photometric] == "gray":
        return rgba[..., 2:], "gray"
    return rgba, "rgb"


def _samples(page: tifffile.TiffPage) -> tuple[Pixels, Space]:
    stored = page.asarray(squeeze=False)[:, 0]  # (planes, H, W, interleaved samples)
    stored = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)
    # A file with no such tag is taken as black-is-zero, not as the tag's value 0.
    kind = (
        page.photometric if Tag.PhotometricInterpretation in page.tags else PHOTOMETRIC.MINISBLACK
    )
    space = _SPACES[kind]
    # tifffile widens channels of unequal depth, such as 5-6-5, itself.
    bits = page.bitspersample if isinstance(page.bitspersample, int) else 8 * stored.itemsize
    colors = 1 if kind == PHOTOMETRIC.PALETTE else CHANNELS[space]
    if stored.shape[2] < colors:  # Lab and YCbCr may have their first channel alone
        space, colors = "gray", 1
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
    has_alpha = extra != EXTRASAMPLE.UNSPECIFIED  # else a scanner's infrared, or a saved selection
    stored = stored[..., : colors + has_alpha]

    if kind == PHOTOMETRIC.PALETTE:
        return _from_palette(stored, page, bits), space
    if _SPACES[kind] == "lab":
        return _lab(stored, colors, bits, signed=kind == PHOTOMETRIC.CIELAB), "lab"
    samples = widen(stored, bits)
    color = samples[..., :colors]
    if kind == PHOTOMETRIC.MINISWHITE:
        np.invert(color, out=color)
    elif kind == PHOTOMETRIC.YCBCR and colors == 3 and not _is_image_codec(page):
        color[...] = cv2.cvtColor(color[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    if extra == EXTRASAMPLE.ASSOCALPHA:
        unpremultiply(samples)
    return samples, space


def _from_palette(stored: NDArray[np.integer], page: tifffile.TiffPage, bits: int) -> Pixels:
    assert page.colormap is not None
    palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
    rgb = palette.astype(np.uint8)[stored[..., 0].astype(np.uint16)]
    alpha = widen(stored[..., 1:], bits)
    return np.dstack([rgb, (alpha >> 8 * (alpha.itemsize - 1)).astype(np.uint8)])


def _lab(stored: NDArray[np.number], colors: int, bits: int, signed: bool) -> Pixels:
    """With a and b offset by half the range. Floats are L, a and b in their own units."""
    samples: Pixels
    if stored.dtype.kind == "f":
        channels = stored.shape[2]
        scale = np.array([*(655.35, 256, 256)[:colors], 65535], np.float32)[:channels]
        offset = np.array([*(0, 32768, 32768)[:colors], 0], np.float32)[:channels]
        samples = np.rint(np.nan_to_num(stored * scale + offset)).clip(0, 65535).astype(np.uint16)
    else:
        samples = widen(stored.view(f"u{stored.itemsize}"), bits)
    half = np.iinfo(samples.dtype).max // 2 + 1
    if colors == 1:
        return np.insert(samples, (1, 1), half, axis=2)
    if signed and stored.dtype.kind != "f":
        samples[..., 1:3] ^= half
    return samples


def write_tiff(file: BinaryIO, raster: Raster) -> None:
    """Uncompressed, as archives prefer. At the pixel limit it still fits classic TIFF's 4 GB."""
    samples, metadata = raster.samples, raster.metadata
    height, width, channels = samples.shape
    row = width * channels * samples.itemsize
    rows = min(max(_STRIP_BYTES // row, 1), height)
    starts = range(0, height, rows)
    tags = metadata.exif_block().without((Tag.ExifImageWidth, Tag.ExifImageHeight))  # not in TIFF
    if metadata.comments:
        tags.setdefault(Tag.ImageDescription, Entry.text(metadata.comment))
    blocks = {
        Tag.InterColorProfile: Entry(UNDEFINED, raster.profile or b""),
        Tag.XMLPacket: Entry(BYTE, metadata.xmp),
        Tag.IPTCNAA: Entry(LONG, metadata.iptc + bytes(-len(metadata.iptc) % 4)),
    }
    tags.update({code: entry for code, entry in blocks.items() if entry.data})
    if channels == 4:
        tags[Tag.ExtraSamples] = Entry.of(SHORT, EXTRASAMPLE.UNASSALPHA)
    tags |= {
        Tag.ImageWidth: Entry.of(LONG, width),
        Tag.ImageLength: Entry.of(LONG, height),
        Tag.BitsPerSample: Entry.of(SHORT, *[8 * samples.itemsize] * channels),
        Tag.Compression: Entry.of(SHORT, COMPRESSION.NONE),
        Tag.PhotometricInterpretation: Entry.of(SHORT, PHOTOMETRIC.RGB),
        Tag.SamplesPerPixel: Entry.of(SHORT, channels),
        Tag.RowsPerStrip: Entry.of(LONG, rows),
        Tag.StripOffsets: Entry.of(LONG, *starts),  # of the right length, to measure the tags
        Tag.StripByteCounts: Entry.of(LONG, *(min(rows, height - top) * row for top in starts)),
        Tag.PlanarConfiguration: Entry.of(SHORT, PLANARCONFIG.CONTIG),
    }
    first = len(tags.tobytes())
    tags[Tag.StripOffsets] = Entry.of(LONG, *(first + top * row for top in starts))
    file.write(tags.tobytes())
    file.write(np.ascontiguousarray(samples, samples.dtype.newbyteorder("<")).data)
