import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings
from PIL import Image
from skimage import data
from xxhash import xxh3_128_digest

from photochrom import Colorizer
from photochrom.cli import main
from photochrom.model.detector import Detector
from photochrom.model.detr import Detr
from photochrom.model.engine import Model
from photochrom.outline.segmenter import Segmenter
from photochrom.photo.photo import Photo

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# Runs keep notes in the user's data folder, which is no place for a test's.
_DATA = tempfile.TemporaryDirectory()
os.environ["PHOTOCHROM_DATA"] = _DATA.name

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)


def remembering(method):
    """Many tests open the same photo, and a pretrained model's pass over it is their main cost."""
    answers = {}

    def remembered(self, gray):
        pixels = np.ascontiguousarray(gray.cpu() if torch.is_tensor(gray) else gray)
        key = getattr(self, "dtype", None), pixels.shape, hashlib.sha256(pixels).digest()
        if key not in answers:
            answers[key] = method(self, gray)
        return answers[key]

    return remembered


def remembering_the_gray_passes(run):
    """The same for our own passes over the gray photo. Their answers are large, so few are kept."""
    answers = {}

    def remembered(self, name, arrays):
        if name not in ("backbone", "gray_encoder"):
            return run(self, name, arrays)
        key = self, name, *((a.shape, xxh3_128_digest(a.tobytes())) for a in arrays.values())
        answers[key] = answer = answers.pop(key, None) or run(self, name, arrays)
        if len(answers) > 40:
            del answers[next(iter(answers))]
        return dict(answer)

    return remembered


Model.run = remembering_the_gray_passes(Model.run)
Segmenter.embed = remembering(Segmenter.embed)
Detr.predict = remembering(Detr.predict)
Detector.propose = remembering(Detector.propose)


@pytest.fixture(scope="session")
def colorizer():
    return Colorizer()


@pytest.fixture(scope="session")
def truth():
    return data.astronaut()


@pytest.fixture(scope="session")
def gray(truth):
    return Photo(truth).gray


@pytest.fixture(scope="session")
def session(colorizer, gray):
    return colorizer.open(gray)


@pytest.fixture(scope="session")
def best(session):
    return session.colorize()[0]


@pytest.fixture
def photo(tmp_path, gray):
    """A small gray photo on disk."""
    path = tmp_path / "photo.png"
    Image.fromarray(gray).resize((160, 120)).save(path)
    return path


@pytest.fixture
def run(capsys, monkeypatch, colorizer):
    """Runs the command in this process, and returns its status, output and errors."""

    def shared(weights=None, device=None):
        return Colorizer(weights, device) if weights or device else colorizer

    monkeypatch.setattr("photochrom.session.Colorizer", shared)

    def command(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return command


@pytest.fixture
def shared_photos():
    if "PHOTOCHROM_TEST_PHOTOS" not in os.environ:
        pytest.skip("set PHOTOCHROM_TEST_PHOTOS to a folder that holds formats/ and old/")
    return Path(os.environ["PHOTOCHROM_TEST_PHOTOS"])


@pytest.fixture
def shared_cases():
    if "PHOTOCHROM_TEST_CASES" not in os.environ:
        pytest.skip("set PHOTOCHROM_TEST_CASES to a folder that holds the hard cases in files/")
    return Path(os.environ["PHOTOCHROM_TEST_CASES"])
