from types import SimpleNamespace

import pytest

from texbench.reports import progress


@pytest.mark.parametrize(("steps", "at_once"), [(4, 1), (4, 2), (4, 4), (64, 2), (128, 16)])
def test_the_time_left_is_right_when_equal_steps_run_side_by_side(monkeypatch, steps, at_once):
    now, seconds_a_step = 0, 100
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now))
    countdown, foretold_ends = progress._Countdown(3 * steps, at_once), []
    for step in range(steps):
        now = (step // at_once + 1) * seconds_a_step
        if (left := countdown.advance(3)) is not None:
            foretold_ends.append(now + left)
    assert len(foretold_ends) > steps / 2
    assert foretold_ends == pytest.approx([now] * len(foretold_ends))
