# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Operators that only the backend emits. It runs after autograd, so they need no derivative."""

import functools
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import torch
from torch import Tensor

from idx._ops import fused, terms
from idx._ops.calls import Call
from idx._ops.gradients import INDEX_PUT_GRAD, SELECT_GRAD
from idx._ops.reductions import SCATTER_REDUCE
from idx.torch._ops.library import (
    Kernel,
    Operator,
    Resolve,
    define,
    define_call,
    define_composite,
    kernels,
)
from idx.torch._ops.shapes import Shape

# What the arguments of these names mean is said by `idx._ops.terms`.
_EXPRESSION = "Tensor[] inputs, int[] codes, float[] reals, SymInt[] bounds"
_ADDRESSING = "Tensor[] index, Tensor? order, int axis, int batch_dims, bool wrap"

# Rows at one index, of which those out of range count for nothing.
_KEPT_ROWS = {"order": None, "axis": 0, "batch_dims": 0, "out_of_bounds": "drop", "wrap": False}
_PLAIN_SUM = {"reduce": "sum", "include_self": True}


@functools.lru_cache(maxsize=1024)
def _find_dtype(codes: tuple[int, ...], reals: tuple[float, ...]) -> Any:
    return getattr(torch, list(terms.unflatten(codes, reals))[-1].element)


def new_result(
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    _bounds: Any,
    shape: Shape,
    *_: Any,
) -> Tensor:
    return inputs[0].new_empty(shape, dtype=_find_dtype(tuple(codes), tuple(reals)))


fused_map = define_call(
    f"fused_map({_EXPRESSION}, SymInt[] shape) -> Tensor", fused.MAP, new_result
)

# Sums an expression of `shape` down to `out_shape`.
fused_sum = define_call(
    f"fused_sum({_EXPRESSION}, SymInt[] out_shape, SymInt[] shape) -> Tensor",
    fused.SUM,
    new_result,
)

# Sums an expression into zeros.
fused_sum_rows = define_call(
    f"fused_sum_rows({_EXPRESSION}, SymInt[] shape, Tensor index) -> Tensor",
    fused.SCATTER,
    new_result,
    **_KEPT_ROWS,
    **_PLAIN_SUM,
    dest=None,
    unique=False,
)


class InPlace(NamedTuple):
    """The forms of an update of `dest`.

    The first two permute it by `axes`, unless that is empty, as a graph cannot write through views.
    """

    # What a graph has, until Inductor finds that nothing reads the old values.
    on_copy: Operator
    # What Inductor then puts in its place.
    mutating: Operator
    # What either is lowered to.
    launch: Operator


IN_PLACE: list[InPlace] = []


def _define_in_place(name: str, arguments: str, call: Call, **constants: Any) -> InPlace:
    launch = define_call(
        f"{name}_into(Tensor(a!) dest, {arguments}) -> ()", call, lambda *_: None, **constants
    )

    def mutate(dest: Tensor, axes: list[int], *rest: Any) -> Tensor:
        kernels[launch](dest.permute(axes) if axes else dest, *rest)
        return dest

    on_copy = define(
        f"{name}_on_copy(Tensor dest, int[] axes, {arguments}) -> Tensor",
        lambda dest, *rest: mutate(dest.clone(), *rest),
        lambda dest, *_: torch.empty_like(dest),
    )
    mutating = define(
        f"{name}_(Tensor(a!) dest, int[] axes, {arguments}) -> Tensor(a!)",
        mutate,
        lambda dest, *_: dest,
    )
    IN_PLACE.append(InPlace(on_copy, mutating, launch))
    return IN_PLACE[-1]


# Writes the rows of an expression to the `index`, which is a permutation.
_PUT = _define_in_place(
    "fused_put",
    f"{_EXPRESSION}, Tensor index",
    fused.SCATTER,
    **_KEPT_ROWS,
    reduce="last",
    include_self=True,
    unique=True,
)


def _put_into_empty(resolve: Resolve, *arguments: Any) -> Any:
    *expression, _shape, index = arguments
    return resolve(_PUT.on_copy)(new_result(*arguments), [], *expression, index)


# The same into a new tensor.
fused_put = define_composite(
    f"fused_put({_EXPRESSION}, SymInt[] shape, Tensor index) -> Tensor", _put_into_empty, new_result
)


class Scatters(NamedTuple):
    # Works on a copy of `dest`, or else on zeros. Both have the `shape`.
    fused: Operator
    fused_in_place: InPlace
    in_place: InPlace


def _define_scatters(name: str, last_arguments: str, **constants: Any) -> Scatters:
    rest = _ADDRESSING + last_arguments
    constants |= dict.fromkeys(("return_arg", "sorted", "unique", "relaxed"), False)
    constants["out_of_bounds"] = "error"
    return Scatters(
        define_call(
            f"fused_{name}({_EXPRESSION}, SymInt[] shape, Tensor? dest, {rest}) -> Tensor",
            fused.SCATTER,
            new_result,
            **constants,
        ),
        _define_in_place(f"fused_{name}", f"{_EXPRESSION}, {rest}", fused.SCATTER, **constants),
        _define_in_place(name, f"Tensor updates, {rest}", SCATTER_REDUCE, **constants),
    )


SUMS = _define_scatters("scatter_add", "", **_PLAIN_SUM)
REDUCTIONS = _define_scatters("scatter_reduce", ", str reduce, bool include_self")


class Gradients(NamedTuple):
    """The two gradients of an op. A launch returns only those that its last argument needs."""

    one: Operator
    both: Operator

    def call(self, resolve: Resolve, grad: Tensor, *arguments: Any) -> Any:
        """An operator cannot return None, so an empty tensor stands for a gradient not needed."""
        need = arguments[-1]
        if all(need):
            first, second = resolve(self.both)(grad, *arguments)
            return first, second
        made = resolve(self.one)(grad, *arguments)
        return tuple(made if is_needed else grad.new_empty(0) for is_needed in need)


def _define_gradients(
    name: str, arguments: str, call: Call, find_shapes: Kernel, **constants: Any
) -> Gradients:
    def fake_kernel(grad: Tensor, *rest: Any) -> Any:
        made = tuple(map(grad.new_empty, compress(find_shapes(grad, *rest), rest[-1])))
        return made if made[1:] else made[0]

    signature = f"(Tensor out_grad, {arguments}, bool[] need)"
    return Gradients(
        define_call(f"one_{name}_grad{signature} -> Tensor", call, fake_kernel, **constants),
        define_call(
            f"both_{name}_grads{signature} -> (Tensor, Tensor)", call, fake_kernel, **constants
        ),
    )


PUT_GRADIENTS = _define_gradients(
    "index_put",
    "Tensor[] indices, SymInt[] value_shape, bool accumulate",
    INDEX_PUT_GRAD,
    lambda grad, _indices, value_shape, *_: (grad.shape, value_shape),
    axis=0,
    batch_dims=0,
    out_of_bounds="error",
    wrap=True,
)
SELECT_GRADIENTS = _define_gradients(
    "select",
    "Tensor cond, SymInt[] x_shape, SymInt[] y_shape",
    SELECT_GRAD,
    lambda _grad, _cond, x_shape, y_shape, _need: (x_shape, y_shape),
)

# A clone that Inductor does not remove. Like a clone, it keeps the strides of a dense tensor.
copy = define("copy(Tensor x) -> Tensor", torch.clone, lambda x: torch.empty_like(x))

# A clone that PyTorch's own kernel makes, since Inductor's would not see a lazy sign.
resolve_sign = define(
    "resolve_sign(Tensor x) -> Tensor", torch.clone, lambda x: torch.empty_like(x)
)

# Has Inductor compute at this point what it has deferred, if that reads memory with two names.
finish_reads = define("finish_reads() -> ()", lambda: None, lambda: None)
torch.fx.node.has_side_effect(finish_reads)
