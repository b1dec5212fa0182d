# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs every test that takes `runner` once on each target, and one that takes `seed` on many."""

import math
import shlex

import pytest

pytest.register_assert_rewrite("arrays", "runner")

import arrays  # noqa: E402
from random_cases import FULL_COUNT, QUICK_COUNT  # noqa: E402
from runner import Runner  # noqa: E402
from Selection.devices import TARGETS, deselect  # noqa: E402
from Selection.length import is_full  # noqa: E402

OLDER_XPU = "xpu-sim:kl2"


def pytest_addoption(parser):
    parser.addoption("--random-cases", type=int, help="how many seeds each target gets")
    parser.addoption("--first-seed", type=int, default=0, help="the first of those seeds")


def mark_slow(targets, slow):
    return [pytest.param(x, marks=pytest.mark.slow) if x in slow else x for x in targets]


def list_targets(metafunc):
    if marker := metafunc.definition.get_closest_marker("targets"):
        # A test that names both is about the passes that they share, and `cpu` compiles slowly.
        return mark_slow(marker.args, {"cpu"} if "reference" in marker.args else ())
    # The architectures differ in their types, and in limits that test_xpu.py tests on both.
    has_types = not {"element", "seed"}.isdisjoint(metafunc.fixturenames)
    is_asked = OLDER_XPU in (metafunc.config.getoption("target") or ())
    slow = {OLDER_XPU, "reference"}
    if has_types or is_asked or metafunc.definition.get_closest_marker("large"):
        slow.remove(OLDER_XPU)
    if "seed" in metafunc.fixturenames:
        slow.remove("reference")
    return mark_slow(TARGETS, slow)


def list_seeds(metafunc):
    first, count = map(metafunc.config.getoption, ("first_seed", "random_cases"))
    if count is None:
        count = FULL_COUNT if is_full(metafunc.config) else QUICK_COUNT
    # A module whose cases say less takes only a share of the seeds.
    return range(first, first + math.ceil(count * getattr(metafunc.module, "SHARE_OF_SEEDS", 1)))


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        metafunc.parametrize("target", list_targets(metafunc))
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", list_seeds(metafunc), indirect=True)


def applies(item):
    marker = item.get_closest_marker("not_on_xpu")
    if not marker or not item.callspec.params["target"].startswith("xpu"):
        return True
    return any(item.callspec.params[name] not in values for name, values in marker.kwargs.items())


def pytest_collection_modifyitems(config, items):
    deselect(config, items, applies)


@pytest.fixture
def runner(target):
    return Runner(target)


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
