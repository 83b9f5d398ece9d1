"""COCO's polygons and run lengths. pycocotools draws the polygons, and trusts them, so they are checked."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

import texbench
from dataset_builders.masked.readers.stored import check_size
from dataset_builders.masked.regions import EMPTY, Region, Shape

Lengths = NDArray[np.int64]


def region_of(segmentation: Any, frame: Shape) -> Region:
    check_size(*frame)
    try:
        lengths = (
            _runs(segmentation, frame) if isinstance(segmentation, dict) else _polygons(segmentation, frame)
        )
    except texbench.TexbenchError:
        raise
    except LookupError, TypeError, ValueError, OverflowError:
        raise texbench.TexbenchError("its segmentation is neither polygons nor run lengths") from None
    return _filled(lengths, frame[0])


def _polygons(outlines: Any, frame: Shape) -> Lengths:
    # Some tools write one outline with no list around it, as numbers or as pairs.
    if not isinstance(outlines[0], list) or all(len(own) == 2 and np.ndim(own) == 1 for own in outlines):
        outlines = [outlines]
    polygons = []
    for outline in outlines:
        numbers = np.ravel(np.asarray(outline, float))
        if not (np.abs(numbers) <= 10 * max(frame)).all():
            raise texbench.TexbenchError("its polygon has a point that is not a number, or far off the image")
        # Two points enclose nothing, and pycocotools would take them for a box.
        if numbers.size >= 6:
            polygons.append(numbers[: numbers.size // 2 * 2].tolist())
    return _lengths_in(
        coco_mask.merge(coco_mask.frPyObjects(polygons, *frame))["counts"] if polygons else b""
    )


def _runs(encoded: dict[str, Any], frame: Shape) -> Lengths:
    height, width = map(int, encoded.get("size", frame))
    if (height, width) != frame:
        raise texbench.TexbenchError(
            f"its mask is {width} x {height} pixels, but its image is {frame[1]} x {frame[0]}"
        )
    counts = encoded["counts"]
    lengths = _lengths_in(counts.encode()) if isinstance(counts, str) else np.fromiter(counts, np.int64)
    if lengths.size and (lengths.min() < 0 or lengths.sum(dtype=float) != height * width):
        raise texbench.TexbenchError(f"its run lengths do not add up to {width} x {height} pixels")
    return lengths


def _lengths_in(text: bytes) -> Lengths:
    """Each character has five bits of a signed number, and one that says whether more follow.

    From the fourth on, a number is the difference from the length two places back.
    """
    codes = np.frombuffer(text, np.uint8).astype(np.int64) - 48
    if not codes.size:
        return codes
    lasts = np.flatnonzero(codes < 32)
    sizes = np.diff(lasts, prepend=-1)
    if (codes >> 6).any() or codes[-1] >= 32 or sizes.max() > 8:
        raise ValueError(text)
    firsts = lasts + 1 - sizes
    lengths = np.add.reduceat((codes & 31) << 5 * (np.arange(codes.size) - firsts.repeat(sizes)), firsts)
    lengths -= codes[lasts] >> 4 << 5 * sizes
    for alternate in (lengths[1::2], lengths[2::2]):
        alternate[:] = alternate.cumsum()
    return lengths


def _filled(lengths: Lengths, height: int) -> Region:
    """Runs go down the columns, off and on in turn. Only the columns that the object reaches are drawn."""
    ends, is_on = lengths.cumsum(), np.arange(len(lengths)) % 2 == 1
    marked = np.flatnonzero(is_on & (lengths > 0))
    if not marked.size:
        return EMPTY
    left, right = ends[marked[0] - 1] // height, -(-ends[marked[-1]] // height)
    inside = np.diff(ends.clip(left * height, right * height), prepend=left * height)
    region = Region.of(is_on.repeat(inside).reshape(-1, height).T)
    return replace(region, box=region.box._replace(left=int(left)))
