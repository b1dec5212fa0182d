# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Calls on PyTorch CUDA tensors: no copy, no wait, and PyTorch's stream and memory.

Imported only once a tensor is seen. Every line here adds to the latency of a call.
"""

from collections.abc import Sequence
from typing import Any

import torch

from idx._capi import ELEMENT_NAMES, Allocate, Allocator, Buffer, Deallocate
from idx._context import get_context
from idx._function import Call, Function, allocations

_DTYPES = {
    element_type: getattr(torch, name)
    for element_type, name in enumerate(ELEMENT_NAMES)
    if hasattr(torch, name)
}
_ELEMENT_TYPES = {dtype: element_type for element_type, dtype in _DTYPES.items()}


class _Device:
    """Lends one device's caching allocator to a context."""

    def __init__(self, ordinal: int) -> None:
        self.device = torch.device("cuda", ordinal)
        self.blocks: dict[int, torch.Tensor] = {}
        self.failure: BaseException | None = None
        self.allocator = Allocator(Allocate(self._allocate), Deallocate(self._deallocate), None)

    def wait(self) -> None:
        torch.cuda.synchronize(self.device)

    def _allocate(self, _user_data: int | None, size: int, _stream: int | None) -> int | None:
        try:
            # Rounded up, so that the block can be viewed as any element type.
            block = torch.empty((size + 15) & -16, dtype=torch.uint8, device=self.device)
            address: int = block.data_ptr()
            self.blocks[address] = block
        except BaseException as error:  # Nothing may unwind through C.
            self.failure = error
            return None
        return address

    def _deallocate(self, _user_data: int | None, address: int, _stream: int | None) -> None:
        self.blocks.pop(address, None)


def _describe(function: Function, arguments: Sequence[Any]) -> tuple[Call, int]:
    """Returns the call, and the ordinal of the tensors' device."""
    pending = Call(function)
    ordinal = -1
    for position, (parameter, value) in enumerate(zip(function.parameters, arguments, strict=True)):
        if parameter.is_scalar:
            pending.set_scalar(position, value)
            continue
        if not (isinstance(value, torch.Tensor) and value.is_cuda):
            raise TypeError(
                f"argument {position} is not a CUDA tensor; pass all arrays as CUDA tensors, "
                "or all as NumPy arrays"
            )
        if ordinal < 0:
            ordinal = value.get_device()
        elif ordinal != value.get_device():
            raise ValueError(f"argument {position} is on {value.device}, not on cuda:{ordinal}")
        element_type = _ELEMENT_TYPES.get(value.dtype)
        if element_type is None:
            raise TypeError(f"argument {position} has the unsupported element type {value.dtype}")
        if value.is_conj() or value.is_neg():
            raise ValueError(f"argument {position} needs resolve_conj() or resolve_neg() first")
        pending.set_array(position, value.data_ptr(), element_type, value.shape, value.stride())
    return pending, ordinal


def scratch_bytes(function: Function, arguments: Sequence[Any]) -> int:
    pending, ordinal = _describe(function, arguments)
    return pending.scratch_bytes(get_context("cuda", ordinal))


def call(function: Function, arguments: Sequence[Any]) -> list[torch.Tensor]:
    """Queues a call on the current stream of the tensors' device."""
    pending, ordinal = _describe(function, arguments)
    context = get_context("cuda", ordinal)
    lender = context.framework if isinstance(context.framework, _Device) else _Device(ordinal)
    context.bind(lender, torch.cuda.current_stream(ordinal).cuda_stream)
    try:
        results = pending.run(context)
    except MemoryError:
        failure, lender.failure = lender.failure, None
        if failure is None or isinstance(failure, torch.cuda.OutOfMemoryError):
            raise
        raise failure from None
    try:
        return [_view(result, lender, arguments) for result in results]
    finally:
        # The views keep their blocks alive.
        for allocation in allocations(results):
            context.free(allocation)


def _view(result: Buffer, lender: _Device, arguments: Sequence[Any]) -> torch.Tensor:
    """Returns `result` as a view of the block or the argument in which it lies."""
    dtype, rank = _DTYPES[result.element_type], result.rank
    shape = result.shape[:rank]
    if 0 in shape:
        return torch.empty(shape, dtype=dtype, device=lender.device)
    if result.allocation:
        start = result.allocation
        owner = lender.blocks[start].view(dtype)
    else:
        start, owner = _find_argument(result.data, dtype, arguments)
    return owner.as_strided(shape, result.strides[:rank], (result.data - start) // dtype.itemsize)


def _find_argument(
    address: int, dtype: torch.dtype, arguments: Sequence[Any]
) -> tuple[int, torch.Tensor]:
    """Returns the start of the storage that holds `address`, and a tensor over it."""
    for value in arguments:
        if isinstance(value, torch.Tensor) and value.dtype == dtype:
            storage = value.untyped_storage()
            start = storage.data_ptr()
            if start <= address < start + storage.nbytes():
                return start, value.detach()
    raise RuntimeError("a result has no allocation, and lies in no argument")
