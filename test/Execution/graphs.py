# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Builds a function of several ops, and computes in NumPy what each op gives."""

from typing import NamedTuple

import numpy as np

import reference
from arrays import ELEMENTS

_NAMES = {np.dtype(dtype): name for name, dtype in ELEMENTS.items()}
_BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply}


class Node(NamedTuple):
    name: str
    type: str
    value: np.ndarray


def _clauses(axis=0, out_of_bounds="error", **flags):
    return f"axis({axis}) out_of_bounds({out_of_bounds}) {' '.join(flags)}"


class Graph:
    """With `dynamic`, every extent is. Each op rounds, as it would by itself."""

    def __init__(self, dynamic=False):
        self._dynamic, self._parameters, self._lines = dynamic, [], []
        self.arguments = []

    def _node(self, value):
        value = np.asarray(value)
        extents = ["?" if self._dynamic else str(extent) for extent in value.shape]
        type = f"tensor<{'x'.join([*extents, _NAMES[value.dtype]])}>"
        self._lines.append("")
        return Node(f"%v{len(self._lines)}", type, value)

    def input(self, value, writable=False):
        node = self._node(value)
        self._parameters.append(
            f"{node.name}: {node.type}" + writable * " {bufferization.writable = true}"
        )
        self.arguments.append(value)
        return node

    def _empty(self, value, like=None):
        """Dynamic extents come from `like`, or else from new arguments."""
        node = self._node(value)
        sizes = [f"{node.name}_{axis}" for axis in range(value.ndim * self._dynamic)]
        for axis, size in enumerate(sizes):
            if like:
                self._lines.append(f"{size}_axis = arith.constant {axis} : index")
                self._lines.append(f"{size} = tensor.dim {like.name}, {size}_axis : {like.type}")
            else:
                self._parameters.append(f"{size}: index")
                self.arguments.append(value.shape[axis])
        self._lines.append(f"{node.name} = tensor.empty({', '.join(sizes)}) : {node.type}")
        return node

    def _op(self, text, *values):
        nodes = [self._node(value) for value in values]
        self._lines.append(f"{', '.join(node.name for node in nodes)} = {text}")
        return nodes if len(nodes) > 1 else nodes[0]

    def gather(self, table, index, **clauses):
        value = reference.gather(table.value, [index.value], **clauses)
        dest = self._empty(value)
        return self._op(
            f"idx.gather {table.name}[{index.name}] into {dest.name} {_clauses(**clauses)}"
            f" : {table.type}[{index.type}] into {dest.type}",
            value,
        )

    def sort(self, index, rows):
        """Returns an `order` for a scatter into `rows` rows. Its value is not computed."""
        order = self._empty(np.empty((2, index.value.size), np.int32))
        return self._op(
            f"idx.sort_indices [{index.name}] over [{rows}] into {order.name}"
            f" : [{index.type}] into {order.type}",
            order.value,
        )

    def scatter(self, dest, index, updates, order=None, **clauses):
        """`dest` is a node, or a shape that stands for zeros."""
        if not isinstance(dest, Node):
            dest = self._empty(np.zeros(dest, updates.value.dtype))
            clauses["zero_init"] = True
        prepared = f"order({order.name} : {order.type})" if order else ""
        return self._op(
            f"idx.scatter_add {updates.name} into {dest.name}[{index.name}] {prepared}"
            f" {_clauses(**clauses)} : {updates.type} into {dest.type}[{index.type}]",
            reference.scatter_add(dest.value, [index.value], updates.value, **clauses),
        )

    def reduce(self, kind, shape, index, updates, **clauses):
        """Reduces into zeros."""
        dest = self._empty(np.zeros(shape, updates.value.dtype))
        return self._op(
            f"idx.scatter_reduce {kind} {updates.name} into {dest.name}[{index.name}] zero_init"
            f" {_clauses(**clauses)} : {updates.type} into {dest.type}[{index.type}]",
            reference.scatter_reduce(kind, dest.value, [index.value], updates.value, **clauses),
        )

    def sum_to(self, source, shape):
        dest = self._empty(reference.sum_to(source.value, shape))
        types = f"{source.type} into {dest.type}"
        return self._op(f"idx.sum_to {source.name} into {dest.name} : {types}", dest.value)

    def slice_grad(self, grad, shape, *slices):
        value = reference.strided_slice_grad(grad.value, shape, slices)
        dest = self._empty(value)
        bounds = ", ".join(f"{s.start}:{s.stop}:{s.step}".replace("None", "") for s in slices)
        return self._op(
            f"idx.strided_slice_grad {grad.name} into {dest.name}[{bounds}]"
            f" : {grad.type} into {dest.type}",
            value,
        )

    def select_grad(self, cond, grad, y_shape=None):
        x_grad = reference.select_grad(cond.value, grad.value, grad.value.shape)
        y_grad = reference.select_grad(~cond.value, grad.value, y_shape or grad.value.shape)
        x, y = self._empty(x_grad, grad), self._empty(y_grad, None if y_shape else grad)
        return self._op(
            f"idx.select_grad {cond.name}, {grad.name} x_grad({x.name} : {x.type})"
            f" y_grad({y.name} : {y.type}) : {cond.type}, {grad.type}",
            x_grad,
            y_grad,
        )

    def put_grad(self, grad, index):
        x_grad = reference.index_put_x_grad(grad.value, [index.value])
        value_grad = reference.gather(grad.value, [index.value])
        x, value = self._empty(x_grad), self._empty(value_grad)
        return self._op(
            f"idx.index_put_grad {grad.name}[{index.name}] x_grad({x.name} : {x.type})"
            f" value_grad({value.name} : {value.type}) : {grad.type}[{index.type}]",
            x_grad,
            value_grad,
        )

    def generic(self, body, value, inputs, dest=None):
        """`body` takes `%a` and `%b`. An input of a lower rank has the leading axes."""
        dest = dest or self._empty(value, inputs[0])
        loops = [f"d{axis}" for axis in range(value.ndim)]
        operands = [*inputs, dest]
        maps = [
            f"affine_map<({', '.join(loops)}) -> ({', '.join(loops[: node.value.ndim])})>"
            for node in operands
        ]
        names = [*"ab"[: len(inputs)], "old"]
        scalars = [f"%{n}: {_NAMES[o.value.dtype]}" for n, o in zip(names, operands, strict=True)]
        iterators = ", ".join(['"parallel"'] * value.ndim)
        return self._op(
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], "
            f"iterator_types = [{iterators}]}}"
            f" ins({', '.join(n.name for n in inputs)} : {', '.join(n.type for n in inputs)})"
            f" outs({dest.name} : {dest.type}) {{ ^bb0({', '.join(scalars)}): %r = {body}"
            f" linalg.yield %r : {_NAMES[value.dtype]} }} -> {dest.type}",
            value,
        )

    def binary(self, name, lhs, rhs, dest=None):
        spread = rhs.value.reshape(rhs.value.shape + (1,) * (lhs.value.ndim - rhs.value.ndim))
        element = _NAMES[lhs.value.dtype]
        body = f"arith.{name}{'i' if element.startswith('i') else 'f'} %a, %b : {element}"
        return self.generic(body, _BINARY[name](lhs.value, spread), [lhs, rhs], dest)

    def cast(self, node, element):
        value = node.value.astype(ELEMENTS[element])
        op = "extf" if value.itemsize > node.value.itemsize else "truncf"
        body = f"arith.{op} %a : {_NAMES[node.value.dtype]} to {element}"
        return self.generic(body, value, [node])

    def on_tensors(self, name, lhs, rhs):
        """An `arith` op with no `linalg` around it."""
        value = _BINARY[name](lhs.value, rhs.value)
        return self._op(f"arith.{name}f {lhs.name}, {rhs.name} : {lhs.type}", value)

    def source(self, results):
        names, types = (", ".join(parts) for parts in list(zip(*results, strict=True))[:2])
        body = "".join(f"  {line}\n" for line in self._lines if line)
        signature = f"@main({', '.join(self._parameters)}) -> ({types})"
        return f"func.func {signature} {{\n{body}  return {names} : {types}\n}}\n"
