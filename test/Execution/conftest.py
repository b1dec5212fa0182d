# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs every test that takes `runner` once on each target.

pytest -n auto                        all targets that this machine has
pytest --target=cuda --target=cpu     only these
pytest --large -m large               the cases with buffers of gigabytes
pytest -k random --random-cases=5000  a long run of the seeded tests; --first-seed=S gives others
"""

import collections
import functools
import math
import shlex

import pytest

pytest.register_assert_rewrite("arrays", "runner")

import arrays  # noqa: E402
import idx  # noqa: E402
from random_cases import DEFAULT_COUNT  # noqa: E402
from runner import XPU_MODELS, Runner  # noqa: E402

TARGETS = ("cpu", "cuda-sim", "cuda", *XPU_MODELS, "xpu")


def pytest_addoption(parser):
    choices = (*TARGETS, "xpu-sim")
    parser.addoption("--target", action="append", choices=choices, help="a target to test")
    parser.addoption("--large", action="store_true", help="run the cases that need gigabytes")
    parser.addoption(
        "--random-cases", type=int, default=DEFAULT_COUNT, help="how many seeds each target gets"
    )
    parser.addoption("--first-seed", type=int, default=0, help="the first of those seeds")


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("targets")
        metafunc.parametrize("target", marker.args if marker else TARGETS)
    if "seed" in metafunc.fixturenames:
        first, count = map(metafunc.config.getoption, ("first_seed", "random_cases"))
        # A module whose cases say less takes only a share of the seeds.
        count = math.ceil(count * getattr(metafunc.module, "SHARE_OF_SEEDS", 1))
        metafunc.parametrize("seed", range(first, first + count), indirect=True)


def is_wanted(item, config):
    if item.get_closest_marker("large") and not config.getoption("large"):
        return False
    target = item.callspec.params.get("target") if hasattr(item, "callspec") else None
    if target is None:
        return True
    # A target that was asked for is kept even if it is absent, and fails.
    if asked := config.getoption("target"):
        return target in asked or (target in XPU_MODELS and "xpu-sim" in asked)
    return not why_unavailable(Runner(target).target)


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item, config)])
    items[:] = [item for item in items if is_wanted(item, config)]


def pytest_terminal_summary(terminalreporter):
    """Says why targets were left out and tests were skipped, once for each reason."""
    for reason in filter(None, map(why_unavailable, ("cuda", "xpu"))):
        terminalreporter.write_line(f"Not tested: {reason}")
    reports = terminalreporter.stats.get("skipped", [])
    reasons = collections.Counter(report.longrepr[2] for report in reports)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} x {reason}")


@functools.cache
def why_unavailable(target):
    try:
        idx.compile("func.func @main() { return }", target)()
    except idx.UnavailableError as error:
        return str(error)
    return None


@pytest.fixture
def runner(target):
    runner = Runner(target)
    if reason := why_unavailable(runner.target):
        pytest.fail(reason)
    return runner


@pytest.fixture
def seed(request):
    """Prints the command that repeats the test, which pytest shows if it fails."""
    flags = f"--first-seed={request.param} --random-cases=1"
    print(f"To repeat: pytest {shlex.quote(request.node.nodeid)} {flags}")
    return request.param


@pytest.fixture(autouse=True)
def _reseed():
    """Gives a test the same inputs whichever tests ran before it."""
    arrays.reseed()
