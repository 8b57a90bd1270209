"""MMC's losses. Its two modules learn on the frozen rest, each against its own PatchGAN."""

import math
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from photochrom.model.config import FINE
from photochrom.model.layers import maps_of, rows_of, stretched
from photochrom.model.mmc import Canvas, Painted, Patch, Words, merge
from photochrom.model.network import Network
from photochrom.photo.resample import Box
from photochrom.training import losses
from photochrom.training.described import DescribedBatch
from photochrom.training.object_cache import Row, canvas_from
from photochrom.training.objective import Objective
from photochrom.training.style import StyleLoss
from photochrom.training.tensors import halved

_MODULES = "instance", "fusion"
_WEIGHTS = {
    "tokens": 0.1,
    "distance": 14.0,
    "log mse": 0.5,
    "palette": 22.0,
    "style": 14.0,
    "edges": 1.2,
    "blotches": 4.0,
    "histogram": 0.5,
    "discriminator": 1.0,
}
_STYLE_SHARE = 0.4
"""Of the default style's pull. The colours that the modules are given are bold already."""
_JUDGED_ON_CPU = 1 / 4
"""The share of a batch that gets the costly style loss there. It shows VGG16 a part of that."""


class ObjectObjective(Objective):
    """The distance alone would dull a photo. The palette loss keeps its range of colours."""

    weights: ClassVar = {"class": 0.05, "on objects": 6.0} | {
        f"{module} {name}": weight for module in _MODULES for name, weight in _WEIGHTS.items()
    }
    shown = "on objects", "instance distance", "instance edges", "fusion distance", "fusion edges"

    def __init__(self, network: Network) -> None:
        others = tuple(name for name, _ in network.named_children() if name not in _MODULES)
        super().__init__(network, frozen=others)
        self.style_loss = nn.ModuleDict({n: StyleLoss(network.config.width) for n in _MODULES})

    def forward(self, batch: DescribedBatch) -> dict[str, Tensor]:
        network = self.network
        scenes, objects = (
            {name: value.to(self.device) for name, value in rows.items()}
            for rows in (batch.scenes, batch.objects)
        )
        shared = network.decoder, network.codebook.codes
        before, size = scenes["given"], objects["truth"].shape[2:]
        places = _places(objects)
        given = torch.cat(
            [stretched(before[row, None, :, *box.slices], size) for row, box in places]
        )
        crops, mask = canvas_from(objects, given), objects["mask"][..., None]
        words = Words(objects["text"], objects["shade"])
        zoom = given.new_tensor([size[0] / box.size[0] for _, box in places])
        with self.running():
            painted, kinds = network.instance(crops, words, mask, zoom, *shared)

        fine, shade = self._enlarged(torch.cat([mask, words.shade[..., :2]], -1), crops).split(
            (1, 2), 1
        )
        coat = ((fine - 0.25) / 0.35).clamp(0, 1) * objects["repaint"].view(-1, 1, 1, 1)
        paint = (shade - objects["truth"]) * coat
        wanted = objects["truth"] + paint

        change, cover = _merged(painted.chroma.detach() - given, fine, objects, before)
        canvas = canvas_from(scenes, before + change)
        tint, weight = self._enlarged(scenes["restage"], canvas).split((2, 1), 1)
        staged = scenes["truth"] * (1 - weight) + tint + _merged(paint, fine, objects, before)[0]
        with self.running():
            fused = network.fusion(canvas, scenes["text"], cover, *shared)

        return {
            "class": F.cross_entropy(kinds.float(), objects["kind"].long()),
            "on objects": losses.within(losses.distance(painted.chroma, wanted), fine).mean(),
            **self._scored("instance", painted, wanted, crops),
            **self._scored("fusion", fused, staged, canvas),
        }

    def _enlarged(self, cells: Tensor, canvas: Canvas) -> Tensor:
        """Values (B, N, D) to maps at the size of the canvas, along the edges of objects."""
        maps = self.network.decoder.enlarge(maps_of(cells, canvas.gray.grid), canvas.gray)
        return stretched(maps, canvas.chroma.shape[2:])

    def _scored(
        self, module: str, painted: Painted, truth: Tensor, canvas: Canvas
    ) -> dict[str, Tensor]:
        result, codebook = painted.chroma, self.network.codebook.codes
        judged = math.ceil(len(result) * (_JUDGED_ON_CPU if result.is_cpu else 1))
        inputs = result, truth, canvas.lightness, canvas.gray.cells, painted.logits
        style_loss, discriminator = self.style_loss[module](
            *(batch[:judged] for batch in inputs), codebook, _STYLE_SHARE * canvas.style[:judged]
        )
        ours, true, cells = halved(result), halved(truth), rows_of(F.avg_pool2d(truth, FINE))
        terms = {
            "tokens": losses.cross_entropy(painted.logits, cells, codebook),
            "distance": losses.distance(result, truth),
            "log mse": losses.log_mse(ours, true),
            "palette": losses.palette(halved(ours), halved(true)),
            "style": style_loss,
            "edges": losses.edges(ours, true),
            "blotches": losses.blotches(ours, true),
            "histogram": losses.histogram(ours, true, halved(canvas.lightness)),
            "discriminator": discriminator,
        }
        return {f"{module} {name}": value.mean() for name, value in terms.items()}


def _places(objects: Row) -> list[tuple[int, Box]]:
    """Each object's scene, and its box in that scene's maps."""
    boxes = (Box(*box) for box in objects["box"].int().tolist())
    return list(zip(objects["row"].tolist(), boxes, strict=True))


def _merged(changes: Tensor, masks: Tensor, objects: Row, scenes: Tensor) -> list[Tensor]:
    """`mmc.merge` for a batch: the change to each of the `scenes`, and where its objects lie."""
    patches: list[list[Patch]] = [[] for _ in scenes]
    for index, (row, box) in enumerate(_places(objects)):
        score, said = float(objects["score"][index]), bool(objects["text"][index].any())
        patches[row].append(Patch(box, changes[index], masks[index], score, said))
    return [torch.stack(part) for part in zip(*map(merge, patches, scenes), strict=True)]
