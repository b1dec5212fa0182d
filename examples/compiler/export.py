# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes layer.mlir, which main.cpp compiles, and prints what JAX gets for its inputs."""

from pathlib import Path

import jax
import numpy as np
from jax import Array

# Those of main.cpp: features, weights, sources and targets.
INPUTS = (
    np.array([[1, 2], [10, 20], [100, 200]], np.float32),
    np.array([[1, 3], [2, -1]], np.float32),
    np.array([0, 1, 2, 0], np.int32),
    np.array([1, 0, 0, 0], np.int32),
)


def layer(features: Array, weights: Array, sources: Array, targets: Array) -> Array:
    messages = (features @ weights)[sources]
    return jax.nn.relu(jax.ops.segment_sum(messages, targets, len(features)) - 2)


if __name__ == "__main__":
    module = jax.jit(layer).lower(*INPUTS).compiler_ir()
    text = module.operation.get_asm(print_generic_op_form=True)
    Path(__file__).with_name("layer.mlir").write_text(text)
    print(jax.jit(layer)(*INPUTS))
