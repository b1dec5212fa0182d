# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Formats the results of the models as tables."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from benchmark.models.results import COMPARISONS, Measurement, Result, label, mean_speedup
from benchmark.report import align, mean_cell, number


def title(setup: Mapping[str, Any]) -> str:
    versions = [f"{package} {version}" for package, version in setup["versions"].items()]
    return "; ".join([setup["device_name"], *versions])


def _time_cell(measurement: Measurement) -> str:
    time = measurement.milliseconds
    return measurement.status if time is None else f"{time:.2f}"


def _bits_cell(measurement: Measurement) -> str:
    if measurement.has_equal_bits is None:
        return "-"
    return f"{'yes' if measurement.has_equal_bits else 'no'} ({measurement.error:.0e})"


def _by_mode(
    heading: str, results: Sequence[Result], cell: Callable[[Measurement], str]
) -> list[str]:
    rows = [[result.name, *map(cell, result.by_mode.values())] for result in results]
    return align([[heading, *results[0].by_mode], *rows])


def _speedups(results: Sequence[Result]) -> list[str]:
    shown = [c for c in COMPARISONS if set(c) <= set(results[0].by_mode)]
    if not shown:
        return []
    rows = [[r.name, *(number(r.speedup(c), ".2f") for c in shown)] for r in results]
    means = [mean_cell(mean_speedup(results, c), ".2f", len(results)) for c in shown]
    return align([["peer's time / idx's", *map(label, shown)], *rows, ["geometric mean", *means]])


def _notes(result: Result) -> list[str]:
    """The modes that have the same problem share a line. The JSON has all of a message."""
    problems: dict[str, list[str]] = {}
    for mode, m in result.by_mode.items():
        if m.status != "ok":
            summary = textwrap.shorten(m.message.partition("\n\n")[0], 200)
            problems.setdefault(f"{m.status}: {summary}", []).append(mode)
    return [f"! {result.name} ({', '.join(modes)}) {text}" for text, modes in problems.items()]


def tables(setup: Mapping[str, Any], results: Sequence[Result]) -> str:
    """All results have the same modes, and there is at least one."""
    sections = [
        [title(setup), *align([[r.name, r.description] for r in results if r.description])],
        _by_mode("milliseconds a step", results, _time_cell),
        _speedups(results),
        _by_mode("equal bits (error)", results, _bits_cell),
        [note for result in results for note in _notes(result)],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
