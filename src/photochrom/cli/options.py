"""Options that several subcommands share."""

import argparse
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from photochrom.errors import PhotochromError

if TYPE_CHECKING:
    from photochrom.session import Colorizer

Commands: TypeAlias = "argparse._SubParsersAction[Any]"


class UsageError(PhotochromError):
    """The options are wrong, whatever the files hold. The command exits with status 2."""


def add_strip_private(add: Callable[..., object]) -> None:
    add(
        "--strip-private",
        action="store_true",
        help="leave out GPS, serial numbers and the words that steered the colours",
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--weights", type=Path, metavar="FILE", help="from `photochrom train`")
    parser.add_argument("--device", help="cpu, cuda or mps (default: a GPU if there is one)")


def colorizer_from(options: argparse.Namespace) -> "Colorizer":
    from photochrom.session import Colorizer

    return Colorizer(options.weights, options.device)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def chosen_from(text: str | None, known: Collection[str]) -> list[str]:
    """The names in a comma-separated list, or all the known ones without it."""
    names = [name.strip() for name in text.split(",")] if text else list(known)
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"{unknown[0]!r} is not one of {', '.join(known)}")
    return names
