"""What the training loop needs of a set of losses."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from photochrom.model.hardware import fast_dtype, mixed_precision
from photochrom.model.network import Network


class Objective(nn.Module):
    """Holds all that trains, so that one wrapper can keep several processes in step.

    Called on a batch, it gives each loss, unweighted.
    """

    weights: ClassVar[dict[str, float]]
    shown: ClassVar[tuple[str, ...]]
    """The losses that the progress bar shows."""

    def __init__(self, network: Network, frozen: tuple[str, ...]) -> None:
        """The network's parts that are named in `frozen` do not learn."""
        super().__init__()
        self.network = network
        for name, part in network.named_children():
            part.requires_grad_(name not in frozen).train(name not in frozen)

    def total(self, terms: dict[str, Tensor]) -> Tensor:
        return torch.stack([self.weights[name] * value for name, value in terms.items()]).sum()

    @property
    def device(self) -> torch.device:
        return self.network.codebook.codes.device

    def running(self) -> torch.autocast:
        return mixed_precision(self.device, fast_dtype(self.device))
