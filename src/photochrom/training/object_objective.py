"""MMC's losses. Its two modules learn on the frozen rest, each against its own PatchGAN."""

from dataclasses import replace
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.layers import maps_of
from photochrom.model.mmc import Canvas, Painted, Patch, Words, merge, stretched
from photochrom.model.network import Network
from photochrom.photo.resample import Box
from photochrom.training import losses
from photochrom.training.cache import SCALES
from photochrom.training.conditions import make_hints
from photochrom.training.objective import Objective, surprise

_HINTED_SHARE = 0.25
_JUDGED = 2
_WEIGHTS = {
    "tokens": 0.3,
    "reconstruction": 10.0,
    "noise": 1.0,
    "edges": 3.0,
    "histogram": 0.5,
    "perceptual": 0.7,
    "adversarial": 0.03,
    "discriminator": 1.0,
}


class ObjectObjective(Objective):
    weights: ClassVar = {"class": 0.15} | {
        f"{module} {name}": weight
        for module in ("instance", "fusion")
        for name, weight in _WEIGHTS.items()
    }
    shown = "instance noise", "instance edges", "fusion noise", "fusion edges", "class"

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        network.train_only(objects=True)
        self.discriminator = nn.ModuleDict({n: losses.PatchGAN() for n in ("instance", "fusion")})

    def forward(self, batch: dict[str, Tensor], dtype: torch.dtype) -> dict[str, Tensor]:
        """`batch` comes from `Described.batch`."""
        network, device = self.network, self.device
        objects = {n[7:]: value.to(device) for n, value in batch.items() if n.startswith("object.")}
        rows, boxes = objects["row"].tolist(), [Box(*box) for box in objects["box"].tolist()]
        shared = network.decoder, network.codebook.codes
        true, superpixels = (batch[name] / SCALES[name] for name in ("chroma", "superpixels"))
        # Some colours come from hints, so that the modules learn to keep what a user has set.
        hinted = (torch.rand(len(true)) < _HINTED_SHARE) & ~batch["restage"].flatten(1).any(1)
        hints = make_hints(true, superpixels, hinted)[0].to(device)
        true, mask = true.to(device), objects["mask"].float()[..., None]

        with self.running(dtype):
            scenes, crops = self._canvas(batch, dtype), self._canvas(objects, dtype)
            hints = replace(hints, chroma=hints.read(true))
            told = network.transformer.weigh(scenes.gray, scenes.prior, hints).change
            before = scenes.chroma + stretched(told, true.shape[2:])
            size, places = crops.chroma.shape[2:], list(zip(rows, boxes, strict=True))
            given = torch.cat(
                [stretched(before[row, None, :, *box.slices], size) for row, box in places]
            )
            zoom = given.new_tensor([size[0] / box.size[0] for box in boxes])
            words = Words(objects["text"], objects["shade"])
            painted, kinds = network.instance(
                replace(crops, chroma=given), words, mask, zoom, *shared
            )

            maps = maps_of(torch.cat([mask, words.shade[..., :2]], -1), crops.gray.grid)
            fine, shade = stretched(network.decoder.enlarge(maps, crops.gray), size).split(
                (1, 2), 1
            )
            real = objects["chroma"] / SCALES["chroma"]
            coat = ((fine - 0.25) / 0.35).clamp(0, 1) * objects["repaint"].view(-1, 1, 1, 1)
            paint = (0.85 * shade - real) * coat

            def merged(changes: Tensor) -> list[Tensor]:
                patches: dict[int, list[Patch]] = {}
                for i, (row, box) in enumerate(places):
                    score, said = float(objects["score"][i]), bool(words.embedding[i].any())
                    patches.setdefault(row, []).append(Patch(box, changes[i], fine[i], score, said))
                parts = (merge(patches.get(row, []), like) for row, like in enumerate(true))
                return [torch.stack(part) for part in zip(*parts, strict=True)]

            stage = network.decoder.enlarge(
                maps_of(batch["restage"].to(device), scenes.gray.grid), scenes.gray
            )
            tint, weight = stretched(stage, true.shape[2:]).split((2, 1), 1)
            staged = true * (1 - weight) + tint
            change, cover = merged(painted.chroma.detach() - given)
            canvas = replace(scenes, chroma=before + change)
            fused = network.fusion(canvas, batch["text"].to(device), cover, *shared)

        return {
            "class": F.cross_entropy(kinds.float(), objects["kind"]),
            **self._scored("instance", painted, real + paint, crops.lightness, dtype),
            **self._scored("fusion", fused, staged + merged(paint)[0], scenes.lightness, dtype),
        }

    def _canvas(self, tensors: dict[str, Tensor], dtype: torch.dtype) -> Canvas:
        features, lightness = self.inputs(tensors["features"], tensors["lightness"], dtype)
        gray = self.network.gray_encoder(features, lightness)
        prior = self.network.prior(gray)
        return Canvas(gray, prior, lightness, prior.field.at(lightness))

    def _scored(
        self, module: str, painted: Painted, truth: Tensor, lightness: Tensor, dtype: torch.dtype
    ) -> dict[str, Tensor]:
        whole = painted.chroma, truth, lightness
        result, true, tones = (F.avg_pool2d(image, 2) for image in whole)
        with self.running(dtype):
            tokens = self.network.codebook(self.network.color_encoder(truth, lightness))
            contest = self.discriminator[module](*(x[:_JUDGED] for x in (result, true, tones)))
        first, second, third = (image[:_JUDGED] for image in whole)
        terms = {
            "tokens": surprise(painted.logits, tokens),
            "reconstruction": losses.reconstruction(result, true),
            "noise": losses.noise(result, true),
            "edges": losses.edges(result, true),
            "histogram": losses.histogram(result, true, tones),
            "perceptual": losses.perceptual(first, second, third, dtype),
            **contest,
        }
        return {f"{module} {name}": value.mean() for name, value in terms.items()}
