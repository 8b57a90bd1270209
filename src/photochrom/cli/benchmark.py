"""`photochrom benchmark`."""

import argparse
import json
from dataclasses import asdict

from photochrom.cli.options import Commands, add_model_options, chosen_from, positive


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("benchmark", help="time every feature on this machine")
    add = parser.add_argument
    add(
        "--interfaces",
        metavar="A,B",
        help="of library, command, editor and training (default: all)",
    )
    add("--sizes", metavar="A,B", help="of 0.3, 0.8, 2, 12, 24, 100 and panorama (default: all)")
    add("--turns", type=positive, default=3, metavar="N", help="warm runs of each (default: 3)")
    add(
        "--film",
        type=positive,
        nargs="+",
        metavar="SECONDS",
        help="in place of photos, time 640x480 films of these lengths",
    )
    add("--json", action="store_true", help="print JSON Lines in place of a table")
    add_model_options(parser)
    parser.set_defaults(run=run)


def _run_film(options: argparse.Namespace) -> int:
    from photochrom.benchmark.film import time_films

    if not options.json:
        print(f"{'seconds':>8}{'frames/s':>10}{'peak MB':>9}")
    for row in time_films(options.film, options.weights, options.device):
        peak = f"{row.peak_megabytes:9.0f}" if row.peak_megabytes else ""
        line = f"{row.seconds:8}{row.frames_a_second:10.1f}{peak}"
        print(json.dumps(asdict(row)) if options.json else line, flush=True)
    return 0


def run(options: argparse.Namespace) -> int:
    if options.film:
        return _run_film(options)
    from photochrom.benchmark.inputs import SIZES
    from photochrom.benchmark.timing import INTERFACES, time_all

    interfaces, sizes = (
        chosen_from(options.interfaces, INTERFACES),
        chosen_from(options.sizes, SIZES),
    )
    if not options.json:
        print(
            f"{'interface':<11}{'MP':<10}{'feature':<21}{'first s':>8}{'warm s':>8}{'peak MB':>9}"
        )
    for row in time_all(interfaces, sizes, options.turns, options.weights, options.device):
        peak = f"{row.peak_megabytes:9.0f}" if row.peak_megabytes else ""
        line = f"{row.interface:<11}{row.size:<10}{row.feature:<21}"
        line += f"{row.first:8.3f}{row.warm:8.3f}{peak}"
        print(json.dumps(asdict(row)) if options.json else line, flush=True)
    return 0
