"""A `Network` from and to its weights file, and the migration of the older format."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save

from photochrom.errors import ModelError
from photochrom.model.backbone import from_dinov2
from photochrom.model.config import SHIPPED, Config
from photochrom.model.frozen import State
from photochrom.model.network import Network
from photochrom.model.pretrained import DINOV2
from photochrom.model.weights_file import FORMAT_VERSION, read_header, reading
from photochrom.photo.atomic import replacing

_NEW_IN_FORMAT_2 = ("transformer.see_style.", "transformer.commit.", "decoder.see_style.")


def untrained(config: Config) -> Network:
    """Random weights on top of DINOv2 as it was published."""
    network = Network(config)
    network.backbone.load_state_dict(from_dinov2(DINOV2.tensors()), assign=True)
    return _ready(network)


def save_weights(network: Network, path: Path) -> None:
    """Matrices are stored as float16, which halves the file and is enough to train on."""
    tensors = {
        name: (value.half() if value.numel() > 10_000 else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    about = {"format": FORMAT_VERSION, "config": asdict(network.config)}
    with replacing(path) as partial:
        partial.write_bytes(save(tensors, {"photochrom": json.dumps(about)}))


def load_weights(path: Path) -> Network:
    header = read_header(path)
    with reading(path):
        network, state = Network(header.config), load_file(path)
        if header.format == 1:
            if header.backbone != DINOV2.hashes["model.safetensors"]:
                raise ModelError(f"{path} was trained on another gray encoder")
            state |= _missing_from_format_1(network)
        # Copied, since any tensor of the file's would keep all of the file in memory.
        state = {name: value.to(torch.float32, copy=True) for name, value in state.items()}
        network.load_state_dict(state, assign=True)
    return _ready(network)


def _ready(network: Network) -> Network:
    """Convolutions are fastest with their channels last."""
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network.eval()


def _missing_from_format_1(network: Network) -> State:
    """Format 1 sat on the published backbone, held no materials probe, and had no style.

    With zeros in the new layers, the style has no effect and a cell gets its mean colour.
    """
    state = {f"backbone.{name}": value for name, value in from_dinov2(DINOV2.tensors()).items()}
    for name, value in network.state_dict().items():
        if name.startswith(_NEW_IN_FORMAT_2):
            state[name] = torch.zeros_like(value)
    with safe_open(SHIPPED, "pt") as file:
        probe = ("materials.weight", "materials.bias")
        return state | {name: file.get_tensor(name) for name in probe}
