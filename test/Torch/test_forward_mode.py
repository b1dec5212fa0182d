# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""No call drops a forward-mode tangent: it is refused, or else carried."""

import contextlib

import pytest
import torch
from torch.autograd import forward_ad

import idx
import idx.torch as ops
from idx._native import TermKind
from idx._ops.terms import Term, flatten
from idx.torch._ops.backend_ops import fused_map

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")

INDEX, MASK = torch.tensor([2, 0, 2, 1]), torch.tensor([True, False, True, True])
ONES = torch.ones(4)

DOUBLE = """
  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = arith.addf %x, %x : tensor<4xf32>
    return %y : tensor<4xf32>
  }"""

# Calls on a vector of four floats.
BASE_FUNCTIONS = {
    "gather": lambda x: idx.gather(x, INDEX),
    "scatter_add-dest": lambda x: idx.scatter_add(x, INDEX, torch.ones(4)),
    "scatter_add-updates": lambda x: idx.scatter_add((4,), INDEX, x),
    "scatter_add-out": lambda x: idx.scatter_add((4,), INDEX, ONES, out=x),
    "index_put_grad": lambda x: idx.index_put_grad(x, INDEX, (4,))[1],
    "strided_slice_grad": lambda x: idx.strided_slice_grad(x, (8,), slice(4)),
    "select_grad": lambda x: idx.select_grad(MASK, x)[0],
    "program": lambda x: idx.compile(DOUBLE, "cpu")(x),
}
each_mode = pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.no_grad])


def make_dual(*shape):
    return forward_ad.make_dual(torch.ones(shape), torch.ones(shape))


@pytest.mark.parametrize("name", BASE_FUNCTIONS)
@each_mode
def test_base_functions(name, mode):
    with mode(), forward_ad.dual_level(), pytest.raises(ValueError, match="tangent"):
        BASE_FUNCTIONS[name](make_dual(4))
    with mode(), pytest.raises(ValueError, match="tangent"):
        torch.func.jvp(BASE_FUNCTIONS[name], (torch.ones(4),), (torch.ones(4),))


def test_the_backends_operators():
    with forward_ad.dual_level(), pytest.raises(ValueError, match="tangent"):
        fused_map([make_dual(4)], *flatten([Term(TermKind.READ, "float32")]), [], [4])


@pytest.mark.parametrize("gather", [idx.gather, ops.gather], ids=["base", "operator"])
@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.inference_mode])
def test_tensors_without_tangents_are_taken(gather, mode):
    x = torch.randn(4)
    with forward_ad.dual_level():
        detached = forward_ad.make_dual(x, x).detach()
        with mode():
            assert torch.equal(gather(detached, INDEX), x[INDEX])
            made_in_mode = x.clone()
            assert torch.equal(gather(made_in_mode, INDEX), x[INDEX])
        assert torch.equal(gather(made_in_mode, INDEX), x[INDEX])


def test_a_function_with_its_own_jvp_may_call_idx():
    class Gather(torch.autograd.Function):
        forward = jvp = staticmethod(lambda _, x: idx.gather(x, INDEX))

    x, tangent = torch.randn(2, 4)
    with forward_ad.dual_level():
        rows = forward_ad.unpack_dual(Gather.apply(forward_ad.make_dual(x, tangent)))
    torch.testing.assert_close(tuple(rows), (x[INDEX], tangent[INDEX]))


def fused(x):
    return torch.zeros_like(x).index_add(0, INDEX, x[INDEX] * 2)


def after_inductors_code(x):
    return x.sin().index_add(0, INDEX, x.cos())


def assert_keeps_or_refuses(find_tangent, compiled, model):
    """Newer versions of Dynamo leave some of these calls to eager code."""
    try:
        found = find_tangent(compiled)
    except RuntimeError as error:
        assert "forward-mode" in str(error) or "functorch" in str(error)  # noqa: PT017
    else:
        torch.testing.assert_close(found, find_tangent(model))


@pytest.mark.usefixtures("fresh_compiler")
@pytest.mark.parametrize("model", [fused, after_inductors_code])
@each_mode
def test_backend(model, mode):
    x, compiled = torch.ones(4, 16), torch.compile(model, backend="idx")
    with mode(), forward_ad.dual_level():
        torch.testing.assert_close(compiled(x), model(x))
        assert_keeps_or_refuses(
            lambda f: forward_ad.unpack_dual(f(make_dual(4, 16))).tangent, compiled, model
        )
    with mode():
        assert_keeps_or_refuses(lambda f: torch.func.jvp(f, (x,), (x,))[1], compiled, model)


@pytest.mark.usefixtures("fresh_compiler")
def test_backend_with_a_tangent_from_within():
    def model(x):
        return fused(forward_ad.make_dual(x, x.cos()))

    with forward_ad.dual_level():
        assert_keeps_or_refuses(
            lambda f: forward_ad.unpack_dual(f(torch.ones(4, 16))).tangent,
            torch.compile(model, backend="idx"),
            model,
        )


@pytest.mark.usefixtures("fresh_compiler")
def test_backend_compiles_a_whole_jvp():
    def model(x, tangent):
        return torch.func.jvp(fused, (x,), (tangent,))

    inputs = torch.randn(4, 16), torch.randn(4, 16)
    compiled = torch.compile(model, backend="idx", fullgraph=True)
    torch.testing.assert_close(compiled(*inputs), model(*inputs))
