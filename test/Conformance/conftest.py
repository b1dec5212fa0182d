# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs every test that takes `idx` once on each target, and counts the outcomes.

One that takes `idx_torch` runs on each target that PyTorch has as a device.

pytest test/Conformance           some cases of every op
pytest test/Conformance --full    every case
"""

import collections

import pytest

pytest.register_assert_rewrite(f"{__package__}.harness")

from Selection.length import is_full  # noqa: E402

from .harness import OnTarget  # noqa: E402

TARGETS = ("cpu", "cuda-sim", "xpu-sim", "cuda")
TORCH_TARGETS = ("cpu", "cuda")
OUTCOMES = {"passed": "passed", "failed": "failed", "error": "failed"}


@pytest.fixture
def idx(target):
    return OnTarget(target)


@pytest.fixture
def idx_torch(target):
    from .gradients import OnDevice

    return OnDevice(target)


def pytest_generate_tests(metafunc):
    for name in ("case", "gradient_case"):
        if name in metafunc.fixturenames:
            list_cases = getattr(metafunc.module, f"list_{name}s")
            metafunc.parametrize(name, list_cases(is_quick=not is_full(metafunc.config)), ids=str)
    # Last, so that the targets of a case run in a row and share its expected results.
    if "idx" in metafunc.fixturenames:
        metafunc.parametrize("target", getattr(metafunc.module, "TARGETS", TARGETS))
    elif "idx_torch" in metafunc.fixturenames:
        metafunc.parametrize("target", TORCH_TARGETS)


def pytest_itemcollected(item):
    # Reports carry these from xdist's workers to the process that prints the table.
    if {"idx", "idx_torch"} & set(item.fixturenames):
        row = (item.module.REFERENCE, item.callspec.params["target"])
        item.user_properties.append(("conformance", row))


def get_outcome(status, report):
    if status in OUTCOMES:
        return OUTCOMES[status]
    return report.longrepr[2].removeprefix("Skipped: ")


def pytest_terminal_summary(terminalreporter):
    counts = collections.defaultdict(collections.Counter)
    for status in (*OUTCOMES, "skipped"):
        for report in terminalreporter.stats.get(status, []):
            if row := dict(getattr(report, "user_properties", ())).get("conformance"):
                reference, target = row
                counts[reference][get_outcome(status, report), target] += 1
    if not counts:
        return

    terminalreporter.section("conformance")
    targets = sorted({target for counter in counts.values() for _, target in counter})

    def write(cells, label):
        terminalreporter.write_line("".join(f"{cell:>9}" for cell in cells) + f"  {label}")

    for reference, counter in sorted(counts.items()):
        write(targets, reference)
        reasons = sorted({outcome for outcome, _ in counter} - {"passed", "failed"})
        for outcome in ("passed", "failed", *reasons):
            write([counter[outcome, target] for target in targets], f"  {outcome}")
