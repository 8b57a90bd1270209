"""Batches for MMC: examples with their objects, and words for both."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional as F

from photochrom.controls.captions import LONGEST_TEXT, Phrase, parse
from photochrom.instances.crops import shade_of
from photochrom.model.classes import CLASSES
from photochrom.model.layers import rows_of
from photochrom.model.text_encoder import TextEncoder
from photochrom.model.view import FINE
from photochrom.photo.atomic import replacing
from photochrom.photo.color import Floats
from photochrom.training import phrases
from photochrom.training.cache import SCALES, Cache, Row, origins_of
from photochrom.training.object_cache import objects_path
from photochrom.training.restaging import restage

_SILENT_OBJECTS, _SILENT_SCENES = 0.35, 0.15
"""The shares that get no text, so that both modules also work without."""
_REPAINTED = 0.25
"""The share of described objects that get an unlikely colour, as a user may ask for."""
_NEVER_REPAINTED = "person", "face", "hand"


def _cells(batch: Mapping[str, Tensor]) -> tuple[Floats, Floats]:
    """Lightness (B, N) and chroma (B, N, 2)."""
    lightness, chroma = (
        rows_of(F.avg_pool2d(batch[name] / SCALES[name], FINE)).numpy()
        for name in ("lightness", "chroma")
    )
    return (lightness[..., 0] + 1) / 2, chroma


def _settings(batch: Mapping[str, Tensor]) -> list[list[tuple[str, ...]]]:
    features = batch["features"].flatten(1, 2) / SCALES["features"]
    return [phrases.settings(*one) for one in zip(features, *_cells(batch), strict=True)]


def rare_rows(shard: Path) -> list[int]:
    """The examples that show a rare setting. The answer is kept beside the shard."""
    path = shard.with_suffix(".rare")
    if not path.exists():
        rare, cache = [], Cache([shard])
        if len(cache):
            with safe_open(shard, "pt") as file:
                a, b = (file.get_tensor("superpixels")[..., ::4, ::4] / SCALES["chroma"]).unbind(1)
            warm = ((a > 0) & (a + b > 0.14)).sum((1, 2)) > 20  # spares reading most features
            for row in warm.nonzero()[:, 0].tolist():
                if set(_settings(cache.batch([row]))[0]) & set(phrases.RARE_SETTINGS):
                    rare.append(row)
        with replacing(path) as partial:
            partial.write_text(json.dumps(rare))
    return list(json.loads(path.read_text()))


class Described(Cache):
    """All examples of the `detected` shards, and those of any shard that show a rare setting.

    `captions` are by file name.
    """

    def __init__(
        self, shards: Sequence[Path], detected: Sequence[Path], captions: Mapping[str, list[str]]
    ) -> None:
        super().__init__(detected)
        self._encoder = TextEncoder()
        self._objects: dict[Row, list[int]] = {}
        for shard in detected:
            with safe_open(objects_path(shard), "pt") as file:
                for index, row in enumerate(json.loads(file.metadata()["rows"])):
                    self._objects.setdefault((shard, row), []).append(index)
        self.objects = sum(map(len, self._objects.values()))
        rare = [(shard, row) for shard in shards for row in rare_rows(shard)]
        rows = self._rows + rare
        self._rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]
        self._captions = {
            (shard, row): captions.get(Path(origin[0]).name, [])
            for shard in shards
            for row, origin in enumerate(origins_of(shard))
        }

    def batch(self, indices: Sequence[int]) -> dict[str, Tensor]:
        """As `Cache.batch`, with `text` (B, EMBEDDING) and `restage` (B, N, 3).

        The objects' tensors are `object.*`. Their `row` is their example's place in the batch.
        """
        batch, random = super().batch(indices), np.random.default_rng(indices)
        rows = [self._rows[index] for index in indices]
        said = [
            parse(phrases.pick(self._captions[row] or [""], random)[:LONGEST_TEXT]) for row in rows
        ]
        features, lightness = batch["features"].flatten(1, 2) / SCALES["features"], _cells(batch)[0]
        texts, paints = [], []
        for index, settings in enumerate(_settings(batch)):
            staged, paint = restage(features[index], lightness[index], random)
            text = _scene_text(settings, said[index], random)
            texts.append(phrases.pick(staged, random) if staged else text)
            paints.append(torch.from_numpy(paint))
        batch["restage"] = torch.stack(paints)
        batch["text"] = torch.stack([self._encoder.embed(text) for text in texts])

        wanted = [
            (place, row, i) for place, row in enumerate(rows) for i in self._objects.get(row, ())
        ]
        # Every process must run both modules, so a batch without objects borrows one.
        wanted = wanted or [(-1, row, found[0]) for row, found in list(self._objects.items())[:1]]
        names = "features", "lightness", "chroma", "mask", "box", "kind", "score"
        objects = self.read([(objects_path(row[0]), index) for _, row, index in wanted], names)
        objects["row"] = torch.tensor([place for place, _, _ in wanted])
        objects |= self._words(objects, said, random)
        return batch | {f"object.{name}": value for name, value in objects.items()}

    def _words(
        self, objects: dict[str, Tensor], said: list[list[Phrase]], random: np.random.Generator
    ) -> dict[str, Tensor]:
        texts, shades, repainted = [], [], []
        for index, (lightness, chroma) in enumerate(zip(*_cells(objects), strict=True)):
            name, style = CLASSES[objects["kind"][index]], random.random()
            told = (p for p in said[objects["row"][index]] if p.words[-1:] == name.split()[-1:])
            repaint = random.random() < _REPAINTED and name not in _NEVER_REPAINTED
            if style < _SILENT_OBJECTS:
                phrase, repaint = None, False
            elif repaint:
                phrase = Phrase([name], phrases.shade_called(phrases.pick(phrases.VIVID, random)))
            elif not (style > 0.8 and (phrase := next(told, None))):
                mask = objects["mask"][index].float().numpy()
                phrase = parse(phrases.object_phrase(name, lightness, chroma, mask, random))[0]
            texts.append(self._encoder.embed(phrase.wording if phrase else ""))
            shades.append(torch.from_numpy(shade_of(phrase, lightness)))
            repainted.append(torch.tensor(repaint))
        return {
            "text": torch.stack(texts),
            "shade": torch.stack(shades),
            "repaint": torch.stack(repainted),
        }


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
