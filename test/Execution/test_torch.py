# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch tensors on "cuda": its streams, its allocator and its graphs."""

import gc

import numpy as np
import pytest

import idx
from arrays import assert_all_same, data, ids, indices, noise, rng
from cases import gather, scatter_add
from samples import KERNELS
from sources import DYNAMIC, MEMREF, STATIC, arguments
from strategies import REPRODUCIBLE, forcing, planned

pytestmark = pytest.mark.targets("cuda")


@pytest.fixture
def torch(runner):
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return module


@pytest.fixture
def upload(torch):
    def convert(value):
        return torch.from_numpy(value.copy()).cuda() if isinstance(value, np.ndarray) else value

    return lambda values: [convert(value) for value in values]


def download(results):
    return [one.cpu().numpy() for one in (results if isinstance(results, tuple) else [results])]


@pytest.mark.parametrize("kernel", KERNELS)
def test_results_are_tensors_and_nothing_leaks(runner, torch, upload, kernel):
    case = KERNELS[kernel](11, 16, "f32")
    values = upload(arguments(case, STATIC, case.operands))
    gc.collect()  # Tensors of earlier tests must not be freed in between.
    before = torch.cuda.memory_allocated()
    results = runner.program(case)(*values)
    assert torch.cuda.memory_allocated() > before
    assert_all_same(download(results), case.expected())
    del results
    assert torch.cuda.memory_allocated() == before


@pytest.mark.parametrize("count", [0, 9])
def test_strided_bf16_tensors(runner, torch, count):
    table = torch.randn(40, 17, device="cuda").bfloat16()[1::2, 1:].T
    index = torch.randint(-16, 16, (count,), device="cuda")
    program = runner.program(gather(data((16, 20), "bf16"), ids([0])), DYNAMIC)
    assert torch.equal(program(table, index, count, 20), table[index])


def test_memrefs_are_written_in_place(runner, upload):
    case = KERNELS["scatter"](11, 16, "f32")
    values = upload(case.operands)
    assert runner.program(case, MEMREF)(*values) is None
    assert_all_same(download(values[-1]), case.expected())


def test_a_result_may_be_a_view_of_an_argument(runner, torch):
    program = runner.compile("""
      func.func @main(%dest: tensor<4xf32> {bufferization.writable = true},
                      %ids: tensor<2xi64>, %values: tensor<2xf32>) -> tensor<4xf32> {
        %sums = idx.scatter_add %values into %dest[%ids]
            : tensor<2xf32> into tensor<4xf32>[tensor<2xi64>]
        return %sums : tensor<4xf32>
      }""")
    dest = torch.zeros(9, device="cuda")[1::2]
    result = program(dest, torch.tensor([3, 3]).cuda(), torch.ones(2).cuda())
    assert result.data_ptr() == dest.data_ptr()
    assert result.tolist() == [0, 0, 0, 2]


def test_results_of_one_size_keep_their_own_forms(runner, torch):
    program = runner.compile("""
      func.func @main(%x: tensor<4x3xf32>, %y: tensor<9xf64>, %ids: tensor<2xi64>,
                      %more: tensor<3xi64>) -> (tensor<2x3xf32>, tensor<3xf64>) {
        %0 = tensor.empty() : tensor<2x3xf32>
        %1 = tensor.empty() : tensor<3xf64>
        %rows = idx.gather %x[%ids] into %0 : tensor<4x3xf32>[tensor<2xi64>] into tensor<2x3xf32>
        %items = idx.gather %y[%more] into %1 : tensor<9xf64>[tensor<3xi64>] into tensor<3xf64>
        return %rows, %items : tensor<2x3xf32>, tensor<3xf64>
      }""")
    x, y = torch.randn(4, 3).cuda(), torch.randn(9).double().cuda()
    index, more = torch.tensor([3, 0]).cuda(), torch.tensor([8, 1, 1]).cuda()
    torch.testing.assert_close(program(x, y, index, more), (x[index], y[more]), rtol=0, atol=0)


def test_tensors_and_host_arrays_do_not_mix(runner, torch, upload):
    case = gather(data((5, 4)), ids([0, 1]))
    table, index = upload(case.inputs)
    for stranger in [case.inputs[1], index.cpu()]:
        with pytest.raises(ValueError, match="argument #1 must be on cuda:0"):
            runner.program(case)(table, stranger)


def test_running_out_of_memory(runner, torch, upload):
    case = gather(data((5, 4)), ids([0, 1]))
    table, index = upload(case.inputs)
    program = runner.program(case, DYNAMIC)
    with pytest.raises(torch.OutOfMemoryError):
        program(table, index[:1].expand(2**40), 2**40, 4)
    assert_all_same(download(program(table, index, 2, 4)), case.expected())


def test_a_bad_index_waits_for_synchronize(runner, upload):
    case = gather(data((5, 4)), ids([0, 7]))
    result = runner.program(case)(*upload(case.inputs))
    with pytest.raises(IndexError, match="index 7 "):
        idx.synchronize()
    idx.synchronize()
    assert_all_same(download(result), case.expected())


def test_a_side_stream(runner, torch, upload):
    case = scatter_add((50, 16), indices((3000,), 50), data((3000, 16)))
    program, (updates, index) = runner.program(case), upload(case.inputs)
    late, busy = torch.zeros_like(updates), torch.zeros(4096, 4096, device="cuda")
    program(late, index)  # Loading the kernels may wait for the whole device.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # On any other stream, the call would overtake the copy.
        for _ in range(20):
            busy = busy @ busy
        late.copy_(updates)
        result = program(late, index)
    idx.synchronize()
    assert_all_same(download(result), case.expected())


# For each strategy, a destination and a number of indices along its axis 1.
REPEATED = {
    "sorted": ((1, 3000, 64), 40_000),
    "staged": ((512, 700, 1), 4096),
    "binned": ((1, 10_000, 1), 2_000_000),
    "scan": ((1, 400, 256), 20_000),
    "replicated": ((1, 20, 100), 100_000),
}


@pytest.mark.parametrize("strategy", REPRODUCIBLE)
def test_100_runs_give_the_same_bits(runner, torch, upload, strategy):
    (outer, rows, inner), count = REPEATED[strategy]
    index = (rng.zipf(1.2, count) - 1) % rows
    case = scatter_add((outer, rows, inner), index, noise((outer, count, inner)), axis=1)
    assert planned(runner, case, MEMREF, forcing(strategy)) == [strategy]
    program, values = runner.program(case, MEMREF, forcing(strategy)), upload(case.operands)
    program(*values)
    first = values[-1]
    np.testing.assert_allclose(first.cpu().numpy(), case.expected()[0], rtol=1e-4, atol=1e-2)

    def shifted(tensor, offset):
        return tensor.new_empty(tensor.numel() + offset)[offset:].view(tensor.shape).copy_(tensor)

    other, busy = torch.cuda.Stream(), torch.zeros(2048, 2048, device="cuda")
    torch.cuda.synchronize()
    for run in range(100):
        moved = [shifted(value, (run >> 2 * n) % 4) for n, value in enumerate(values)]
        moved[-1].fill_(np.nan)
        with torch.cuda.stream(other):
            for _ in range(run % 3):
                busy @ busy
        program(*moved)
        assert torch.equal(moved[-1].view(torch.int32), first.view(torch.int32)), f"run {run}"
    idx.synchronize()


def test_the_scratch_query_takes_tensors(runner, torch, upload):
    case = scatter_add(data((50, 16)), indices((70_000,), 50), data((70_000, 16)))
    program, values = runner.program(case, MEMREF), upload(case.operands)
    assert program.scratch_bytes(*values) == program.scratch_bytes(*case.operands) > 0


def capture(torch, program, values):
    program(*values)
    idx.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = program(*values)
    return graph, results


@pytest.mark.parametrize("kernel", KERNELS)
def test_graph_capture(runner, torch, upload, kernel):
    case = KERNELS[kernel](300, 16, "f32")
    values = upload(arguments(case, STATIC, case.operands))
    graph, results = capture(torch, runner.program(case), values)
    for _ in range(2):
        for operand, value in zip(case.operands, values, strict=False):
            operand[...] = np.roll(operand, 1)
            value.copy_(torch.from_numpy(operand))
        graph.replay()
        assert_all_same(download(results), case.expected())


def test_a_replay_reports_a_bad_index(runner, torch, upload):
    case = gather(data((5, 4)), ids([0, 1]))
    values = upload(case.inputs)
    graph, _results = capture(torch, runner.program(case), values)
    values[1][0] = 7
    graph.replay()
    with pytest.raises(IndexError, match="index 7 "):
        idx.synchronize()
