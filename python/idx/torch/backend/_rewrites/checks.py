# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Has a graph check each index once. A fused gather's check is a launch of its own."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch.fx import Graph, Node

from idx._native import TermKind
from idx._ops.terms import flatten, unflatten
from idx.torch._ops.library import Operator
from idx.torch._ops.shapes import Shape
from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.graph import always_equal, are_equal, arguments, value


class _Check(NamedTuple):
    indices: Sequence[Node]
    # Those of the axes that they address.
    extents: Shape
    wrap: bool

    def covers(self, other: "_Check") -> bool:
        return (
            (other.wrap or not self.wrap)
            and always_equal(self.extents, other.extents)
            and are_equal(self.indices, other.indices)
        )


def drop_repeated_checks(graph: Graph) -> None:
    """The graph must have no dead code, whose checks would never run."""
    calls = [(node, arguments(node)) for node in filter(_is_run_by_idx, graph.nodes)]
    checks = [check for node, given in calls for check in _find_scatters_check(node, given)]
    for node, given in calls:
        if "codes" in given:
            node.update_arg(list(given).index("codes"), _drop_checks(given, checks))


def _is_run_by_idx(node: Node) -> bool:
    is_ours = isinstance(node.target, Operator) and node.target.namespace == "idx"
    # Inductor drops a call of whose result only the shape is read.
    return is_ours and any(traffic.readers(node))


def _find_scatters_check(node: Node, given: dict[str, Any]) -> Iterator[_Check]:
    if {"dest", "wrap"} <= given.keys() and given.get("out_of_bounds", "error") == "error":
        table = node.meta["val"] if given["dest"] is None else value(given["dest"])
        if isinstance(table, torch.Tensor) and not given.get("axes"):
            extents = table.shape[given["axis"] :][: len(given["index"])]
            yield _Check(given["index"], extents, given["wrap"])


def _drop_checks(given: dict[str, Any], checks: list[_Check]) -> list[int]:
    """Returns the codes without the checks that are among `checks`, and adds the others there."""
    terms, inputs = [], iter(given["inputs"])
    for term in unflatten(given["codes"], given["reals"]):
        if term.kind in (TermKind.READ, TermKind.SLICE_GRAD):
            next(inputs)
        elif term.kind == TermKind.GATHER:
            count, axis, batch_dims, wrap, drops = term.arguments
            table, *indices = islice(inputs, count + 1)
            check = _Check(indices, value(table).shape[axis:][:count], wrap)
            if any(earlier.covers(check) for earlier in checks):
                drops = True
            elif not drops:
                checks.append(check)
            term = term._replace(arguments=(count, axis, batch_dims, wrap, int(drops)))
        terms.append(term)
    return flatten(terms)[0]
