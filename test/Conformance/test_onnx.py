# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""ONNX's node tests for Gather, GatherND and ScatterND. Even a quick run has them all."""

import importlib
from typing import NamedTuple

import numpy as np
import onnx
from onnx.backend.test.case import node as node_tests

from .harness import assert_same, not_expressible

REFERENCE = "ONNX"


def gather(idx, data, indices, axis=0):
    return idx.gather(data, indices, axis)


def gather_nd(idx, data, indices, batch_dims=0):
    return idx.gather(data, indices, batch_dims, batch_dims=batch_dims, packed=True)


def scatter_nd(idx, data, indices, updates, reduction=b"none"):
    if reduction == b"add":
        return idx.scatter_add(data, indices, updates, packed=True)
    if reduction != b"none":
        not_expressible("ScatterND's mul, max, min and mean: idx reduces only by adding")
    return idx.scatter(data, tuple(np.moveaxis(indices, -1, 0)), updates)


FORMS = {"Gather": gather, "GatherND": gather_nd, "ScatterND": scatter_nd}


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
