# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.torch.scatter against torch_scatter, which `tools/dev conformance` builds for the CPU."""

import importlib
import inspect
import math
from pathlib import Path

import pytest
import torch

pytestmark = pytest.mark.slow

INSTALLED = Path(__file__).resolve().parents[2] / "build" / "torch-scatter"

INF, NAN = math.inf, math.nan
SHAPE = (3, 6, 4)
ROWS = 5
DTYPES = ["float32", "float16", "bfloat16", "int64", "int32", "uint8"]
EXTREMES = ["min", "max"]
SCATTERS = [f"scatter_{name}" for name in ("sum", "add", "mul", "mean", *EXTREMES)]
COMPOSITES = [f"scatter_{name}" for name in ("softmax", "log_softmax", "logsumexp", "std")]
SEGMENTS = ["sum", "add", "mean", *EXTREMES]

# `dim`, the shape of the index, and whether it is then expanded to SHAPE.
LAYOUTS = [
    (0, (3,), False),
    (1, (6,), False),
    (-1, (4,), False),
    (0, (3, 6), False),
    (1, (3, 6), False),
    (-2, (1, 6, 4), False),
    (2, (1, 6, 4), False),
    (2, (3, 1, 4), True),
    (1, (1, 6, 1), True),
    (1, (3, 1, 4), True),
    (0, SHAPE, False),
    (1, SHAPE, False),
    (-1, SHAPE, False),
]
# All axes of an index or of offsets but the last.
BATCHES = [(), (3,), (1,), (3, 6), (1, 6), (3, 1)]


@pytest.fixture(scope="module")
def theirs():
    if not (INSTALLED / "torch_scatter").is_dir():
        pytest.fail(f"{INSTALLED} has no torch_scatter; tools/dev conformance installs it")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(INSTALLED)
        return importlib.import_module("torch_scatter")


@pytest.fixture(scope="module")
def ours():
    return importlib.import_module("idx.torch.scatter")


@pytest.fixture(autouse=True)
def _fixed_seed():
    torch.manual_seed(0)


def make_values(shape, dtype="float64"):
    """Has many ties and no zero, and its sums are exact in every type."""
    values = torch.randint(1, 4, shape)
    if dtype != "uint8":
        values *= torch.randint(2, shape) * 2 - 1
    return values.to(getattr(torch, dtype))


def make_out(dim, extent=ROWS, dtype="float64"):
    shape = list(SHAPE)
    shape[dim] = extent
    return make_values(shape, dtype)


def make_indptr(batch, length):
    indptr = torch.randint(length + 1, (*batch, ROWS + 1)).sort().values
    indptr[..., 0], indptr[..., -1] = 0, length
    return indptr


def run(function, src, *arguments, out=None, has_gradient=True, **options):
    src = src.clone().requires_grad_(has_gradient and src.is_floating_point())
    if out is not None:
        options["out"] = out.clone()
    results = function(src, *arguments, **options)
    results = list(results) if isinstance(results, tuple) else [results]
    outcome = {"results": results}
    # For other layouts, torch_scatter's softmax follows `src`, while idx's results stay contiguous.
    if src.is_contiguous():
        outcome["strides"] = [result.stride() for result in results]
    if out is not None and function.__name__ != "scatter_std":
        outcome["returns out"] = results[0] is options["out"]
    if src.requires_grad:
        seed = torch.arange(results[0].numel()).remainder(7).sub(3).view_as(results[0])
        (outcome["gradient"],) = torch.autograd.grad(results[0], src, seed.to(src.dtype))
    return outcome


@pytest.fixture
def compare(ours, theirs):
    def compare(name, src, *arguments, **options):
        actual, expected = (
            run(getattr(module, name), src, *arguments, **options) for module in (ours, theirs)
        )
        tolerance = {}
        if src.is_floating_point():
            # torch_scatter rounds after each step.
            bound = max(8 * torch.finfo(src.dtype).eps, 1e-10)
            tolerance = {"rtol": bound, "atol": bound}
        if name == "scatter_std":
            # It also adds 1e-6 to the count, and has NaN for the gradient of a constant row.
            tolerance = {key: 1e-5 + tolerance.get(key, 0) for key in ("rtol", "atol")}
            if "gradient" in expected:
                expected["gradient"] = expected["gradient"].nan_to_num(0)
        torch.testing.assert_close(actual, expected, **tolerance)

    return compare


def test_signatures(ours, theirs):
    def describe(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    names = set(theirs.__all__) - {"torch_scatter", "__version__"}
    assert names == set(ours.__all__) - {"composite", "utils"}
    for name in names:
        assert describe(getattr(ours, name)) == describe(getattr(theirs, name)), name
    for name in theirs.composite.__all__:
        assert getattr(ours.composite, name) is getattr(ours, name)
    assert describe(ours.utils.broadcast) == describe(theirs.utils.broadcast)


@pytest.mark.parametrize(("dim", "shape", "is_expanded"), LAYOUTS, ids=str)
@pytest.mark.parametrize("name", SCATTERS + COMPOSITES)
def test_scatter(name, dim, shape, is_expanded, compare):
    src, index = make_values(SHAPE), torch.randint(ROWS - 1, shape)
    index = index.expand(SHAPE) if is_expanded else index
    compare(name, src, index, dim)
    compare(name, src.mT.contiguous().mT, index, dim, dim_size=ROWS)
    if name in SCATTERS:
        compare(name, src, index, dim, out=make_out(dim), dim_size=1)


@pytest.mark.parametrize(("dim", "shape"), [layout[:2] for layout in LAYOUTS], ids=str)
def test_broadcast(dim, shape, ours, theirs):
    arguments = torch.randint(ROWS, shape), torch.empty(SHAPE), dim
    assert ours.utils.broadcast(*arguments).equal(theirs.utils.broadcast(*arguments))


def test_options_of_composites(compare):
    # No row is empty, since torch_scatter's logsumexp then loses the value of `out`.
    src, index = make_values(SHAPE), torch.arange(6) % ROWS
    compare("scatter_logsumexp", src, index, 1, out=make_out(1), has_gradient=False)
    compare("scatter_std", src, index, 1, out=make_out(1).abs())
    compare("scatter_std", src, index, 1, unbiased=False)
    compare("scatter_std", src.long(), index, 1)


@pytest.mark.parametrize("batch", BATCHES, ids=str)
@pytest.mark.parametrize("reduce", SEGMENTS)
def test_segment_coo(reduce, batch, compare):
    name, dim, src = f"segment_{reduce}_coo", len(batch), make_values(SHAPE)
    index = torch.randint(ROWS - 1, (*batch, SHAPE[dim])).sort().values
    # torch_scatter's backward pass does not broadcast the index of a sum or mean.
    has_gradient = 1 not in batch or reduce in EXTREMES
    compare(name, src, index, has_gradient=has_gradient)
    compare(name, src, index, dim_size=ROWS, has_gradient=has_gradient)
    # It starts the first segment from row 0 of `out`, and leaves a stale arg where `out` wins.
    index[..., 0] = 0
    out = make_out(dim) + {"min": 10, "max": -10}.get(reduce, 0)
    compare(name, src, index, out=out, has_gradient=has_gradient)


@pytest.mark.parametrize("batch", BATCHES, ids=str)
@pytest.mark.parametrize("reduce", SEGMENTS)
def test_segment_csr(reduce, batch, compare):
    name, dim, src = f"segment_{reduce}_csr", len(batch), make_values(SHAPE)
    indptr = make_indptr(batch, SHAPE[dim])
    compare(name, src, indptr)
    compare(name, src, indptr, out=make_out(dim))
    # Outside all segments, torch_scatter's gradient of a sum or mean is uninitialised.
    compare(name, src, indptr.clamp(1, SHAPE[dim] - 1), has_gradient=reduce in EXTREMES)


@pytest.mark.parametrize("batch", BATCHES, ids=str)
def test_gathers(batch, compare):
    dim = len(batch)
    src, indptr = make_out(dim), make_indptr(batch, SHAPE[dim])
    compare("gather_csr", src, indptr)
    compare("gather_csr", src, indptr.clamp(1, SHAPE[dim] - 1), out=make_values(SHAPE))
    index = torch.randint(ROWS, (*batch, SHAPE[dim])).sort().values.expand(SHAPE[: dim + 1])
    compare("gather_coo", src, index)
    compare("gather_coo", src, index, out=make_values(SHAPE))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("reduce", [*SEGMENTS, "mul"])
def test_dtypes_of_reductions(reduce, dtype, compare):
    src, index = make_values(SHAPE, dtype), torch.tensor([0, 0, 0, 1, 3, 3])
    compare("scatter", src, index.flip(0), 1, reduce=reduce)
    compare("scatter", src, index.flip(0), 1, out=make_out(1, dtype=dtype), reduce=reduce)
    if reduce != "mul":
        compare("segment_coo", src, index.expand(3, 6), reduce=reduce)
        compare("segment_csr", src, torch.tensor([[0, 3, 4, 4, 6]]), reduce=reduce)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("name", COMPOSITES)
def test_dtypes_of_composites(name, dtype, compare):
    compare(name, make_values(SHAPE, dtype), torch.tensor([0, 1, 0, 1, 1, 0]), 1)


def test_bools_and_complex_numbers(compare):
    index = torch.randint(ROWS, (6,))
    compare("scatter_sum", make_values(SHAPE) > 0, index, 1)
    compare("scatter_sum", make_values(SHAPE) * (1 + 2j), index, 1)


@pytest.mark.parametrize("reduce", SEGMENTS)
def test_no_elements(reduce, compare):
    src, index = torch.empty(0, 4), torch.empty(0, dtype=torch.int64)
    for dim_size in (None, ROWS):
        compare(f"scatter_{reduce}", src, index, 0, dim_size=dim_size)
        # torch_scatter's backward pass would divide by zero, and end the process.
        compare(f"segment_{reduce}_coo", src, index, dim_size=dim_size, has_gradient=False)
    for indptr in (index, index.new_zeros(3)):
        compare(f"segment_{reduce}_csr", src, indptr, has_gradient=False)
    compare("gather_coo", src, index)
    compare("gather_csr", src, index)


def values(*numbers):
    return torch.tensor(numbers, dtype=torch.float32)


def at(*rows):
    return torch.tensor(rows, dtype=torch.int64)


def find_gradient(function, src, index):
    return torch.autograd.grad(function(src.requires_grad_(), index).sum(), src)[0]


# The differences that docs/torch-scatter.md lists: a call, torch_scatter's result, and idx's.
DIFFERENCES = {
    "max of -inf": (lambda m: m.scatter_max(values(-INF), at(0))[0], [0], [-INF]),
    "max of the least integer": (lambda m: m.scatter_max(at(-128).char(), at(0))[0], [0], [-128]),
    "max of NaN": (lambda m: m.scatter_max(values(1, NAN), at(0, 0))[0], [1], [NAN]),
    "masked softmax": (lambda m: m.scatter_softmax(values(-INF), at(0)), [NAN], [0]),
    "masked log_softmax": (lambda m: m.scatter_log_softmax(values(-INF), at(0)), [-INF], [-INF]),
    "masked logsumexp": (lambda m: m.scatter_logsumexp(values(-INF), at(0)), [0], [-INF]),
    "logsumexp of NaN": (lambda m: m.scatter_logsumexp(values(1, NAN), at(0, 0)), [1], [NAN]),
    "logsumexp into an empty row": (
        lambda m: m.scatter_logsumexp(values(1), at(0), out=values(-INF, 5)),
        [1, 0],
        [1, 5],
    ),
    "mean of many halves": (
        lambda m: m.scatter_mean(torch.full((2**17,), 0.25).half(), at(0).repeat(2**17)),
        [0],
        [0.25],
    ),
    "product of nothing": (lambda m: m.scatter_mul(values(), at(), dim_size=1), [0], [1]),
    "zero factor": (lambda m: find_gradient(m.scatter_mul, values(0, 3), at(0, 0)), [0, 0], [3, 0]),
    "constant row": (lambda m: find_gradient(m.scatter_std, values(2), at(0)), [NAN], [0]),
    "mean at a stretched index": (lambda m: m.scatter_mean(values(1, 3), at(0)), [4], [2]),
    "first segment into out": (
        lambda m: m.segment_sum_coo(values(1), at(1), values(10, 20)),
        [10, 11],
        [10, 21],
    ),
    "arg where out wins": (
        lambda m: m.segment_max_coo(values(1, 1), at(0, 1), values(0, 5))[1],
        [0, 0],
        [0, 2],
    ),
}


@pytest.mark.parametrize("name", DIFFERENCES)
def test_differences(name, ours, theirs):
    call, *results = DIFFERENCES[name]
    for module, expected in zip((theirs, ours), results, strict=True):
        assert call(module).tolist() == pytest.approx(expected, nan_ok=True)
