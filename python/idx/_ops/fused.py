# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The calls that compute an expression. `idx._ops.terms` says how one is given."""

from typing import Any

from idx._native import Op, Role
from idx._ops import terms
from idx._ops.arguments import Views, get_addressing, get_destination, get_reduction, get_shape
from idx._ops.calls import Call


def _describe_map(_views: Views, codes: Any, reals: Any, bounds: Any, shape: Any) -> Op:
    return Op.fused_map(terms.describe(codes, reals, bounds), get_shape("shape", shape))


def _describe_sum(
    _views: Views, codes: Any, reals: Any, bounds: Any, shape: Any, out_shape: Any
) -> Op:
    shapes = get_shape("shape", shape), get_shape("out_shape", out_shape)
    return Op.fused_sum(terms.describe(codes, reals, bounds), *shapes)


def _describe_scatter(
    views: Views,
    codes: Any,
    reals: Any,
    bounds: Any,
    shape: Any,
    reduce: Any,
    include_self: Any,
    unique: Any,
    *addressing: Any,
) -> Op:
    return Op.scatter_reduce(
        get_addressing(*addressing),
        get_destination(views, shape),
        get_reduction("reduce", reduce),
        exclude_self=not include_self,
        unique=bool(unique),
        terms=terms.describe(codes, reals, bounds),
    )


MAP = Call(_describe_map, inputs=Role.INPUTS)
SUM = Call(_describe_sum, inputs=Role.INPUTS)
SCATTER = Call(
    _describe_scatter,
    inputs=Role.INPUTS,
    dest=Role.OPTIONAL_INPUT,
    index=Role.INPUTS,
    order=Role.OPTIONAL_INPUT,
    out=Role.OPTIONAL_OUTPUT,
)
