"""`photochrom download`."""

import argparse

from photochrom.cli.options import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("download", help="fetch the pretrained models, to work offline")
    parser.add_argument("--all", action="store_true", help="also those for `train` and `evaluate`")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from photochrom.model.pretrained import DINOV2, MINILM, OWL_VIT, RESNET_50, SAM_2, VGG_16

    for model in (SAM_2, OWL_VIT, MINILM, *([DINOV2, VGG_16, RESNET_50] if options.all else [])):
        model.folder(verify=True)
        print(f"{model.repository}: {model.home}")
    return 0
