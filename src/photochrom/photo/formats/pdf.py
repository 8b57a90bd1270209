"""The scanned pages of a PDF, at the scan's own resolution, through PDFium."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw as api

from photochrom.errors import PhotoError
from photochrom.photo.color import Pixels
from photochrom.photo.formats.raster import Raster, check_pixels, gray_or_rgb
from photochrom.photo.metadata import Metadata
from photochrom.photo.metadata.geometry import Turn

_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents
_POINTS_AN_INCH = 72
_TEXTS = {"Title": "Title", "Author": "Author", "Subject": "Description", "Keywords": "Keywords"}


@contextmanager
def _opened(file: BinaryIO) -> Iterator[pdfium.PdfDocument]:
    with _LOCK:
        try:
            document = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            if error.err_code in (api.FPDF_ERR_PASSWORD, api.FPDF_ERR_SECURITY):
                raise PhotoError("the PDF is locked; save a copy without its password") from error
            raise
        try:
            yield document
        finally:
            document.close()


def count_pages(file: BinaryIO) -> int:
    with _opened(file) as document:
        return len(document)


def read_pdf(file: BinaryIO, page: int) -> Raster:
    with _opened(file) as document:
        if page >= len(document):
            raise PhotoError(f"it has {len(document)} page(s), numbered from 0, so no page {page}")
        info = document.get_metadata_dict(skip_empty=True)
        raster = _read_page(document[page])
    comments = {ours: info[theirs] for theirs, ours in _TEXTS.items() if theirs in info}
    return replace(raster, metadata=replace(raster.metadata, comments=comments))


def _placement(image: pdfium.PdfImage) -> pdfium.PdfMatrix:
    """From the image's unit square to the page, through the forms that hold it."""
    matrix, holder = image.get_matrix(), image.container
    while holder is not None:
        matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
    return matrix


def _is_visible_text(part: pdfium.PdfObject) -> bool:
    """Text recognition lays invisible text over a scan."""
    return bool(
        part.type == api.FPDF_PAGEOBJ_TEXT
        and api.FPDFTextObj_GetTextRenderMode(part) != api.FPDF_TEXTRENDERMODE_INVISIBLE
    )


def _read_page(page: pdfium.PdfPage) -> Raster:
    parts = list(page.get_objects())
    images = [part for part in parts if part.type == api.FPDF_PAGEOBJ_IMAGE]
    covered = sum(abs(m.a * m.d - m.b * m.c) for m in map(_placement, images))
    mostly_text = covered < math.prod(page.get_size()) / 2 and any(map(_is_visible_text, parts))
    if not covered or mostly_text:
        raise PhotoError("this page of the PDF is text or drawing, not a scan")

    image = max(images, key=lambda image: math.prod(image.get_px_size()))
    width, height = image.get_px_size()
    check_pixels(width, height)
    place = _placement(image)
    dpi = (
        _POINTS_AN_INCH * width / math.hypot(place.a, place.b),
        _POINTS_AN_INCH * height / math.hypot(place.c, place.d),
    )
    orientation = _orientation(place, page.get_rotation())
    if len(images) == 1 and orientation and _shows_whole(page, image):
        samples = _samples(image.get_bitmap())
        return Raster(samples, gray_or_rgb(samples), Metadata(dpi=dpi), orientation=orientation)

    # A scan in strips or layers, or one that is cropped or straightened, has to be drawn.
    scale = max(dpi) / _POINTS_AN_INCH
    # PDFium rounds the size up, so a rounding error would add a pixel and blur the rest.
    scale *= 1 - 1e-6
    check_pixels(*(math.ceil(side * scale) for side in page.get_size()))
    samples = _samples(page.render(scale, draw_annots=False, may_draw_forms=False))
    return Raster(samples, gray_or_rgb(samples), Metadata(dpi=(max(dpi), max(dpi))))


def _orientation(place: pdfium.PdfMatrix, rotation: int) -> int | None:
    """EXIF's number for the way that the image is shown, or None if it lies askew."""
    shown = pdfium.PdfMatrix(*place.get()).rotate(rotation)
    # Where the image's rows and columns run, with y downwards. A PDF's y runs upwards.
    axes = np.array([[shown.a, -shown.b], [-shown.c, shown.d]])
    axes /= np.abs(axes).max(1, keepdims=True)
    for orientation in range(1, 9):
        turn = Turn(orientation)
        if np.allclose(axes, [turn.centred([*unit], (0, 0)) for unit in np.eye(2)], atol=1e-4):
            return orientation
    return None


def _shows_whole(page: pdfium.PdfPage, image: pdfium.PdfImage) -> bool:
    """Whether the page shows all of the image's pixels as they are stored."""
    left, bottom, right, top = _placement(image).on_rect(0, 0, 1, 1)
    visible = page.get_bbox()
    overhang = max(visible[0] - left, visible[1] - bottom, right - visible[2], top - visible[3])
    stencil = image.get_metadata().colorspace == api.FPDF_COLORSPACE_UNKNOWN
    return bool(overhang <= 1 and not stencil)


def _samples(bitmap: pdfium.PdfBitmap) -> Pixels:
    stored = np.atleast_3d(bitmap.to_numpy())  # gray, or blue, green, red and perhaps a fourth
    samples: Pixels = stored[..., 2::-1].copy()
    return samples
