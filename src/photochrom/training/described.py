"""Batches for MMC: scenes with their objects, and words for both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch.nn import functional as F

from photochrom.controls.captions import LONGEST_TEXT, Phrase, parse
from photochrom.errors import PhotoError
from photochrom.instances.looks import shade_of
from photochrom.model.classes import CLASSES
from photochrom.model.config import FINE
from photochrom.model.layers import rows_of
from photochrom.model.materials import MATERIALS
from photochrom.model.text_encoder import TextEncoder
from photochrom.photo.color import Floats
from photochrom.training import phrases
from photochrom.training.object_cache import Row
from photochrom.training.photos import Stored
from photochrom.training.restaging import restage

_SILENT_OBJECTS, _SILENT_SCENES = 0.35, 0.15
"""The shares that get no text, so that both modules also work without."""
_REPAINTED = 0.3
"""The share of described objects that get an unlikely colour, as a user may ask for."""
_NEVER_REPAINTED = "person", "face", "hand"


@dataclass(frozen=True)
class DescribedBatch:
    scenes: Row
    """As cached, with `text` (B, EMBEDDING) and `restage` (B, N, 3)."""
    objects: Row
    """As cached, with `text`, `shade` and `repaint`. `row` is their scene's place in the batch."""


@dataclass(frozen=True)
class _Scene:
    path: Path
    row: int
    objects: list[int]
    captions: list[str]


class Described:
    """The scenes in some files of `object_cache`. `captions` are by the photo's file name."""

    def __init__(
        self, files: Mapping[Path, Sequence[Stored]], captions: Mapping[str, list[str]]
    ) -> None:
        self._encoder, self._scenes = TextEncoder(), []
        for path, photos in files.items():
            with safe_open(path, "pt") as file:
                has_objects = "object.row" in file.offset_keys()
                rows = file.get_tensor("object.row").tolist() if has_objects else []
            for row, photo in enumerate(photos):
                objects = [index for index, owner in enumerate(rows) if owner == row]
                self._scenes.append(_Scene(path, row, objects, captions.get(photo.name, [""])))
        self._with_objects = [scene for scene in self._scenes if scene.objects]
        if not self._with_objects:
            raise PhotoError("no objects were found in the photos")

    def __call__(self, count: int, progress: float) -> DescribedBatch:
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        # Every process must run both modules, so the first scene always has an object.
        pools = [self._with_objects, *[self._scenes] * (count - 1)]
        chosen = [pool[int(random.integers(len(pool)))] for pool in pools]
        said = [parse(phrases.pick(one.captions or [""], random)[:LONGEST_TEXT]) for one in chosen]
        scenes = _read("scene.", [(one.path, one.row) for one in chosen])
        objects = _read("object.", [(one.path, index) for one in chosen for index in one.objects])
        objects["row"] = torch.tensor([i for i, one in enumerate(chosen) for _ in one.objects])
        return DescribedBatch(
            scenes | self._scene_words(scenes, said, random),
            objects | self._object_words(objects, said, random),
        )

    def _scene_words(
        self, scenes: Row, said: list[list[Phrase]], random: np.random.Generator
    ) -> Row:
        texts, paints = [], []
        for index, (lightness, chroma) in enumerate(zip(*_cells(scenes), strict=True)):
            materials = dict(zip(MATERIALS, scenes["materials"][index].T.numpy(), strict=True))
            staged, paint = restage(materials, lightness, random)
            if staged and not scenes["hinted"][index]:
                text = phrases.pick(staged, random)
            else:
                settings = phrases.settings(materials, lightness, chroma)
                text, paint = _scene_text(settings, said[index], random), 0 * paint
            texts.append(self._encoder.embed(text))
            paints.append(torch.from_numpy(paint))
        return {"text": torch.stack(texts), "restage": torch.stack(paints)}

    def _object_words(
        self, objects: Row, said: list[list[Phrase]], random: np.random.Generator
    ) -> Row:
        texts, shades, repainted = [], [], []
        for index, (lightness, chroma) in enumerate(zip(*_cells(objects), strict=True)):
            name, kind = CLASSES[int(objects["kind"][index])], random.random()
            mask = objects["mask"][index].numpy()
            told = (p for p in said[objects["row"][index]] if p.words[-1:] == name.split()[-1:])
            repaint = random.random() < _REPAINTED and name not in _NEVER_REPAINTED
            if kind < _SILENT_OBJECTS:
                phrase, repaint = None, False
            elif repaint:
                phrase = Phrase([name], phrases.shade_called(phrases.pick(phrases.VIVID, random)))
            elif not (kind > 0.8 and (phrase := next(told, None))):
                phrase = phrases.object_phrase(name, lightness, chroma, mask, random)
            texts.append(self._encoder.embed(phrase.wording if phrase else ""))
            shades.append(torch.from_numpy(shade_of(phrase, lightness, mask)))
            repainted.append(torch.tensor(repaint))
        columns = {"text": texts, "shade": shades, "repaint": repainted}
        return {name: torch.stack(column) for name, column in columns.items()}


def _read(prefix: str, rows: list[tuple[Path, int]]) -> Row:
    read = []
    for path, row in rows:
        with safe_open(path, "pt") as file:
            names = (name for name in file.offset_keys() if name.startswith(prefix))
            read.append({name: file.get_tensor(name)[row] for name in names})
    return {n.removeprefix(prefix): torch.stack([one[n] for one in read]).float() for n in read[0]}


def _cells(rows: Row) -> tuple[Floats, Floats]:
    """Lightness (B, N) and true chroma (B, N, 2)."""
    lightness, chroma = (
        rows_of(F.avg_pool2d(rows[n], FINE)).numpy() for n in ("lightness", "truth")
    )
    return lightness[..., 0], chroma


def _scene_text(
    settings: list[tuple[str, ...]], caption: list[Phrase], random: np.random.Generator
) -> str:
    """Phrases with commas between them, as the product makes of a description."""
    if random.random() < _SILENT_SCENES:
        return ""
    words = [phrases.pick(wordings, random) for wordings in settings if random.random() < 0.85]
    if random.random() < 0.35:
        words += [phrase.text for phrase in caption]
    return ", ".join(words[index] for index in random.permutation(len(words)))
