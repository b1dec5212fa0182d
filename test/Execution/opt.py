# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs `idx-opt`, for tests that transform a program before they execute it."""

import functools
import os
import subprocess
from pathlib import Path

import pytest

from runner import Runner

_BUILT = Path(__file__).resolve().parents[2] / "build" / "bin" / "idx-opt"


@functools.cache
def run_opt(text: str, *flags: str) -> str:
    """Returns what `idx-opt` makes of `text`. Skips the test on a machine without the tool."""
    tool = os.environ.get("IDX_OPT")
    if not tool and not _BUILT.exists():
        pytest.skip("needs idx-opt; build it, or name it in IDX_OPT")
    result = subprocess.run([tool or _BUILT, *flags], input=text, capture_output=True, text=True)
    assert result.returncode == 0, f"idx-opt {' '.join(flags)}\n{result.stderr}\non\n{text}"
    return result.stdout


_SCRIPT_MODULE = "module attributes {transform.with_named_sequence} {"


def run_script(text: str, script: str, *flags: str) -> str:
    """Applies transform ops, to which `%root` is the program, and then `flags`.

    In `script`, `!op` is short for `!transform.any_op`.
    """
    module = f"""{_SCRIPT_MODULE}
      transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
        {script}
        transform.yield
      }}
    }}""".replace("!op", "!transform.any_op")
    # The script goes into the program's module, whether or not that is written out.
    aliases, _, body = text.partition("module {\n")
    both = aliases + body.rstrip().removesuffix("}") + module
    return without_script(run_opt(both, "--transform-interpreter", *flags))


def without_script(output: str) -> str:
    """Drops the module of transform ops that ends what `idx-opt` printed."""
    program, _ = output.split(_SCRIPT_MODULE)
    return program + "}\n"


def match(name: str, op: str) -> str:
    """Returns the transform op that gives all ops called `op` the handle `%name`."""
    return f'%{name} = transform.structured.match ops{{["{op}"]}} in %root : (!op) -> !op\n'


def tile(op: str, sizes, how: str = "tile_using_for", clauses: str = "") -> str:
    """Returns a script that tiles `op`; `how` may also be "tile_using_forall" or "fuse"."""
    loops = 1 if how == "tile_using_forall" else sum(size != 0 for size in sizes)
    return match("whole", op) + (
        f"%tiled:{1 + loops} = transform.structured.{how} %whole tile_sizes {list(sizes)} {clauses}"
        f" : (!op) -> ({', '.join(['!op'] * (1 + loops))})\n"
    )


def fuse_into(container: str, op: str) -> str:
    """Returns a script that fuses `op` into the op with the handle `container`."""
    return match("producer", op) + (
        f"%fused:2 = transform.structured.fuse_into_containing_op %producer into {container}"
        " : (!op, !op) -> (!op, !op)\n"
    )


class Rewriting(Runner):
    """Runs cases as `runner` does, but puts their text through `rewrite` first."""

    def __init__(self, runner, rewrite):
        vars(self).update(vars(runner), inner=runner, rewrite=rewrite)

    def compile(self, text, options=""):
        return self.inner.compile(self.rewrite(text), options)
