# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The functions under forward mode and `torch.func`, against their spellings in plain PyTorch."""

import pytest
import torch
from torch.autograd import forward_ad
from torch.func import grad, hessian, jacfwd, jacrev, jvp, vmap

import idx.torch as ops

from .support import copy_to, data, indices
from .test_functions import CASES as BASIC_CASES
from .test_reductions import INDEX, KINDS, OFFSETS, among_rows, by_rows, by_segments

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")


def reduce_case(kind, include_self):
    return (
        lambda x, i, u: ops.scatter_reduce(x, i, u, kind, -2, include_self=include_self),
        lambda x, i, u: by_rows(kind, x, i, u, include_self),
        [data(4, 2), INDEX, data(6, 2)],
    )


def bag_case(mode, *weights):
    return (
        lambda x, i, o, w=None: ops.embedding_bag(x, i, o, mode, weights=w),
        lambda x, i, o, w=None: by_segments(mode, x[i] if w is None else x[i] * w[:, None], o),
        [data(4, 2), INDEX.abs(), OFFSETS, *weights],
    )


def softmax_case(log):
    def softmax(x, axis):
        """PyTorch's own cannot be differentiated backward over forward."""
        shares = x.exp() / x.exp().sum(axis, keepdim=True)
        return shares.log() if log else shares

    return (
        lambda x, i: ops.scatter_softmax(x, i, 4, -1, log=log),
        lambda x, i: among_rows(softmax, x, i),
        [data(2, 6), INDEX],
    )


NOT_FOR_THE_REFERENCE = ("gather-conjugate", "slice-empty")
CASES = {
    **{name: case for name, case in BASIC_CASES.items() if name not in NOT_FOR_THE_REFERENCE},
    **{kind: reduce_case(kind, include_self=True) for kind in KINDS},
    "product-without-self": reduce_case("prod", include_self=False),
    "max-with-arg": (
        lambda i, u: ops.scatter_reduce((4, 2), i, u, "max", return_arg=True)[0],
        lambda i, u: by_rows("max", u.new_zeros(4, 2), i, u, False),
        [INDEX, data(6, 2)],
    ),
    "segments": (
        lambda u, o: ops.segment_reduce(u, o, "mean"),
        lambda u, o: by_segments("mean", u, o),
        [data(6, 2), OFFSETS],
    ),
    "softmax": softmax_case(log=False),
    "log-softmax": softmax_case(log=True),
    "logsumexp": (
        lambda x, i: ops.scatter_logsumexp(x, i, 2),
        lambda x, i: torch.stack([x[i == row].exp().sum(0).log() for row in range(2)]),
        [data(6, 2), torch.arange(6) % 2],
    ),
    "bag-mean": bag_case("mean", data(6)),
    "bag-max": bag_case("max"),
    "bag-product": bag_case("prod", data(6)),
}
QUICK = ["gather-tuple", "scatter", "put-mask", "where-only-y", "prod", "softmax", "bag-mean"]


def of_one_vector(function, inputs):
    """Returns `function` of a vector that holds all its float inputs, and that vector."""
    floats = [x.detach() for x in inputs if x.requires_grad]

    def flat(vector):
        parts = iter(vector.split([x.numel() for x in floats]))
        return function(*(next(parts).view(x.shape) if x.requires_grad else x for x in inputs))

    return flat, torch.cat([x.flatten() for x in floats])


def loss(function):
    return lambda x: function(x).sin().sum()


def forward_over_backward(function, x):
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x.clone().requires_grad_(), x.cos())
        return forward_ad.unpack_dual(torch.autograd.grad(loss(function)(dual), dual)[0]).tangent


def backward_over_forward(function, x):
    x = x.clone().requires_grad_()
    with forward_ad.dual_level():
        tangent = forward_ad.unpack_dual(loss(function)(forward_ad.make_dual(x, x.cos()))).tangent
    return torch.autograd.grad(tangent, x)


def second_tangent(function, x):
    return jvp(lambda y: jvp(loss(function), (y,), (y.cos(),))[1], (x,), (x.sin(),))


TRANSFORMS = {
    "jacobians": lambda f, x: (jacrev(f)(x), jacfwd(f)(x)),
    "hessians": lambda f, x: (hessian(loss(f))(x), jacrev(grad(loss(f)))(x)),
    "mapped": lambda f, x: vmap(grad(loss(f)), 1)(torch.stack([x, x.cos(), -x], 1)),
    "forward-over-forward": second_tangent,
    "forward-over-backward": forward_over_backward,
    "backward-over-forward": backward_over_forward,
}


@pytest.mark.quick_cases(name=QUICK)
@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("name", CASES)
def test_transform(name, transform, device):
    ours, theirs, inputs = CASES[name]
    actual, expected = (
        TRANSFORMS[transform](*of_one_vector(function, copy_to(device, inputs)))
        for function in (ours, theirs)
    )
    torch.testing.assert_close(actual, expected)


BY_INDEX = {
    "gather": lambda x, i: ops.gather(x, (i[:, None], i[0] % 3)),
    "gather-order": lambda x, i: ops.gather(x.T, i, -1, order=ops.sort_indices(i, (4,))),
    "embedding": lambda x, i: ops.embedding(i, x, padding_idx=1),
    "max": lambda x, i: ops.scatter_reduce((4, 3), i, x[i] * i[:, None], "max", return_arg=True)[0],
    "softmax": lambda x, i: ops.scatter_softmax(x[i], i, 4),
    "bag": lambda x, i: ops.embedding_bag(x, i, i.sort().values),
    "put": lambda x, i: ops.index_put(x, i, x[0], accumulate=True),
    "where": lambda x, i: ops.where(i[:3] > 1, x, x[0, 0]),
}


@pytest.mark.parametrize("name", BY_INDEX)
def test_a_gradient_for_each_sample(name, device):
    def find_loss(x, index):
        return BY_INDEX[name](x, index).sin().sum()

    x, samples = copy_to(device, [data(4, 3), indices(4, 5, 6)])
    expected = [torch.autograd.grad(find_loss(x, index), x)[0] for index in samples.T]
    actual = vmap(grad(find_loss), (None, 1))(x, samples)
    torch.testing.assert_close(actual, torch.stack(expected))


@pytest.mark.parametrize(
    "derive", [torch.autograd.functional.jacobian, torch.autograd.functional.hessian]
)
def test_vectorized_jacobians(derive, device):
    index, x = torch.tensor([2, 0, 2], device=device), torch.randn(3, 2, device=device)

    def ours(x):
        return ops.scatter_add(x, index, ops.gather(x, index).sin()).square().sum()

    def reference(x):
        return x.index_add(0, index, x[index].sin()).square().sum()

    torch.testing.assert_close(derive(ours, x, vectorize=True), derive(reference, x))
