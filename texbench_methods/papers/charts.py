"""The charts that the studies share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import color_sequences
from matplotlib.figure import Figure
from numpy.typing import NDArray

import texbench

# The default cycle has ten colours, and a study has eleven methods. Their pale twins follow them.
_COLOURS = [*color_sequences["tab20"][::2], *color_sequences["tab20"][1::2]]


def confusion(result: texbench.Result) -> NDArray[np.float64]:
    """Percentages, with a row for each predicted class and a column for each true one."""
    number = {name: n for n, name in enumerate(result.classes)}
    counts = np.zeros((len(number), len(number)))
    for prediction in result.predictions:
        counts[number[prediction.predicted], number[prediction.label]] += 1
    return 100 * counts / np.maximum(counts.sum(axis=0), 1)


def bars(title: str, groups: Sequence[str], series: Mapping[str, Sequence[float]]) -> Figure:
    figure = Figure(figsize=(max(6, 0.16 * len(groups) * (len(series) + 2)), 4))
    axes, width = figure.add_subplot(), 0.85 / len(series)
    axes.set_prop_cycle(color=_COLOURS)
    for n, (name, values) in enumerate(series.items()):
        axes.bar(np.arange(len(groups)) + (n + 0.5) * width - 0.425, values, width, label=name)
    axes.set_xticks(range(len(groups)), groups, rotation=30, ha="right", parse_math=False)
    axes.set(ylabel="Accuracy (%)", ylim=(0, 100))
    return _finished(figure, axes, title)


def curves(
    title: str,
    across: str,
    up: str,
    series: Mapping[str, Sequence[tuple[float, float]]],
    intervals: Sequence[tuple[float, float, float]] = (),
) -> Figure:
    """``intervals`` has the first series' places, each with its lowest and highest value."""
    figure = Figure(figsize=(6, 4))
    axes = figure.add_subplot()
    for name, points in series.items():
        axes.plot(*zip(*sorted(points), strict=True), marker="o", label=name)
    if intervals:
        places, lows, highs = np.transpose(sorted(intervals))
        axes.fill_between(places, lows, highs, color="C0", alpha=0.15, linewidth=0, label="95% interval")
    axes.set(xlabel=across, ylabel=up)
    return _finished(figure, axes, title)


def heatmap(title: str, classes: Sequence[str], percentages: NDArray[np.float64]) -> Figure:
    side = min(2.5 + 0.45 * len(classes), 24)
    figure = Figure(figsize=(side, side))
    axes = figure.add_subplot()
    axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100)
    for (row, column), value in np.ndenumerate(percentages):
        if value >= 0.5:
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color="w" if value > 55 else "k")
    axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(classes)), classes, parse_math=False)
    axes.set(xlabel="True class", ylabel="Predicted class")
    axes.set_title(title, parse_math=False)
    return figure


def dataset_title(result: texbench.Result) -> str:
    """The dataset's name, with what sets it apart from the official one."""
    return f"{result.dataset} ({', '.join(result.dataset_tags)})" if result.dataset_tags else result.dataset


def _finished(figure: Figure, axes: Any, title: str) -> Figure:
    axes.set_title(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    for label in axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1)).get_texts():
        label.set_parse_math(False)
    return figure
