"""Each builder on a small and a large source, as a command and in Python, beside a plain script.

    python -m benchmarks.builders TEST_DATA [--builders dtd fmd]

The plain script unpacks the archive, if there is one, and has Pillow decode every image on all cores.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from PIL import Image

import texbench
from benchmarks.builder_sources import SOURCES
from benchmarks.timing import seconds, show_row
from benchmarks.timing import texbench as command
from texbench import registry


def unpack_and_decode(source, scratch):
    if source.is_file():
        shutil.unpack_archive(source, source := scratch)
    files = [file for file in source.rglob("*") if file.suffix in (".png", ".jpg")]
    texbench.Executor().map(lambda file: Image.open(file).load() is None, files)


def cells(name, options, scratch):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    run = command(scratch / "home", "build", name, *flags)
    call = seconds(texbench.build_dataset, name, out=scratch / "built", **options)
    plain = options and f"{seconds(unpack_and_decode, [*options.values()][-1], scratch / 'plain'):.1f}"
    return [f"{run.seconds:.1f}", f"{call:.1f}", plain or ""]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--builders", nargs="*")
    arguments = parser.parse_args()
    ways = ("command", "Python", "plain")
    show_row(["Builder", *(f"{size}, {way}" for size in ("Small", "Large") for way in ways)])
    for name in arguments.builders or sorted(spec.name for spec in registry.builders()):
        row = [f"`{name}`"]
        # The demos have no source, and one size.
        for large in (False, True) if name in SOURCES else (False,):
            with tempfile.TemporaryDirectory() as temporary:
                source = Path(temporary, "source")
                options = SOURCES[name](arguments.data.resolve(), source, large) if name in SOURCES else {}
                row += cells(name, options, Path(temporary))
        show_row(row)
