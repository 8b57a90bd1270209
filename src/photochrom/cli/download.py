"""`photochrom download`."""

import argparse

from photochrom.cli.options import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("download", help="fetch the pretrained models, to work offline")
    parser.add_argument("--all", action="store_true", help="also the one that `evaluate` needs")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from photochrom.model.pretrained import DINOV2, OWL_VIT, RESNET

    for model in (DINOV2, OWL_VIT, *([RESNET] if options.all else [])):
        print(f"{model.repository}: {model.folder(verify=True)}")
    return 0
