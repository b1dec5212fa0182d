# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""How a compiled graph reaches idx: without Python, and with each index checked once."""

import sys
from pathlib import Path

import pytest
import torch
from torch.nn import functional as F

import idx
import idx.torch
from idx._native import TermKind
from idx._ops.terms import unflatten

from .support import assert_same, copy_to, data, indices, interpret, record_calls

pytestmark = pytest.mark.usefixtures("fresh_compiler")


def layers(x, source, target):
    for _ in range(3):
        x = torch.zeros_like(x).index_add(0, target, x[source]).sin()
    return x


@pytest.mark.quick_cases(dynamic=[True])
@pytest.mark.parametrize("dynamic", [False, True])
def test_no_python_of_ours_runs_in_a_graph(device, dynamic):
    def model(table, counts, ids, weights):
        offsets = torch.arange(0, 8, 2, device=ids.device)
        counts.index_add_(0, ids, weights.detach())
        bags = F.embedding_bag(ids, table, offsets, mode="sum", per_sample_weights=weights)
        return bags.sum() + F.embedding(ids, table, padding_idx=1).sin().sum()

    def draw(rows, count):
        return [data(rows, 16), data(rows).detach(), indices(rows, count), data(count)]

    compiled = torch.compile(model, backend="idx", dynamic=dynamic)
    package, ours = Path(idx.__file__).parent, set()
    for sizes in [(5, 9), (6, 11), (7, 13)][: 3 if dynamic else 1]:
        assert_same(compiled, model, draw(*sizes), device)

    def note(frame, event, _):
        if event == "call" and Path(frame.f_code.co_filename).is_relative_to(package):
            ours.add(Path(frame.f_code.co_filename).stem)

    inputs = copy_to(device, draw(8, 15) if dynamic else draw(5, 9))
    sys.setprofile(note)
    try:
        with torch.autograd.set_multithreading_enabled(False):
            compiled(*inputs).backward()
    finally:
        sys.setprofile(None)
    # The first stands ahead of the graph. The other checks the indices of Inductor's own loops.
    assert ours == {"tangents", *["negative_indices"] * (device == "cpu")}


def test_each_index_is_checked_once(monkeypatch, device):
    def count_checks(_name, arguments):
        terms = unflatten(*arguments[2:4])
        return sum(term.kind == TermKind.GATHER and not term.arguments[-1] for term in terms)

    counts = record_calls(monkeypatch, count_checks)
    inputs = [data(5, 16).detach(), indices(5, 9), indices(5, 9)]
    assert_same(interpret(layers)[0], layers, inputs, device)
    assert counts == [1, 0, 0]


def wraps_first(x, index):
    first = torch.zeros_like(x).index_put((index,), x[index], accumulate=True)
    return first.index_add(0, index.abs(), x.index_select(0, index))


def longer_first(x, index):
    return x.index_add(0, index - 3, x[index])[:4].index_add(0, index - 3, x[:4][index])


@pytest.mark.parametrize(("model", "bad"), [(wraps_first, -1), (longer_first, 4)])
def test_a_weaker_check_spares_no_other(device, model, bad):
    rewritten, _ = interpret(model)
    inputs = copy_to(device, [data(5, 16).detach(), torch.tensor([3, bad, 3])])
    with pytest.raises(IndexError):  # noqa: PT012 - a GPU raises at the wait.
        rewritten(*inputs)
        idx.synchronize()


@pytest.mark.gpu
def test_the_gradient_of_attention_vectors():
    def model(x, left, right):
        return (x * left).sum(-1), (x * right).sum(-1)

    shapes = [(169_343, 4, 32), (1, 4, 32), (1, 4, 32)]
    inputs = [data(*shape, dtype=torch.float32) for shape in shapes]
    assert_same(torch.compile(model, backend="idx"), model, inputs, "cuda", atol=0.05, rtol=1e-3)
    assert torch._inductor.config.triton.coalesce_tiling_analysis
