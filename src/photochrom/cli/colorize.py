"""`photochrom colorize`, `recolor` and `restore`, which share most of their options."""

import argparse
from pathlib import Path

from photochrom.cli import film
from photochrom.cli.options import Commands, add_model_options, add_strip_private, positive
from photochrom.model.config import BOLDNESS


def _hint(text: str) -> tuple[float, float, str]:
    try:
        x, y, color = text.split(",", 2)
        return float(x), float(y), color
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not X,Y,COLOR, as in 410,620,navy") from None


def add_to(commands: Commands) -> None:
    colorize = commands.add_parser("colorize", help="colorize photos, films or whole folders")
    colorize.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="photos, films or folders"
    )
    recolor = commands.add_parser("recolor", help="change some colours of a colour photo")
    recolor.add_argument("inputs", nargs=1, type=Path, metavar="PHOTO")
    recolor.add_argument(
        "--region", type=Path, metavar="MASK", help="default: the objects that the controls name"
    )
    restore = commands.add_parser("restore", help="mend colour prints and slides that have faded")
    restore.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="photos or folders")
    for command, parser in {"colorize": colorize, "recolor": recolor, "restore": restore}.items():
        absent = dict.fromkeys(("whole", "split", "negative", "levels", "include_color"), False)
        parser.set_defaults(run=_run, command=command, region=None, **absent)
        _add_color_options(parser)
        if parser is not recolor:
            _add_scan_options(parser)
        _add_file_options(parser, repaints=parser is not restore)
        add_model_options(parser)
    film.add_options(colorize)


def _run(options: argparse.Namespace) -> int:
    from photochrom.cli.batch import run

    return run(options)


def _add_color_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("colour").add_argument
    add(
        "--variants",
        type=positive,
        default=1,
        metavar="N",
        help="the best guess and N - 1 others",
    )
    add("--seed", type=int, default=0, metavar="S", help="picks other variants")
    add(
        "--hint",
        type=_hint,
        action="append",
        default=[],
        metavar="X,Y,COLOR",
        help="colour the object at a pixel; repeatable",
    )
    add("--strokes", type=Path, metavar="PNG", help="colours on a transparent overlay")
    add("--text", help='such as "a green coat and a blue sky"')
    add(
        "--reference",
        type=Path,
        action="append",
        default=[],
        metavar="PHOTO",
        help="borrow a photo's colours; repeatable",
    )
    add(
        "--look",
        action="append",
        default=[],
        metavar="[WHO=]NAME",
        help="give a person colours that were saved under a name; repeatable",
    )
    add(
        "--protect",
        type=Path,
        metavar="MASK",
        help="white where the photo keeps its own colour",
    )
    add(
        "--objects",
        action="store_true",
        help='look closely at each object, and read words such as "at sunset"; slower',
    )
    add(
        "--boldness",
        type=float,
        default=BOLDNESS,
        metavar="F",
        help="0 for safe colours to 1 for vivid ones (default %(default)s)",
    )
    add("--saturation", type=float, default=1.0, metavar="F", help="0 to 4 (default 1)")
    add("--warmth", type=float, default=0.0, metavar="F", help="-1 to 1 (default 0)")


def _add_scan_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("scans")
    add = group.add_mutually_exclusive_group().add_argument
    add("--whole", action="store_true", help="take each scan as one picture, and find no prints")
    add("--split", action="store_true", help="also write each print of a page, straightened")
    add = group.add_argument
    add("--negative", action="store_true", help="invert every input first")
    add("--levels", action="store_true", help="give a foggy print its contrast back")


def _add_file_options(parser: argparse.ArgumentParser, repaints: bool) -> None:
    add = parser.add_argument_group("files").add_argument
    add("-o", "--output", metavar="FILE_OR_FOLDER", help="default: NAME-color.EXT beside each")
    add("--format", metavar="EXT", help="jpg, png, tif, webp, avif, heic or jp2")
    add("--layers", action="store_true", help="also write a PSD with the colour as a layer")
    if repaints:
        add("--include-color", action="store_true", help="repaint colour photos and prints too")
    add(
        "--overwrite",
        action="store_true",
        help="replace untouched outputs that are out of date",
    )
    add_strip_private(add)
    add("--csv", type=Path, metavar="FILE", help="words, hints and more for each photo")
    add("--report", type=Path, metavar="FILE", help="write each outcome as a line of JSON")
    add("--gallery", action="store_true", help="write gallery.html, with before and after")
    add("--ray", metavar="ADDRESS", help="run on this Ray cluster")
