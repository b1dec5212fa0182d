# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""ONNX's node tests for its gathers and scatters. Even a quick run has them all."""

import importlib
from typing import NamedTuple

import onnx
from onnx.backend.test.case import node as node_tests

from .harness import assert_same
from .torch_forms import elements

REFERENCE = "ONNX"

KINDS = {
    b"none": "last",
    b"add": "sum",
    b"mul": "prod",
    b"mean": "mean",
    b"max": "max",
    b"min": "min",
}


def gather(idx, data, indices, axis=0):
    return idx.gather(data, indices, axis)


def gather_nd(idx, data, indices, batch_dims=0):
    return idx.gather(data, indices, batch_dims, batch_dims=batch_dims, packed=True)


def scatter_nd(idx, data, indices, updates, reduction=b"none"):
    if reduction == b"add":
        return idx.scatter_add(data, indices, updates, packed=True)
    return idx.scatter_reduce(data, indices, updates, KINDS[reduction], packed=True)


def scatter_elements(idx, data, indices, updates, axis=0, reduction=b"none"):
    return idx.scatter_reduce(data, elements(indices, axis), updates, KINDS[reduction])


FORMS = {
    "Gather": gather,
    "GatherND": gather_nd,
    "ScatterND": scatter_nd,
    "ScatterElements": scatter_elements,
}


class Case(NamedTuple):
    name: str
    node: onnx.NodeProto
    data_sets: list

    def __str__(self):
        return self.name.removeprefix("test_")


def list_cases(is_quick):
    # Importing a module registers its cases. collect_testcases would build those of every op.
    for op in FORMS:
        importlib.import_module(f"{node_tests.__name__}.{op.lower()}")
    cases = [
        Case(test.name, test.model.graph.node[0], test.data_sets)
        for test in node_tests._NodeTestCases
    ]
    assert {case.node.op_type for case in cases} == set(FORMS)
    return cases


def test_node(case, idx):
    attributes = {each.name: onnx.helper.get_attribute_value(each) for each in case.node.attribute}
    for inputs, (output,) in case.data_sets:
        assert_same(FORMS[case.node.op_type](idx, *inputs, **attributes), output)
