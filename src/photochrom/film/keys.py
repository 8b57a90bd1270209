"""Colorizing key frames, each informed by the ones before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.film.carrying import mixed
from photochrom.film.denoising import NEIGHBOURS, denoised
from photochrom.film.landmarks import Landmarks, Scene
from photochrom.film.motion import Frame, Span, read_at
from photochrom.photo.atomic import replacing
from photochrom.photo.color import Floats
from photochrom.photo.photo import Photo
from photochrom.photo.resample import resize

if TYPE_CHECKING:
    from photochrom.model.engine import Model

_INERTIA = 0.5
"""The share of a key's chroma that is carried over from the last key, where that shows the same."""
_STEERED_INERTIA = 0.9
"""More, since a click's outline is finer than anything that the network can draw again."""
AUTOMATIC, REFERENCE, WORDS, HINTS = range(4)
"""The ranks of the controls, in the order of precedence that they have in a photo."""


@dataclass(frozen=True)
class Overlay:
    """What the controls ask for in one frame. The maps have the size of `Frame.small`."""

    chroma: Floats
    share: Floats
    """0..1: how much of it shows."""
    ranks: NDArray[np.uint8]


@dataclass(frozen=True)
class Key:
    chroma: Floats
    """(h, w, 2), at the size of `Frame.small`."""
    landmarks: Landmarks | None = None

    def save(self, path: Path) -> None:
        marks = {} if self.landmarks is None else vars(self.landmarks)
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, key=self.chroma, **marks)

    @classmethod
    def load(cls, path: Path) -> "Key":
        with np.load(path) as stored:
            arrays = dict(stored)
        return cls(arrays.pop("key"), Landmarks(**arrays) if arrays else None)


class Colorist:
    """For one shot. It keeps the model's work on the last few frames, if they may come again."""

    def __init__(self, model: "Model", boldness: float, kept: int = 1) -> None:
        self._model, self._boldness, self._kept = model, boldness, kept
        self._scenes: dict[int, Scene] = {}

    def first(self, frame: Frame, neighbours: Sequence[Frame], overlay: Overlay | None) -> Key:
        scene = self._scene(frame, neighbours)
        (chroma,) = scene.encoded.colorize(boldness=self._boldness)
        return _settled(scene, resize(chroma, *frame.small.shape[::-1]), None, overlay)

    def next(self, key: Key, span: Span, overlay: Overlay | None = None, votes: bool = True) -> Key:
        """The key that ends a span which `key` begins. A frame `votes` on its first visit only.

        The landmarks are the network's hint points. It colours what is new to agree with them,
        and puts every colour back inside its edges, so errors of the flow do not add up.
        """
        assert key.landmarks is not None
        frame, back = span.frames[-1], span.to_first[-1]
        size = frame.small.shape[::-1]
        scene = self._scene(frame, span.frames[-1 - NEIGHBOURS : -1])
        landmarks = key.landmarks.followed(span.to_last[0], scene)
        (guess,) = scene.encoded.colorize(boldness=self._boldness)
        landmarks = landmarks.voted(scene, guess) if votes else landmarks
        (hinted,) = scene.encoded.colorize(landmarks.hints(scene), boldness=self._boldness)
        # Hints tint the whole frame a little. Someone who walks in keeps the model's own guess.
        guess, hinted, familiarity = (
            resize(plane, *size) for plane in (guess, hinted, landmarks.familiarity(scene))
        )
        carried = read_at(key.chroma, back.places)
        is_steered = _sized(landmarks.rank_map(scene, carried), size) > AUTOMATIC
        inertia = np.where(is_steered, _STEERED_INERTIA, _INERTIA) * back.trust * familiarity
        chroma = mixed(mixed(guess, hinted, familiarity), carried, inertia.astype(np.float32))
        return _settled(scene, chroma, landmarks, overlay)

    def _scene(self, frame: Frame, neighbours: Sequence[Frame]) -> Scene:
        if frame.number not in self._scenes:
            if len(self._scenes) == self._kept:
                del self._scenes[next(iter(self._scenes))]
            view = Photo(denoised(frame, neighbours))
            self._scenes[frame.number] = Scene(self._model.encode(view))
        return self._scenes[frame.number]


def _settled(scene: Scene, chroma: Floats, known: Landmarks | None, overlay: Overlay | None) -> Key:
    """With the overlay on whatever no stronger control holds, and landmarks on what has none."""
    ranks = known.rank_map(scene, chroma) if known else np.zeros(scene.tones.shape, np.uint8)
    if overlay is not None:
        held = _sized(ranks, chroma.shape[1::-1])
        # A reference matches a little differently in each frame, so its first answer stands.
        wins = np.where(overlay.ranks == REFERENCE, held < REFERENCE, held <= overlay.ranks)
        share = overlay.share * cv2.blur(wins.astype(np.float32), (3, 3))
        chroma = mixed(chroma, overlay.chroma, share)
        ranks = _sized(np.where(share > 0.5, overlay.ranks, held), scene.size)
        if known:
            known = known[(known.missed > 0) | (scene.at(share, known.places) < 0.5)]
    new = Landmarks.pick(scene, chroma, ranks)
    return Key(chroma, (known + new if known else new).thinned())


def _sized(ranks: NDArray[np.uint8], size: tuple[int, ...]) -> NDArray[np.uint8]:
    return np.asarray(cv2.resize(ranks, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
