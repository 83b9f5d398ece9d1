"""What every long job works with: cores, the cache, a progress display and a stopwatch."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Protocol

from texbench.cache import Cache
from texbench.executor import Executor
from texbench.home import home

# Enough to hide the cost of a task, and little enough to lose at an interruption.
BATCH_SIZE = 32

# Work that may run on another machine. It gets the workspace of the machine that it runs on.
type Job[Item, Output] = Callable[[Item, Workspace], Output]


class Progress:
    """Hears how a job is going. This one shows nothing."""

    @contextmanager
    def task(
        self, label: str, total: int, *, minor: bool = False, at_once: int = 1
    ) -> Iterator[Callable[[int], None]]:
        """Yield a function to call with each amount done.

        A minor task is a part of another. ``at_once`` is how many steps run side by side.
        """
        yield lambda _done: None

    def say(self, message: str) -> None:
        """Tell the user something."""


class Remote(Protocol):
    """Other machines that can run jobs."""

    @property
    def cores(self) -> int: ...

    def caller[Item, Output](self, job: Job[Item, Output]) -> Callable[[Item], Output]:
        """A function that runs the job there, and waits for its output."""


class Workspace:
    def __init__(
        self,
        *,
        jobs: int | None = None,
        cache: bool = False,
        progress: Progress | None = None,
        remote: Remote | None = None,
    ) -> None:
        self.executor = Executor(jobs)
        self.cache = Cache(home() / "cache" if cache else None)
        self.progress = progress or Progress()
        self.remote = remote
        self.timings: dict[str, float] = {}
        # Whether any of a method's work came from the cache, which makes its times incomparable.
        self.reused = False

    @property
    def cores(self) -> int:
        """How many cores run jobs."""
        return self.remote.cores if self.remote else self.executor.jobs

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Add the time spent inside to a stage's total."""
        started = time.perf_counter()
        try:
            yield
        finally:
            self.timings[name] = self.timings.get(name, 0.0) + time.perf_counter() - started

    def caller[Item, Output](self, job: Job[Item, Output]) -> Callable[[Item], Output]:
        """A function that runs a job, here or on the cluster. Call it in a ``map`` with ``calls_jobs``."""
        return self.remote.caller(job) if self.remote else lambda item: job(item, self)

    def map[Item, Output](
        self,
        function: Callable[[Item], Output],
        items: Iterable[Item],
        label: str,
        *,
        at_once: int | None = None,
        minor: bool = False,
        calls_jobs: bool = False,
    ) -> list[Output]:
        """Apply a function to each item in parallel, showing progress."""
        return self.map_batches(
            lambda batch: [function(item) for item in batch],
            list(items),
            label,
            at_once=at_once,
            minor=minor,
            calls_jobs=calls_jobs,
        )

    def map_batches[Item, Output](
        self,
        function: Callable[[Sequence[Item]], Sequence[Output]],
        items: Sequence[Item],
        label: str,
        *,
        at_once: int | None = None,
        minor: bool = False,
        calls_jobs: bool = False,
    ) -> list[Output]:
        """The same, for a function that takes a few items and gives an output for each."""
        if not items:
            return []
        executor = self.executor
        if calls_jobs and self.remote:
            # These threads only wait. Two for each core keep a task ready while another one runs.
            executor, at_once = Executor(2 * self.remote.cores), None
        # The size never depends on the number of jobs, so a batched method cannot either.
        size = min(max(len(items) // 64, 1), BATCH_SIZE)
        batches = [items[start : start + size] for start in range(0, len(items), size)]
        side_by_side = min(at_once or len(batches), self.cores if calls_jobs else executor.jobs)
        with self.progress.task(label, len(items), minor=minor, at_once=side_by_side) as advance:

            def run(batch: Sequence[Item]) -> Sequence[Output]:
                outputs = function(batch)
                advance(len(batch))
                return outputs

            return list(chain.from_iterable(executor.map(run, batches, at_once=at_once)))
