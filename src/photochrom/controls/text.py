"""Hint points from words: find each named thing, outline it, and cover it with its colour."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from photochrom.controls.captions import Phrase
from photochrom.controls.colors import Shade
from photochrom.controls.notes import Note
from photochrom.controls.objects import Share
from photochrom.controls.points import HintPoints, spots_of
from photochrom.controls.things import Things, is_object
from photochrom.model.encoded import Encoded
from photochrom.photo.color import Floats
from photochrom.photo.resample import resize

_POINTS_A_THING = 40
_SMALL_STRENGTH = 0.6
_SAME_HUE = np.cos(np.radians(33))


@dataclass(frozen=True, eq=False)
class Claim:
    """One thing that a phrase colours."""

    phrase: Phrase
    share: Share
    points: HintPoints

    def is_tiny(self, scene: Encoded) -> bool:
        return bool(self.share.mean() * scene.rows * scene.columns <= 1)

    def pinned(self, chroma: Floats, scene: Encoded) -> Floats:
        """A thing under a cell in size, such as an iris, is finer than the decoder can draw."""
        if not len(self.points) or not self.is_tiny(scene):
            return chroma
        return np.where(
            self.share[..., None] > 0, _SMALL_STRENGTH * self.points.chroma.mean(0), chroma
        )


def from_phrases(
    phrases: Sequence[Phrase], things: Things, within: Share | None, objects: bool
) -> tuple[list[Claim], list[Phrase], list[Note]]:
    """Things are sought `within` a region if there is one, and a bare colour fills it.

    With `objects`, words need no colour. Those that name no object come back as the setting.
    """
    notes, sought, setting = [], [], []
    for phrase in phrases:
        said = phrase.text
        if phrase.shade is None and not objects:
            message = f'"{said}" names no colour, so it paints nothing; --objects reads such words'
            notes.append(Note("no-color", message, said))
        elif phrase.shade is None and not is_object(phrase):
            setting.append(phrase)
        elif not phrase.words and within is None:
            notes.append(Note("no-object", f'"{said}" names nothing to colour', said))
        else:
            sought.append(phrase)
    wanted = []
    for phrase, shares in zip(sought, things.each_named(sought, within), strict=True):
        wanted += [(phrase, share) for share in shares]
        if not shares:
            message = f'"{phrase.text}": no {phrase.thing} was found'
            notes.append(Note("not-found", message, phrase.text))

    # A small thing lies on top of a large one, the tie on the suit; of equals, the last named.
    scene, claims = things.scene, []
    taken = np.zeros_like(scene.lightness)
    wanted.reverse()
    for phrase, whole in sorted(wanted, key=lambda entry: float(entry[1].sum())):
        share, shade = whole * (1 - taken), phrase.shade
        if shade is None:
            claims.append(Claim(phrase, whole, HintPoints()))
        elif share.sum() > 0.25 * whole.sum():
            taken = np.maximum(taken, whole)
            claims.append(Claim(phrase, share, _cover(scene, share, shade)))
            notes += _caveats(scene, shade, claims[-1], objects)
        elif not any(claim.phrase.text == phrase.text for claim in claims):
            x, y = _cover(scene, whole, shade).xy.mean(0).tolist()
            message = f'"{phrase.text}" names a thing that other words colour'
            notes.append(Note("conflict", message, phrase.text, x, y))
    return claims, setting, list({note.message: note for note in notes}.values())


def _cover(scene: Encoded, share: Share, shade: Shade) -> HintPoints:
    """Points spread evenly over the core of a thing, each in the shade that suits its spot."""
    depth = cv2.distanceTransform((share > 0.7 * share.max()).view(np.uint8), cv2.DIST_L1, 3)
    rows, columns = np.nonzero(depth >= min(depth.max() / 2, scene.size[0] / scene.columns / 4))
    step = len(rows) // 1500 + 1
    xy = spots_of(scene, rows[::step], columns[::step], share.shape)
    cell = scene.box.size[0] / scene.columns
    spacing = max(np.sqrt(share.mean() * scene.box.area / _POINTS_A_THING), cell / 2)
    points = HintPoints.firm(xy, np.zeros(2, np.float32)).thinned(spacing)
    lightness = points.read(scene, resize(scene.lightness, 4 * scene.columns, 4 * scene.rows))
    points = replace(points, chroma=shade.chroma_at(lightness))
    return _natural(scene, points, shade) if shade.is_broad else points


def _natural(scene: Encoded, points: HintPoints, shade: Shade) -> HintPoints:
    """Green grass is grass's own green: a broad word leans to the shade that the model expects."""
    codes, asked = scene.model.network.codebook.codes.cpu().numpy(), points.chroma.mean(0)
    length = np.linalg.norm(codes, axis=1)
    fits = (length > 0.09) & (codes @ asked > _SAME_HUE * length * np.linalg.norm(asked))
    odds = points.read(scene, scene.odds).mean(0) * fits
    usual = (odds * length) @ codes / max(odds @ length, 1e-6) * shade.strength * 1.15
    trust = 0.8 * np.clip((odds.sum() - 0.3) / 0.25, 0, 1)
    return replace(
        points, chroma=(points.chroma + (usual - points.chroma) * trust).astype(np.float32)
    )


def _caveats(scene: Encoded, shade: Shade, claim: Claim, objects: bool) -> list[Note]:
    phrase = claim.phrase
    x, y = claim.points.xy.mean(0).tolist()
    lightness = float(np.median(claim.points.read(scene, scene.lightness)))
    problems = [
        f"words give a thing one colour; add {other.name} with a stroke"
        for other in phrase.ignored
        if not objects
    ]
    if not shade.is_reachable(lightness):
        tone = "light" if lightness > shade.lightness else "dark"
        problems.append(f"it is too {tone} to look {shade.name}, and its lightness never changes")
    return [Note("unreachable", f'"{phrase.text}": {text}', phrase.text, x, y) for text in problems]
