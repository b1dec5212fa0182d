# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Custom calls of the library. python/native/Xla reads their attributes."""

import enum
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax._src.export import _export
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

from idx import _native
from idx._runtime import cache
from idx.jax._primitives import At

TARGET = "idx_call"


class OpKind(enum.IntEnum):
    """As `IdxOpKind` in idx-c/Ops.h."""

    GATHER = 1
    SCATTER_REDUCE = 9
    SEGMENT_IDS = 10


def register() -> None:
    for platform, handler in _native.get_xla_handlers(cache.get_directory()).items():
        jax.ffi.register_ffi_target(TARGET, handler, platform)
    # `jax.export` has no public way to learn that a call's attributes keep their meaning.
    _export._CUSTOM_CALL_TARGETS_GUARANTEED_STABLE.add(TARGET)


def get_mode(at: At, is_gather: bool) -> str:
    if at.out_of_bounds == "xla":
        return "clamp" if is_gather else "drop"
    return at.out_of_bounds


def encode_addressing(at: At, is_gather: bool) -> list[int]:
    mode = _native.OutOfBounds[get_mode(at, is_gather).upper()]
    return [at.axis, at.batch_dims, mode.value, at.wrap]


def call(
    context: Any,
    operands: Sequence[Any],
    *,
    updated: int | None = None,
    gives_positions: bool = False,
    **attributes: int | Sequence[int],
) -> list[Any]:
    """The first result is the operand `updated`, and with `gives_positions` the last is `i64`."""
    wanted = [mlir.aval_to_ir_type(context.module_context, aval) for aval in context.avals_out]
    types = list(wanted)
    if gives_positions:
        types[-1] = ir.RankedTensorType.get(types[-1].shape, ir.IntegerType.get_signless(64))
    lower = jax.ffi.ffi_lowering(
        TARGET,
        result_types=types,
        operand_output_aliases=None if updated is None else {updated: 0},
    )
    lists = {name: np.array(value, np.int64, ndmin=1) for name, value in attributes.items()}
    # These only give each operand its rank, and so its row-major layout.
    ranked = [jax.core.ShapedArray([0] * x.type.rank, np.float32) for x in operands]
    context = context.replace(avals_in=ranked)
    results = lower(context, *operands, **{name: x for name, x in lists.items() if x.size})
    return [
        result if result.type == type_ else stablehlo.convert(type_, result)
        for result, type_ in zip(results, wanted, strict=True)
    ]
