# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.segment_ids and idx.segment_offsets."""

import numpy as np
import pytest

from arrays import INTEGERS, ids, indices, rng
from cases import segment_ids, segment_offsets
from sources import DYNAMIC, STRIDED


@pytest.mark.quick_cases(element=["i8", "ui16", "i64"])
@pytest.mark.parametrize("element", INTEGERS)
def test_known_ids_and_offsets(runner, element):
    (found,) = runner.run(segment_ids(ids([1, 3, 3, 4], element), 6))
    assert found.tolist() == [-1, 0, 0, 2, 3, 3]
    starts, count = runner.run(segment_offsets(ids([7, 7, 2, 7], element), 4))
    assert (starts.tolist(), count) == ([0, 2, 3, 4], 3)


@pytest.mark.parametrize("layout", ["aligned", "reversed"])
def test_sizes(runner, layout):
    for count, segments in [(0, 0), (0, 3), (5, 0), (5, 700), (3000, 9)]:
        offsets = np.sort(rng.integers(0, count + 1, segments + 1))
        runner.check(segment_ids(offsets, count), STRIDED, layout=layout)
        runner.check(segment_offsets(indices((count,), 1), segments), STRIDED, layout=layout)


@pytest.mark.parametrize(
    ("offsets", "message"),
    [
        ([0, 6], "offset 6 at position 1 is out of range: the valid range is [0, 5]"),
        ([-1, 2], "offset -1 at position 0 is out of range"),
        ([0, 3, 2, 5], "'offsets' must not descend, but has 2 at position 2, after 3"),
    ],
)
def test_bad_offsets(runner, offsets, message):
    runner.run(segment_ids(ids(offsets, "i32"), 5), DYNAMIC, index_error=message)


def test_no_offsets(runner):
    with pytest.raises(ValueError, match="at least one offset"):
        runner.run(segment_ids(ids([], "i32"), 5), DYNAMIC)
