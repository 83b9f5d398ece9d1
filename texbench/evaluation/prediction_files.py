"""Score a CSV file of predictions that were made elsewhere."""

import math
from collections import defaultdict
from pathlib import Path

from texbench.datasets.loading import load_dataset
from texbench.datasets.model import Dataset
from texbench.errors import TexbenchError, raise_problems
from texbench.evaluation.matching import Names, Numbers, listed, sample_names
from texbench.evaluation.recording import record
from texbench.results import environment
from texbench.results.record import Result
from texbench.state import State
from texbench.tabular import Record, read_table

Scores = dict[str, float]


def score_predictions(
    path: str | Path, dataset: Dataset | str | Path, name: str, protocol: str | None = None, *, seed: int = 0
) -> Result:
    """A record, marked external, from a CSV file with the columns ``fold``, ``id`` and ``predicted``."""
    if not name.strip():
        raise TexbenchError("The method's name is empty. Give it one, as in: --name my-method")
    dataset = dataset if isinstance(dataset, Dataset) else load_dataset(dataset)
    protocol = dataset.protocol_name(protocol)
    scores = read_predictions(Path(path), dataset, protocol)
    details: list[State] = [{} for _ in scores]
    about: State = {"method": name, "parameters": {}, "seed": seed, "external": True, "cached": False}
    return record(dataset, protocol, scores, details, timings={}, hardware=environment.hardware(0), **about)


def read_predictions(path: Path, dataset: Dataset, protocol: str) -> list[list[Scores]]:
    """For each fold and each of its test samples, scores whose top class is the prediction."""
    table = read_table(path, ["id", "predicted"])
    folds = dataset.protocols[protocol].folds
    tested_in = defaultdict(list)
    for number, fold in enumerate(folds):
        for sample_id in fold.test:
            tested_in[sample_id].append(number)
    if "fold" not in table.columns and any(len(numbers) > 1 for numbers in tested_in.values()):
        raise TexbenchError(
            f"{path} needs a 'fold' column: the protocol {protocol} tests a sample several times."
        )
    samples, classes = sample_names(dataset), Names((label, label) for label in dataset.classes)
    fold_names = Names((str(number), str(number)) for number in range(len(folds)))
    score_columns = _score_columns(path, table.columns, dataset, classes)
    numbers = Numbers(path, table.separator)
    found: dict[tuple[int, str], Scores] = {}
    extra, repeated, unknown = [], [], []
    # The file may be the splits with one more column.
    for row in (row for row in table.rows if row.get("split", "").casefold() != "train"):
        sample_id = samples.find(row["id"]) or ""
        stated = fold_names.find(row["fold"]) if "fold" in row else None
        own = [n for n in tested_in.get(sample_id, ()) if "fold" not in row or str(n) == stated]
        place = f"{row['id']} (line {row.line}{', fold ' + row['fold'] if 'fold' in row else ''})"
        if not own:
            extra.append(place)
        elif (own[0], sample_id) in found:
            repeated.append(place)
        elif (predicted := classes.find(row["predicted"])) is None:
            unknown.append(f"'{row['predicted']}' (line {row.line})")
            found[own[0], sample_id] = {}
        else:
            found[own[0], sample_id] = _scores(path, row, predicted, score_columns, numbers)
    missing = [f"{i} (fold {n})" for n, fold in enumerate(folds) for i in fold.test if (n, i) not in found]
    raise_problems(
        f"{path} does not match the test samples of {dataset.name}, protocol {protocol}. Folds count from 0.",
        listed("missing", missing)
        + listed("extra, not test samples of that fold", extra)
        + listed("given twice", repeated)
        + listed(f"not one of the classes ({', '.join(dataset.classes[:20])})", unknown),
    )
    return [[found[number, sample_id] for sample_id in fold.test] for number, fold in enumerate(folds)]


def _score_columns(path: Path, columns: list[str], dataset: Dataset, classes: Names) -> dict[str, str]:
    """The column of each class's scores. A file has them for all classes, or for none."""
    named = {classes.find(name.removeprefix("score_")): name for name in columns if name.startswith("score_")}
    known = {label: named[label] for label in dataset.classes if label in named}
    if known and (lacking := [f"score_{label}" for label in dataset.classes if label not in known]):
        raise TexbenchError(
            f"{path} has scores for some classes only. Add {', '.join(lacking)}, or leave all out."
        )
    return known


def _scores(path: Path, row: Record, predicted: str, columns: dict[str, str], numbers: Numbers) -> Scores:
    scores = {label: numbers.read(row[column], row.line, column) for label, column in columns.items()}
    own = scores.get(predicted, 0.0)
    if any(math.isnan(score) or score > own for score in scores.values()):
        raise TexbenchError(
            f"{path}, line {row.line}: the prediction '{predicted}' does not have the highest score. "
            "A higher score must mean a likelier class."
        )
    # First, so that it wins a tie.
    return {predicted: own} | scores
