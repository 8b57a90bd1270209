"""`photochrom export`."""

import argparse
from pathlib import Path

from photochrom.cli.options import Commands
from photochrom.errors import PhotoError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("export", help="write the picture of a project from the editor")
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a .psd gets layers (default: NAME-color.png)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from photochrom.project import Project

    output = options.output or options.project.with_name(f"{options.project.stem}-color.png")
    project = Project.open(options.project)
    if output.is_file() and output.read_bytes() == project.source.data:
        raise PhotoError(f"{output} is the original, which is never overwritten")
    if output.exists() and not options.overwrite:
        raise PhotoError(f"{output} exists; --overwrite replaces it")
    project.result().save(output, overwrite=True)
    print(output)
    return 0
