"""Running the features, each interface and size in a fresh process."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from photochrom.benchmark.inputs import SIZES, Inputs

INTERFACES = ("library", "command", "editor", "training")


@dataclass(frozen=True)
class Timing:
    interface: str
    size: str
    feature: str
    first: float
    """Seconds for the first use in its process, with whatever that has to load."""
    warm: float
    """The median of the later uses."""
    peak_megabytes: float | None
    """The most memory held up to and including this feature; None on Windows."""


def time_all(
    interfaces: Sequence[str],
    sizes: Sequence[str],
    turns: int,
    weights: Path | None,
    device: str | None,
) -> Iterator[Timing]:
    for size in sizes:
        with tempfile.TemporaryDirectory(prefix="photochrom-") as folder:
            inputs = Inputs(Path(folder), SIZES[size])
            for interface in ("", *interfaces):
                if interface == "training" and size != sizes[0]:  # it does not depend on the size
                    continue
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    if not interface:
                        process.submit(inputs.write).result()
                    else:
                        yield from process.submit(
                            _time, interface, size, inputs, turns, weights, device
                        ).result()


def _time(
    interface: str, size: str, inputs: Inputs, turns: int, weights: Path | None, device: str | None
) -> list[Timing]:
    from photochrom.benchmark import features
    from photochrom.session import Colorizer

    if interface == "command":
        given = {"weights": weights, "device": device}
        chosen = features.command(
            inputs, [f"--{name}={value}" for name, value in given.items() if value]
        )
    else:
        chosen = getattr(features, interface)(inputs, Colorizer(weights, device))
    timings = []
    for name, feature in chosen.items():
        seconds = []
        for turn in range(1 + turns):
            start = time.perf_counter()
            feature(turn)
            seconds.append(time.perf_counter() - start)
        peak = peak_megabytes(of_children=interface == "command")
        timings.append(
            Timing(interface, size, name, seconds[0], statistics.median(seconds[1:]), peak)
        )
    return timings


def peak_megabytes(of_children: bool) -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(
        resource.RUSAGE_CHILDREN if of_children else resource.RUSAGE_SELF
    ).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
