# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Has Inductor's code call idx's launches itself.

PyTorch's dispatcher and a kernel in Python would cost the host several times what a launch does.
"""

import functools
from typing import Any

import torch
from torch import Tensor
from torch._inductor import ir
from torch._inductor.pattern_matcher import CallFunctionVarArgs
from torch._inductor.scheduler import BaseSchedulerNode
from torch._inductor.virtualized import V
from torch.fx import Graph, Node, map_arg

from idx._native import TermKind
from idx.torch._ops import arrays, backend_ops, gradient_ops, indexed_ops, puts
from idx.torch._ops.formulas import Formula
from idx.torch._ops.library import Kernel, Operator, definitions, launches
from idx.torch._ops.steps import TRACED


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


def call_launches(nodes: list[BaseSchedulerNode]) -> None:
    for kernel in (node.node for node in nodes):
        if not (isinstance(kernel, ir.FallbackKernel) and (name := _find_launch(kernel))):
            continue
        if V.graph.cpp_wrapper or any(map(_may_be_lazy, kernel.fx_node.all_input_nodes)):
            kernel.op_overload = getattr(torch.ops.idx_launch, name).default
            kernel.python_kernel_name = f"torch.ops.{kernel.op_overload}"
        else:
            V.graph.wrapper_code.add_import_once(
                "from idx.torch._ops.library import launches as idx_launches"
            )
            kernel.python_kernel_name = f"idx_launches.{name}"


def _find_launch(kernel: ir.FallbackKernel) -> str | None:
    op = kernel.op_overload
    if not isinstance(op, Operator) or op.namespace != "idx":
        return None
    return op._opname if hasattr(launches, op._opname) else None


def _may_be_lazy(operand: Node) -> bool:
    """Only the dispatcher resolves a lazy sign. A gradient traced as plain may come conjugated."""
    fake = operand.meta.get("val")
    return isinstance(fake, Tensor) and (fake.is_complex() or fake.is_neg())
