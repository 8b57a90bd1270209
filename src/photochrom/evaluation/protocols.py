"""The experiments. Each gives, for one case, rows of measures and the pictures behind them."""

from collections.abc import Callable, Iterator
from itertools import combinations

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from photochrom.controls.hint import Hint
from photochrom.evaluation import measures
from photochrom.evaluation.cases import SIDE, Case, Trial, square
from photochrom.evaluation.measures import compare, delta_e, lab
from photochrom.evaluation.shoebox import alarms, fading, negatives, pages
from photochrom.evaluation.steering import leak
from photochrom.photo import color
from photochrom.photo.color import Pixels
from photochrom.photo.painting import Layer, paint
from photochrom.photo.photo import Photo
from photochrom.photo.resample import fit, resize
from photochrom.training.ageing import aged
from photochrom.training.phrases import nearest_word

_HUES = {"red": 0, "green": 120, "blue": 240, "yellow": 60, "purple": 300}
_ABSENT_A_PHOTO = 3
_SMALL = 0.05


def _scored(row: str, picture: Pixels, case: Case, realism: bool = False, **more: float) -> Trial:
    return Trial(row, compare(picture, case.truth, case.true_lab) | more, picture, realism)


def automatic(case: Case) -> Iterator[Trial]:
    yield _scored("gray", case.gray.rgb(), case, realism=True)
    truth = {
        "colorfulness": measures.colorfulness(case.truth),
        "variety": measures.variety(case.true_lab),
    }
    yield Trial("truth", truth, case.truth, realism=True)
    yield _scored("best guess", case.best, case, realism=True)


def variants(case: Case) -> Iterator[Trial]:
    sampled = [
        result.to_array() for result in case.session.colorize(variants=4, seed=case.number)[1:]
    ]
    apart = np.mean([measures.distance_apart(*pair) for pair in combinations(map(lab, sampled), 2)])
    yield _scored("a sampled variant", sampled[case.number % 3], case, True, apart=float(apart))


def hints(case: Case) -> Iterator[Trial]:
    """iColoriT's protocol: random cells of 2x2 pixels, each with its mean true colour."""
    for count in (10, 100):
        points = []
        for cell in case.random().choice((SIDE // 2) ** 2, count, replace=False).tolist():
            y, x = (2 * place for place in divmod(cell, SIDE // 2))
            mean = case.truth[y : y + 2, x : x + 2].mean((0, 1)).round().astype(np.uint8)
            points.append(Hint(x + 0.5, y + 0.5, f"#{mean.tobytes().hex()}"))
        yield _scored(f"{count} hints", case.session.colorize(hints=points)[0].to_array(), case)


def reconstruction(case: Case) -> Iterator[Trial]:
    scene = case.colorizer.model.encode(case.gray)
    for row, source in (("own tokens", case.truth), ("another's tokens", square(case.other))):
        layer = Layer(scene.box, scene.reconstruct(color.split(color.to_unit(source))[1]))
        yield _scored(row, paint(case.gray, scene.box, [layer], None), case)


def robustness(case: Case) -> Iterator[Trial]:
    """Only chroma is compared: each result's ab is put on the true lightness."""
    torch.manual_seed(case.number)
    linear = torch.from_numpy(color.decode_srgb(color.to_unit(case.truth))).movedim(-1, 0)[None]
    lightness = aged(linear, torch.ones(1, 1, 1, 1))[0, 0].numpy()
    scan = np.rint(255 * color.lightness_to_gray(lightness)).astype(np.uint8)
    worn = case.colorizer.open(scan).colorize()[0].to_array()
    half = case.colorizer.open(square(case.gray.pixels, SIDE // 2)).colorize()[0].to_array()
    worn_lab, half_lab, best_lab = (
        np.dstack([case.true_lab[..., 0], lab(picture)[..., 1:]])
        for picture in (worn, square(half), case.best)
    )
    loss = delta_e(worn_lab, case.true_lab) - delta_e(best_lab, case.true_lab)
    yield Trial(
        "aged copy", {"delta_e_change": loss, "colorfulness": measures.colorfulness(worn)}, worn
    )
    yield Trial("half-size copy", {"delta_e_from_full": delta_e(half_lab, best_lab)})


def steadiness(case: Case) -> Iterator[Trial]:
    """At the photo's own size, with 4 pixels cut from its top and left. Gray photos will do."""
    gray = Photo(case.original).gray
    whole, cut = (
        case.colorizer.open(part).colorize()[0].to_array() for part in (gray, gray[4:, 4:].copy())
    )
    size = fit(cut.shape[1], cut.shape[0], 250_000)
    change = lab(resize(whole[4:, 4:], *size)) - lab(resize(cut, *size))
    moved = float((np.linalg.norm(change[..., 1:], axis=-1) > 10).mean())
    yield Trial("cropped by 4 pixels", {"moved": moved, "most_moved": moved})


def framing(case: Case) -> Iterator[Trial]:
    """The same photo on a white mount, and in the middle of a frame three times as wide."""
    gray, rim = case.gray.pixels, SIDE // 8
    for row, framed, top, left in (
        ("on a mount", np.pad(gray, rim, constant_values=235), rim, rim),
        ("in a wide frame", np.pad(gray, ((0, 0), (SIDE, SIDE)), "symmetric"), 0, SIDE),
    ):
        whole = case.colorizer.open(framed).colorize()[0].to_array()
        part = whole[top : top + SIDE, left : left + SIDE]
        yield Trial(row, {"delta_e_from_full": delta_e(lab(part), lab(case.best))}, part)


def faults(case: Case) -> Iterator[Trial]:
    """Blotches, drifts and skin. Skin is what the probe calls so, where the truth could be."""
    ours, true = lab(case.best), case.true_lab
    blotches = {"blotchiness": measures.blotchiness(ours, true)}
    yield Trial("drift, best guess", measures.drifts(ours) | blotches)
    yield Trial("drift, truth", measures.drifts(true))
    scene = case.colorizer.model.encode(case.gray)
    cells = scene.materials["skin"]
    (chroma, hue), (true_chroma, true_hue) = measures.polar(ours), measures.polar(true)
    skin = (resize(scene.enlarge(cells), SIDE, SIDE) > 0.6) & (true_chroma > 8) & (true_hue < 90)
    if skin.sum() < 50:
        return
    tone = np.digitize(np.median(true[skin, 0]), (40, 58))
    values = {
        "gray": float((chroma[skin] < 6).mean()),
        "chroma_change": float(np.median((chroma - true_chroma)[skin])),
        "hue_change": float(np.median((hue - true_hue + 180)[skin] % 360 - 180)),
    }
    yield Trial(f"skin, {('dark', 'middle', 'light')[tone]}", values)


def reference(case: Case) -> Iterator[Trial]:
    margin = SIDE // 10
    crop = case.truth[margin:-margin, margin:-margin][:, ::-1]
    before = compare(case.best, case.truth, case.true_lab)
    for row, picture in (("mirrored crop", crop), ("unrelated reference", case.other)):
        trial = _scored(row, case.session.colorize(reference=picture)[0].to_array(), case)
        for name in ("psnr", "delta_e"):
            trial.values[f"{name}_change"] = trial.values[name] - before[name]
        yield trial


def text(case: Case) -> Iterator[Trial]:
    """An object is all the outlines of its class in the photo. The colours take turns."""
    if case.annotation is None or not any(case.annotation.outlines.values()):
        return
    midtones = (case.true_lab[..., 0] >= 20) & (case.true_lab[..., 0] <= 85)
    for turn, (name, polygons) in enumerate(case.annotation.outlines.items(), case.number):
        inside = case.outline(polygons)
        if name == "person" or inside.mean() <= 0.01 or not (inside & midtones).any():
            continue
        word, hue = list(_HUES.items())[turn % len(_HUES)]
        picture = case.session.colorize(text=f"{word} {name}")[0].to_array()
        obeys = _has_hue(picture, hue) & midtones
        spilled = obeys & ~inside & ~_has_hue(case.best, hue)
        obedience = obeys[inside & midtones].mean()
        yield Trial(
            "text", {"obedience": obedience, "spill": spilled.sum() / inside.sum()}, picture
        )
    for name in case.random().permutation(case.absent)[:_ABSENT_A_PHOTO]:
        painted = bool(case.session.colorize(text=f"red {name}")[0].hints)
        yield Trial("text, absent object", {"painted": float(painted)})


def objects(case: Case) -> Iterator[Trial]:
    """MMC, without text and with the five largest things in their nearest basic colour.

    With the same colour words shuffled among the things, only what the words add is lost.
    """
    if case.annotation is None:
        return
    boxed = [(thing, case.boxed(thing)) for thing in case.annotation.things]
    boxed = sorted((pair for pair in boxed if pair[1].any()), key=lambda pair: -pair[1].sum())
    small = np.any([box for _, box in boxed if box.mean() < _SMALL], 0)
    words = []
    for thing, box in boxed[:5]:
        inside = case.outline(thing.polygons)
        mean = case.truth[inside if inside.any() else box].mean(0) / 255
        words.append(nearest_word(mean))
    said, shuffled = (
        ", ".join(f"a {word} {thing.name}" for word, (thing, _) in zip(order, boxed, strict=False))
        for order in (words, case.random().permutation(words))
    )
    colorize = case.session.colorize
    for row, picture in (
        ("whole frame", case.best),
        ("objects", colorize(objects=True)[0].to_array()),
        ("described, as hints", colorize(text=said)[0].to_array()),
        ("described, objects", colorize(text=said, objects=True)[0].to_array()),
        ("shuffled words, objects", colorize(text=shuffled, objects=True)[0].to_array()),
    ):
        trial = _scored(row, picture, case)
        if small.any():
            trial.values["small_delta_e"] = delta_e(lab(picture)[small], case.true_lab[small])
        yield trial


def _has_hue(rgb: Pixels, hue: float) -> NDArray[np.bool_]:
    off = cv2.cvtColor(color.to_unit(rgb), cv2.COLOR_RGB2HSV)[..., 0] - hue
    vivid = np.linalg.norm(lab(rgb)[..., 1:], axis=-1) > 15
    return np.asarray(vivid & (np.abs((off + 180) % 360 - 180) <= 30))


PROTOCOLS: dict[str, Callable[[Case], Iterator[Trial]]] = {
    protocol.__name__: protocol
    for protocol in (
        automatic,
        variants,
        hints,
        reconstruction,
        robustness,
        steadiness,
        framing,
        faults,
        reference,
        leak,
        text,
        objects,
        pages,
        alarms,
        negatives,
        fading,
    )
}
