# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The public functions: values, gradients to second order, and tracing."""

import doctest

import numpy as np
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

import idx
import idx.torch as ops
from idx._native import TermKind
from idx._ops.terms import Term, flatten
from idx.torch import _explain, _switch
from idx.torch._ops import functions

from .support import assert_same, check_operators, copy_to, data

ROWS = torch.tensor([3, 0, 3, -1, 1])
POSITIVE = torch.tensor([[3, 0], [3, 1], [1, 1]])
STRAY = torch.tensor([1, 9, -2, 1])
MASK = torch.tensor([True, False, True, True])


def dropped(x, index):
    valid = (index >= 0) & (index < len(x))
    return x[index * valid] * valid[:, None]


def sorted_lookup(x, index):
    return ops.gather(x, index, order=ops.sort_indices(index, x.shape))


def sorted_sum(index, updates):
    return ops.scatter_add((4, 2), index, updates, order=ops.sort_indices(index, (4, 2)))


def sorted_embedding(index, weight):
    order = ops.sort_indices(index, weight.shape, wrap=False)
    return ops.embedding(index, weight, padding_idx=1, order=order)


def put_case(value_shape, *indices, accumulate=False, x_grad=True, value_grad=True):
    return (
        lambda x, v, *i: ops.index_put(x, i, v, accumulate),
        lambda x, v, *i: x.index_put(i, v, accumulate),
        [
            data(4, 3).requires_grad_(x_grad),
            data(*value_shape).requires_grad_(value_grad),
            *indices,
        ],
    )


def slice_case(slices):
    places = torch.tensor(np.arange(20).reshape(4, 5)[slices].copy())
    return (
        lambda x: ops.strided_slice(x, slices),
        lambda x: x.take(places.to(x.device)),
        [data(4, 5)],
    )


# Each case: our function, PyTorch's spelling of it, and the inputs.
CASES = {
    "gather": (ops.gather, lambda x, i: x[i], [data(4, 2), ROWS]),
    "gather-strided": (lambda x, i: ops.gather(x.T, i), lambda x, i: x.T[i], [data(2, 4), ROWS]),
    "gather-last-axis": (
        lambda x, i: ops.gather(x, i, -1),
        lambda x, i: x[:, i],
        [data(2, 4), POSITIVE.int()],
    ),
    "gather-0d": (ops.gather, lambda x, i: x[i[None]][0], [data(4, 2), torch.tensor(2)]),
    "gather-empty": (ops.gather, lambda x, i: x[i], [data(4, 2), ROWS[:0]]),
    "gather-tuple": (
        lambda x, i, j: ops.gather(x, (i, j)),
        lambda x, i, j: x[i, j],
        [data(4, 4), ROWS[:2], POSITIVE[:, :1]],
    ),
    "gather-batch": (
        lambda x, i: ops.gather(x, i, 1, batch_dims=1),
        lambda x, i: x.gather(1, i),
        [data(3, 4), POSITIVE],
    ),
    "gather-drop": (
        lambda x, i: ops.gather(x, i, out_of_bounds="drop", wrap=False),
        dropped,
        [data(4, 2), STRAY],
    ),
    "gather-clamp": (
        lambda x, i: ops.gather(x, i, out_of_bounds="clamp", wrap=False),
        lambda x, i: x[i.clamp(0, 3)],
        [data(4, 2), STRAY],
    ),
    "gather-order": (sorted_lookup, lambda x, i: x[i], [data(4, 2), ROWS]),
    "gather-conjugate": (
        lambda x, i: ops.gather(x.conj(), i).conj() * 1j,
        lambda x, i: x[i] * 1j,
        [data(4, dtype=torch.complex128), ROWS],
    ),
    "scatter": (
        ops.scatter_add,
        lambda x, i, u: x.index_put((i,), u, True),
        [data(4, 2), ROWS, data(5, 2)],
    ),
    "scatter-zeros-order": (
        sorted_sum,
        lambda i, u: u.new_zeros(4, 2).index_put((i,), u, True),
        [ROWS, data(5, 2)],
    ),
    "scatter-promises": (
        lambda x, i, u: ops.scatter_add(x, i, u, sorted=True, unique=True, relaxed=True),
        lambda x, i, u: x.index_add(0, i, u),
        [data(4, 2), torch.tensor([0, 2]), data(2, 2).detach()],
    ),
    "index-add": (
        lambda x, i, u: ops.index_add(x, 1, i, u, alpha=-2.5),
        lambda x, i, u: x.index_add(1, i, u, alpha=-2.5),
        [data(2, 4), ROWS[:3], data(2, 3)],
    ),
    "embedding": (ops.embedding, functional.embedding, [POSITIVE, data(4, 2)]),
    "put": put_case((2, 3), ROWS[:2]),
    "put-broadcast": put_case((3,), ROWS[1:3]),
    "put-accumulate": put_case((5, 1), ROWS, accumulate=True),
    "put-two-indices": put_case((), ROWS[:2], torch.tensor([[0], [2]]).int()),
    "put-mask": put_case((3,), MASK),
    "put-mask-accumulate": put_case((3,), MASK, torch.tensor([0, 2, 1]), accumulate=True),
    "put-only-x": put_case((3,), ROWS[:2], value_grad=False),
    "put-only-value": put_case((3,), ROWS[:2], x_grad=False),
    "slice": slice_case(np.s_[1:, ::2]),
    "slice-backwards": slice_case(np.s_[::-1, 9:0:-2]),
    "slice-integers": slice_case(np.s_[..., -1]),
    "slice-one-element": slice_case(np.s_[2, -2]),
    "slice-empty": slice_case(np.s_[3:-1:-1]),
    "where": (ops.where, torch.where, [MASK, data(2, 4), data(2, 1)]),
    "where-only-y": (ops.where, torch.where, [MASK, data(2, 4).detach(), data()]),
}

# These gradients are conventions and no derivatives, so finite differences cannot check them.
CONVENTIONS = {
    "embedding-padding": (
        lambda i, w: ops.embedding(i, w, -1),
        lambda i, w: functional.embedding(i, w, -1),
        [POSITIVE, data(4, 2)],
    ),
    "embedding-padding-order": (
        sorted_embedding,
        lambda i, w: functional.embedding(i, w, 1),
        [POSITIVE, data(4, 2)],
    ),
    "put-duplicates": put_case((3,), ROWS),
}
ALL = CASES | CONVENTIONS


@pytest.mark.parametrize("name", ALL)
def test_values_and_gradients(name, device):
    assert_same(*ALL[name], device)


@pytest.mark.parametrize("name", CASES)
def test_derivatives(name, device):
    function, _, inputs = CASES[name]
    assert gradcheck(function, copy_to(device, inputs))
    assert gradgradcheck(function, copy_to(device, inputs))


@pytest.mark.parametrize("name", CONVENTIONS)
def test_second_derivatives_of_conventions(name, device):
    function, _, inputs = CONVENTIONS[name]
    assert gradgradcheck(function, copy_to(device, inputs))


@pytest.mark.quick_cases(name=["gather-order", "put-broadcast"])
@pytest.mark.parametrize(
    "name",
    [
        "gather-order",
        "gather-tuple",
        "scatter",
        "embedding-padding",
        "put-broadcast",
        "put-mask-accumulate",
        "slice-backwards",
        "where",
    ],
)
def test_opcheck(name, device):
    function, _, inputs = ALL[name]
    check_operators(function, inputs, device)


def test_opcheck_of_the_backends_operators(device):
    from idx.torch._ops.backend_ops import REDUCTIONS, SUMS, copy, fused_map

    x, weights, updates = (data(*shape).detach().to(device) for shape in [(4, 2), (5, 1), (5, 2)])
    rows = ROWS.to(device)
    kinds = {TermKind.GATHER: (1, 0, 0, 1, 0), TermKind.READ: (), TermKind.MUL: (0, 1)}
    terms = [Term(kind, "float64", arguments) for kind, arguments in kinds.items()]
    messages = ([x, rows, weights], *flatten(terms), [])
    addressing = ([rows.flip(0)], None, 0, 0, True)
    for operator, arguments in [
        (fused_map, (*messages, [5, 2])),
        (copy, (x.T,)),
        (SUMS.fused, (*messages, [6, 2], None, *addressing)),
        (SUMS.fused_in_place.on_copy, (x + 1, [], *messages, *addressing)),
        (SUMS.in_place.on_copy, (x, [], updates, *addressing)),
        (SUMS.in_place.launch, (x.clone(), updates, *addressing)),
        (REDUCTIONS.fused, (*messages, [4, 2], x, *addressing, "max", False)),
        (REDUCTIONS.fused_in_place.on_copy, (x + 1, [], *messages, *addressing, "mean", True)),
        (REDUCTIONS.in_place.on_copy, (x.T.clone(), [1, 0], updates, *addressing, "last", True)),
    ]:
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}


@pytest.mark.usefixtures("fresh_compiler")
def test_one_graph_serves_all_sizes(device):
    def model(x, index):
        order = ops.sort_indices(index, x.shape, wrap=False)
        rows = ops.gather(x, index, wrap=False, order=order) + ops.embedding(index, x, 0)
        x = ops.index_add(x, 0, index, rows) + ops.scatter_add(x.shape, index, rows)
        x = ops.where(x > 0, x, ops.index_put(x, index, rows, accumulate=True))
        return ops.strided_slice(x, (slice(None, None, -1), slice(1, None)))

    compiled = torch.compile(model, backend="aot_eager", dynamic=True, fullgraph=True)
    assert_same(compiled, model, [data(4, 3), POSITIVE.flatten()], device)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same(compiled, model, [data(7, 5), POSITIVE.flatten().repeat(2)], device)


def test_half_precision_gradient_does_not_stall(device):
    weight = torch.ones(2, 8, dtype=torch.bfloat16, device=device, requires_grad=True)
    ops.embedding(torch.ones(4096, dtype=torch.long, device=device), weight).sum().backward()
    assert weight.grad[:, 0].tolist() == [0, 4096]


def test_nan_stays_on_its_side_of_where(device):
    x, y = copy_to(device, [data(4), data(4)])
    ops.where(MASK.to(device), x, y).backward(torch.full_like(x, torch.nan))
    assert x.grad.isnan().tolist() == MASK.tolist()
    assert y.grad.isnan().tolist() == (~MASK).tolist()


def test_inference_mode(device):
    x, index = copy_to(device, [data(4, 2), ROWS])
    with torch.inference_mode():
        assert torch.equal(ops.gather(x, index), x[index])


def test_index_changed_before_backward():
    index = ROWS.clone()
    result = ops.gather(data(4), index)
    index.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


@pytest.mark.parametrize(
    "module", [functions, _explain, _switch], ids=lambda module: module.__name__
)
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module, extraglobs={"idx": idx, "torch": torch})
    assert attempted > 0
    assert failed == 0


def test_calls_without_gradients_still_meet_modes_and_lazy_views(device):
    seen = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            seen.append(operator.name())
            return operator(*args, **(kwargs or {}))

    x = torch.randn(4, dtype=torch.complex64, device=device)
    index = torch.tensor([3, 0], device=device)
    with Recorder():
        idx.torch.gather(x, index)
    assert "idx::gather" in seen
    for view in (x.conj(), x.conj().imag):
        assert torch.equal(idx.torch.gather(view, index), view[index])


@pytest.mark.parametrize("index", [[2, 0], [True, False, True]], ids=["integers", "mask"])
def test_index_put_writes_rows_of_any_rank(device, index):
    x = torch.arange(6.0, device=device).view(3, *[1] * 8, 2)
    index, value = torch.tensor(index, device=device), torch.tensor(-1.0, device=device)
    assert torch.equal(ops.index_put(x, index, value), x.index_put((index,), value))
