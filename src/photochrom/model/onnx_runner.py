"""The passes in ONNX Runtime, with 8-bit products: the fast way on a CPU.

The graphs in `weights/graphs` hold no weights. They are filled from a weights file as it loads, so
they serve any weights of the default size.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from photochrom.model.config import GRAPHS, Arrays
from photochrom.model.weights_file import read_arrays, reading

# ONNX Runtime reports its use to Microsoft unless this is set before it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

MANIFEST = GRAPHS / "weights.json"
"""For each graph, the names of the weights that it reads as they are and of those it quantizes."""
_LARGEST_WEIGHT = 64
"""AVX2 adds two products of a weight and a byte in 16 bits. Larger weights could overflow."""


def quantized(name: str, weight: NDArray[Any]) -> Arrays:
    """A linear layer's weight (outputs, inputs) as integers (inputs, outputs), and their scales."""
    weight = weight.astype(np.float32)
    scale = np.maximum(np.abs(weight).max(1), 1e-12) / _LARGEST_WEIGHT
    weight /= scale[:, None]
    integers = np.rint(weight, out=weight).astype(np.int8)
    return {f"{name}_int8": np.ascontiguousarray(integers.T), f"{name}_scale": scale}


class OnnxRunner:
    def __init__(self, weights: Path) -> None:
        with reading(weights):
            stored = read_arrays(weights)
            self._sessions = {
                name: _session(name, needs, stored)
                for name, needs in json.loads(MANIFEST.read_bytes()).items()
            }

    def has(self, name: str) -> bool:
        return name in self._sessions

    def run(self, name: str, arrays: Arrays) -> Arrays:
        session = self._sessions[name]
        values = session.run(None, {one.name: arrays[one.name] for one in session.get_inputs()})
        return {one.name: value for one, value in zip(session.get_outputs(), values, strict=True)}


def _session(name: str, needs: Mapping[str, list[str]], stored: Arrays) -> Any:
    arrays = {key: stored[key].astype(np.float32) for key in needs["float"]}
    for key in needs["int8"]:
        arrays |= quantized(key, stored[key])
    options = onnxruntime.SessionOptions()
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
    if values:
        options.add_external_initializers(list(arrays), values)
    # The variable that limits PyTorch's threads, which Ray sets too. With 0 it is one a core.
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0").split(",")[0] or 0)
    # Its threads would otherwise keep the cores busy after a pass, while OpenCV needs them.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 4  # its errors are raised too
    onnxruntime.disable_telemetry_events()
    graph = (GRAPHS / f"{name}.onnx").read_bytes()
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
