# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Paddle tensors as the arrays of idx's functions and programs."""

import numpy as np
import paddle
import pytest

import idx

from .paddle_reference import count_up, to_paddle

ELEMENTS = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "complex64", "complex128"),
    *("float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32", "float64"),
]
VIEWS = {
    "transposed": lambda x: x.T,
    "stepped": lambda x: x[1:, ::2],
    "reversed": lambda x: x[::-1],
    "empty": lambda x: x[:, :0],
}
IDS = np.array([2, 0, 2])


@pytest.fixture(autouse=True)
def with_views():
    """Restores Paddle's default, which `paddle_reference` changes."""
    paddle.set_flags({"FLAGS_use_stride_kernel": True})
    yield
    paddle.set_flags({"FLAGS_use_stride_kernel": False})


@pytest.mark.quick_cases(element=["bfloat16", "bool"])
@pytest.mark.parametrize("element", ELEMENTS)
def test_results_are_tensors_of_the_same_type(element):
    x = paddle.to_tensor([0.0, 3.0, 1.0]).astype(element)
    rows = idx.gather(x, to_paddle(IDS))
    assert (type(rows), rows.dtype, rows.stop_gradient) == (paddle.Tensor, x.dtype, True)
    assert rows.astype("float32").tolist() == [1, 0, 1]


@pytest.mark.parametrize("view", VIEWS)
def test_views(view):
    x = count_up((4, 6))
    rows = idx.gather(VIEWS[view](to_paddle(x)), to_paddle(IDS))
    np.testing.assert_array_equal(rows.numpy(), VIEWS[view](x)[IDS], strict=True)


def test_no_axes_and_no_indices():
    x = to_paddle(count_up((3,)))
    assert idx.gather(x, paddle.to_tensor(2)).tolist() == 3
    assert idx.gather(x, paddle.empty([0], "int64")).shape == [0]


def test_out_is_written_in_place():
    whole = paddle.ones([3, 2])
    column, version = whole[:, 1], whole.inplace_version
    assert idx.scatter_add(column, to_paddle(IDS), paddle.ones([3]), out=column) is column
    assert whole.tolist() == [[1, 2], [1, 1], [1, 3]]
    assert whole.inplace_version > version


def test_a_tensor_that_needs_a_gradient():
    x = paddle.create_parameter([3], "float32")
    with pytest.raises(ValueError, match=r"'x' requires a gradient.*idx\.paddle"):
        idx.gather(x, to_paddle(IDS))
    with paddle.no_grad():
        assert idx.gather(x, to_paddle(IDS)).tolist() == x.numpy()[IDS].tolist()
    assert idx.gather(x.detach(), (x * 0).astype("int64")).tolist() == [x[0].item()] * 3


def test_wide_unsigned_types_are_only_read():
    ids = paddle.from_dlpack(IDS.astype("uint16"))
    assert idx.gather(to_paddle(count_up((3,))), ids).tolist() == [3, 1, 3]
    with pytest.raises(TypeError, match="uint16, which Paddle cannot allocate"):
        idx.gather(ids, ids)


def test_tensors_without_dense_memory():
    with pytest.raises(TypeError, match="must be a dense tensor"):
        idx.gather(paddle.ones([3]).to_sparse_coo(1), to_paddle(IDS))
    freed = paddle.ones([3])
    freed._clear_dataptr()
    with pytest.raises(ValueError, match="has no memory"):
        idx.gather(freed, to_paddle(IDS))


@pytest.mark.quick_cases(target=["cpu"])
@pytest.mark.parametrize("target", ["cpu", "cuda-sim"])
def test_programs(target):
    program = idx.compile(
        """
        func.func @main(%x: tensor<?xbf16>, %ids: tensor<3xi64>)
            -> (tensor<3xbf16>, tensor<2xbf16>) {
          %init = tensor.empty() : tensor<3xbf16>
          %rows = idx.gather %x[%ids] into %init : tensor<?xbf16>[tensor<3xi64>] into tensor<3xbf16>
          %part = tensor.extract_slice %x[1] [2] [1] : tensor<?xbf16> to tensor<2xbf16>
          return %rows, %part : tensor<3xbf16>, tensor<2xbf16>
        }""",
        target=target,
    )
    results = program(to_paddle(count_up((4, 2))).astype("bfloat16")[1:, 1], to_paddle(IDS))
    assert [result.dtype for result in results] == [paddle.bfloat16] * 2
    assert [result.astype("float32").tolist() for result in results] == [[8, 4, 8], [6, 8]]
