# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The Python functions that reduce, on each target, against plain loops."""

import functools
import itertools
from math import inf, log

import numpy as np
import pytest

import idx
import reference
from arrays import array, assert_all_same, assert_same, data, ids, indices, noise, rng
from samples import KINDS, terms_for

pytestmark = pytest.mark.targets("cpu", "cuda-sim", "cuda", "xpu-sim:kl3", "xpu")


@pytest.fixture
def on(runner):
    return lambda function: functools.partial(function, target=runner.target)


def test_scatter_reduce(on):
    dest, index, updates = data((3, 6)), indices((9,), 6), data((3, 9))
    reduce = on(idx.scatter_reduce)
    for kind, include_self in [("sum", False), ("mean", True), ("mean", False)]:
        clauses = {"axis": 1, "exclude_self": not include_self}
        expected = reference.scatter_reduce(kind, dest, [index], updates, **clauses)
        assert_same(reduce(dest, index, updates, kind, 1, include_self=include_self), expected)

    expected = reference.scatter_reduce("min", dest, [index], updates, axis=1)
    winners = reference.winners("min", expected, [index], updates, axis=1)
    result = reduce(dest, index, updates, "min", -1, return_arg=True, out=dest)
    assert result[0] is dest
    assert_all_same(result, [expected, winners])


def test_a_shape_is_no_term(on):
    assert on(idx.scatter_reduce)(2, ids([1, 1]), array([-7, -5]), "max").tolist() == [0, -5]


def reduce_segments(kind, segments, like):
    """Each segment is an array of rows."""
    zeros = np.zeros((1, *like.shape[1:]), like.dtype)
    return np.concatenate(
        [
            reference.scatter_reduce(kind, zeros, [ids([0] * len(rows))], rows, exclude_self=True)
            for rows in segments
        ]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_segment_reduce(on, kind):
    updates, offsets = terms_for(kind, (90, 3)), ids([2, 2, 80, 81, 88], "i32")
    expected = reduce_segments(kind, np.split(updates, offsets)[1:-1], updates)
    assert_same(on(idx.segment_reduce)(updates.T, offsets, kind, axis=-1), expected.T.copy())


def test_segments_of_nothing(on):
    reduce = on(idx.segment_reduce)
    assert reduce(data((0, 2)), ids([0, 0]), "max").tolist() == [[0, 0]]
    assert reduce(data((5, 2)), ids([3]), "max").shape == (0, 2)
    with pytest.raises(IndexError, match="must not descend"):
        reduce(data((5, 2)), ids([0, 4, 3]), "max")


@pytest.mark.covering("mode", "padding", "is_weighted")
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("padding", [None, -2])
@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_embedding_bag(on, mode, padding, is_weighted):
    table, picks, offsets = data((5, 12)), rng.integers(0, 5, 60), ids([0, 1, 1, 40, 60])
    weights = abs(data((60,), limit=3)) + 1 if is_weighted else None
    rows = table[picks] * (weights[:, None] if is_weighted else 1)
    counts = picks != (-1 if padding is None else padding % 5)
    bags = [rows[a:b][counts[a:b]] for a, b in itertools.pairwise(offsets)]
    result = on(idx.embedding_bag)(
        table, picks, offsets, mode, weights=weights, padding_idx=padding
    )
    assert_same(result, reduce_segments(mode, bags, table))


@pytest.mark.parametrize("mode", ["mean", "max"])
def test_empty_bags_and_bags_of_padding(on, mode):
    table, offsets = array([[5], [-1]]), ids([0, 0, 2, 3, 3])
    result = on(idx.embedding_bag)(table, ids([1, 0, 0]), offsets, mode, padding_idx=0)
    assert result.tolist() == [[0], [-1], [0], [0]]


def test_an_id_does_not_wrap(on):
    with pytest.raises(IndexError, match="index -1 is out of range"):
        on(idx.embedding_bag)(data((5, 2)), ids([1, -1]), ids([0, 2]))


@pytest.mark.quick_cases(element=["bf16"], target=["cuda-sim"])
@pytest.mark.parametrize(("element", "error"), [("bf16", 2**-7), ("f32", 1e-5), ("f64", 1e-13)])
def test_softmax_and_logsumexp(on, element, error):
    logits, index = array(noise((2, 70, 3), "f64") * 4, element), indices((70,), 6)
    wide = logits.astype(np.float64)
    rows = np.stack([np.logaddexp.reduce(wide[:, index % 6 == row], 1) for row in range(6)], 1)
    logs = wide - rows[:, index]
    for found, expected in [
        (on(idx.scatter_logsumexp)(logits, index, 6, 1), rows),
        (on(idx.scatter_softmax)(logits, index, 6, 1, log=True), logs),
        (on(idx.scatter_softmax)(logits, index, 6, -2), np.exp(logs)),
    ]:
        assert found.dtype == logits.dtype
        np.testing.assert_allclose(found.astype(np.float64), expected, rtol=error, atol=error / 10)


def test_masked_and_large_logits(on):
    logits, index = array([-inf, -inf, 800, 800], "f64"), ids([0, 0, 1, 1])
    assert on(idx.scatter_softmax)(logits, index, 3).tolist() == [0, 0, 0.5, 0.5]
    logs = on(idx.scatter_softmax)(logits, index, 3, log=True)
    np.testing.assert_allclose(logs, [-inf, -inf, -log(2), -log(2)])
    logits[0] = inf
    rows = on(idx.scatter_logsumexp)(logits, index, 3)
    np.testing.assert_allclose(rows, [inf, 800 + log(2), -inf])
    with pytest.raises(IndexError, match="index 3 is out of range"):
        on(idx.scatter_logsumexp)(logits, index + 2, 3)


@pytest.mark.parametrize(("count", "size"), [(0, 5), (40, 6), (40, 2**40)])
def test_compact_sum(on, count, size):
    index, updates = rng.choice(indices((9,), size), count), data((count, 3))
    rows, sums, found = on(idx.compact_sum)(index, updates, size)
    distinct, slots = np.unique(index % size, return_inverse=True)
    room = min(count, size)
    assert (found.shape, found) == ((), len(distinct))
    assert rows.tolist() == [*distinct, *[0] * (room - len(distinct))]
    assert_same(sums, reference.scatter_add(np.zeros((room, 3), np.float32), [slots], updates))


def test_padding_among_unsigned_ids(on):
    table, picks = np.arange(300, dtype=np.float32), np.array([200, 7, 255], np.uint8)
    assert on(idx.embedding_bag)(table, picks, ids([0, 3]), padding_idx=200).tolist() == [262]


def test_compact_sum_reports_a_bad_index(on):
    with pytest.raises(IndexError, match="index 6 is out of range"):
        on(idx.compact_sum)(ids([0, 6]), data((2, 3)), 6)


X, IDS, OFFSETS = data((4, 3)), ids([0, 1, 0, 1]), ids([0, 4])
BAD_CALLS = [
    (lambda: idx.scatter_reduce((2, 3), IDS, X, "amax"), ValueError, "'reduce' must be .* 'amax'"),
    (
        lambda: idx.scatter_reduce((2, 3), IDS, X, "mean", return_arg=True),
        ValueError,
        "have an arg",
    ),
    (lambda: idx.scatter_reduce((2, 3), IDS, X + 0j, "max"), TypeError, "'updates' is compared"),
    (lambda: idx.scatter_reduce((2, 3), IDS, X > 0, "mean"), TypeError, "neither bools"),
    (lambda: idx.scatter_reduce((2, 3), IDS[1:], X, "max"), ValueError, r"the shape \(3, 3\)"),
    (lambda: idx.segment_reduce(X, OFFSETS[:0], "sum"), ValueError, "at least one offset"),
    (lambda: idx.segment_reduce(X, OFFSETS * 1.0, "sum"), TypeError, "must hold integers"),
    (lambda: idx.segment_reduce(X, OFFSETS[None], "sum"), ValueError, "one dimension"),
    (lambda: idx.segment_reduce(X, OFFSETS, "sum", 2), ValueError, "axis=2"),
    (lambda: idx.embedding_bag(X, IDS, OFFSETS, padding_idx=4), IndexError, "padding row 4"),
    (lambda: idx.embedding_bag(X, IDS, OFFSETS, weights=X[0]), ValueError, "'weights' must have"),
    (lambda: idx.embedding_bag(X, IDS, OFFSETS, weights=IDS), TypeError, "'weights' must have"),
    (lambda: idx.scatter_softmax(IDS, IDS, 2), TypeError, "'logits' must hold real floats"),
    (lambda: idx.scatter_softmax(X, IDS, -1), ValueError, "'size' has the negative extent -1"),
    (lambda: idx.scatter_softmax(X, IDS, 2, axis=1), ValueError, "'logits' must have the shape"),
    (lambda: idx.compact_sum(IDS[1:], X, 2), ValueError, "'updates' must have the shape"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_calls(call, error, message):
    with pytest.raises(error, match=message):
        call()
