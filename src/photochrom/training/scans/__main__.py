"""`python -m photochrom.training.scans`."""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from tqdm import tqdm, trange

from photochrom.model.config import SHIPPED
from photochrom.model.engine import Model
from photochrom.photo.finding import find_photos
from photochrom.photo.reading import read_photo
from photochrom.photo.writing import to_8_bits
from photochrom.prints.dyes import PIXELS
from photochrom.training.scans.dyes import fit_dyes, with_expectations
from photochrom.training.scans.finder import fit_finder
from photochrom.training.scans.probes import example, fit_probes
from photochrom.training.scans.sides import fit_sides, sides_of_page

_STEPS = {"finder": 12_000, "sides": 700, "probes": 1600, "dyes": 20_000}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train a network that examines scans.")
    parser.add_argument("network", choices=_STEPS)
    parser.add_argument("photos", type=Path, help="a folder of a few thousand colour photos")
    parser.add_argument("output", type=Path, help="a new .safetensors file")
    parser.add_argument(
        "--steps", type=int, help="for `probes` and `sides`, the number of made scans"
    )
    options = parser.parse_args(arguments)
    if options.output.exists():
        parser.error(f"{options.output} exists")
    pixels = 200_000 if options.network in ("probes", "sides") else PIXELS
    paths = [path for path, problem in find_photos(options.photos) if not problem]
    photos = [to_8_bits(read_photo(path).within(pixels).rgb()) for path in tqdm(paths)]
    if not photos:
        parser.error(f"no photos in {options.photos}")

    torch.manual_seed(0)
    chance, steps = np.random.default_rng(0), options.steps or _STEPS[options.network]
    if options.network == "probes":
        model = Model(SHIPPED)
        weights = fit_probes([example(model, photos, chance) for _ in trange(steps)])
    elif options.network == "sides":
        weights = fit_sides([one for _ in trange(steps) for one in sides_of_page(photos, chance)])
    elif options.network == "dyes":
        model = Model(SHIPPED)
        examples = [with_expectations(model, photo, chance) for photo in tqdm(photos)]
        weights = fit_dyes(examples, steps, chance)
    else:
        weights = fit_finder(photos, steps, chance)
    halved = {name: np.ascontiguousarray(value, np.float16) for name, value in weights.items()}
    save_file(halved, options.output)


if __name__ == "__main__":
    main()
