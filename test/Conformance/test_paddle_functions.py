# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`idx.paddle` against Paddle's own ops and gradients."""

import doctest
import inspect
import weakref
from pathlib import Path

import numpy as np
import paddle
import pytest

import idx.paddle as ours

from .paddle_reference import to_paddle

IDS = paddle.to_tensor([2, 0, 2, 2, 3, 0])
DISTINCT = paddle.to_tensor([3, 0])
OFFSETS = paddle.to_tensor([0, 2, 2, 5])
MASK = paddle.to_tensor([True, False, True, True, False])
TABLE, UPDATES = (5, 3), (6, 3)

REDUCTIONS = {
    "sum": lambda terms: terms.sum(0),
    "mean": lambda terms: terms.mean(0),
    "prod": lambda terms: terms.prod(0),
    "max": lambda terms: terms.amax(0),
    "min": lambda terms: terms.amin(0),
    "last": lambda terms: terms[-1],
}


def reduce_rows(kind, groups, updates, dest=None, include_self=False):
    """Paddle's dense reductions, row by row. Its scatters differ on ties and empty rows."""
    rows = []
    for row, group in enumerate(groups):
        start = paddle.zeros_like(updates[0]) if dest is None else dest[row]
        terms = [start] * include_self + [updates[position] for position in group]
        rows.append(REDUCTIONS[kind](paddle.stack(terms)) if terms else start)
    return paddle.stack(rows)


GROUPS = [[1, 5], [], [0, 2, 3], [4], []]
SEGMENTS = [[0, 1], [], [2, 3, 4]]


def logsumexp(x):
    return paddle.stack([paddle.logsumexp(x[first::2], 0) for first in (0, 1)])


def log_softmax(x):
    return x - paddle.tile(logsumexp(x), [3, 1])


PARITY = paddle.arange(6) % 2

# Each has the shapes of the operands, our function and Paddle's.
CASES = {
    "gather": ([TABLE], lambda x: ours.gather(x, IDS), lambda x: paddle.gather(x, IDS)),
    "gather_columns": (
        [(3, 5)],
        lambda x: ours.gather(x, IDS, 1, order=ours.sort_indices(IDS, x.shape, 1)),
        lambda x: paddle.index_select(x, IDS, 1),
    ),
    "scatter_add": (
        [TABLE, UPDATES],
        lambda x, updates: ours.scatter_add(x, IDS, updates),
        lambda x, updates: paddle.scatter_nd_add(x, IDS.unsqueeze(1), updates),
    ),
    "index_add": (
        [TABLE, UPDATES],
        lambda x, source: ours.index_add(x, 0, IDS, source, alpha=2),
        lambda x, source: paddle.index_add(x, IDS, 0, source * 2),
    ),
    "embedding": (
        [TABLE],
        lambda x: ours.embedding(IDS, x, 2),
        # Paddle gives zeros for the padding row.
        lambda x: (
            paddle.nn.functional.embedding(IDS, x, 2)
            + (IDS == 2).astype(x.dtype).unsqueeze(1) * x[2].detach()
        ),
    ),
    "index_put": (
        [TABLE, (2, 3)],
        lambda x, value: ours.index_put(x, DISTINCT, value),
        lambda x, value: paddle.index_put(x, (DISTINCT,), value),
    ),
    "index_put_mask": (
        [TABLE, (3,)],
        lambda x, value: ours.index_put(x, MASK, value, True),
        lambda x, value: paddle.index_put(x, (MASK,), value, True),
    ),
    "strided_slice": (
        [TABLE],
        lambda x: ours.strided_slice(x, np.s_[9:-9:-2, -1]),
        lambda x: x.flip(0)[::2, 2],
    ),
    "where": (
        [(3, 1), ()],
        lambda x, y: ours.where(MASK, x, y),
        lambda x, y: paddle.where(MASK, x, y),
    ),
    "softmax": (
        [UPDATES],
        lambda x: ours.scatter_softmax(x, PARITY, 2),
        lambda x: log_softmax(x).exp(),
    ),
    "log_softmax": ([UPDATES], lambda x: ours.scatter_softmax(x, PARITY, 2, log=True), log_softmax),
    "logsumexp": ([UPDATES], lambda x: ours.scatter_logsumexp(x, PARITY, 2), logsumexp),
}


def add_cases(kind):
    for include_self in (True, False):
        CASES[f"{kind}_{'with' if include_self else 'without'}_self"] = (
            [TABLE, UPDATES],
            lambda x, u, own=include_self: ours.scatter_reduce(x, IDS, u, kind, include_self=own),
            lambda x, u, own=include_self: reduce_rows(kind, GROUPS, u, x, own),
        )
    CASES[f"segment_{kind}"] = (
        [UPDATES],
        lambda updates: ours.segment_reduce(updates, OFFSETS, kind),
        lambda updates: reduce_rows(kind, SEGMENTS, updates),
    )
    CASES[f"bag_{kind}"] = (
        [TABLE, (6,)],
        lambda x, weights: ours.embedding_bag(
            x, IDS, OFFSETS, kind, weights=weights, padding_idx=3
        ),
        lambda x, weights: reduce_rows(kind, [[0, 1], [], [2, 3]], x[IDS] * weights.unsqueeze(1)),
    )


for kind in REDUCTIONS:
    add_cases(kind)

QUICK = ["gather", "scatter_add", "embedding", "index_put", "strided_slice", "where"]


def leaf(values, dtype="float64"):
    tensor = paddle.to_tensor(np.asarray(values, "float64")).astype(dtype)
    tensor.stop_gradient = False
    return tensor


def draw(shapes, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape) for shape in shapes]


def assert_close(actual, expected, tolerance):
    for found, wanted in zip(actual, expected, strict=True):
        found, wanted = (x.astype("float64").numpy() for x in (found, wanted))
        np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance, strict=True)


def run(function, operands):
    result = function(*operands)
    (grad,) = draw([tuple(result.shape)], 1)
    return [
        result,
        *paddle.grad(result, operands, to_paddle(np.asarray(grad)).astype(result.dtype)),
    ]


@pytest.mark.quick_cases(name=[*QUICK, "max_with_self", "bag_mean", "softmax"])
@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name):
    shapes, function, reference = CASES[name]
    operands = [leaf(x) for x in draw(shapes)]
    assert_close(run(function, operands), run(reference, operands), 1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", CASES)
def test_halves(name, dtype):
    shapes, function, reference = CASES[name]
    operands = [leaf(x, dtype) for x in draw(shapes)]
    actual = run(function, operands)
    assert {x.dtype for x in actual} == {operands[0].dtype}
    assert_close(actual, run(reference, [leaf(x.astype("float64")) for x in operands]), 3e-2)


@pytest.mark.quick_cases(name=[*QUICK, "softmax"])
@pytest.mark.parametrize("name", CASES)
def test_second_derivatives(name):
    """Many of Paddle's ops have none, so they are compared with differences of gradients."""
    shapes, function, _ = CASES[name]
    points, steps, size = draw(shapes), draw(shapes, 2), 1e-6

    def differentiate(distance):
        operands = [leaf(x + distance * step) for x, step in zip(points, steps, strict=True)]
        result = function(*operands)
        return operands, paddle.grad((result * result).sum(), operands, create_graph=True)

    operands, gradients = differentiate(0)
    actual = paddle.grad(gradients, operands, [leaf(step).detach() for step in steps])
    sides = zip(differentiate(size)[1], differentiate(-size)[1], strict=True)
    assert_close(actual, [(above - below) / (2 * size) for above, below in sides], 1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("needed", [0, 1])
@pytest.mark.parametrize("name", [name for name in CASES if len(CASES[name][0]) == 2])
def test_one_operand_needs_a_gradient(name, needed):
    shapes, function, reference = CASES[name]
    operands = [leaf(x) for x in draw(shapes)]
    expected = paddle.grad(reference(*operands).sum(), operands[needed])
    operands[1 - needed].stop_gradient = True
    function(*operands).sum().backward()
    assert_close([operands[needed].grad], expected, 1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "terms", "expected"),
    [
        ("max", [4, 4, 1], [0.5, 0.5, 0]),
        ("min", [np.nan, 1, np.nan], [0.5, 0, 0.5]),
        ("prod", [0, 2, 3], [6, 0, 0]),
        ("prod", [0, 0, 3], [0, 0, 0]),
    ],
)
def test_ties_and_zeros(kind, terms, expected):
    dest, updates = leaf(terms[:1]), leaf(terms)
    index = paddle.zeros([3], "int64")
    ours.scatter_reduce(dest, index, updates, kind, include_self=False).backward()
    assert (dest.grad.tolist(), updates.grad.tolist()) == ([0], expected)


@pytest.mark.slow
def test_the_winners_have_no_gradient():
    updates = leaf([1, 5, 7, 2, 0, 3])
    best, winners = ours.scatter_reduce((5,), IDS, updates, "max", return_arg=True)
    best.sum().backward()
    assert (winners.tolist(), winners.stop_gradient) == ([1, 6, 2, 4, 6], True)
    assert updates.grad.tolist() == [0, 1, 1, 0, 1, 0]


@pytest.mark.parametrize(
    "slices",
    [(), np.s_[::-1], np.s_[..., 1], np.s_[3:1], np.s_[-9::-1], np.s_[3:0:-2, 9::-9], np.s_[1, 2]],
    ids=str,
)
def test_slices_are_numpys_and_copies(slices):
    (values,) = draw([TABLE])
    x = to_paddle(values)
    part = ours.strided_slice(x, slices)
    x.zero_()
    np.testing.assert_array_equal(part.numpy(), values[slices], strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("is_set", [True, False])
def test_a_mask_without_axes(is_set):
    x, value = leaf([1, 2]), leaf(5)
    result = ours.index_put(x, paddle.to_tensor(is_set), value)
    result.sum().backward()
    expected = ([5, 5], [0, 0], 2) if is_set else ([1, 2], [1, 1], 0)
    assert (result.tolist(), x.grad.tolist(), value.grad.tolist()) == expected


def test_a_change_in_place_is_noticed():
    best = CASES["max_with_self"][1](*map(leaf, draw([TABLE, UPDATES])))
    best.scale_(2.0)
    with pytest.raises(OSError, match=r"RuntimeError: .* changed in place"):
        best.sum().backward()


@pytest.mark.parametrize("name", ["max_with_self", "softmax"])
def test_the_graph_is_freed(name):
    shapes, function, _ = CASES[name]
    # Paddle does not clear a weak reference to a tensor, so these are to its memory.
    arrays = draw(shapes)
    references, operands = list(map(weakref.ref, arrays)), list(map(paddle.from_dlpack, arrays))
    operands[0].stop_gradient = False
    result = function(*operands)
    del arrays, operands
    assert references[0]() is not None
    del result
    assert references[0]() is None


X = paddle.ones(TABLE)
FAULTS = {
    "x must be a tensor": (TypeError, lambda: ours.gather(X.numpy(), IDS)),
    "reduce must be": (ValueError, lambda: ours.segment_reduce(X, OFFSETS, "amax")),
    "condition must be": (TypeError, lambda: ours.where(X, X, X)),
    "do not broadcast": (ValueError, lambda: ours.where(MASK, X, X)),
    "value must broadcast": (ValueError, lambda: ours.index_put(X, DISTINCT[:1], X)),
    r"indices\[0\]": (ValueError, lambda: ours.index_put(X, MASK[1:], X[0])),
    "padding_idx 5": (IndexError, lambda: ours.embedding(IDS, X, 5)),
    "out of": (IndexError, lambda: ours.gather(X.astype("float64"), IDS + 2)),
    "no sparse": (NotImplementedError, lambda: ours.embedding(IDS, X, sparse=True)),
}


@pytest.mark.parametrize("message", FAULTS)
def test_errors(message):
    error, call = FAULTS[message]
    with pytest.raises(error, match=message):
        call()


@pytest.mark.slow
def test_the_signatures_are_those_of_idx_torch():
    import idx.torch

    def describe(module, name):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in parameters]

    only_torch = {"Decision", "Report", "disable", "enable", "explain"}
    assert set(idx.torch.__all__) - set(ours.__all__) == only_torch
    for name in ours.__all__:
        assert describe(ours, name) == describe(idx.torch, name)


@pytest.mark.slow
def test_the_example_in_the_manual():
    manual = Path(__file__).parents[2] / "docs" / "paddle.md"
    failed, attempted = doctest.testfile(str(manual), module_relative=False)
    assert (failed, attempted > 0) == (0, True)
