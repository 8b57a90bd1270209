"""Protocols for what people scan: pages of prints, negatives and faded colour."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from photochrom.evaluation.cases import Case, Trial
from photochrom.evaluation.measures import delta_e, lab
from photochrom.photo.color import Floats, Pixels, to_unit
from photochrom.photo.finding import find_photos
from photochrom.photo.photo import Photo
from photochrom.photo.prints import Print
from photochrom.photo.reading import read_photo
from photochrom.photo.resample import resize
from photochrom.training.scans.fading import MODELS
from photochrom.training.scans.pages import LAYOUTS, Page

_PAGE_SIZES = {"mount": (520, 680), "table": (800, 600), "stereo": (1000, 500)}
_FOUND = 0.9
"""The least intersection over union of a print that counts as found."""
_CLOSE = 2.5
_NOISE = 0.008


def pages(case: Case) -> Iterator[Trial]:
    """A made page of gray prints from the case's folder. The layouts take turns."""
    chance, layout = case.random(), LAYOUTS[case.number % len(LAYOUTS)]
    paths = _photos_in(case.path.parent)

    def photo() -> Floats:
        return to_unit(Photo(read_photo(paths[chance.integers(len(paths))]).gray).rgb())

    page = Page(layout, _PAGE_SIZES.get(layout, (1500, 1100)), photo, chance)
    scan = Photo(_bytes(page.rgb))
    session = case.colorizer.open(scan)
    result = Photo(session.colorize()[0].to_array())
    found = [one.mask(scan.box, scan.size) > 0 for one in session.prints]
    places = [Print.of(one.corners, one.outline) for one in page.prints]
    truth = [one.mask(scan.box, scan.size) > 0 for one in places]
    moved = delta_e(*(lab(one.pixels[~np.any(truth, 0)]) for one in (result, scan)))
    yield Trial("page", {"delta_e": moved, "most_moved": moved}, result.pixels)
    for index, (placed, place, mask) in enumerate(zip(page.prints, places, truth, strict=True)):
        overlap = max(((one & mask).sum() / (one | mask).sum() for one in found), default=0)
        ours = place.straightened(result).pixels
        if layout == "stereo" and index:  # it should match the left half, and not itself alone
            yield Trial("right halves", {"found": float(overlap > _FOUND)})
            continue
        # An oval print comes with the corners of its mount.
        alone = _bytes(placed.picture) if len(place.polygon) == 4 else place.straightened(scan)
        expected = case.colorizer.open(alone, whole=True).colorize()[0].to_array()
        expected = resize(expected, *place.size)
        inside = place.lifted(mask.astype(np.uint8), scan.box, place.size) > 0
        apart = _chroma_error(ours[inside], expected[inside])
        scores = {"found": overlap > _FOUND, "close": overlap > _FOUND and apart <= _CLOSE}
        yield Trial("prints", {"delta_e": apart} | {k: float(v) for k, v in scores.items()})


def alarms(case: Case) -> Iterator[Trial]:
    """Whether an ordinary photo is taken for a page or a negative. Gray photos will do."""
    session = case.colorizer.open(Photo(case.original).gray)
    yield Trial(
        "ordinary photo",
        {
            "taken_for_page": float(bool(session.prints)),
            "cut_in_pieces": float(len(session.prints) > 1),
            "taken_for_negative": float(bool(session.notes)),
        },
    )


def negatives(case: Case) -> Iterator[Trial]:
    noticed = case.colorizer.open(np.invert(Photo(case.original).gray)).condition == "negative"
    yield Trial("negative", {"noticed": float(noticed)})


def fading(case: Case) -> Iterator[Trial]:
    """The models of fading take turns. The scan is clipped, and has noise."""
    chance, truth = case.random(), case.original
    name, fade = list(MODELS.items())[case.number % len(MODELS)]
    faded = fade(to_unit(truth).reshape(1, -1, 3), chance).reshape(truth.shape)
    scan = _bytes(faded + chance.normal(0, _NOISE, faded.shape))
    session = case.colorizer.open(scan, restore=True)
    restored = session.colorize()[0].to_array()
    colorized = case.colorizer.open(Photo(scan).gray).colorize()[0].to_array()
    values = {
        "delta_e": _chroma_error(restored, truth),
        "colorized": _chroma_error(colorized, truth),
        "noticed": float(session.condition == "faded"),
    }
    yield Trial(f"faded {name}", values, restored)
    sound = case.colorizer.open(truth, restore=True).colorize()[0].to_array()
    moved = delta_e(lab(sound), lab(truth))
    yield Trial("not faded", {"delta_e": moved, "most_moved": moved, "kept": float(moved <= 2)})


@cache
def _photos_in(folder: Path) -> list[Path]:
    return [path for path, problem in find_photos(folder) if not problem]


def _bytes(rgb: Floats) -> Pixels:
    return np.asarray(np.rint(255 * rgb.clip(0, 1)), np.uint8)


def _chroma_error(rgb: Pixels, truth: Pixels) -> float:
    """ΔE, with the result's ab put on the true lightness."""
    ours, true = lab(rgb), lab(truth)
    ours[..., 0] = true[..., 0]
    return delta_e(ours, true)
