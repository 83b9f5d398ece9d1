"""Evaluate a method on a dataset, and record the result."""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from texbench.cluster import Cluster
from texbench.datasets.model import Dataset
from texbench.evaluation.estimate import announce
from texbench.evaluation.outcomes import Outcomes
from texbench.evaluation.recording import record, score_maps
from texbench.evaluation.setup import Setup
from texbench.methods.loading import is_pretrained, name_of, recorded_parameters
from texbench.results import environment
from texbench.results.record import Result
from texbench.workspace import Progress


def evaluate(
    method: Any,
    dataset: Dataset | str | Path,
    protocol: str | None = None,
    *,
    seed: int | None = None,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Result:
    """Train and test a method on each fold of a protocol, learning everything inside the training fold.

    ``method`` is a name, a function from an image to a vector, or a scikit-learn transformer or classifier
    over lists of images. It is copied, and stays as it was. ``seed`` replaces the method's own.
    ``scheduler`` is the address of a Dask scheduler, or a client of one.
    """
    progress = progress or Progress()
    with Cluster(scheduler, progress.say) if scheduler else nullcontext() as remote:
        setup = Setup(method, dataset, seed=seed, jobs=jobs, cache=cache, progress=progress, remote=remote)
        return _evaluate(setup, setup.dataset.protocol_name(protocol))


def _evaluate(setup: Setup, protocol: str) -> Result:
    method, workspace, started = setup.method, setup.workspace, time.perf_counter()
    tasks = setup.tasks(protocol)
    work = Outcomes(method, setup.keys, tasks, workspace)
    announce(method, work.pending_tasks, workspace)
    outcomes = work.compute()
    scores = [
        score_maps(task.training.classes, setup.test(fold.test).vote(outcome["scores"]))
        for task, fold, outcome in zip(tasks, setup.dataset.protocols[protocol].folds, outcomes, strict=True)
    ]
    workspace.cache.trim()
    return record(
        setup.dataset,
        protocol,
        scores,
        outcomes,
        timings=workspace.timings | {"total": time.perf_counter() - started},
        hardware=environment.hardware(workspace.cores, on_cluster=workspace.remote is not None),
        notes=setup.notes(),
        method=name_of(method),
        parameters=recorded_parameters(method),
        settings=setup.settings,
        pretrained=is_pretrained(method),
        colour=method.uses_colour,
        seed=method.seed,
        cached=workspace.reused,
    )
