"""`photochrom colorize` and `photochrom recolor`, which share their options."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from photochrom.cli.options import (
    Commands,
    UsageError,
    add_model_options,
    add_strip_private,
    positive,
)
from photochrom.errors import ControlError, PhotoError
from photochrom.model.config import BOLDNESS

if TYPE_CHECKING:
    from photochrom.batch.jobs import Job, Recipe
    from photochrom.batch.planning import Destination


def _hint(text: str) -> tuple[float, float, str]:
    try:
        x, y, color = text.split(",", 2)
        return float(x), float(y), color
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not X,Y,COLOR, as in 410,620,navy") from None


def add_to(commands: Commands) -> None:
    colorize = commands.add_parser("colorize", help="colorize photos or whole folders")
    colorize.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="photos or folders")
    colorize.set_defaults(run=run, recolor=False, region=None)
    recolor = commands.add_parser("recolor", help="change some colours of a colour photo")
    recolor.add_argument("inputs", nargs=1, type=Path, metavar="PHOTO")
    recolor.add_argument(
        "--region", type=Path, metavar="MASK", help="default: the objects that the controls name"
    )
    recolor.set_defaults(run=run, recolor=True)

    for parser in (colorize, recolor):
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
        add = parser.add_argument_group("files").add_argument
        add("-o", "--output", metavar="FILE_OR_FOLDER", help="default: NAME-color.EXT beside each")
        add("--format", metavar="EXT", help="jpg, png, tif, webp, avif, heic or jp2")
        add("--layers", action="store_true", help="also write a PSD with the colour as a layer")
        add("--include-color", action="store_true", help="in a batch, repaint colour photos too")
        add(
            "--overwrite",
            action="store_true",
            help="replace untouched outputs that are out of date",
        )
        add_strip_private(add)
        add("--csv", type=Path, metavar="FILE", help="columns file, text, reference and look")
        add("--report", type=Path, metavar="FILE", help="write each outcome as a line of JSON")
        add("--gallery", action="store_true", help="write gallery.html, with before and after")
        add("--ray", metavar="ADDRESS", help="run on this Ray cluster")
        add_model_options(parser)


def _recipe(options: argparse.Namespace) -> "Recipe":
    """Checked here, so that a slip fails once and not for each of 50,000 photos."""
    from photochrom.batch.jobs import Recipe
    from photochrom.controls.captions import parse
    from photochrom.controls.hint import Hint
    from photochrom.controls.looks import worn
    from photochrom.result import check_adjustment, check_draw

    recipe = Recipe(
        recolor=options.recolor,
        hints=tuple(Hint(*hint) for hint in options.hint),
        strokes=options.strokes,
        text=options.text,
        references=tuple(options.reference),
        looks=tuple(map(worn, options.look)),
        protect=options.protect,
        region=options.region,
        objects=options.objects,
        variants=options.variants,
        seed=options.seed,
        saturation=options.saturation,
        warmth=options.warmth,
        boldness=options.boldness,
        strip_private=options.strip_private,
    )
    check_draw(recipe.variants, recipe.seed)
    check_adjustment(recipe.saturation, recipe.warmth)
    parse(recipe.text or "")
    return recipe


def _plan(options: argparse.Namespace) -> tuple[list["Job"], "Destination"]:
    from photochrom.batch.jobs import Job
    from photochrom.batch.planning import Destination, expand, plan
    from photochrom.batch.table import Table

    inputs = expand(options.inputs)
    try:
        recipe = _recipe(options)
        destination = Destination.of(inputs, options.output, options.format)
    except (ControlError, PhotoError) as error:
        raise UsageError(str(error)) from error
    for path in recipe.files:
        if not path.is_file():
            raise PhotoError(f"{path}: no such file")
    single = len(inputs) == 1 and not inputs[0].is_dir()
    template = Job(
        Path(),
        Path(),
        recipe,
        layers=options.layers,
        include_color=options.include_color or single,
        overwrite=options.overwrite,
        scope="file" if destination.is_file else "photo" if single else "batch",
    )
    table = Table(options.csv) if options.csv else None
    jobs = plan(inputs, destination, template, table)
    if table and table.unread:
        unread = ", ".join(table.unread)
        print(f"photochrom: {options.csv}: these columns are not read: {unread}", file=sys.stderr)
    return jobs, destination


def run(options: argparse.Namespace) -> int:
    from photochrom.batch.report import Report
    from photochrom.batch.running import run_here
    from photochrom.batch.worker import Worker
    from photochrom.cli.progress import follow, summarize
    from photochrom.photo.atomic import sweep

    jobs, destination = _plan(options)
    single = jobs[0].scope != "batch"
    gallery = None
    if options.gallery:
        from photochrom.batch.gallery import Gallery

        gallery = Gallery(None if destination.is_file else destination.path, jobs)

    if options.ray:
        from photochrom.batch.cluster import run_on_cluster

        running = run_on_cluster(jobs, options.ray, options.weights, options.device)
    else:
        running = run_here(jobs, Worker(options.weights, options.device))
    with Report(options.report) if options.report else nullcontext() as report:
        outcomes = follow(running, len(jobs), single, report)
    sweep(path for outcome in outcomes for path in outcome.outputs)
    if gallery:
        print(gallery.write(outcomes))
    return summarize(outcomes, single)
