# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The patterns that are sparse products, with the graph put in CSR form outside the timed call."""

from functools import partial

import torch
from torch import Tensor

from benchmark.csr import Structure, dots, gather_sum, multiply, weighted_sum
from benchmark.pattern_models import (
    Graph,
    Model,
    Problem,
    edges_of,
    gat_scores,
    gatv2_scores,
    softmax,
)


def _attend(csr: Structure, graph: Graph, values: Tensor, scores: Tensor) -> Tensor:
    weights = softmax(graph, scores).flatten()
    return weighted_sum(csr, values.flatten(0, 1), weights).view_as(values)


def _gat(csr: Structure, graph: Graph, values: Tensor, *of_ends: Tensor) -> Tensor:
    return _attend(csr, graph, values, gat_scores(graph, *of_ends))


def _gatv2(csr: Structure, graph: Graph, left: Tensor, right: Tensor, attention: Tensor) -> Tensor:
    return _attend(csr, graph, left, gatv2_scores(graph, left, right, attention))


def _dot_attention(
    csr: Structure, graph: Graph, queries: Tensor, keys: Tensor, values: Tensor
) -> Tensor:
    _, heads, width = keys.shape
    scores = dots(csr, queries.flatten(0, 1), keys.flatten(0, 1)).view(-1, heads)
    return _attend(csr, graph, values, scores / width**0.5)


# Each takes a structure before a model's arguments. `amax` gives a tie's gradient to one term.
MODELS: dict[str, Model] = {
    "max": lambda csr, _, values: multiply(csr.ones, values, "amax"),
    "mean": lambda csr, _, values: multiply(csr.ones, values, "mean"),
    "gather-max": lambda csr, _, x: multiply(csr.ones, x, "amax"),
    "weighted-messages": lambda csr, _, x, weights: weighted_sum(csr, x, weights.flatten()),
    "gat": _gat,
    "gatv2": _gatv2,
    "dot-attention": _dot_attention,
    "edge-dot": lambda csr, _, x: dots(csr, x, x),
    "bag": lambda csr, _, table: gather_sum(csr, table),
}


def _structure(problem: Problem) -> Structure:
    p, edges = problem.pattern, edges_of(problem)
    if p.op in ("max", "mean"):
        return Structure(edges.target, torch.arange(p.edges), (p.rows, p.edges))
    # Each head of a node is a row of its own, so that one product serves all heads.
    target, source = (
        (index[:, None] * p.heads + torch.arange(p.heads)).flatten()
        for index in (edges.target, edges.source)
    )
    return Structure(target, source, (edges.rows * p.heads, p.rows * p.heads))


def model(problem: Problem) -> Model | None:
    function = MODELS.get(problem.pattern.op)
    return partial(function, _structure(problem)) if function else None
