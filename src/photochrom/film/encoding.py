"""Painting frames, and encoding them as the parts of a film."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import cv2
import numpy as np
from av.codec.context import Flags
from av.container import OutputContainer
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from photochrom.film.names import Codec
from photochrom.film.reading import TOP_FIRST, Layout, Levels, samples_of
from photochrom.photo.atomic import replacing
from photochrom.photo.color import Floats, Pixels
from photochrom.photo.painting import Layer, paint
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box

_RGB, _BT709, _BT601 = 0, 1, 6
"""FFmpeg's AVColorSpace."""
_RED_AND_BLUE = {_BT709: (0.2126, 0.0722), _BT601: (0.299, 0.114)}
"""Their shares of luma."""
_MOST_STANDARD_LINES = 576
_PROGRESSIVE = 1
_ENCODERS: dict[Codec, tuple[str, dict[str, str]]] = {
    # "stitchable" gives every part the same headers.
    "h264": ("libx264", {"crf": "17", "preset": "veryfast", "x264-params": "stitchable=1"}),
    "prores": ("prores_aw", {"profile": "3", "vendor": "apl0"}),  # 422 HQ
    "ffv1": ("ffv1", {"level": "3", "slicecrc": "1", "g": "1"}),
}


@dataclass(frozen=True)
class Encoding:
    layout: Layout
    """Of the source."""
    codec: Codec | None
    """None for numbered frames, which are kept as lossless RGB until they are all done."""
    rate: Fraction
    """Nominal: it guides the encoder, and is what players report."""
    saturation: float
    warmth: float

    @property
    def levels(self) -> Levels:
        """Many players show full-range H.264 and ProRes with clipped shadows."""
        own = self.layout.levels
        if self.codec is None:
            return Levels(8 if own.bits == 8 else 16, True)
        if self.codec == "ffv1":
            return own
        return Levels(8 if (self.codec, own.bits) == ("h264", 8) else 10, False)

    @property
    def size(self) -> tuple[int, int]:
        """Subsampled chroma needs even sides, in each field too. The edge is repeated to fit."""
        lines = 4 if self.layout.field_order else 2
        steps = {"h264": (2, lines), "prores": (2, 1)}.get(self.codec or "", (1, 1))
        width, height = (side + -side % n for side, n in zip(self.layout.size, steps, strict=True))
        return width, height

    @property
    def matrix(self) -> int:
        """The one that a player assumes for this size, should it ignore the tag."""
        width, height = self.size
        is_standard = width < 1280 and height <= _MOST_STANDARD_LINES
        return _RGB if self.codec is None else _BT601 if is_standard else _BT709

    @property
    def field_order(self) -> int | None:
        return self.layout.field_order if self.codec and not self.layout.transposed else None

    def _tag(self, target: av.VideoCodecContext | av.VideoFrame) -> None:
        """The colours are sRGB's, whose primaries are BT.709's. The tone curve is the film's."""
        known = self.layout.transfer in set(ColorTrc) - {ColorTrc.UNSPECIFIED}
        target.color_trc = self.layout.transfer if known else ColorTrc.BT709
        target.color_primaries, target.colorspace = ColorPrimaries.BT709, self.matrix
        target.color_range = ColorRange.JPEG if self.levels.full_range else ColorRange.MPEG

    @contextmanager
    def part(self, path: Path) -> Iterator[Callable[[Pixels, Box, Floats], None]]:
        """Gives `write(luma, box, chroma)`. Frames are numbered from 0; joining times them."""
        muxer = "mov" if self.codec == "prores" else "nut"  # these leave the packets as they are
        with replacing(path) as partial, av.open(partial, "w", muxer) as container:
            video = self.add_stream(container, 1 / self.rate)
            numbers, flagged = count(), self._field_flagger(1 / self.rate)

            def write(luma: Pixels, box: Box, chroma: Floats) -> None:
                frame = self._frame(luma, box, chroma)
                frame.pts, frame.time_base = next(numbers), 1 / self.rate
                container.mux(video.encode(flagged(frame)))

            yield write
            container.mux(video.encode())

    def add_stream(self, container: OutputContainer, time_base: Fraction) -> av.VideoStream:
        name, options = _ENCODERS[self.codec or "ffv1"]
        video = container.add_stream(name, self.rate, dict(options), time_base=time_base)
        assert isinstance(video, av.VideoStream)
        encoder = video.codec_context
        encoder.width, encoder.height = self.size
        sampling = {"h264": "420", "prores": "422"}.get(self.codec or "", "444")
        encoder.pix_fmt = self._pixel_format.replace("444", sampling)
        encoder.sample_aspect_ratio, encoder.thread_type = self.layout.pixel_aspect, "AUTO"
        self._tag(encoder)
        encoder.field_order = self.field_order or _PROGRESSIVE
        if self.field_order:
            encoder.flags |= Flags.interlaced_dct | Flags.interlaced_me
        return video

    @property
    def _pixel_format(self) -> str:
        bits = self.levels.bits
        if self.codec is None:
            return "bgr0" if bits == 8 else "gbrp16le"
        return "yuv444p" if bits == 8 else f"yuv444p{bits}le"

    def _field_flagger(self, time_base: Fraction) -> Callable[[av.VideoFrame], av.VideoFrame]:
        """Only a filter can mark a frame as interlaced."""
        if not self.field_order:
            return lambda frame: frame
        graph = Graph()
        size = "{}x{}".format(*self.size)
        levels = "pc" if self.levels.full_range else "tv"
        source = f"video_size={size}:pix_fmt={self._pixel_format}:time_base={time_base}"
        graph.link_nodes(
            graph.add("buffer", f"{source}:colorspace={self.matrix}:range={levels}"),
            graph.add("setfield", "tff" if self.field_order == TOP_FIRST else "bff"),
            graph.add("buffersink"),
        ).configure()

        def flagged(frame: av.VideoFrame) -> av.VideoFrame:
            graph.vpush(frame)
            return graph.vpull()

        return flagged

    def _frame(self, luma: Pixels, box: Box, chroma: Floats) -> av.VideoFrame:
        (width, height), levels = self.size, self.levels
        if (width, height) != luma.shape[::-1]:
            right, bottom = (
                new if edge == old else edge
                for edge, old, new in zip(box[2:], luma.shape[::-1], self.size, strict=True)
            )
            box = Box(box.left, box.top, right, bottom)
            luma = np.pad(luma, ((0, height - len(luma)), (0, width - luma.shape[1])), "edge")
        photo = Photo(self.layout.levels.gray(luma, deep=levels.bits > 8))
        layers = [Layer(box, chroma, saturation=self.saturation, warmth=self.warmth)]
        bars = [] if box == photo.box else [Layer(photo.box, None)]
        rgb = paint(photo, photo.box, bars + layers, None)
        if self.codec is None:
            return av.VideoFrame.from_ndarray(rgb, levels.rgb_format)
        frame = av.VideoFrame(width, height, self._pixel_format)
        self._tag(frame)
        for index, plane in enumerate(self._ycbcr(rgb, photo.pixels, luma)):
            samples_of(frame, index, levels.dtype)[...] = plane
        return frame

    def _ycbcr(self, rgb: Pixels, gray: Pixels, luma: Pixels) -> list[Pixels]:
        """The planes for `rgb`, which is `gray` with colour.

        Y is the film's own luma, plus the step that keeps its lightness under that colour. So
        whites and blacks beyond the legal range, which `gray` cannot hold, keep their detail.
        """
        ours, theirs = self.levels, self.layout.levels
        red, blue = _RED_AND_BLUE[self.matrix]
        weights, unit = np.array([red, 1 - red - blue, blue]), np.eye(3)
        chroma_span = ours.span if ours.full_range else 224 << (ours.bits - 8)
        rows = [
            weights * ours.span,
            (unit[2] - weights) / (2 - 2 * blue) * chroma_span,
            (unit[0] - weights) / (2 - 2 * red) * chroma_span,
        ]
        white, gain = np.iinfo(rgb.dtype).max, ours.span / theirs.span
        offsets = [ours.black - gain * theirs.black, *[1 << (ours.bits - 1)] * 2]
        matrix = np.column_stack([np.array(rows) / white, offsets])
        y, cb, cr = cv2.split(cv2.transform(rgb.astype(np.float32), matrix))
        y = y + cv2.addWeighted(luma, gain, gray, -ours.span / white, 0, dtype=cv2.CV_32F)
        top = (1 << ours.bits) - 1
        return [(plane + 0.5).clip(0, top).astype(ours.dtype) for plane in (y, cb, cr)]
