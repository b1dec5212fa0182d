# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import dataclasses
from pathlib import Path

import pytest
import torch
from benchmark import data, numpy_peers, reference, workload_file
from benchmark.check import check

SMALL = {w.name: w for w in workload_file.load(Path(__file__).with_name("small.json"))}
VARIANTS = [
    dataclasses.replace(SMALL[name], name=f"{name}-{suffix}", **fields)
    for name, suffix, fields in [
        ("scatter/zipf", "wide", {"shape": (5, 512)}),
        ("scatter/in-place", "wide", {"shape": (5, 2, 256)}),
        ("scatter/in-place", "vector", {"shape": (9,)}),
        ("scatter/in-place", "sorted", {"shape": (3, 40, 2), "axis": 1, "distribution": "sorted"}),
        ("scatter/scalars", "bf16", {"dtype": "bf16", "shape": (900,)}),
        ("put-grad/mask-scalar", "bf16", {"dtype": "bf16"}),
        ("select-grad/row", "any-cond", {"cond_shape": (8,)}),
        ("fused/message-passing", "wide", {"shape": (5, 512)}),
    ]
]


@pytest.mark.parametrize("w", [*SMALL.values(), *VARIANTS], ids=lambda w: w.name)
def test_every_spelling_is_right_and_leaves_the_shared_data_alone(w):
    arguments = data.draw(w, "cpu").arguments
    expected = reference.expected(w, arguments)
    spellings = numpy_peers.spellings(w, arguments)
    assert spellings
    for spelling in spellings:
        returned = spelling.bind()()
        results = returned if isinstance(returned, tuple) else (returned,)
        verdict = check([*map(spelling.to_torch, results)], expected, accurate=False)
        assert not verdict.problem, spelling.name
    assert all(map(torch.equal, arguments, data.draw(w, "cpu").arguments))
