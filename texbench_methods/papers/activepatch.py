"""The tables and figures of Mao, Zhu and Yuille's active patch paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import texbench
from texbench_methods.papers import TABLE_2, TABLE_3, charts

SIZES = (500, 1100, 2000, 3000, 4000)
_RECONSTRUCTED = 4


@dataclass(frozen=True)
class Experiment:
    """One dataset of the paper. Its published figures are filed under ``published_as``."""

    dataset: str
    protocol: str | None
    methods: Sequence[str]
    published_as: str = ""
    # Section 4.4: the points that warps gained over a non-active dictionary.
    published_gain: float | None = None
    sweeps_size: bool = False

    def run(self, method: str = "activepatch", **parameters: object) -> texbench.Run:
        swept = ["size"] if "size" in parameters else []
        return texbench.Run(method, self.dataset, self.protocol, parameters, swept)

    def runs(self) -> list[texbench.Run]:
        sweep = [self.run(size=size) for size in SIZES if self.sweeps_size]
        return [*map(self.run, self.methods), self.run(active=False), *sweep]


PAPER = (
    Experiment("kth-tips2", "train3-test1", TABLE_3, "kth-tips2-b", 7.9, sweeps_size=True),
    Experiment("anitex", "paper", TABLE_2, "anitex", 7.2),
    Experiment("anitex-250", "paper", TABLE_2, "anitex-250", 5.2),
    Experiment("vehapp", "paper", TABLE_2, "vehapp", 4.8),
    Experiment("vehapp-silhouette", "paper", TABLE_2, "vehapp-silhouette", 3.2),
)


def study(datasets: Sequence[str]) -> texbench.Study:
    known = {experiment.dataset: experiment for experiment in PAPER}
    every_method = list(dict.fromkeys([*TABLE_3[:-1], *TABLE_2]))
    experiments = [
        known.get(name) or Experiment(name, None, every_method, sweeps_size=True) for name in datasets
    ]
    experiments = experiments or list(PAPER)

    def report(site: texbench.StudySite) -> None:
        present = [experiment for experiment in experiments if experiment.dataset in site.datasets]
        for experiment in present:
            _compare_methods(site, experiment)
            _show_active_patches(site, experiment)
            _size_curve(site, experiment)
        _active_against_non_active(site, present)

    return texbench.Study([run for experiment in experiments for run in experiment.runs()], report)


def _compare_methods(site: texbench.StudySite, experiment: Experiment) -> None:
    results = {name: result for name in experiment.methods if (result := site.result(experiment.run(name)))}
    if not results:
        return
    first = next(iter(results.values()))
    title = f"{charts.dataset_title(first)}, protocol {first.protocol}"
    published = {
        figure.method: figure
        for figure in texbench.published_figures()
        if (figure.dataset, figure.protocol) == (experiment.published_as, experiment.protocol)
    }
    shown = [published[name] for name in results if name in published]
    uncertain = {figure.method: " (uncertain)" for figure in shown if figure.note.startswith("Uncertain")}
    paper = {figure.method: f"{figure.accuracy:.1%}{uncertain.get(figure.method, '')}" for figure in shown}
    notes = [
        *first.notes,
        *dict.fromkeys(text for figure in shown for text in (figure.citation, figure.note) if text),
    ]
    number = 2 if experiment.methods == TABLE_2 else 3
    rows = [[name, result, paper.get(name)] for name, result in results.items()]
    site.table(
        f"table{number}-{first.dataset}", f"Table {number}: {title}", ["Method", "Ours", "Paper"], rows, notes
    )

    by_class = {name: charts.confusion(result).diagonal().tolist() for name, result in results.items()}
    rows = [
        [label, *(f"{values[n]:.1f}" for values in by_class.values())]
        for n, label in enumerate(first.classes)
    ]
    name, heading = f"figure4-{first.dataset}", f"Figure 4, accuracy by class in percent: {title}"
    site.table(name, heading, ["Class", *by_class], rows)
    site.figure(name, charts.bars(heading, first.classes, by_class))


def _show_active_patches(site: texbench.StudySite, experiment: Experiment) -> None:
    if not (result := site.result(experiment.run())):
        return
    title = f"Figure 6, activepatch: {charts.dataset_title(result)}"
    site.figure(f"figure6-{result.dataset}", charts.heatmap(title, result.classes, charts.confusion(result)))
    dataset, method = site.datasets[experiment.dataset], site.fitted(experiment.run())
    test = dataset.positions(dataset.protocols[result.protocol].folds[0].test)
    pairs = []
    for sample in dataset.samples[test[:: max(len(test) // _RECONSTRUCTED, 1)][:_RECONSTRUCTED]]:
        part = sample.crop(0, 0, 200, 200)
        pairs.append(np.vstack([part.grey, np.ones((2, part.shape[1])), method.reconstruct(part)]))
    height = max(len(pair) for pair in pairs)
    padded = [np.pad(pair, [(0, height - len(pair)), (0, 2)], constant_values=1) for pair in pairs]
    site.picture(f"figure3-{result.dataset}", np.hstack(padded))


def _size_curve(site: texbench.StudySite, experiment: Experiment) -> None:
    results = {size: result for size in SIZES if (result := site.result(experiment.run(size=size)))}
    if not results:
        return
    first = next(iter(results.values()))
    kept = {size: float(np.mean([fold.learned["size"] for fold in r.folds])) for size, r in results.items()}
    name, title = f"figure5b-{first.dataset}", f"Figure 5b, dictionary size: {charts.dataset_title(first)}"
    note = "On KTH-TIPS2 the paper peaks at 75.7% with 2,951 patches, and matches LHS's 73.0% with 1,100."
    rows = [[size, f"{kept[size]:.0f}", result] for size, result in results.items()]
    site.table(name, title, ["Size asked for", "Patches kept", "Accuracy"], rows, [note])
    series = {"ours": [(kept[size], 100 * result.accuracy) for size, result in results.items()]}
    if experiment.published_as:
        series["paper"] = [(1100, 73.0), (2951, 75.7)]
    intervals = [
        (kept[size], 100 * result.accuracy_interval.low, 100 * result.accuracy_interval.high)
        for size, result in results.items()
    ]
    site.figure(name, charts.curves(title, "Active patches", "Accuracy (%)", series, intervals))


def _active_against_non_active(site: texbench.StudySite, experiments: Sequence[Experiment]) -> None:
    rows: list[list[object]] = []
    series: dict[str, list[float]] = {"non-active": [], "active": []}
    for experiment in experiments:
        active, still = site.result(experiment.run()), site.result(experiment.run(active=False))
        if active and still:
            gain = f"{100 * (active.accuracy - still.accuracy):+.1f}"
            paper = experiment.published_gain and f"{experiment.published_gain:+.1f}"
            rows.append([charts.dataset_title(active), still, active, gain, paper])
            series["non-active"].append(100 * still.accuracy)
            series["active"].append(100 * active.accuracy)
    if rows:
        title = "Figure 5a, active against non-active patches"
        site.table("figure5a", title, ["Dataset", "Non-active", "Active", "Gain", "Gain in the paper"], rows)
        site.figure("figure5a", charts.bars(title, [str(row[0]) for row in rows], series))
