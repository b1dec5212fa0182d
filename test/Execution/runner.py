# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs cases on one target."""

import contextlib
import functools
import re

import pytest

import idx
from arrays import assert_all_same, lay_out, take_back
from sources import STATIC, arguments, source

FILE_NAME = "case.mlir"

# What an XPU cannot sum in a gradient, as docs/xpu.md lists it.
TOO_WIDE_FOR_XPU = ("f64", "complex<f64>")


@functools.cache
def _compile(text, target, options):
    return idx.compile(text, target, options=options, name=FILE_NAME)


def message_prefix(op):
    """A pattern for the start of every run-time error."""
    return rf"^{re.escape(FILE_NAME)}:\d+:\d+: 'idx\.{op}' op "


class Runner:
    def __init__(self, target):
        self.target, _, arch = target.partition(":")
        self.options = f"arch={arch} " if arch else ""
        self.is_xpu = self.target.startswith("xpu")

    def compile(self, text, options=""):
        print(text)  # pytest shows it if the test fails.
        return _compile(text, self.target, self.options + options)

    def program(self, case, form=STATIC, options=""):
        return self.compile(source(case, form), options)

    def run(self, case, form=STATIC, *, options="", layout=None, index_error=None):
        """Returns the case's results, having checked that nothing around them changed.

        `layout` is a layout for all operands, or a dict of them by operand. With
        `index_error`, the call must fail with a message that holds this text; only
        memrefs then have results.
        """
        operands = case.operands
        layouts = dict.fromkeys(range(len(case.inputs), len(operands)), "aligned")
        if isinstance(layout, str):
            layout = dict.fromkeys(range(len(operands)), layout)
        for position, name in (layouts | (layout or {})).items():
            operands[position] = lay_out(operands[position], name)

        outcome, results = contextlib.nullcontext(), ()
        if index_error is not None:
            pattern = message_prefix(case.op) + ".*" + re.escape(index_error)
            outcome = pytest.raises(IndexError, match=pattern)
        program = self.program(case, form, options)
        with outcome:
            results = program(*arguments(case, form, operands))

        if form.container != "tensor":
            return [take_back(output) for output in operands[len(case.inputs) :]]
        return list(results) if isinstance(results, tuple) else [results]

    def check(self, case, form=STATIC, **how):
        """Runs the case, and compares its results with the reference bit for bit."""
        results = self.run(case, form, **how)
        if form.container != "tensor" or how.get("index_error") is None:
            assert_all_same(results, case.expected())
