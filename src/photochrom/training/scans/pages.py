"""Made scans: album pages, scanner beds, card mounts, stereo cards and prints on a table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import cv2
import numpy as np
from numpy.random import Generator

from photochrom.photo.color import Floats
from photochrom.photo.resample import Box, resize
from photochrom.training.scans import surfaces

Layout = Literal["album", "bed", "mount", "stereo", "table"]
LAYOUTS: tuple[Layout, ...] = get_args(Layout)
Shape = Literal["square", "oval", "arched", "rounded"]


@dataclass(frozen=True)
class Placed:
    """A picture on a page. Places are in the page's pixels, where pixel n spans n to n + 1."""

    picture: Floats
    """Upright, and without its border."""
    corners: Floats
    outline: Floats


class Page:
    """`photos` gives another picture at each call. `rgb` is the scan, and `prints` its truth."""

    def __init__(
        self, layout: Layout, size: tuple[int, int], photos: Callable[[], Floats], chance: Generator
    ) -> None:
        self._size, self._photos, self._chance = np.array(size), photos, chance
        self.rgb = surfaces.surface(size, photos(), chance)
        self.prints: list[Placed] = []
        match layout:
            case "album" | "bed":
                self._fill(is_album=layout == "album")
            case "stereo":
                self._stereo()
            case _:
                self._single(on_table=layout == "table")
        light = chance.uniform(0, 0.08 if layout == "table" else 0.02)
        self.rgb = (self.rgb * (1 + light * surfaces.noise(size, 3, 3, chance))).clip(0, 1)

    def _fill(self, is_album: bool) -> None:
        chance, (width, height) = self._chance, self._size
        margin = self._size * chance.uniform(-0.01, 0.06)
        if is_album and chance.random() < 0.4:  # the scanner's lid shows beside the page
            left, top, right, bottom = (chance.uniform(-1, 1, 4) * margin[0]).clip(0).astype(int)
            page = Box(left, top, width - right, height - bottom).slices
            self.rgb, paper = np.full_like(self.rgb, surfaces.card(chance)), self.rgb
            self.rgb[page] = paper[page]
        rows, columns = chance.choice([(1, 2), (2, 1), (2, 2), (2, 2), (2, 3), (3, 2), (3, 4)])
        tilt = chance.choice((0, 2, 6) if is_album else (1, 8, 25))
        tightest, bordered = chance.uniform(0.75, 0.98), chance.choice((0, 0.6, 1))
        for row in range(rows):
            count = max(columns - (chance.random() < 0.25), 1)
            cell = (self._size - 2 * margin) / (count, rows)
            for column in range(count):
                room = cell * chance.uniform(tightest - 0.15, tightest)
                middle = margin + cell * (column + 0.5, row + 0.5)
                middle += (cell - room) * chance.uniform(-0.4, 0.4, 2)
                if is_album and chance.random() < 0.5:
                    x, y = middle + room * (-0.4, 0.56)
                    surfaces.write(self.rgb, x, y, room[0] * chance.uniform(0.3, 0.9), chance)
                if self.prints and chance.random() < 0.08:
                    continue
                size = _fitted(room, np.exp(chance.uniform(-0.3, 0.3)) * room[0] / room[1])
                corners = _turned(size, chance.uniform(-tilt, tilt), room) + middle
                shape = self._shape(0.08 if is_album else 0.03)
                self._lay(corners, shape, chance.random() < bordered, is_album)

    def _single(self, on_table: bool) -> None:
        chance, size = self._chance, self._size
        room = size * chance.uniform(0.5, 0.93, 2)
        middle = size / 2 + (size - room) * chance.uniform(-0.3, 0.3, 2)
        corners = _turned(room, chance.normal(0, 7 if on_table else 0.7), room)
        if on_table:
            corners += room * chance.uniform(-0.04, 0.04, (4, 2))
        else:
            if chance.random() < 0.4:  # the mount's own edge shows
                edge = corners * chance.uniform(1.1, 1.3, 2) + middle
                self._draw(cv2.fillPoly, edge, surfaces.card(chance))
            for _ in range(chance.integers(3)):  # ruled lines
                rule = corners * chance.uniform(1.03, 1.25) + middle
                self._draw(cv2.polylines, rule, True, surfaces.card(chance), size.max() // 400 + 1)
            for _ in range(chance.integers(3)):
                x, y = middle + room * (chance.uniform(-0.5, 0.2), chance.uniform(0.55, 0.62))
                surfaces.write(self.rgb, x, y, room[0] * chance.uniform(0.2, 0.5), chance)
        shape = self._shape(0.03 if on_table else 0.3)
        self._lay(corners + middle, shape, chance.random() < (0.6 if on_table else 0.15), False)

    def _stereo(self) -> None:
        chance = self._chance
        half = self._size * (chance.uniform(0.38, 0.46), chance.uniform(0.72, 0.92))
        gap = self._size[0] * chance.uniform(0, 0.02) * chance.integers(2)
        shape: Shape = "arched" if chance.random() < 0.5 else "square"
        width, height = np.rint(half).astype(int).tolist()
        parallax = round(width * chance.uniform(0.01, 0.06))
        scene = _cropped(self._photos(), width + parallax, height)
        surfaces.write(self.rgb, self._size[0] * 0.55, self._size[1] * 0.98, width * 0.7, chance)
        for side, view in ((-1, scene[:, :width]), (1, scene[:, parallax:])):
            middle = self._size / 2 + (side * (half[0] + gap) / 2, 0)
            self._paste(view * chance.uniform(0.93, 1), _turned(half, 0, half) + middle, shape)

    def _shape(self, oval: float) -> Shape:
        shapes: tuple[Shape, ...] = "oval", "arched", "rounded", "square"
        return shapes[self._chance.choice(4, p=(oval, oval / 4, 0.06, 0.94 - 1.25 * oval))]

    def _lay(self, corners: Floats, shape: Shape, bordered: bool, held: bool) -> None:
        """A print with its shadow and border, which photo corners may hold."""
        chance = self._chance
        size = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)
        if shape != "oval" and chance.random() < 0.4:
            shadow = corners + self._size.max() * chance.uniform(-0.005, 0.005, 2)
            self._draw(cv2.fillPoly, shadow, self.rgb[::8, ::8].mean((0, 1)) * chance.uniform())
        inner = corners
        if bordered:
            rim = size.min() * chance.uniform(0.025, 0.09) / size
            edge = _unit_outline("square", 1)
            if chance.random() < 0.35:  # deckled
                steps = np.linspace(edge, np.roll(edge, -1, 0), 40, endpoint=False, axis=1)
                edge = steps.reshape(-1, 2) + rim * chance.uniform(-0.25, 0.25, (160, 2))
            self._draw(cv2.fillPoly, _projected(edge, corners), surfaces.white(chance))
            inner = _projected(rim + _unit_outline("square", 1) * (1 - 2 * rim), corners)
            size = size * (1 - 2 * rim)
        self._paste(_cropped(self._photos(), *np.ceil(size).astype(int).tolist()), inner, shape)
        if held and shape == "square" and chance.random() < 0.25:
            paper, reach = surfaces.card(chance), size.min() * chance.uniform(0.08, 0.14) / size
            for x, y in _unit_outline("square", 1):
                holder = (np.array([(0, 0), (1, 0), (0, 1)]) - 0.1) * reach * (1 - 2 * x, 1 - 2 * y)
                self._draw(cv2.fillPoly, _projected(holder + np.array((x, y)), corners), paper)

    def _paste(self, picture: Floats, corners: Floats, shape: Shape) -> None:
        height, width = picture.shape[:2]
        outline = _projected(_unit_outline(shape, width / height), corners)
        self.prints.append(Placed(picture, corners, outline))
        paste(self.rgb, self.prints[-1])

    def _draw(self, how: Callable[..., object], points: Floats, *style: object) -> None:
        listed = [np.asarray(one).tolist() for one in style]
        how(self.rgb, [np.rint(points - 0.5).astype(np.int32)], *listed)


def room(photo: Floats, photos: Callable[[], Floats], chance: Generator) -> Floats:
    """A scene with framed pictures hung in it, which is still one picture."""
    scene, size = photo.copy(), np.array(photo.shape[1::-1])
    for _ in range(chance.integers(1, 6)):
        frame = size.min() * chance.uniform(0.12, 0.33, 2)
        corners = _turned(frame, 0, frame) + frame * chance.uniform(-0.04, 0.04, (4, 2))
        middle = size * chance.uniform((0.1, 0.12), (0.9, 0.5))
        for scale in (1.25, 1.15):
            edge = np.rint(corners * scale + middle).astype(np.int32)
            cv2.fillPoly(scene, [edge], surfaces.card(chance).tolist())
        picture = _cropped(photos(), *np.ceil(frame).astype(int).tolist())
        paste(scene, Placed(picture, corners + middle, corners + middle))
    return scene


def paste(page: Floats, one: Placed) -> None:
    box = Box(*np.floor(one.corners.min(0)).astype(int), *np.ceil(one.corners.max(0)).astype(int))
    box = box.cut_to(Box(0, 0, *page.shape[1::-1]))
    upright = _unit_outline("square", 1) * one.picture.shape[1::-1]
    start, end = (np.asarray(xy - 0.5, np.float32) for xy in (upright, one.corners - box[:2]))
    matrix, how = cv2.getPerspectiveTransform(start, end), (cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    warped = cv2.warpPerspective(one.picture, matrix, box.size, None, *how)
    share = coverage([one.outline - box[:2]], box.size)[..., None]
    page[box.slices] += share * (warped - page[box.slices])


def coverage(outlines: list[Floats], size: tuple[int, int]) -> Floats:
    """(H, W): how much of each pixel lies in the outlines."""
    fine = np.zeros((4 * size[1], 4 * size[0]), np.uint8)
    for outline in outlines:
        cv2.fillPoly(fine, [np.rint(4 * outline - 0.5).astype(np.int32)], 255)
    return np.asarray(cv2.resize(fine, size, interpolation=cv2.INTER_AREA), np.float32) / 255


def _unit_outline(shape: Shape, aspect: float) -> Floats:
    """Clockwise in the unit square."""
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    if shape == "square":
        return square
    radii = {
        "oval": [(0.5, 0.5)] * 4,
        "arched": [(0.5, 0.13)] * 2 + [(0, 0)] * 2,
        "rounded": [(0.06, 0.06 * aspect)] * 4,
    }[shape]
    angles = np.linspace(2, 6, 64).reshape(4, 16) * np.pi / 2
    arcs = np.stack([np.cos(angles), np.sin(angles)], -1) + 1 - 2 * square[:, None]
    return np.asarray(square[:, None] + arcs * np.array(radii)[:, None], np.float32).reshape(-1, 2)


def _projected(unit: Floats, corners: Floats) -> Floats:
    matrix = cv2.getPerspectiveTransform(_unit_outline("square", 1), corners.astype(np.float32))
    return np.asarray(cv2.perspectiveTransform(unit[None].astype(np.float32), matrix)[0])


def _fitted(room: Floats, aspect: float) -> Floats:
    size = np.array((np.clip(aspect, 0.55, 1.8), 1))
    return np.asarray(size * (room / size).min())


def _turned(size: Floats, degrees: float, room: Floats) -> Floats:
    """The corners of a rectangle about its middle, made smaller if it would not fit the room."""
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    corners = (_unit_outline("square", 1) - 0.5) * size @ turn
    return np.asarray(corners * min((room / np.ptp(corners, axis=0)).min(), 1))


def _cropped(photo: Floats, width: int, height: int) -> Floats:
    """The middle of a photo, at this size."""
    across, down = _largest(photo.shape[1::-1], width / height)
    left, top = (photo.shape[1] - across) // 2, (photo.shape[0] - down) // 2
    return resize(photo[top : top + down, left : left + across], width, height)


def _largest(size: tuple[int, ...], aspect: float) -> tuple[int, int]:
    return min(size[0], round(size[1] * aspect)), min(size[1], round(size[0] / aspect))
