"""Where a step's examples come from: made afresh on a GPU, or cached with features on a CPU."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from photochrom.model.network import Network
from photochrom.photo.atomic import replacing
from photochrom.training.examples import Examples, Grid, Seen, make_examples
from photochrom.training.photos import Stored, digest_of, load
from photochrom.training.tensors import weighted_draw

_SMALL_GRIDS = [(19, 19)] * 4 + [(16, 22)] * 4 + [(22, 16)] * 2 + [(15, 25), (15, 15)]
_LARGE_GRIDS = [(27, 27)] * 2 + [(23, 31)] * 4 + [(31, 23)] * 2 + [(20, 36), (22, 22), (19, 26)]
_LARGE_FROM = 0.72
"""Small grids teach more in a given time. The end of a run adapts to the product's large ones."""
_CACHED_GRIDS = (15, 20), (17, 17), (20, 15)
_GROUP = 8
"""Examples in one file of the cache."""
_FEATURE_STEPS = 14.0
"""A feature is cached as a byte: itself times this."""


class LiveExamples:
    """New crops at every step, for a backbone that learns."""

    def __init__(self, photos: Sequence[Stored], teacher: Network, device: torch.device) -> None:
        self._photos, self._teacher, self._device = photos, teacher, device
        self._weights = torch.tensor([photo.weight for photo in photos])
        self._aspects = torch.tensor([photo.size[0] / photo.size[1] for photo in photos])

    def __call__(self, count: int, progress: float) -> Examples:
        """`count` is for a small grid. A large one gets fewer examples, in the same memory."""
        is_large = float(torch.rand(())) < (0.9 if progress > _LARGE_FROM else 0.08)
        grids = _LARGE_GRIDS if is_large else _SMALL_GRIDS
        rows, columns = grid = grids[int(torch.randint(len(grids), ()))]
        fit = (-1.5 * (self._aspects * rows / columns).log().abs()).exp()
        count = math.ceil(count / 2) if is_large else count
        chosen = weighted_draw((self._weights * fit)[None], count)[0].tolist()
        rgb, sizes = load([self._photos[index] for index in chosen], self._device)
        return make_examples(rgb, sizes, grid, self._teacher)


def cache_files(
    photos: Sequence[Stored], views: int, network: Network, folder: Path
) -> dict[Path, tuple[Grid, Sequence[Stored]]]:
    """What each file of the cache holds. Names change with the photos and with the backbone."""
    by_grid = defaultdict(list)
    for photo in photos:
        aspect = photo.size[0] / photo.size[1]
        grid = min(_CACHED_GRIDS, key=lambda grid: abs(math.log(aspect * grid[0] / grid[1])))
        by_grid[grid].append(photo)
    backbone = [float(value.detach().sum()) for value in network.backbone.parameters()]
    files: dict[Path, tuple[Grid, Sequence[Stored]]] = {}
    for grid, members in by_grid.items():
        crops = members * views
        for start in range(0, len(crops), _GROUP):
            group = crops[start : start + _GROUP]
            name = digest_of(backbone, start, [(photo.shard.name, photo.key) for photo in group])
            files[folder / f"{name}.examples"] = grid, group
    return files


@torch.no_grad()
def write_examples(
    path: Path, grid: Grid, photos: Sequence[Stored], network: Network, teacher: Network
) -> None:
    torch.manual_seed(int(path.stem, 16))
    examples = make_examples(*load(photos, torch.device("cpu")), grid, teacher)
    tensors = {name: getattr(examples, name) for name in ("chroma", "trim", "materials")}
    for name, seen in (("seen", examples.seen), ("trimmed", examples.trimmed)):
        features = torch.cat([network.backbone(one[None]) for one in seen.coarse])
        steps = (features * _FEATURE_STEPS).round().clamp(-127, 127)
        tensors |= {f"{name} features": steps.to(torch.int8), f"{name} fine": seen.fine}
    tensors = {n: v if n == "trim" or "features" in n else v.half() for n, v in tensors.items()}
    with replacing(path) as partial:
        save_file({name: value.contiguous() for name, value in tensors.items()}, partial)


class CachedExamples:
    """Fixed crops with their features, so that a frozen backbone sees each only once."""

    def __init__(self, files: dict[Path, tuple[Grid, Sequence[Stored]]]) -> None:
        listed = [(grid, path, photos) for path, (grid, photos) in files.items()]
        self._rows = [(path, row) for _, path, photos in listed for row in range(len(photos))]
        self._weights = torch.tensor([p.weight for *_, photos in listed for p in photos])
        self._heights = torch.tensor([grid[0] for grid, _, photos in listed for _ in photos])

    def __call__(self, count: int, progress: float) -> Examples:
        height = self._heights[weighted_draw(self._weights[None], 1)[0]]
        chosen = weighted_draw((self._weights * (self._heights == height))[None], count)[0]
        columns: dict[str, list[Tensor]] = defaultdict(list)
        for path, row in (self._rows[index] for index in chosen.tolist()):
            with safe_open(path, "pt") as file:
                for name in file.offset_keys():
                    columns[name].append(file.get_slice(name)[row])
        read = {name: torch.stack(column).float() for name, column in columns.items()}
        seen, trimmed = (
            Seen(read[f"{name} features"] / _FEATURE_STEPS, read[f"{name} fine"])
            for name in ("seen", "trimmed")
        )
        none = seen.coarse[:0]
        return Examples(seen, read["chroma"], trimmed, read["trim"], read["materials"], none)
