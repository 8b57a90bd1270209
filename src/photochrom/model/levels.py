"""Restoring the contrast of a faded print, for the networks' input only."""

from dataclasses import dataclass

from torch import Tensor

_MOST_GAIN = 3.0


@dataclass(frozen=True)
class Levels:
    """A linear stretch that takes the darkest and lightest 0.5% of a photo to 0.02 and 0.98."""

    black: Tensor
    gain: Tensor

    @classmethod
    def of(cls, lightness: Tensor) -> "Levels":
        """Of (B, 1, H, W). Measured away from the edges, where a mount would set the range."""
        height, width = lightness.shape[2:]
        rows, columns = height // 12, width // 12
        inner = lightness[..., rows : height - rows : 2, columns : width - columns : 2].flatten(1)
        count = inner.shape[1] // 200 + 1
        low, high = (
            inner.topk(count, largest=largest).values[:, -1, None, None, None]
            for largest in (False, True)
        )
        span = (high - low).clamp(min=1 / _MOST_GAIN)
        spare = span - (high - low)
        return cls(low - spare * low / (1 - (high - low)).clamp(min=1e-6), 0.96 / span)

    def __call__(self, lightness: Tensor) -> Tensor:
        return ((lightness - self.black) * self.gain + 0.02).clamp(0, 1)
