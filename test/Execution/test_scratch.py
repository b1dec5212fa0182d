# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The scratch that a call holds, and the query for it."""

import re

import numpy as np
import pytest

import capi
from arrays import ELEMENTS, data, ids, indices, poison
from cases import gather, scatter_add, sort_indices
from graphs import Graph
from samples import KERNELS
from sources import DYNAMIC, MEMREF, STATIC, STRIDED, arguments, source
from strategies import STRATEGIES, forcing, small_scatter

pytestmark = pytest.mark.targets("cuda-sim", "cuda")


COUNTED = {name: (lambda name=name: small_scatter(name), forcing(name)) for name in STRATEGIES} | {
    "sort": (lambda: sort_indices(indices((700,), 50), (50,)), ""),
    "sums": (lambda: KERNELS["select-grad-sums"](3000, 8, "f32"), ""),
    "mask": (lambda: KERNELS["put-grad-mask"](3000, 8, "f32"), ""),
}


@pytest.mark.targets("cuda-sim")
@pytest.mark.parametrize("name", COUNTED)
def test_the_query_is_the_peak_and_allocates_nothing(runner, name):
    make, options = COUNTED[name]
    case, counter = make(), capi.CountingAllocator()
    program = runner.program(case, MEMREF, options)
    operands = [operand.copy() for operand in case.operands]
    text = source(case, MEMREF)
    with capi.Function(text, runner.target, options, counter.allocator) as function:
        size = function.scratch_bytes(operands)
        assert counter.peak == 0
        assert operands[-1].tobytes() == case.operands[-1].tobytes()
        function.call(operands)
        function.synchronize()
        assert size == counter.peak == program.scratch_bytes(*operands)
        assert not counter.blocks


@pytest.mark.targets("cuda-sim")
@pytest.mark.quick_cases(source_of_updates=["weighted gather"], width=[1])
@pytest.mark.parametrize(
    ("element", "width", "source_of_updates"),
    [
        ("f32", 1, "input"),
        ("f64", 1, "input"),
        ("f64", 2, "input"),
        ("f32", 2, "gather"),
        ("f32", 2, "weighted gather"),
        ("f64", 2, "weighted gather"),
    ],
)
def test_the_plan_adds_up_what_is_allocated(runner, element, width, source_of_updates):
    g, count = Graph(), 2**21
    if source_of_updates == "input":
        updates = g.input(data((count, width), element))
    else:
        updates = g.gather(g.input(data((20, width), element)), g.input(indices((count,), 20)))
    if source_of_updates == "weighted gather":
        updates = g.binary("mul", updates, g.input(data((count,), element)))
    sums = g.scatter((30, width), g.input(indices((count,), 30)), updates)
    program = runner.compile(g.source([sums]), forcing("sorted", "print-plan"))
    planned = re.search(r"strategy = sorted.*scratch = (\d+)B", program.diagnostics)[1]
    buffers = re.findall(
        r"gpu\.alloc +\(%c(\d+)\w*\) : memref<\?x[if](\d+)>",
        dict(program.stages)["convert-idx-to-gpu"],
    )
    assert int(planned) == sum(int(size) * int(bits) // 8 for size, bits in buffers)


def test_results_are_not_scratch(runner):
    case = gather(data((5, 4)), ids([0, 1]))
    assert runner.program(case).scratch_bytes(*case.inputs) == 0
    case, options = small_scatter("sorted"), forcing("sorted")
    returned = runner.program(case, STATIC, options).scratch_bytes(*case.inputs)
    operands = [operand.copy() for operand in case.operands]
    assert returned == runner.program(case, MEMREF, options).scratch_bytes(*operands) > 0


@pytest.mark.quick_cases(element=["f32"])
@pytest.mark.covering("element", "relaxed")
@pytest.mark.parametrize("relaxed", [False, True])
@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_scratch_is_proportional_to_the_problem(runner, element, relaxed):
    small = scatter_add((1, 1, 1), ids([0]), data((1, 1, 1), element), axis=1, relaxed=relaxed)
    program = runner.program(small, DYNAMIC)
    for outer, inner in [(1, 1), (1, 3), (1, 8), (1, 100), (1, 4096), (8192, 1)]:
        for count in [4**power for power in range(3, 13)]:
            for rows in [max(count * 8 >> shift, 1) for shift in range(16)]:
                # The query reads nothing, so these take no memory.
                updates = poison((outer, count, inner), ELEMENTS[element])
                size = program.scratch_bytes(updates, poison(count, np.int64), outer, rows, inner)
                limit = 32 * count + 16 * rows + updates.nbytes // 10 + (8 << 20)
                assert size <= limit, f"{updates.shape} into {rows} rows"


def test_the_query_checks_its_arguments(runner):
    case = small_scatter("sorted")
    program = runner.program(case, STRIDED, forcing("sorted"))
    updates, index, dest = arguments(case, STRIDED, [one.copy() for one in case.operands])
    with pytest.raises(TypeError, match="takes 3 arguments"):
        program.scratch_bytes(updates, index)
    with pytest.raises(TypeError, match="argument #1"):
        program.scratch_bytes(updates, index.astype(np.int32), dest)
    with pytest.raises(ValueError, match="must have the extent 699"):
        program.scratch_bytes(updates, index[1:], dest)


@pytest.mark.targets("cpu", "xpu-sim:kl3")
def test_only_gpu_targets_have_the_query(runner):
    case = gather(data((5, 4)), ids([0, 1]))
    with pytest.raises(ValueError, match=f"'{runner.target}'"):
        runner.program(case).scratch_bytes(*case.inputs)
