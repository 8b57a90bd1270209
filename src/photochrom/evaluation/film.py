"""Measuring colorized film against its truth, and against frames colorized one by one."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from photochrom.errors import PhotoError
from photochrom.evaluation.clips import Clip, camera_move, real_clip, rgb_of, write_gray
from photochrom.evaluation.measures import colorfulness, delta_e, lab
from photochrom.film.film import Film
from photochrom.film.motion import read_at
from photochrom.film.names import is_film
from photochrom.film.reading import Source
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.finding import find_photos
from photochrom.photo.photo import Photo
from photochrom.photo.reading import read_photo
from photochrom.photo.resample import resize

if TYPE_CHECKING:
    from photochrom.session import Colorizer

PAIRS = 8
"""Of neighbouring frames in each clip, which are also colorized one by one."""
_TILE = 160, 120
Rows = dict[str, dict[str, float]]


def flicker(first: Pixels, second: Pixels, places: Floats) -> float:
    """Mean distance in CIELAB ab between two aligned frames, each blurred by a sigma of 2.

    It is NaN if less than half of them can be aligned, as across a cut.
    """
    ours, theirs = (
        cv2.GaussianBlur(lab(rgb)[..., 1:].copy(), (0, 0), 2) for rgb in (first, second)
    )
    known = np.isfinite(places).all(-1)
    gaps = np.linalg.norm(ours - read_at(theirs, np.nan_to_num(places)), axis=-1)
    return float(gaps[known].mean()) if known.mean() > 0.5 else np.nan


def colorized(colorizer: "Colorizer", clip: Clip) -> list[Pixels]:
    """From file to file, as a user would, with the lossless codec."""
    with tempfile.TemporaryDirectory(prefix="photochrom-") as folder:
        source, output = Path(folder, "gray.mkv"), Path(folder, "color.mkv")
        write_gray(source, clip.gray, clip.rate)
        Film(source).colorize(output, colorizer, codec="ffv1")
        return [rgb_of(frame) for frame in Source(output).decoded()]


def sampled_pairs(clip: Clip) -> list[int]:
    """The first frame of each, spread by the golden ratio so as not to fall in step with keys."""
    return sorted({int((n * 0.618034 + 0.3) % 1 * (len(clip.gray) - 1)) for n in range(PAIRS)})


def single_frames(colorizer: "Colorizer", clip: Clip) -> dict[int, Pixels]:
    from photochrom.session import Session

    numbers = {first + step for first in sampled_pairs(clip) for step in (0, 1)}
    return {n: Session(colorizer, Photo(clip.gray[n])).colorize()[0].to_array() for n in numbers}


def measure(clip: Clip, film: list[Pixels], singles: dict[int, Pixels]) -> Rows:
    """All three are measured on the same frames. ΔE leaves out the lightness, and its grain."""
    places = {first: clip.places(first, first + 1) for first in sampled_pairs(clip)}
    rows: Rows = {}
    for way, frames in (("single", singles), ("film", film), ("truth", clip.truth)):
        pairs = [(lab(frames[n]), lab(clip.truth[n])) for n in places]
        flickers = [flicker(frames[n], frames[n + 1], places[n]) for n in places]
        rows[way] = {
            "flicker": float(np.nanmean(flickers)),
            "colorfulness": float(np.mean([colorfulness(frames[n]) for n in places])),
            "delta_e": float(
                np.mean([delta_e(np.dstack([t[..., 0], o[..., 1:]]), t) for o, t in pairs])
            ),
        }
        # Slow change is no flicker, but a coat that changes its colour in a second is a fault too.
        if clip.kind != "real":
            early, late = min(places), sorted(places)[len(places) // 2]
            rows[way]["drift"] = flicker(frames[late], frames[early], clip.places(late, early))
    return rows


def strip(clip: Clip, film: list[Pixels], singles: dict[int, Pixels]) -> Pixels:
    """Frames of the film and one by one, each row ending in the middle line through time."""
    numbers = sampled_pairs(clip)
    rows = []
    for frames, whole in ((film, film), (singles, clip.truth)):
        tiles = [resize(frames[n], *_TILE) for n in numbers]
        tiles += [np.zeros_like(tiles[0])] * (PAIRS - len(tiles))
        through_time = np.stack([frame[len(frame) // 2] for frame in whole])
        rows.append(np.hstack([*tiles, resize(through_time, 2 * _TILE[0], _TILE[1])]))
    return np.vstack(rows)


def clips_in(folder: Path, limit: int | None) -> Iterator[Clip]:
    """Its photos give pans and zooms in turn; `limit` counts those. Its films are turned gray."""
    photos = [path for path, problem in find_photos(folder) if not (problem or is_film(path))]
    for index, path in enumerate(photos[:limit]):
        yield camera_move(path.name, read_photo(path), zoom=index % 2 == 1, seed=index)
    yield from (real_clip(path) for path in sorted(folder.rglob("*")) if is_film(path))


def evaluate_film(
    colorizer: "Colorizer", folder: Path, limit: int | None
) -> tuple[dict[str, Rows], Image.Image]:
    """The measures of each clip and the means of each kind, and a contact sheet."""
    each: dict[str, Rows] = {}
    kinds, strips = defaultdict(list), []
    for clip in tqdm(clips_in(folder, limit), unit="clip", disable=None):
        film, singles = colorized(colorizer, clip), single_frames(colorizer, clip)
        each[clip.name] = measure(clip, film, singles)
        kinds[f"all {clip.kind}"].append(each[clip.name])
        strips.append(strip(clip, film, singles))
    if not each:
        raise PhotoError(f"{folder} holds no photos or films")
    for kind, rows in kinds.items():
        each[kind] = {
            way: {name: float(np.nanmean([row[way][name] for row in rows])) for name in values}
            for way, values in rows[0].items()
        }
    return each, Image.fromarray(np.vstack(strips[:40]))


def table(measures: dict[str, Rows]) -> str:
    """Each cell holds single frames, the film, and the second over the first."""
    names = "flicker", "colorfulness", "delta_e", "drift"
    lines = [f"{'single, film, ratio':<24}" + "".join(f"{name:>21}" for name in names)]
    for clip, rows in measures.items():
        pairs = ((rows["single"][n], rows["film"][n]) for n in names if n in rows["film"])
        cells = (f"{a:9.2f}{b:6.2f}{b / max(a, 1e-9):6.2f}" for a, b in pairs)
        lines.append(f"{clip[:23]:<24}" + "".join(cells))
    return "\n".join(lines)
