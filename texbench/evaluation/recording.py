"""Turn class scores into predictions, and predictions into a result record."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from numpy.typing import NDArray

from texbench.datasets.model import Dataset, Row
from texbench.results import environment, metrics
from texbench.results.record import FoldResult, Prediction, Result
from texbench.state import State


def score_maps(classes: NDArray[Any], scores: NDArray[Any]) -> list[dict[str, float]]:
    """Each row of a score matrix, by class name."""
    names = classes.tolist()
    return [dict(zip(names, row, strict=True)) for row in scores.tolist()]


def prediction(row: Row, fold: int, scores: Mapping[str, float], class_count: int) -> Prediction:
    """The top class of some scores. Classes without a score share the last places."""
    values = list(scores.values())
    rank = (len(values) + 1 + class_count) / 2
    if row.label in scores:
        true = scores[row.label]
        rank = sum(value > true for value in values) + (values.count(true) + 1) / 2
    return Prediction(
        id=row.id,
        fold=fold,
        group=row.group,
        label=row.label,
        predicted=max(scores, key=scores.__getitem__),
        rank=rank,
        attributes={name: str(value) for name, value in row.attributes.items()},
    )


def record(
    dataset: Dataset,
    protocol: str,
    scores: Sequence[Sequence[Mapping[str, float]]],
    details: Sequence[State],
    *,
    timings: Mapping[str, float],
    hardware: environment.Hardware,
    notes: Sequence[str] = (),
    **about_method: Any,
) -> Result:
    """``scores`` has, for each fold and each of its test samples, a score for each class."""
    folds, class_count = dataset.protocols[protocol].folds, len(dataset.classes)
    predictions = [
        [
            prediction(dataset.rows[position], number, own, class_count)
            for position, own in zip(dataset.positions(fold.test), scores[number], strict=True)
        ]
        for number, fold in enumerate(folds)
    ]
    everything = [one for fold in predictions for one in fold]
    return Result(
        **about_method,
        dataset=dataset.name,
        dataset_title=dataset.title,
        dataset_identity=dataset.identity,
        dataset_tags=list(dataset.tags),
        dataset_command=dataset.command,
        protocol=protocol,
        shares_groups=dataset.shares_groups(protocol),
        weighted=dataset.weighted,
        classes=dataset.classes,
        **metrics.headline_figures(everything),
        notes=[*dataset.notes, *notes, *_approximations(details)],
        timings={stage: round(seconds, 3) for stage, seconds in timings.items()},
        created=datetime.now(UTC),
        versions=environment.versions(),
        hardware=hardware,
        folds=[
            FoldResult(
                fold=number,
                name=fold.name,
                accuracy=metrics.accuracy(predictions[number]),
                train_size=len(fold.train),
                test_size=len(fold.test),
                learned=details[number].get("learned", {}),
                classifier=details[number].get("classifier", {}),
            )
            for number, fold in enumerate(folds)
        ],
        predictions=everything,
    )


def _approximations(details: Sequence[State]) -> list[str]:
    used = (fold.get("classifier", {}).get("approximation") for fold in details)
    return [
        f"The exact kernel matrix would not fit, so this used {what}." for what in dict.fromkeys(used) if what
    ][:1]
