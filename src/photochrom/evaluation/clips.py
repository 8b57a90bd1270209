"""Colour clips with their gray copies: camera moves made from photos, and real films."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from photochrom.film.motion import pixel_grid, read_at
from photochrom.film.reading import DEFAULT_FPS, Source, fraction_of
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.photo import Photo
from photochrom.photo.resample import fit, resize

_PIXELS = 120_000
_MOVE_FRAMES = 48
_REAL_FRAMES = 96
_WINDOW = 0.7
"""The share of a photo's sides that a pan shows, and at which a zoom ends."""


@dataclass(frozen=True)
class Clip:
    name: str
    kind: str
    truth: list[Pixels]
    gray: list[Pixels]
    rate: Fraction
    places: Callable[[int, int], Floats]
    """For two frames, (H, W, 2): where each pixel of the first lies in the second, or NaN."""


def camera_move(name: str, photo: Photo, zoom: bool, seed: int) -> Clip:
    """Two seconds of a diagonal pan or a zoom, with the weave and the wear of old film."""
    random, (width, height) = np.random.default_rng(seed), fit(*photo.size, _PIXELS)
    rgb = photo.part(photo.box, (round(width / _WINDOW), round(height / _WINDOW))).rgb()
    rgb = rgb if rgb.dtype == np.uint8 else (rgb >> 8).astype(np.uint8)
    size, time = np.array((width, height)), np.linspace(0, 1, _MOVE_FRAMES)
    scales = _WINDOW ** (time - 1) if zoom else np.ones_like(time)
    spare = rgb.shape[1::-1] - scales[:, None] * size
    corners = spare * (0.5 if zoom else time[:, None]) + random.normal(0, 0.4, spare.shape)
    grid = pixel_grid(height, width)

    def places(first: int, second: int) -> Floats:
        moved = (grid * scales[first] + corners[first] - corners[second]) / scales[second]
        inside = ((moved >= 0) & (moved <= size - 1)).all(-1, keepdims=True)
        return np.where(inside, moved, np.nan).astype(np.float32)

    views = (
        (grid * s + corner).astype(np.float32) for s, corner in zip(scales, corners, strict=True)
    )
    truth = [np.asarray(read_at(rgb, view), np.uint8) for view in views]
    gray = [worn(Photo(frame).gray, random) for frame in truth]
    return Clip(name, "zooms" if zoom else "pans", truth, gray, Fraction(24), places)


def worn(gray: Pixels, random: np.random.Generator) -> Pixels:
    """With grain, an exposure that varies by 4% from frame to frame, and now and then a scratch."""
    grain = 12 * cv2.GaussianBlur(random.standard_normal(gray.shape, np.float32), (0, 0), 0.6)
    frame = gray * np.float32(random.normal(1, 0.04)) + grain
    if random.random() < 0.3:
        frame[:, random.integers(gray.shape[1])] += random.choice((-90, 90))
    return np.asarray(np.rint(frame).clip(0, 255), np.uint8)


def real_clip(path: Path) -> Clip:
    """The start of a colour film. Its motion is estimated by Farnebäck's method, not by ours."""
    source = Source(path)
    with source.opened() as (_, video), closing(source.decoded()) as frames:
        size = fit(video.width, video.height, _PIXELS)
        rate = fraction_of(video.guessed_rate, DEFAULT_FPS)
        truth = [resize(rgb_of(frame), *size) for frame in islice(frames, _REAL_FRAMES)]
    gray = [Photo(frame).gray for frame in truth]

    def places(first: int, second: int) -> Floats:
        flow = cv2.calcOpticalFlowFarneback(
            gray[first], gray[second], None, 0.5, 4, 13, 3, 5, 1.1, 0
        )
        moved = flow + pixel_grid(*gray[first].shape)
        gap = cv2.blur(cv2.absdiff(truth[first], read_at(truth[second], moved)), (5, 5)).max(-1)
        return np.where(gap[..., None] < 10, moved, np.nan).astype(np.float32)

    return Clip(path.name, "real", truth, gray, rate, places)


def rgb_of(frame: av.VideoFrame) -> Pixels:
    flags = av.video.reformatter.Interpolation
    exact = flags.BILINEAR | flags.ACCURATE_RND | flags.FULL_CHR_H_INT
    return np.asarray(frame.to_ndarray(format="rgb24", interpolation=exact), np.uint8).copy()


def write_gray(path: Path, frames: list[Pixels], rate: Fraction) -> None:
    """Losslessly."""
    with av.open(str(path), "w") as container:
        height, width = frames[0].shape
        video = container.add_stream("ffv1", rate, width=width, height=height, pix_fmt="gray")
        for frame in frames:
            container.mux(
                video.encode(av.VideoFrame.from_ndarray(np.asarray(frame, np.uint8), "gray"))
            )
        container.mux(video.encode())
