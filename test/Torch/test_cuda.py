# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What only a GPU shows: graph capture, streams, memory and the order of additions."""

import copy
import gc
import subprocess
import sys
from functools import partial

import pytest
import torch
from torch._dynamo.utils import counters
from torch._inductor.utils import run_and_get_code

import idx
import idx.torch as ops

from .support import assert_same, load_example, record_calls
from .test_masks import each_form, either_way, get_inputs, put_with_pytorch

pytestmark = pytest.mark.gpu

# Enough wide rows for idx to sort, which takes scratch.
ROWS, COUNT, WIDTH = 500, 60_000, 32


def whole_numbers():
    """An index and updates whose sum is exact in any order."""
    index = torch.randint(ROWS, (COUNT,), device="cuda")
    return index, torch.randint(-4, 5, (COUNT, WIDTH), device="cuda").float()


def expected_sum(index, updates):
    return updates.new_zeros(ROWS, WIDTH).index_add(0, index, updates)


def test_graph_capture():
    def step(index, updates):
        updates = updates.detach().requires_grad_()
        sums = ops.scatter_add((ROWS, WIDTH), index, updates)
        rows = ops.gather(sums, index, order=ops.sort_indices(index, sums.shape))
        (gradient,) = torch.autograd.grad(rows, updates, updates.detach())
        return rows.detach(), gradient

    index, updates = whole_numbers()
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step(index, updates)  # Compiles the kernels.
    torch.cuda.synchronize()

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        rows, gradient = step(index, updates)
    for _ in range(2):
        for captured, fresh in zip((index, updates), whole_numbers(), strict=True):
            captured.copy_(fresh)
        graph.replay()
        expected = expected_sum(index, updates)[index]
        assert torch.equal(rows, expected)
        assert torch.equal(gradient, expected)


def put_and_differentiate(put, x, value, *indices):
    x, value = x.detach().requires_grad_(), value.detach().requires_grad_()
    result = put(x, indices, value)
    return result.detach(), *torch.autograd.grad(result, (x, value), x.detach())


def change_inputs(inputs):
    """Gives new data and moves the masks, whose counts stay."""
    for tensor in inputs:
        tensor.copy_(tensor.flip(tuple(range(tensor.ndim))))


@each_form
@either_way
def test_capture_of_a_masked_put(name, accumulate):
    def step():
        return put_and_differentiate(partial(ops.index_put, accumulate=accumulate), *inputs)

    inputs = [x.detach().cuda() for x in get_inputs(name)]
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step()  # Compiles the kernels.
    torch.cuda.synchronize()

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        captured = step()
    change_inputs(inputs)
    graph.replay()
    reference = partial(put_with_pytorch, accumulate=accumulate)
    torch.testing.assert_close(captured, put_and_differentiate(reference, *inputs))
    idx.synchronize()


@pytest.mark.usefixtures("fresh_compiler")
@pytest.mark.parametrize("name", ["row", "one-each", "then-integers", "two"])
def test_masked_put_under_reduce_overhead(name):
    def model(x, value, *indices):
        return ops.index_put(x, indices, value, accumulate=True)

    def reference(x, value, *indices):
        return put_with_pytorch(x, indices, value, accumulate=True)

    skips = counters["inductor"]["cudagraph_skips"]
    compiled = torch.compile(model, backend="idx", mode="reduce-overhead", fullgraph=True)
    for _ in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        assert_same(compiled, reference, get_inputs(name), "cuda")
    assert counters["inductor"]["cudagraph_skips"] == skips


def test_side_stream():
    index, updates = whole_numbers()
    late = torch.zeros_like(updates)
    ops.scatter_add((ROWS, WIDTH), index, late)  # Compiles the kernels.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # On any other stream, the sum would run during this pause and find zeros.
        torch.cuda._sleep(200_000_000)
        late.copy_(updates)
        sums = ops.scatter_add((ROWS, WIDTH), index, late)
    torch.cuda.synchronize()
    assert torch.equal(sums, expected_sum(index, updates))


def test_scratch_comes_from_pytorch_and_goes_back():
    def requested(which):
        return torch.cuda.memory_stats()[f"requested_bytes.all.{which}"]

    index, updates = whole_numbers()
    ops.scatter_add((ROWS, WIDTH), index, updates)
    gc.collect()  # Or the tensors of earlier tests could be freed while this one counts.
    torch.cuda.reset_peak_memory_stats()
    before = requested("current")
    sums = ops.scatter_add((ROWS, WIDTH), index, updates)
    assert requested("peak") - before >= sums.nbytes + 8 * COUNT
    del sums
    assert requested("current") == before


def test_same_bits_from_run_to_run():
    index = torch.randint(ROWS, (COUNT,), device="cuda")
    grad = torch.randn(COUNT, WIDTH, device="cuda")
    weight = torch.zeros(ROWS, WIDTH, device="cuda", requires_grad=True)
    first, *others = (
        torch.autograd.grad(ops.embedding(index, weight), weight, grad)[0] for _ in range(5)
    )
    torch.testing.assert_close(first, expected_sum(index, grad), atol=1e-3, rtol=1e-4)
    assert all(torch.equal(first, other) for other in others)


def train(model, steps, **compile_options):
    """Returns the losses and the parameters of a copy of `model` after some steps."""
    example = load_example("graph_network")
    graph = example.make_graph(ROWS, COUNT, WIDTH, "cuda")
    model = copy.deepcopy(model)
    run = torch.compile(model, **compile_options) if compile_options else model
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    losses = []
    for _ in range(steps):
        torch.compiler.cudagraph_mark_step_begin()
        losses.append(example.train_step(run, optimizer, graph).item())
    idx.synchronize()
    return losses, model.state_dict()


def graph_network():
    return load_example("graph_network").GraphNetwork(WIDTH, hidden=WIDTH).cuda()


@pytest.mark.usefixtures("fresh_compiler")
def test_training_gives_the_same_bits():
    model = graph_network()
    first, second = (train(model, 3, backend="idx") for _ in range(2))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    torch.testing.assert_close(first, train(model, 3), atol=1e-4, rtol=1e-4)


@pytest.mark.usefixtures("fresh_compiler")
def test_reduce_overhead(monkeypatch):
    model, steps = graph_network(), 6
    calls = record_calls(monkeypatch)
    trained = train(model, steps, backend="idx", mode="reduce-overhead")
    torch.testing.assert_close(trained, train(model, steps), atol=1e-4, rtol=1e-4)
    # A step has six of these calls, and a replay makes none.
    assert 0 < calls.count("fused_scatter_add") <= 6 * 3


def test_refusing_negative_indices_costs_no_pass(fresh_compiler):
    def model(x, index):
        return x.index_select(0, index // 2).sin(), x.roll(1, 0)

    index, x = whole_numbers()
    ours, inductors = (
        run_and_get_code(torch.compile(model, backend=backend), x, index)[1][0]
        for backend in ("idx", "inductor")
    )
    for mark in ("empty_strided_cuda(", ".run(", "index out of bounds"):
        assert 0 < ours.count(mark) <= inductors.count(mark)


def test_inductors_kernel_refuses_a_negative_index():
    """In a process of its own, since the kernel asserts, as eager's does."""
    script = """if True:
        import idx.torch, torch
        select = torch.compile(lambda x, index: x.index_select(0, index), backend="idx")
        x = torch.arange(4.0, device="cuda")
        for last in (3, -1):
            print(select(x, torch.tensor([0, last], device="cuda")).tolist(), flush=True)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[0.0, 3.0]\n"
    assert "index out of bounds" in done.stderr
