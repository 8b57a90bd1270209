"""`photochrom export`."""

import argparse
import sys
from pathlib import Path

from photochrom.cli.options import Commands, add_strip_private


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
    add_strip_private(parser.add_argument)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from photochrom.photo.overwriting import Permission
    from photochrom.project import Project

    output = options.output or options.project.with_name(f"{options.project.stem}-color.png")
    permission = Permission.ANY if options.overwrite else Permission.NOTHING
    result = Project.open(options.project).result()
    backup = result.publish(output, permission, "--overwrite replaces it", options.strip_private)
    if backup:
        print(f"photochrom: a copy of the earlier file is kept as {backup}", file=sys.stderr)
    print(output)
    return 0
