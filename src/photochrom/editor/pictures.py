"""Previews, as the page gets them."""

import io

import numpy as np
import simplejpeg
from PIL import Image

from photochrom.photo.color import Pixels, to_unit
from photochrom.photo.resample import Box
from photochrom.result import Result

_LOSSLESS_PIXELS = 500_000
"""A closer view than this is sent as PNG, so that single pixels are those of the export."""
_SQUARES_ACROSS = 64


def encoded(result: Result, pixels: int, box: Box | None) -> tuple[bytes, str]:
    """All of a result or a box of it, and its media type."""
    rgb = result.preview(pixels, box)
    if result.photo.alpha is not None:
        rgb = _on_checkerboard(rgb, result, box or result.photo.box)
    if box is None or box.area >= _LOSSLESS_PIXELS:
        return simplejpeg.encode_jpeg(rgb, 93, colorsubsampling="444"), "image/jpeg"
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "PNG", compress_level=1)
    return file.getvalue(), "image/png"


def _on_checkerboard(rgb: Pixels, result: Result, box: Box) -> Pixels:
    height, width = rgb.shape[:2]
    alpha = result.photo.part(box, (width, height)).alpha
    assert alpha is not None
    side = max(result.size) / _SQUARES_ACROSS
    columns = np.linspace(box.left, box.right, width, endpoint=False) // side
    rows = np.linspace(box.top, box.bottom, height, endpoint=False) // side
    board = (102 + 51 * ((rows[:, None] + columns) % 2)).astype(np.float32)[..., None]
    return np.asarray(np.rint(board + (rgb - board) * to_unit(alpha)[..., None]), np.uint8)
