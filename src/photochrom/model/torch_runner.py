"""The passes in PyTorch: on a GPU, for weights of any size, and for what has no ONNX graph."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from photochrom.errors import ModelError
from photochrom.model import passes
from photochrom.model.config import Arrays
from photochrom.model.hardware import fast_dtype, mixed_precision
from photochrom.model.weights import load_weights


class TorchRunner:
    def __init__(self, weights: Path, device: str) -> None:
        try:
            self.device = torch.device(device)
            torch.empty(0, device=self.device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ModelError(f"cannot use the device {device!r}; try cpu, cuda or mps") from error
        self.dtype = fast_dtype(self.device)
        self.network = load_weights(weights).to(self.device).requires_grad_(False)
        self.network.backbone.to(self.dtype)

    def run(self, name: str, arrays: Arrays) -> Arrays:
        with self.running():
            results = getattr(passes, name)(self.network, self.tensors(arrays))
        return {key: array_of(value) for key, value in results.items()}

    @contextmanager
    def running(self) -> Iterator[None]:
        with torch.inference_mode(), mixed_precision(self.device, self.dtype):
            yield

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def tensors(self, arrays: Mapping[str, NDArray[Any]]) -> passes.Tensors:
        return {name: self.tensor(array) for name, array in arrays.items()}


def array_of(tensor: Tensor) -> NDArray[Any]:
    """NumPy has no bfloat16, so all floats become float32."""
    return np.asarray((tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy())
