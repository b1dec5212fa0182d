# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's own rules of types and shapes, for extents that may be symbolic."""

from collections.abc import Sequence

import torch
from torch import Tensor

from idx._native import ELEMENTS

Shape = Sequence[int]

REAL_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
SUMMED_FLOATS = (*REAL_FLOATS, torch.complex64, torch.complex128)


def get_element_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def is_element(dtype: torch.dtype) -> bool:
    return get_element_name(dtype) in ELEMENTS


def widen(x: Tensor, least: torch.dtype = torch.float32) -> Tensor:
    """Gives `x` at least that precision; by default, the one in which idx computes it."""
    return x if x.dtype == least else x.to(torch.promote_types(x.dtype, least))


def is_integer(dtype: torch.dtype) -> bool:
    return not (dtype.is_floating_point or dtype.is_complex or dtype == torch.bool)


def is_known(condition: bool) -> bool:
    """Whether a condition on extents holds, and does not depend on data. It may add a guard."""
    if isinstance(condition, bool):
        return condition
    from torch.fx.experimental.symbolic_shapes import guard_or_false  # Slow to import.

    return guard_or_false(condition)


def broadcast(*shapes: Shape, what: str) -> Shape:
    try:
        return tuple(torch.broadcast_shapes(*shapes))  # type: ignore[no-untyped-call]
    except (RuntimeError, ValueError):
        listed = ", ".join(str(tuple(shape)) for shape in shapes)
        raise ValueError(f"{what} have the shapes {listed}, which do not broadcast") from None


def check_shape(actual: Shape, expected: Shape, what: str) -> None:
    def message() -> str:
        return f"{what} must have the shape {tuple(expected)}, not {tuple(actual)}"

    if len(actual) != len(expected):
        raise ValueError(message())
    for found, wanted in zip(actual, expected, strict=True):
        torch._check_value(found == wanted, message)  # type: ignore[no-untyped-call]


def check_one_device(*tensors: Tensor | None) -> None:
    """One meta tensor sends a call to the fake kernel, whose result is uninitialised memory."""
    devices = {str(tensor.device) for tensor in tensors if tensor is not None}
    if len(devices) > 1:
        raise ValueError(f"the tensors must be on one device, not {' and '.join(sorted(devices))}")


def index_shape(index: Sequence[Tensor]) -> Shape:
    return broadcast(*(part.shape for part in index), what="the indices")
