"""Evaluate features that were computed elsewhere."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from texbench.classifiers.shared import SharedClassifier
from texbench.datasets.loading import load_dataset
from texbench.datasets.model import Dataset
from texbench.evaluation.feature_files import read_features
from texbench.evaluation.outcomes import Classifying
from texbench.evaluation.recording import record, score_maps
from texbench.evaluation.setup import training_fold
from texbench.hashing import digest
from texbench.methods.descriptor import DescriptorMethod
from texbench.methods.parameters import set_parameters
from texbench.results import environment
from texbench.results.record import Result
from texbench.sample import sources_of
from texbench.state import State
from texbench.workspace import Progress, Workspace

CLASSIFIER_PARAMETERS = ("classifier", "cost", "class_weight")


def evaluate_features(
    path: str | Path,
    dataset: Dataset | str | Path,
    protocol: str | None = None,
    *,
    name: str | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Put a file of features, a row a sample, through a shared classifier. The record is marked external."""
    if not isinstance(dataset, Dataset):
        dataset = load_dataset(dataset, progress=progress, jobs=jobs)
    protocol, started = dataset.protocol_name(protocol), time.perf_counter()
    method = DescriptorMethod(classifier="auto", class_weight="balanced" if dataset.weighted else None)
    set_parameters(method, settings or {}, only=CLASSIFIER_PARAMETERS)
    features = read_features(Path(path), dataset)
    workspace = Workspace(jobs=jobs, progress=progress)
    folds = dataset.protocols[protocol].folds
    trainings = [training_fold(dataset, fold.train, sources_of(dataset.samples)) for fold in folds]
    classify = Classifying(SharedClassifier(method.classifier, None, method.cost), bool(method.class_weight))

    def outcome(n: int) -> State:
        train, test = (features[dataset.positions(ids)] for ids in (folds[n].train, folds[n].test))
        return classify((train, trainings[n].labels, trainings[n].groups, test), workspace)

    with workspace.stage("classify"):
        outcomes = workspace.map(outcome, range(len(folds)), "Classifying", at_once=1)
    return record(
        dataset,
        protocol,
        [score_maps(fold.classes, own["scores"]) for fold, own in zip(trainings, outcomes, strict=True)],
        outcomes,
        timings=workspace.timings | {"total": time.perf_counter() - started},
        hardware=environment.hardware(workspace.cores),
        notes=["The features were computed elsewhere, so texbench cannot tell what they learned from."],
        method=name or Path(path).stem,
        parameters={key: getattr(method, key) for key in CLASSIFIER_PARAMETERS}
        | {"features": digest(features)[:12]},
        settings=dict(settings or {}),
        seed=0,
        external=True,
        cached=False,
    )
