# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The functions of the Python package on each target, against NumPy."""

import functools

import numpy as np
import pytest

import idx
import reference
from arrays import ELEMENTS, LAYOUTS, assert_same, bits, data, ids, indices, lay_out, mask, noise
from idx import _native
from idx._native import TermKind
from idx._ops import fused
from idx._ops.terms import Term, flatten

pytestmark = pytest.mark.targets("cpu", "cuda-sim", "cuda", "xpu-sim:kl3", "xpu")


@pytest.fixture
def api(runner):
    class OnTarget:
        def __getattr__(self, name):
            return functools.partial(getattr(idx._ops, name), target=runner.target)

    return OnTarget()


ADDRESSINGS = {
    "rows": ((6, 4), [((3, 2), 6)], {}),
    "last-axis": ((2, 3, 5), [((4,), 5)], {"axis": -1}),
    "scalar-index": ((6, 4), [((), 6)], {}),
    "broadcast": ((2, 4, 5, 3), [((3, 1), 4), ((2,), 5)], {"axis": 1}),
    "packed": ((4, 4, 3), [((5, 2), 4)], {"packed": True}),
    "batched": ((2, 3, 5), [((2, 4), 5)], {"axis": 2, "batch_dims": 1}),
    "clamp": ((6, 4), [((9,), 12)], {"out_of_bounds": "clamp"}),
    "drop": ((6, 4), [((9,), 12)], {"out_of_bounds": "drop", "wrap": False}),
    "empty": ((6, 4), [((0,), 6)], {}),
}


@pytest.mark.parametrize("name", ADDRESSINGS)
def test_indexed_ops(api, name):
    shape, specs, options = ADDRESSINGS[name]
    x, index = data(shape), tuple(indices(*spec) for spec in specs)
    clauses = options | {"no_wrap": not options.get("wrap", True)}
    rows = reference.gather(x, index, **clauses)
    assert_same(api.gather(x, index, **options), rows)

    updates = data(rows.shape)
    sums = reference.scatter_add(x, index, updates, **clauses)
    assert_same(api.scatter_add(x, index, updates, **options), sums)
    order = api.sort_indices(index, shape, **options)
    sums = reference.scatter_add(x, index, updates, zero_init=True, **clauses)
    assert_same(api.scatter_add(shape, index, updates, order=order, **options), sums)


@pytest.mark.targets("cpu")
@pytest.mark.parametrize("element", ELEMENTS)
def test_every_element_type(api, element):
    x, index = bits((5, 3), element), indices((4,), 5, "i8")
    assert_same(api.gather(x, index), x[index])


@pytest.mark.parametrize("layout", ["aligned", "transposed", "reversed"])
@pytest.mark.parametrize("out", ["absent", "dest", "view-of-dest", "other", "other-from-zeros"])
def test_dest_changes_only_when_it_is_out(api, layout, out):
    before, index, updates = data((5, 4)), indices((7,), 5), data((7, 4))
    dest = lay_out(before, layout)
    outs = {"absent": None, "dest": dest, "view-of-dest": dest[:]}
    target = outs.get(out, lay_out(data((5, 4)), layout))
    from_zeros = out == "other-from-zeros"
    result = api.scatter_add(dest.shape if from_zeros else dest, index, updates, out=target)
    expected = reference.scatter_add(before, [index], updates, zero_init=from_zeros)
    assert_same(result, expected)
    assert target is None or result is target
    assert_same(dest, expected if out.endswith("dest") else before)


@pytest.mark.targets("cpu", "cuda-sim", "cuda")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(api, layout):
    x, index = data((5, 8)), indices((3, 2), 5)
    assert_same(api.gather(lay_out(x, layout), lay_out(index, layout)), x[index])


@pytest.mark.parametrize("accumulate", [False, True])
@pytest.mark.parametrize("value", ["full", "row", "scalar"])
@pytest.mark.parametrize("kind", ["integers", "mask"])
def test_index_put_grad(api, kind, value, accumulate):
    grad = data((5, 4, 3))
    index = (mask((5, 4)),) if kind == "mask" else (indices((6,), 5), indices((6,), 4))
    shape = {"full": grad[index].shape, "row": (3,), "scalar": ()}[value]
    x_grad, value_grad = api.index_put_grad(grad, index, shape, accumulate=accumulate)
    assert_same(x_grad, reference.index_put_x_grad(grad, index, accumulate))
    assert_same(value_grad, reference.index_put_value_grad(grad, index, shape))


@pytest.mark.parametrize("need", [(True, True), (True, False), (False, True), (False, False)])
def test_what_is_not_needed_is_none(api, need):
    grad, cond, index = data((4, 3)), mask((4, 1)), ids([2, 0])
    zeroed = grad.copy()
    zeroed[index] = 0
    expected = [zeroed, grad[index], np.where(cond, grad, 0), np.where(cond, 0, grad).sum(0)]
    results = api.index_put_grad(grad, index, (2, 3), need=need)
    results += api.select_grad(cond, grad, y_shape=(3,), need=need)
    for result, wanted, is_needed in zip(results, expected, need * 2, strict=True):
        assert (result is not None) == is_needed
        if is_needed:
            assert_same(result, wanted)


SLICES = [
    np.s_[...],
    np.s_[2],
    np.s_[-1, ..., ::2],
    np.s_[::-1, 1:3],
    np.s_[4:0:-3, -2, None:9],
    np.s_[3:1],
    np.s_[..., -(2**70) : 2**70 : 2**70],
    np.s_[np.int32(1), 0, 5],
]


@pytest.mark.parametrize("slices", SLICES, ids=str)
def test_strided_slice_grad(api, slices):
    expected = np.zeros((5, 4, 6), np.float32)
    grad = data(expected[slices].shape)
    expected[slices] = grad
    assert_same(api.strided_slice_grad(grad, expected.shape, slices), expected)


@pytest.mark.parametrize("weights", [None, (9, 1), (4,), (9, 4), ()])
def test_fused_scatter_add(runner, weights):
    x, dest = data((6, 4)), data((5, 4))
    source, destination = indices((9,), 6), indices((9,), 5)
    factors = None if weights is None else data(weights)
    messages = x[source] * (1 if factors is None else factors)
    expected = reference.scatter_add(dest, [destination], messages)
    inputs, terms = (x, source), [Term(TermKind.GATHER, "float32", (1, 0, 0, 1, 0))]
    if factors is not None:
        inputs += (factors,)
        terms += [Term(TermKind.READ, "float32"), Term(TermKind.MUL, "float32", (0, 1))]
    options = (*flatten(terms), (), None, "sum", True, False, 0, 0, False, "error", True)
    (sums,) = fused.SCATTER.run((inputs, dest, destination, None, None), options, runner.target)
    assert_same(sums, expected)


@pytest.mark.targets("cpu", "cuda-sim", "cuda")
def test_constants_keep_their_bits(runner):
    x, read = np.arange(1.0, 5.0), Term(TermKind.READ, "float64")
    for factor in (0.0, -0.0, 0.1, -np.inf):
        constant = Term(TermKind.CONSTANT, "float64", (factor,))
        expression = flatten([read, constant, Term(TermKind.MUL, "float64", (0, 1))])
        (products,) = fused.MAP.run((x,), (*expression, (), x.shape), runner.target)
        assert_same(products, x * factor)


def test_a_bad_index_raises_and_the_next_call_works(api):
    x = data((5, 4))
    with pytest.raises(IndexError, match=r"^'idx.gather' op index 7 .* \[-5, 5\)$"):
        api.gather(x, ids([0, 7]))
    assert_same(api.gather(x, ids([0, 4])), x[[0, 4]])


@pytest.fixture
def count_compilations(monkeypatch, tmp_path):
    """Forgets all programs, and counts those that are then compiled."""
    _native.forget_programs()
    monkeypatch.setenv("IDX_CACHE_DIR", str(tmp_path))
    return lambda: len(list(tmp_path.glob("llvmcache-*")))


@pytest.mark.targets("cpu", "cuda-sim")
def test_changing_sizes_stop_recompiling(api, count_compilations):
    for count in range(101, 160):
        x, index = data((count + 3, 7), "i16"), indices((count,), count)
        assert_same(api.gather(x, index), x[index])
    assert count_compilations() == 2

    for width in range(11, 60):
        x, index = data((width + 200, width), "i16"), indices((width,), 9)
        assert_same(api.gather(x, index), x[index])
    assert count_compilations() == 2 + 7 + 2


@pytest.mark.targets("cpu", "cuda-sim")
def test_changing_bounds_stop_recompiling(api, count_compilations):
    for start in range(1, 40):
        expected = np.zeros((50, 3), np.int16)
        expected[start::2] = grad = data(expected[start::2].shape, "i16")
        assert_same(api.strided_slice_grad(grad, (50, 3), np.s_[start::2]), expected)
    assert count_compilations() <= 3


@pytest.mark.quick_cases(width=[16, 2])
@pytest.mark.targets("cuda-sim", "cuda")
@pytest.mark.parametrize(("count", "width"), [(200, 16), (60_000, 8), (60_000, 2)])
def test_earlier_calls_do_not_change_the_bits_of_a_sum(api, count_compilations, count, width):
    index, updates = indices((count,), 19), noise((count, width))
    static = api.scatter_add((19, width), index, updates)
    compiled = count_compilations()
    api.scatter_add((20, width), index[1:], updates[1:])
    assert count_compilations() > compiled

    _native.forget_programs()
    for more in (2, 3):
        api.scatter_add((19 + more, width), index[more:], updates[more:])
    # The shape is now a list, so the call is planned anew. Only the dynamic program serves it.
    assert_same(api.scatter_add([19, width], index, updates), static)
