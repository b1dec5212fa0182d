# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times patterns that `backend="idx"` hands over whole, beside plain `torch.compile`.

python -m benchmark.python_api --only fusion
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

import idx
import idx.torch
from benchmark import timing
from benchmark.contender import synchronize


class _Pattern(NamedTuple):
    name: str
    model: Callable[..., Tensor]
    # If the first requires a gradient, then only the backward pass is timed.
    inputs: list[Tensor]


def _messages(x: Tensor, source: Tensor, target: Tensor, weight: Tensor, norm: Tensor) -> Tensor:
    messages = (x[source] - x[target]).relu() * weight / norm
    return torch.zeros_like(x).index_add(0, target, messages)


def _weigh(x: Tensor, source: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    return torch.zeros_like(x).index_add(0, target, x[source] * weight)


def _scale_and_add(table: Tensor, ids: Tensor, scale: Tensor, residual: Tensor) -> Tensor:
    return table[ids] * scale + residual


def _embed(words: Tensor, tokens: Tensor, places: Tensor, positions: Tensor) -> Tensor:
    return functional.embedding(tokens, words) + functional.embedding(positions, places)


def _rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    half = x.shape[-1] // 2
    return x * cos + torch.cat([-x[..., half:], x[..., :half]], -1) * sin


def _tied_gradient(logits_grad: Tensor, hidden: Tensor, tokens: Tensor, grad: Tensor) -> Tensor:
    """The backward pass of a tied and scaled embedding, with a matmul too short to dominate."""
    dense = logits_grad @ hidden
    return dense + torch.zeros_like(dense).index_add(0, tokens, grad * 32.0)


def _make_patterns(device: str, is_small: bool) -> Iterator[_Pattern]:
    def floats(*shape: int, dtype: torch.dtype = torch.bfloat16) -> Tensor:
        return torch.randn(shape, dtype=dtype, device=device)

    def ids(rows: int, *shape: int) -> Tensor:
        return torch.randint(rows, shape, device=device)

    nodes, edges = (30, 300) if is_small else (250_000, 4_000_000)
    words, batch, length, width = (64, 2, 8, 16) if is_small else (131_072, 32, 2048, 2048)
    if device == "cpu" and not is_small:
        nodes, edges, words, batch = nodes // 16, edges // 16, words // 16, batch // 16
    tokens = batch * length

    x, weight, norm = (
        floats(*shape, dtype=torch.float32) for shape in [(nodes, 128), (edges, 1), (edges, 1)]
    )
    yield _Pattern("messages, f32", _messages, [x, *ids(nodes, 2, edges), weight, norm.abs() + 1])
    operands = [x, ids(nodes, edges), ids(nodes, edges).sort().values, weight]
    yield _Pattern("sorted messages, f32", _weigh, operands)
    table = floats(words, width)
    operands = [table, ids(words, tokens), floats(tokens, 1), floats(tokens, width)]
    yield _Pattern("gather * scale + add", _scale_and_add, operands)
    positions = torch.arange(length, device=device)
    operands = [table, ids(words, batch, length), floats(length, width), positions]
    yield _Pattern("embedding + positions", _embed, operands)
    heads = floats(batch, 16, length, 128).requires_grad_()
    yield _Pattern("rope backward", _rope, [heads, floats(length, 128), floats(length, 128)])
    for rows_per_index in (4, 16):
        count = words // rows_per_index
        operands = [floats(words, 16), floats(16, width), ids(words, count), floats(count, width)]
        yield _Pattern(f"tied, {rows_per_index} rows an index", _tied_gradient, operands)


def _prepare(model: Callable[..., Tensor], inputs: list[Tensor]) -> Callable[[], Tensor]:
    if not inputs[0].requires_grad:
        return functools.partial(model, *inputs)
    result, seed = model(*inputs), inputs[0].detach()
    return lambda: torch.autograd.grad(result, inputs[0], seed, retain_graph=True)[0]


def _time_pattern(pattern: _Pattern, device: str) -> str:
    name, model, inputs = pattern
    expected = _prepare(model, [x.float() if x.is_floating_point() else x for x in inputs])()
    report = idx.torch.explain(model, *inputs)
    operators = sorted({decision.replacement or "" for decision in report.replaced})

    def measure(backend: str) -> float:
        torch.compiler.reset()
        compiled: Any = torch.compile(model, backend=backend, dynamic=False)
        call = _prepare(compiled, inputs)
        if not (call() - expected).norm() <= 1e-2 * expected.norm():
            raise AssertionError(f"the backend '{backend}' gets '{name}' wrong")
        return timing.microseconds(call, lambda _: synchronize(device))

    own, peer = measure("idx"), measure("inductor")
    idx.synchronize()
    return (
        f"{name:24} idx {own:8.1f} µs, torch.compile {peer:8.1f} µs, ratio {peer / own:.2f}"
        f" ({', '.join(operators) or 'left to Inductor'})"
    )


def time_patterns(device: str, is_small: bool) -> Iterator[str]:
    torch.manual_seed(0)
    for pattern in _make_patterns(device, is_small):
        yield _time_pattern(pattern, device)
