# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The indexing patterns of real models, as users write them in plain PyTorch, and their data."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from benchmark.data import draw_indices
from benchmark.pattern_file import Pattern
from benchmark.workloads import Shape

NEGATIVE_SLOPE = 0.2
SOFTMAX_EPSILON = 1e-16


class Graph(NamedTuple):
    rows: int
    source: Tensor
    target: Tensor
    # Where each bag starts in `target`.
    offsets: Tensor


# Takes a graph, and then the inputs that get gradients.
Model = Callable[..., Tensor]


class Problem(NamedTuple):
    pattern: Pattern
    model: Model
    graph: Graph
    inputs: list[Tensor]
    out_grad: Tensor


class Edges(NamedTuple):
    # The number of targets.
    rows: int
    source: Tensor
    target: Tensor
    is_sorted: bool


def _reduce_rows(graph: Graph, values: Tensor, reduce: str) -> Tensor:
    index = graph.target.view(-1, *[1] * (values.ndim - 1)).expand_as(values)
    zeros = values.new_zeros(graph.rows, *values.shape[1:])
    return zeros.scatter_reduce(0, index, values, reduce, include_self=False)


def _add_rows(graph: Graph, values: Tensor) -> Tensor:
    return values.new_zeros(graph.rows, *values.shape[1:]).index_add(0, graph.target, values)


def _max(graph: Graph, values: Tensor) -> Tensor:
    return _reduce_rows(graph, values, "amax")


def _mean(graph: Graph, values: Tensor) -> Tensor:
    return _reduce_rows(graph, values, "mean")


def _gather_max(graph: Graph, x: Tensor) -> Tensor:
    return _max(graph, x[graph.source])


def _weighted_messages(graph: Graph, x: Tensor, weights: Tensor) -> Tensor:
    return _add_rows(graph, x[graph.source] * weights)


def softmax(graph: Graph, logits: Tensor) -> Tensor:
    terms = (logits - _max(graph, logits.detach())[graph.target]).exp()
    return terms / (_add_rows(graph, terms) + SOFTMAX_EPSILON)[graph.target]


def _attend(graph: Graph, values: Tensor, scores: Tensor) -> Tensor:
    return _weighted_messages(graph, values, softmax(graph, scores)[..., None])


def gat_scores(graph: Graph, of_source: Tensor, of_target: Tensor) -> Tensor:
    return functional.leaky_relu(of_source[graph.source] + of_target[graph.target], NEGATIVE_SLOPE)


def _gat(graph: Graph, values: Tensor, of_source: Tensor, of_target: Tensor) -> Tensor:
    return _attend(graph, values, gat_scores(graph, of_source, of_target))


def gatv2_scores(graph: Graph, left: Tensor, right: Tensor, attention: Tensor) -> Tensor:
    return (gat_scores(graph, left, right) * attention).sum(-1)


def _gatv2(graph: Graph, left: Tensor, right: Tensor, attention: Tensor) -> Tensor:
    return _attend(graph, left, gatv2_scores(graph, left, right, attention))


def _dot_attention(graph: Graph, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    scores = (queries[graph.target] * keys[graph.source]).sum(-1) / keys.shape[-1] ** 0.5
    return _attend(graph, values, scores)


def _edge_dot(graph: Graph, x: Tensor) -> Tensor:
    return (x[graph.source] * x[graph.target]).sum(-1)


def _bag(graph: Graph, table: Tensor) -> Tensor:
    return functional.embedding_bag(graph.target, table, graph.offsets, mode="sum")


def _look_up(p: Pattern) -> tuple[Model, list[Shape]]:
    nodes, edges = (p.rows, p.width), (p.edges, p.width)
    heads = (p.rows, p.heads, p.width // p.heads)
    models: dict[str, tuple[Model, list[Shape]]] = {
        "max": (_max, [edges]),
        "mean": (_mean, [edges]),
        "gather-max": (_gather_max, [nodes]),
        "weighted-messages": (_weighted_messages, [nodes, (p.edges, 1)]),
        "softmax": (softmax, [edges]),
        "gat": (_gat, [heads, heads[:2], heads[:2]]),
        "gatv2": (_gatv2, [heads, heads, heads[1:]]),
        "dot-attention": (_dot_attention, [heads] * 3),
        "edge-dot": (_edge_dot, [nodes]),
        "bag": (_bag, [nodes]),
    }
    return models[p.op]


def draw(p: Pattern, device: str) -> Problem:
    """Seeded afresh, so that a pattern's data does not depend on the filter."""
    model, shapes = _look_up(p)
    torch.manual_seed(0)
    with torch.device(device):
        source = draw_indices("uniform", p.edges, p.rows)
        target = draw_indices(p.distribution, p.edges, p.rows)
        offsets = functional.pad(draw_indices("sorted", p.bags - 1, p.edges), (1, 0))
        inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    graph = Graph(p.rows, source, target, offsets)
    with torch.no_grad():
        return Problem(p, model, graph, inputs, torch.randn_like(model(graph, *inputs)))


def edges_of(problem: Problem) -> Edges:
    """For a peer without `embedding_bag`, each id is an edge from the table to its bag."""
    p, graph = problem.pattern, problem.graph
    if p.op != "bag":
        return Edges(p.rows, graph.source, graph.target, p.distribution == "sorted")
    bags = torch.searchsorted(graph.offsets, torch.arange(p.edges), right=True) - 1
    return Edges(p.bags, graph.target, bags, True)
