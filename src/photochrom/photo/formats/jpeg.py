"""JPEG."""

import struct
from typing import BinaryIO

import simplejpeg
from PIL import JpegImagePlugin

from photochrom.errors import PhotoError
from photochrom.photo.formats import pillow
from photochrom.photo.formats.raster import Raster, check_header

_LONGEST_SEGMENT = 65_500
_DAMAGE = ("premature end", "bad huffman", "bad arithmetic", "instead of rst")


def read_jpeg(file: BinaryIO, page: int) -> Raster:
    image = JpegImagePlugin.JpegImageFile(file)
    check_header(*image.size, file, 512)  # an 8x8 block takes at least a bit
    # Pillow fills missing or broken data with gray and says nothing, so ask a strict decoder.
    file.seek(0)
    try:
        space = "CMYK" if image.mode == "CMYK" else "GRAY"
        simplejpeg.decode_jpeg(file.read(), space, min_width=1, min_height=1, strict=True)
    except ValueError as error:
        if any(sign in str(error).lower() for sign in _DAMAGE):
            raise PhotoError(f"the JPEG is truncated or damaged ({error})") from error
    return pillow.from_image(image)


def write_jpeg(file: BinaryIO, raster: Raster) -> None:
    metadata = raster.metadata
    if max(len(metadata.xmp), len(metadata.iptc) + 30) > _LONGEST_SEGMENT:
        raise PhotoError("its metadata is too large for JPEG; save it as TIFF or PNG")
    extra = b""
    if iptc := metadata.iptc:
        resource = b"8BIM" + struct.pack(">HHI", pillow.IPTC_RESOURCE, 0, len(iptc))
        segment = b"Photoshop 3.0\0" + resource + iptc + bytes(len(iptc) % 2)
        extra = b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment
    comment = "\n".join(
        text if name == "Comment" else f"{name}: {text}" for name, text in metadata.comments.items()
    )
    pillow.save(
        file,
        raster,
        "JPEG",
        quality=95,
        subsampling="4:4:4",
        dpi=metadata.dpi or (0, 0),
        comment=comment.encode()[:_LONGEST_SEGMENT],
        extra=extra,
    )
