"""Landmarks: the points that remember, through a shot, which colour each thing was given.

A landmark's colour is the mean of the model's guesses for its spot, which soon settles, or else
what a control gave it. Optical flow moves it, and the backbone's descriptors confirm that it is
still on its thing. One that is hidden or has left the frame is found again by its descriptor.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from photochrom.controls.points import HintPoints
from photochrom.film.motion import Link, pixel_grid, read_at
from photochrom.model.encoded import Encoded
from photochrom.photo.color import Floats
from photochrom.photo.resample import resize

_SUBCELLS = 4
_SAME = 0.75
"""The least cosine between the descriptors of one spot in two key frames."""
_UNLIKE, _ALIKE = 0.5, 0.7
"""The cosines between which two cells go from different things to things of one kind."""
_TONE_GAP = 0.12
"""The most that its lightness may differ, with the contrast of both frames restored."""
_SEARCH = 5.0
"""How many cells away a lost landmark is sought. The area grows with each key that it misses."""
_MEMORY = 8
"""For how many keys a landmark of the model's own choice is sought. A steered one always is."""
_MOST_HIDDEN = 600
_SPACING, _STEERED_SPACING = 2.2, 1.2
_COLOR_SPACING = 0.1
"""Landmarks are this many cells apart, closer on what a control has coloured, or differ by
this much in chroma."""
_LEAST_PROBABILITY = 0.01
_SHADE_TOLERANCE = 0.08
"""A spot may get this much darker, as exposure flickers, before it loses chroma."""
_WEIGHT = 0.7
"""Of a hint point that no control asked for."""


class Scene:
    """A key frame as landmarks see it. Places are in cells, from its top left corner."""

    def __init__(self, encoded: Encoded) -> None:
        self.encoded = encoded
        self.extent = np.array((encoded.columns, encoded.rows), np.float32)
        self.size = encoded.columns * _SUBCELLS, encoded.rows * _SUBCELLS
        self.tones = resize(encoded.leveled, *self.size)
        self.lightness = resize(encoded.lightness, *self.size)
        self.places = (pixel_grid(*self.tones.shape) + 0.5) / _SUBCELLS

    def at(self, plane: Floats, places: Floats) -> Floats:
        """The values of a map of any size at `places` (K, 2)."""
        xy = places / self.extent * plane.shape[1::-1] - 0.5
        return np.asarray(read_at(plane, xy[None].astype(np.float32))[0])

    def descriptors_at(self, places: Floats) -> Floats:
        """(K, D), interpolated between cells."""
        xy = (places - 0.5).clip(0, self.extent - 1.001)
        (column, row), (right, down) = xy.astype(np.intp).T, (xy % 1).T[..., None]
        cells = self.encoded.descriptors
        upper, lower = (
            cells[r, column] * (1 - right) + cells[r, column + 1] * right for r in (row, row + 1)
        )
        return _unit(upper * (1 - down) + lower * down)

    def in_pixels(self, places: Floats) -> Floats:
        return np.asarray(places / self.extent * self.encoded.box.size - 0.5, np.float32)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)


def _by_cell(plane: NDArray[Any]) -> NDArray[Any]:
    """(4 rows, 4 columns, ...) to (rows * columns, 16, ...)."""
    rest = plane.shape[2:]
    tiles = plane.reshape(len(plane) // _SUBCELLS, _SUBCELLS, -1, _SUBCELLS, *rest).swapaxes(1, 2)
    return tiles.reshape(-1, _SUBCELLS**2, *rest)


def _squared_distances(first: Floats, second: Floats) -> Floats:
    lengths = np.square(first).sum(1)[:, None] + np.square(second).sum(1)
    return np.asarray(lengths - 2 * first @ second.T, np.float32)


def _sites(places: Floats, chroma: Floats) -> Floats:
    """(K, 4): place and colour, scaled so that landmarks are at least 1 apart."""
    return np.hstack([places / _SPACING, chroma / _COLOR_SPACING])


@dataclass(frozen=True)
class Landmarks:
    """Each field has a row for each landmark, the oldest first."""

    places: Floats
    chroma: Floats
    lightness: Floats
    """Of the spot when it got its chroma."""
    tones: Floats
    descriptors: Floats
    ranks: NDArray[np.uint8]
    """0 for a colour of the model's choice; more for that of a stronger control."""
    missed: NDArray[np.intp]
    """For how many keys it has not been seen."""
    votes: NDArray[np.intp]
    """How many of the model's guesses its chroma is the mean of."""

    @classmethod
    def pick(cls, scene: Scene, chroma: Floats, ranks: NDArray[np.uint8]) -> "Landmarks":
        """A candidate in each cell, well inside a thing, where tracking errors matter least."""
        chroma = resize(chroma, *scene.size)
        looks = np.dstack([chroma * 2, scene.tones])
        square = np.ones((3, 3), np.uint8)
        roughness = cv2.morphologyEx(looks, cv2.MORPH_GRADIENT, square).sum(-1)
        inner_ranks = cv2.erode(ranks, square)
        best = _by_cell(roughness - inner_ranks + (ranks - inner_ranks)).argmin(1)
        places, colors, roughness, ranks = (
            _by_cell(plane)[np.arange(len(best)), best]
            for plane in (scene.places, chroma, roughness, ranks)
        )
        candidates = cls(
            places,
            colors,
            scene.at(scene.lightness, places),
            scene.at(scene.tones, places),
            scene.descriptors_at(places),
            ranks,
            np.zeros(len(places), np.intp),
            np.ones(len(places), np.intp),
        )
        return candidates[np.argsort(roughness, kind="stable")]

    def __getitem__(self, index: NDArray[np.bool_] | NDArray[np.intp]) -> "Landmarks":
        return Landmarks(*(getattr(self, field.name)[index] for field in fields(self)))

    def __add__(self, other: "Landmarks") -> "Landmarks":
        pairs = ((getattr(self, field.name), getattr(other, field.name)) for field in fields(self))
        return Landmarks(*map(np.concatenate, pairs))

    def followed(self, link: Link, scene: Scene) -> "Landmarks":
        """In the next key frame, which `link` leads to."""
        flow = (link.places - pixel_grid(*link.match.shape)) / link.match.shape[::-1] * scene.extent
        moves = scene.at(flow.astype(np.float32), self.places)
        camera = np.median(moves, 0)
        tracked = self.places + np.where(self.missed[:, None] == 0, moves, camera)
        descriptors, tones = scene.descriptors_at(tracked), scene.at(scene.tones, tracked)
        seen = (
            ((tracked > 0) & (tracked < scene.extent)).all(1)
            & ((descriptors * self.descriptors).sum(1) > _SAME)
            & (np.abs(tones - self.tones) < _TONE_GAP)
        )
        # Whatever hid a landmark may have dragged it along, so a lost one moves with the camera.
        places = np.where(seen[:, None], tracked, self.places + camera).astype(np.float32)
        moved = replace(self, places=places, missed=np.where(seen, 0, self.missed + 1))
        moved = moved._found_again(scene)._refreshed(scene)
        return moved[moved._is_plausible(scene) & (moved.missed <= _MEMORY) | (moved.ranks > 0)]

    def _found_again(self, scene: Scene) -> "Landmarks":
        """A lost landmark takes the most similar cell nearby that no other one explains better."""
        cells = np.concatenate(scene.encoded.descriptors)
        likeness = self.descriptors @ cells.T  # (K, cells)
        distances = _squared_distances(self.places, _by_cell(scene.places).mean(1))
        near = distances < _SEARCH**2 * np.minimum(self.missed, _MEMORY)[:, None]
        rivals = likeness[self.missed == 0].max(0, initial=_SAME)
        scores = np.where(near & (likeness > rivals), likeness, 0)
        cell = scores.argmax(1)
        gaps = np.abs(_by_cell(scene.tones)[cell] - self.tones[:, None])
        found = (scores.max(1) > 0) & (np.median(gaps, 1) < _TONE_GAP)
        places = _by_cell(scene.places)[cell, gaps.argmin(1)]
        return replace(
            self,
            places=np.where(found[:, None], places, self.places),
            missed=np.where(found, 0, self.missed),
        )

    def _refreshed(self, scene: Scene) -> "Landmarks":
        """What is in view slowly takes on its present look, since things turn and come closer."""
        rate = np.float32(0.25) * (self.missed == 0)
        change = scene.descriptors_at(self.places) - self.descriptors
        return replace(
            self,
            descriptors=_unit(self.descriptors + rate[:, None] * change),
            tones=self.tones + rate * (scene.at(scene.tones, self.places) - self.tones),
        )

    def _is_plausible(self, scene: Scene) -> NDArray[np.bool_]:
        """A sliver at the frame's edge may turn out to be a face, which must not stay gray."""
        colors, probabilities = scene.encoded.palette(scene.in_pixels(self.places))
        reach = 0.05 + 0.3 * np.linalg.norm(self.chroma, axis=1, keepdims=True)
        similar = _squared_distances(self.chroma, colors) < reach**2
        return np.asarray(
            (self.missed > 0) | ((probabilities * similar).sum(1) > _LEAST_PROBABILITY)
        )

    def voted(self, scene: Scene, guess: Floats) -> "Landmarks":
        """With the model's unhinted `guess` for this frame in the mean of each one in view.

        A control's colours are not open to a vote.
        """
        is_open = (self.missed == 0) & (self.ranks == 0)
        votes = self.votes + is_open
        rate = (is_open / votes).astype(np.float32)
        change = scene.at(resize(guess, *scene.size), self.places) - self.chroma
        lighter = scene.at(scene.lightness, self.places) - self.lightness
        return replace(
            self,
            chroma=self.chroma + rate[:, None] * change,
            lightness=self.lightness + rate * lighter,
            votes=votes,
        )

    def familiarity(self, scene: Scene) -> Floats:
        """(4 rows, 4 columns), 0..1: whether a landmark in view is on a thing of that kind."""
        likeness = scene.encoded.descriptors @ self.descriptors[self.missed == 0].T
        share = (likeness.max(-1, initial=0) - _UNLIKE) / (_ALIKE - _UNLIKE)
        return scene.encoded.enlarge(share.clip(0, 1))

    def hints(self, scene: Scene) -> HintPoints:
        """Those in view. In a shadow or a fade, chroma falls with the lightness."""
        seen = self[self.missed == 0]
        if not len(seen.places):
            return HintPoints()
        shade = (scene.at(scene.lightness, seen.places) + _SHADE_TOLERANCE) / (
            seen.lightness + 1e-3
        )
        weight = np.where(seen.ranks > 0, 1, _WEIGHT).astype(np.float32)
        return HintPoints(
            scene.in_pixels(seen.places), seen.chroma * shade.clip(0, 1)[:, None], weight
        )

    def rank_map(self, scene: Scene, chroma: Floats) -> NDArray[np.uint8]:
        """Each spot has the rank of the landmark that is nearest to it in place and colour."""
        seen = self[self.missed == 0]
        if not seen.ranks.any():
            return np.zeros(scene.tones.shape, np.uint8)
        spots = _sites(np.concatenate(scene.places), np.concatenate(resize(chroma, *scene.size)))
        distances = _squared_distances(spots, _sites(seen.places, seen.chroma))
        ranks = seen.ranks[distances.argmin(1)] * (distances.min(1) < 2**2)
        return np.asarray(ranks, np.uint8).reshape(scene.tones.shape)

    def thinned(self) -> "Landmarks":
        """Poisson-disc thinning of those in view, in which the stronger and then the older win."""
        order = np.argsort(-self.ranks.astype(np.intp), kind="stable")
        seen, hidden = order[self.missed[order] == 0], order[self.missed[order] > 0]
        sites = _sites(self.places[seen], self.chroma[seen])
        room = np.where(self.ranks[seen] > 0, _STEERED_SPACING / _SPACING, 1)
        crowds = _squared_distances(sites, sites) < room**2
        free, kept = np.ones(len(seen), bool), []
        for index in range(len(seen)):
            if free[index]:
                kept.append(seen[index])
                free &= ~crowds[index]
        hidden = hidden[np.lexsort((self.missed[hidden], self.ranks[hidden] == 0))][:_MOST_HIDDEN]
        return self[np.sort(np.concatenate([np.array(kept, np.intp), hidden]))]
