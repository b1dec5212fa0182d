# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times the compilation of modules of more and more ops. It needs no GPU.

python -m benchmark.compile_time --ops 100 1000 --targets cpu cuda
"""

import argparse
import os
import time
from collections.abc import Callable

import idx

_OPTIONS = {"cpu": "", "reference": "", "cuda": "chip=sm_90", "cuda-sim": "", "xpu-sim": ""}

_DATA, _INDICES, _MASK = "tensor<64x32xf32>", "tensor<64xi64>", "tensor<64x32xi1>"
_PARAMETERS = f"%x: {_DATA}, %i: {_INDICES}, %m: {_MASK}"

# Each of the five ops, from `{x}` into `{init}`.
_OPS = (
    f"gather {{x}}[%i] into {{init}} : {_DATA}[{_INDICES}] into {_DATA}",
    f"scatter_add {{x}} into {{init}}[%i] zero_init : {_DATA} into {_DATA}[{_INDICES}]",
    f"index_put_grad {{x}}[%i] x_grad({{init}} : {_DATA}) : {_DATA}[{_INDICES}]",
    f"strided_slice_grad {{x}} into {{init}}[::-1] : {_DATA} into {_DATA}",
    f"select_grad %m, {{x}} x_grad({{init}} : {_DATA}) : {_MASK}, {_DATA}",
)


def _chain(name: str, numbers: range) -> str:
    """Returns a function in which each op reads the result of the one before."""
    lines, value = [f"func.func @{name}({_PARAMETERS}) -> {_DATA} {{"], "%x"
    for number in numbers:
        op = _OPS[number % len(_OPS)].format(x=value, init=f"%e{number}")
        value = f"%r{number}"
        lines += [f"%e{number} = tensor.empty() : {_DATA}", f"{value} = idx.{op}"]
    return "\n".join([*lines, f"return {value} : {_DATA}", "}\n"])


def one_function(count: int) -> str:
    return _chain("main", range(count))


def in_place(count: int) -> str:
    """Returns a loop in which each scatter adds to the result of the one before."""
    lines = [
        f"func.func @main({_PARAMETERS}, %a: index, %b: index, %c: index) -> {_DATA} {{",
        f"%sum = scf.for %k = %a to %b step %c iter_args(%r0 = %x) -> {_DATA} {{",
    ]
    types = f"{_DATA} into {_DATA}[{_INDICES}]"
    lines += [f"%r{n + 1} = idx.scatter_add %x into %r{n}[%i] : {types}" for n in range(count)]
    return "\n".join([*lines, f"scf.yield %r{count} : {_DATA} }}", f"return %sum : {_DATA} }}"])


def branches(count: int) -> str:
    """Returns a function in which each op may be skipped."""
    lines = [f"func.func @main({_PARAMETERS}, %r0: {_DATA}, %ops: index) -> {_DATA} {{"]
    for n in range(count):
        lines += [
            # Branches on one condition would merge.
            f"%n{n} = arith.constant {n} : index",
            f"%c{n} = arith.cmpi ult, %n{n}, %ops : index",
            f"%r{n + 1} = scf.if %c{n} -> {_DATA} {{",
            f"%e = tensor.empty() : {_DATA}",
            "%y = idx." + _OPS[n % len(_OPS)].format(x=f"%r{n}", init="%e"),
            f"scf.yield %y : {_DATA} }} else {{ scf.yield %r{n} : {_DATA} }}",
        ]
    return "\n".join([*lines, f"return %r{count} : {_DATA}", "}\n"])


def many_functions(count: int) -> str:
    return "".join(_chain(f"f{n}" if n else "main", range(n, n + 1)) for n in range(count))


def calls(count: int) -> str:
    """Returns a function that calls one for each op."""
    kind = f"({_DATA}, {_INDICES}, {_MASK}) -> {_DATA}"
    lines = [_chain(f"f{n}", range(n, n + 1)).replace("@", "private @") for n in range(count)]
    lines.append(f"func.func @main({_PARAMETERS.replace('%x', '%r0')}) -> {_DATA} {{")
    lines += [f"%r{n + 1} = call @f{n}(%r{n}, %i, %m) : {kind}" for n in range(count)]
    return "\n".join([*lines, f"return %r{count} : {_DATA}", "}\n"])


MODULES: dict[str, Callable[[int], str]] = {
    "one function": one_function,
    "in place": in_place,
    "a branch an op": branches,
    "a function an op": many_functions,
    "a call an op": calls,
}


def _seconds(text: str, target: str) -> float:
    start = time.process_time()
    idx.compile(text, target, options=_OPTIONS[target])
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ops", nargs="+", type=int, default=[100, 1000])
    parser.add_argument("--targets", nargs="+", choices=_OPTIONS, default=list(_OPTIONS))
    arguments = parser.parse_args()
    os.environ["IDX_CACHE_DIR"] = ""

    print("Milliseconds of processor time for each op")
    print(f"{'':28}" + "".join(f"{count:>6} ops" for count in arguments.ops))
    for target in arguments.targets:
        _seconds(one_function(len(_OPS)), target)  # LLVM sets itself up on first use.
        for name, module in MODULES.items():
            times = (_seconds(module(count), target) / count for count in arguments.ops)
            cells = "".join(f"{1e3 * seconds:10.1f}" for seconds in times)
            print(f"{target:10}{name:18}{cells}", flush=True)


if __name__ == "__main__":
    main()
