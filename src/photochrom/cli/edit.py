"""`photochrom edit`."""

import argparse
from pathlib import Path

from photochrom.cli.options import Commands, add_model_options, colorizer_from


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("edit", help="open the editor in a browser")
    add = parser.add_argument
    add("photo", nargs="?", type=Path, metavar="PHOTO", help="a photo or a project to open")
    add("--page", type=int, default=0, metavar="N", help="of a TIFF, counted from 0")
    add("--port", type=int, metavar="N", help="default: 8765, or any free one")
    add("--no-browser", action="store_true", help="only print the address")
    add("--host", default="127.0.0.1", help="any other than loopback gets a token in its address")
    add_model_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from photochrom.editor.server import serve

    serve(
        colorizer_from(options),
        options.photo,
        options.page,
        options.host,
        options.port,
        not options.no_browser,
    )
    return 0
