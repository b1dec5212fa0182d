# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import json
import re

import pytest
from benchmark.workload_file import DEFAULT_FILE, WorkloadError, load, select

BASE = {"name": "w", "dtype": "f32", "x": [4, 6]}
GATHER = BASE | {"op": "gather", "axis": 0, "n": 3, "dist": "uniform"}
PUT = BASE | {"op": "index_put_grad"}
SLICE = BASE | {"op": "strided_slice_grad"}
SELECT = BASE | {"op": "select_grad", "other": "row"}


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ({}, "must hold a list of one or more workloads"),
        ([], "must hold a list of one or more workloads"),
        ([GATHER, 3], "workload 2: must be an object, got 3"),
        ([GATHER, GATHER], "workload 2 (w): an earlier workload has the same name"),
        ([BASE], 'workload 1 (w): "op" is missing'),
        ([GATHER | {"name": 1}], '"name" must be a string'),
        ([GATHER | {"op": ["gather"]}], '"op" must be one of gather, gather_nd,'),
        ([GATHER | {"dtype": "i8"}], '"dtype" must be one of f16, bf16, f32, f64, got "i8"'),
        ([GATHER | {"x": [4, 0]}], '"x" must be a list of 1 to 8 positive integers, got [4, 0]'),
        ([GATHER | {"x": [1] * 9}], '"x" must be a list of 1 to 8'),
        ([GATHER | {"axis": 2}], '"axis" must be an integer from 0 to 1, got 2'),
        ([GATHER | {"n": True}], '"n" must be an integer from 1 up, got true'),
        ([GATHER | {"n": 1e3}], '"n" must be an integer from 1 up, got 1000.0'),
        ([GATHER | {"dist": "normal"}], '"dist" must be one of uniform,'),
        ([GATHER | {"init": "zero"}], '"init" does not apply to this gather'),
        ([GATHER | {"op": "scatter_add"}], '"init" is missing'),
        ([PUT | {"k": 3}], '"k" must be an integer from 1 to 2'),
        ([PUT | {"k": 1, "n": 5}], '"n" must be an integer from 1 to 4'),
        ([PUT | {"mask": 1.5}], '"mask" must be a number from 0 to 1'),
        ([PUT | {"mask": "half"}], '"mask" must be a number from 0 to 1'),
        ([PUT | {"mask": 0.5, "value": "row"}], '"value" must be one of scalar'),
        ([SLICE | {"slices": [None]}], "one item for each of 2 axes"),
        ([SLICE | {"slices": [None, [0, 4, 0]]}], "no step of 0"),
        ([SLICE | {"slices": [None, [0, 4]]}], "[start, end, step]"),
        ([SLICE | {"slices": [None, None]}], "must slice some axis"),
        ([SLICE | {"slices": [None, [3, 3, 1]]}], "select some element"),
        ([SELECT | {"cond": [4]}], '"cond" must broadcast to [4, 6], got [4]'),
        ([SELECT | {"cond": [6], "x": [6]}], '"x" must have 2 or more axes'),
        ([BASE | {"op": "gather_scale_scatter", "x": [4]}], '"x" must have 2 axes'),
        ([BASE | {"op": "even_odd_slice_grad_sum", "x": [5]}], '"x" must end in an even extent'),
    ],
)
def test_bad_workload(tmp_path, items, message):
    path = tmp_path / "bad.json"
    path.write_text(json.dumps(items))
    with pytest.raises(WorkloadError, match=f"bad.json.*{re.escape(message)}"):
        load(path)


@pytest.mark.parametrize("content", [b"", b"[{]", b"\x80"])
def test_file_that_is_not_json(tmp_path, content):
    path = tmp_path / "bad.json"
    path.write_bytes(content)
    with pytest.raises(WorkloadError, match="is not valid JSON"):
        load(path)


@pytest.mark.parametrize(
    ("pattern", "count"), [("", 30), ("^scatter/", 9), ("sorted", 2), ("gnn-128$|nd-3", 2)]
)
def test_filter(pattern, count):
    assert len(select(load(DEFAULT_FILE), pattern)) == count
