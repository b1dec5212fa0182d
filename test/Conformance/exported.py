# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compiles and runs the modules that other compilers export."""

import functools
import re

import jax
import numpy as np

import idx

# An XPU runs all but the idx ops on the host, so it would show nothing new.
TARGETS = ("cpu", "cuda-sim", "cuda")

compile_text = functools.lru_cache(maxsize=16)(idx.compile)


def in_generic_form(module):
    return module.operation.get_asm(print_generic_op_form=True)


def lower(function, *arguments):
    return jax.jit(function, keep_unused=True).lower(*arguments)


def run(text, target, *arguments):
    results = compile_text(text, target)(*map(np.asarray, arguments))
    return results if isinstance(results, tuple) else (results,)


def run_beside_jax(function, target, *arguments):
    """Returns the results of the imported module, and those of XLA on the host."""
    with jax.default_device(jax.devices("cpu")[0]):
        arguments = jax.device_put(arguments)
        lowered = lower(function, *arguments)
        expected = jax.tree.leaves(lowered.compile()(*arguments))
    text = in_generic_form(lowered.compiler_ir())
    print(text)  # pytest shows it if the test fails.
    return run(text, target, *arguments), tuple(map(np.asarray, expected))


def list_idx_ops(text, stage):
    """Returns the names and clauses of the idx ops after the pass `stage`."""
    ir = next(ir for name, ir in compile_text(text, "cpu").stages if name == stage)
    lines = re.findall(r"= idx\.(.*?) : tensor", ir)
    return [" ".join(re.sub(r"\[.*?\]|%[\w#]+|into|,", "", line).split()) for line in lines]
