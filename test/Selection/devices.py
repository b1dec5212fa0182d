# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Deselects the tests of a device that is absent. One that `--target` names fails instead.

A test is on the target that its parameter `target` names, or on `cuda` if it has the marker `gpu`.
"""

import collections
import functools

import pytest

import idx

XPU_MODELS = ("xpu-sim:kl2", "xpu-sim:kl3")
TARGETS = ("reference", "cpu", "cuda-sim", "cuda", *XPU_MODELS, "xpu")
DEVICES = ("cuda", "xpu")


def pytest_addoption(parser):
    choices = (*TARGETS, "xpu-sim")
    parser.addoption("--target", action="append", choices=choices, help="a target to test")


@functools.cache
def why_absent(target):
    if target not in DEVICES:
        return None
    try:
        idx.compile("func.func @main() { return }", target)()
    except idx.UnavailableError as error:
        return str(error)
    return None


def get_target(item):
    if item.get_closest_marker("gpu"):
        return "cuda"
    return item.callspec.params.get("target") if hasattr(item, "callspec") else None


def is_wanted(item, asked):
    target = get_target(item)
    if target is None:
        return True
    if asked:
        return target in asked or target.partition(":")[0] in asked
    return not why_absent(target)


def deselect(config, items, is_kept):
    kept, left_out = [], []
    for item in items:
        (kept if is_kept(item) else left_out).append(item)
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept


def pytest_collection_modifyitems(config, items):
    asked = config.getoption("target")
    deselect(config, items, lambda item: is_wanted(item, asked))


def pytest_runtest_setup(item):
    if reason := why_absent(get_target(item)):
        pytest.fail(reason, pytrace=False)


def pytest_terminal_summary(terminalreporter):
    """Says why devices were left out and tests were skipped, once for each reason."""
    for reason in filter(None, map(why_absent, DEVICES)):
        terminalreporter.write_line(f"Not tested: {reason}")
    reports = terminalreporter.stats.get("skipped", [])
    reasons = collections.Counter(report.longrepr[2] for report in reports)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} x {reason}")
