"""Passing a film's sound, subtitles, chapters and tags on to its colour copy."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any, TypeAlias

import av
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from photochrom.errors import PhotoError

Packet: TypeAlias = "av.Packet[Any]"
_Converter = Callable[[Packet], list[Packet]]

_PLAYS_IN_MP4 = ("aac", "mp3", "ac3", "eac3", "alac", "opus", "flac")
"""FFmpeg puts other sound in an MP4 too, but few players then find it."""
_STALE = re.compile(
    r"major_brand|minor_version|compatible_brands|encoder|vendor_id|xmp|photochrom"
    r"|(duration|bps|number_of_\w+|_statistics_\w+)(-\w+)?",
    re.IGNORECASE,
)
"""Tags that describe the old file's encoding."""
_PRIVATE = re.compile("location|gps|latitude|longitude|serial|owner|identifier", re.IGNORECASE)


def kept_tags(tags: dict[str, str], strip_private: bool) -> dict[str, str]:
    return {
        name: value
        for name, value in tags.items()
        if not (_STALE.fullmatch(name) or (strip_private and _PRIVATE.search(name)))
    }


class Tracks:
    """Adds to `output` a stream for each one of `source` but its `video`."""

    def __init__(
        self, source: InputContainer, video: Stream, output: OutputContainer, strip_private: bool
    ) -> None:
        self._source, self._output = source, output
        self._is_from_mp4 = "mp4" in source.format.name
        self._converters: dict[int, _Converter] = {}
        self.notes: list[str] = []
        """On what could not be passed on as it was."""
        if chapters := source.chapters():
            output.set_chapters(chapters)
        for stream in source.streams:
            if stream.index != video.index and (added := self._add(stream)):
                added.metadata.update(kept_tags(stream.metadata, strip_private))
                added.disposition = stream.disposition

    def packets(self) -> Iterator[Packet]:
        for packet in self._source.demux(tuple(self._converters)) if self._converters else ():
            if packet.stream and (converter := self._converters.get(packet.stream.index)):
                yield from converter(packet)

    def _add(self, stream: Stream) -> Stream | None:
        container = self._output.format.name
        codec = stream.codec_context
        if isinstance(codec, av.AudioCodecContext) and not codec.sample_rate:
            return None  # it is declared, but holds no sound
        name = codec.codec.canonical_name if codec else "unknown"
        is_foreign = container == "mp4" and not self._is_from_mp4
        is_cover = Disposition.attached_pic in stream.disposition
        fits = {
            "audio": name in _PLAYS_IN_MP4 or not is_foreign,
            "subtitle": True,
            "attachment": container == "matroska",
            "video": is_cover and container == "mp4",
        }
        if fits.get(stream.type) and (codec or stream.type == "attachment"):
            with suppress(ValueError):  # the container does not hold this codec
                copy = self._output.add_stream_from_template(stream, opaque=True)
                self._converters[stream.index] = lambda packet: _moved(packet, copy)
                return copy
        if stream.type == "audio" and codec:
            return self._add_encoded(stream, name, "flac" if container == "matroska" else "aac")
        if stream.type == "subtitle" and (converted := self._add_subtitles(stream, name)):
            return converted
        if stream.type == "subtitle" and container != "matroska" and not self._is_from_mp4:
            raise PhotoError(
                f"{container} cannot hold the film's {name} subtitles; write it as .mkv"
            )
        # The muxer makes timecode and chapter tracks anew, from the tags and the chapters.
        if not (
            "timecode" in stream.metadata or (stream.type == "data" and self._source.chapters())
        ):
            what = "cover picture" if is_cover else f"{stream.type} track"
            self.notes.append(f"its {what} (stream {stream.index}) is left out")
        return None

    def _add_encoded(self, stream: Any, name: str, codec: str) -> Stream:
        channels, rate = stream.codec_context.layout.nb_channels, stream.codec_context.sample_rate
        if rate not in (av.Codec(codec, "w").audio_rates or [rate]):
            rate = 48_000
        sound = self._output.add_stream(
            codec, rate, layout=f"{channels}c", bit_rate=128_000 * channels
        )
        assert isinstance(sound, av.AudioStream)

        def converter(packet: Packet) -> list[Packet]:
            frames: list[Any] = [*packet.decode(), *([] if packet.size else [None])]  # None flushes
            return [encoded for frame in frames for encoded in sound.encode(frame)]

        self._converters[stream.index] = converter
        self.notes.append(
            f"its {name} sound does not fit {self._output.format.name}, and is now {codec}"
        )
        return sound

    def _add_subtitles(self, stream: Any, name: str) -> Stream | None:
        """MP4's timed text is UTF-8 after a length of two bytes. SubRip is UTF-8 with tags."""
        added: Any
        if name == "mov_text":
            added = self._output.add_mux_stream("subrip")
        elif name == "subrip":
            added = self._output.add_stream("mov_text", time_base=Fraction(1, 1000))
            # The encoder writes the track's header, with the default style of SubRip's decoder.
            stream.codec_context.open()
            added.codec_context.subtitle_header = stream.codec_context.subtitle_header
        else:
            return None

        def converter(packet: Packet) -> list[Packet]:
            data = bytes(packet)
            if name == "mov_text":
                text = data = data[2 : 2 + int.from_bytes(data[:2])]
            else:
                text = re.sub(rb"</?(?:[biu]|font[^>]*)>", b"", data)[:0xFFFF]
                data = len(text).to_bytes(2) + text
            new = av.Packet(data)
            new.pts, new.dts, new.duration = packet.pts, packet.dts, packet.duration
            new.time_base = packet.time_base
            return _moved(new, added) if text else []

        added.time_base = Fraction(1, 1000)
        self._converters[stream.index] = converter
        return added  # type: ignore[no-any-return]


def _moved(packet: Packet, stream: Stream) -> list[Packet]:
    """Demuxing ends with an empty packet for each stream."""
    packet.stream = stream
    return [packet] if packet.size else []
