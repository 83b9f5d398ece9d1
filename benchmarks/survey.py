"""Each method, and each command that reports, on a small and a large dataset.

    python -m benchmarks.survey TEST_DATA [--photos 24] [--methods lbp clbp]

The small dataset is demo. The large one is photos of 12 megapixels, as in large_photos. The 3D methods
take demo-3d and RealRTI. Kernels are compiled beforehand. The methods run without the cache, and the other
commands after a run that filled it.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image

import texbench
from benchmarks.large_photos import write_photos
from benchmarks.timing import seconds, show_row, timed
from benchmarks.timing import texbench as command
from texbench import registry

#: The builders of the small and the large dataset, for the methods that need stacks.
STACKS = {"texton3d": ("demo-3d", "realrti"), "texton3d-single": ("demo-3d-single", "realrti-single")}
SETTINGS = {"activepatch": {"size": 300}}


def through_python(name, datasets):
    method, small = texbench.get_method(name, **SETTINGS.get(name, {})), texbench.load_dataset(datasets[0])
    training = small.positions(small.protocols[small.protocol_name()].folds[0].train)
    few = training[:: max(len(training) // 24, 1)]
    method.fit(small.samples[few], [small.labels[n] for n in few]).predict(small.samples[few[:2]])
    return [seconds(texbench.evaluate, method, dataset, cache=False) for dataset in datasets]


def method_row(name, datasets, home):
    # A command's peak memory starts from its parent's, so this process must stay small.
    with ProcessPoolExecutor(1) as other:
        calls = other.submit(through_python, name, datasets).result()
    options = [f"--set={key}={value}" for key, value in SETTINGS.get(name, {}).items()]
    runs = [
        command(home, "run", name, "-d", dataset, "--no-cache", "--json", *options) for dataset in datasets
    ]
    cells = [f"{run.seconds:.1f} | {call:.1f}" for run, call in zip(runs, calls, strict=True)]
    return [f"`{name}`", *cells, f"{runs[-1].peak_gigabytes:.2f}"]


def stack_datasets(name, data, home):
    small, large = STACKS[name]
    command(home, "build", small, "--out", home / small)
    command(home, "build", large, "--out", home / large, "--root", data / "realrti")
    return [home / small, home / large]


def command_rows(datasets, home):
    columns = []
    for number, dataset in enumerate(datasets):
        out = home / f"out-{number}"
        out.mkdir()
        for method in ("lbp", "ltp"):
            command(home, "run", method, "--dataset", dataset, "--out", out / f"{method}.json", "--json")
        images = texbench.load_dataset(dataset).rows
        steps = {
            "show": [dataset],
            "splits": [dataset, "--out", out / "folds"],
            "compare": [out / "lbp.json", out / "ltp.json"],
            "report": [out / "lbp.json", "--dataset", dataset],
            "leaderboard add": [out / "lbp.json", out / "ltp.json", "--dir", out / "boards"],
            "leaderboard build": ["--dir", out / "boards", "--out", out / "site"],
            "train lbp": ["--dataset", dataset, "--out", out / "lbp.model"],
            "predict": [out / "lbp.model", *(row.path for row in images)],
        }
        columns.append([f"{command(home, *name.split(), *rest).seconds:.1f}" for name, rest in steps.items()])
    return [[f"`{name}`", *cells] for name, *cells in zip(steps, *columns, strict=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--photos", type=int, default=24)
    parser.add_argument("--methods", nargs="*")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home, photos = Path(temporary, "home"), Path(temporary, "photos")
        write_photos(options.data / "kth-tips2-six", photos, options.photos)
        decoding = seconds(
            texbench.Executor().map, lambda f: Image.open(f).load() is None, [*photos.rglob("*.jpg")]
        )
        start_up = timed(sys.executable, "-c", "import numba, sklearn.svm").seconds
        print(
            f"Pillow decodes the photos in {decoding:.1f} s. Numba and scikit-learn load in {start_up:.1f} s"
        )
        command(home, "build", "demo")
        datasets = ["demo", str(photos)]
        show_row(["Command", "Small, s", "Large, s"])
        for row in command_rows(datasets, home):
            show_row(row)
        show_row(["Method", "Small, command", "Small, Python", "Large, command", "Large, Python", "Peak GB"])
        for name in options.methods or sorted(spec.name for spec in registry.methods()):
            own = stack_datasets(name, options.data, home) if name in STACKS else datasets
            show_row(method_row(name, own, home))
