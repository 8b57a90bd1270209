"""`photochrom edit`."""

import argparse
from pathlib import Path

from photochrom.cli.options import Commands, add_model_options, colorizer_from
from photochrom.errors import PhotoError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("edit", help="open the editor in a browser")
    add = parser.add_argument
    add("photo", nargs="?", type=Path, metavar="PHOTO", help="a photo or a project to open")
    add("--page", type=int, default=0, metavar="N", help="of a TIFF, counted from 0")
    add_server_options(parser)
    add_model_options(parser)
    parser.set_defaults(run=run)


def add_server_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, metavar="N", help="default: 8765, or any free one")
    add("--no-browser", action="store_true", help="only print the address")
    add("--host", default="127.0.0.1", help="any other than loopback gets a token in its address")


def run(options: argparse.Namespace) -> int:
    from photochrom.editor.server import serve
    from photochrom.editor.store import Store

    store, key = Store(colorizer_from(options)), None
    if (photo := options.photo) is not None:
        try:
            key = store.open(photo.name, photo.read_bytes(), options.page)
        except OSError as error:
            raise PhotoError(f"{photo}: {error.strerror}") from error
    serve(store, options.host, options.port, not options.no_browser, key)
    return 0
