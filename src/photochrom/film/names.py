"""The names of films and of numbered frames, and the codecs that are written. Needs no PyAV."""

import os
import re
from pathlib import Path
from typing import Literal, get_args

from photochrom.errors import PhotoError
from photochrom.photo.formats import LAYERED, check_ending, extension

FILM_ENDINGS = frozenset(
    "mp4 m4v mov mkv avi webm mpg mpeg m2v vob ts mts m2ts dv wmv flv 3gp ogv mxf".split()
)
Codec = Literal["h264", "prores", "ffv1"]
CODECS: tuple[Codec, ...] = get_args(Codec)
MUXERS = {"mp4": "mp4", "m4v": "mp4", "mov": "mov", "mkv": "matroska"}
"""FFmpeg's name for the container of each ending that is written."""

# Matroska is the first choice because it holds any sound and subtitles as they are.
_HOLDERS = {"h264": ("mkv", "mp4", "m4v", "mov"), "prores": ("mov", "mkv"), "ffv1": ("mkv",)}
_NUMBER = re.compile(r"%(0[1-9])?d")


def is_numbered(path: Path) -> bool:
    """Whether it is a pattern such as scans/%04d.png. A file may really have such a name."""
    return len(_NUMBER.findall(path.name)) == 1 and not os.path.lexists(path)


def is_film(path: Path) -> bool:
    return extension(path) in FILM_ENDINGS or is_numbered(path)


def numbered(pattern: Path, number: int) -> Path:
    return pattern.with_name(_NUMBER.sub(lambda field: field[0] % number, pattern.name))


def existing_numbers(pattern: Path) -> list[int]:
    """In order, those of the files that a pattern names."""
    before, _, after = _NUMBER.split(pattern.name)
    name = re.compile(f"{re.escape(before)}([0-9]+){re.escape(after)}")
    names = os.listdir(pattern.parent) if pattern.parent.is_dir() else []
    found = ((int(match[1]), match[0]) for match in map(name.fullmatch, names) if match)
    return sorted(n for n, spelled in found if numbered(pattern, n).name == spelled)


def numbers_of(pattern: Path) -> range:
    """Those of a film's frames. A missing frame is an error."""
    numbers = existing_numbers(pattern)
    if not numbers:
        raise PhotoError(f"{pattern}: no frames have such names")
    for expected, number in enumerate(numbers, numbers[0]):
        if number != expected:
            raise PhotoError(f"{pattern}: the frame {numbered(pattern, expected).name} is missing")
    return range(numbers[0], numbers[-1] + 1)


def files_of(path: Path) -> list[Path]:
    """The film's one file, or its frames in order."""
    return [numbered(path, n) for n in numbers_of(path)] if is_numbered(path) else [path]


def as_ffmpeg_pattern(pattern: Path) -> str:
    """With every other percent sign doubled."""
    before, width, after = _NUMBER.split(pattern.name)
    before = os.path.join(pattern.parent.absolute(), before)
    return f"{before.replace('%', '%%')}%{width or ''}d{after.replace('%', '%%')}"


def default_output(source: Path, codec: Codec | None = None) -> Path:
    holders = _HOLDERS[codec or "h264"]
    if is_numbered(source):
        folder = source.parent if source.parent.name not in ("", "..") else source.parent.resolve()
        return folder.with_name(f"{folder.name}-color.{'mp4' if 'mp4' in holders else holders[0]}")
    own = extension(source) in holders and codec in (None, "h264")
    return source.with_name(f"{source.stem}-color{source.suffix if own else '.' + holders[0]}")


def check_output(path: Path, codec: Codec | None = None) -> None:
    if is_numbered(path) and extension(path) not in (*FILM_ENDINGS, *LAYERED):
        if codec is not None:
            raise PhotoError(f"{path} names numbered frames, which take no codec")
        check_ending(path)
    elif extension(path) not in (holders := _HOLDERS[codec or "h264"]) or is_numbered(path):
        endings = " or ".join(f".{ending}" for ending in holders)
        frames = "" if codec else ", or name numbered frames as in color/%04d.png"
        raise PhotoError(f"cannot write a film as {path.name}; end the name in {endings}{frames}")
