# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Each bad argument raises the documented exception, and names what the caller wrote."""

import itertools
import re
from fractions import Fraction

import numpy as np
import pytest

import idx

X = np.arange(12, dtype=np.float32).reshape(4, 3)
IDS, ROWS, COND = np.array([0, 3]), np.ones((2, 3), np.float32), X > 4
FROZEN = np.broadcast_to(X, X.shape)

TYPE_ERRORS = {
    "'x' must be a NumPy, PyTorch, CuPy, JAX or Paddle array, but is list": lambda: idx.gather(
        [1], IDS
    ),
    "'index' must be a NumPy": lambda: idx.gather(X, 1),
    "'index[1]' must be a NumPy": lambda: idx.gather(X, (IDS, None)),
    "'index' must hold integers, but holds float32": lambda: idx.gather(X, X),
    "'index' must hold integers, but holds bool": lambda: idx.gather(X, COND),
    "'x' has the unsupported element type object": lambda: idx.gather(X.astype(object), IDS),
    "'x' has the unsupported element type <U": lambda: idx.gather(X.astype(str), IDS),
    "'axis' must be an integer, but is float": lambda: idx.gather(X, IDS, 0.0),
    "'axis' must be an integer, but is bool": lambda: idx.gather(X, IDS, False),
    "'wrap' must be True or False, but is str": lambda: idx.gather(X, IDS, wrap="no"),
    "'out_of_bounds' must be": lambda: idx.gather(X, IDS, out_of_bounds=None),
    "'target' must be a str or None, but is 1": lambda: idx.gather(X, IDS, target=1),
    "'dest' must be a tuple of integers": lambda: idx.scatter_add(None, IDS, ROWS),
    "'dest[1]' must be an integer": lambda: idx.scatter_add((4, 3.0), IDS, ROWS),
    "'dest' must have the element type float64": lambda: idx.scatter_add(X, IDS, np.ones((2, 3))),
    "'out' must have the element type float32": lambda: idx.scatter_add(X, IDS, ROWS, out=COND),
    "'updates' is summed": lambda: idx.scatter_add((4, 3), IDS, ROWS > 0),
    "'order' must hold int32 or int64": lambda: idx.scatter_add(X, IDS, ROWS, order=X),
    "'need' must be a pair": lambda: idx.select_grad(COND, X, need=True),
    "'cond' must hold bools": lambda: idx.select_grad(X, X),
    "'out_grad' is summed": lambda: idx.select_grad(COND, COND, (3,)),
    "'slices' must hold integers": lambda: idx.strided_slice_grad(X, X.shape, None),
    "but holds slice(0.5": lambda: idx.strided_slice_grad(X, X.shape, slice(0.5, 2)),
    "'mlir_text' must be a str": lambda: idx.compile(None),
    "'options' must be a str": lambda: idx.compile("", options={}),
}
VALUE_ERRORS = {
    "from axis=2 on, which must lie within 'x'": lambda: idx.gather(X, IDS, 2),
    "'axis' must fit in 64 bits": lambda: idx.gather(X, IDS, 2**70),
    "address 3 axes": lambda: idx.gather(X, (IDS, IDS, IDS)),
    "must hold an array, but is empty": lambda: idx.gather(X, ()),
    "'index' must hold an array": lambda: idx.sort_indices((), (4,)),
    "'index[0]' has (2,), 'index[1]' has (3,)": lambda: idx.gather(X, (IDS, np.arange(3))),
    "with packed=True": lambda: idx.gather(X, np.int64(0), packed=True),
    "'batch_dims' must be from 0 to 0": lambda: idx.gather(X, IDS, batch_dims=1),
    "must start with (4,)": lambda: idx.gather(X, IDS, 1, batch_dims=1),
    "but is 'wrap'": lambda: idx.gather(X, IDS, out_of_bounds="wrap"),
    "but is 'gpu'": lambda: idx.gather(X, IDS, target="gpu"),
    "'x' must have at most 8 dimensions": lambda: idx.gather(np.ones((1,) * 9), IDS),
    "must have at most 8 dimensions, but have": lambda: idx.gather(X, np.zeros((1,) * 8, int)),
    "no masked elements": lambda: idx.gather(np.ma.array(X, mask=COND), IDS),
    "'updates' must have the shape (2, 3)": lambda: idx.scatter_add(X, IDS, ROWS.T),
    "'dest' must have extents from 0": lambda: idx.scatter_add((-4, 3), IDS, ROWS),
    "too large for an array": lambda: idx.scatter_add((2**62, 3), IDS, ROWS),
    "'out' must have the shape (4, 3)": lambda: idx.scatter_add(X, IDS, ROWS, out=X.T.copy()),
    "'out' is written, but the array is read-only": lambda: idx.scatter_add(
        X, IDS, ROWS, out=FROZEN
    ),
    "must not overlap argument 'updates'": lambda: idx.scatter_add(X, IDS, X[:2], out=X),
    "must not overlap argument 'dest'": lambda: idx.scatter_add(X, IDS, ROWS, out=X[::-1]),
    "'order' must have the shape (2, 2)": lambda: idx.scatter_add(X, IDS, ROWS, order=IDS),
    "'indices' is a mask": lambda: idx.index_put_grad(X, COND.T, ()),
    "the value must broadcast to (2, 3)": lambda: idx.index_put_grad(X, IDS, (2,)),
    "the value must broadcast to (?, 3)": lambda: idx.index_put_grad(X, COND[:, 0], (2,)),
    "'cond' must broadcast to (4, 3)": lambda: idx.select_grad(COND.T, X),
    "but its shape is (1, 4, 3)": lambda: idx.select_grad(COND[None], X),
    "y must broadcast to (4, 3)": lambda: idx.select_grad(COND, X, y_shape=(2, 4, 3)),
    "no step of 0": lambda: idx.strided_slice_grad(X, X.shape, np.s_[::0]),
    "'out_grad' must have the shape (2, 3)": lambda: idx.strided_slice_grad(X, X.shape, np.s_[::2]),
    "'target' must be Unicode text without NUL": lambda: idx.compile("", "cpu\0"),
}
INDEX_ERRORS = {
    "index 4 is out of range for axis 0": lambda: idx.gather(X, IDS + 1),
    "index -1 is out of range": lambda: idx.gather(X, IDS - 1, wrap=False),
    "index 1099511627776 is out": lambda: idx.gather(X, np.int64(2**40), out_of_bounds="assume"),
    "index 4 in 'slices' is out of range": lambda: idx.strided_slice_grad(X[0], X.shape, 4),
    "out of range for any axis": lambda: idx.strided_slice_grad(X[0], X.shape, 2**70),
    "at most one Ellipsis": lambda: idx.strided_slice_grad(X, X.shape, (..., ...)),
    "at most the 2 axes of x": lambda: idx.strided_slice_grad(X, X.shape, (0, 0, 0)),
}
CASES = {
    message: (error, call)
    for error, calls in [
        (TypeError, TYPE_ERRORS),
        (ValueError, VALUE_ERRORS),
        (IndexError, INDEX_ERRORS),
    ]
    for message, call in calls.items()
}


@pytest.mark.parametrize("message", CASES)
def test_the_exception_and_its_message(message):
    error, call = CASES[message]
    idx.gather(X, IDS, 0)  # A plan for a good call must not serve a bad one.
    with pytest.raises(error, match=re.escape(message)):
        call()
    assert X.ravel().tolist() == list(range(12))


class Hostile:
    def __init__(self, capsule):
        self._capsule = capsule

    def __dlpack__(self, **_):
        return self._capsule


def oddities():
    loop = []
    loop.append(loop)
    arrays = [np.array(1), np.zeros((0, 3), np.float32), np.array(["a"]), np.zeros(2, "M8[s]")]
    numbers = [None, True, -1, 2**63, -(2**63), 10**30, 1.5, float("nan"), 1j]
    texts = ["", "\udc80", "x\0y", b"cpu"]
    others = [(), [], {}, loop, ((),), (2**40, 2**40), ..., slice(None), object(), Hostile(None)]
    return arrays + numbers + texts + others


GOOD_CALLS = {
    idx.gather: {"x": X, "index": IDS, "axis": 0, "batch_dims": 0, "packed": False, "wrap": True}
    | {"out_of_bounds": "error", "target": None},
    idx.scatter_add: {"dest": (4, 3), "index": IDS, "updates": ROWS, "sorted": False}
    | {"order": None, "out": None},
    idx.sort_indices: {"index": IDS, "shape": (4,)},
    idx.index_put_grad: {"out_grad": X, "indices": IDS, "value_shape": (3,), "need": (True, True)},
    idx.strided_slice_grad: {"out_grad": X, "x_shape": (4, 3), "slices": ...},
    idx.select_grad: {"cond": COND, "out_grad": X, "x_shape": None, "need": (True, True)},
}


@pytest.mark.parametrize("function", GOOD_CALLS, ids=lambda function: function.__name__)
def test_any_value_gives_a_result_or_a_documented_exception(function):
    good, refusals = GOOD_CALLS[function], 0
    for name, value in itertools.product(good, oddities()):
        try:
            function(**good | {name: value})
        except (TypeError, ValueError, IndexError):
            refusals += 1
    assert refusals > len(good) * len(oddities()) // 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#deep = " + "[" * 100_000, "brackets must nest at most 200 deep"),
        ("!deep = " + "tuple<" * 100_000, "brackets must nest at most 200 deep"),
        (
            "!m = memref<2xtf32> func.func @main() { %0 = memref.alloc() : !m"
            " memref.dealloc %0 : !m return }",
            "elements that LLVM has a type for",
        ),
    ],
    ids=["arrays", "types", "element"],
)
def test_a_module_that_would_crash_the_compiler(text, message):
    with pytest.raises(idx.CompileError, match=message):
        idx.compile(text)


def taking(element):
    return idx.compile(f"""func.func @main(%x: {element}) -> tensor<{element}> {{
      %0 = tensor.from_elements %x : tensor<{element}>
      return %0 : tensor<{element}>
    }}""")


@pytest.mark.parametrize(
    ("element", "good", "bad"),
    [
        ("f16", [65504, 2**-24, -0.0, -np.inf, np.nan], [70000, -65520.0, 2**-25]),
        ("bf16", [2**127, 2**-133], [10**39, 1e-41]),
        ("f32", [2**127, 2**-149, Fraction(1, 2)], [1e39, np.float64(-1e-46)]),
        ("f64", [1e308, 5e-324], [10**309, Fraction(1, 10**400)]),
        ("f8E5M2", [57344, np.inf], [61440, 1e-6]),
        ("f8E4M3FN", [448, 0, np.nan], [500, np.inf, 1e-4]),
        ("f8E8M0FNU", [0.5], [0, -1, 1e-60, 1e60]),
        ("i8", [-128, 127], [128, np.int64(-129)]),
        ("i64", [-(2**63)], [2**63]),
    ],
)
def test_a_scalar_must_fit_its_type(element, good, bad):
    program = taking(element)
    np.testing.assert_equal([float(program(value)) for value in good], list(map(float, good)))
    for value in bad:
        with pytest.raises(ValueError, match=r"argument #0 must fit \w+, but is "):
            program(value)


def test_a_scalar_may_be_rounded():
    assert taking("f16")(65519) == 65504


def test_an_op_that_a_target_lacks_names_no_source():
    with pytest.raises(idx.CompileError, match=r"^'idx\.index_put_grad' op .*f64"):
        idx.index_put_grad(np.ones((4, 3)), IDS, (3,), target="xpu-sim")


def test_brackets_in_comments_and_strings_do_not_count():
    brackets = "(" * 300
    text = f'// {brackets}\nfunc.func @main() attributes {{a = "\\"{brackets}"}} {{ return }}'
    assert idx.compile(text)() is None


def test_a_huge_empty_array_takes_no_time():
    assert idx.scatter_add((2**50, 0), IDS, ROWS[:, :0]).shape == (2**50, 0)


def test_an_option_that_changes_in_place_is_seen():
    shape = [4, 3]
    assert idx.scatter_add(shape, IDS, ROWS).shape == (4, 3)
    shape[0] = 5
    assert idx.scatter_add(shape, IDS, ROWS).shape == (5, 3)
    axis = np.array(0)
    assert idx.gather(X, IDS // 2, axis).shape == (2, 3)
    axis += 1
    assert idx.gather(X, IDS // 2, axis).shape == (4, 2)
