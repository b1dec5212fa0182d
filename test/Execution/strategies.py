# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Forcing a scatter's strategy, and making sure that it was taken."""

import re
from pathlib import Path

from arrays import data, indices
from cases import scatter_add
from sources import MEMREF

_LIST = Path(__file__).resolve().parents[2] / "lib/Conversion/IdxToGPU/Scatter/Strategies.def"
_NAMES = re.findall(r"strategy\((\w+)\)", _LIST.read_text().lower())
_UNFORCIBLE = ("direct", "extreme", "pairs")

ATOMIC = ("atomic", "cached")
REPRODUCIBLE = tuple(name for name in reversed(_NAMES) if name not in _UNFORCIBLE + ATOMIC)
STRATEGIES = REPRODUCIBLE + ATOMIC


def forcing(strategy, options=""):
    return f"scatter-strategy={strategy} print-plan {options}".strip()


def planned(runner, case, form=MEMREF, options="print-plan"):
    """Returns the strategies that a program holds, in order of preference."""
    plans = runner.program(case, form, options).diagnostics
    return re.findall(rf"strategy = ({'|'.join(STRATEGIES)}),", plans)


def scatter_for(strategy, dest, index, updates, **clauses):
    """A scatter that is `relaxed` only if the strategy needs it."""
    relaxed = strategy in ATOMIC and updates.dtype.kind not in "iu"
    return scatter_add(dest, index, updates, relaxed=relaxed, **clauses)


def small_scatter(strategy):
    """One that every strategy can run."""
    return scatter_for(strategy, (3, 50, 4), indices((700,), 50), data((3, 700, 4)), axis=1)


def check_forced(runner, strategy, case, form=MEMREF, options="", **how):
    options = forcing(strategy, options)
    assert planned(runner, case, form, options)[0] == strategy
    runner.check(case, form, options=options, **how)


def run_forced(runner, strategy, case, form=MEMREF, options="", **how):
    options = forcing(strategy, options)
    assert planned(runner, case, form, options)[0] == strategy
    (result,) = runner.run(case, form, options=options, **how)
    return result
