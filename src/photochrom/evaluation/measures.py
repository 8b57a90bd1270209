"""Measures of one result against its true photo. Both are 8-bit sRGB arrays (H, W, 3)."""

import cv2
import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import structural_similarity

from photochrom.photo.color import Floats, Pixels, to_unit


def lab(rgb: Pixels) -> Floats:
    return np.asarray(rgb2lab(to_unit(rgb)), np.float32)


def psnr(result: Pixels, truth: Pixels) -> float:
    return float(cv2.PSNR(result, truth))


def delta_e(first: Floats, second: Floats) -> float:
    """Mean CIEDE2000 between two CIELAB pictures."""
    return float(deltaE_ciede2000(first, second).mean())


def colorfulness(rgb: Pixels) -> float:
    """Hasler and Süsstrunk's."""
    red, green, blue = rgb.reshape(-1, 3).T.astype(np.float32)
    opponents = np.stack([red - green, (red + green) / 2 - blue])
    return float(np.hypot(*opponents.std(1)) + 0.3 * np.hypot(*opponents.mean(1)))


def detail(result: Floats, truth: Floats) -> float:
    """Cosine between the band-passed ab of two CIELAB pictures. Saturation cannot raise it."""
    first, second = (
        (cv2.GaussianBlur(ab, (0, 0), 1) - cv2.GaussianBlur(ab, (0, 0), 6)).ravel()
        for ab in (result[..., 1:], truth[..., 1:])
    )
    return float(first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-6))


def variety(picture: Floats) -> float:
    """Spread of CIELAB ab along its second principal axis. A tinted photo has none."""
    least = np.linalg.eigvalsh(np.cov(picture[..., 1:].reshape(-1, 2).T))[0]
    return float(np.sqrt(max(least, 0)))


def distance_apart(first: Floats, second: Floats) -> float:
    """Mean distance in CIELAB ab, once each picture's mean ab is removed."""
    gap = first[..., 1:] - second[..., 1:]
    return float(np.linalg.norm(gap - gap.mean((0, 1)), axis=-1).mean())


def blotchiness(result: Floats, truth: Floats) -> float:
    """How far ab changes over 8 pixels, where the truth's changes by less than 2."""

    def steps(picture: Floats) -> Floats:
        ab = picture[..., 1:]
        pairs = (ab[8:] - ab[:-8], ab[:, 8:] - ab[:, :-8])
        return np.concatenate([np.linalg.norm(pair, axis=-1).ravel() for pair in pairs])

    flat = steps(truth) < 2
    return float(steps(result)[flat].sum() / max(flat.sum(), 1))


def polar(picture: Floats) -> tuple[Floats, Floats]:
    """CIELAB's chroma, and its hue in degrees from 0 to 360."""
    a, b = picture[..., 1], picture[..., 2]
    return np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360


def drifts(picture: Floats) -> dict[str, float]:
    """The shares of a CIELAB picture in the two colours that hedging gives."""
    chroma, hue = polar(picture)
    return {
        "brown": float(((chroma > 8) & (hue > 45) & (hue < 95)).mean()),
        "purple": float(((chroma > 8) & (hue > 300) & (hue < 350)).mean()),
    }


def compare(result: Pixels, truth: Pixels, true: Floats) -> dict[str, float]:
    """`true` is `lab(truth)`."""
    ours = lab(result)
    return {
        "psnr": psnr(result, truth),
        "ssim": float(structural_similarity(result, truth, channel_axis=-1)),
        "delta_e": delta_e(ours, true),
        "colorfulness": colorfulness(result),
        "detail": detail(ours, true),
        "variety": variety(ours),
        "lightness_error": float(np.abs(ours[..., 0] - true[..., 0]).mean()),
    }
