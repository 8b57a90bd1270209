"""`photochrom review`."""

import argparse
from pathlib import Path

from photochrom.cli.edit import add_server_options
from photochrom.cli.options import Commands, add_model_options, colorizer_from


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("review", help="approve, skip or fix a batch's outputs")
    parser.add_argument("folder", type=Path, metavar="OUTPUT_FOLDER")
    parser.add_argument(
        "--originals",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="where the scans are, if they have moved or another computer ran the batch",
    )
    add_server_options(parser)
    add_model_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from photochrom.editor.server import serve
    from photochrom.editor.store import Store
    from photochrom.review.app import routes
    from photochrom.review.catalog import Catalog
    from photochrom.review.fixing import Fixer
    from photochrom.review.originals import Originals

    with tqdm(desc="Reading", unit=" files", delay=1, leave=False) as bar:
        catalog = Catalog(options.folder, bar.update)
    originals = Originals([*options.originals, options.folder])
    store = Store(colorizer_from(options))
    fixer = Fixer(catalog, store, originals)
    routers = routes(catalog, originals, fixer)
    try:
        serve(store, options.host, options.port, not options.no_browser, routers=routers)
    finally:
        fixer.close()
    return 0
