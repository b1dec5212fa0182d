# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Puts idx's kernels in the place of PyTorch's, behind forks that are in C++."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet

from idx._native import Filter, Fork
from idx.torch._ops.library import Kernel, Operator
from idx.torch._switch.operators import TAKEN, Gain, Taken

# Is told of a call: the operator, the one of idx that took it if any, and why.
Observer = Callable[[Operator, str | None, str], None]

# The numbers that `c10::ScalarType` has for them.
_DTYPE_NUMBERS = {
    torch.uint8: 0,
    torch.int8: 1,
    torch.int16: 2,
    torch.int32: 3,
    torch.int64: 4,
    torch.float16: 5,
    torch.float32: 6,
    torch.float64: 7,
    torch.complex64: 9,
    torch.complex128: 10,
    torch.bool: 11,
    torch.bfloat16: 15,
}


def open_routes(observer: Observer | None) -> contextlib.ExitStack:
    """Returns what closes them."""
    slots = [(taken, key) for taken in TAKEN for key in ("CPU", "CUDA")]
    with contextlib.ExitStack() as undo, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for number, (taken, key) in enumerate(slots):
            original, gain = torch.library.get_kernel(taken.op, key), taken.demands.gains[key]
            if observer:
                left = functools.partial(_leave, taken.op, gain, original, observer)
                _register(undo, taken.op, key, left)
            schema = taken.op._schema
            fork = Fork(schema.name, schema.overload_name, key, getattr(DispatchKey, key).value)
            _register(undo, taken.op, key, _make_kernel(taken, gain, original, observer))
            fork.open(number, _make_filter(taken, gain), len(schema.arguments))
            undo.callback(fork.close)
        return undo.pop_all()


def _register(undo: contextlib.ExitStack, op: Operator, key: str, kernel: Kernel) -> None:
    # Each needs a library of its own, as one takes a single kernel for an operator and a key.
    library: Any = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
    undo.callback(library._destroy)
    library.impl(op, kernel, key, with_keyset=True, allow_override=True)


def _make_kernel(taken: Taken, gain: Gain, original: Any, observer: Observer | None) -> Kernel:
    own, demands = taken.kernel, taken.demands

    def kernel(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        try:
            result = own(*args, **kwargs)
        except (IndexError, TypeError, ValueError) as error:
            if hasattr(error, "is_of_earlier_call"):
                raise
            if isinstance(error, IndexError):
                # PyTorch words the error, but must not write a second time.
                blank = {"out": kwargs["out"].clone()} if "out" in kwargs else {}
                original.call_boxed(keys, args[0].clone(), *args[1:], **kwargs | blank)
                raise
        else:
            if observer:
                observer(taken.op, demands.replacement, gain.reason)
            return result
        if observer:
            observer(taken.op, None, "idx does not take these operands")
        return original.call_boxed(keys, *args, **kwargs)

    return kernel


def _leave(
    op: Operator,
    gain: Gain,
    original: Any,
    observer: Observer,
    keys: DispatchKeySet,
    *args: Any,
    **kwargs: Any,
) -> Any:
    observer(op, None, gain.lack)
    return original.call_boxed(keys, *args, **kwargs)


def _encode(dtypes: Iterable[torch.dtype]) -> int:
    return sum(1 << _DTYPE_NUMBERS[dtype] for dtype in dtypes)


def _make_filter(taken: Taken, gain: Gain) -> Filter:
    positions = {argument.name: i for i, argument in enumerate(taken.op._schema.arguments)}
    return Filter(
        _encode(taken.demands.dtypes),
        _encode([torch.int32, torch.int64]),
        gain.least,
        _encode(gain.urgent_dtypes),
        taken.demands.is_elementwise,
        index=positions["index" if "index" in positions else "indices"],
        axis=positions.get("dim"),
        values=positions.get("values"),
        accumulate=positions.get("accumulate"),
    )
