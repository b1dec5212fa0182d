# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`--canonicalize` keeps results and errors, and proves only promises that hold."""

import re

import numpy as np
import pytest
from numpy import s_

import reference
from arrays import ELEMENTS, INT64_MAX, INT64_MIN, array, assert_all_same, bits, data, ids, mask
from cases import gather, index_put_grad, scatter, scatter_add, select_grad, strided_slice_grad
from opt import run_opt
from samples import ADDRESSINGS, INDEXED, addressing

pytestmark = pytest.mark.targets("reference", "cpu")
everywhere = pytest.mark.targets("cpu", "cuda-sim", "cuda", "xpu-sim:kl3", "xpu")

NAMES = {np.dtype(dtype): name for name, dtype in ELEMENTS.items()}


def tensor(values, dynamic=False):
    extents = ["?" if dynamic else str(extent) for extent in values.shape]
    return f"tensor<{'x'.join([*extents, NAMES[values.dtype]])}>"


def literal(values):
    if values.size == 0:
        return "dense<>"
    if values.dtype == bool:
        return f"dense<{str(values.tolist()).lower()}>"
    return f'dense<"0x{values.tobytes().hex()}">'


class Program:
    """A case in a function, after canonicalization.

    `kinds` has a letter for each operand, and its last one also stands for any that follow:
    a (c)onstant, a (s)tatic or (d)ynamic argument, or a static one that a cast (h)ides.
    Bounds are constants.
    """

    def __init__(self, case, kinds, used=None):
        self.case, self.arguments = case, []
        self.used = range(len(case.outputs)) if used is None else used
        parameters, types, body = [], [], []
        for n, values in enumerate(case.operands):
            kind = kinds[min(n, len(kinds) - 1)]
            types.append(tensor(values, dynamic=kind in "dh"))
            if kind == "c":
                body.append(f"%a{n} = arith.constant {literal(values)} : {types[n]}")
                continue
            self.arguments.append(values.copy())
            if kind == "h":
                body.append(f"%a{n} = tensor.cast %h{n} : {tensor(values)} to {types[n]}")
            parameters.append(f"%h{n}: {tensor(values)}" if kind == "h" else f"%a{n}: {types[n]}")
        body += [f"%b{n} = arith.constant {bound} : index" for n, bound in enumerate(case.bounds)]
        body.append(f"%r:{len(case.outputs)} = idx.{case.op} {case.syntax.format(*types)}")
        results = ", ".join(types[len(case.inputs) + n] for n in self.used)
        names = ", ".join(f"%r#{n}" for n in self.used)
        body.append(f"return {names} : {results}" if names else "return")
        lines = "\n".join(body)
        self.original = f"func.func @main({', '.join(parameters)}) -> ({results}) {{\n{lines}\n}}"
        self.text = run_opt(self.original, "--canonicalize=test-convergence")
        self.has_op = "idx." in self.text

    def run(self, runner):
        results = runner.compile(self.text)(*self.arguments)
        return [] if results is None else list(results) if isinstance(results, tuple) else [results]

    def check(self, runner):
        expected = self.case.expected()
        assert_all_same(self.run(runner), [expected[n] for n in self.used])

    def promises(self):
        return set(re.findall(r"\b(sorted|unique|assume)\b", self.text))


def check_folds(runner, case):
    program = Program(case, "c")
    assert not program.has_op
    program.check(runner)


@pytest.mark.parametrize("name", ADDRESSINGS)
def test_constants_fold_with_each_addressing(runner, name):
    shape, index, addressed, clauses = addressing(name)
    check_folds(runner, gather(bits(shape), index, **clauses))
    check_folds(runner, scatter_add(data(shape), index, data(addressed), **clauses))


BAD = [7, -8, 2, -1, INT64_MAX, INT64_MIN]
FOLDED = {
    "gather-drop": lambda: gather(bits((7, 2), "f8E8M0FNU"), ids(BAD), out_of_bounds="drop"),
    "gather-clamp": lambda: gather(bits((7,), "i1"), ids(BAD), out_of_bounds="clamp"),
    "gather-no-wrap": lambda: gather(bits((7,)), ids(BAD), no_wrap=True, out_of_bounds="clamp"),
    "gather-unsigned": lambda: gather(bits((256,), "f16"), ids([200, 255], "ui8")),
    "gather-narrow": lambda: gather(bits((300,), "bf16"), ids([-128, -1], "i8")),
    "gather-from-nothing": lambda: gather(bits((0, 2)), ids([0]), out_of_bounds="drop"),
    "scatter": lambda: scatter(bits((7, 2)), ids(BAD), bits((6, 2)), out_of_bounds="drop"),
    "sum-wraps": lambda: scatter_add((2,), ids([1] * 9), bits((9,), "i8")),
    "sum-clamps": lambda: scatter_add(data((7,)), ids(BAD), data((6,)), out_of_bounds="clamp"),
    "sum-rounds-once": lambda: scatter_add((1,), ids([0] * 3), array([2048, 1, 1], "f16")),
    "sum-keeps-negative-zero": lambda: scatter_add(array([-0.0, -0.0]), ids([0]), array([0.0])),
    "put-grad": lambda: index_put_grad(bits((5, 3)), ids([4, 0, -1]), (3, 3)),
    "put-grad-sum": lambda: index_put_grad(data((5, 3)), ids([4, -1]), (1, 1, 3), accumulate=True),
    "put-grad-drop": lambda: index_put_grad(data((7, 3)), ids(BAD), (6, 1), out_of_bounds="drop"),
    "slice-grad": lambda: strided_slice_grad(
        bits((2, 3)), (4, 2, 6), s_[::-2, 2:3], axes=[-1, 0], squeeze=[0]
    ),
    "slice-grad-bounds": lambda: strided_slice_grad(
        bits((1,)), (4,), s_[-3:INT64_MAX:INT64_MAX], run_time=("start", "stop", "step")
    ),
    "select-grad": lambda: select_grad(mask((4, 1)), bits((4, 3)), y=(1, 4, 3)),
    "select-grad-sums": lambda: select_grad(mask((4, 3)), data((4, 3)), (4, 1), ()),
    "select-grad-empty-sum": lambda: select_grad(mask((0, 3)), data((0, 3)), (3,), None),
}


@pytest.mark.parametrize("name", FOLDED)
def test_constants_fold(runner, name):
    check_folds(runner, FOLDED[name]())


@pytest.mark.parametrize("element", ["complex<f32>", "ui8"])
def test_types_that_arith_lacks_keep_their_results(runner, element):
    Program(scatter_add((3, 2), ids([]), data((0, 2), element)), "s").check(runner)
    Program(select_grad(np.array(True), data((3,), element)), "cs").check(runner)


# None of these needs its op, although the data are arguments.
VANISHING = {
    "no-updates": (lambda: scatter_add(data((5, 2)), ids([]), data((0, 2))), "s"),
    "no-updates-to-zeros": (lambda: scatter_add((5, 2), ids([]), data((0, 2))), "s"),
    "no-overwrites": (lambda: scatter(data((5, 2)), ids([]), data((0, 2))), "h"),
    "no-puts": (lambda: index_put_grad(data((5, 2)), ids([]), (1, 2)), "s"),
    "whole-slice": (lambda: strided_slice_grad(bits((1, 3)), (1, 3), s_[::-1, -3:9]), "s"),
    "empty-slice": (lambda: strided_slice_grad(bits((0, 3)), (4, 3), s_[3:1]), "s"),
    "all-true": (lambda: select_grad(np.ones((2, 1), bool), bits((2, 3)), y=(3,)), "cs"),
    "all-false": (lambda: select_grad(np.array(False), bits((2, 3))), "cs"),
}


@pytest.mark.parametrize("name", VANISHING)
def test_ops_that_move_nothing_vanish(runner, name):
    make, kinds = VANISHING[name]
    program = Program(make(), kinds)
    assert not program.has_op
    program.check(runner)


@pytest.mark.parametrize("used", [[0], [1]], ids=str)
def test_an_unused_gradient_is_left_out(runner, used):
    for case in [
        select_grad(mask((4, 3)), data((4, 3)), y=(3,)),
        index_put_grad(data((4, 3)), ids([1, -1]), (3,)),
    ]:
        program = Program(case, "d", used)
        assert program.text.count("_grad(") == 1
        program.check(runner)


def true_promises(shape, index, axis=0, batch_dims=0, no_wrap=False, **_):
    extents = np.array(shape[axis : axis + len(index)], object)
    tuples = np.stack(np.broadcast_arrays(*[one.astype(object) for one in index]), -1)
    if not no_wrap:
        tuples = np.where((-extents <= tuples) & (tuples < 0), tuples + extents, tuples)
    batches = tuples.reshape(np.prod(tuples.shape[:batch_dims], dtype=int), -1, len(index)).tolist()
    holds = {
        "assume": np.all((tuples >= 0) & (tuples < extents)),
        "sorted": all(batch == sorted(batch) for batch in batches),
        "unique": all(len(set(map(tuple, batch))) == len(batch) for batch in batches),
    }
    return {name for name, value in holds.items() if value}


# The table's shape, the indices and the clauses.
PROMISES = {
    "ascending": ((5, 2), [ids([0, 2, -1])], {}),
    "equal-once-wrapped": ((5, 2), [ids([1, 4, -1])], {}),
    "descending-once-wrapped": ((5, 2), [ids([-1, 0, 1])], {}),
    "neither": ((5, 2), [ids([3, 0, 3])], {}),
    "unsigned": ((256,), [ids([1, 127, 255], "ui8")], {}),
    "broadcast": ((3, 4), [ids([[0], [2]]), ids([1, 3])], {}),
    "repeated-by-broadcast": ((3, 4), [ids([[1], [1]]), ids([1, 3])], {}),
    "in-each-batch": ((2, 4), [ids([[1, 3], [0, 1]])], {"axis": 1, "batch_dims": 1}),
    "not-in-one-batch": ((2, 4), [ids([[1, 3], [2, 2]])], {"axis": 1, "batch_dims": 1}),
    "one-past-the-end": ((5, 2), [ids([0, 5])], {"out_of_bounds": "drop"}),
    "equal-once-clamped": ((5, 2), [ids([1, 4, 5, 9])], {"out_of_bounds": "clamp"}),
    "unsorted-once-clamped": ((2, 4), [ids([1, 2, 3]), ids([3, 0, 3])], {"out_of_bounds": "clamp"}),
    "dropped-in-a-run": (
        (2, 4),
        [ids([0, 0, 0, 1, 1]), ids([1, 1, 9, 0, 0])],
        {"out_of_bounds": "drop"},
    ),
}


@pytest.mark.covering("name", "op")
@pytest.mark.parametrize("op", ["gather", "scatter", "put-grad"])
@pytest.mark.parametrize("name", PROMISES)
def test_proved_promises_are_those_that_hold(name, op):
    shape, index, clauses = PROMISES[name]
    proved = Program(INDEXED[op](shape, index, **clauses), "s" + "c" * len(index) + "s").promises()
    holds = true_promises(shape, index, **clauses)
    assert proved == holds if "assume" in holds else proved <= holds


@pytest.mark.targets("cuda-sim", "cuda", "xpu-sim:kl3", "xpu")
@pytest.mark.parametrize("name", list(PROMISES)[-6:])
def test_sums_with_proved_promises(runner, name):
    shape, index, clauses = PROMISES[name]
    Program(INDEXED["scatter"](shape, index, **clauses), "s" + "c" * len(index) + "s").check(runner)


@pytest.mark.parametrize("index", [[0, 3], [-1, 3], [-2, -1]], ids=str)
def test_a_dynamic_extent_proves_nothing_that_depends_on_it(index):
    proved = Program(INDEXED["scatter"]((4,), ids(index)), "dcd").promises()
    for extent in [2, 4, 9]:
        assert proved <= true_promises((extent,), [ids(index)])


@pytest.mark.covering("shape", "op")
@pytest.mark.parametrize("op", ["gather", "scatter", "put-grad"])
@pytest.mark.parametrize(
    ("shape", "index", "clauses"),
    [
        ((5,), ids([0, 5]), {}),
        ((5,), ids([-1]), {"no_wrap": True}),
        ((5,), ids([2**64 - 1], "ui64"), {}),
        ((5, 0), ids([-6]), {}),
        ((0,), ids([0]), {"out_of_bounds": "clamp"}),
    ],
    ids=["large", "negative", "unsigned", "empty-rows", "empty-axis"],
)
def test_a_constant_bad_index_still_fails(runner, op, shape, index, clauses):
    with pytest.raises(IndexError):
        Program(INDEXED[op](shape, index, **clauses), "c").run(runner)


UNUSED = {
    "gather": lambda i: gather(data((2, 5, 3)), i, axis=-2),
    "scatter_add": lambda i: scatter_add((2, 5, 3), i, data((2, 2, 3)), axis=-2),
    "scatter": lambda i: scatter(data((2, 5)), i, data((2, 2)), axis=-1),
    "index_put_grad": lambda i: index_put_grad(data((2, 5)), i, (2,), axis=1, accumulate=True),
}


@everywhere
@pytest.mark.parametrize(("op", "kinds"), list(zip(UNUSED, "sdsd", strict=True)))
def test_an_unused_op_still_checks_its_indices(runner, op, kinds):
    Program(UNUSED[op](ids([-5, 4])), kinds, used=[]).check(runner)
    with pytest.raises(IndexError, match=r"index 5 is out of range for axis 1"):
        Program(UNUSED[op](ids([0, 5])), kinds, used=[]).run(runner)


@pytest.mark.parametrize("op", ["gather", "scatter"])
def test_an_unused_permutation_still_compiles(runner, op):
    """Its data and its destination become equal empty tensors, which may be merged."""
    with pytest.raises(IndexError, match="index 2 "):
        Program(INDEXED[op]((2, 3), ids([2, 0])), "s", used=[]).run(runner)


def test_a_gradient_that_is_passed_on_still_checks_its_indices(runner):
    case = index_put_grad(data((5,)), ids([5]), accumulate=True)
    with pytest.raises(IndexError, match="index 5 "):
        Program(case, "s").run(runner)


# Each is valid for n = 4, and only then.
EXTENTS = {
    "gather": lambda n: gather(data((5, 2)), ids([0, 1, 2, 0]), shape=(n, 2)),
    "no-updates": lambda n: scatter_add(data((5, 4)), ids([]), data((0, n))),
    "scatter": lambda n: scatter(data((5, 4)), ids([1]), data((1, n))),
    "accumulate": lambda n: index_put_grad(data((4,)), ids([1]), x=(n,), accumulate=True),
    "mask": lambda n: index_put_grad(data((4,)), mask((n,)), accumulate=True),
    "whole-slice": lambda n: strided_slice_grad(data((n,)), (4,), s_[:]),
    "bounds": lambda n: strided_slice_grad(data((3,)), (9,), s_[1:n], run_time=("stop",)),
    "all-true": lambda n: select_grad(np.array(True), data((4,)), (n,), None),
}


@pytest.mark.parametrize("name", EXTENTS)
def test_extents_that_become_static(runner, name):
    program = Program(EXTENTS[name](4), "h")
    assert not re.search(r"idx\..*\?", program.text)
    program.check(runner)
    with pytest.raises(ValueError, match=rf"'idx\.{program.case.op}' op .*\([A-Z]\d\)"):
        Program(EXTENTS[name](3), "h").run(runner)


@pytest.mark.parametrize("name", EXTENTS)
def test_extents_that_stay_dynamic_are_still_checked(runner, name):
    kinds = {"all-true": "cd", "mask": "d", "whole-slice": "d", "bounds": "d"}.get(name, "dcd")
    with pytest.raises(ValueError, match=r"'idx\.\w+' op"):
        Program(EXTENTS[name](3), kinds).run(runner)


@everywhere
def test_a_sure_failure_in_a_branch_happens_only_there(runner):
    text = """
      func.func @main(%taken: i1, %grad: tensor<4xf32>) -> tensor<4xf32> {
        %step = arith.constant 0 : index
        %r = scf.if %taken -> tensor<4xf32> {
          %dx = idx.strided_slice_grad %grad into %grad[::%step] : tensor<4xf32> into tensor<4xf32>
          scf.yield %dx : tensor<4xf32>
        } else {
          scf.yield %grad : tensor<4xf32>
        }
        return %r : tensor<4xf32>
      }"""
    program, grad = runner.compile(run_opt(text, "--canonicalize")), data((4,))
    assert_all_same([program(False, grad)], [grad])
    with pytest.raises(ValueError, match="must not be 0"):
        program(True, grad)


def test_a_cast_of_the_result_does_not_excuse_the_destination(runner):
    """The cast holds whenever the op succeeds, so it says nothing of a call that fails."""
    text = """
      func.func @main(%table: tensor<5xf32>, %ids: tensor<3xi64>, %n: index) -> tensor<3xf32> {
        %e = tensor.empty(%n) : tensor<?xf32>
        %r = idx.gather %table[%ids] into %e : tensor<5xf32>[tensor<3xi64>] into tensor<?xf32>
        %cast = tensor.cast %r : tensor<?xf32> to tensor<3xf32>
        return %cast : tensor<3xf32>
      }"""
    table, index = data((5,)), ids([4, 0, 1])
    for version in [text, run_opt(text, "--canonicalize")]:
        program = runner.compile(version)
        assert_all_same([program(table, index, 3)], [reference.gather(table, [index])])
        with pytest.raises(ValueError, match=r"'idx\.gather' op"):
            program(table, index, 4)
