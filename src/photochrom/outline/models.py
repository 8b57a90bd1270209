"""The pretrained models that outlines need, each loaded once in a process, on first need.

They run on PyTorch, which takes seconds to import, and automatic colour never waits for that.
"""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from photochrom.model.detector import Detector
    from photochrom.model.detr import Detr
    from photochrom.outline.segmenter import Segmenter

_Model = TypeVar("_Model")
_loaded: dict[tuple[object, str], Any] = {}
_locks: dict[object, threading.Lock] = {}


def load_segmenter(device: str) -> "Segmenter":
    from photochrom.outline.segmenter import Segmenter

    return _once(Segmenter, device)


def load_detector(device: str) -> "Detector":
    from photochrom.model.detector import Detector

    return _once(Detector, device)


def load_detr(device: str) -> "Detr":
    from photochrom.model.detr import Detr

    return _once(Detr, device)


def _once(build: Callable[[str], _Model], device: str) -> _Model:
    """A second thread waits for the first to load a model, but not for any other model."""
    with _locks.setdefault(build, threading.Lock()):
        if (build, device) not in _loaded:
            _loaded[build, device] = build(device)
        return cast(_Model, _loaded[build, device])
