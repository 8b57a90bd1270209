"""Running protocols over a folder, and summing them up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from tqdm import tqdm

from photochrom.errors import PhotoError
from photochrom.evaluation.cases import Annotation, Case, Trial
from photochrom.evaluation.protocols import PROTOCOLS
from photochrom.evaluation.realism import Judge, frechet_distance
from photochrom.evaluation.sheets import contact_sheet
from photochrom.photo.color import Pixels
from photochrom.photo.finding import find_photos
from photochrom.session import Colorizer

_SHEET_ROWS = 12
_COLUMNS = ("count", "psnr", "ssim", "delta_e", "colorfulness", "detail", "variety", "frechet")
_SUMMARIES = dict.fromkeys(("spill", "leak", "changed"), np.median) | {"most_moved": np.max}
"""The other measures are averaged."""


@dataclass(frozen=True)
class Report:
    rows: dict[str, dict[str, float]]
    sheet: Image.Image

    def table(self) -> str:
        """The common measures in columns, and after them any that only a few rows have."""
        lines = [" " * 20 + "".join(f"{name:>{len(name) + 3}}" for name in _COLUMNS)]
        for row, values in self.rows.items():
            cells = (
                f"{values[n]:{len(n) + 3}.3g}" if n in values else " " * (len(n) + 3)
                for n in _COLUMNS
            )
            others = (f"  {n} {value:.3g}" for n, value in values.items() if n not in _COLUMNS)
            lines.append(f"{row:<20}{''.join(cells)}{''.join(others)}")
        return "\n".join(lines)


def evaluate(
    colorizer: Colorizer,
    folder: Path,
    protocols: Sequence[str],
    annotations: dict[str, Annotation],
    limit: int | None = None,
    realism: bool = True,
) -> Report:
    paths = [path for path, problem in find_photos(folder) if not problem][:limit]
    if not paths:
        raise PhotoError(f"no photos in {folder}")
    judge = Judge() if realism and "automatic" in protocols else None
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    features = defaultdict(list)
    shown: dict[str, dict[int, Pixels]] = defaultdict(dict)
    for case in tqdm(_cases(colorizer, paths, annotations), total=len(paths), unit="photo"):
        trials: list[Trial] = [trial for name in protocols for trial in PROTOCOLS[name](case)]
        on_sheet = len({row for column in shown.values() for row in column}) < _SHEET_ROWS
        for trial in trials:
            for name, value in trial.values.items():
                values[trial.row][name].append(value)
            if trial.picture is not None and on_sheet:
                shown[trial.row][case.number] = trial.picture
            if trial.picture is not None and trial.realism and judge:
                features[trial.row].append(judge.features(trial.picture))

    rows = {row: _summary(measures) for row, measures in values.items()}
    for row in features.keys() - {"truth"}:
        rows[row]["frechet"] = frechet_distance(*(torch.stack(features[r]) for r in (row, "truth")))
    return Report(rows, contact_sheet(shown))


def _summary(measures: dict[str, list[float]]) -> dict[str, float]:
    summary = {"count": float(len(next(iter(measures.values()))))}
    for name, numbers in measures.items():
        summary[name] = float(_SUMMARIES.get(name, np.mean)(numbers))
    return summary


def _cases(
    colorizer: Colorizer, paths: list[Path], annotations: dict[str, Annotation]
) -> Iterator[Case]:
    classes = sorted({name for annotation in annotations.values() for name in annotation.outlines})
    for number, path in enumerate(paths):
        case = Case(colorizer, path, number, paths[(number + len(paths) // 2) % len(paths)])
        if annotation := annotations.get(path.name):
            said = " ".join(annotation.captions).lower()
            case.annotation = annotation
            case.absent = [c for c in classes if c not in annotation.outlines and c not in said]
        yield case
