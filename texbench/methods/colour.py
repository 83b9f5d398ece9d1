"""Colour for any method written for grey: three opponent channels, and a histogram of the colours."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from texbench.classifiers.contract import FeatureKind, Matrix
from texbench.jit import kernel
from texbench.sample import Sample

Floats = NDArray[np.float32]

_BINS = 16
COLOUR_BINS = _BINS**2 + _BINS
# Brightness, the two colour channels together, and the histogram each get a third of the feature.
_WEIGHTS = np.array([1, 0.5, 0.5, 1], np.float32) / 3
# Keeps the hue of nearly black pixels, which is noise, close to grey.
_DARK = np.float32(0.05)
_HALF = np.float32(0.5)


def channels(sample: Sample) -> list[Sample]:
    """Brightness, red against green, and yellow against blue, each as a grey image from 0 to 1."""
    return [sample, *(Sample(channel, sample.mask) for channel in _opponents(sample.colour))]


@kernel()
def _opponents(colour: Floats) -> Floats:
    opponents = np.empty((2, *colour.shape[:2]), np.float32)
    values, first, second = colour.reshape(-1), opponents[0].reshape(-1), opponents[1].reshape(-1)
    for pixel in range(len(first)):
        red, green, blue = values[3 * pixel], values[3 * pixel + 1], values[3 * pixel + 2]
        first[pixel] = (red - green) * _HALF + _HALF
        second[pixel] = ((red + green) * _HALF - blue) * _HALF + _HALF
    return opponents


def colour_histogram(parts: Sequence[Sample]) -> Floats:
    """The shares of the pixels inside the mask: by colour apart from brightness, and by brightness."""
    mask = parts[0].mask
    counts = _colour_counts(*(part.grey.ravel() if mask is None else part.grey[mask] for part in parts))
    return (counts / max(int(counts.sum()), 1)).astype(np.float32)


@kernel()
def _colour_counts(brightness: Floats, first: Floats, second: Floats) -> NDArray[np.intp]:
    # The bins are found in a loop of their own, which can be vectorised.
    cells = np.empty(len(brightness), np.uint16)
    for pixel in range(len(cells)):
        light = brightness[pixel]
        tint = _tint_bin(first[pixel], light) * _BINS + _tint_bin(second[pixel], light)
        cells[pixel] = tint * _BINS + _bin(light)
    joint = np.zeros(_BINS**3, np.intp)
    for pixel in range(len(cells)):
        joint[cells[pixel]] += 1
    counts = np.zeros(COLOUR_BINS, np.intp)
    for cell in range(len(joint)):
        counts[cell // _BINS] += joint[cell]
        counts[_BINS**2 + cell % _BINS] += joint[cell]
    return counts


@kernel(inline="always")
def _tint_bin(opponent: np.float32, brightness: np.float32) -> np.int32:
    """Most surfaces are close to grey, so the bins are finest there. Grey itself is mid-bin."""
    tint = (opponent - _HALF) / (abs(brightness) + _DARK)
    return _bin((tint / (abs(tint) + np.float32(0.15)) + np.float32(1)) * _HALF + np.float32(0.5 / _BINS))


@kernel(inline="always")
def _bin(share: np.float32) -> np.int32:
    return np.int32(min(max(share * np.float32(_BINS), np.float32(0)), np.float32(_BINS - 1)))


def join(vectors: Sequence[Matrix], shares: Matrix, kind: FeatureKind | None) -> Matrix:
    """One raw feature from the three channels' features and the colour histogram."""
    colours = shares * vectors[0].sum() if kind == "histogram" else np.sqrt(shares)
    return np.concatenate([*vectors, colours])


def normalise_by_channel(
    features: Matrix, normalise: Callable[[Matrix], Matrix], kind: FeatureKind | None
) -> Matrix:
    """Apply a method's own rule to each channel, and weigh the histogram like the brightness."""
    blocks = [normalise(block) for block in np.split(features[:, :-COLOUR_BINS], 3, axis=1)]
    colours = features[:, -COLOUR_BINS:]
    order = 1 if kind == "histogram" else 2
    wanted, present = (np.linalg.norm(block, order, axis=1, keepdims=True) for block in (blocks[0], colours))
    if kind in ("histogram", "vector"):
        colours = colours * np.asarray(wanted / np.where(present > 0, present, 1), colours.dtype)
    weights = _WEIGHTS ** (1 / order)
    return np.hstack([weight * block for weight, block in zip(weights, [*blocks, colours], strict=True)])
