# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Lists the operators that the switch takes, and which of their calls."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import torch

from idx._native import Sizes
from idx.torch._ops.library import Kernel, Operator
from idx.torch._ops.shapes import REAL_FLOATS, SUMMED_FLOATS
from idx.torch._switch import kernels

aten = torch.ops.aten

_INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
_ANY = (*SUMMED_FLOATS, *_INTEGERS, torch.bool)


@dataclass(frozen=True)
class Gain:
    """What idx gives the calls of at least some sizes, and why it leaves the others."""

    least: Sizes
    reason: str
    lack: str = "it is reproducible already"
    # A call on these need only have rivals.
    urgent_dtypes: Sequence[torch.dtype] = ()


@dataclass(frozen=True)
class Demands:
    """What a call must have for idx to be of use. Any other never reaches Python."""

    dtypes: Sequence[torch.dtype]
    # The operator of idx that does the work.
    replacement: str
    # By the dispatch key of the device.
    gains: Mapping[str, Gain]
    is_elementwise: bool = False


_NO_SPEED = "idx would not be faster"


def _anywhere(reason: str, least: Sizes) -> dict[str, Gain]:
    return dict.fromkeys(("CPU", "CUDA"), Gain(least, reason))


def _on_cpu(least: Sizes) -> dict[str, Gain]:
    """Most of PyTorch's kernels are reproducible there, but pay much for each index."""
    return {"CPU": Gain(least, "it is faster", _NO_SPEED)}


_LAST_WINS = "the last of its duplicate writers wins"
_MANY_ROWS = Sizes(elements=1 << 20, row_elements=4)
# PyTorch's sums of halves stall, and can depend on the number of threads.
_CPU_SUM = Gain(
    _MANY_ROWS, "it is faster, or adds halves", _NO_SPEED, (torch.float16, torch.bfloat16)
)
# PyTorch's deterministic mode refuses some operators, however few their indices.
_ONE_INDEX = Sizes(rivals=1)

_SUM = Demands(
    SUMMED_FLOATS,
    "idx::scatter_add",
    _anywhere("its sum becomes reproducible", Sizes()) | {"CPU": _CPU_SUM},
)
_REDUCTION = Demands(
    REAL_FLOATS,
    "idx::scatter_reduce",
    _anywhere("it becomes reproducible", _ONE_INDEX) | _on_cpu(_MANY_ROWS),
)
_COPY = Demands(_ANY, "idx::scatter_reduce", _anywhere(_LAST_WINS, Sizes()))
_WRITE = replace(_COPY, gains={**_COPY.gains, **_on_cpu(Sizes(elements=1 << 15, row_elements=4))})
_PUT_REASON = "its sum becomes reproducible, or the last duplicate writer wins"
_PUT = replace(_COPY, gains=_anywhere(_PUT_REASON, Sizes()))
_EMBEDDING = Demands(
    REAL_FLOATS,
    "idx::scatter_add",
    _anywhere("its sum takes fewer launches", _ONE_INDEX) | _on_cpu(Sizes(rivals=1 << 9)),
)
# Below this, the kernel saves less time than the call costs a host whose caches are cold.
_GATHER = Demands(
    _ANY,
    "idx::gather",
    {"CUDA": Gain(Sizes(saved_bytes=96 << 20), "it loads whole vectors", _NO_SPEED)},
)


def _gather(least_on_cpu: Sizes) -> Demands:
    return replace(_GATHER, gains={**_GATHER.gains, **_on_cpu(least_on_cpu)})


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
    (_get_overloads("index_copy"), kernels.index_copy, _COPY),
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
        replace(_PUT, gains=_anywhere(_PUT_REASON, _ONE_INDEX)),
    ),
    Taken(aten.embedding_dense_backward.default, kernels.embedding_backward, _EMBEDDING),
    Taken(aten._embedding_bag_dense_backward.default, kernels.bag_backward, _EMBEDDING),
    Taken(aten.index_select.default, kernels.index_select, _gather(Sizes(rivals=1 << 15))),
    Taken(aten.index.Tensor, kernels.index, _gather(Sizes(elements=1 << 16))),
    Taken(
        aten.gather.default,
        kernels.gather,
        _by_element(_gather(Sizes(elements=1 << 21, row_elements=4))),
    ),
)
