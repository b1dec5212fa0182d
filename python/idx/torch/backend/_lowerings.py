# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Teaches Inductor idx's copies and updates in place.

It treats the updates as it does `index_put`. `auto_functionalized` would fail on complex tensors.
"""

import functools
from typing import Any

from torch._inductor import ir, lowering
from torch._inductor.fx_passes.reinplace import InplaceableOp, inplaceable_ops
from torch._inductor.virtualized import V
from torch.utils._ordered_set import OrderedSet
from torch.utils._pytree import tree_map_only

from idx.torch._ops import backend_ops
from idx.torch._ops.library import Kernel, Operator
from idx.torch.backend._analysis.graph import aten


@functools.cache
def register_lowerings() -> None:
    _register(backend_ops.copy, _copy)
    _register(backend_ops.resolve_sign, functools.partial(_call, aten.clone.default))
    _register(backend_ops.finish_reads, _finish_reads)
    for forms in backend_ops.IN_PLACE:
        _register_in_place(forms)


def _register(op: Operator, lower: Kernel) -> None:
    lowering.register_lowering(op, type_promotion_kind=None)(lower)


def _call(op: Operator, *arguments: Any) -> Any:
    return lowering.fallback_handler(op, add_to_fallback_set=False)(*arguments)  # type: ignore[no-untyped-call]


def _copy(x: Any) -> Any:
    # Inductor generates no code for complex numbers.
    return _call(aten.clone.default, x) if x.get_dtype().is_complex else lowering.clone(x)


def _finish_reads() -> None:
    for buffer in list(V.graph.buffers):
        if bases := buffer.get_inputs_that_alias_output():
            for name in (buffer.get_name(), *bases):
                for reader in V.graph.name_to_users[name]:
                    reader.realize()


def _register_in_place(forms: backend_ops.InPlace) -> None:
    def mutate(dest: Any, axes: list[int], *rest: Any) -> Any:
        dest.realize()
        written = _find_aliases(dest.get_name())
        rest = tree_map_only(ir.TensorBox, functools.partial(_keep_apart, written), rest)
        # Inductor defers element-wise code, and would finish it only after a custom op's write.
        V.graph.mark_buffer_mutated(dest.get_name())
        _call(forms.launch, lowering.permute(dest, axes) if axes else dest, *rest)
        return dest

    inplaceable_ops[forms.on_copy] = InplaceableOp(forms.mutating, 0)
    lowering.add_needs_realized_inputs([forms.on_copy, forms.mutating])
    _register(forms.on_copy, lambda dest, *rest: mutate(_copy(dest), *rest))
    _register(forms.mutating, mutate)


def _find_aliases(name: str) -> OrderedSet[str]:
    """A view of a complex tensor is a call, and so a buffer with a name of its own."""
    names = OrderedSet([name])
    for buffer in V.graph.buffers:
        if not names.isdisjoint(buffer.get_inputs_that_alias_output()):
            names.add(buffer.get_name())
    return names


def _keep_apart(written: OrderedSet[str], x: Any) -> Any:
    """Inductor drops copies that it thinks idle, as in `x.index_add_(0, i, x.clone())`."""
    x.realize()
    if x.maybe_get_name() in written:
        x = _copy(x)
        x.realize()
    return x
