# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Lists the operators that the switch takes, and which of their calls."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch

from idx.torch._ops.library import Kernel, Operator
from idx.torch._ops.shapes import REAL_FLOATS, SUMMED_FLOATS
from idx.torch._switch import kernels

aten = torch.ops.aten

_INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
_ANY = (*SUMMED_FLOATS, *_INTEGERS, torch.bool)


@dataclass(frozen=True)
class Demands:
    """What a call must have for idx to be of use. Any other never reaches Python."""

    dtypes: Sequence[torch.dtype]
    # The operator of idx that does the work, and what for.
    replacement: str
    gain: str
    # Says why a call that falls short is left.
    lack: str = "it is reproducible already"
    # How many indices must be able to meet, and the time that a gather must save, as bytes copied.
    least_rivals: int = 2
    least_saved_bytes: int = 0
    is_elementwise: bool = False
    devices: Sequence[str] = ("CPU", "CUDA")


_SUM = Demands(SUMMED_FLOATS, "idx::scatter_add", "its sum becomes reproducible")
_WRITE = Demands(_ANY, "idx::scatter_reduce", "the last of its duplicate writers wins")
_PUT = replace(_WRITE, gain="its sum becomes reproducible, or the last duplicate writer wins")
# PyTorch's deterministic mode refuses some of these, however few their indices.
_REDUCTION = Demands(REAL_FLOATS, "idx::scatter_reduce", "it becomes reproducible", least_rivals=1)
_EMBEDDING = Demands(
    REAL_FLOATS, "idx::scatter_add", "its sum takes fewer launches", least_rivals=1
)
# Below this, the kernel saves less time than the call costs a host whose caches are cold.
_GATHER = Demands(
    _ANY,
    "idx::gather",
    "it loads whole vectors",
    "idx would not be faster",
    least_saved_bytes=96 << 20,
    devices=("CUDA",),
)


@dataclass(frozen=True)
class Taken:
    op: Operator
    kernel: Kernel
    demands: Demands


def _by_element(demands: Demands) -> Demands:
    return replace(demands, is_elementwise=True)


def _list_variants(
    ops: Sequence[Operator], write: kernels.Write, demands: Demands
) -> Iterator[Taken]:
    ways = (kernels.on_a_copy, kernels.in_place, kernels.into_out)
    for op, way in zip(ops, ways, strict=True):
        yield Taken(op, functools.partial(way, write), demands)


def _get_overloads(name: str, plain: str = "default", out: str = "out") -> tuple[Operator, ...]:
    functional, in_place = getattr(aten, name), getattr(aten, f"{name}_")
    return getattr(functional, plain), getattr(in_place, plain), getattr(functional, out)


_SCATTERS = (
    (_get_overloads("index_add"), kernels.index_add, _SUM),
    (_get_overloads("index_copy"), kernels.index_copy, _WRITE),
    (_get_overloads("index_reduce"), kernels.index_reduce, _REDUCTION),
    (_get_overloads("scatter", "src", "src_out"), kernels.scatter, _by_element(_WRITE)),
    (
        _get_overloads("scatter", "reduce", "reduce_out"),
        kernels.scatter_by_name,
        _by_element(_REDUCTION),
    ),
    (_get_overloads("scatter_add"), kernels.scatter_add, _by_element(_SUM)),
    (
        _get_overloads("scatter_reduce", "two", "two_out"),
        kernels.scatter_reduce,
        _by_element(_REDUCTION),
    ),
)

TAKEN = (
    *(taken for row in _SCATTERS for taken in _list_variants(*row)),
    Taken(
        aten._index_put_impl_.default, functools.partial(kernels.in_place, kernels.index_put), _PUT
    ),
    Taken(
        aten.put_.default,
        functools.partial(kernels.in_place, kernels.put),
        replace(_PUT, least_rivals=1),
    ),
    Taken(aten.embedding_dense_backward.default, kernels.embedding_backward, _EMBEDDING),
    Taken(aten._embedding_bag_dense_backward.default, kernels.bag_backward, _EMBEDDING),
    Taken(aten.index_select.default, kernels.index_select, _GATHER),
    Taken(aten.index.Tensor, kernels.index, _GATHER),
    Taken(aten.gather.default, kernels.gather, _by_element(_GATHER)),
)
