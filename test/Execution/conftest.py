# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs every test that takes `runner` once on each target.

pytest -n auto                        all targets that this machine has
pytest --target=cuda --target=cpu     only these
pytest --large -m large               the cases with buffers of gigabytes
"""

import collections
import functools

import pytest

pytest.register_assert_rewrite("arrays", "runner")

import arrays  # noqa: E402
import idx  # noqa: E402
from idx._capi import UnavailableError  # noqa: E402
from runner import Runner  # noqa: E402

TARGETS = ("cpu", "cuda-sim", "cuda")


def pytest_addoption(parser):
    parser.addoption("--target", action="append", choices=TARGETS, help="a target to test")
    parser.addoption("--large", action="store_true", help="run the cases that need gigabytes")


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("targets")
        metafunc.parametrize("target", marker.args if marker else TARGETS)


def pytest_collection_modifyitems(config, items):
    wanted = [None, *(config.getoption("target") or TARGETS)]
    kept, dropped = [], []
    for item in items:
        target = item.callspec.params.get("target") if hasattr(item, "callspec") else None
        (kept if target in wanted else dropped).append(item)
        if item.get_closest_marker("large") and not config.getoption("large"):
            item.add_marker(pytest.mark.skip(reason="needs up to 20 GiB of memory; pass --large"))
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def pytest_terminal_summary(terminalreporter):
    """Says why tests were skipped, once for each reason."""
    reports = terminalreporter.stats.get("skipped", [])
    reasons = collections.Counter(report.longrepr[2] for report in reports)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} x {reason}")


@functools.cache
def why_cuda_is_unavailable():
    try:
        idx.compile("func.func @main() { return }", "cuda")()
    except UnavailableError as error:
        return str(error)
    return None


@pytest.fixture
def runner(target):
    if target == "cuda" and (reason := why_cuda_is_unavailable()):
        pytest.skip(reason)
    return Runner(target)


@pytest.fixture(autouse=True)
def _reseed():
    """Gives a test the same inputs whichever tests ran before it."""
    arrays.reseed()
