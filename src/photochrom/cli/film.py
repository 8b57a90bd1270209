"""The options of `photochrom colorize` for films, and `photochrom frame`."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from photochrom.cli.options import Commands
from photochrom.errors import ControlError

if TYPE_CHECKING:
    from photochrom.controls.controls import Controls
    from photochrom.film.recipe import FilmRecipe


class _At(argparse.Action):
    """Notes how many hints and projects came before each time, to tell whose the later ones are."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        options: argparse.Namespace,
        time: str | Sequence[Any] | None,
        option: str | None = None,
    ) -> None:
        options.at = [*options.at, (time, len(options.hint), len(options.project))]


def _rate(text: str) -> Fraction:
    try:
        return Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a rate such as 18 or 24000/1001"
        ) from None


def _add_fps(add: Callable[..., object]) -> None:
    add(
        "--fps",
        type=_rate,
        metavar="N",
        help="of numbered frames, as in scans/%%04d.png (default 24)",
    )


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("film").add_argument
    add(
        "--at",
        action=_At,
        default=[],
        metavar="TIME",
        help="seconds or M:SS of the frame that the hints and project after it are for; repeatable",
    )
    add(
        "--project",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="the editor's work on that frame",
    )
    add(
        "--codec",
        choices=("h264", "prores", "ffv1"),
        help="default: h264; prores is for editing, and ffv1 is lossless",
    )
    _add_fps(add)


def film_recipe(options: argparse.Namespace, controls: "Controls") -> "FilmRecipe":
    from photochrom.controls.controls import Controls
    from photochrom.controls.hint import Hint
    from photochrom.film.recipe import FilmRecipe, Moment

    for_photos = {
        "--variants": options.variants > 1,
        "--layers": options.layers,
        "--protect": controls.protect is not None,
        **{f"--{n}": getattr(options, n, False) for n in ("split", "negative", "levels")},
    }
    for name in (name for name, given in for_photos.items() if given):
        raise ControlError(f"{name} is for photos, not for films")
    if (options.hint or options.strokes or options.project) and not options.at:
        raise ControlError("in a film, hints, strokes and projects need a time: add --at TIME")
    times = options.at
    if len(times) == 1:  # with one time, the order of the options does not matter
        times = [(times[0][0], 0, 0)]
    elif times and (any(times[0][1:]) or options.strokes):
        raise ControlError("with several times, put each --at before its hints, and use no strokes")
    moments = []
    ends = [*times, ("", len(options.hint), len(options.project))][1:]
    for (time, hint, project), (_, hint_end, project_end) in zip(times, ends, strict=True):
        hints = [Hint(*values) for values in options.hint[hint:hint_end]]
        first, *more = options.project[project:project_end] or [None]
        if more:
            raise ControlError("each --project needs its own --at before it")
        moments.append(Moment(time, hints, options.strokes, first))
    throughout = Controls(
        text=controls.text,
        references=controls.references,
        looks=controls.looks,
        objects=controls.objects,
        boldness=controls.boldness,
    )
    adjustment = options.saturation, options.warmth
    output = options.codec, options.fps, options.strip_private
    return FilmRecipe(throughout, tuple(moments), *adjustment, *output)


@contextmanager
def bar(label: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
    """Gives a function that takes the number of further frames that are done."""
    from tqdm import tqdm

    pace = 0.1 if sys.stderr.isatty() else 30
    with tqdm(desc=label, total=total, unit="frame", mininterval=pace, smoothing=0.02) as meter:
        yield meter.update


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "frame", help="save one frame of a film, to place hints or to edit"
    )
    add = parser.add_argument
    add("film", type=Path, metavar="FILM")
    add("--at", required=True, metavar="TIME", help="seconds, or M:SS")
    add("-o", "--output", type=Path, required=True, metavar="PNG")
    _add_fps(add)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from PIL import Image

    from photochrom.cli.options import UsageError
    from photochrom.film.film import Film
    from photochrom.film.recipe import seconds_of
    from photochrom.photo.overwriting import Permission, examine, publish

    if options.output.suffix.lower() != ".png":
        raise UsageError("a frame is saved as PNG; end the name in .png")
    seconds = seconds_of(options.at)
    image = Image.fromarray(Film(options.film, options.fps).frame(seconds))
    advice = "choose another -o"
    publish(examine(options.output), lambda f: image.save(f, "PNG"), Permission.NOTHING, advice)
    print(options.output)
    return 0
