# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The workloads in PyTorch: eager, compiled and deterministic."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import torch
import torch.utils.deterministic
from torch import Tensor
from torch.nn import functional

import idx.torch  # noqa: F401 - registers the backend.
from benchmark.contender import Spelling, synchronize, torch_binder
from benchmark.workloads import (
    EvenOddGrad,
    Gather,
    GatherNd,
    IndexPutGrad,
    MaskPutGrad,
    MessagePassing,
    ScatterAdd,
    SelectGrad,
    SliceGrad,
    Workload,
)

Function = Callable[..., Tensor | tuple[Tensor, Tensor]]


def eager(w: Workload, arguments: Sequence[Tensor]) -> list[Spelling]:
    return [
        _spelling(w, name, function, arguments)
        for name, function in _functions(w, arguments).items()
    ]


def compiled(w: Workload, arguments: Sequence[Tensor], backend: str) -> list[Spelling]:
    # Workloads share code objects, and past a few recompilations of one of them
    # PyTorch would fall back to eager.
    torch.compiler.reset()
    name, function = next(iter(_functions(w, arguments).items()))
    return [_spelling(w, name, torch.compile(function, backend=backend, dynamic=False), arguments)]


def deterministic(w: Workload, arguments: Sequence[Tensor]) -> list[Spelling]:
    # In this mode scatter_add_ sorts an index for every element, where
    # index_add_ sorts one for every row.
    return [
        replace(spelling, mode=_deterministic_mode)
        for spelling in eager(w, arguments)
        if spelling.name != "scatter_add"
    ]


def specialists(w: Workload, arguments: Sequence[Tensor]) -> list[Spelling]:
    """These pass messages along a graph that is put in CSR form outside the timed call."""
    if not isinstance(w, MessagePassing):
        return []
    x, sources, targets, weights = arguments
    rows, order = targets.sort(stable=True)
    offsets = torch.searchsorted(rows, torch.arange(w.rows + 1, device=x.device)).int()
    sources, weights = sources[order].int(), weights[order]
    # Edges may repeat, which the invariants forbid and the product allows.
    graph = torch.sparse_csr_tensor(
        offsets, sources, weights, (w.rows, w.rows), check_invariants=False
    )
    functions: dict[str, Function] = {
        "spmm": lambda x: graph @ x,
        "embedding_bag": lambda x: functional.embedding_bag(
            sources, x, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
        ),
    }
    return [_spelling(w, name, function, [x]) for name, function in functions.items()]


@contextmanager
def _deterministic_mode() -> Iterator[None]:
    # The mode would otherwise also pay for filling every new tensor.
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def _spelling(w: Workload, name: str, function: Function, arguments: Sequence[Tensor]) -> Spelling:
    device = arguments[0].device.type
    bind = torch_binder(w, function, arguments)
    return Spelling(name, bind, lambda _: synchronize(device))


def _functions(w: Workload, arguments: Sequence[Tensor]) -> dict[str, Function]:
    """Returns each spelling by name. The first is the one that is compiled."""
    match w:
        case Gather():
            return _gather(w)
        case GatherNd():
            return {"x[i,j,k]": lambda x, *indices: x[indices]}
        case ScatterAdd():
            return _scatter_add(w)
        case IndexPutGrad():
            return {"autograd": _index_put_grad(w, arguments[0].new_zeros(()))}
        case MaskPutGrad():
            return {"where": _mask_put_grad}
        case SliceGrad():
            return {"zeros+copy": _slice_grad(w)}
        case SelectGrad():
            return {"autograd": _select_grad(w)}
        case MessagePassing():
            return {"index_add": _message_passing}
        case EvenOddGrad():
            return {"autograd": _even_odd_grad(w)}


def _gather(w: Gather) -> dict[str, Function]:
    axis, outer = w.axis, (slice(None),) * w.axis
    return {
        "index_select": lambda x, index: x.index_select(axis, index),
        "x[i]": lambda x, index: x[(*outer, index)],
    }


def _scatter_add(w: ScatterAdd) -> dict[str, Function]:
    axis, shape = w.axis, w.shape
    along_axis = [-1 if d == axis else 1 for d in range(len(shape))]

    def index_add(dest: Tensor, index: Tensor, updates: Tensor) -> Tensor:
        return dest.index_add_(axis, index, updates)

    def scatter_add(dest: Tensor, index: Tensor, updates: Tensor) -> Tensor:
        index = index.view(along_axis).expand_as(updates)
        return dest.scatter_add_(axis, index, updates)

    if w.in_place:
        return {"index_add": index_add, "scatter_add": scatter_add}
    functions: dict[str, Function] = {
        "index_add": lambda i, u: index_add(u.new_zeros(shape), i, u),
        "scatter_add": lambda i, u: scatter_add(u.new_zeros(shape), i, u),
    }
    if axis == 0 and len(shape) == 2:
        backward = torch.ops.aten.embedding_dense_backward
        functions["embedding_backward"] = lambda i, u: backward(u, i, shape[0], -1, False)
    return functions


def _index_put_grad(w: IndexPutGrad, zero: Tensor) -> Function:
    broadcast = w.broadcast

    def function(grad: Tensor, *indices: Tensor) -> tuple[Tensor, Tensor]:
        x_grad, rows = grad.index_put(indices, zero), grad[indices]
        return x_grad, rows.sum(0) if broadcast else rows

    return function


def _mask_put_grad(grad: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    return grad.masked_fill(mask, 0), torch.where(mask, grad, 0).sum()


def _slice_grad(w: SliceGrad) -> Function:
    # PyTorch has no negative steps, so those axes are flipped first.
    shape = w.shape
    flips = [axis for axis, span in enumerate(w.spans) if span.step < 0]
    ascending = [span[::-1] if span.step < 0 else span for span in w.spans]
    slices = tuple(slice(span[0], span[-1] + 1, span.step) for span in ascending)

    def function(grad: Tensor) -> Tensor:
        x_grad = grad.new_zeros(shape)
        x_grad[slices] = grad.flip(flips) if flips else grad
        return x_grad

    return function


def _select_grad(w: SelectGrad) -> Function:
    summed = tuple(range(len(w.shape) - len(w.other_shape)))

    def function(grad: Tensor, cond: Tensor) -> tuple[Tensor, Tensor]:
        x_grad, y_grad = torch.where(cond, grad, 0), torch.where(cond, 0, grad)
        return x_grad, y_grad.sum(summed) if summed else y_grad

    return function


def _message_passing(x: Tensor, sources: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return torch.zeros_like(x).index_add_(0, targets, x[sources] * weights[:, None])


def _even_odd_grad(w: EvenOddGrad) -> Function:
    shape = w.shape

    def function(even: Tensor, odd: Tensor) -> Tensor:
        from_even, from_odd = even.new_zeros(shape), even.new_zeros(shape)
        from_even[..., 0::2] = even
        from_odd[..., 1::2] = odd
        return from_even + from_odd

    return function
