# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import pytest
from benchmark import timing


@pytest.mark.parametrize(
    ("seconds", "calls"), [(1e-4, 5 * 40), (0.004, 5 * 7), (0.018, 5 * 2), (0.05, 3), (1.0, 0)]
)
def test_times_queued_work_and_repeats_slow_calls_less(monkeypatch, seconds, calls):
    queued = done = 0

    def call():
        nonlocal queued
        queued += 1

    def wait(_):
        nonlocal done
        done = queued

    monkeypatch.setattr(timing.time, "perf_counter", lambda: done * seconds)
    assert timing.microseconds(call, wait) == pytest.approx(seconds * 1e6)
    assert queued == 2 + calls
