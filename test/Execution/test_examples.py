# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The programs under examples/ compute what their comments say."""

from pathlib import Path

import numpy as np
import pytest

from arrays import assert_all_same, data, indices, mask
from cases import gather, index_put_grad, scatter_add, select_grad, strided_slice_grad

DIRECTORY = Path(__file__).resolve().parents[2] / "examples"

EXAMPLES = {
    "gather": lambda: gather(data((4096, 256)), indices((8, 128), 4096)),
    "scatter_add": lambda: scatter_add((1024, 128), indices((8192,), 1024), data((8192, 128))),
    "index_put_grad": lambda: index_put_grad(data((2048, 128)), indices((512,), 2048), (512, 128)),
    "strided_slice_grad": lambda: strided_slice_grad(
        data((4, 128, 8, 32)), (4, 128, 8, 64), np.s_[0::2], axes=[-1]
    ),
    "select_grad": lambda: select_grad(mask((1024, 1)), data((1024, 256)), y=(256,)),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(runner, name):
    case = EXAMPLES[name]()
    results = runner.compile((DIRECTORY / f"{name}.mlir").read_text())(*case.inputs)
    assert_all_same(results if len(case.outputs) > 1 else [results], case.expected())
