"""Running `colorize`, `recolor` or `restore`: from the options to jobs, and on to the summary."""

import argparse
import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from photochrom.batch.jobs import Job, Recipe
from photochrom.batch.originals import remember_originals
from photochrom.batch.planning import Destination, expand, plan
from photochrom.batch.report import Report
from photochrom.batch.running import run_here
from photochrom.batch.table import Table
from photochrom.batch.worker import Worker
from photochrom.cli import film
from photochrom.cli.options import UsageError
from photochrom.cli.progress import follow, summarize
from photochrom.controls.captions import parse
from photochrom.controls.hint import Hint
from photochrom.controls.looks import worn
from photochrom.errors import ControlError, PhotoError
from photochrom.film.names import is_film
from photochrom.photo.atomic import sweep
from photochrom.result import check_adjustment, check_draw

if TYPE_CHECKING:
    from photochrom.film.recipe import FilmRecipe


def run(options: argparse.Namespace) -> int:
    jobs, destination = _plan(options)
    single = jobs[0].scope != "batch"
    gallery = None
    if options.gallery:
        from photochrom.batch.gallery import Gallery

        gallery = Gallery(None if destination.is_file else destination.path, jobs)

    remember_originals(jobs)
    if options.ray:
        from photochrom.batch.cluster import run_on_cluster

        running = run_on_cluster(jobs, options.ray, options.weights, options.device)
    else:
        running = run_here(jobs, Worker(options.weights, options.device, film.bar))
    with Report(options.report) if options.report else nullcontext() as report:
        outcomes = follow(running, len(jobs), single, report)
    sweep(path for outcome in outcomes for path in outcome.outputs)
    if gallery:
        print(gallery.write(outcomes))
    return summarize(outcomes, single, options.command == "restore")


def _plan(options: argparse.Namespace) -> tuple[list[Job], Destination]:
    inputs, takes_films = expand(options.inputs), options.command == "colorize"
    single = len(inputs) == 1 and not inputs[0].is_dir()
    try:
        recipe = _recipe(options)
        codec = options.codec if takes_films else None
        destination = Destination.of(inputs, options.output, options.format, codec)
        if takes_films and all(is_film(path) and not path.is_dir() for path in inputs):
            film.film_recipe(options, recipe)
        elif takes_films and (options.at or options.project or options.fps):
            raise ControlError("--at, --project and --fps are for films, with no photo or folder")
    except (ControlError, PhotoError) as error:
        raise UsageError(str(error)) from error
    for path in recipe.files:
        if not path.is_file():
            raise PhotoError(f"{path}: no such file")
    template = Job(
        Path(),
        Path(),
        recipe,
        layers=options.layers,
        include_color=options.include_color,
        split=options.split,
        overwrite=options.overwrite,
        scope="file" if destination.is_file else "photo" if single else "batch",
    )
    table = Table(options.csv) if options.csv else None
    film_recipe = partial(_film_recipe, options) if takes_films else None
    jobs = plan(inputs, destination, template, table, film_recipe)
    if table and table.unread:
        unread = ", ".join(table.unread)
        print(f"photochrom: {options.csv}: these columns are not read: {unread}", file=sys.stderr)
    return jobs, destination


def _recipe(options: argparse.Namespace) -> Recipe:
    """Checked here, so that a slip fails once and not for each of 50,000 photos."""
    recipe = Recipe(
        recolor=options.command == "recolor",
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
        whole=options.whole,
        negative=options.negative,
        levels=options.levels,
        restore=options.command == "restore",
    )
    check_draw(recipe.variants, recipe.seed)
    check_adjustment(recipe.saturation, recipe.warmth)
    parse(recipe.text or "")
    return recipe


def _film_recipe(options: argparse.Namespace, recipe: Recipe) -> "FilmRecipe":
    """In a folder, the options that only add files are for the photos, and no fault of a film."""
    for_films = argparse.Namespace(
        **vars(options) | {"variants": 1, "layers": False, "split": False}
    )
    return replace(film.film_recipe(for_films, recipe), saturation=recipe.saturation)
