"""Writes the ONNX graphs in `weights/graphs` from the PyTorch code in `model/passes.py`.

Run `python -m photochrom.training.export` after a change to the networks' code. New weights need
no new graphs: `OnnxRunner` fills them from any weights file of the default size.
"""

import json
from collections.abc import Mapping
from typing import Any

import onnx
import torch
from onnxscript import ir, optimizer
from torch import Tensor, nn
from torch.export import Dim

from photochrom.model import passes
from photochrom.model.attention import SelfAttention
from photochrom.model.config import FINE, GRAPHS, MASK, PATCH, SHIPPED, STYLES
from photochrom.model.network import Network
from photochrom.model.onnx_runner import MANIFEST, quantized
from photochrom.model.weights import load_weights

EXPORTED = (
    passes.backbone,
    passes.gray_encoder,
    passes.transformer,
    passes.decoder,
    passes.upsample,
    passes.tokenize,
    passes.enlarge,
)
"""The passes that take hints solve a linear system, for which ONNX has no operator."""
_QUANTIZED = ("backbone.blocks.", "gray_encoder.", "transformer.revision.layers.")
_LEAST_QUANTIZED = 60_000
"""Smaller layers take little time, and many of them give colours directly."""


class _Int8Linear(nn.Module):
    """Dynamic quantization: the input becomes bytes on each call, by its own range."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.bias = linear.bias
        for name, array in quantized("weight", linear.weight.detach().numpy()).items():
            self.register_buffer(name, torch.from_numpy(array))

    def forward(self, x: Tensor) -> Tensor:
        inputs = x, self.get_buffer("weight_int8"), self.get_buffer("weight_scale"), None, self.bias
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            inputs,
            dtype=x.dtype,
            shape=(*x.shape[:-1], len(self.bias)),
            version=1,
        )


class _FusedAttention(nn.Module):
    def __init__(self, attention: SelfAttention) -> None:
        super().__init__()
        self.heads = attention.heads

    def forward(self, qkv: Tensor, bias: Tensor | None = None) -> Tensor:
        query, key, value = qkv.split(qkv.shape[-1] // 3, -1)
        return torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            (query, key, value) if bias is None else (query, key, value, None, None, bias),
            {"num_heads": self.heads},
            dtype=query.dtype,
            shape=query.shape,
            version=1,
        )


class _FastGelu(nn.Module):
    """GELU's approximation by tanh."""

    def forward(self, x: Tensor) -> Tensor:
        name = "com.microsoft::FastGelu"
        return torch.onnx.ops.symbolic(name, (x,), dtype=x.dtype, shape=x.shape, version=1)


class _PassModule(nn.Module):
    def __init__(self, network: Network, function: passes.Pass) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, given: dict[str, Tensor]) -> dict[str, Tensor]:
        return dict(self.function(self.network, given))


def export() -> None:
    network = load_weights(SHIPPED).requires_grad_(False)
    examples, outputs = _examples(network)
    for name, layer in list(network.named_modules()):
        is_large = isinstance(layer, nn.Linear) and layer.weight.numel() > _LEAST_QUANTIZED
        if is_large and name.startswith(_QUANTIZED):
            network.set_submodule(name, _Int8Linear(layer))
        elif isinstance(layer, SelfAttention):
            network.set_submodule(name, _FusedAttention(layer))
        elif isinstance(layer, nn.GELU) and name.startswith(_QUANTIZED):
            network.set_submodule(name, _FastGelu())
    GRAPHS.mkdir(exist_ok=True)
    manifest = {}
    for function in EXPORTED:
        name = function.__name__
        given = {key: value for key, value in examples.items() if key not in outputs[name]}
        program = torch.onnx.export(
            _PassModule(network, function).eval(),
            (),
            kwargs={"given": given},
            input_names=list(given),
            output_names=outputs[name],
            dynamic_shapes={"given": {key: _free_axes(value) for key, value in given.items()}},
            opset_version=20,
            optimize=False,
            verbose=False,
        )
        assert program is not None
        model, weights = _without_weights(program.model)
        for output, wanted in zip(model.graph.output, outputs[name], strict=True):
            assert output.name == wanted, f"{name} gives {wanted} under the name {output.name}"
        onnx.save(model, GRAPHS / f"{name}.onnx")
        manifest[name] = {
            "float": [key for key in weights if not key.endswith(("_int8", "_scale"))],
            "int8": [key.removesuffix("_int8") for key in weights if key.endswith("_int8")],
        }
    MANIFEST.write_text(json.dumps(manifest, indent=1) + "\n")


_ROWS, _COLUMNS, _HEIGHT, _WIDTH = 11, 13, 101, 103
"""Of the example photo. They are primes that divide no fixed size in the network."""


def _examples(network: Network) -> tuple[dict[str, Tensor], dict[str, list[str]]]:
    """A value for each tensor that the passes name, and the names that each pass gives."""
    tensors = {
        "coarse_view": torch.rand(1, 1, _ROWS * PATCH, _COLUMNS * PATCH),
        "fine_view": torch.rand(1, 1, _ROWS * FINE, _COLUMNS * FINE),
        "whole_view": torch.rand(1, 1, _HEIGHT, _WIDTH),
        "fine_chroma": torch.zeros(1, 2, _ROWS * FINE, _COLUMNS * FINE),
        "cell_map": torch.zeros(1, 1, _ROWS, _COLUMNS),
        "tokens": torch.full((1, _ROWS * _COLUMNS), MASK),
        "style": torch.zeros(1, STYLES),
    }
    outputs = {}
    for function in EXPORTED:
        results = function(network, tensors)
        outputs[function.__name__] = list(results)
        tensors |= {key: value.contiguous().clone() for key, value in results.items()}
    return tensors, outputs


def _free_axes(example: Tensor) -> Mapping[int, Any]:
    """The axes that grow with the photo."""
    factors = _ROWS, _COLUMNS, _HEIGHT, _WIDTH
    return {
        axis: Dim.AUTO
        for axis, size in enumerate(example.shape)
        if any(size % factor == 0 for factor in factors)
    }


def _without_weights(model: Any) -> tuple[onnx.ModelProto, list[str]]:
    """The optimized graph, with its weights named as in a weights file but left out."""
    graph, weights = model.graph, {}
    # As inputs, the weights are safe from constant folding.
    for name in [name for name in graph.initializers if name.startswith("network.")]:
        value = graph.initializers.pop(name)
        value.const_value, value.name = None, name.removeprefix("network.")
        graph.inputs.append(value)
        weights[value.name] = value
    optimizer.optimize(model)
    used = {name: value for name, value in weights.items() if value.uses()}
    for value in list(graph.inputs):
        if value.name in weights or not value.uses():
            graph.inputs.remove(value)
    proto = ir.to_proto(model)
    for name, value in used.items():
        stub = proto.graph.initializer.add(name=name, data_type=value.dtype, dims=value.shape)
        stub.data_location = onnx.TensorProto.EXTERNAL
        stub.external_data.add(key="location", value="weights")
    # The exporter's notes quote the source, with its paths.
    for part in (proto.graph, *proto.graph.node, *proto.graph.input, *proto.graph.output):
        del part.metadata_props[:]
    for value in proto.graph.value_info:
        del value.metadata_props[:]
    return proto, list(used)


if __name__ == "__main__":
    export()
