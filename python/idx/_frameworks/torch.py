# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch tensors. Each line of `check` and `empty` adds to the latency of a call."""

from collections.abc import Callable
from typing import Any

import torch
from torch.autograd import forward_ad

from idx._frameworks.adapter import (
    Adapter,
    Allocator,
    Export,
    Shape,
    export_capsule,
    reject_element,
)
from idx._native import ELEMENTS, HOST

_DTYPES = {name: getattr(torch, name) for name in ELEMENTS if hasattr(torch, name)}
_SUPPORTED = frozenset(_DTYPES.values())
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


def _check_subclass(array: torch.Tensor, name: str) -> None:
    if type(array).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(
            f"{name} must be a tensor with memory of its own, but is {type(array).__name__}; "
            "the operators of idx.torch can be traced"
        )


def has_tangent(array: torch.Tensor) -> bool:
    # Unpacking needs this key, which is off under a dispatch mode.
    with torch._C._SetExcludeDispatchKeyGuard(torch._C.DispatchKey.ADInplaceOrView, False):
        return forward_ad.unpack_dual(array).tangent is not None  # type: ignore[no-untyped-call]


class TorchAdapter(Adapter):
    name = "PyTorch"
    has_streams = True
    exchange = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)

    def check(self, array: Any, name: str, is_written: bool) -> Any:
        if type(array) not in _PLAIN_TYPES:
            _check_subclass(array, name)
        # Without an offset, the library sees the null pointer itself.
        if array.storage_offset() and not array.untyped_storage().nbytes() and array.numel():
            raise ValueError(f"{name} is a view of storage that has been freed")
        dtype = array.dtype
        if dtype is torch.int64 and not is_written:
            return array  # Indices, for which no public function makes what follows true.
        if dtype not in _SUPPORTED:
            raise reject_element(name, dtype)
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, which this function would drop; "
                "use idx.torch, or detach() it"
            )
        if forward_ad._current_level >= 0 and has_tangent(array):
            raise ValueError(
                f"{name} has a forward-mode tangent, which this function would drop; detach() it"
            )
        # These views leave their sign to whoever reads them.
        if array.is_neg() or (dtype.is_complex and array.is_conj()):
            raise ValueError(f"{name} needs resolve_conj() or resolve_neg() first")
        if is_written:
            torch.autograd.graph.increment_version(array)
        return array

    def export(self, array: Any, name: str) -> Export:
        # With a stream of -1, PyTorch adds no wait.
        return export_capsule(array.detach(), name, stream=-1 if array.is_cuda else None), None

    def empty(self, shape: Shape, element: str, device: int) -> Any:
        place = "cpu" if device == HOST else f"cuda:{device}"
        return torch.empty(shape, dtype=_DTYPES[element], device=place)

    def get_allocator(self, element: str, device: int) -> Allocator:
        # What Inductor allocates with. It takes a quarter of the time of `torch.empty`.
        guards: Any = torch._C._dynamo.guards
        if device == HOST:
            return guards._empty_strided_cpu, _DTYPES[element]
        if device == torch._C._cuda_getDevice():
            return guards._empty_strided_cuda, _DTYPES[element]
        return super().get_allocator(element, device)

    def view(self, owner: Any, element: str, shape: Shape, strides: Shape, offset: int) -> Any:
        if any(stride < 0 for stride in strides):
            raise ValueError(f"a result has the strides {strides}; PyTorch has no negative ones")
        result = owner.new_empty(0, dtype=_DTYPES[element])
        start = (owner.storage_offset() * owner.itemsize + offset) // result.itemsize
        return result.set_(owner.untyped_storage(), start, shape, strides)

    def get_stream(self, device: int) -> int:
        return int(torch.cuda.current_stream(device).cuda_stream)

    def watch_stream(self, device: int) -> Callable[[], object]:
        stream = torch.cuda.current_stream(device)
        # PyTorch never destroys its own streams. The id of another's is its address.
        return lambda: stream if stream.stream_id != stream.cuda_stream else None


ADAPTER = TorchAdapter()
