"""The file formats, in one table. Each is known by its header, never by its name or by trial."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, cast

from photochrom.errors import PhotoError
from photochrom.photo.formats.raster import Raster
from photochrom.photo.formats.raw import is_raw

Reader = Callable[[BinaryIO, int], Raster]
Writer = Callable[[BinaryIO, Raster], None]


@dataclass(frozen=True)
class Format:
    name: str
    signature: bytes
    """A regular expression for the file's first bytes."""
    endings: str
    """The usual one first. Outputs may have those before a `|`."""
    module: str = ""
    """Holds `read_NAME` and `write_NAME`. It is imported on first need, for a fast start.

    A format with no module is known only so that its refusal can name it.
    """
    longest_side: int = 0
    """That it can be written with; 0 for a format that is only read."""
    deep: bool = False
    """Whether it is written with more than 8 bits."""
    alpha: bool = True
    stand_in: str = "png"
    """What such a photo is written as, if not in its own format."""
    paged: bool = False
    """Whether the module has `count_pages`."""
    confirm: Callable[[BinaryIO], bool] | None = None
    """A further look at the header, where the signature is another format's too."""
    encoder: str = ""
    """An optional package that writing needs. The extra that installs it is named as `module`."""

    @property
    def extensions(self) -> tuple[str, ...]:
        return tuple(self.endings.partition("|")[0].split())

    @property
    def writable(self) -> bool:
        return bool(self.longest_side and (not self.encoder or find_spec(self.encoder)))

    @property
    def default_ending(self) -> str:
        return self.extensions[0] if self.writable else self.stand_in

    def check_encoder(self) -> None:
        if not self.writable:
            raise PhotoError(
                f'writing {self.name} needs the extra "{self.module}": '
                f'pip install "photochrom[{self.module}]", or choose another format'
            )

    def _function(self, name: str) -> object:
        if not self.module:
            raise PhotoError(f"{self.name} files are not read; save the picture as TIFF or PNG")
        module = import_module(f"{__name__}.{self.module}")
        return getattr(module, name.lower().replace(" ", ""))

    @property
    def read(self) -> Reader:
        return cast(Reader, self._function(f"read_{self.name}"))

    @property
    def write(self) -> Writer:
        return cast(Writer, self._function(f"write_{self.name}"))

    def count_pages(self, file: BinaryIO) -> int:
        if not self.paged:
            return 1
        return cast(Callable[[BinaryIO], int], self._function("count_pages"))(file)


_ANY = 2**31 - 1
_TIFF = rb"II[*+]\0|MM\0[*+]"
# Canon's three, Phase One, Olympus, Panasonic, Fujifilm, Minolta and Sigma.
_RAW = (
    rb"II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|II\*\0....IIII|IIR[OS].\0|MMOR\0|IIU\0"
    rb"|FUJIFILMCCD|\0MRM|FOVb"
)
_RAW_ENDINGS = "dng nef nrw arw sr2 srf pef srw 3fr fff erf mef mos dcr kdc k25"
_HEIC = rb"....ftyp(he[iv].|m[is]f1)"
_JP2 = rb"\0\0\0\x0cjP  (?!.{8}ftypjpm )|\xff\x4f\xff\x51"
_JXL = rb"\0\0\0\x0cJXL |\xff\x0a"
# The first row that fits is taken.
FORMATS = (
    Format("JPEG", rb"\xff\xd8\xff", "jpg jpeg jpe jfif | mpo", "jpeg", 65500, alpha=False),
    Format("PNG", rb"\x89PNG", "png", "png", _ANY, deep=True),
    Format("raw", _RAW, "cr2 cr3 crw iiq orf rw2 rwl raf mrw x3f", "raw", stand_in="tif"),
    Format("raw", _TIFF, _RAW_ENDINGS, "raw", stand_in="tif", confirm=is_raw),
    Format("TIFF", _TIFF, "tif tiff", "tiff", _ANY, deep=True, paged=True),
    Format("WebP", rb"RIFF....WEBP", "webp", "pillow", 16383),
    Format("AVIF", rb"....ftyp(.{4}){0,8}avi[fs]", "avif", "avif", 32768),
    Format("HEIC", _HEIC, "heic heif hif", "heic", 16384, deep=True, encoder="pillow_heif"),
    Format("JPEG 2000", _JP2, "jp2 | j2k j2c jpf jpx", "jpeg2000", _ANY, deep=True),
    Format("JPEG XL", _JXL, "jxl", "jpegxl"),
    Format("BMP", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0", "bmp", "pillow"),
    Format("GIF", rb"GIF8[79]a", "gif", "pillow"),
    Format("PNM", rb"P[1-6]\s+(#|\d+\s+[#\d])", "pnm pbm pgm ppm", "pnm"),
    Format("PSD", rb"8BPS", "psd psb", "psd", stand_in="tif"),
    Format("PDF", rb"(\xef\xbb\xbf)?\s*%PDF-", "pdf", "pdf", paged=True),
    Format("DICOM", rb".{128}DICM", "dcm"),
    Format("DjVu", rb"AT&TFORM", "djvu djv"),
    Format("DPX and Cineon", rb"SDPX\0|XPDS..\0\0|\x80\x2a\x5f\xd7", "dpx cin"),
    Format("FITS", rb"SIMPLE  =", "fits"),
    Format("GIMP", rb"gimp xcf ", "xcf"),
    Format("JPEG XR", rb"II\xbc\x01", "jxr wdp hdp"),
    Format("JPM", rb"\0\0\0\x0cjP  ", "jpm"),
    Format("OpenEXR", rb"v/1\x01", "exr"),
    Format("PAM and PFM", rb"P7\s+[#A-Z]|P[Ff]\s+\d", "pam pfm"),
    Format("Photo CD", rb".{2048}PCD_IPI", "pcd"),
    Format("QOI", rb"qoif\0", "qoi"),
    Format("Radiance HDR", rb"#\?(RADIANCE|RGBE)", "hdr"),
)
WRITTEN = {extension: f for f in FORMATS if f.longest_side for extension in f.extensions}
LAYERED = ("psd", "psb")
# Of pictures that are not read either, and whose headers are too weak or too rare to list.
_OTHER_ENDINGS = "tga pcx pct pict sgi ras iff lbm fpx psp pspimage kra ora afphoto eps jls jb2 bpg"
ENDINGS = {e for f in FORMATS for e in f.endings.split() if e != "|"} | {*_OTHER_ENDINGS.split()}
"""Of all picture files, whether they are read or refused."""


def identify(file: BinaryIO) -> Format | None:
    start = file.read(4096)
    fitting = (f for f in FORMATS if re.match(f.signature, start, re.DOTALL))
    kind = next((f for f in fitting if f.confirm is None or f.confirm(file)), None)
    file.seek(0)
    return kind


def extension(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def check_ending(path: Path) -> None:
    if extension(path) in WRITTEN:
        WRITTEN[extension(path)].check_encoder()
    elif extension(path) not in LAYERED:
        usual = ", ".join(f.extensions[0] for f in FORMATS if f.longest_side)
        raise PhotoError(f"cannot write {path}: its name must end in {usual} or psd")
