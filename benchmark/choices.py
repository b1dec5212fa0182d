# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks the options that take a list of names."""

import argparse
from collections.abc import Collection


def choose(
    names: Collection[str], choices: Collection[str], noun: str, keyword: str = ""
) -> tuple[str, ...]:
    """Returns `names` in the order of `choices`. `keyword` is what may stand for the whole list."""
    for name in names:
        if name not in choices:
            advice = ",".join(choices) + (f", or {keyword}" if keyword else "")
            raise argparse.ArgumentTypeError(f"unknown {noun} '{name}'; give some of {advice}")
    return tuple(choice for choice in choices if choice in names)
