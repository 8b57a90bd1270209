"""`photochrom colorize` and `photochrom recolor`, which share their options."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from photochrom.cli.options import Commands, add_model_options, positive
from photochrom.errors import PhotoError

if TYPE_CHECKING:
    from photochrom.batch.jobs import Job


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
        add("--saturation", type=float, default=1.0, metavar="F", help="0 to 4 (default 1)")
        add("--warmth", type=float, default=0.0, metavar="F", help="-1 to 1 (default 0)")
        add = parser.add_argument_group("files").add_argument
        add("-o", "--output", metavar="FILE_OR_FOLDER", help="default: NAME-color.EXT beside each")
        add("--format", metavar="EXT", help="jpg, png, tif, webp, avif, heic or jp2")
        add("--layers", action="store_true", help="also write a PSD with the colour as a layer")
        add("--include-color", action="store_true", help="in a batch, repaint colour photos too")
        add("--overwrite", action="store_true", help="replace outputs that are out of date")
        add("--csv", type=Path, metavar="FILE", help="columns file, text and reference")
        add("--report", type=Path, metavar="FILE", help="write each outcome as a line of JSON")
        add("--gallery", action="store_true", help="write gallery.html, with before and after")
        add("--ray", metavar="ADDRESS", help="run on this Ray cluster")
        add_model_options(parser)


def _template(options: argparse.Namespace, single: bool) -> "Job":
    """Checked here, so that a slip fails once and not for each of 50,000 photos."""
    from photochrom.batch.jobs import Job, Recipe
    from photochrom.controls.captions import parse
    from photochrom.controls.hint import Hint
    from photochrom.result import check_adjustment, check_draw

    recipe = Recipe(
        recolor=options.recolor,
        hints=tuple(Hint(*hint) for hint in options.hint),
        strokes=options.strokes,
        text=options.text,
        references=tuple(options.reference),
        protect=options.protect,
        region=options.region,
        objects=options.objects,
        variants=options.variants,
        seed=options.seed,
        saturation=options.saturation,
        warmth=options.warmth,
    )
    check_draw(recipe.variants, recipe.seed)
    check_adjustment(recipe.saturation, recipe.warmth)
    parse(recipe.text or "")
    for path in recipe.files:
        if not path.is_file():
            raise PhotoError(f"{path}: no such file")
    include_color = options.include_color or single
    return Job(Path(), Path(), recipe, options.layers, include_color, options.overwrite)


def run(options: argparse.Namespace) -> int:
    from photochrom.batch import gallery
    from photochrom.batch.planning import Destination, plan
    from photochrom.batch.running import run_here
    from photochrom.batch.table import Table
    from photochrom.batch.worker import Worker
    from photochrom.cli.progress import follow, summarize
    from photochrom.photo.atomic import sweep

    single = len(options.inputs) == 1 and not options.inputs[0].is_dir()
    destination = Destination.of(options.inputs, options.output, options.format)
    table = Table(options.csv) if options.csv else None
    jobs = plan(options.inputs, destination, _template(options, single), table)
    top = Path(os.path.commonpath([job.output.parent.absolute() for job in jobs]))
    top = destination.path if destination.path and not destination.is_file else top
    if options.gallery:
        gallery.check_free(top)

    if options.ray:
        from photochrom.batch.cluster import run_on_cluster

        running = run_on_cluster(jobs, options.ray, options.weights, options.device)
    else:
        running = run_here(jobs, Worker(options.weights, options.device))
    outcomes = follow(running, len(jobs), single, options.report)
    sweep(path for outcome in outcomes for path in outcome.outputs)
    if options.gallery:
        print(gallery.write_gallery(top, outcomes))
    return summarize(outcomes, single)
