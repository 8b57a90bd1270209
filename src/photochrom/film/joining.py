"""Joining the finished parts into one film, with the source's timing and its other tracks."""

import heapq
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av

from photochrom.errors import PhotoError
from photochrom.film.encoding import Encoding
from photochrom.film.survey import Survey
from photochrom.film.tracks import Packet, Tracks, kept_tags
from photochrom.photo.metadata import Metadata
from photochrom.photo.stamp import seal

_XMP_UUID = bytes.fromhex("BE7ACFCB97A942E89C71999491E3AFAC")
"""Names the top-level box that holds an MP4's XMP."""


def rehearse(survey: Survey, encoding: Encoding, muxer: str) -> list[str]:
    """What `Tracks` will note. What the container cannot hold is an error now, not at the end."""
    with _muxing(survey), survey.source.opened() as (source, video):
        with av.open(io.BytesIO(), "w", muxer) as output:
            encoding.add_stream(output, survey.time_base)
            notes = Tracks(source, video, output, False).notes
            output.start_encoding()
        return notes


@contextmanager
def _muxing(survey: Survey) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        problem = f"FFmpeg cannot write one of its tracks ({error.strerror}); try .mkv"
        raise PhotoError(f"{survey.source.path}: {problem}") from error


def join(
    file: BinaryIO,
    muxer: str,
    survey: Survey,
    encoding: Encoding,
    parts: Sequence[Path],
    stamp: dict[str, str],
    strip_private: bool,
) -> None:
    """`file` is open on an empty file. No picture or sound is encoded again."""
    with _muxing(survey), survey.source.opened() as (source, video):
        tags = kept_tags(source.metadata, strip_private)
        metadata = Metadata(xmp=source.metadata.get("xmp", "").encode(errors="surrogateescape"))
        xmp = (metadata.without_private() if strip_private else metadata).stamped(stamp).xmp
        if muxer == "matroska":
            tags["PHOTOCHROM"] = xmp.decode()
            options = {"write_crc32": "0"}  # sealing changes bytes that a checksum would cover
        else:
            # Tags with reversed domain names, as phones write them, need QuickTime's keyed form.
            keyed = "+use_metadata_tags" if any("." in name for name in tags) else ""
            options = {"movflags": f"+faststart+write_colr{keyed}"}
        # FFmpeg opens the file a second time to move an MP4's index to the front.
        with av.open(Path(file.name), "w", muxer, container_options=options) as output:
            output.metadata.update(tags)
            # This encoder gives only the headers, which are the same as each part had.
            picture = encoding.add_stream(output, survey.time_base)
            picture.metadata.update(kept_tags(video.metadata, strip_private))
            others = Tracks(source, video, output, strip_private).packets()
            pictures = _pictures(picture, survey, encoding, parts)
            for packet in heapq.merge(pictures, others, key=_second):
                output.mux(_shifted(packet, survey.origin))
    if muxer != "matroska":
        file.seek(0, os.SEEK_END)
        file.write((24 + len(xmp)).to_bytes(4) + b"uuid" + _XMP_UUID + xmp)
    seal(file)


def _pictures(
    stream: av.VideoStream, survey: Survey, encoding: Encoding, parts: Sequence[Path]
) -> Iterator[Packet]:
    """The parts' packets, with the source's times. With B-frames, decoding starts early."""
    times, first = survey.times, 0
    lead = 2 if encoding.codec == "h264" else 0  # as far as x264 reorders frames
    decoded = -lead
    for part in parts:
        with av.open(part) as container:
            start = None
            for packet in container.demux(video=0):
                if packet.pts is None:
                    continue
                start = packet.pts if start is None else start
                number = first + round((packet.pts - start) * packet.time_base * encoding.rate)
                before = min(decoded, 0) * (times[1] - times[0])
                packet.pts, packet.dts = int(times[number]), int(times[max(decoded, 0)] + before)
                packet.duration = int(times[number + 1] - times[number])
                packet.time_base, packet.stream = survey.time_base, stream
                decoded += 1
                yield packet
        first = decoded + lead
    if first != len(survey):
        raise PhotoError(f"frames are missing from {parts[0].parent}; delete it, and run again")


def _second(packet: Packet) -> Fraction:
    return Fraction((packet.pts or 0) if packet.dts is None else packet.dts) * packet.time_base


def _shifted(packet: Packet, origin: Fraction) -> Packet:
    """A broadcast or a camcorder's stream starts at any time. All tracks move to 0 together."""
    ticks = round(origin / packet.time_base)
    packet.pts, packet.dts = (None if t is None else t - ticks for t in (packet.pts, packet.dts))
    return packet
