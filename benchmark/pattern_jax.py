# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The patterns as users write them in JAX, on the very memory that holds PyTorch's data."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from benchmark import jax_peers
from benchmark.contender import Spelling
from benchmark.jax_peers import Function
from benchmark.pattern_models import NEGATIVE_SLOPE, SOFTMAX_EPSILON, Problem, edges_of


class _Graph(NamedTuple):
    rows: int
    source: Array
    target: Array
    is_sorted: bool

    def reduce(self, segment_op: Function, values: Array) -> Array:
        return segment_op(values, self.target, self.rows, indices_are_sorted=self.is_sorted)


def _sum(graph: _Graph, values: Array) -> Array:
    return graph.reduce(jax.ops.segment_sum, values)


def _max(graph: _Graph, values: Array) -> Array:
    maxima = graph.reduce(jax.ops.segment_max, values)
    return jnp.where(jnp.isneginf(maxima), 0, maxima)


def _mean(graph: _Graph, values: Array) -> Array:
    return _sum(graph, values) / jnp.maximum(_sum(graph, jnp.ones_like(values[:, :1])), 1)


def _weighted_messages(graph: _Graph, x: Array, weights: Array) -> Array:
    return _sum(graph, x[graph.source] * weights)


def _softmax(graph: _Graph, logits: Array) -> Array:
    maxima = graph.reduce(jax.ops.segment_max, jax.lax.stop_gradient(logits))
    terms = jnp.exp(logits - maxima[graph.target])
    return terms / (_sum(graph, terms) + SOFTMAX_EPSILON)[graph.target]


def _attend(graph: _Graph, values: Array, scores: Array) -> Array:
    return _weighted_messages(graph, values, _softmax(graph, scores)[..., None])


def _gat(graph: _Graph, values: Array, of_source: Array, of_target: Array) -> Array:
    scores = of_source[graph.source] + of_target[graph.target]
    return _attend(graph, values, jax.nn.leaky_relu(scores, NEGATIVE_SLOPE))


def _gatv2(graph: _Graph, left: Array, right: Array, attention: Array) -> Array:
    hidden = jax.nn.leaky_relu(left[graph.source] + right[graph.target], NEGATIVE_SLOPE)
    return _attend(graph, left, (hidden * attention).sum(-1))


def _dot_attention(graph: _Graph, queries: Array, keys: Array, values: Array) -> Array:
    scores = (queries[graph.target] * keys[graph.source]).sum(-1) / keys.shape[-1] ** 0.5
    return _attend(graph, values, scores)


MODELS: dict[str, Function] = {
    "max": _max,
    "mean": _mean,
    "gather-max": lambda graph, x: _max(graph, x[graph.source]),
    "weighted-messages": _weighted_messages,
    "softmax": _softmax,
    "gat": _gat,
    "gatv2": _gatv2,
    "dot-attention": _dot_attention,
    "edge-dot": lambda graph, x: (x[graph.source] * x[graph.target]).sum(-1),
    "bag": lambda graph, table: _sum(graph, table[graph.source]),
}


def spelling(problem: Problem) -> Spelling:
    model, edges = MODELS[problem.pattern.op], edges_of(problem)

    # The indices are arguments, since XLA would fold constants into the program.
    def step(source: Array, target: Array, out_grad: Array, *inputs: Array) -> tuple[Array, ...]:
        graph = _Graph(edges.rows, source, target, edges.is_sorted)
        out, pull_back = jax.vjp(lambda *inputs: model(graph, *inputs), *inputs)
        return out, *pull_back(out_grad)

    tensors = [edges.source, edges.target, problem.out_grad, *(x.detach() for x in problem.inputs)]
    arguments = jax_peers.share(jax_peers.with_narrow_indices(tensors), x64=False)
    compiled = jax.jit(step)
    return jax_peers.spelling(lambda: lambda: compiled(*arguments))
