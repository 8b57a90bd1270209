"""`python -m photochrom.training.outlines`."""

import argparse
import random
from collections.abc import Iterator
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
from photochrom.training.outlines.click_examples import clicks
from photochrom.training.outlines.face_examples import portraits
from photochrom.training.outlines.fitting import Example, fit, mean_iou
from photochrom.training.outlines.parsing_examples import parsed
from photochrom.training.outlines.scenes import dressed, people

_HELD_OUT = 5
"""One picture in so many is kept for measuring."""


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train one of the small networks for outlines.")
    parser.add_argument("head", choices=HEADS)
    parser.add_argument("output", type=Path, help="a new .safetensors file")
    parser.add_argument("--garments", type=Path, help="Clothing Co-Parsing, for click and parsing")
    parser.add_argument("--people", type=Path, help="COCO in YOLO's layout, for click")
    parser.add_argument("--portraits", type=Path, help="EG1800's data folder, for face")
    parser.add_argument("--pictures", type=int, default=500, help="at most, from each folder")
    parser.add_argument("--epochs", type=int, default=16)
    options = parser.parse_args(arguments)
    if options.output.exists():
        parser.error(f"{options.output} exists")

    pictures = [examples for examples in tqdm(_examples(options), unit="picture") if examples]
    if len(pictures) < _HELD_OUT:
        parser.error(f"found only {len(pictures)} labelled pictures for this head")

    random.seed(0)
    torch.manual_seed(0)
    head = HEADS[options.head]()
    fit(head, [e for n, some in enumerate(pictures) if n % _HELD_OUT for e in some], options.epochs)
    save_file(head.state_dict(), options.output)
    scores = mean_iou(head, [one for some in pictures[::_HELD_OUT] for one in some])
    print("held-out IoU:", *(f"{score:.3f}" for score in scores))


def _examples(options: argparse.Namespace) -> Iterator[list[Example]]:
    """Those of each picture."""
    chance, most, model = np.random.default_rng(0), options.pictures, Model(SHIPPED, "cpu")
    if options.head == "face" and options.portraits:
        faces = portraits(options.portraits, load_segmenter("cpu"), chance)
        yield from ([face] for face in islice(faces, most))
    if options.head == "parsing" and options.garments:
        # The click head learns how far to trust this one, so it must see other photos.
        scenes = dressed(options.garments, chance, backwards=True)
        yield from ([parsed(model, scene)] for scene in islice(scenes, most))
    if options.head == "click":
        sets = [dressed(options.garments, chance)] if options.garments else []
        sets += [people(options.people)] if options.people else []
        for scenes in sets:
            yield from (list(clicks(model, scene, chance)) for scene in islice(scenes, most))


if __name__ == "__main__":
    main()
