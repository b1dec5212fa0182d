# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Has Inductor's code call idx's launches itself.

PyTorch's dispatcher and a kernel in Python would cost the host several times what a launch does.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._inductor import ir, lowering
from torch._inductor.pattern_matcher import CallFunctionVarArgs
from torch._inductor.scheduler import BaseSchedulerNode
from torch._inductor.virtualized import V
from torch.fx import Graph, Node, map_arg
from torch.utils._pytree import tree_leaves, tree_map_only

from idx._native import TermKind
from idx.torch._ops import arrays, backend_ops, gradient_ops, indexed_ops, puts
from idx.torch._ops.formulas import Formula
from idx.torch._ops.library import Kernel, Operator, definitions, launches
from idx.torch._ops.steps import TRACED


def _put_into_empty(*arguments: Any) -> Any:
    inputs, codes, reals, bounds, _shape, index = arguments
    _, result = torch.ops.higher_order.auto_functionalized(
        backend_ops.fused_put_into,
        dest=backend_ops.new_result(*arguments),
        inputs=inputs,
        codes=codes,
        reals=reals,
        bounds=bounds,
        index=index,
    )
    return result


def _sum_and_clear(
    grad: Tensor, index: Tensor, order: Tensor | None, padding_row: int, rows: int
) -> Tensor:
    sums = indexed_ops.sum_into_zeros(indexed_ops.scatter_add, grad, index, order, rows)
    if padding_row < 0:
        return sums
    return sums.index_put((index.new_full((1,), padding_row).long(),), sums.new_zeros(()))


def _copy_slice(*arguments: Any) -> Any:
    return backend_ops.copy(gradient_ops.slice_mirrored(*arguments).contiguous())


def _compare_stored(terms: Tensor, extreme: Tensor) -> Any:
    formula = Formula()
    term = formula.read(terms)
    is_equal = formula.apply(TermKind.EQ, torch.bool, term, formula.read(extreme))
    is_nan = formula.apply(TermKind.NE, torch.bool, term, term)
    formula.apply(TermKind.OR, torch.bool, is_equal, is_nan)
    return backend_ops.fused_map(*formula.finish(), terms.shape)


# What the operators whose kernels are in Python come to.
_EXPANSIONS: dict[Operator, Kernel] = {
    arrays.is_extreme: _compare_stored,
    backend_ops.fused_put: _put_into_empty,
    gradient_ops.index_put: functools.partial(puts.put, steps=TRACED),
    gradient_ops.strided_slice: _copy_slice,
    gradient_ops.where: TRACED.where,
    indexed_ops.embedding_grad: _sum_and_clear,
    **{op: functools.partial(rule, TRACED.resolve) for op, rule in definitions.items()},
}


def expand_operators(graph: Graph) -> None:
    for op, expansion in _EXPANSIONS.items():
        for node in graph.find_nodes(op="call_function", target=op):
            _expand(node, expansion)


def _expand(node: Node, expansion: Kernel) -> None:
    inputs, arguments = node.all_input_nodes, node.args

    def trace(*values: Any) -> Any:
        return expansion(*map_arg(arguments, dict(zip(inputs, values, strict=True)).__getitem__))

    match: Any = CallFunctionVarArgs(node.target).match(node)
    match.replace_by_example(trace, inputs, run_functional_passes=False)


def _lower_in_place(op: Operator, direct: Operator) -> None:
    call: Callable[..., Any] = lowering.fallback_handler(direct)  # type: ignore[no-untyped-call]
    names = [argument.name for argument in op._schema.arguments]

    @functools.wraps(call)
    def lower(*args: Any, **kwargs: Any) -> Any:
        given = dict(
            zip(names, [*args, *(kwargs[name] for name in names[len(args) :])], strict=True)
        )
        dest, axes = given.pop("dest"), given.pop("axes", None)
        dest.realize()

        def keep_apart(operand: Any) -> Any:
            # Inductor drops copies that it thinks idle, as in x.index_add_(0, i, x.clone()).
            operand.realize()
            if operand.maybe_get_name() == dest.get_name():
                operand = lowering.clone(operand)
                operand.realize()
            return operand

        rest = tree_map_only(ir.TensorBox, keep_apart, list(given.values()))
        # Inductor defers element-wise code, and would finish it only after a custom op's write.
        V.graph.mark_buffer_mutated(dest.get_name())
        return call(lowering.permute(dest, axes) if axes else dest, *rest)

    lowering.add_needs_realized_inputs(op)
    lowering.register_lowering(op, type_promotion_kind=None)(lower)


for _op, _direct in backend_ops.IN_PLACE.items():
    _lower_in_place(_op, _direct)
_lower_in_place(backend_ops.fused_put_into, backend_ops.fused_put_into)


def call_launches(nodes: list[BaseSchedulerNode]) -> None:
    if V.graph.cpp_wrapper:
        return
    for kernel in (node.node for node in nodes):
        if isinstance(kernel, ir.FallbackKernel) and (name := _find_launch(kernel)):
            V.graph.wrapper_code.add_import_once(
                "from idx.torch._ops.library import launches as idx_launches"
            )
            kernel.python_kernel_name = f"idx_launches.{name}"


def _find_launch(kernel: ir.FallbackKernel) -> str | None:
    op, node = kernel.op_overload, kernel.fx_node
    if not isinstance(op, Operator) or op.namespace != "idx" or kernel.kwargs:
        return None
    values = tree_leaves([operand.meta.get("val") for operand in node.all_input_nodes])
    # Only the dispatcher resolves the sign of a lazy view.
    if any(isinstance(x, Tensor) and (x.is_conj() or x.is_neg()) for x in values):
        return None
    name = op._schema.name.removeprefix("idx::")
    return name if hasattr(launches, name) else None
