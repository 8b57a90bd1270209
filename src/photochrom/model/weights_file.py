"""The safetensors file that holds a network, read without PyTorch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import load_file

from photochrom.errors import ModelError, PhotochromError
from photochrom.model.config import Arrays, Config
from photochrom.photo.color import Floats

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Header:
    format: int
    config: Config
    backbone: str | None
    """In format 1, the SHA-256 of the published backbone that the weights were trained on."""
    codebook: Floats
    """(codes, 2): the chroma of each token."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong with the file into a `ModelError` that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise ModelError(f"{path}: no such weights file") from error
    except (PhotochromError, MemoryError):
        raise
    except Exception as error:  # ONNX Runtime's errors have no other common class
        raise ModelError(f"{path} is damaged, or is not a Photochrom weights file") from error


def read_header(path: Path) -> Header:
    with reading(path), safe_open(path, "numpy") as file:
        about = json.loads((file.metadata() or {})["photochrom"])
        if about["format"] > FORMAT_VERSION:
            raise ModelError(f"{path} was written by a newer Photochrom; upgrade to use it")
        config, codebook = Config(**about["config"]), file.get_tensor("codebook.codes")
        return Header(about["format"], config, about.get("backbone"), codebook.astype("float32"))


def read_arrays(path: Path) -> Arrays:
    return load_file(path)
