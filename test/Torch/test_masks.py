# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`idx.torch.index_put` with masks, which must not make the host wait."""

from functools import partial

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import idx
import idx.torch as ops
from idx.torch._ops import puts

from .support import assert_same, copy_to, data, find_our_python

SHAPE = (4, 5, 3)


def mask(length, *true):
    return torch.zeros(length, dtype=torch.bool).index_fill(0, torch.tensor(true).long(), True)


ROWS, GRID = mask(4, 0, 2, 3), mask(20, 1, 7, 8, 19).view(4, 5)

# Each case: the shape of the value, and the indices.
FORMS = {
    "number": ((), GRID),
    "row": ((3,), GRID),
    "row-of-one": ((1, 5, 1), ROWS),
    "one-each": ((3, 5, 3), ROWS),
    "one-each-broadcast": ((4, 1), GRID),
    "every-axis": ((12,), GRID[..., None].expand(SHAPE)),
    "all-false": ((3,), mask(4)),
    "surplus-axis": ((1, 3, 5, 3), ROWS),
    "all-false-no-values": ((0, 5, 3), mask(4)),
    "0d": ((5, 1), torch.tensor(True)),
    "0d-false-then-integers": ((), torch.tensor(False), torch.tensor([1])),
    "then-integers": ((3, 3), ROWS, torch.tensor([4, -5, 4])),
    "after-integers": ((3,), torch.tensor([[0, 1], [2, -1]]).int(), mask(5, 1, 4)),
    "one-true-broadcast": ((3, 1), mask(4, 2), torch.tensor([0, 3, 1])),
    "then-a-scalar": ((3,), ROWS, torch.tensor(-2)),
    "then-a-column": ((2, 1, 3), ROWS, torch.tensor([[1], [3]])),
    "all-false-then-a-scalar": ((3,), mask(4), torch.tensor(2)),
    "all-false-then-out-of-range": ((3,), mask(4), torch.tensor([5])),
    "two": ((), ROWS, mask(5, 1, 2, 4)),
    "two-one-each": ((3, 3), ROWS, mask(5, 1, 2, 4)),
    "two-one-true": ((3,), mask(4, 1), mask(5, 0, 2, 3, 4)),
    "two-one-and-none": ((3,), mask(4, 1), mask(5)),
}
each_form = pytest.mark.parametrize("name", FORMS)
either_way = pytest.mark.parametrize("accumulate", [False, True], ids=["overwrite", "accumulate"])


def get_inputs(name):
    value_shape, *indices = FORMS[name]
    return [data(*SHAPE), data(*value_shape), *indices]


def put_with_pytorch(x, indices, value, accumulate):
    """On the CPU, whose kernel takes every dtype and broadcast."""
    if value.ndim > x.ndim:  # And it takes a surplus axis only in an assignment.
        return put_with_pytorch(x, indices, value[0], accumulate)
    if indices[0].ndim == 0:  # PyTorch's index_put takes such a mask only for a new axis.
        return put_with_pytorch(x[None], (indices[0][None], *indices[1:]), value, accumulate)[0]
    return x.cpu().index_put([i.cpu() for i in indices], value.cpu(), accumulate).to(x.device)


@each_form
@either_way
def test_values_and_gradients(name, accumulate, device):
    def reference(x, value, *indices):
        return put_with_pytorch(x, indices, value, accumulate)

    def ours(x, value, *indices):
        return ops.index_put(x, indices, value, accumulate).mul_(1)  # It is no view.

    assert_same(ours, reference, get_inputs(name), device)


@pytest.mark.parametrize("name", ["row", "one-each", "two", "all-false-then-a-scalar"])
@pytest.mark.parametrize("dtype", [torch.bool, torch.int16, torch.bfloat16, torch.cfloat], ids=str)
@either_way
def test_dtypes(name, dtype, accumulate, device):
    x, value, *indices = copy_to(device, get_inputs(name))
    x, value = (t.detach().round().to(dtype) for t in (x, value))
    expected = put_with_pytorch(x, indices, value, accumulate)
    assert torch.equal(ops.index_put(x, indices, value, accumulate), expected)


class WaitRefuser(TorchDispatchMode):
    """Fails at each operator for whose result a host would wait."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if "index_put" in operator.name():
            assert all(index.dtype != torch.bool for index in args[1])
        assert torch.Tag.dynamic_output_shape not in operator.tags, operator
        assert torch.Tag.data_dependent_output not in operator.tags, operator
        return operator(*args, **(kwargs or {}))


@each_form
@either_way
def test_no_operator_waits(name, accumulate):
    x, value, *indices = (t.detach() for t in get_inputs(name))
    with WaitRefuser():
        result = puts.put(x, value, indices, accumulate)
    assert torch.equal(result, ops.index_put(x, indices, value, accumulate))


@pytest.mark.parametrize(
    ("value_shape", "indices"),
    [
        ((2, 5, 3), [ROWS]),
        ((2, 5, 3), [mask(4, 1)]),
        ((), [ROWS, mask(5, 1, 2)]),
        ((), [ROWS, torch.tensor([0, 1])]),
        ((2,), [ROWS]),
        ((3, 2), [ROWS, torch.tensor(1)]),
    ],
)
def test_counts_that_do_not_fit(value_shape, indices, device):
    x, value, *indices = copy_to(device, [data(*SHAPE), data(*value_shape), *indices])
    with pytest.raises((IndexError, RuntimeError)):
        x.index_put(indices, value)
    with pytest.raises(ValueError):  # noqa: PT011, PT012 - a GPU reports a count at the wait.
        ops.index_put(x, indices, value)
        idx.synchronize()


def test_empty_table(device):
    x, none = torch.ones(0, 3, device=device), torch.ones(0, dtype=torch.bool, device=device)
    assert ops.index_put(x, (none, x.new_zeros(1).long()), x.new_ones(())).shape == (0, 3)


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_compiler")
@pytest.mark.parametrize("dynamic", [False, True])
@either_way
def test_with_inductors_code(accumulate, dynamic, device):
    """One graph has all the forms."""

    def put_all(put, *inputs):
        rest = iter(inputs)
        cases = [[next(rest) for _ in range(len(form) + 1)] for form in FORMS.values()]
        return tuple(put(x, indices, value, accumulate) for x, value, *indices in cases)

    compiled = torch.compile(put_all, backend="idx", dynamic=dynamic, fullgraph=True)
    inputs = [tensor for name in FORMS for tensor in get_inputs(name)]
    assert_same(
        partial(compiled, ops.index_put), partial(put_all, put_with_pytorch), inputs, device
    )


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_compiler")
@pytest.mark.parametrize(("put", "count"), [(torch.index_put, 2), (ops.index_put, 0)])
def test_a_graph_checks_the_count(put, count, device):
    compiled = torch.compile(lambda x, rows, value: put(x, (rows,), value), backend="idx")
    with pytest.raises(ValueError):  # noqa: PT011, PT012 - a GPU reports a count at the wait.
        compiled(*copy_to(device, [data(*SHAPE), ROWS, data(count, 5, 3).detach()]))
        idx.synchronize()


def put_found_values(put, x, picked, written, _):
    return put(x, (written,), x[picked] * 2, False), put(x, (written,), x[picked] * 2, True)


def put_at_found_integers(put, x, picked, written, index):
    return (
        put(x, (written, index[picked]), x[picked, 0] * 2, False),
        put(x, (written, index[picked]), x[0, 0], True),
        put(x, (index[picked],), x[0], False),
    )


def put_into_found_table(put, x, picked, written, index):
    return (
        put(x[picked], (written[picked],), x[picked & written] * 2, False),
        put(x[picked], (written[picked], index[:1]), x[0, 0], False),
    )


def put_found_columns(put, x, picked, written, index):
    """One picked column broadcasts, and so does one integer."""
    some = picked.count_nonzero() == 1
    columns = torch.where(some, picked[:3], True)
    return (
        put(x, (written,), x[0, 0][columns] * 2, False),
        put(x[..., picked[:3]], (written,), x[0, 0][:1] * 2, True),
        put(x, (written, index[picked][:, None]), x[picked][:, :1] * 2, False),
    )


def put_nothing(put, x, _, written, index):
    return (
        put(x, (written & ~written,), x[:0], False),
        put(x, (index[:0],), x[0], False),
        put(x[:0], (written[:0], index[:1]), x[0, 0], False),
        put(x[..., :0], (written, index[:1]), x[0, 0, :0], True),
    )


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_compiler")
@pytest.mark.parametrize(
    "model",
    [put_found_values, put_at_found_integers, put_into_found_table, put_found_columns, put_nothing],
)
def test_extents_that_are_zero_or_found_by_the_graph(model, device):
    compiled = partial(torch.compile(model, backend="idx", fullgraph=True), ops.index_put)
    three, one, none = mask(4, 0, 1, 3), mask(4, 1), mask(4)
    pairs = [(three, ROWS), (one, ROWS), (one, none), (none, none)]
    for masks in pairs + [(three, one)] * (model is put_at_found_integers):
        inputs = [data(*SHAPE), *masks, torch.tensor([3, 0, 2, 1])]
        assert_same(compiled, partial(model, put_with_pytorch), inputs, device)
        assert find_our_python(compiled, copy_to(device, inputs)) == set()


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_compiler")
@pytest.mark.parametrize("picked", [mask(4), mask(4, 0, 1)], ids=["none", "too-few"])
def test_a_graph_checks_the_count_that_it_finds(picked, device):
    compiled = torch.compile(put_found_values, backend="idx", fullgraph=True)
    with pytest.raises(ValueError, match="that the masks select"):  # noqa: PT012 - as above.
        compiled(torch.index_put, *copy_to(device, [data(*SHAPE).detach(), picked, ROWS]), None)
        idx.synchronize()


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_compiler")
def test_a_bad_index_in_a_loop_of_several_threads():
    compiled = torch.compile(ops.index_put, backend="idx", options={"cpp.threads": 2})
    x, index, row = torch.zeros(4, 8), torch.arange(50_000) % 4 - 2, torch.ones(8)
    assert torch.equal(compiled(x, index, row), x.index_put((index,), row))
    index[-1] = 4
    with pytest.raises(IndexError):
        compiled(x, index, row)
