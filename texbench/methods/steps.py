"""The one loop over samples: it runs a method's steps in parallel, with the cache and progress."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from texbench.hashing import digest
from texbench.methods.encoding import Encoding, Steps
from texbench.methods.feature_rows import FeatureRows
from texbench.methods.fold import Labelled
from texbench.methods.training import Describer, Training, naming
from texbench.sample import Source
from texbench.state import State, storable
from texbench.workspace import Workspace

# Two folds keep the cores busy through each other's serial parts. More would only add memory.
FOLDS_LEARNED_AT_ONCE = 2
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class FeatureExtraction:
    """One method's way from samples to raw features. ``key`` names its code and parameters in the cache."""

    def __init__(self, method: Steps, workspace: Workspace, key: str | None = None) -> None:
        self._method = method
        self._workspace = workspace
        self._key = key
        self._describer = Describer(method.describe)

    def learn(self, folds: Sequence[Labelled]) -> list[State]:
        """What the method learns from each training fold."""
        if not self._method.learns:
            return [{} for _ in folds]
        workspace = self._workspace
        learn = workspace.caller(_Learning(self._method, self._describer))

        def state_of(fold: Labelled) -> State:
            key = self._key and digest(self._key, "learn", fold.digest())
            if (state := workspace.cache.get(key)) is not None:
                workspace.reused = True
            elif storable(state := learn(fold)):
                workspace.cache.put(key, state)
            return state

        with workspace.stage("learn"):
            return workspace.map(state_of, folds, "Learning", at_once=FOLDS_LEARNED_AT_ONCE, calls_jobs=True)

    def features(self, states: Sequence[State], sources: Sequence[Source]) -> list[FeatureRows]:
        """For each state, a row for each sample. A sample is described once for all the states."""
        if not self._method.learns and len(states) > 1:
            return self.features(states[:1], sources) * len(states)
        with self._workspace.stage("features"):
            tables = [self._table(state) for state in states]
            matrices = [self._restored(table, sources) for table in tables]
            if pending := [n for n, matrix in enumerate(matrices) if not matrix.filled.all()]:
                encoding = Encoding(self._method, [states[n] for n in pending], self._describer)
                encode_into([(matrices[n], tables[n]) for n in pending], encoding, sources, self._workspace)
            return matrices

    def _table(self, state: State) -> str | None:
        if not self._key or not storable(state):
            return None
        return digest(self._key, "features", self._method.by_channel, state)

    def _restored(self, table: str | None, sources: Sequence[Source]) -> FeatureRows:
        matrix = FeatureRows(len(sources))
        positions: dict[str, list[int]] = {}
        for position, source in enumerate(sources if table else ()):
            positions.setdefault(source.key, []).append(position)
        for key, row in self._workspace.cache.get_rows(table):
            for position in positions.get(key, ()):
                matrix.put(position, row)
                self._workspace.reused = True
        return matrix


def encode_into(
    targets: Sequence[tuple[FeatureRows, str | None]],
    encoding: Encoding,
    sources: Sequence[Source],
    workspace: Workspace,
) -> None:
    """Fill the missing rows of each state's matrix, and add them to its table in the cache."""
    encode = workspace.caller(encoding)

    def encode_batch(positions: Sequence[int]) -> Sequence[int]:
        batch = [sources[position] for position in positions]
        by_state = zip(*encode(batch), strict=True)
        for (matrix, table), rows in zip(targets, by_state, strict=True):
            for position, row in zip(positions, rows, strict=True):
                with naming(sources[position]):
                    matrix.put(position, row)
            if table:
                workspace.cache.put_rows(table, [source.key for source in batch], rows)
        return positions

    missing = np.flatnonzero(~np.all([matrix.filled for matrix, _ in targets], axis=0))
    workspace.map_batches(encode_batch, _scattered(missing.tolist(), sources), "Features", calls_jobs=True)


def _scattered(positions: list[int], sources: Sequence[Source]) -> list[int]:
    """An order in which the first images are typical of all, so that they foretell the time left.

    A photo's tiles, which share its name, stay together.
    """
    photos = [list(own) for _, own in groupby(positions, lambda position: sources[position].name)]
    order = np.argsort(np.arange(len(photos)) * _GOLDEN_RATIO % 1)
    return [position for number in order for position in photos[number]]


class _Learning:
    """A job that learns from one fold."""

    def __init__(self, method: Steps, describer: Describer | None = None) -> None:
        self._method = method
        self._describer = describer

    def __reduce__(self) -> tuple[type, tuple[Steps]]:
        return _Learning, (self._method,)

    def __call__(self, fold: Labelled, workspace: Workspace) -> State:
        describer = self._describer or Describer(self._method.describe)
        seed = self._method.seed
        return self._method.learn(
            Training(fold.sources, fold.labels, fold.groups, seed, describer, workspace)
        )
