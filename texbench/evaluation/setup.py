"""Make a method and a dataset ready for each other."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from texbench.datasets.inspection import open_sources
from texbench.datasets.loading import load_dataset
from texbench.datasets.model import Dataset
from texbench.device import check_device, current_device
from texbench.errors import TexbenchError
from texbench.evaluation.outcomes import Task
from texbench.evaluation.stacks import as_single_images, check_stacks
from texbench.hashing import digest
from texbench.methods.fold import Labelled, labelled
from texbench.methods.identity import MethodKeys, method_keys
from texbench.methods.loading import as_method, changed_parameters, is_pretrained
from texbench.sample import Source
from texbench.tiling import USUAL_TILING, Tiled
from texbench.workspace import Progress, Remote, Workspace


class Setup:
    """A fresh copy of a method, with a dataset's images checked and its workspace."""

    def __init__(
        self,
        method: Any,
        dataset: Dataset | str | Path,
        *,
        seed: int | None = None,
        jobs: int | None = None,
        cache: bool = True,
        progress: Progress | None = None,
        remote: Remote | None = None,
    ) -> None:
        self.method = as_method(method)
        if seed is not None:
            self.method.set_params(seed=seed)
        self.method.check_parameters()
        device = current_device()
        if remote and device != "cpu":
            raise TexbenchError(
                f"--device {device} cannot be used with --scheduler: the workers compute on their CPUs.\n"
                "Leave out one of the two."
            )
        check_device(is_pretrained(self.method))
        self.settings = changed_parameters(self.method)
        jobs = self.method.n_jobs if jobs is None else jobs
        if not isinstance(dataset, Dataset):
            dataset = load_dataset(dataset, progress=progress, jobs=jobs, cache=cache)
        self.dataset = dataset
        if self.dataset.weighted:
            self.method.class_weight = "balanced"
        self.keys = method_keys(self.method) if cache else MethodKeys()
        if device != "cpu":
            # A GPU rounds differently, so its features and learned states have their own entries.
            self.keys = MethodKeys._make(key and digest(key, device) for key in self.keys)
        self.workspace = Workspace(jobs=jobs, cache=cache, progress=progress, remote=remote)
        self.tiling = self.method.tiling(USUAL_TILING.store)

    @property
    def takes_stacks(self) -> bool:
        return getattr(self.method, "takes_stacks", False)

    @cached_property
    def sources(self) -> list[Source]:
        return open_sources(self.dataset, self.workspace)

    def training(self, ids: Sequence[str]) -> Labelled:
        """The samples with these ids to train on, large photos as tiles."""
        check_stacks(self.dataset, (), self.takes_stacks)
        fold = training_fold(self.dataset, ids, self.sources)
        return (fold if self.takes_stacks else as_single_images(self.dataset, ids, fold)).tiled(self.tiling)

    def test(self, ids: Sequence[str]) -> Tiled:
        return self.tiling.apply([self.sources[n] for n in self.dataset.positions(ids)])

    def tasks(self, protocol: str) -> list[Task]:
        folds = self.dataset.protocols[protocol].folds
        if empty := [fold.name for fold in folds if not fold.test]:
            raise _too_small(self.dataset, f"its fold '{empty[0]}' has no image to test")
        check_stacks(self.dataset, [i for fold in folds for i in fold.test], self.takes_stacks)
        return [Task(self.training(fold.train), self.test(fold.test).sources) for fold in folds]

    def notes(self) -> list[str]:
        if not (count := sum(map(self.tiling.applies_to, self.sources))):
            return []
        side = self.tiling.side
        return [
            f"{count:,} large photos were each read as {self.tiling.count} tiles of {side} x {side} pixels."
        ]


def training_fold(dataset: Dataset, ids: Sequence[str], sources: Sequence[Source]) -> Labelled:
    positions = dataset.positions(ids)
    rows = [dataset.rows[n] for n in positions]
    if len({row.label for row in rows}) < 2:
        raise _too_small(dataset, "a training fold has fewer than two classes")
    return labelled([sources[n] for n in positions], [row.label for row in rows], [row.group for row in rows])


def _too_small(dataset: Dataset, reason: str) -> TexbenchError:
    return TexbenchError("\n".join([f"'{dataset.name}' is too small: {reason}.", *dataset.notes]))
