"""Photochrom colorizes black-and-white photographs."""

from importlib import import_module
from typing import TYPE_CHECKING

from photochrom.errors import ControlError, ModelError, PhotochromError, PhotoError

if TYPE_CHECKING:
    from photochrom.controls.hint import Hint
    from photochrom.controls.looks import Look
    from photochrom.controls.notes import Note
    from photochrom.film.film import Film
    from photochrom.film.recipe import Moment
    from photochrom.model.sampling import Sampling
    from photochrom.outline.region import Thing as Instance
    from photochrom.photo.prints import Print
    from photochrom.project import Project
    from photochrom.result import Result, Settings
    from photochrom.session import Colorizer, Session

__version__ = "0.3.0"
__all__ = [
    "Colorizer",
    "ControlError",
    "Film",
    "Hint",
    "Instance",
    "Look",
    "ModelError",
    "Moment",
    "Note",
    "PhotoError",
    "PhotochromError",
    "Print",
    "Project",
    "Result",
    "Sampling",
    "Session",
    "Settings",
]

# Loaded on first use, so that `photochrom --help` does not wait for PyTorch.
_HOMES = {
    "Colorizer": "session",
    "Film": "film.film",
    "Hint": "controls.hint",
    "Instance": "outline.region",
    "Look": "controls.looks",
    "Moment": "film.recipe",
    "Note": "controls.notes",
    "Print": "photo.prints",
    "Project": "project",
    "Result": "result",
    "Sampling": "model.sampling",
    "Session": "session",
    "Settings": "result",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'photochrom' has no attribute {name!r}")
        module = import_module(f"photochrom.{_HOMES[name]}")
        return getattr(module, "Thing" if name == "Instance" else name)
