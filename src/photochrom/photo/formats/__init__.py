"""The file formats, in one table. Each is known by its first bytes, never by its name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, cast

from photochrom.errors import PhotoError
from photochrom.photo.formats.raster import Raster

Reader = Callable[[BinaryIO, int], Raster]
Writer = Callable[[BinaryIO, Raster], None]


@dataclass(frozen=True)
class Format:
    name: str
    signature: bytes
    extensions: tuple[str, ...]
    module: str
    """Holds `read_NAME` and `write_NAME`. It is imported on first need, for a fast start."""
    longest_side: int = 0
    """That it can be written with; 0 for a format that is only read."""
    deep: bool = False
    """Whether it is written with more than 8 bits."""
    alpha: bool = True

    def _function(self, verb: str) -> object:
        module = import_module(f"{__name__}.{self.module}")
        return getattr(module, f"{verb}_{self.name.lower().replace(' ', '')}")

    @property
    def read(self) -> Reader:
        return cast(Reader, self._function("read"))

    @property
    def write(self) -> Writer:
        return cast(Writer, self._function("write"))


_ANY = 2**31 - 1
FORMATS = (
    Format("JPEG", rb"\xff\xd8\xff", ("jpg", "jpeg", "jpe", "jfif"), "jpeg", 65500, alpha=False),
    Format("PNG", rb"\x89PNG", ("png",), "png", _ANY, deep=True),
    Format("TIFF", rb"II[*+]\0|MM\0[*+]", ("tif", "tiff"), "tiff", _ANY, deep=True),
    Format("WebP", rb"RIFF....WEBP", ("webp",), "pillow", 16383),
    Format("AVIF", rb"....ftyp(.{4}){0,8}avi[fs]", ("avif",), "avif", 32768),
    Format("HEIC", rb"....ftyp(he[iv].|m[is]f1)", ("heic", "heif", "hif"), "heic", 16384, True),
    Format("JPEG 2000", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", ("jp2",), "jpeg2000", _ANY, True),
    Format("BMP", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0", ("bmp",), "pillow"),
    Format("GIF", rb"GIF8[79]a", ("gif",), "pillow"),
    Format("PSD", rb"8BPS", ("psd", "psb"), "psd"),
)
WRITTEN = {extension: f for f in FORMATS if f.longest_side for extension in f.extensions}
LAYERED = ("psd", "psb")
# Inputs that are not written back in their own format, and the format that loses nothing.
STAND_INS = {"bmp": "png", "gif": "png", "psd": "tif"}
ENDINGS = {ending for f in FORMATS for ending in f.extensions} | {"mpo", "j2k", "j2c", "jpf", "jpx"}


def identify(file: BinaryIO) -> Format | None:
    start = file.read(64)
    file.seek(0)
    return next((f for f in FORMATS if re.match(f.signature, start, re.DOTALL)), None)


def extension(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def check_ending(path: Path) -> None:
    if extension(path) not in (*WRITTEN, *LAYERED):
        usual = ", ".join(f.extensions[0] for f in FORMATS if f.longest_side)
        raise PhotoError(f"cannot write {path}: its name must end in {usual} or psd")
