"""Progress on standard error: bars on a terminal, and a line now and then in a log."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rich.progress

from texbench.reports.terminal import console, duration, text
from texbench.workspace import Progress

_SECONDS_BETWEEN_LINES = 30


class ShownProgress(Progress):
    """Shows each stage of a job with the time that it has left."""

    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._lock = threading.Lock()
        self._bars = rich.progress.Progress(
            rich.progress.TextColumn("{task.description:<18}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            rich.progress.TimeElapsedColumn(),
            rich.progress.TextColumn("{task.fields[left]}"),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=not self._console.is_terminal,
        )

    @contextmanager
    def task(
        self, label: str, total: int, *, minor: bool = False, at_once: int = 1
    ) -> Iterator[Callable[[int], None]]:
        with self._lock:
            bar = self._bars.add_task(f"  {label}" if minor else label, total=total, left="")
            self._bars.start()
        started, last_line, clock = time.monotonic(), None, _Countdown(total, at_once)

        def advance(amount: int) -> None:
            nonlocal last_line
            with self._lock:
                seconds, now = clock.advance(amount), time.monotonic()
                left = "" if seconds is None else f"about {duration(seconds)} left"
                if bar in self._bars.task_ids:
                    self._bars.update(bar, completed=clock.done, left=left)
                due = last_line is None or now - last_line >= _SECONDS_BETWEEN_LINES
                if due and (seconds or 0) >= 5 and not minor and not self._console.is_terminal:
                    last_line = now
                    self.say(f"{label}: {clock.done} of {total}, {left}")

        try:
            yield advance
        finally:
            with self._lock:
                self._bars.remove_task(bar)
                if not self._bars.tasks:
                    self._bars.stop()
        if not minor and (seconds := time.monotonic() - started) >= 1:
            self.say(f"{label}: {total} done in {duration(seconds)}")

    def say(self, message: str) -> None:
        self._console.print(text(message), soft_wrap=True)


class _Countdown:
    """The time left. Where there are many steps, the first are left out: they compile and load weights."""

    def __init__(self, total: int, at_once: int) -> None:
        self.done = 0
        self._total, self._at_once = total, at_once
        self._steps = 0
        self._origin = time.monotonic(), 0

    def advance(self, amount: int) -> float | None:
        self.done += amount
        self._steps += 1
        now, warm_up = time.monotonic(), max(self._at_once, 2)
        if self._total > 4 * warm_up * amount and self._steps <= warm_up:
            self._origin = now, self.done
        since, done_before = self._origin
        if now - since < 1 or self.done == done_before:
            return None
        # Steps that began together end at about the same time.
        as_good_as_done = min(self.done + -self._steps % self._at_once * amount, self._total)
        return (now - since) * (self._total - as_good_as_done) / (as_good_as_done - done_before)
