# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The patterns in NumPy, with their gradients written out, on the memory of PyTorch's data."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmark import numpy_peers
from benchmark.arrays import Array, to_numpy
from benchmark.contender import Spelling
from benchmark.numpy_segments import Block, Segments, weigh
from benchmark.pattern_models import NEGATIVE_SLOPE, Problem, edges_of

# A result, and the function from its gradient to those of the inputs.
Pass = tuple[Array, Callable[[Array], tuple[Array, ...]]]


class _Ends(NamedTuple):
    target: Segments
    source: Segments


class _Graph(NamedTuple):
    # For terms that are whole rows, and for those with one number a head.
    by: _Ends
    scores_by: _Ends


def _slopes(x: Array) -> Array:
    """Of the leaky ReLU. `where` is several times as slow on random signs."""
    slopes: Array = np.maximum(x > 0, np.float32(NEGATIVE_SLOPE))
    return slopes


def _max(graph: _Graph, values: Array) -> Pass:
    rows, shape = graph.by.target, values.shape[1:]
    out = rows.per_row(shape, lambda b: values.take(b.edges, 0).max(0))

    def share(grad: Array, block: Block) -> Array:
        # As in PyTorch, the terms that tie get equal parts.
        hits = values.take(block.edges, 0) == out.take(block.rows, 0)
        shares: Array = hits * (grad.take(block.rows, 0) / hits.sum(0, np.float32))
        return shares

    return out, lambda grad: (rows.per_edge(shape, partial(share, grad)),)


def _gather_max(graph: _Graph, x: Array) -> Pass:
    ties = np.ones_like(x)

    def reduce(block: Block) -> Array:
        terms = x.take(block.others, 0)
        maxima: Array = terms.max(0)
        ties[block.rows] = (terms == maxima).sum(0, np.float32)
        return maxima

    out = graph.by.target.per_row(x.shape[1:], reduce)

    def collect(shares: Array, block: Block) -> Array:
        terms = shares.take(block.others, 0)
        terms *= out.take(block.others, 0) == x.take(block.rows, 0)
        sums: Array = terms.sum(0)
        return sums

    return out, lambda grad: (graph.by.source.per_row(x.shape[1:], partial(collect, grad / ties)),)


def _mean(graph: _Graph, values: Array) -> Pass:
    rows = graph.by.target
    counts = np.maximum(rows.degrees, 1).astype(np.float32)[:, None]
    return rows.sum(values) / counts, lambda grad: ((grad / counts).take(rows.index, 0),)


def _aggregate(graph: _Graph, x: Array, weights: Array) -> Pass:
    by = graph.by
    out = by.target.weighted_sum(x, weights)
    return out, lambda grad: (by.source.weighted_sum(grad, weights), by.target.dots(grad, x))


def _weighted_messages(graph: _Graph, x: Array, weights: Array) -> Pass:
    out, pull_back = _aggregate(graph, x, weights[:, 0])

    def with_column(grad: Array) -> tuple[Array, Array]:
        x_grad, weights_grad = pull_back(grad)
        return x_grad, weights_grad[:, None]

    return out, with_column


def _softmax(rows: Segments, logits: Array) -> Pass:
    def normalize(block: Block) -> Array:
        terms = logits.take(block.edges, 0)
        terms -= terms.max(0)
        np.exp(terms, out=terms)
        terms /= terms.sum(0)
        return terms

    out = rows.per_edge(logits.shape[1:], normalize)

    def pull_back(grad: Array) -> tuple[Array]:
        products = grad * out
        products -= out * rows.sum(products).take(rows.index, 0)
        return (products,)

    return out, pull_back


def _attend(graph: _Graph, values: Array, scores: Array) -> Pass:
    weights, to_scores = _softmax(graph.scores_by.target, scores)
    out, to_terms = _aggregate(graph, values, weights)

    def pull_back(grad: Array) -> tuple[Array, ...]:
        values_grad, weights_grad = to_terms(grad)
        return values_grad, *to_scores(weights_grad)

    return out, pull_back


def _gat(graph: _Graph, values: Array, of_source: Array, of_target: Array) -> Pass:
    by = graph.scores_by
    scores = of_source.take(by.source.index, 0) + of_target.take(by.target.index, 0)
    slopes = _slopes(scores)
    out, to_scores = _attend(graph, values, scores * slopes)

    def pull_back(grad: Array) -> tuple[Array, ...]:
        values_grad, scores_grad = to_scores(grad)
        scores_grad *= slopes
        return values_grad, by.source.sum(scores_grad), by.target.sum(scores_grad)

    return out, pull_back


def _gatv2(graph: _Graph, left: Array, right: Array, attention: Array) -> Pass:
    by = graph.by

    def add_ends(own: Array, other: Array, block: Block) -> Array:
        terms = other.take(block.others, 0)
        terms += own.take(block.rows, 0)
        return terms

    def score(block: Block) -> Array:
        hidden = add_ends(right, left, block)
        np.maximum(hidden, hidden * NEGATIVE_SLOPE, out=hidden)
        scores: Array = np.vecdot(hidden, attention)
        return scores

    out, to_scores = _attend(graph, left, by.target.per_edge(attention.shape[:1], score))

    def pull_back(grad: Array) -> tuple[Array, ...]:
        values_grad, scores_grad = to_scores(grad)

        def slope_sums(own: Array, other: Array, block: Block) -> Array:
            return weigh(scores_grad.take(block.edges, 0), _slopes(add_ends(own, other, block)))

        # A hidden value is its slope times left + right, so these give all three gradients.
        at_left = by.source.per_row(attention.shape, partial(slope_sums, left, right))
        at_right = by.target.per_row(attention.shape, partial(slope_sums, right, left))
        attention_grad = (at_left * left + at_right * right).sum(0)
        return values_grad + at_left * attention, at_right * attention, attention_grad

    return out, pull_back


def _dot_attention(graph: _Graph, queries: Array, keys: Array, values: Array) -> Pass:
    by, scale = graph.by, keys.shape[-1] ** -0.5
    out, to_scores = _attend(graph, values, by.target.dots(queries, keys) * scale)

    def pull_back(grad: Array) -> tuple[Array, ...]:
        values_grad, scores_grad = to_scores(grad)
        scores_grad *= scale
        queries_grad = by.target.weighted_sum(keys, scores_grad)
        return queries_grad, by.source.weighted_sum(queries, scores_grad), values_grad

    return out, pull_back


def _edge_dot(graph: _Graph, x: Array) -> Pass:
    by = graph.by
    out = by.target.dots(x, x)
    return out, lambda grad: (by.target.weighted_sum(x, grad) + by.source.weighted_sum(x, grad),)


def _bag(graph: _Graph, table: Array) -> Pass:
    return graph.by.target.gather_sum(table), lambda grad: (graph.by.source.gather_sum(grad),)


MODELS: dict[str, Callable[..., Pass]] = {
    "max": _max,
    "mean": _mean,
    "gather-max": _gather_max,
    "weighted-messages": _weighted_messages,
    "softmax": lambda graph, logits: _softmax(graph.by.target, logits),
    "gat": _gat,
    "gatv2": _gatv2,
    "dot-attention": _dot_attention,
    "edge-dot": _edge_dot,
    "bag": _bag,
}


def spelling(problem: Problem) -> Spelling:
    """Groups the edges outside the timed call, since idx too sorts the same indices only once."""
    p, edges = problem.pattern, edges_of(problem)
    source, target, out_grad = map(to_numpy, (edges.source, edges.target, problem.out_grad))
    inputs = [to_numpy(x.detach()) for x in problem.inputs]

    def group(width: int) -> _Ends:
        by_target = Segments(target, source, edges.rows, width)
        return _Ends(by_target, Segments(source, target, p.rows, width))

    model, graph = MODELS[p.op], _Graph(group(p.width), group(p.heads))

    def step() -> tuple[Array, ...]:
        out, pull_back = model(graph, *inputs)
        return out, *pull_back(out_grad)

    return numpy_peers.spelling("", lambda: step)
