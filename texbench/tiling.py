"""Read a large photo as a seeded set of tiles, which stay together and vote."""

import math
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texbench.hashing import digest, seeded_rng
from texbench.sample import Sample, Source

LARGE_PIXELS = 1024 * 1024
DEFAULT_SIDE, DEFAULT_COUNT, DEFAULT_SEED = 224, 8, 0
KEPT_TILE_BYTES = 1 << 30
_PLACES_TRIED = 16


class TileStore:
    """Keeps the latest photos' tiles, so that a photo is decoded once for all folds and methods."""

    def __init__(self) -> None:
        self._tiles: OrderedDict[str, list[Sample]] = OrderedDict()
        self._bytes = 0
        self._photo_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def tiles(self, tiling: Tiling, photo: Source, key: str) -> list[Sample]:
        with self._photo_locks[key]:
            tiles = self._tiles.get(key)
            if tiles is None:
                tiles = tiling.cut(photo.load())
                self._keep(key, tiles)
            return tiles

    def _keep(self, key: str, tiles: list[Sample]) -> None:
        with self._lock:
            self._tiles[key] = tiles
            self._bytes += sum(tile.nbytes for tile in tiles)
            while self._bytes > KEPT_TILE_BYTES and len(self._tiles) > 1:
                self._bytes -= sum(tile.nbytes for tile in self._tiles.popitem(last=False)[1])


@dataclass(frozen=True)
class Tiled:
    """The parts that stand for some photos, and how many each photo has."""

    sources: list[Source]
    counts: NDArray[np.intp]

    def vote(self, scores: NDArray[Any]) -> NDArray[Any]:
        """Each photo's scores: the mean of its parts'."""
        if len(self.sources) == len(self.counts):
            return scores
        return np.add.reduceat(scores, np.cumsum(self.counts) - self.counts, axis=0) / self.counts[:, None]


@dataclass(frozen=True)
class Tiling:
    """``count`` squares of ``side`` pixels for a large photo. With a count of 0, every photo stays whole."""

    side: int
    count: int
    seed: int
    store: TileStore = field(default_factory=TileStore, compare=False)

    def applies_to(self, source: Source) -> bool:
        return self.count > 0 and math.prod(source.shape) > max(LARGE_PIXELS, self.count * self.side**2)

    def apply(self, photos: Sequence[Source]) -> Tiled:
        parts = [self._tiles_of(photo) if self.applies_to(photo) else [photo] for photo in photos]
        return Tiled([part for own in parts for part in own], np.array([len(own) for own in parts]))

    def cut_ahead(self, photo: Source) -> None:
        """Store a large photo's tiles now, while its pixels are at hand."""
        if self.applies_to(photo):
            self.store.tiles(self, photo, self._key(photo))

    def cut(self, photo: Sample) -> list[Sample]:
        """Tiles spread evenly over the photo, or over its mask."""
        height, width = (min(self.side, length) for length in photo.shape)
        room = np.array(photo.shape) - (height, width)
        rng = seeded_rng("tiles", self.seed)
        if photo.mask is None or not photo.mask.any():
            corners = np.rint(_spread(self.count, rng) * room).astype(int)
        else:
            corners = _corners_inside(photo.mask, (height, width), self.count, rng)
        return [photo.crop(top, left, height, width) for top, left in corners.tolist()]

    def _tiles_of(self, photo: Source) -> list[Source]:
        key, shape = self._key(photo), (min(self.side, photo.shape[0]), min(self.side, photo.shape[1]))

        def load(number: int) -> Sample:
            return self.store.tiles(self, photo, key)[number]

        return [Source(photo.name, partial(load, n), f"{key}-{n}", shape) for n in range(self.count)]

    def _key(self, photo: Source) -> str:
        return digest(photo.key, self.side, self.count, self.seed)


#: Its store serves every run on a dataset, whatever the method's own tiling.
USUAL_TILING = Tiling(DEFAULT_SIDE, DEFAULT_COUNT, DEFAULT_SEED)


def _spread(count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Points in the unit square: a golden-ratio lattice, which leaves no large gap, shifted at random."""
    steps = np.arange(count)[:, None] * ((math.sqrt(5) - 1) / 2, 1 / count)
    return (steps + rng.random(2)) % 1


def _corners_inside(
    mask: NDArray[np.bool_], shape: tuple[int, int], count: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """In each of ``count`` equal shares of the mask, the best filled of a few tiles."""
    corners = []
    inside = np.flatnonzero(mask)
    for share in range(count):
        picks = inside[((share + rng.random(_PLACES_TRIED)) / count * len(inside)).astype(int)]
        centres = np.column_stack(np.unravel_index(picks, mask.shape))
        places = np.clip(centres - np.array(shape) // 2, 0, np.subtract(mask.shape, shape))
        filled = [
            np.count_nonzero(mask[top : top + shape[0], left : left + shape[1]]) for top, left in places
        ]
        corners.append(places[np.argmax(filled)])
    return np.array(corners)
