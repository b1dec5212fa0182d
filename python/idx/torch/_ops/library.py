# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Registers operators in the `idx::` namespace.

`torch.library.custom_op` and `register_autograd` would do, but they flatten the arguments of any
operator that takes a list of tensors, which costs more than a small kernel does.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet
from torch.autograd import forward_ad

Operator = torch._ops.OpOverload
Kernel = Callable[..., Any]

_library = torch.library.Library("idx", "DEF")  # type: ignore[no-untyped-call]

_kernels: dict[Operator, Kernel] = {}


def define(schema: str, kernel: Kernel, fake_kernel: Kernel) -> Operator:
    """Defines an operator whose inputs may have any strides."""
    tags = (torch.Tag.flexible_layout, torch.Tag.pt2_compliant_tag)
    name = _library.define(schema, tags=tags)  # type: ignore[no-untyped-call]
    _library.impl(name, kernel, "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
    torch.library.register_fake(f"idx::{name}", fake_kernel, lib=_library)
    operator: Operator = getattr(torch.ops.idx, name).default
    _kernels[operator] = kernel
    return operator


@functools.cache
def _is_plain(raw_keys: int) -> bool:
    """Whether no mode, subclass or lazy view stands between autograd and the kernel."""
    keys = DispatchKeySet.from_raw_repr(raw_keys) & torch._C._after_ADInplaceOrView_keyset
    below = keys.remove(DispatchKey.BackendSelect).highestPriorityTypeId()
    return below in (DispatchKey.CPU, DispatchKey.CUDA)


def differentiate(
    operator: Operator, save: Kernel, gradients: Kernel, *, saves_result: bool = False
) -> None:
    """Gives `operator` its derivative.

    `save(ctx, *arguments)` keeps what `gradients(ctx, *output_gradients)` needs. That returns a
    tuple with the gradients of the leading arguments; the others have none. With `saves_result`,
    the result precedes the arguments of `save`.
    """
    name = operator._schema.name.removeprefix("idx::")
    own_kernel = _kernels[operator]
    argument_count = len(operator._schema.arguments)

    def below_autograd(*arguments: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return operator(*arguments)

    def forward(ctx: Any, *arguments: Any) -> Any:
        result = below_autograd(*arguments)
        save(ctx, *((result, *arguments) if saves_result else arguments))
        return result

    def backward(ctx: Any, *output_gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        leading = gradients(ctx, *output_gradients)
        return (*leading, *[None] * (argument_count - len(leading)))

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type(f"Idx{name.title().replace('_', '')}", (torch.autograd.Function,), methods)

    def kernel(keys: DispatchKeySet, *arguments: Any) -> Any:
        # In forward mode the function raises, where going round it would lose a tangent silently.
        if forward_ad._current_level >= 0 or (
            torch.is_grad_enabled() and torch._C._any_requires_grad(*arguments)
        ):
            return function.apply(*arguments)
        # A second dispatch would convert every argument twice more, which doubles a small call.
        if _is_plain(keys.raw_repr()):
            return own_kernel(*arguments)
        return below_autograd(*arguments)

    _library.impl(name, kernel, "Autograd", with_keyset=True)  # type: ignore[no-untyped-call]
