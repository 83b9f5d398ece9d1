"""Time a call, or a whole command as a user runs it."""

import json
import os
import subprocess
import sys
import time
from typing import NamedTuple


def best_seconds(function, calls=2, budget=0.15):
    """The fastest of at least so many calls, and of as many more as fit the budget. The first may compile."""
    times = []
    while len(times) < calls or sum(times[calls > 1 :]) < budget:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def seconds(function, *arguments, **options):
    """The time of one call."""
    return best_seconds(lambda: function(*arguments, **options), calls=1, budget=0)


def show_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


class Timed(NamedTuple):
    seconds: float
    peak_gigabytes: float
    output: str

    @property
    def records(self):
        return [json.loads(line) for line in self.output.splitlines()]


def timed(*command, **environment):
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, text=True, env=os.environ | environment
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return Timed(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9, output)


def texbench(home, *arguments):
    return timed(sys.executable, "-m", "texbench", *arguments, TEXBENCH_HOME=str(home))
