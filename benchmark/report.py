# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Formats results as a table, a few lines at a time, and as JSON."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from benchmark import threads
from benchmark.results import (
    DETERMINISTIC_PEERS,
    IDX_CONTENDERS,
    PEERS,
    RELAXED_STRATEGIES,
    Attempt,
    Mean,
    Result,
    summarize,
)

_LEGEND = """\
Times are in microseconds. "of floor" is the least traffic at the copy rate, over
idx's time. "vs" is a peer's time over idx's: above 1, idx is faster. Errors are
relative to an f64 reference, for idx and for the best peer. Scratch is in MB.
Only "repeated" and "backend" rows reuse the sort of earlier calls with the same indices.
A "prepared" row leaves out the sort, as does the time of "csr" and of no other peer."""


def title(setup: Mapping[str, Any]) -> str:
    extents = "dynamic" if setup["dynamic"] else "static"
    options = f', options "{setup["options"]}"' if setup["options"] else ""
    device = threads.describe(setup["device_name"], setup.get("threads"))
    numpy = f"NumPy {setup['numpy']}; " if "numpy" in setup.get("peers", ()) else ""
    return (
        f"{device}, copying at "
        f"{setup['copy_bytes_per_second'] / 1e9:.0f} GB/s; "
        f"PyTorch {setup['torch']}; JAX {setup['jax']}; {numpy}"
        f"idx with {extents} extents{options}"
    )


def number(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _time_cell(attempt: Attempt | None) -> str:
    if attempt is None:
        return "-"
    if attempt.microseconds is None:
        return attempt.status
    return f"{attempt.microseconds:.{1 if attempt.microseconds < 100 else 0}f}"


def _error_cell(attempt: Attempt | None) -> str:
    error = attempt.error if attempt else None
    return "exact" if error == 0 else number(error, ".0e")


def _scratch_cell(attempt: Attempt | None) -> str:
    size = attempt.scratch_bytes if attempt else None
    return "-" if size is None else f"{size / 1e6:.1f}"


def _note(attempt: Attempt) -> str:
    if attempt.contender in IDX_CONTENDERS:
        label = f"idx ({attempt.contender})"
        message = attempt.message
    else:
        label = attempt.contender
        if attempt.spelling:
            label += f" ({attempt.spelling})"
        # A peer's message can run to pages; the JSON has all of it.
        message = textwrap.shorten(attempt.message, 160)
    return textwrap.indent(f"{label} {attempt.status}: {message}", "  ! ")


class Table:
    """Column widths are fixed up front, so that rows can print as they finish."""

    def __init__(self, names: Sequence[str], peers: Sequence[str]) -> None:
        self._name_width = max(len(name) for name in ["workload", *names])
        self._peers = peers
        self._speedups: dict[str, Sequence[str]] = {}
        if peers:
            self._speedups["vs best"] = PEERS
        if any(peer in DETERMINISTIC_PEERS for peer in peers):
            self._speedups["vs det"] = DETERMINISTIC_PEERS
        self._titles = ["idx", "of floor", *peers, *self._speedups, "error"]
        if peers:
            self._titles.append("best's")
        self._titles += ["scratch", "strategy"]

    def header(self) -> str:
        return f"{_LEGEND}\n\n{self._line('workload', 'mode', self._titles)}"

    def rows(self, result: Result) -> str:
        """Returns a row for each mode of idx, and a note for each failure."""
        lines = [self._row(result, mode) for mode in result.modes]
        lines += [_note(a) for a in result.attempts if a.status != "ok"]
        return "\n".join(lines)

    def _row(self, result: Result, mode: str) -> str:
        own = result.best([mode])
        cells = [_time_cell(own), number(result.floor_share(mode), ".0%")]
        cells += [_time_cell(result.best([peer])) for peer in self._peers]
        cells += [number(result.speedup(mode, peers), ".2f") for peers in self._speedups.values()]
        cells.append(_error_cell(own))
        if self._peers:
            cells.append(_error_cell(result.best(PEERS)))
        cells += [_scratch_cell(own), (own.strategy if own else "") or "-"]
        return self._line(result.name, mode, cells)

    def _line(self, name: str, mode: str, cells: Sequence[str]) -> str:
        padded = [
            cell.rjust(max(len(title), 7)) for cell, title in zip(cells, self._titles, strict=True)
        ]
        return " ".join([name.ljust(self._name_width), mode.ljust(8), *padded])


def align(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _choice_cell(result: Result, mode: str, strategies: Sequence[str]) -> str:
    """Names the planner's choice, and says how much slower it is than the best open to it."""
    own = result.best([mode])
    if own is None or own.microseconds is None:
        return _time_cell(own)
    rivals = [s for s in strategies if mode == "relaxed" or s not in RELAXED_STRATEGIES]
    loss = own.microseconds / (result.time([mode, *rivals]) or own.microseconds)
    return f"{own.strategy} {_time_cell(own)}".lstrip() + (
        f" ({loss:.2f}x)" if loss >= 1.05 else ""
    )


def strategy_table(results: list[Result], strategies: Sequence[str]) -> str:
    """Returns each scatter's time with each forced strategy, beside the planner's choices."""
    modes = ["default", "relaxed"]
    rows = [["forced strategies", *strategies, *modes]]
    for result in results:
        if "relaxed" in result.modes:
            forced = [result.best([strategy]) for strategy in strategies]
            cells = [_time_cell(attempt) if attempt else "" for attempt in forced]
            cells += [_choice_cell(result, mode, strategies) for mode in modes]
            rows.append([result.name, *cells])
    return "\n".join(align(rows))


def mean_cell(mean: Mean | None, spec: str, workloads: int) -> str:
    if mean is None:
        return "-"
    cell = f"{mean.geometric_mean:{spec}} (least {mean.least:{spec}})"
    # A mean that leaves workloads out must not pass for one over all of them.
    return cell if mean.count == workloads else f"{cell} of {mean.count}"


def summary(results: list[Result]) -> str:
    """Returns the geometric means, and names the workloads that idx failed."""
    rows = [["geometric means", "mode", "count", "of floor", "vs best", "vs det"]]
    rows += [
        [
            s.group,
            s.mode,
            str(s.workloads),
            mean_cell(s.floor_share, ".0%", s.workloads),
            mean_cell(s.against_best, ".2f", s.workloads),
            mean_cell(s.against_deterministic, ".2f", s.workloads),
        ]
        for s in summarize(results)
    ]
    lines = align(rows)
    if failed := [result.name for result in results if result.idx_failed]:
        lines += ["", f"FAILED: {', '.join(failed)}"]
    return "\n".join(lines)


def to_json(setup: Mapping[str, object], results: list[Result]) -> str:
    document = {
        "setup": setup,
        "workloads": [asdict(result) for result in results],
        "summary": [asdict(s) for s in summarize(results)],
    }
    return json.dumps(document, indent=1) + "\n"
