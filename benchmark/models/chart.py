# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Draws the backend against torch.compile and enable() against eager code, for each model."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchmark import bars
from benchmark.models import report
from benchmark.models.results import Comparison, Result

_COMPARISONS = {
    "backend vs torch.compile": ("backend", "compile"),
    "enable() vs eager": ("enable", "eager"),
}


def _bar(result: Result, group: str, comparison: Comparison) -> bars.Bar:
    own, peer = comparison
    note = result.get(own).status
    if note == "ok":
        note = f"{peer} {result.get(peer).status}"
    return bars.Bar(result.name, group, result.speedup(comparison), note)


def draw(setup: Mapping[str, Any], results: Sequence[Result]) -> str:
    """Returns an SVG document."""
    rows: list[bars.Bar] = []
    titles = {}
    for group, comparison in _COMPARISONS.items():
        members = [_bar(result, group, comparison) for result in results]
        titles[group] = bars.with_mean(group, members)
        rows += members
    return bars.draw(
        rows,
        "Speed of a training step with idx",
        report.title(setup),
        "Time of a forward and backward pass: the peer's over idx's. Above 1, idx is faster.",
        titles,
    )
