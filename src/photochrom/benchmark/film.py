"""The speed and the memory of colorizing film."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from photochrom.benchmark.inputs import SAMPLE
from photochrom.benchmark.timing import peak_megabytes

_SIZE = 640, 480
_RATE = 24
_WARM_UP_SECONDS = 1


@dataclass(frozen=True)
class FilmTiming:
    seconds: int
    """The length of the film."""
    frames_a_second: float
    """From file to file, with the model already loaded."""
    peak_megabytes: float | None


def time_films(
    lengths: Sequence[int], weights: Path | None, device: str | None
) -> Iterator[FilmTiming]:
    """Each film is made in one fresh process and colorized in another."""
    for seconds in lengths:
        with tempfile.TemporaryDirectory(prefix="photochrom-") as name:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                for length in {_WARM_UP_SECONDS, seconds}:
                    process.submit(write_film, Path(name, f"{length}.mp4"), length).result()
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                yield process.submit(_time, Path(name), seconds, weights, device).result()


def write_film(path: Path, seconds: int) -> None:
    """One shot, in which the camera wanders over the sample photo, with grain."""
    photo, random = np.asarray(Image.open(SAMPLE).convert("L")), np.random.default_rng(0)
    grains = [
        cv2.blur(random.normal(0, 10, _SIZE[::-1]), (2, 2)).astype(np.int16) for _ in range(13)
    ]
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", _RATE, {"preset": "ultrafast", "crf": "27"})
        assert isinstance(video, av.VideoStream)
        video.width, video.height = _SIZE
        for number in range(seconds * _RATE):
            x, y, zoom = (1 + np.sin(number / _RATE * np.array((0.5, 0.31, 0.17)))) / 2
            scale = (0.6 + 0.2 * zoom) * photo.shape[1] / _SIZE[0]
            left, top = (x, y) * (photo.shape[::-1] - scale * np.array(_SIZE))
            view = np.array([(scale, 0, left), (0, scale, top)])
            frame = cv2.warpAffine(
                photo, view, _SIZE, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            )
            frame = cv2.add(frame, grains[number % len(grains)], dtype=cv2.CV_8U)
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.asarray(frame, "u1"), "gray")))
        container.mux(video.encode())


def _time(folder: Path, seconds: int, weights: Path | None, device: str | None) -> FilmTiming:
    from photochrom.film.film import Film
    from photochrom.session import Colorizer

    colorizer = Colorizer(weights, device)
    Film(folder / f"{_WARM_UP_SECONDS}.mp4").colorize(folder / "warm-up.mp4", colorizer)
    start = time.perf_counter()
    Film(folder / f"{seconds}.mp4").colorize(folder / "color.mp4", colorizer)
    speed = seconds * _RATE / (time.perf_counter() - start)
    return FilmTiming(seconds, speed, peak_megabytes(of_children=False))
