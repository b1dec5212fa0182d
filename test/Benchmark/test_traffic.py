# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
from pathlib import Path

import pytest
from benchmark import workload_file
from benchmark.traffic import least_bytes

SMALL = {w.name: w for w in workload_file.load(Path(__file__).with_name("small.json"))}


@pytest.mark.parametrize(
    ("name", "distinct", "expected"),
    [
        ("gather/rows", 40, 40 * 48 + 70 * 48 + 70 * 8),
        ("gather/middle-axis", 6, 6 * 60 + 9 * 60 + 9 * 8),
        ("gather/nd", 35, 35 * 16 + 40 * 16 + 40 * 3 * 8),
        ("scatter/zipf", 25, 30 * 32 + 200 * 32 + 200 * 8),
        ("scatter/last-axis", 10, 10 * 12 + 25 * 12 + 25 * 8),
        ("scatter/in-place", 18, 2 * 18 * 32 + 20 * 32 + 20 * 8),
        ("put-grad/rows", 7, 2 * 960 + 7 * 48 + 7 * 8),
        ("put-grad/rows-broadcast", 11, 2 * 640 + 11 * 8),
        ("put-grad/two-indices", 15, 2 * 672 + 15 * 16 + 15 * 2 * 8),
        ("put-grad/mask-scalar", 0, 2 * 504 + 126),
        ("slice-grad/crop", 0, 600 + 3 * 8 * 8 * 2),
        ("slice-grad/reverse", 0, 224 + 4 * 5 * 4),
        ("select-grad/full", 0, 3 * 336 + 84),
        ("select-grad/row", 0, 2 * 336 + 21),
        ("fused/message-passing", 0, 2 * 480 + 60 * (8 + 8 + 4)),
        ("fused/even-odd", 0, 96 + 96 + 192),
    ],
)
def test_least_bytes(name, distinct, expected):
    assert least_bytes(SMALL[name], distinct) == expected
