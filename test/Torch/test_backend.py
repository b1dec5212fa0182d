# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`backend="idx"` with Inductor's code. Each graph costs seconds, so a model covers many cases."""

import functools
import logging
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
import torch
from torch.nn import functional

import idx.torch

from .support import assert_same, copy_to, data, indices, record_calls

pytestmark = pytest.mark.usefixtures("fresh_compiler")


def add_rows(x, index, updates):
    return x.index_add(0, index, updates)


def rows_to_add():
    return [torch.randn(4, 2), indices(4, 9), torch.randn(9, 2)]


def mixed_model(table, tokens, edges, weights):
    x = functional.embedding(tokens, table, padding_idx=0)
    for _ in range(2):
        messages = x[edges[0]] * weights[:, None]
        x = x.new_zeros(x.shape).scatter_add_(0, edges[1, :, None].expand_as(messages), messages)
        x = x.tanh()
    pooled = x.T.index_add(1, tokens, x.T.sin())
    return pooled, idx.torch.gather(x, tokens)


def mixed_inputs(words, nodes, edges):
    return [data(words, 12), indices(words, nodes), indices(nodes, 2, edges), data(edges)]


def test_dynamic_shapes(device, monkeypatch):
    compiled = torch.compile(mixed_model, backend="idx", dynamic=True, fullgraph=True)
    assert_same(compiled, mixed_model, mixed_inputs(5, 20, 300), device, strides=True)
    calls = record_calls(monkeypatch)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same(compiled, mixed_model, mixed_inputs(7, 30, 410), device, strides=True)
    assert calls.count("fused_scatter_add") == 4


def test_extent_that_turns_out_static(device):
    def model(table, index, updates):
        table[:9] = updates
        table.scatter_add_(0, index[:, None].expand(9, 2), updates)
        return table * 2

    inputs = [torch.randn(20, 2), *rows_to_add()[1:]]
    assert_same(torch.compile(model, backend="idx", dynamic=True), model, inputs, device)


def test_inputs_are_updated_in_place(device, monkeypatch):
    def model(table, own, kept, index, updates):
        table.index_put_((index,), updates[0], accumulate=True)
        own.index_add_(0, index[:4], own.clone())
        before = kept.clone()
        kept.index_add_(0, index, updates)
        return table[index], before

    x, index, updates = rows_to_add()
    calls = record_calls(monkeypatch)
    compiled = torch.compile(model, backend="idx", fullgraph=True)
    assert_same(compiled, model, [x, x + 1, x + 2, index, updates], device)
    assert calls == ["scatter_add_"] * 3


def test_autocast_and_dtypes_that_are_left(device, monkeypatch):
    def model(x, source, destination, weights):
        with torch.autocast(device, torch.bfloat16):
            messages = (x @ x.T)[source] * weights[:, None]
        sums = messages.new_zeros(12, 12).index_add(0, destination, messages)
        counts = source.new_zeros(12).index_add(0, destination, source)
        return sums, counts

    # Small integers, whose products are exact in any precision.
    inputs = [indices(3, 12, 4).float(), *indices(12, 2, 40), indices(3, 40).float()]
    calls = record_calls(monkeypatch)
    assert_same(torch.compile(model, backend="idx"), model, inputs, device)
    assert calls == ["fused_scatter_add"]


def test_bad_index(device):
    x, index, updates = copy_to(device, rows_to_add())
    with pytest.raises(IndexError):  # noqa: PT012 - a GPU reports it at the wait.
        torch.compile(add_rows, backend="idx")(x, index + 4, updates)
        idx.synchronize()


def test_caches_tell_the_backends_apart(monkeypatch, caplog):
    from idx.torch.backend import _inductor

    calls = record_calls(monkeypatch)
    caplog.set_level(logging.INFO, "idx.torch")
    settings = torch._inductor.config.get_config_copy()

    def run(backend, version):
        """Returns whether idx was called, and whether the rewrite ran."""
        monkeypatch.setattr(_inductor, "_source_digest", lambda: version)
        torch.compiler.reset()
        calls.clear()
        caplog.clear()
        assert_same(torch.compile(add_rows, backend=backend), add_rows, rows_to_add(), "cpu")
        return bool(calls), "-> idx::scatter_add" in caplog.text

    first, second = uuid.uuid4().hex, uuid.uuid4().hex
    assert run("inductor", first) == (False, False)
    assert run("idx", first) == (True, True)
    assert run("idx", first) == (True, False)
    assert run("idx", second) == (True, True)
    assert run("inductor", second) == (False, False)
    assert torch._inductor.config.get_config_copy() == settings


def test_users_pass_still_runs(monkeypatch):
    graphs = []
    calls = record_calls(monkeypatch)
    for _ in range(2):  # A pass without a uuid must keep the graph out of the caches.
        torch.compiler.reset()
        options = {"joint_custom_pre_pass": lambda graph: graphs.append(graph)}
        torch.compile(add_rows, backend="idx", options=options)(*rows_to_add())
    assert len(graphs) == 2
    assert calls == ["scatter_add"] * 2


@pytest.mark.slow
def test_users_partitioner_still_runs():
    from torch._functorch.partitioners import min_cut_rematerialization_partition
    from torch._inductor.custom_graph_pass import CustomPartitionerFn

    graphs = []

    class Partitioner(CustomPartitionerFn):
        def __call__(self, graph, inputs, **options):
            graphs.append(graph)
            return min_cut_rematerialization_partition(graph, inputs, **options)

        def uuid(self):
            return uuid.uuid4().hex

    inputs = [data(4, 2), indices(4, 9), data(9, 2)]
    with torch._inductor.config.patch(custom_partitioner_fn=Partitioner()):
        assert_same(torch.compile(add_rows, backend="idx"), add_rows, inputs, "cpu")
    assert len(graphs) == 1


def test_name():
    # Older versions of torch.compile have no such keyword to pass on.
    backend = functools.partial(torch._dynamo.lookup_backend("idx"), name="rows")
    assert_same(torch.compile(add_rows, backend=backend), add_rows, rows_to_add(), "cpu")


def test_unknown_option():
    with pytest.raises(RuntimeError, match="Unexpected optimization option fastest"):
        torch.compile(add_rows, backend="idx", options={"fastest": True})(*rows_to_add())


@pytest.mark.slow
def test_entry_point_needs_no_import(tmp_path):
    """The other tests import idx.torch first. Here Dynamo does, as for an installed package."""
    metadata = tmp_path / "idx-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: idx\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text(
        "[torch_dynamo_backends]\nidx = idx.torch.backend:compile_graph\n"
    )
    path = [str(tmp_path), os.environ.get("PYTHONPATH"), str(Path(idx.__file__).parents[1])]
    process = subprocess.run(
        [sys.executable, "-c", "import torch; print(torch._dynamo.lookup_backend('idx').__name__)"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, path))},
        capture_output=True,
        text=True,
    )
    assert process.stdout == "compile_graph\n", process.stderr


@pytest.mark.parametrize("source", ["_derivatives/bags.py", "_ops/terms.py", "torch/_ops/masks.py"])
def test_the_cache_key_covers_what_a_graph_is_traced_from(source, monkeypatch):
    from idx.torch.backend._inductor import _source_digest

    before, read = _source_digest.__wrapped__(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * path.match(source))
    assert _source_digest.__wrapped__() != before
