"""Training samples with their labels and groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texbench.errors import TexbenchError
from texbench.hashing import digest
from texbench.partition import fewest_groups
from texbench.sample import Source
from texbench.tiling import Tiling


@dataclass(frozen=True)
class Labelled:
    """``labels`` are positions in ``classes``. Groups are numbered too, as their names may be file names."""

    sources: Sequence[Source]
    labels: NDArray[np.intp]
    groups: NDArray[np.intp]
    classes: NDArray[Any]

    def digest(self) -> str:
        return digest([source.key for source in self.sources], self.labels, self.groups)

    def tiled(self, tiling: Tiling) -> Labelled:
        """With each large photo's tiles in its place."""
        parts = tiling.apply(self.sources)
        if len(parts.sources) == len(self.sources):
            return self
        # Where validation cannot hold out whole groups, it must still hold out whole photos.
        groups = self.groups if fewest_groups(self.labels, self.groups) > 1 else np.arange(len(self.groups))
        labels, groups = (np.repeat(values, parts.counts) for values in (self.labels, groups))
        return Labelled(parts.sources, labels, groups, self.classes)


def labelled(sources: Sequence[Source], labels: ArrayLike | None, groups: ArrayLike | None) -> Labelled:
    """Without labels there is one class. Without groups, each sample is its own."""
    labels = np.zeros(len(sources), int) if labels is None else np.asarray(labels)
    groups = np.arange(len(sources)) if groups is None else np.asarray(groups)
    for name, values in (("labels", labels), ("groups", groups)):
        if values.shape != (len(sources),):
            raise TexbenchError(f"There are {len(sources)} images, but the {name} have shape {values.shape}.")
    classes, numbers = np.unique(labels, return_inverse=True)
    return Labelled(sources, numbers, np.unique(groups, return_inverse=True)[1], classes)
