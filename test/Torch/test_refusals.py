# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The backend refuses what eager code does, and takes what it takes.

On the CPU only, since on a GPU the refusals of PyTorch's own kernels end the process's use of it.
"""

import pytest
import torch
from torch._inductor.utils import run_and_get_code
from torch.nn import functional

import idx

from .support import MANY_INDICES, assert_same, data, indices, interpret, record_calls, replacements

pytestmark = [
    pytest.mark.usefixtures("fresh_compiler"),
    pytest.mark.filterwarnings("ignore:index_reduce.. is in beta"),
]

REFUSALS = (IndexError, RuntimeError)
ROWS, WIDTH = 4, 16
GOOD, NEGATIVE = torch.tensor([0, 3, 2]), torch.tensor([0, -1, 2])


def by_element(index):
    return index[:, None].expand(-1, WIDTH)


# Ops on a table `x`, an index `i` and a row `u` for each index.
SUMS = {
    "index_add": lambda x, i, u: x.index_add(0, i, u),
    "index_add-alpha": lambda x, i, u: x.index_add(-2, i, u, alpha=-2),
    "index_add-in-place": lambda x, i, u: x.index_add_(0, i, u),
    "index_add-bfloat16": lambda x, i, u: x.bfloat16().index_add(0, i, u.bfloat16()),
    "index_add-absorbed": lambda x, i, u: x.repeat(4, 1) + x.new_zeros(16, 16).index_add(0, i, u),
    "scatter_add": lambda x, i, u: x.scatter_add(0, by_element(i), u),
    "scatter_reduce": lambda x, i, u: x.scatter_reduce(0, by_element(i), u, "sum"),
    "fused-index_add": lambda x, i, u: x.index_add(0, i, x[i] * u),
    "fused-index_select": lambda x, i, u: x.index_put((i,), x.index_select(0, i) * u, True),
    "fused-embedding": lambda x, i, u: x.index_put((i,), functional.embedding(i, x) * u, True),
}
LEFT_TO_INDUCTOR = {
    "index_select": lambda x, i, u: x.index_select(0, i),
    "index_select-int32": lambda x, i, u: x.T.index_select(1, i.int()),
    "index_select-0d": lambda x, i, u: x.index_select(0, i[1]),
    "gather": lambda x, i, u: x.gather(0, by_element(i)),
    "embedding": lambda x, i, u: functional.embedding(i, x),
    "index_add-integers": lambda x, i, u: x.long().index_add(0, i, u.long(), alpha=3),
    "index_add-counts": lambda x, i, u: i.new_zeros(ROWS).index_add(0, i.repeat(2), i.repeat(2)),
    "index_add-one": lambda x, i, u: x.index_add(0, i[1], u[:1]),
    "index_copy": lambda x, i, u: x.T.index_copy(1, i, u.T),
    "index_reduce": lambda x, i, u: x.index_reduce(0, i.int(), u, "mean", include_self=False),
    "nll_loss": lambda x, i, u: functional.nll_loss(u, i),
}


def operands(index):
    return [data(ROWS, WIDTH).detach(), index, data(len(index), WIDTH).detach()]


def assert_refuses_like(compiled, model, inputs):
    for function in (model, compiled):
        with pytest.raises(REFUSALS):
            function(*(x.clone() for x in inputs))


@pytest.mark.parametrize("name", SUMS)
def test_negative_index_in_a_sum(name, device):
    rewritten, decisions = interpret(SUMS[name])
    assert_same(rewritten, SUMS[name], operands(GOOD), device, atol=0.02, rtol=0.02)
    assert len(replacements(decisions)) == 1
    assert replacements(decisions)[0].startswith("fused") or not name.startswith("fused")
    with pytest.raises(REFUSALS):
        SUMS[name](*operands(NEGATIVE))
    with pytest.raises(IndexError, match="-1"):  # noqa: PT012 - a GPU reports it at the wait.
        rewritten(*(x.to(device) for x in operands(NEGATIVE)))
        idx.synchronize()


@pytest.mark.quick_cases(dynamic=[True])
@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
def test_negative_index_in_inductors_kernels(dynamic):
    """One graph has all the ops, each with its own index."""
    models = list(LEFT_TO_INDUCTOR.values())

    def all_models(x, u, *each):
        return tuple(model(x, i, u) for model, i in zip(models, each, strict=True))

    x, _, u = operands(GOOD)
    compiled = torch.compile(all_models, backend="idx", dynamic=dynamic, fullgraph=True)
    assert_same(compiled, all_models, [x, u, *[GOOD] * len(models)], "cpu", strides=True)
    for position in range(len(models)):
        each = [NEGATIVE if other == position else GOOD for other in range(len(models))]
        with torch.compiler.set_stance("fail_on_recompile"):
            with pytest.raises(REFUSALS, match=r"out of (bounds|range)"):
                compiled(x, u, *(index.clone() for index in each))
            with pytest.raises(REFUSALS):
                all_models(x, u, *each)


@pytest.mark.parametrize("bad", [-1, ROWS])
def test_a_bad_index_in_a_loop_of_several_threads(bad):
    def model(x, index):
        return x.index_select(0, index).sin()

    compiled = torch.compile(model, backend="idx", options={"cpp.threads": 2})
    x, index = data(ROWS, WIDTH).detach(), GOOD.repeat(20_000)
    result, (code,) = run_and_get_code(compiled, x, index)
    assert "omp parallel" in code
    torch.testing.assert_close(result, model(x, index))
    index[-1] = bad
    with pytest.raises(IndexError, match=f"index {bad} is out of range"):
        compiled(x, index)


def test_negative_index_in_a_fused_map(monkeypatch):
    calls = record_calls(monkeypatch)
    compiled = torch.compile(lambda x, i: x.index_select(0, i) * 2, backend="idx")
    with pytest.raises(IndexError, match="-1"):
        compiled(torch.ones(ROWS, 256), NEGATIVE.repeat(400))
    assert calls == ["fused_map"]


def test_ops_that_wrap_still_do():
    def model(x, i, u):
        return (
            x[i],
            x.take(i),
            x.take_along_dim(i[:, None], 0),
            x.index_put((i,), u),
            x.index_put((i,), u, True),
            x.index_fill(0, i, 7),
            x.T.index_fill(1, i, u[0, 0].detach().float()),
        )

    inputs = [data(ROWS, WIDTH), NEGATIVE, data(3, WIDTH)]
    assert_same(
        torch.compile(model, backend="idx", fullgraph=True), model, inputs, "cpu", strides=True
    )


def test_caches_tell_index_select_from_indexing():
    x = torch.randn(ROWS, WIDTH)
    assert torch.equal(torch.compile(lambda x, i: x[i], backend="idx")(x, NEGATIVE), x[NEGATIVE])
    with pytest.raises(REFUSALS, match="index -1 is out of"):
        torch.compile(lambda x, i: x.index_select(0, i), backend="idx")(x, NEGATIVE)


def test_sums_that_wrap_share_a_sort_with_those_that_do_not(device, monkeypatch):
    def model(x, index):
        return x.index_add(0, index, x[index].sin())

    calls = record_calls(monkeypatch)
    inputs = [data(ROWS, WIDTH), indices(ROWS, MANY_INDICES)]
    assert_same(interpret(model)[0], model, inputs, device)
    assert calls.count("sort_indices") == 1


MISFITS = {
    "index_add-broadcast": lambda x, i, u: x.index_add(0, i, u[:, :1]),
    "index_add-rank": lambda x, i, u: x[:, :3].index_add(0, i, u[:, 0]),
    "index_add-dtype": lambda x, i, u: x.index_add(0, i, u.float()),
    "index_add-int16": lambda x, i, u: x.index_add(0, i.short(), u),
    "index_add-mask": lambda x, i, u: x[:3].index_add(0, i >= 0, u),
    "index_copy-broadcast": lambda x, i, u: x.index_copy(0, i, u[:1]),
    "index_copy-dtype": lambda x, i, u: x.index_copy(0, i, u.float()),
    "index_copy-int32": lambda x, i, u: x.index_copy(0, i.int(), u),
    "index_fill-mask": lambda x, i, u: x[:3].index_fill(0, i >= 0, 1),
    "index_put-dtype": lambda x, i, u: x.index_put((i,), u.float(), True),
    "index_put-int16": lambda x, i, u: x.index_put((i.short(),), u, True),
    "overwrite-int16": lambda x, i, u: x.index_put((i.short(),), u),
    "index_reduce-sum": lambda x, i, u: x.index_reduce(0, i, u, "sum"),
    "index_reduce-broadcast": lambda x, i, u: x.index_reduce(0, i, u[:, :1], "mean"),
    "index_select-mask": lambda x, i, u: x[:3].index_select(0, i >= 0),
    "index_select-matrix": lambda x, i, u: x.index_select(0, i[None]),
    "embedding-uint8": lambda x, i, u: functional.embedding(i.byte(), x),
    "scatter_add-dtype": lambda x, i, u: x.scatter_add(0, by_element(i), u.float()),
    "scatter_add-broadcast": lambda x, i, u: x.scatter_add(0, by_element(i), u[:1]),
    "index_add-own-rows": lambda x, i, u: x.index_add_(0, i, x[1:]),
    "index_add-expanded": lambda x, i, u: x[:1].expand(ROWS, -1).index_add_(0, i, u),
    "index_put-own-row": lambda x, i, u: x.index_put_((i,), x[0], accumulate=True),
    "scatter_add-itself": lambda x, i, u: x.scatter_add_(0, by_element(i), x),
}


@pytest.mark.parametrize("name", MISFITS)
def test_operands_that_do_not_fit(name):
    assert_refuses_like(torch.compile(MISFITS[name], backend="idx"), MISFITS[name], operands(GOOD))


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
def test_parts_of_one_tensor_that_do_not_overlap(dynamic):
    def model(x, i, _):
        x[:2].index_add_(0, i[:2] % 2, x[2:])
        return x[:, ::2].index_add_(0, i, x[1:, 1::2]) + 1

    assert_same(torch.compile(model, backend="idx", dynamic=dynamic), model, operands(GOOD), "cpu")


def test_extents_that_stop_fitting():
    model, (x, i, u) = SUMS["index_add"], operands(GOOD)
    compiled = torch.compile(model, backend="idx", dynamic=True)
    assert_same(compiled, model, [x, i, u], "cpu")
    assert_refuses_like(compiled, model, [x, i, u[:, :1]])


def test_scalars_and_empty_operands():
    def model(x, i, u):
        one, zero = x[0, 0], i[0]
        return (
            one.index_add(0, zero, u[0, 0], alpha=2),
            one.index_copy(0, i[:1], u[0, 0]),
            one.index_select(0, i[:1]),
            one.index_fill(0, zero - 1, 5),
            x[0].index_copy(0, zero, u[0, 0]),
            x.index_add(0, i[:0], u[:0]),
            x.index_select(1, i[:0]),
        )

    assert_same(torch.compile(model, backend="idx", fullgraph=True), model, operands(GOOD), "cpu")
