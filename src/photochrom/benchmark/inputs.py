"""The files that the benchmark works on, made from the sample photo."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

SIZES = {
    "0.3": (640, 480),
    "0.8": (1024, 768),
    "2": (1632, 1224),
    "12": (4000, 3000),
    "24": (6000, 4000),
    "100": (12240, 8160),
    "panorama": (12000, 1500),
}
"""By their megapixels."""
TEXTS = (
    "a blue suit",
    "red hair",
    "a green flag",
    "a yellow helmet",
    "a purple rocket",
    "pink lips",
)
FOLDER_PHOTOS = 12
SAMPLE = Path(__file__).parents[1] / "editor" / "static" / "sample.jpg"


@dataclass(frozen=True)
class Inputs:
    folder: Path
    size: tuple[int, int]

    @property
    def photo(self) -> Path:
        return self.folder / "photo.jpg"

    @property
    def strokes(self) -> Path:
        return self.folder / "strokes.png"

    @property
    def region(self) -> Path:
        return self.folder / "region.png"

    def reference(self, turn: int) -> Path:
        """They differ, so that no turn is served from memory."""
        return self.folder / f"reference-{turn % len(TEXTS)}.jpg"

    def spot(self, x: float = 0.3, y: float = 0.7) -> tuple[int, int]:
        return round(x * self.size[0]), round(y * self.size[1])

    def write(self) -> None:
        sample = Image.open(SAMPLE)
        grain = np.random.default_rng(0).integers(0, 8, self.size[::-1], np.uint8)
        large = np.asarray(
            sample.resize(self.size, Image.Resampling.BICUBIC).point(lambda v: v * 0.96)
        )
        Image.fromarray(large + grain).save(self.photo, quality=92)
        overlay, mask = Image.new("RGBA", self.size), Image.new("L", self.size)
        ImageDraw.Draw(overlay).line([self.spot(), self.spot(0.4, 0.8)], "navy", self.size[1] // 80)
        ImageDraw.Draw(mask).ellipse([self.spot(0.1, 0.5), self.spot(0.6, 1)], 255)
        overlay.save(self.strokes, compress_level=1)
        mask.save(self.region, compress_level=1)
        for turn in range(len(TEXTS)):
            bands = sample, sample.rotate(3 + turn), sample.rotate(-3)
            Image.merge("RGB", bands).resize((1024, 768)).save(self.reference(turn))
        (self.folder / "album").mkdir()
        for number in range(FOLDER_PHOTOS):
            (self.folder / "album" / f"{number}.jpg").write_bytes(self.photo.read_bytes())
