"""Batches for MMC: scenes with their objects, and words for both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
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

_WORDLESS_OBJECTS, _WORDLESS_SCENES = 0.2, 0.3
"""The shares that get no text, so that both modules also work without."""
_REPAINTED = 0.3
"""The share of described objects that get an unlikely colour, as a user may ask for."""
_CAPTIONED = 0.35
"""How often a caption is used where there is one."""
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


@dataclass(frozen=True)
class _Said:
    phrase: Phrase
    repaints: bool
    """Whether the object is to be given that colour, which is not its own."""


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
        captions = [phrases.pick(one.captions or [""], random)[:LONGEST_TEXT] for one in chosen]
        scenes = _read("scene.", [(one.path, one.row) for one in chosen])
        objects = _read("object.", [(one.path, index) for one in chosen for index in one.objects])
        objects["row"] = torch.tensor([i for i, one in enumerate(chosen) for _ in one.objects])
        wordless = random.random(count) < _WORDLESS_SCENES
        said = [
            None if wordless[row] else _object_phrase(objects, index, captions[row], random)
            for index, row in enumerate(objects["row"].tolist())
        ]
        objects |= self._object_words(objects, said)
        words = [
            self._scene_words(
                {name: column[row] for name, column in scenes.items()},
                [
                    one.phrase
                    for one, at in zip(said, objects["row"], strict=True)
                    if one and at == row
                ],
                None if wordless[row] else captions[row],
                random,
            )
            for row in range(count)
        ]
        scenes["text"], scenes["restage"] = map(torch.stack, zip(*words, strict=True))
        return DescribedBatch(scenes, objects)

    def _scene_words(
        self, scene: Row, said: list[Phrase], caption: str | None, random: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """The embedding of a whole description, and the paint that restages the scene to fit it.

        A description is some of: a caption, the objects' phrases, and words on the setting.
        """
        lightness, chroma = _cells(scene["lightness"], scene["truth"])
        materials = dict(zip(MATERIALS, scene["materials"].T.numpy(), strict=True))
        staged, paint = restage(materials, lightness, random)
        if caption is None:
            return self._encoder.embed(""), torch.zeros(paint.shape)
        if staged and not scene["hinted"]:
            settings = [staged]
        else:
            true = phrases.settings(materials, lightness, chroma)
            settings, paint = [one for one in true if random.random() < 0.6], 0 * paint
        setting = [phrases.pick(wordings, random) for wordings in settings]
        parts = [*setting, *(f"a {phrase.wording}" for phrase in said)]
        parts += [caption] * bool(caption and random.random() < _CAPTIONED)
        description = ", ".join(parts[index] for index in random.permutation(len(parts)))
        return self._encoder.embed_scene(description, ", ".join(setting)), torch.from_numpy(paint)

    def _object_words(self, objects: Row, said: list[_Said | None]) -> Row:
        texts, shades = [], []
        for index, one in enumerate(said):
            lightness, _ = _cells(objects["lightness"][index], objects["truth"][index])
            mask, phrase = objects["mask"][index].numpy(), one.phrase if one else None
            texts.append(self._encoder.embed(phrase.wording if phrase else ""))
            shades.append(torch.from_numpy(shade_of(phrase, lightness, mask)))
        repaint = torch.tensor([bool(one and one.repaints) for one in said])
        return {"text": torch.stack(texts), "shade": torch.stack(shades), "repaint": repaint}


def _object_phrase(
    objects: Row, index: int, caption: str, random: np.random.Generator
) -> _Said | None:
    """Nothing, an unlikely colour, the caption's words for the object, or its true colour."""
    name = CLASSES[int(objects["kind"][index])]
    if random.random() < _WORDLESS_OBJECTS:
        return None
    if random.random() < _REPAINTED and name not in _NEVER_REPAINTED:
        return _Said(
            Phrase([name], phrases.shade_called(phrases.pick(phrases.VIVID, random))), True
        )
    told = [phrase for phrase in parse(caption) if phrase.words[-1:] == name.split()[-1:]]
    if told and random.random() < _CAPTIONED:
        return _Said(told[0], False)
    cells = _cells(objects["lightness"][index], objects["truth"][index])
    return _Said(phrases.object_phrase(name, *cells, objects["mask"][index].numpy(), random), False)


def _read(prefix: str, rows: list[tuple[Path, int]]) -> Row:
    read = []
    for path, row in rows:
        with safe_open(path, "pt") as file:
            names = (name for name in file.offset_keys() if name.startswith(prefix))
            read.append({name: file.get_tensor(name)[row] for name in names})
    return {n.removeprefix(prefix): torch.stack([one[n] for one in read]).float() for n in read[0]}


def _cells(lightness: Tensor, chroma: Tensor) -> tuple[Floats, Floats]:
    """One picture's maps to its cells' lightness (N) and chroma (N, 2)."""
    cells = rows_of(F.avg_pool2d(torch.cat([lightness, chroma])[None], FINE))[0].numpy()
    return cells[:, 0], cells[:, 1:]
