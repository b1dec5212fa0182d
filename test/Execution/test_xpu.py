# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What only the XPU lowering has: its paths, its waits, and calls that can fail."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy import s_

import xpu_model
from arrays import array, assert_all_same, assert_same, bits, data, ids, indices, ones
from cases import gather, index_put_grad, scatter_add, select_grad, sort_indices, strided_slice_grad
from runner import message_prefix
from Selection.devices import XPU_MODELS
from sources import DYNAMIC, DYNAMIC_MEMREF, MEMREF, STATIC, STRIDED, arguments, source

FUNCTIONS = Path(__file__).resolve().parents[2] / "lib/ABI/XpuFunctions.def"

on_any_xpu = pytest.mark.targets(*XPU_MODELS, "xpu")
on_the_model = pytest.mark.targets(*XPU_MODELS)

ROWS = ids([3, -1, 0, 3])
SOME_BAD = ids([3, 9, 0, -9])
MASK = array([1, 0, 1, 1, 0], "i1")


def table(element="f32"):
    return data((5, 4), element, limit=8)


def rows(element="f32"):
    return data((4, 4), element, limit=8)


# A case for each path of the lowering.
PATHS = {
    "gather": lambda: gather(table(), ROWS),
    "gather-clamp": lambda: gather(table(), SOME_BAD, out_of_bounds="clamp"),
    "gather-drop": lambda: gather(table(), SOME_BAD, out_of_bounds="drop"),
    "gather-drop-bytes": lambda: gather(table("i8"), SOME_BAD, out_of_bounds="drop"),
    "gather-drop-columns": lambda: gather(table(), SOME_BAD, axis=1, out_of_bounds="drop"),
    "gather-as-given": lambda: gather(
        table(), ids([3, 0], "i32"), out_of_bounds="assume", no_wrap=True
    ),
    "gather-unsigned": lambda: gather(data((250, 2)), ids([200, 1], "ui8")),
    "gather-batched": lambda: gather(table(), indices((5, 3), 4), axis=1, batch_dims=1),
    "gather-broadcast": lambda: gather(table(), [indices((3, 1), 5), indices((2,), 4)]),
    "gather-long-tuples": lambda: gather(data((2,) * 6), indices((3, 6), 2), packed=True),
    "scatter-into-zeros": lambda: scatter_add((5, 4), ROWS, rows()),
    "scatter-integers-into-zeros": lambda: scatter_add((5, 4), ROWS, rows("i32")),
    "scatter": lambda: scatter_add(table(), ROWS, rows()),
    "scatter-drop": lambda: scatter_add(table(), SOME_BAD, rows(), out_of_bounds="drop"),
    "scatter-two-indices": lambda: scatter_add(table(), [ROWS, ROWS], data((4,))),
    "scatter-halves": lambda: scatter_add(table("f16"), ROWS, rows("f16")),
    "scatter-halves-into-zeros": lambda: scatter_add((5, 4), ROWS, rows("bf16")),
    "scatter-relaxed-halves": lambda: scatter_add(table("f16"), ROWS, rows("f16"), relaxed=True),
    "scatter-bytes": lambda: scatter_add(bits((5, 4), "i8"), ROWS, bits((4, 4), "i8")),
    "scatter-shorts-into-zeros": lambda: scatter_add((5, 4), ROWS, bits((4, 4), "ui16")),
    "scatter-nothing": lambda: scatter_add(table(), ids([]), data((0, 4))),
    "put-grad": lambda: index_put_grad(table(), ROWS, (4, 4)),
    "put-grad-accumulate": lambda: index_put_grad(table(), ROWS, (4, 4), accumulate=True),
    "put-grad-mask": lambda: index_put_grad(table(), MASK, (4,)),
    "put-grad-mask-and-index": lambda: index_put_grad(table("f16"), [MASK, ids([1])], ()),
    "put-grad-all-false": lambda: index_put_grad(table(), ~ones(5, "i1"), (4,)),
    "slice-grad": lambda: strided_slice_grad(data((2, 4)), (5, 4), s_[3::-2]),
    "slice-grad-every-other": lambda: strided_slice_grad(data((5, 2)), (5, 4), s_[:, 1::2]),
    "slice-grad-rank-8": lambda: strided_slice_grad(data((2,) * 8), (3,) * 8, (s_[::-2],) * 8),
    "slice-grad-bytes": lambda: strided_slice_grad(bits((5, 2), "f8E5M2"), (5, 4), s_[:, 1::2]),
    "slice-grad-empty": lambda: strided_slice_grad(data((0, 4)), (5, 4), s_[2:2]),
    "select-grad": lambda: select_grad(MASK[:, None], table(), y=(4,)),
    "select-grad-halves": lambda: select_grad(MASK[:, None], table("bf16"), y=(4,)),
    "select-grad-bytes": lambda: select_grad(MASK[:, None], bits((5, 4), "ui8"), y=(4,)),
    "sort-on-the-host": lambda: sort_indices(ROWS, (5,)),
}
every_path = pytest.mark.parametrize("path", PATHS)


def trace(action):
    action()  # The first call may create a context.
    with xpu_model.tracing() as calls:
        action()
    return calls


def count_calls(runner, case, form=MEMREF):
    """Counts the calls of the op alone: what a second use of it adds to a program."""
    once = source(case, form)
    twice = re.sub(r"  idx\..*\n", r"\g<0>\g<0>", once)
    values = arguments(case, form, case.inputs + [one.copy() for one in case.outputs])
    first, second = (runner.compile(text) for text in (once, twice))
    return Counter(trace(lambda: second(*values))) - Counter(trace(lambda: first(*values)))


# Paths


@pytest.mark.covering("path", "form")
@on_any_xpu
@pytest.mark.parametrize("form", [STATIC, DYNAMIC, MEMREF, STRIDED], ids=str)
@every_path
def test_path(runner, path, form):
    runner.check(PATHS[path](), form, layout="reversed" if form == STRIDED else None)


@on_the_model
def test_the_paths_reach_every_function_of_the_abi(runner):
    names = re.findall(r"^IDX_XPU_FUNCTION\(\w+, (\w+),", FUNCTIONS.read_text(), re.MULTILINE)
    # The model does not trace what cannot fail, and has one name for all transfers.
    untraced = {"Begin", "End", "Ncluster", "Upload", "Download", "DownloadWord"}
    assert untraced < set(names)
    expected = {re.sub("(?<=.)([A-Z])", r"_\1", name).lower() for name in set(names) - untraced}
    if "kl2" in runner.options:
        expected.remove("index_add")

    reached = set()
    for make in PATHS.values():
        reached.update(trace(lambda make=make: runner.check(make())))
    assert {name for name in reached if not name.startswith("xpu_")} == expected
    # DownloadWord, and then Download and Upload.
    assert count_calls(runner, PATHS["gather"]())["xpu_memcpy"] == 1
    assert count_calls(runner, PATHS["sort-on-the-host"]())["xpu_memcpy"] == 3


@pytest.mark.covering("axis", "count", "form")
@on_any_xpu
@pytest.mark.parametrize("form", [STATIC, DYNAMIC], ids=str)
@pytest.mark.parametrize("count", [32768, 32769, 2 * 32768 + 5])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_gather_of_more_indices_than_one_call_takes(runner, axis, count, form):
    runner.check(gather(bits((3, 3, 3)), indices((count,), 3), axis=axis), form)


@pytest.mark.covering("element", "axis", "count")
@on_any_xpu
@pytest.mark.parametrize("form", [STATIC, DYNAMIC], ids=str)
@pytest.mark.parametrize("count", [32768, 32769])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("element", "relaxed"), [("f32", False), ("f16", False), ("f16", True)])
def test_a_sum_of_more_indices_than_one_call_takes(runner, element, relaxed, axis, count, form):
    # Each sum is small, and so exact in any order.
    shape, terms = [2, 2], [2, 2]
    shape[axis], terms[axis] = 4096, count
    index, updates = indices((count,), 4096), data(tuple(terms), element, limit=8)
    runner.check(scatter_add(tuple(shape), index, updates, axis=axis, relaxed=relaxed), form)


@on_any_xpu
@pytest.mark.parametrize(("element", "most"), [("i8", 127), ("ui8", 255), ("i16", 32767)])
def test_a_sum_of_narrow_integers_wraps(runner, element, most):
    terms = array([most] * 3, element)
    wrapped = array([most - 2], element)
    assert_all_same(runner.run(scatter_add((1,), ids([0, 0, 0]), terms)), [wrapped])
    assert_all_same(runner.run(select_grad(ones(3, "i1"), terms, x=(1,), y=None)), [wrapped])


@on_the_model
@pytest.mark.parametrize(
    ("shape", "slices", "transposes"),
    [
        ((3, 6), s_[:, 0::2], True),
        ((3, 6), s_[:, 1::2], True),
        ((3, 6), s_[0:9, -5:6:2], True),
        ((3, 5), s_[:, 0::2], False),
        ((3, 6), s_[:, 2::2], False),
        ((3, 6), s_[:, ::-2], False),
        ((3, 6), s_[1:, 0::2], False),
        ((3, 6), s_[::-1, 0::2], False),
    ],
    ids=str,
)
def test_every_other_element_is_recognized_at_run_time(runner, shape, slices, transposes):
    out_grad = bits(np.empty(shape)[slices].shape)
    case = strided_slice_grad(out_grad, shape, slices, run_time=("start", "stop", "step"))
    runner.check(case, DYNAMIC_MEMREF)
    calls = count_calls(runner, case, DYNAMIC_MEMREF)
    assert (calls["transpose"], calls["strided_slice_grad"]) == (transposes, not transposes)


@on_any_xpu
@pytest.mark.parametrize("form", [STATIC, MEMREF], ids=str)
def test_rows_without_an_update_keep_their_subnormals(runner, form):
    dest = array([2**-24, 1, -(2**-15)], "f16")
    results = runner.run(scatter_add(dest, ids([1, 1]), array([2, 3], "f16")), form)
    assert_all_same(results, [array([2**-24, 6, -(2**-15)], "f16")])


@on_the_model
def test_no_work_is_done_for_an_absent_gradient(runner):
    only_x = count_calls(runner, index_put_grad(table(), ROWS))
    assert only_x["scatter_nd"] == 1
    assert only_x["gather"] == 0
    only_value = count_calls(runner, index_put_grad(table(), ROWS, (4, 4), x=None))
    assert only_value["gather"] == 1
    assert only_value["copy"] == only_value["scatter_nd"] == 0
    for absent in ("x", "y"):
        case = select_grad(MASK, data((5,), "f16"), **{absent: None})
        assert count_calls(runner, case)["select"] == 1


@on_any_xpu
def test_a_sum_that_xdnn_lacks_is_refused_when_it_turns_out_to_be_one(runner):
    runner.check(select_grad(MASK, data((5,), "f64")), DYNAMIC)
    case = select_grad(MASK, data((5,), "f64"), x=(1,))
    with pytest.raises(ValueError, match=r"select_grad' op cannot sum .* type 'f64' on kl[23]"):
        runner.program(case, DYNAMIC)(*arguments(case, DYNAMIC, case.operands))


@pytest.mark.targets("xpu-sim:kl2")
def test_kl2_refuses_a_dynamic_operand_that_is_too_large(runner):
    case = gather(np.broadcast_to(array(1), (2**31,)), ids([0]))
    with pytest.raises(ValueError, match="at most 2147483647 elements on kl2, but has 2147483648"):
        runner.program(case, DYNAMIC)(*arguments(case, DYNAMIC, case.operands))


@pytest.mark.large
@pytest.mark.targets("xpu-sim:kl3")
def test_scatter_add_past_element_2_to_the_31(runner):
    """Stands in for the cases of test_large.py, whose sums of i8 need too much scratch."""
    dest = np.zeros((2**20 + 1, 2048), np.float16)
    case = scatter_add(dest, ids([2**20], "i32"), ones((1, 2048), "f16"), relaxed=True)
    runner.program(case, MEMREF)(*case.operands)
    assert_same(dest[-1], ones(2048, "f16"))
    assert not dest[:-1].view(np.uint16).any()


# Waits, as docs/xpu.md counts them

WAITS = {
    "error": (lambda: gather(table(), ROWS), 2),
    "drop": (lambda: gather(table(), ROWS, out_of_bounds="drop"), 2),
    "clamp": (PATHS["gather-clamp"], 1),
    "assume": (lambda: gather(table(), ROWS, out_of_bounds="assume"), 1),
    "assume-no-wrap-i32": (PATHS["gather-as-given"], 0),
    "assume-no-wrap-i64": (
        lambda: gather(table(), ids([3]), out_of_bounds="assume", no_wrap=True),
        0,
    ),
    "several-indices": (PATHS["gather-long-tuples"], 2),
    "bad-rows": (PATHS["gather-drop"], 2),
    "bad-columns": (PATHS["gather-drop-columns"], 3),
    "scatter": (PATHS["scatter"], 2),
    "mask": (PATHS["put-grad-mask"], 2),
    "mask-and-index": (PATHS["put-grad-mask-and-index"], 3),
    "slice": (PATHS["slice-grad"], 0),
    "slice-with-scratch": (PATHS["slice-grad-every-other"], 1),
    "select": (lambda: select_grad(MASK, data((5,))), 0),
    "select-with-scratch": (PATHS["select-grad"], 1),
    "on-the-host": (PATHS["sort-on-the-host"], 3),
}


@on_the_model
@pytest.mark.parametrize("name", WAITS)
def test_waits(runner, name):
    make, waits = WAITS[name]
    assert count_calls(runner, make())["xpu_wait"] == waits


# Failures


def fail_each_call(action, only=None):
    """Makes each call of `action`, or each one named `only`, fail in turn.

    `action` checks its own results, and must work again after each failure. Returns the name
    and the error of each call.
    """
    calls, failures = trace(action), []
    for number, name in enumerate(calls):
        if only not in (None, name):
            continue
        live = xpu_model.count_live()
        with pytest.raises((RuntimeError, MemoryError)) as raised, xpu_model.failing(number):
            action()
        assert xpu_model.failed_call() == name
        # A caller's free that cannot select the device leaves the buffer to its context.
        if calls[number : number + 3] != ["xpu_current_device", "xpu_wait", "xpu_free"]:
            assert xpu_model.count_live() == live, f"call {number}, {name}, leaks"
        action()
        failures.append((name, raised.value))
    assert failures
    return failures


def assert_named(failures):
    for name, error in failures:
        assert f"{name} failed" in str(error)


@pytest.mark.covering("path", "form")
@on_the_model
@pytest.mark.parametrize("form", [STATIC, STRIDED], ids=str)
@every_path
def test_a_failed_call_is_named_and_leaks_nothing(runner, path, form):
    case, layout = PATHS[path](), "reversed" if form == STRIDED else None
    failures = fail_each_call(lambda: runner.check(case, form, layout=layout))
    assert_named((name, error) for name, error in failures if name != "xpu_malloc")
    for name, error in failures:
        assert isinstance(error, MemoryError) == (name in ("xpu_malloc", "alloc_l3_or_gm"))
        if not name.startswith("xpu_"):
            assert re.match(message_prefix(case.op), str(error))


@on_the_model
def test_a_failed_allocation_of_a_buffer_is_named(runner):
    case = PATHS["gather"]()
    assert_named(fail_each_call(lambda: runner.check(case), only="xpu_malloc"))


@on_the_model
def test_a_failure_beside_an_index_error(runner):
    case = gather(table(), SOME_BAD)
    program = runner.program(case)

    def call():
        with pytest.raises(IndexError, match="index 9 is out of range"):
            program(*case.inputs)

    calls = trace(call)
    live = xpu_model.count_live()
    for number, name in enumerate(calls):
        if name == "xpu_current_device":
            continue
        errors = (IndexError, RuntimeError, MemoryError)
        with pytest.raises(errors) as raised, xpu_model.failing(number):
            program(*case.inputs)
        # Of two errors one is kept, but a failed call must not make up an index.
        assert raised.type is not IndexError or "index 9 " in str(raised.value)
        assert xpu_model.count_live() == live
        call()


@on_the_model
def test_a_failure_in_a_longer_program(runner):
    program = runner.compile("""
      func.func @main(%x: tensor<5x4xf32>) -> tensor<5x4xf32> {
        %ids = arith.constant dense<[3, -1, 0, 3]> : tensor<4xi64>
        %init = tensor.empty() : tensor<4x4xf32>
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        %result = scf.for %i = %c0 to %c2 step %c1 iter_args(%sums = %x) -> tensor<5x4xf32> {
          %rows = idx.gather %sums[%ids] into %init
              : tensor<5x4xf32>[tensor<4xi64>] into tensor<4x4xf32>
          %squares = linalg.square ins(%rows : tensor<4x4xf32>)
              outs(%init : tensor<4x4xf32>) -> tensor<4x4xf32>
          %next = idx.scatter_add %squares into %sums[%ids]
              : tensor<4x4xf32> into tensor<5x4xf32>[tensor<4xi64>]
          scf.yield %next : tensor<5x4xf32>
        }
        return %result : tensor<5x4xf32>
      }""")
    x = table()
    expected = x.copy()
    for _ in range(2):
        np.add.at(expected, ROWS, expected[ROWS] ** 2)
    failures = fail_each_call(lambda: assert_same(program(x), expected))
    assert_named((name, error) for name, error in failures if name != "xpu_malloc")
