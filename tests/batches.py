"""Tiny scans, and a flat tint that stands in for the model where colours do not matter."""

import json
import zlib
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import seeing
from PIL import Image, PngImagePlugin

from photochrom.batch.worker import Colorized, Worker
from photochrom.cli import main
from photochrom.controls.notes import Note
from photochrom.photo.reading import read_photo


def tree(folder):
    return sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    )


def tinted(picture, chroma=(0.05, 0.1), **options):
    return seeing.tinted(read_photo(picture), chroma, **options)


def tint(worker, photo, job):
    """It changes with the recipe and the weights. The uncertainty is the first pixel's gray."""
    recipe, results = job.recipe, []
    shade = zlib.crc32(f"{recipe}{worker._fingerprint}".encode()) % 100 / 1000
    notes = (Note("not-found", f"nothing is like {recipe.text}"),) if recipe.text else ()
    for number in range(recipe.variant, recipe.variant + recipe.variants):
        result = tinted(photo, (0.1 + shade, 0.1 / number), text=recipe.text, variant=number)
        results.append(replace(result, stack=replace(result.stack, notes=notes)))
    return Colorized(results, photo.gray[0, 0] / 1000)


def run_quickly(monkeypatch, folder, capsys):
    """Gives a function that runs the command in `folder`, and returns its status and output."""
    monkeypatch.setattr(Worker, "_colorize", tint)
    monkeypatch.chdir(folder)
    return lambda *arguments: (main([str(a) for a in arguments]), *capsys.readouterr())


def scan(*names, seed=0):
    for name in names:
        noise = np.random.default_rng([seed, zlib.crc32(str(name).encode())])
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise.integers(60, 200, (64, 64), np.uint8)).save(name)
    return Path(names[0]).read_bytes()


def make_film(name, *pictures):
    """A still shot of each picture, for half a second."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(name), "w") as film:
        stream = film.add_stream("mpeg4", 24, width=96, height=64)
        for picture in pictures:
            still = Image.fromarray(picture).convert("RGB").resize((96, 64))
            for _ in range(12):
                film.mux(stream.encode(av.VideoFrame.from_image(still)))
        film.mux(stream.encode())
    return Path(name).read_bytes()


def retouch(name, keep_stamp=True):
    """As editors do it. Some keep the XMP, and ImageMagick compresses a PNG's."""
    photo = read_photo(name)
    image, xmp = Image.fromarray(photo.rgb()), photo.metadata.xmp * keep_stamp
    image.paste(tuple(255 - int(v) for v in photo.rgb()[0, 0]), (0, 0, 20, 20))
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", xmp, zip=True)
    image.save(name, xmp=xmp, pnginfo=chunks, tiffinfo={700: xmp} if xmp else {})
    return Path(name).read_bytes()


def contents(folder="."):
    return {name: Path(folder, name).read_bytes() for name in tree(Path(folder))}


def rows(name="r.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]
