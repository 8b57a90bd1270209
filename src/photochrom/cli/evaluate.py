"""`photochrom evaluate`."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from photochrom.cli.options import (
    Commands,
    add_model_options,
    chosen_from,
    colorizer_from,
    positive,
)

if TYPE_CHECKING:
    from PIL.Image import Image


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("evaluate", help="measure quality on a folder of colour photos")
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER")
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("evaluation"),
        metavar="FOLDER",
        help="for measures.json and contact-sheet.png (default: %(default)s)",
    )
    add(
        "--protocols",
        metavar="A,B",
        help="of automatic, variants, hints, reconstruction, robustness, steadiness, "
        "framing, faults, reference, leak, text, objects, pages, alarms, negatives and fading "
        "(default: all)",
    )
    add(
        "--annotations",
        type=Path,
        metavar="JSONL",
        help="for leak, text and objects (default: FOLDER.jsonl)",
    )
    add(
        "--film",
        action="store_true",
        help="in place of the protocols, measure flicker on pans over the photos and on the films",
    )
    add("--limit", type=positive, metavar="N", help="only the first N photos")
    add("--no-frechet", action="store_true", help="do without ResNet-50")
    add("--raster", action="store_true", help="sample in the paper's slow order")
    add_model_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if options.film:
        from photochrom.evaluation.film import evaluate_film, table

        measures, sheet = evaluate_film(colorizer_from(options), options.folder, options.limit)
        print(table(measures))
        return _save(measures, sheet, options.output)

    from photochrom.evaluation.cases import read_annotations
    from photochrom.evaluation.protocols import PROTOCOLS
    from photochrom.evaluation.report import evaluate
    from photochrom.model.sampling import Sampling

    protocols = chosen_from(options.protocols, PROTOCOLS)
    beside = Path(f"{options.folder.resolve()}.jsonl")
    wanted = (
        options.annotations
        or beside.exists()
        or (options.protocols and {"leak", "text", "objects"} & {*protocols})
    )
    annotations = read_annotations(options.annotations or beside) if wanted else {}

    colorizer = colorizer_from(options)
    if options.raster:
        colorizer.sampling = Sampling(order="raster")
    report = evaluate(
        colorizer, options.folder, protocols, annotations, options.limit, not options.no_frechet
    )
    print(report.table())
    return _save(report.rows, report.sheet, options.output)


def _save(measures: object, sheet: "Image", folder: Path) -> int:
    from photochrom.photo.atomic import replacing

    with replacing(folder / "measures.json") as partial:
        partial.write_text(json.dumps(measures, indent=2))
    with replacing(folder / "contact-sheet.png") as partial:
        sheet.save(partial, "PNG")
    print(f"\nwrote measures.json and contact-sheet.png in {folder}")
    return 0
