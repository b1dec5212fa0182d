# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The reference against NumPy's own indexing; `test_known_cases` holds it to literal values."""

import numpy as np
import pytest

import reference
from arrays import INT64_MIN, array, assert_same, data, ids, indices, mask
from samples import ADDRESSINGS, addressing


def numpy_gather(table, index, axis=0, batch_dims=0, packed=False):
    axis += table.ndim if axis < 0 else 0
    if batch_dims:
        batches = zip(table, *np.broadcast_arrays(*index), strict=True)
        return np.stack(
            [numpy_gather(one, rest, axis - 1, batch_dims - 1, packed) for one, *rest in batches]
        )
    if packed and index[0].shape[-1] == 0:
        return np.broadcast_to(table, index[0].shape[:-1] + table.shape)
    vectors = np.moveaxis(index[0], -1, 0) if packed else index
    return np.asarray(table[(*[slice(None)] * axis, *vectors)])


@pytest.mark.parametrize("name", ADDRESSINGS)
def test_addressing(name):
    shape, index, addressed, clauses = addressing(name)
    table, updates = data(shape), data(addressed)
    assert_same(reference.gather(table, index, **clauses), numpy_gather(table, index, **clauses))

    offsets = numpy_gather(np.arange(table.size).reshape(shape), index, **clauses)
    added, cleared = table.copy(), table.copy()
    np.add.at(added.reshape(-1), offsets, updates)
    cleared.reshape(-1)[offsets] = 0
    assert_same(reference.scatter_add(table, index, updates, **clauses), added)
    assert_same(reference.index_put_x_grad(table, index, **clauses), cleared)


@pytest.mark.parametrize("rank", range(3))
def test_masks(rank):
    table = data((3, 4, 5))
    index = [mask(table.shape[:rank]), indices((2, 1), table.shape[rank])]
    assert_same(reference.gather(table, index), table[tuple(index)])


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ({"out_of_bounds": "drop"}, [0, 0, 1, 3, 2, 0]),
        ({"out_of_bounds": "drop", "no_wrap": True}, [0, 0, 0, 0, 2, 0]),
        ({"out_of_bounds": "clamp"}, [1, 1, 1, 3, 2, 3]),
        ({"out_of_bounds": "clamp", "no_wrap": True}, [1, 1, 1, 1, 2, 3]),
    ],
)
def test_bounds(clauses, expected):
    index = ids([INT64_MIN, -4, -3, -1, 1, 3])
    assert_same(reference.gather(array([1, 2, 3]), [index], **clauses), array(expected))


def test_integer_sums_wrap():
    total = reference.select_grad(True, array([127, 127, -1], "i8"), ())
    assert_same(total, array(-3, "i8"))
