# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Registers operators in the `idx::` namespace.

`torch.library.custom_op` and `register_autograd` would do, but they flatten the arguments of any
operator that takes a list of tensors, which costs more than a small kernel does. Nor do they have
forward mode, or work under `torch.func`.
"""

import functools
from collections.abc import Callable
from operator import itemgetter
from types import SimpleNamespace
from typing import Any

import torch
from torch._C import (
    DispatchKey,
    DispatchKeySet,
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._compile import _disable_dynamo
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from idx._ops.calls import Call

Operator = torch._ops.OpOverload
Kernel = Callable[..., Any]
# Gives an operator itself, or its kernel.
Resolve = Callable[[Operator], Kernel]

_MOST_LEVELS = 64
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)

_library = torch.library.Library("idx", "DEF")  # type: ignore[no-untyped-call]
# The launches again, for code that needs the dispatcher. These operators have no other kernel.
_launch_library = torch.library.Library("idx_launch", "DEF")  # type: ignore[no-untyped-call]

# These take real tensors whose signs are resolved, and know nothing of autograd or modes.
kernels: dict[Operator, Kernel] = {}

# Those that run no Python, by name. They check less, so they are for compiled graphs and kernels.
launches = SimpleNamespace()

# What each composite does. These take a `Resolve`, and then its arguments.
definitions: dict[Operator, Kernel] = {}


def define(schema: str, kernel: Kernel, fake_kernel: Kernel) -> Operator:
    """Defines an operator whose inputs may have any strides."""
    tags = (torch.Tag.flexible_layout, torch.Tag.pt2_compliant_tag)
    name = _library.define(schema, tags=tags)  # type: ignore[no-untyped-call]
    _library.impl(name, kernel, "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
    torch.library.register_fake(f"idx::{name}", fake_kernel, lib=_library)
    operator: Operator = getattr(torch.ops.idx, name).default
    kernels[operator] = kernel
    return operator


def define_call(schema: str, call: Call, fake_kernel: Kernel, **constants: Any) -> Operator:
    """Defines an operator whose arguments are those of `call`. What it mutates is also `out`."""
    parsed = torch._C.parse_schema(schema)
    positions = {argument.name: i for i, argument in enumerate(parsed.arguments)}
    if parsed.is_mutable:
        positions["out"], constants["shape"] = positions["dest"], None
    else:
        constants["out"] = None
    binding = call.bind(len(parsed.arguments), positions, packed=False, **constants)
    setattr(launches, parsed.name, binding.launch)
    _launch_library.define(schema)  # type: ignore[no-untyped-call]
    _launch_library.impl(parsed.name, binding.launch, "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
    return define(schema, binding.call, fake_kernel)


def define_composite(schema: str, definition: Kernel, fake_kernel: Kernel) -> Operator:
    """Defines an operator in terms of others, which the backend puts in its place."""
    operator = define(schema, functools.partial(definition, kernels.__getitem__), fake_kernel)
    definitions[operator] = definition
    return operator


def can_skip_dispatcher(x: torch.Tensor, index: torch.Tensor) -> bool:
    """Whether nothing would record or transform a call, so that it may go to its kernel."""
    # No public function gives an integer a lazy sign.
    return not (
        is_dynamo_compiling()
        or type(x) not in _PLAIN_TYPES
        or (x.requires_grad and torch.is_grad_enabled())
        or not (x.is_cuda or x.is_cpu)
        or (x.dtype.is_complex and x.is_conj())
        or x.is_neg()
        or index.is_meta
        or forward_ad._current_level >= 0
        or _len_torch_dispatch_stack()
        or _is_torch_function_mode_enabled()
        or _are_functorch_transforms_active()
        or _is_tracing()
    )


@functools.cache
def _is_plain(raw_keys: int) -> bool:
    """Whether no mode, subclass or lazy view stands between autograd and the kernel."""
    keys = DispatchKeySet.from_raw_repr(raw_keys) & torch._C._after_ADInplaceOrView_keyset
    below = keys.remove(DispatchKey.BackendSelect).highestPriorityTypeId()
    return below in (DispatchKey.CPU, DispatchKey.CUDA)


# Unlike `torch.compiler.disable`, this leaves the slow import of Dynamo to the first call.
@_disable_dynamo
def call_outside_graphs(operator: Operator, *arguments: Any) -> Any:
    """For an operator with a sparse gradient, which a compiled graph cannot return."""
    return operator(*arguments)


def linear(operator: Operator, count: int = 1) -> Kernel:
    """Returns the rule for the tangent of an operator that is linear in its leading arguments."""
    return lambda tangents, _result, *arguments: operator(*tangents[:count], *arguments[count:])


def differentiate(
    operator: Operator,
    save: Kernel,
    gradients: Kernel,
    tangent: Kernel,
    *,
    saves_result: bool = False,
) -> None:
    """Gives `operator` its derivatives.

    `save(ctx, *arguments)` keeps what `gradients(ctx, *output_gradients)` needs. That returns a
    tuple with the gradients of the leading arguments; the others have none. With `saves_result`,
    the result precedes the arguments of `save`.

    `tangent(tangents, result, *arguments)` serves forward mode. Of several results it gets the
    first.
    """
    name = operator._opname
    own_kernel = kernels[operator]
    argument_count = len(operator._schema.arguments)

    def below_autograd(*arguments: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return operator(*arguments)

    def forward(ctx: Any, *arguments: Any) -> Any:
        if _is_transformed():
            # The transforms around this one have yet to record the call.
            with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
                result = below_autograd(*arguments)
        else:
            result = below_autograd(*arguments)
        save(ctx, *((result, *arguments) if saves_result else arguments))
        if forward_ad._current_level >= 0:
            _save_for_tangent(ctx, result[0] if isinstance(result, tuple) else result, *arguments)
        return result

    def backward(ctx: Any, *output_gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        leading = gradients(ctx, *output_gradients)
        return (*leading, *[None] * (argument_count - len(leading)))

    def jvp(ctx: Any, *tangents: torch.Tensor | None) -> Any:
        # PyTorch turns forward mode off here, and an outer `jvp` would then see a constant.
        with forward_ad._set_fwd_grad_enabled(True):
            return tangent(tangents, *_restore_primals(ctx))

    methods = {method.__name__: staticmethod(method) for method in (forward, backward, jvp)}
    title = f"Idx{name.title().replace('_', '')}"
    function: Any = type(title, (torch.autograd.Function,), methods)
    # The dispatcher has already picked one transform, where a `Function` would pick anew.
    transformed: Any = type(title, (torch.autograd.function._SingleLevelFunction,), methods)

    def kernel(keys: DispatchKeySet, *arguments: Any) -> Any:
        if forward_ad._current_level >= 0 or (
            torch.is_grad_enabled() and torch._C._any_requires_grad(*arguments)
        ):
            if not _is_transformed():
                return function.apply(*arguments)
            with enable_single_level_autograd_function():
                return transformed.apply(*arguments)
        # A second dispatch would convert every argument twice more, which doubles a small call.
        if _is_plain(keys.raw_repr()):
            return own_kernel(*arguments)
        return below_autograd(*arguments)

    _library.impl(name, kernel, "Autograd", with_keyset=True)  # type: ignore[no-untyped-call]


def _is_transformed() -> bool:
    """Whether a transform of `torch.func` is running."""
    return torch._C._functorch.peek_interpreter_stack() is not None


def _save_for_tangent(ctx: Any, *values: Any) -> None:
    ctx.save_for_forward(*(value if isinstance(value, torch.Tensor) else None for value in values))
    ctx.constants = [None if isinstance(value, torch.Tensor) else value for value in values]


def _restore_primals(ctx: Any) -> list[Any]:
    return [
        constant if tensor is None else forward_ad.unpack_dual(tensor).primal  # type: ignore[no-untyped-call]
        for tensor, constant in zip(ctx.saved_tensors, ctx.constants, strict=True)
    ]


def vectorize(
    operator: Operator, rule: Callable[[int, dict[str, Any], dict[str, Any]], Any]
) -> None:
    """Lets `torch.vmap` call `rule(size, axes, arguments)`, the last two by name.

    The rule returns the results, and the mapped axis of all or of each.
    """
    names = [argument.name for argument in operator._schema.arguments]

    def call(info: Any, axes: Any, *arguments: Any) -> Any:
        named = (dict(zip(names, each, strict=True)) for each in (axes, arguments))
        results, axis = rule(info.batch_size, *named)
        is_shared = isinstance(results, tuple) and isinstance(axis, int)
        return results, (axis,) * len(results) if is_shared else axis

    torch.library.register_vmap(operator, call, lib=_library)
    _library.impl(operator, functools.partial(_map_gradients, operator), "Batched")  # type: ignore[no-untyped-call]


def _map_gradients(operator: Operator, *arguments: Any) -> Any:
    """`jacobian(vectorize=True)` has an older `vmap`, whose own loop refuses lists of tensors."""
    tensors = [x for x in tree_leaves(arguments) if isinstance(x, torch.Tensor)]

    def count_positions(level: int) -> int:
        return max(len(torch._remove_batch_dim(x, level, 0, 0)) for x in tensors)

    level = next(filter(count_positions, range(1, _MOST_LEVELS)))
    size = count_positions(level)
    exposed = tree_map_only(
        torch.Tensor, lambda x: torch._remove_batch_dim(x, level, size, 0), arguments
    )
    results = [operator(*tree_map_only(torch.Tensor, itemgetter(i), exposed)) for i in range(size)]
    return tree_map(lambda *parts: torch._add_batch_dim(torch.stack(parts), 0, level), *results)
