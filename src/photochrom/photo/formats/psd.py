"""Photoshop files: the merged image is read, and layers are written."""

from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import Image
from psd_tools.constants import ChannelID, ColorMode, Resource, SectionDivider, Tag
from psd_tools.psd import PSD
from psd_tools.psd import layer_and_mask as parts
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_data import ImageData
from psd_tools.psd.image_resources import ImageResource, ImageResources, ResoulutionInfo
from psd_tools.psd.tagged_blocks import TaggedBlock, TaggedBlocks

from photochrom.errors import PhotoError
from photochrom.photo.color import Pixels, encode_srgb, to_unit
from photochrom.photo.formats import pillow
from photochrom.photo.formats.raster import CHANNELS, Raster, Space, check_header, widen
from photochrom.photo.resample import Box

_SPACES: dict[int, Space] = {
    **dict.fromkeys((ColorMode.BITMAP, ColorMode.GRAYSCALE, ColorMode.DUOTONE), "gray"),
    **dict.fromkeys((ColorMode.RGB, ColorMode.INDEXED), "rgb"),
    ColorMode.CMYK: "cmyk",
    ColorMode.LAB: "lab",
}
_FIXED_POINT = 65536


def read_psd(file: BinaryIO, page: int) -> Raster:
    header = FileHeader.read(file)
    check_header(header.width, header.height, file, 1100)
    if header.color_mode not in _SPACES:
        raise PhotoError("a multichannel PSD has no picture to colorize; convert it to RGB or gray")
    file.seek(0)
    psd = PSD.read(file)
    resource = psd.image_resources.get_data
    if (version := resource(Resource.VERSION_INFO)) and not version.has_composite:
        raise PhotoError('the PSD has no merged image; save it with "Maximize Compatibility"')

    holder = Image.Image()
    found = {
        "exif": resource(Resource.EXIF_DATA_1),
        "xmp": resource(Resource.XMP_METADATA),
        "icc_profile": resource(Resource.ICC_PROFILE) if header.depth < 32 else None,
        "photoshop": {pillow.IPTC_RESOURCE: resource(Resource.IPTC_NAA, b"")},
    }
    holder.info = {name: value for name, value in found.items() if value}
    if dpi := resource(Resource.RESOLUTION_INFO):
        holder.info["dpi"] = dpi.horizontal / _FIXED_POINT, dpi.vertical / _FIXED_POINT
    return pillow.describe(holder, _samples(psd), _SPACES[header.color_mode])


def _samples(psd: PSD) -> Pixels:
    header = psd.header
    planes = psd.image_data.get_data(header)
    kind = {1: "u1", 8: "u1", 16: ">u2", 32: ">f4"}[header.depth]
    stored = np.dstack([np.frombuffer(plane, kind).reshape(header.height, -1) for plane in planes])
    if header.color_mode == ColorMode.BITMAP:
        return widen(np.unpackbits(~stored, 1, header.width), 1)
    if header.color_mode == ColorMode.INDEXED:
        palette = np.frombuffer(psd.color_mode_data.value, np.uint8).reshape(3, -1).T
        indexed: Pixels = palette[stored[..., 0]]
        return indexed

    # Further channels are saved selections, unless the file says that one is transparency.
    colors = CHANNELS[_SPACES[header.color_mode]]
    layers = psd.layer_and_mask_information
    blocks = layers.tagged_blocks or TaggedBlocks()
    lists = layers.layer_info, blocks.get_data(Tag.LAYER_16), blocks.get_data(Tag.LAYER_32)
    transparent = any(info is not None and info.layer_count < 0 for info in lists)
    stored = stored[..., : colors + transparent]
    samples = widen(encode_srgb(stored) if header.depth == 32 else stored, header.depth)
    color, white = samples[..., :colors], np.iinfo(samples.dtype).max
    if samples.shape[2] > colors and header.color_mode != ColorMode.LAB:  # it lies on white
        cover = np.maximum(samples[..., colors:], 1).astype(np.float32) / white
        color[...] = np.rint(white - (white - color) / cover).clip(0, white)
    if header.color_mode == ColorMode.CMYK:
        np.invert(color, out=color)
    return samples


def _on_white(samples: Pixels) -> Pixels:
    """How Photoshop stores a merged image that has transparency."""
    if samples.shape[2] == 3:
        return samples
    white, merged = np.iinfo(samples.dtype).max, samples.copy()
    merged[..., :3] = np.rint(white - (white - samples[..., :3]) * to_unit(samples[..., 3:]))
    return merged


class Sheet(NamedTuple):
    """One layer of the file."""

    name: str
    box: Box
    rgb: Pixels | None
    mask: Pixels | None = None
    """Over the box, at the file's depth."""
    opacity: float = 1.0
    visible: bool = True


def _plane(samples: Pixels) -> bytes:
    return samples.astype(f">u{samples.itemsize}").tobytes()


def _record(
    sheet: Sheet, divider: SectionDivider | None = None
) -> tuple[parts.LayerRecord, parts.ChannelDataList]:
    sides = sheet.box._asdict()
    record = parts.LayerRecord(
        **({} if sheet.rgb is None else sides),
        name=sheet.name.encode("ascii", "replace").decode()[:31],
        opacity=round(255 * sheet.opacity),
        flags=parts.LayerFlags(visible=sheet.visible, pixel_data_irrelevant=sheet.rgb is None),
    )
    record.tagged_blocks.set_data(Tag.UNICODE_LAYER_NAME, sheet.name)
    if divider is not None:
        record.tagged_blocks.set_data(Tag.SECTION_DIVIDER_SETTING, divider)
    planes = {n: b"" if sheet.rgb is None else _plane(sheet.rgb[..., n]) for n in range(3)}
    if sheet.mask is not None:
        record.mask_data = parts.MaskData(**sides)
        planes[ChannelID.USER_LAYER_MASK] = _plane(sheet.mask)
    record.channel_info = [parts.ChannelInfo(ChannelID(n), 0) for n in planes]
    return record, parts.ChannelDataList([parts.ChannelData(data=p) for p in planes.values()])


def write_layers(file: BinaryIO, sheets: Iterable[Sheet], result: Raster, large: bool) -> None:
    """`sheets` from the bottom up, in Normal mode, and `result`, RGB or RGBA, as the merged image.

    `large` writes Photoshop's PSB, which has no limit of 30,000 pixels or 2 GB.
    """
    height, width, channels = result.samples.shape
    depth, frame = 8 * result.samples.itemsize, Box(0, 0, width, height)
    records = [_record(sheet) for sheet in sheets]
    if channels == 4:
        # On each layer, partial transparency would add up. So it is the mask of one group.
        end = _record(Sheet("</Layer group>", frame, None), SectionDivider.BOUNDING_SECTION_DIVIDER)
        group = Sheet("Transparency", frame, None, result.samples[..., 3])
        records = [end, *records, _record(group, SectionDivider.OPEN_FOLDER)]
    info = parts.LayerInfo() if depth == 8 else parts.LayerInfoBlock()
    info.layer_records = parts.LayerRecords([record for record, _ in records])
    info.channel_image_data = parts.ChannelImageData([data for _, data in records])
    info.layer_count = -len(records) if channels == 4 else len(records)
    section = parts.LayerAndMaskInformation(info, parts.GlobalLayerMaskInfo(), TaggedBlocks())
    if depth == 16:  # Photoshop looks for deep layers in a block of their own
        section.layer_info = parts.LayerInfo()
        section.tagged_blocks = TaggedBlocks(
            {Tag.LAYER_16: TaggedBlock(key=Tag.LAYER_16, data=info)}
        )

    metadata = result.metadata
    x, y = (round(value * _FIXED_POINT) for value in metadata.dpi or (72, 72))
    resources = {
        Resource.RESOLUTION_INFO: ResoulutionInfo(x, 1, 1, y, 1, 1),
        Resource.IPTC_NAA: metadata.iptc,
        Resource.ICC_PROFILE: result.profile,
        Resource.EXIF_DATA_1: metadata.exif_block().tobytes().removeprefix(b"Exif\0\0"),
        Resource.XMP_METADATA: metadata.xmp,
    }
    PSD(
        header=FileHeader(
            version=2 if large else 1,
            channels=channels,
            height=height,
            width=width,
            depth=depth,
            color_mode=ColorMode.RGB,
        ),
        image_resources=ImageResources(
            {key: ImageResource(key=key, data=data) for key, data in resources.items() if data}
        ),
        layer_and_mask_information=section,
        image_data=ImageData(data=_plane(np.moveaxis(_on_white(result.samples), 2, 0))),
    ).write(file)
