# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What happens in a model's own process."""

import fcntl
import json
import os

import pytest
import torch
from benchmark.models import catalog, cli, gpu_lock, recommender
from benchmark.models.gpu_lock import GpuLock
from benchmark.models.session import Session, check_gradients
from benchmark.models.task import Source, Task
from benchmark.models.trainer import Trainer
from benchmark.models.worker import Worker, WorkerError

MODELS = {model.name: model for model in catalog.MODELS}


@pytest.fixture(autouse=True)
def _one_thread():
    """On a busy machine, threads spin for far longer than these tiny models take."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def _fresh_dynamo():
    torch.compiler.reset()
    yield
    torch.compiler.reset()


def compile_with(monkeypatch, mode, backend):
    monkeypatch.setitem(catalog.MODES, mode, catalog.Mode(backend))


@pytest.mark.quick_cases(name=["dlrm"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_checked_and_timed(name, tmp_path):
    pytest.importorskip(MODELS[name].package or "torch")
    session = Session(MODELS[name], "cpu", GpuLock(tmp_path))
    for mode in ("eager", "enable"):
        assert session.check(mode).status == "ok"
        assert session.time_batch(mode) > 0


def check(*values):
    """Checks steps whose tiny gradients are each of `values` times the right ones."""
    expected = torch.full((3,), 2.0**-20)
    return check_gradients((expected * value for value in values), expected, 1e-2)


@pytest.mark.parametrize("values", [[1.02], [torch.nan], [1, 1, 0]], ids=str)
def test_the_check_is_relative_and_covers_every_step(values):
    assert check(*values).status == "wrong"


def test_bits_that_vary_are_noticed():
    assert check(1.001, 1.001).has_equal_bits is True
    assert check(1, 1 + 2**-23, 1).has_equal_bits is False
    assert check(1, 1.005, 1).error == pytest.approx(0.005, rel=1e-3)


class Slope(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(3, 3)

    def forward(self, x):
        x = x.detach().requires_grad_()
        return torch.autograd.grad(self.layer(x).tanh().sum(), x, create_graph=True)[0]


@pytest.mark.usefixtures("_fresh_dynamo")
def test_tracing_keeps_the_second_derivative(monkeypatch):
    compile_with(monkeypatch, "compile", "eager")
    task = Task(Slope(), (torch.randn(4, 3),), torch.sum, "", differentiates=True)
    eager, traced = (Trainer(task, mode).compute_gradients() for mode in ("eager", "compile"))
    torch.testing.assert_close(traced, eager)
    assert all(parameter.grad is None for parameter in task.module.parameters())


@pytest.mark.usefixtures("_fresh_dynamo")
def test_a_mode_compiles_what_it_would_alone(monkeypatch, tmp_path):
    class Twice(torch.nn.Linear):
        @torch.compiler.disable(recursive=False)
        def forward(self, x):
            return self.inner(x) + self.inner(x[1:])

        def inner(self, x):
            return (x @ self.weight).sum()

    task = Task(Twice(2, 2), (torch.randn(5, 2),), torch.sum, "")
    monkeypatch.setattr(recommender, "dlrm", lambda source: task)
    session = Session(MODELS["dlrm"], "cpu", GpuLock(tmp_path))
    is_dynamic = []
    for mode in ("compile", "backend"):

        def backend(graph, inputs):
            is_dynamic.append(any(isinstance(x, torch.SymInt) for x in inputs))
            return graph

        compile_with(monkeypatch, mode, backend)
        session.check(mode)
    assert is_dynamic == [False, True] * 2


def is_locked(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


@pytest.mark.usefixtures("_fresh_dynamo")
def test_the_gpu_is_free_only_while_the_compiler_does_not_use_it(monkeypatch, tmp_path):
    seen = {}

    def note(stage):
        seen[stage] = is_locked(tmp_path)

    def backend(graph, inputs):
        gpu_lock.benchmarker.benchmark_gpu("tuning")
        note("compiling")
        return lambda *values: note("running") or graph(*values)

    monkeypatch.setattr(gpu_lock.benchmarker, "benchmark_gpu", note)
    lock = GpuLock(tmp_path)
    lock.release_while_compiling()
    with lock.held():
        torch.compile(lambda x: x + 1, backend=backend)(torch.ones(2))
    note("after")
    assert seen == {"tuning": True, "compiling": False, "running": True, "after": False}


def test_popular_rows_follow_the_power_law():
    counts = Source("cpu").power_law(50, 100_000, 2.0).bincount().sort(descending=True).values
    assert (counts[0] / counts[1:3]).tolist() == pytest.approx([4, 9], rel=0.05)


@pytest.mark.slow
def test_a_worker_reports_its_exception(tmp_path):
    worker = Worker(catalog.Model("missing", "recommender"), "cpu", str(tmp_path))
    with pytest.raises(WorkerError, match=r"^AttributeError: .*'missing'\n\nTraceback"):
        worker.call("describe")
    worker.close()


@pytest.mark.slow
def test_a_worker_that_dies_is_noticed(tmp_path):
    worker = Worker(MODELS["dlrm"], "cpu", str(tmp_path))
    worker._process.kill()
    with pytest.raises(WorkerError, match="died with status -9"):
        worker.call("describe")
    worker.close()


@pytest.mark.slow
def test_the_backend_runs_in_a_process(tmp_path):
    out = tmp_path / "out.json"
    options = ["--device=cpu", "--filter=dlrm", "--modes=eager,backend", f"--json={out}"]
    assert cli.main(options) == 0
    assert json.loads(out.read_text())["summary"]["backend vs eager"]["count"] == 1
