"""Any picture that a user has, to a `Photo`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from photochrom.errors import DamagedError, PhotoError
from photochrom.photo import formats, profiles
from photochrom.photo.color import Pixels, to_unit
from photochrom.photo.formats import pillow
from photochrom.photo.formats.raster import CHANNELS, Raster, check_pixels, gray_or_rgb, widen
from photochrom.photo.metadata.geometry import Turn
from photochrom.photo.photo import Photo
from photochrom.photo.resample import strips

Picture = str | os.PathLike[str] | Image.Image | NDArray[Any] | Photo
"""A path, a PIL image, or an array: (H, W) or (H, W, 1 to 4) in RGB order, floats in 0..1."""


def read_photo(picture: Picture, page: int = 0) -> Photo:
    """`page` counts the pages of a TIFF or a PDF from 0."""
    if isinstance(picture, Photo):
        return picture
    if isinstance(picture, str | os.PathLike):
        with _opened(Path(picture)) as file:
            return replace(decode(file, page), path=Path(picture).resolve())
    with _explained("the image"):
        if isinstance(picture, Image.Image):
            name = getattr(picture, "filename", "")
            photo = _develop(pillow.from_memory(picture))
            return replace(photo, path=Path(name).resolve() if name else None)
        return _develop(_from_array(picture))


def decode(file: BinaryIO, page: int = 0, as_tiff: bool = False) -> Photo:
    """`as_tiff` takes a raw file for the TIFF that it is built on, which gives its preview."""
    kind = formats.WRITTEN["tif"] if as_tiff else _identify(file)
    if page < 0 or (page > 0 and not kind.paged):
        raise PhotoError(f"it has no page {page}; pages are numbered from 0")
    with _explained(f"the {kind.name} file"):
        return _develop(kind.read(file, page))


def count_pages(path: Path) -> int:
    with _opened(path) as file:
        return pages_in(file)


def pages_in(file: BinaryIO) -> int:
    kind = _identify(file)
    with _explained(f"the {kind.name} file"):
        return max(kind.count_pages(file), 1)


def _identify(file: BinaryIO) -> formats.Format:
    if kind := formats.identify(file):
        return kind
    if not file.read(1):
        raise DamagedError("the file is empty")
    names = dict.fromkeys(kind.name for kind in formats.FORMATS if kind.module)
    raise PhotoError(f"not a picture in {', '.join(names)}")


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """Puts the file's name before any complaint."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise PhotoError(f"{path}: {error.strerror}") from error
    except PhotoError as error:
        raise type(error)(f"{path}: {error}") from error


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except PhotoError:
        raise
    except MemoryError as error:
        raise PhotoError(f"there is not enough memory for {what}") from error
    except NotImplementedError as error:
        raise PhotoError(f"{what} is of a kind that is not read ({error})") from error
    except Exception as error:  # on bad data the decoders raise every kind there is
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DamagedError(f"{what} is truncated or damaged ({cause})") from error


def _from_array(array: NDArray[Any]) -> Raster:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "buif":
        raise PhotoError("a picture must be a path, a PIL image or a NumPy array of numbers")
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise PhotoError(f"an array must be (H, W) or (H, W, 1 to 4), not {array.shape}")
    check_pixels(array.shape[1], array.shape[0])
    samples = widen(array.copy(), 1 if array.dtype == bool else 8 * array.itemsize)
    return Raster(samples, gray_or_rgb(samples))


def _develop(raster: Raster) -> Photo:
    turn = Turn(raster.orientation)
    samples = np.atleast_3d(raster.samples)
    samples = samples if raster.upright else _turned(samples, turn)
    colors = CHANNELS[raster.space]
    alpha = np.ascontiguousarray(samples[..., colors]) if samples.shape[2] > colors else None
    if alpha is not None and alpha.min() == np.iinfo(alpha.dtype).max:
        alpha = None
    pixels = np.ascontiguousarray(samples[..., 0] if colors == 1 else samples[..., :colors])
    pixels = profiles.to_sdr(pixels, raster.transfer)
    metadata = raster.metadata.turned(turn, (pixels.shape[1], pixels.shape[0]))

    # Viewers ignore a profile of the wrong kind, save that an RGB one still gives gray its curve.
    fitting = ("gray", "rgb") if raster.space == "gray" else (raster.space,)
    profile = raster.profile
    if not profile or profiles.space_of(profile) not in fitting:
        profile = None
    # An RGB photo keeps its profile, if colours can be converted to it as well as from it.
    one_way = profile is not None and profiles.is_one_way(profile)
    if profile and not one_way and profiles.space_of(profile) == "rgb":
        profile = None if profiles.is_srgb(profile) else profile
    if raster.space == "rgb" and not one_way:
        return Photo(pixels, alpha, profile, metadata)
    if raster.space != "gray":
        pixels = _to_srgb(pixels, raster.space, profile)
    elif profile:
        ramp = np.arange(np.iinfo(pixels.dtype).max + 1, dtype=pixels.dtype)[None]
        ramp = ramp if profiles.space_of(profile) == "gray" else np.dstack([ramp] * 3)
        pixels = profiles.convert(ramp, profile, profiles.srgb())[0, :, 1][pixels]
    return Photo(pixels, alpha, None, metadata)


def _turned(samples: Pixels, turn: Turn) -> Pixels:
    if turn.transposes:
        samples = samples.swapaxes(0, 1)
    return samples[:: -1 if turn.mirrors_y else 1, :: -1 if turn.mirrors_x else 1]


def _to_srgb(pixels: Pixels, space: str, profile: bytes | None) -> Pixels:
    if profile:
        return profiles.convert(pixels, profile, profiles.srgb())
    white = np.iinfo(pixels.dtype).max
    rgb: Pixels = np.empty_like(pixels[..., :3])
    for box in strips(pixels.shape[1], pixels.shape[0], 1_000_000):
        values = to_unit(pixels[box.slices])
        if space == "lab":
            lab = (values - (0, *[(white // 2 + 1) / white] * 2)) * (100, 255, 255)
            unit = cv2.cvtColor(lab.astype(np.float32), cv2.COLOR_Lab2RGB)
        else:
            unit = (1 - values[..., :3]) * (1 - values[..., 3:])
        rgb[box.slices] = np.rint(unit * white)
    return rgb
