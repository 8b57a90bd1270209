"""Decoding a film to its luma."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import ColorRange, ColorTrc
from numpy.typing import NDArray

from photochrom.errors import DamagedError, PhotoError
from photochrom.film.integrity import is_broken
from photochrom.film.names import as_ffmpeg_pattern, is_numbered, numbers_of
from photochrom.photo.color import Pixels
from photochrom.photo.photo import Photo

DEFAULT_FPS = 24
TOP_FIRST, BOTTOM_FIRST = 2, 3
_FIELD_ORDERS = {2: TOP_FIRST, 3: BOTTOM_FIRST, 4: TOP_FIRST, 5: BOTTOM_FIRST}
"""FFmpeg's AVFieldOrder. It uses the last two for frames whose fields are interleaved."""


@dataclass(frozen=True)
class Levels:
    """What the numbers in a luma plane mean."""

    bits: int
    full_range: bool

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint8 if self.bits == 8 else np.uint16)

    @property
    def black(self) -> int:
        return 0 if self.full_range else 16 << (self.bits - 8)

    @property
    def span(self) -> int:
        """From black to white."""
        return (1 << self.bits) - 1 if self.full_range else 219 << (self.bits - 8)

    @property
    def rgb_format(self) -> str:
        return "rgb24" if self.bits == 8 else "rgb48le"

    def gray(self, luma: Pixels, deep: bool = False) -> Pixels:
        """As the gray of a photo: over the whole range of 8 bits, or if `deep` of 16."""
        gain = (65535 if deep else 255) / self.span
        depth = cv2.CV_16U if deep else cv2.CV_8U
        return np.asarray(cv2.addWeighted(luma, gain, luma, 0, -gain * self.black, dtype=depth))


@dataclass(frozen=True)
class Source:
    path: Path
    """A file, or a pattern of numbered frames."""
    fps: float | Fraction | None = None

    def check(self) -> None:
        if self.path.is_file() and os.access(self.path, os.R_OK) and is_broken(self.path):
            raise DamagedError(f"{self.path} is truncated or damaged: parts of it are missing")

    @contextmanager
    def opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        with self._open() as container:
            videos = container.streams.video
            moving = [
                video for video in videos if Disposition.attached_pic not in video.disposition
            ]
            if not moving:
                raise PhotoError(f"{self.path} holds no moving picture")
            if moving[0].codec_context is None:
                raise PhotoError(f"{self.path} is in a codec that FFmpeg cannot decode")
            yield container, moving[0]

    def _open(self) -> InputContainer:
        try:
            if is_numbered(self.path):
                options = {
                    "start_number": str(numbers_of(self.path).start),
                    "framerate": str(Fraction(self.fps or DEFAULT_FPS).limit_denominator(1001)),
                }
                return av.open(as_ffmpeg_pattern(self.path), "r", "image2", options)
            return av.open(self.path, "r", options={"export_xmp": "1"})
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise PhotoError(f"{self.path}: {error.strerror}") from error
        except av.FFmpegError as error:
            raise DamagedError(f"{self.path} is damaged, or is not a film") from error

    def decoded(self, seek: int | None = None) -> Generator[av.VideoFrame]:
        """The frames from the start, or from the codec's last key frame before a timestamp."""
        with self.opened() as (container, video):
            video.codec_context.thread_type = "AUTO"
            video.codec_context.options = {"err_detect": "crccheck"}
            # An AVI's demuxer skips garbled frames, but its index still lists them.
            listed = len(video.index_entries) if container.format.name == "avi" else 0
            count = 0
            try:
                if seek is not None:
                    container.seek(seek, stream=video)
                for packet in container.demux(video):
                    listed -= packet.size > 0
                    for frame in _decode(packet, forgiving=not count):
                        if seek is None and (frame.is_corrupt or (count and packet.is_corrupt)):
                            raise self._damage(count, video)
                        count += 1
                        yield frame
            except av.FFmpegError as error:
                if seek is None:
                    raise self._damage(count, video) from error
            if seek is None and listed > 0:
                raise DamagedError(f"{self.path} is damaged: {listed} of its frames are missing")

    def _damage(self, count: int, video: av.VideoStream) -> DamagedError:
        seconds = float(count / (video.average_rate or DEFAULT_FPS))
        return DamagedError(f"{self.path} is damaged near frame {count + 1} ({seconds:.1f} s)")


def _decode(packet: "av.Packet[av.VideoStream]", forgiving: bool) -> list[av.VideoFrame]:
    """A trimmed film often starts with packets that refer to frames which were cut off."""
    try:
        return packet.decode()
    except av.InvalidDataError:
        if forgiving:
            return []
        raise


@dataclass(frozen=True)
class Layout:
    """How a film stores its pictures."""

    stored_size: tuple[int, int]
    levels: Levels
    is_rgb: bool
    transposed: bool
    flips: tuple[int, int]
    """After any transposition, -1 reverses the rows or the columns."""
    pixel_aspect: Fraction
    """The width of an upright pixel over its height."""
    field_order: int | None
    """None for a progressive film."""
    transfer: int

    @classmethod
    def of(cls, video: av.VideoStream, frame: av.VideoFrame) -> "Layout":
        kind = frame.format
        is_rgb = kind.is_rgb or kind.has_palette
        depth = max(kind.components[0].bits, 8)
        bits = depth if depth in (8, 10, 12) and not (is_rgb and depth > 8) else 16
        is_gray = len(kind.components) <= 2 and frame.color_range != ColorRange.MPEG
        full_range = is_rgb or is_gray or frame.color_range == ColorRange.JPEG
        side_data: Any = frame.side_data
        matrix = side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        transposed = abs(b) > abs(a)
        down, across = (-1 if value < 0 else 1 for value in ((b, c) if transposed else (d, a)))
        aspect = fraction_of(video.sample_aspect_ratio, 1) ** (-1 if transposed else 1)
        order = _FIELD_ORDERS.get(video.codec_context.field_order)
        if order is None and frame.interlaced_frame:
            order = BOTTOM_FIRST if video.codec_context.name == "dvvideo" else TOP_FIRST
        return cls(
            (frame.width, frame.height),
            Levels(bits, full_range),
            is_rgb,
            transposed,
            (down, across),
            aspect,
            order,
            frame.color_trc,
        )

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the upright luma."""
        return self.stored_size[::-1] if self.transposed else self.stored_size

    @property
    def shown_size(self) -> tuple[int, int]:
        """The same in square pixels."""
        return max(round(self.size[0] * self.pixel_aspect), 1), self.size[1]

    @property
    def is_pq(self) -> bool:
        return self.transfer == ColorTrc.SMPTE2084

    def luma(self, frame: av.VideoFrame) -> Pixels:
        """(H, W), upright, in `levels`. That of a YCbCr film is its Y plane, unchanged."""
        bits = self.levels.bits
        width, height = self.stored_size
        if self.is_rgb:
            rgb = frame.to_ndarray(width=width, height=height, format=self.levels.rgb_format)
            return self.upright(Photo(rgb).gray)  # type: ignore[arg-type]
        depth = "" if bits == 8 else f"{bits}le"
        plain = [f"{kind}{depth}" for kind in "yuv420p yuv422p yuv444p yuv411p gray".split()]
        if frame.format.name.replace("j", "") not in plain or (frame.width, frame.height) != (
            width,
            height,
        ):
            levels = ColorRange.JPEG if self.levels.full_range else ColorRange.MPEG
            frame = frame.reformat(
                width, height, f"yuv444p{depth}", dst_color_range=levels, src_color_range=levels
            )
        return self.upright(samples_of(frame, 0, self.levels.dtype))

    def upright(self, picture: Pixels) -> Pixels:
        """A copy, so that the decoder has its buffer back."""
        turned = picture.swapaxes(0, 1) if self.transposed else picture
        return turned[:: self.flips[0], :: self.flips[1]].copy()


def fraction_of(ratio: av.AVRational | None, default: int) -> Fraction:
    """`default` stands in where the file does not state it."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(default)


def samples_of(frame: av.VideoFrame, index: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """One plane (H, W), without a copy."""
    plane: Any = frame.planes[index]
    rows: NDArray[Any] = np.frombuffer(plane, dtype).reshape(plane.height, -1)
    return rows[:, : plane.width]
