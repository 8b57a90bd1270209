"""`photochrom train`."""

import argparse
from pathlib import Path

from photochrom.cli.options import Commands, positive
from photochrom.model.config import SIZES


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "train",
        help="train or fine-tune on folders of colour photos",
        description="Run the same command again to resume. For several processes, use "
        "`accelerate launch -m photochrom train ...`.",
    )
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER")
    add("-o", "--output", type=Path, required=True, metavar="RUN", help="a folder for the outcome")
    start = parser.add_mutually_exclusive_group().add_argument
    start("--weights", type=Path, metavar="FILE", help="start from these (default: the shipped)")
    start("--scratch", choices=SIZES, help="start from nothing, with a network of this size")
    add("--steps", type=positive, default=500, help="default: %(default)s")
    add("--batch", type=positive, default=24, help="photos a step (default: %(default)s)")
    add("--rate", type=float, help="default: 0.0001, or 0.0016 from scratch and for --objects")
    add("--views", type=positive, help="crops of each photo (default: more, the fewer the photos)")
    add("--cache", type=Path, metavar="FOLDER", help="1 MB a crop (default: RUN/cache)")
    add("--seed", type=int, default=0)
    add = parser.add_argument_group("object by object").add_argument
    add("--objects", action="store_true", help="train MMC's two modules, and nothing else")
    add("--detect", type=positive, default=4000, metavar="N", help="crops to seek objects in")
    add("--captions", type=Path, metavar="JSONL", help='lines of {"file", "captions"}')
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from photochrom.evaluation.cases import read_annotations
    from photochrom.training.loop import Schedule
    from photochrom.training.run import ObjectTraining, train

    annotations = read_annotations(options.captions) if options.captions else {}
    captions = {name: annotation.captions for name, annotation in annotations.items()}
    rate = options.rate or (1.6e-3 if options.scratch or options.objects else 1e-4)
    train(
        options.folders,
        options.output,
        SIZES[options.scratch] if options.scratch else options.weights,
        Schedule(options.steps, options.batch, rate, options.seed),
        options.cache,
        options.views,
        ObjectTraining(options.detect, captions) if options.objects else None,
    )
    return 0
