# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Bad arguments raise the documented exceptions, with real tensors and while tracing."""

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv, statically_known_true

import idx
import idx.torch as ops

# Each case: a call on a 4x3 float matrix `x` and two indices `i`, the exception and its words.
FAULTS = [
    (lambda x, i: ops.gather([1.0], i), TypeError, "x must be a tensor, not list"),
    (lambda x, i: ops.gather(x, 1), TypeError, "index must be a tensor or a tuple"),
    (lambda x, i: ops.gather(x, [1]), TypeError, "each part of index must be a tensor"),
    (lambda x, i: ops.gather(x, ()), ValueError, "index must hold at least one"),
    (lambda x, i: ops.gather(x, i.float()), TypeError, "index"),
    (lambda x, i: ops.gather(x, i, 1.0), TypeError, "axis must be an integer"),
    (lambda x, i: ops.gather(x, i, 2), ValueError, "axis"),
    (lambda x, i: ops.gather(x, i, 2**70), ValueError, "axis"),
    (lambda x, i: ops.gather(x, (i, i, i)), ValueError, "ind"),
    (lambda x, i: ops.gather(x, (i, i.repeat(2))), ValueError, "broadcast"),
    (lambda x, i: ops.gather(x, i, batch_dims=1), ValueError, "batch_dims"),
    (lambda x, i: ops.gather(x, i, 1, batch_dims=1), ValueError, "batch"),
    (lambda x, i: ops.gather(x, i, out_of_bounds="skip"), ValueError, "not 'skip'"),
    (lambda x, i: ops.gather(x, i, order=[0]), TypeError, "order must be a tensor"),
    (lambda x, i: ops.gather(x, i.to("meta")), ValueError, "on one device, not .* and meta"),
    (lambda x, i: ops.scatter_add(x.to("meta"), i, x[:2]), ValueError, "on one device"),
    (lambda x, i: ops.scatter_add(4, i, x), TypeError, "dest, if not a tensor, must be a tuple"),
    (lambda x, i: ops.scatter_add((4.0,), i, x), TypeError, "each extent of dest"),
    (lambda x, i: ops.scatter_add((-4, 3), i, x[:2]), ValueError, "dest.* is negative"),
    (lambda x, i: ops.scatter_add(x, i, x), ValueError, "updates"),
    (lambda x, i: ops.scatter_add(x, i, x[:2].double()), TypeError, "updates"),
    (lambda x, i: ops.index_add(x, 0, i[None], x[:2]), ValueError, "index must be a vector"),
    (lambda x, i: ops.index_add(x, 0, i, x[:2].half()), TypeError, "source is torch.float16"),
    (lambda x, i: ops.sort_indices(i, 4), TypeError, "shape must be a tuple"),
    (lambda x, i: ops.embedding(i, x[0]), ValueError, "weight must be a matrix"),
    (lambda x, i: ops.embedding(i, x, 4), IndexError, "padding_idx 4 is out of range for 4 rows"),
    (lambda x, i: ops.index_put(x, i, 1.0), TypeError, "value must be a tensor"),
    (lambda x, i: ops.index_put(x, i.byte(), x[0]), TypeError, "int32, int64 or bool"),
    (lambda x, i: ops.index_put(x, i, x), ValueError, "value must broadcast"),
    (lambda x, i: ops.index_put(x, i, x[:2].expand(2, 2, -1)), ValueError, "value must broadcast"),
    (lambda x, i: ops.index_put(x, i > 0, x[0]), ValueError, r"is a mask, .* \(4,\)"),
    (lambda x, i: ops.index_put(x, (i, i, i), x[0]), ValueError, "address 3 axes"),
    (lambda x, i: ops.strided_slice(x, slice(0, 1, 0)), ValueError, "step"),
    (lambda x, i: ops.strided_slice(x, slice(0.5)), TypeError, "bound of a slice"),
    (lambda x, i: ops.strided_slice(x, None), TypeError, "item of slices"),
    (lambda x, i: ops.strided_slice(x, (..., ...)), IndexError, "one Ellipsis"),
    (lambda x, i: ops.strided_slice(x, (0, 0, 0)), IndexError, "at most the 2 axes"),
    (lambda x, i: ops.strided_slice(x, (0, -4)), IndexError, "index -4 .* axis 1 of extent 3"),
    (lambda x, i: ops.where(x, x, x), TypeError, "condition must be torch.bool"),
    (lambda x, i: ops.where(i > 0, x, x), ValueError, "do not broadcast"),
    (lambda x, i: ops.where(x > 0, x, x.double()), TypeError, "y is torch.float64"),
    (lambda x, i: ops.where(x > 0, x, x.to("meta")), ValueError, "y is on meta"),
    (lambda x, i: ops.explain(x), TypeError, "model must be a module or a function"),
]


@pytest.mark.parametrize(("call", "error", "words"), FAULTS)
def test_bad_argument(call, error, words, device):
    with pytest.raises(error, match=words):
        call(torch.ones(4, 3, device=device), torch.arange(2, device=device))


@pytest.mark.parametrize(("call", "error", "words"), FAULTS)
def test_bad_argument_while_tracing(call, error, words):
    with FakeTensorMode(), pytest.raises(error, match=words):
        call(torch.ones(4, 3), torch.arange(2))


def test_symbolic_extents_are_equated_and_not_fixed():
    shapes = ShapeEnv(duck_shape=False)
    mode = FakeTensorMode(shape_env=shapes)
    real = [torch.ones(4, 3), torch.arange(2), torch.ones(2, 3)]
    x, index, updates = (mode.from_tensor(tensor, static_shapes=False) for tensor in real)
    with mode:
        sums = ops.scatter_add(x, index, updates)
        assert statically_known_true(sums.shape[0] == x.shape[0])
        assert statically_known_true(updates.shape[0] == index.shape[0])
        assert not statically_known_true(index.shape[0] == 2)
        with pytest.raises(ValueError, match="'updates' must have the extent s"):
            ops.scatter_add(x, index, x)


@pytest.mark.parametrize(
    "call",
    [
        lambda x, i: ops.gather(x, i + 3),
        lambda x, i: ops.scatter_add(x, i - 5, x[:2]),
        lambda x, i: ops.embedding(i - 1, x),
        lambda x, i: ops.index_put(x, i + 3, x[0], accumulate=True),
    ],
    ids=["gather", "scatter_add", "embedding", "index_put"],
)
def test_bad_index(call, device):
    x, index = torch.ones(4, 3, device=device), torch.arange(2, device=device)
    with pytest.raises(IndexError):  # noqa: PT012 - a GPU reports it at the wait.
        call(x, index)
        idx.synchronize()
    assert ops.gather(x, index).sum() == 6
