# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Where idx and a reference part ways, as docs/porting.md lists it, and errors that they share.

Each test asserts both sides, so that the page goes stale with neither.
"""

import functools

import numpy as np
import paddle
import pytest
import torch
from torch.nn import functional

from . import paddle_forms, paddle_reduction_forms, paddle_reference, torch_reduction_forms
from .harness import assert_same
from .paddle_reference import count_up, forward

REFERENCE = "Edge cases"

quick_on_cpu = pytest.mark.quick_cases(target=["cpu"])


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


def gradient_of_updates(idx_torch, reduce, index, updates, out_grad):
    def form(idx, updates):
        return idx.scatter_reduce(out_grad.shape, index, updates, reduce)

    return idx_torch.differentiate(form, out_grad, updates)[0].tolist()


def paddle_gradient(function, name, **arguments):
    return paddle_reference.run(function, arguments, [name])[-1].tolist()


def test_paddle_and_torch_give_overwritten_updates_a_gradient(idx_torch):
    x, index, updates, one = floats([0]), np.array([0, 0]), floats([4, 5]), floats([1])
    assert paddle_gradient(paddle.scatter, "updates", x=x, index=index, updates=updates) == [1, 1]
    start, at = torch.tensor(x), torch.tensor(index)
    for overwrite in (
        functools.partial(start.scatter, 0, at),
        functools.partial(start.index_copy, 0, at),
        functools.partial(start.index_put, (at,)),
    ):
        assert autograd(overwrite, one, updates)[0].tolist() == [1, 1]
    assert gradient_of_updates(idx_torch, "last", index, updates, one) == [0, 1]


def test_paddle_and_torch_give_a_share_to_a_start_value_that_is_left_out(idx_torch):
    x, index, updates, one = floats([0]), np.array([0, 0]), floats([0, -3]), floats([1])
    options = {"reduce": "amax", "include_self": False}
    arguments = {"arr": x, "indices": index, "values": updates, "axis": 0, "broadcast": False}
    assert paddle_gradient(paddle.put_along_axis, "values", **arguments, **options) == [0.5, 0]
    reduce = functools.partial(torch.tensor(x).scatter_reduce, 0, torch.tensor(index), **options)
    assert autograd(reduce, one, updates)[0].tolist() == [0.5, 0]
    form = torch_reduction_forms.scatter_reduce
    gradients = idx_torch.differentiate(form, one, x, 0, index, updates, **options)
    assert_same(gradients, (floats([0]), floats([1, 0])))


def test_paddle_gives_each_tie_the_whole_gradient(idx_torch):
    x, ids, geometric = floats([4, 4, 1]), np.zeros(3, np.int64), paddle.geometric
    assert paddle_gradient(geometric.segment_max, "data", data=x, segment_ids=ids) == [1, 1, 0]
    edges = {"src_index": np.arange(3), "dst_index": ids}
    assert paddle_gradient(geometric.send_u_recv, "x", x=x, **edges, reduce_op="max") == [1, 1, 0]
    assert gradient_of_updates(idx_torch, "max", ids, x, floats([1])) == [0.5, 0.5, 0]


def test_torch_segments_share_only_a_positive_gradient_among_ties(idx_torch):
    x, offsets, out_grad = floats([4, 4, 4, 4]), np.array([0, 2, 4]), floats([1, -1])
    reduce = functools.partial(torch.segment_reduce, reduce="max", offsets=torch.tensor(offsets))
    assert autograd(reduce, out_grad, x)[0].tolist() == [0.5, 0.5, -1, -1]
    form = torch_reduction_forms.segment_reduce
    (gradient,) = idx_torch.differentiate(form, out_grad, x, "max", 0, offsets=offsets)
    assert gradient.tolist() == [0.5, 0.5, -0.5, -0.5]


def test_torch_bags_give_the_first_tie_the_whole_gradient(idx_torch):
    table, ids, one = floats([[4], [4], [1]]), np.array([[0, 1, 2]]), floats([[1]])
    bag = functools.partial(functional.embedding_bag, torch.tensor(ids), mode="max")
    assert autograd(bag, one, table)[0].tolist() == [[1], [0], [0]]
    (gradient,) = idx_torch.differentiate(
        torch_reduction_forms.embedding_bag, one, table, ids, "max"
    )
    assert gradient.tolist() == [[0.5], [0.5], [0]]


def test_paddle_divides_by_a_zero_in_a_product(idx_torch):
    index, values = np.array([0, 0, 0, 1, 1]), floats([0, 2, 5, 0, 0])
    arguments = {"arr": floats([1, 1]), "indices": index, "values": values, "axis": 0}
    options = {"reduce": "mul", "include_self": True, "broadcast": False}
    gradient = paddle_gradient(paddle.put_along_axis, "values", **arguments, **options)
    assert_same(floats(gradient), floats([np.nan, 0, 0, np.nan, np.nan]))
    form = paddle_reduction_forms.put_along_axis
    _, gradient = idx_torch.differentiate(form, count_up(2), **arguments, **options)
    assert gradient.tolist() == [10, 0, 0, 0, 0]


@quick_on_cpu
def test_paddle_and_torch_bags_lose_a_nan(idx):
    x, ids, offsets = floats([3, np.nan, np.nan, 3]), np.array([0, 0, 1, 1]), np.array([0, 2, 4])
    positions, geometric = np.arange(4), paddle.geometric
    bags = torch.tensor(positions).view(2, 2)
    for maxima in (
        forward(geometric.segment_max, x, ids),
        forward(geometric.send_u_recv, x, positions, ids, "max", 2),
        forward(paddle.put_along_axis, floats([0, 0]), ids, x, 0, "amax", False, False),
        functional.embedding_bag(bags, torch.tensor(x)[:, None], mode="max").numpy(),
    ):
        assert np.isnan(maxima).sum() == 1
    assert np.isnan(idx.scatter_reduce((2,), ids, x, "max")).all()
    assert np.isnan(idx.embedding_bag(x[:, None], positions, offsets, "max")).all()


@quick_on_cpu
def test_torch_keeps_the_first_of_two_zeros(idx):
    x, index = floats([0.0, -0.0, -0.0, 0.0]), np.array([0, 0, 1, 1])
    arguments = (torch.zeros(2), 0, torch.tensor(index), torch.tensor(x), "amax")
    assert torch.scatter_reduce(*arguments, include_self=False).signbit().tolist() == [False, True]
    assert not np.signbit(idx.scatter_reduce((2,), index, x, "max")).any()


@quick_on_cpu
def test_paddle_rounds_an_integer_mean_towards_zero(idx):
    x, ids = np.array([-3, 0]), np.array([0, 0])
    assert forward(paddle.geometric.segment_mean, x, ids).tolist() == [-1]
    assert forward(paddle.geometric.send_u_recv, x, np.arange(2), ids, "mean", 1).tolist() == [-1]
    assert idx.scatter_reduce((1,), ids, x, "mean").tolist() == [-2]


@quick_on_cpu
def test_torch_wraps_the_sum_of_an_integer_mean(idx):
    x, index = np.array([100, 100], np.int8), np.array([0, 0])
    arguments = (torch.zeros(1, dtype=torch.int8), 0, torch.tensor(index), torch.tensor(x), "mean")
    assert torch.scatter_reduce(*arguments, include_self=False).tolist() == [-28]
    assert idx.scatter_reduce((1,), index, x, "mean").tolist() == [100]


@quick_on_cpu
@pytest.mark.quick_cases(reduce=["max"])
@pytest.mark.parametrize(
    ("reduce", "empty"), [("mean", np.nan), ("prod", 1), ("max", -np.inf), ("min", np.inf)]
)
def test_torch_has_no_zero_for_an_empty_segment(reduce, empty, idx):
    x, offsets = floats([7]), np.array([0, 0, 1])
    rows = torch.segment_reduce(torch.tensor(x), reduce, offsets=torch.tensor(offsets))
    assert_same(rows.numpy(), floats([empty, 7]))
    assert idx.segment_reduce(x, offsets, reduce).tolist() == [0, 7]


@quick_on_cpu
def test_torch_does_not_count_the_initial_value_of_a_mean(idx):
    x, lengths = floats([3, 3]), torch.tensor([2])
    assert torch.segment_reduce(torch.tensor(x), "mean", lengths=lengths, initial=6).tolist() == [6]
    assert idx.scatter_reduce(floats([6]), np.array([0, 0]), x, "mean").tolist() == [4]


@quick_on_cpu
def test_torch_has_no_softmax_of_only_masked_logits(idx):
    logits = floats([-np.inf, -np.inf])
    assert torch.tensor(logits).softmax(0).isnan().all()
    assert idx.scatter_softmax(logits, np.array([0, 0]), 1).tolist() == [0, 0]
