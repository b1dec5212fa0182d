# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Where idx and a reference part ways, as docs/porting.md lists it, and errors that they share.

Each test asserts both sides, so that the page goes stale with neither.
"""

import numpy as np
import paddle
import pytest
import torch

from . import paddle_forms, paddle_reference
from .harness import assert_same
from .paddle_reference import count_up, forward

REFERENCE = "Edge cases"


def floats(values):
    return np.array(values, np.float32)


def autograd(function, out_grad, *arrays):
    leaves = [torch.tensor(array, requires_grad=True) for array in arrays]
    gradients = torch.autograd.grad(function(*leaves), leaves, torch.tensor(out_grad))
    return tuple(gradient.numpy() for gradient in gradients)


@pytest.mark.parametrize("bad", [-4, 3])
def test_paddle_and_idx_refuse_an_index_out_of_range(bad, idx):
    x, index = count_up((100, 3)), np.array([0, 1, bad])
    with pytest.raises(IndexError, match="OutOfRange"):
        forward(paddle.gather, x, index, 1)
    with pytest.raises(IndexError, match=f"index {bad} "):
        idx.gather(x, index, 1)


def test_paddle_and_idx_keep_nan_from_the_unselected_side(idx):
    arguments = {"condition": np.array([True, False]), "x": count_up(2), "y": count_up(2)}
    out_grad = floats([np.nan, 1])
    _, _, *gradients = paddle_reference.run(paddle.where, arguments, "xy", lambda _: out_grad)
    assert gradients[1].tolist() == [0, 1]
    assert_same(paddle_forms.where_grad(idx, out_grad, **arguments), tuple(gradients))


@pytest.mark.parametrize("shape", [(0, 3), (2, 0)], ids=str)
def test_paddle_checks_no_index_into_an_empty_tensor(shape, idx):
    x, index = np.zeros(shape, np.float32), np.array([5])
    assert forward(paddle.gather, x, index).shape == (1, shape[1])
    with pytest.raises(IndexError, match="index 5 "):
        idx.gather(x, index)


def test_paddle_gathers_only_with_vectors(idx):
    x, column, square = count_up(5), np.array([[0], [2]]), np.array([[0, 1], [2, 3]])
    assert idx.gather(x, column).shape == (2, 1)
    assert_same(idx.gather(x, column.ravel()), forward(paddle.gather, x, column))
    with pytest.raises(ValueError, match="last dim of index"):
        forward(paddle.gather, x, square)
    assert_same(idx.gather(x, square), x[square])


def test_paddle_misplaces_the_gradient_of_a_0d_index_on_a_middle_axis(idx):
    arguments = {"x": count_up((1, 2, 2)), "index": np.array(1), "axis": 1}
    _, out_grad, x_grad = paddle_reference.run(paddle.gather, arguments)
    expected = autograd(lambda x: x[:, 1], out_grad, arguments["x"])
    assert x_grad.tolist() != expected[0].tolist()
    assert_same(paddle_forms.gather_grad(idx, out_grad, **arguments), expected)


def test_paddle_takes_the_first_element_for_a_decreased_minus_one(idx):
    attributes = {"axes": [0], "starts": [-1], "ends": [0], "strides": [1]}
    attributes |= {"infer_flags": [-1], "decrease_axis": [0]}
    x = count_up((3, 2))
    assert_same(paddle_reference.legacy_strided_slice(x, attributes), x[0])
    # These attributes stand for x[-1].
    _, out_grad, x_grad = paddle_reference.run(lambda x: x[-1], {"x": x})
    assert_same(paddle_forms.strided_slice_grad(idx, out_grad, x, **attributes), (x_grad,))


def test_paddle_index_put_checks_no_index(idx):
    x, indices = np.zeros((2, 3), np.float32), (np.array([0]), np.array([3]))
    assert forward(paddle.index_put, x, indices, floats([7]))[1, 0] == 7
    with pytest.raises(IndexError, match="index 3 "):
        idx.index_put_grad(x, indices, (1,))


def test_paddle_takes_a_mask_of_another_shape(idx):
    x, mask = np.zeros((2, 3), np.float32), np.array([True])
    assert forward(paddle.index_put, x, (mask,), floats([7])).tolist() == [[7, 7, 7], [0, 0, 0]]
    with pytest.raises(ValueError, match="is a mask"):
        idx.index_put_grad(x, mask, (1,))


def test_paddle_takes_any_value_with_an_all_false_mask(idx):
    x, mask = count_up((2, 3)), np.array([False, False])
    assert_same(forward(paddle.index_put, x, (mask,), -x), x)
    with pytest.raises(ValueError, match="broadcast"):
        idx.index_put_grad(x, mask, x.shape)


@pytest.mark.parametrize(
    ("index", "message"),
    [(1, "rank greater than zero"), (True, "dimension at least 1")],
    ids=["integer", "mask"],
)
def test_paddle_index_put_refuses_0d_indices(index, message, idx):
    def assign(x, value):
        x = x.clone()
        x[torch.tensor(index)] = value
        return x

    x, indices = count_up((2, 3)), (np.array(index),)
    with pytest.raises(ValueError, match=message):
        forward(paddle.index_put, x, indices, count_up(3))
    assert_same(idx.index_put_grad(x, indices, (3,)), autograd(assign, x, x, count_up(3)))


def test_paddle_and_torch_round_halves_after_each_addition(idx):
    x, index, ones = np.zeros(1, np.float16), np.zeros(4096, np.int64), np.ones(4096, np.float16)
    assert forward(paddle.index_add, x, index, 0, ones).tolist() == [2048]
    assert torch.index_add(torch.tensor(x), 0, torch.tensor(index), torch.tensor(ones)) == 2048
    assert idx.scatter_add(x, index, ones).tolist() == [4096]


@pytest.mark.parametrize("function", [torch.index_select, torch.gather])
def test_torch_does_not_wrap_in_every_op(function, idx):
    x, index = count_up(3), np.array([-1])
    with pytest.raises((IndexError, RuntimeError), match=r"out of (range|bounds)"):
        function(torch.tensor(x), 0, torch.tensor(index))
    with pytest.raises(IndexError, match="index -1 "):
        idx.gather(x, index, wrap=False)
    assert idx.gather(x, index).tolist() == [3]


def test_torch_index_select_keeps_the_axis_of_a_0d_index(idx):
    x, index = count_up((2, 3)), np.array(1)
    kept = torch.index_select(torch.tensor(x), 0, torch.tensor(index)).numpy()
    assert_same(idx.gather(x, index), kept[0])
    assert_same(idx.gather(x, index.ravel()), kept)


def test_torch_getitem_checks_no_index_if_another_axis_is_empty(idx):
    x, index = np.zeros((2, 0), np.float32), np.array([5])
    assert torch.tensor(x)[torch.tensor(index)].shape == (1, 0)
    with pytest.raises(IndexError, match="index 5 "):
        idx.gather(x, index)


def test_torch_has_no_negative_step(idx):
    with pytest.raises(ValueError, match="step must be greater than zero"):
        torch.zeros(3)[::-1]
    x = count_up(3)
    assert_same((idx.strided_slice_grad(x, 3, np.s_[::-1]),), autograd(lambda x: x.flip(0), x, x))
