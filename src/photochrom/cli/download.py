"""`photochrom download`."""

import argparse

from photochrom.cli.options import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("download", help="fetch the pretrained models, to work offline")
    parser.add_argument("--all", action="store_true", help="also those for `train` and `evaluate`")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from photochrom.model import pretrained as models

    for_users = models.SAM_2, models.DETR, models.OWL_VIT, models.MINILM
    for_training = models.DINOV2, models.VGG_16, models.RESNET_50
    for model in for_users + (for_training if options.all else ()):
        model.folder(verify=True)
        print(f"{model.repository}: {model.home}")
    return 0
