"""`python -m photochrom.training.outlines`."""

import argparse
import random
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from tqdm import tqdm

from photochrom.model.config import SHIPPED
from photochrom.model.engine import Model
from photochrom.outline.heads import HEADS
from photochrom.outline.models import load_segmenter
from photochrom.training.outlines.click_examples import examples, groups, objects
from photochrom.training.outlines.face_examples import portraits
from photochrom.training.outlines.fitting import fit, mean_iou

_HELD_OUT = 5
"""One picture in so many is kept for measuring."""


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train a head that outlines clicks or faces.")
    parser.add_argument("head", choices=HEADS)
    parser.add_argument("output", type=Path, help="a new .safetensors file")
    parser.add_argument("--garments", type=Path, help="Clothing Co-Parsing, for `click`")
    parser.add_argument("--objects", type=Path, help="COCO in YOLO's layout, for `click`")
    parser.add_argument("--portraits", type=Path, help="EG1800's data folder, for `face`")
    parser.add_argument("--pictures", type=int, default=500, help="at most, from each folder")
    parser.add_argument("--epochs", type=int, default=16)
    options = parser.parse_args(arguments)
    if options.output.exists():
        parser.error(f"{options.output} exists")

    random.seed(0)
    torch.manual_seed(0)
    chance = np.random.default_rng(0)
    pictures = []
    if options.head == "face" and options.portraits:
        faces = portraits(options.portraits, load_segmenter("cpu"), chance)
        pictures += [[face] for face in tqdm(islice(faces, options.pictures))]
    for read, folder in (groups, options.garments), (objects, options.objects):
        if options.head == "click" and folder:
            model, scenes = Model(SHIPPED, "cpu"), islice(read(folder, chance), options.pictures)
            pictures += [list(examples(model, scene, chance)) for scene in tqdm(scenes)]
    if len(pictures) < _HELD_OUT:
        parser.error(f"found only {len(pictures)} labelled pictures for this head")

    head = HEADS[options.head]()
    fit(head, [e for n, some in enumerate(pictures) if n % _HELD_OUT for e in some], options.epochs)
    save_file(head.state_dict(), options.output)
    scores = mean_iou(head, [one for some in pictures[::_HELD_OUT] for one in some])
    print("held-out IoU:", *(f"{score:.3f}" for score in scores))


if __name__ == "__main__":
    main()
