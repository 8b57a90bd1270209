"""Inference, cut into passes: functions from named tensors to named tensors, for one photo.

`TorchRunner` calls them as they stand, and `photochrom.training.export` turns them into the ONNX
graphs that `OnnxRunner` runs. A name means the same tensor in every pass. The photo has
N = R x C cells.

    coarse_view, fine_view, whole_view   lightness, as `view.views_of` gives it
    lightness, leveled                   the last two with their contrast restored
    features                             (1, R, C, FEATURES), from the backbone
    cells, pixels, ...                   the fields of `GrayFeatures`
    prior_logits, prior_base, ...        the fields of `Prior`
    expected, toward_nearest, support    from `Evidence`
    hint_position, hint_chroma, ...      the fields of `Points`
    tokens (1, N), codes (1, N, 2)       each cell's colour, as an index or MASK, and as chroma
    base, slope                          the fields of `ChromaField`
"""

from collections.abc import Callable, Mapping
from dataclasses import fields

import torch
from torch import Tensor
from torch.nn import functional as F

from photochrom.model.chroma_vqgan import ChromaField
from photochrom.model.gray_encoder import GrayFeatures
from photochrom.model.hybrid_transformer import Evidence, Prior
from photochrom.model.levels import Levels
from photochrom.model.network import Network
from photochrom.model.points import Points

Tensors = Mapping[str, Tensor]
Pass = Callable[[Network, Tensors], Tensors]


def backbone(network: Network, given: Tensors) -> Tensors:
    levels = Levels.of(given["coarse_view"])
    with torch.autocast(levels.gain.device.type, enabled=False):  # its weights have the fast type
        features = network.backbone(levels(given["coarse_view"]))
    lightness, leveled = levels(given["fine_view"]), levels(given["whole_view"])
    return {"features": features, "lightness": lightness, "leveled": leveled}


def gray_encoder(network: Network, given: Tensors) -> Tensors:
    """All that depends on the gray photo alone, with the evidence of no hints."""
    gray = network.gray_encoder(given["features"], given["lightness"])
    prior = network.prior(gray)
    evidence = network.transformer.weigh(gray, prior, None)
    return {
        **{name: value for name, value in vars(gray).items() if name != "lightness"},
        **_evidence_tensors(evidence),
        "prior_logits": prior.logits,
        "prior_base": prior.field.base,
        "prior_slope": prior.field.slope,
        "materials": network.material_probabilities(given["features"], gray),
    }


def spread_hints(network: Network, given: Tensors) -> Tensors:
    evidence = network.transformer.weigh(gray_of(given), prior_of(given), _hints_of(given))
    return _evidence_tensors(evidence)


def transformer(network: Network, given: Tensors) -> Tensors:
    expected = given["expected"]
    nearest = expected + given["toward_nearest"]
    evidence = Evidence(expected.new_empty(0), expected, nearest, given["support"])
    logits, codes = network.transformer(
        gray_of(given),
        prior_of(given),
        evidence,
        network.codebook.codes,
        given["tokens"],
        given["style"],
    )
    return {"logits": logits, "codes": codes}


def decoder(network: Network, given: Tensors) -> Tensors:
    field = network.decoder(given["codes"], gray_of(given), style=given["style"])
    return {"base": field.base, "slope": field.slope}


def meet_hints(network: Network, given: Tensors) -> Tensors:
    field = network.decoder.through_hints(_field_of(given), gray_of(given), _hints_of(given))
    return {"base": field.base}


def upsample(network: Network, given: Tensors) -> Tensors:
    """To `chroma` (1, 2, H, W), at the size of `leveled`."""
    return {"chroma": _field_of(given).at(given["leveled"])}


def tokenize(network: Network, given: Tensors) -> Tensors:
    """From `fine_chroma` (1, 2, 8R, 8C)."""
    latents = network.color_encoder(given["fine_chroma"], given["lightness"])
    return {"tokens": network.codebook(latents)}


def enlarge(network: Network, given: Tensors) -> Tensors:
    """From `cell_map` (1, 1, R, C) to `pixel_map` (1, 1, 4R, 4C)."""
    return {"pixel_map": network.decoder.enlarge(given["cell_map"], gray_of(given))}


def gray_of(given: Tensors) -> GrayFeatures:
    return GrayFeatures(*(given[field.name] for field in fields(GrayFeatures)))


def prior_of(given: Tensors) -> Prior:
    return Prior(given["prior_logits"], _field_of(given, "prior_"))


def _field_of(given: Tensors, prefix: str = "") -> ChromaField:
    smooth = F.avg_pool2d(given["lightness"], 2)
    return ChromaField(given[f"{prefix}base"], given[f"{prefix}slope"], smooth)


def _hints_of(given: Tensors) -> Points:
    return Points(*(given[f"hint_{field.name}"] for field in fields(Points)))


def _evidence_tensors(evidence: Evidence) -> Tensors:
    """Without hints, `nearest` is `expected` itself, and a graph cannot name one tensor twice."""
    toward = evidence.nearest - evidence.expected
    return {"expected": evidence.expected, "toward_nearest": toward, "support": evidence.support}
