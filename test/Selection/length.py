# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Leaves slow tests to `--full`, and those that need gigabytes to `--large`.

The markers `covering` and `quick_cases` make some cases of a parametrized test slow.
"""

import pytest

from .devices import deselect


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests and cases")
    parser.addoption("--large", action="store_true", help="run the cases that need gigabytes")


def is_full(config):
    """A test that is asked for by name runs, however slow."""
    return config.getoption("full") or any("::" in argument for argument in config.args)


def number_rows(cases, name):
    """Returns each case's position in the list of values that the parameter `name` is from."""
    names = [name]
    for marker in cases[0].iter_markers("parametrize"):
        if not isinstance(marker.args[0], str) and name in marker.args[0]:
            names = marker.args[0]
    numbers = {}
    # By identity, since arrays cannot be hashed.
    rows = (tuple(id(case.callspec.params[one]) for one in names) for case in cases)
    return [numbers.setdefault(row, len(numbers)) for row in rows]


def cover(cases, names):
    """Returns whether each case is among the fewest that have every value of `names` on a target.

    Each value of the longest list meets one value of each other list, and another on the next
    target. The parameters that are not named keep all their combinations.
    """
    longest, *others = sorted((number_rows(cases, name) for name in names), key=max, reverse=True)
    has_targets = "target" in cases[0].callspec.params
    shifts = number_rows(cases, "target") if has_targets else [0] * len(cases)
    chosen = [True] * len(cases)
    for stagger, rows in enumerate(others):
        count = max(rows) + 1
        for case, (lead, shift, row) in enumerate(zip(longest, shifts, rows, strict=True)):
            # Without the stagger, two lists of one length would always meet in the same pairs.
            chosen[case] &= row == (lead + shift + lead // count * stagger) % count
    return chosen


def have_any(cases, values):
    """Returns whether each case has one of the values that are listed for its parameters."""
    for name, listed in values.items():
        present = [case.callspec.params[name] for case in cases]
        if unknown := [value for value in listed if value not in present]:
            raise ValueError(f"no case of {cases[0].originalname} has the {name} {unknown[0]!r}")
    return [any(case.callspec.params[name] in values[name] for name in values) for case in cases]


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem():
    """Sees all cases of a test, so the choice does not depend on which ones are selected."""
    cases = yield
    if not cases or not isinstance(cases, list):
        return cases
    choices = [cover(cases, marker.args) for marker in cases[0].iter_markers("covering")]
    choices += [have_any(cases, marker.kwargs) for marker in cases[0].iter_markers("quick_cases")]
    for case, *is_chosen in zip(cases, *choices, strict=True):
        if not all(is_chosen):
            case.add_marker(pytest.mark.slow)
    return cases


def pytest_collection_modifyitems(config, items):
    is_run = {"slow": is_full(config), "large": config.getoption("large")}
    left_out = [marker for marker in is_run if not is_run[marker]]
    deselect(config, items, lambda item: not any(map(item.get_closest_marker, left_out)))


def pytest_terminal_summary(terminalreporter, config):
    if not is_full(config):
        terminalreporter.write_line("Not tested: the slow tests and cases; --full runs them")
