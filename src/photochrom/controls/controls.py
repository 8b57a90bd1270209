"""Any mix of controls to one set of hint points: strokes beat text, and text beats a reference."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from photochrom.controls.backgrounds import is_background
from photochrom.controls.captions import MOST_PHRASES, parse
from photochrom.controls.hint import Hint
from photochrom.controls.notes import Note
from photochrom.controls.objects import Share, object_at
from photochrom.controls.points import HintPoints
from photochrom.controls.reference import MOST_REFERENCES, Matcher
from photochrom.controls.strokes import from_clicks, from_overlay
from photochrom.controls.text import Claim, from_phrases
from photochrom.controls.things import Things
from photochrom.errors import ControlError
from photochrom.model.encoded import Encoded
from photochrom.model.sampling import Sampling
from photochrom.photo.color import Floats
from photochrom.photo.painting import Mask
from photochrom.photo.reading import Picture
from photochrom.photo.resample import resize


@dataclass(frozen=True)
class Controls:
    hints: tuple[Hint, ...]
    strokes: Picture | None
    text: str | None
    references: tuple[Picture, ...]
    objects: bool

    @classmethod
    def of(
        cls,
        hints: Sequence[Hint] | None,
        strokes: Picture | None,
        text: str | None,
        reference: Picture | Sequence[Picture] | None,
        objects: bool = False,
    ) -> "Controls":
        many: Sequence[Any] = reference if isinstance(reference, list | tuple) else [reference]
        references = tuple(one for one in many if one is not None)
        if len(references) > MOST_REFERENCES:
            raise ControlError(
                f"{len(references)} references are past the limit of {MOST_REFERENCES}"
            )
        clicks = (hints,) if isinstance(hints, Hint) else tuple(hints or ())
        return cls(clicks, strokes, text, references, bool(objects))

    def __bool__(self) -> bool:
        return bool(self.hints or self.strokes is not None or self.text or self.references)


@dataclass(frozen=True)
class Guidance:
    """What is left of the controls once their conflicts are settled."""

    strokes: HintPoints = field(default_factory=HintPoints)
    claims: tuple[Claim, ...] = ()
    reference: HintPoints = field(default_factory=HintPoints)
    kept: HintPoints = field(default_factory=HintPoints)
    """Earlier hints, which paint nothing now but hold their ground."""
    hints: tuple[Hint, ...] = ()
    notes: tuple[Note, ...] = ()
    described: tuple[Claim, ...] = ()
    """Those of the claims that MMC's instance module colours."""
    setting: str = ""
    """What the text says of the scene, for MMC's fusion module."""

    @property
    def points(self) -> HintPoints:
        return sum((claim.points for claim in self.claims), self.strokes + self.reference)

    @property
    def is_silent(self) -> bool:
        return not (len(self.points) or self.described or self.setting)

    def colorize(self, scene: Encoded, count: int, seed: int, how: Sampling) -> list[Floats]:
        """Chroma for each variant. Words change their own objects and nothing else."""
        others = self.strokes + self.reference
        chromas = scene.colorize(others, count=count, seed=seed, sampling=how)
        hinted = replace(self, claims=tuple(c for c in self.claims if c not in self.described))
        if not hinted.claims:
            return chromas
        (worded,) = scene.colorize(hinted.points)
        worded = hinted.pinned(worded, scene)
        share = np.max([claim.share for claim in hinted.claims], 0)[..., None]
        return [chroma + (worded - chroma) * share for chroma in chromas]

    def held(self, scene: Encoded) -> Share:
        """The objects whose colour strokes or hint points from words have set."""
        shares = [claim.share for claim in self.claims if claim not in self.described]
        if len(self.strokes):
            shares.append(object_at(scene, self.strokes))
        return np.asarray(np.max([np.zeros_like(scene.lightness), *shares], 0), np.float32)

    def pinned(self, chroma: Floats, scene: Encoded) -> Floats:
        for claim in self.claims:
            chroma = claim.pinned(chroma, scene)
        return chroma


class Guide:
    """Follows controls on one photo, and remembers the costly steps."""

    def __init__(self, scene: Encoded) -> None:
        self._scene = scene
        self._things, self._matcher = Things(scene), Matcher(scene)

    def follow(
        self, controls: Controls, region: Mask | None = None, keep: Sequence[Hint] = ()
    ) -> Guidance:
        """With a `region`, words and references are sought inside it only."""
        scene = self._scene
        phrases = parse(controls.text) if controls.text is not None else []
        strokes, hints = from_clicks(controls.hints, scene), list(controls.hints)
        if controls.strokes is not None:
            painted = from_overlay(controls.strokes, scene)
            strokes, hints = strokes + painted, hints + painted.to_hints(scene, "stroke")
        within = None if region is None else resize(region, *scene.size) / np.float32(255)
        matches, notes = self._matcher.match(controls.references)
        claims, setting, text_notes = from_phrases(phrases, self._things, within, controls.objects)
        notes += text_notes
        if within is not None:
            matches = matches[matches.read(scene, within) > 0.5]
            if len(strokes) and not strokes.read(scene, within).any():
                raise ControlError("the hints and strokes all lie outside the region")

        stronger: list[tuple[str, Share]] = []
        kept = from_clicks(keep, scene)
        claims = _unstroked(scene, claims, strokes + kept, notes)
        worded = sum((claim.points for claim in claims), HintPoints())
        if len(strokes + kept) and (claims or len(matches)):
            stroked = object_at(scene, strokes + kept, worded)
            claims = [replace(claim, share=claim.share * (1 - stroked)) for claim in claims]
            stronger.append(("a stroke", stroked))
        stronger += [(f'"{c.phrase.text}"', c.share) for c in claims if c.phrase.shade]
        for name, share in stronger:
            beaten = matches.read(scene, _widened(share, scene)) > 0.2
            if beaten.any():
                x, y = matches.xy[beaten].mean(0).tolist()
                notes.append(Note("conflict", f"{name} overrides the reference there", None, x, y))
                matches = matches[~beaten]

        for claim in claims:
            hints += claim.points.to_hints(scene, "text")
        hints += matches.to_hints(scene, "reference")
        described = (
            claim
            for claim in claims
            if controls.objects and not (is_background(claim.phrase.thing) or claim.is_tiny(scene))
        )
        return Guidance(
            strokes,
            tuple(claims),
            matches,
            kept,
            tuple(hints),
            tuple(notes),
            tuple(described)[:MOST_PHRASES],
            ", ".join(phrase.thing for phrase in setting),
        )


def _unstroked(
    scene: Encoded, claims: list[Claim], strokes: HintPoints, notes: list[Note]
) -> list[Claim]:
    """The claims that no stroke lands on. Each of the others adds a note."""
    kept = []
    for claim in claims:
        inside = strokes.read(scene, claim.share) > 0.5
        # A stroke that only grazes a neighbour does not take it.
        if inside.any() and inside.sum() >= min(3, len(strokes) / 4):
            x, y = strokes.xy[inside][0].tolist()
            said = claim.phrase.text
            notes.append(Note("conflict", f'a stroke overrides "{said}"', said, x, y))
        else:
            kept.append(claim)
    return kept


def _widened(share: Share, scene: Encoded) -> Share:
    """The greatest value in each cell, since a hint on an object's rim would still tint it."""
    return np.minimum(3 * resize(share, scene.columns, scene.rows), 1)
