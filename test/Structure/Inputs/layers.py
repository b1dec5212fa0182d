# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Prints each include or import of a checkout that goes against the layers.

usage: layers.py ROOT
"""

import ast
import re
import sys
from pathlib import Path

GPU = "Conversion/IdxToGPU"
KERNELS = "Conversion/Kernels"
IMPORT = "Conversion/Import"

# Each folder of lib/ may include these, and all that they may. docs/architecture.md draws them.
LIBRARY = {
    "mlir": ["llvm"],
    "llvm": [],
    "ABI": [],
    "Runtime/Core": ["ABI"],
    "Runtime/Cpu": ["Runtime/Core"],
    "Runtime/Cuda": ["Runtime/Core"],
    "Runtime/Sim": ["Runtime/Core"],
    "Runtime/Xpu": ["Runtime/Core"],
    "Runtime": ["Runtime/Cpu", "Runtime/Cuda", "Runtime/Sim", "Runtime/Xpu"],
    "Support": ["mlir"],
    "Dialect/IR": ["mlir"],
    "Dialect/RT": ["mlir", "ABI"],
    "Codegen": ["Dialect/IR", "Dialect/RT"],
    "Dialect/Transforms": ["Codegen"],
    "Conversion/Passes": ["mlir"],
    "Conversion/Patterns": ["Dialect/IR", "Conversion/Passes"],
    "Conversion/Common": ["Dialect/Transforms", "Conversion/Passes"],
    "Conversion/Reference": ["Conversion/Common"],
    f"{KERNELS}/Build": ["Conversion/Common"],
    f"{KERNELS}/Describe": [f"{KERNELS}/Build"],
    f"{KERNELS}/Lower": [f"{KERNELS}/Describe"],
    "Conversion/IdxToCPU": [f"{KERNELS}/Lower"],
    f"{GPU}/Kernel": [f"{KERNELS}/Build"],
    f"{GPU}/Plan": [f"{GPU}/Kernel", f"{KERNELS}/Describe"],
    f"{GPU}/Emit": [f"{GPU}/Plan"],
    f"{GPU}/Scatter": [f"{GPU}/Emit"],
    f"{GPU}/Lower": [f"{GPU}/Scatter", f"{KERNELS}/Lower"],
    "Conversion/GPUToNVVM": ["Conversion/Common"],
    "Conversion/GPUToSim": ["Conversion/Common"],
    "Conversion/HostToLLVM": ["Conversion/Common"],
    "Conversion/IdxToLinalg": ["Conversion/Reference"],
    "Conversion/IdxToLoops": ["Conversion/Reference"],
    "Conversion/IdxToXPU": ["Conversion/Common"],
    f"{IMPORT}/Common": ["Dialect/Transforms", "Conversion/Passes", "Conversion/Patterns"],
    f"{IMPORT}/Stablehlo": [f"{IMPORT}/Common"],
    f"{IMPORT}/Tensor": [f"{IMPORT}/Common"],
    f"{IMPORT}/Torch": [f"{IMPORT}/Common"],
    f"{GPU}/Standalone": [f"{GPU}/Lower"],
    GPU: [f"{GPU}/Standalone", "Conversion/Patterns"],
    "Pipelines": ["Conversion/Passes", "Dialect/Transforms"],
    "Plugin": ["Pipelines"],
    "Compiler": ["Pipelines", "Conversion/Common", "Runtime", "Support"],
    "Frontend": ["Dialect/IR", "Runtime/Core"],
    "CAPI": ["Compiler", "Frontend"],
}

BACKEND = "idx/torch/backend"
PACKAGE = {
    "idx": [],
    "idx/_derivatives": ["idx"],
    "idx/jax": ["idx/_derivatives"],
    "idx/paddle": ["idx/_derivatives"],
    "idx/torch/_ops": ["idx/_derivatives"],
    "idx/torch/scatter": ["idx/torch/_ops"],
    f"{BACKEND}/_report": [],
    f"{BACKEND}/_analysis": ["idx/torch/_ops", f"{BACKEND}/_report"],
    f"{BACKEND}/_guards": [f"{BACKEND}/_analysis"],
    f"{BACKEND}/_rewrites": [f"{BACKEND}/_analysis"],
    BACKEND: [f"{BACKEND}/_guards", f"{BACKEND}/_rewrites"],
    "idx/torch/_switch": [BACKEND],
    "idx/torch": ["idx/torch/_switch"],
}


def find_layer(layers, name):
    holders = [layer for layer in layers if f"{name}/".startswith(f"{layer}/")]
    return max(holders, key=len, default=None)


def reach(layers, layer):
    return {layer}.union(*(reach(layers, lower) for lower in layers[layer]))


def list_includes(text):
    for name in re.findall(r'^#include "(.+)"', text, re.MULTILINE):
        # The public C++ headers stand for the folders that implement them.
        if re.fullmatch(r"idx/\w+\.h", name):
            yield "Pipelines"
        elif not name.startswith(("idx-c/", "xpu/")):
            yield name.removeprefix("idx/").partition(".")[0]


def list_imports(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).replace(".", "/") for alias in node.names)
            yield from (name for name in names if name.split("/")[0] == "idx")


def find_faults(layers, folder, endings, list_uses):
    for path in sorted(path for path in folder.rglob("*") if path.suffix in endings):
        name = path.relative_to(folder)
        layer = find_layer(layers, name.with_suffix(""))
        if layer is None:
            yield f"{name} is in no layer"
            continue
        for used in list_uses(path.read_text()):
            if find_layer(layers, used) not in reach(layers, layer):
                yield f"{name} may not use {used}"


root = Path(sys.argv[1])
faults = [
    *find_faults(LIBRARY, root / "lib", (".h", ".cpp", ".cu", ".def"), list_includes),
    *find_faults(PACKAGE, root / "python", (".py",), list_imports),
]
sys.exit("\n".join(faults) or None)
