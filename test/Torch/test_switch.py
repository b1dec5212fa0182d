# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`idx.torch.enable()`: eager code and plain `torch.compile` keep their results, and reach idx."""

import dataclasses
import os
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import pytest
import torch
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

import idx.torch
from idx._native import Binding
from idx.torch import _switch
from idx.torch._switch.operators import TAKEN

from .support import assert_same, copy_to, data, indices, outcome, record_calls


def switched(function):
    def call(*inputs):
        with idx.torch.enable():
            return function(*inputs)

    return call


def rows(index, like):
    return index[:, None].expand_as(like)


def bag(mode, **options):
    def call(table, ids, *weights):
        offsets = torch.tensor([0, 2, 2, 5], device=ids.device)
        weight = weights[0] if weights else None
        return F.embedding_bag(ids, table, offsets, mode=mode, per_sample_weights=weight, **options)

    return call


def into(out, op, *arguments):
    return op(*(x.detach() if torch.is_tensor(x) else x for x in arguments), out=out.detach())


X, U, I = data(5, 3), data(7, 3), indices(5, 7)  # noqa: E741
DISTINCT = torch.tensor([3, 0, 4])

# Each has an op that idx takes, in one pass or the other.
CASES = {
    "index_add": (lambda x, i, u: x.index_add(0, i, u, alpha=2), [X, I, U]),
    "index_add_": (lambda x, i, u: x.T.clone().index_add_(-1, i.int(), u.T), [X, I, U]),
    "index_add-out": (lambda x, i, u: into(x.new_empty(0), torch.index_add, x, 0, i, u), [X, I, U]),
    "index_copy": (lambda x, i, u: x.index_copy(0, i, u[:3]), [X, DISTINCT, U]),
    "index_reduce": (lambda x, i, u: x.index_reduce(0, i, u, "mean"), [X, I, U]),
    "index_select": (lambda x, i: x.index_select(0, i), [X, I]),
    "x[i]": (lambda x, i: x[i - 5], [X, I]),
    "x[i, :, j]": (lambda x, i: x[i[:, None], :, i[:2]], [data(5, 3, 5), I]),
    "x[:, i]": (lambda x, i: x.T[:, i], [X, I]),
    "put-row": (lambda x, i, u: x.index_put((i,), u[0], accumulate=True), [X, I, U]),
    "take": (lambda x, i: x.T.take(i - 2), [X, I]),
    "gather": (lambda x, i: x.gather(0, i), [X, indices(5, 7, 2)]),
    "scatter": (lambda x, i, u: x.scatter(0, i[:, None].expand(3, 3), u[:3]), [X, DISTINCT, U]),
    "scatter_add": (lambda x, i, u: x.scatter_add(0, rows(i, u), u), [X, I, U]),
    "amax": (lambda x, i, u: x.scatter_reduce(0, rows(i, u), u, "amax"), [X, I, U]),
    "prod": (
        lambda x, i, u: x.scatter_reduce(1, i, u, "prod", include_self=False),
        [X, indices(3, 5, 3), data(5, 3)],
    ),
    "embedding": (lambda x, i: F.embedding(i, x, padding_idx=int(I[0])), [X, I]),
    "bag-sum": (bag("sum", padding_idx=int(I[0])), [X, I, data(7)]),
    "bag-mean": (bag("mean", padding_idx=int(I[1])), [X, I]),
    "bag-max": (bag("max"), [X, I]),
}


@pytest.fixture(autouse=True)
def _switched_off():
    yield
    idx.torch.disable()


@pytest.mark.filterwarnings("ignore:index_reduce")
@pytest.mark.parametrize("name", CASES)
def test_results_and_gradients_stay(device, name):
    function, inputs = CASES[name]
    expected = outcome(function, inputs, device)
    with idx.torch.enable():
        actual = outcome(function, inputs, device)
        report = idx.torch.explain(function, *copy_to(device, inputs))
    torch.testing.assert_close(actual, expected)
    assert [x.stride() for x in actual["results"]] == [x.stride() for x in expected["results"]]
    assert report.replaced


def add_ones(device):
    """In 16 bits, a sum that adds one by one gets no further than 2,048."""
    ones = torch.ones(4000, dtype=torch.float16, device=device)
    index = torch.zeros(4000, dtype=torch.int64, device=device)
    return ones.new_zeros(1).index_add_(0, index, ones).item()


def describe_pytorch():
    return {
        "kernels": [torch._C._dispatch_dump(taken.op.name()) for taken in TAKEN],
        "registered": set(torch.library._impls),
        "compiler": dict(vars(torch._TorchCompileInductorWrapper)),
        "warnings": list(warnings.filters),
        "asserts": Binding.asserts_on_device,
    }


def test_disable_restores_all(device):
    before = describe_pytorch()
    assert add_ones(device) == 2048
    idx.torch.enable()
    idx.torch.enable()
    assert add_ones(device) == 4000
    idx.torch.disable()
    assert add_ones(device) == 2048
    assert describe_pytorch() == before
    assert torch._TorchCompileInductorWrapper.__call__.__code__.co_filename == torch.__file__


def test_a_context_puts_the_switch_back():
    with idx.torch.enable():
        with pytest.raises(KeyError), idx.torch.enable():
            raise KeyError
        assert add_ones("cpu") == 4000
    assert add_ones("cpu") == 2048


def test_it_holds_in_other_threads_and_under_modes(device):
    class Passing(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            return operator(*args, **(kwargs or {}))

    sums = []
    with idx.torch.enable():
        thread = threading.Thread(target=lambda: sums.append(add_ones(device)))
        thread.start()
        thread.join()
        for mode in (Passing(), torch.inference_mode(), torch.autocast(device)):
            with mode:
                sums.append(add_ones(device))
    assert sums == [4000] * 4


def test_what_is_left_runs_no_python(device):
    x, index = torch.zeros(5, 3, device=device), I.to(device)
    counts, mask, frames = torch.zeros_like(index), x > 0, []
    with idx.torch.enable():
        sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame))
        try:
            x[index] = 1
            x[mask] = x[mask]
            x.index_select(0, index)
            x.index_add_(0, index[:1], x[:1].clone())
            counts.index_add_(0, index, index)
            left = len(frames)
            x.index_add_(0, index, x[index])
        finally:
            sys.setprofile(None)
    assert left == 0 < len(frames)


def test_in_place_ops_keep_their_aliases_and_versions(device):
    whole, index = torch.zeros(9, 3, device=device), I.to(device)
    whole[5:] = 1
    top, version = whole[:5], whole._version
    with idx.torch.enable():
        assert top.index_add_(0, index[:4], whole[5:]) is top
    assert whole._version == version + 1
    assert whole[:5, 0].tolist() == torch.bincount(I[:4], minlength=5).tolist()


def test_the_last_duplicate_writer_wins(device):
    values = torch.arange(100_000.0, device=device)
    index, x = (values % 3).long(), values.new_zeros(3)
    with idx.torch.enable():
        x[index] = values
        others = x.new_zeros(3).scatter(0, index, values), x.new_zeros(3).put(index, values)
    assert [y.tolist() for y in (x, *others)] == [[99_999, 99_997, 99_998]] * 3


BAD_CALLS = {
    "shape": lambda x, i, u: x.index_add(0, i, u[:, :2]),
    "dtype": lambda x, i, u: x.index_add(0, i, u.float()),
    "axis": lambda x, i, u: x.scatter_add(2, rows(i, u), u),
    "index-rank": lambda x, i, u: x.index_add(0, i[None], u[None]),
    "overlap": lambda x, i, u: x.index_add_(0, i[:5], x),
    "expanded": lambda x, i, u: x[:1].expand(5, 3).index_add_(0, i, u),
    "scaled-overlap": lambda x, i, u: x.index_add_(0, i[:5], x, alpha=2),
    "alpha": lambda x, i, u: x.cpu().half().index_add(0, i.cpu(), u.cpu().half(), alpha=1e5),
    "expanded-part": lambda x, i, u: x[:, :1].expand(5, 3).scatter_add_(0, i[:, None], u),
    "out": lambda x, i, u: torch.index_add(x[:4], 0, i - 1, u, out=x[1:]),
    "values": lambda x, i, u: x.index_put((i,), u[:2], accumulate=True),
    "reduction": lambda x, i, u: x.scatter_reduce(0, rows(i, u), u, "last"),
    "range": lambda x, i, u: x.cpu().index_add(0, i.cpu() + 1, u.cpu()),
    "negative": lambda x, i, u: x.cpu().scatter_add(0, rows(i, u).cpu() - 9, u.cpu()),
}


@pytest.mark.parametrize("name", BAD_CALLS)
def test_errors_stay(device, name):
    def fail():
        with pytest.raises((IndexError, RuntimeError)) as caught:
            BAD_CALLS[name](*(x.detach() for x in copy_to(device, [X, I.clamp(min=4), U])))
        return caught.type, str(caught.value)

    assert switched(fail)() == fail()


def test_a_bad_index_adds_nothing_twice():
    x = torch.zeros(3)
    with idx.torch.enable(), pytest.raises(IndexError):
        x.index_add_(0, torch.tensor([0, 7, 1]), torch.ones(3))
    assert x.max() == 1


@pytest.mark.gpu
def test_an_index_on_the_host():
    x, values = torch.zeros(3, device="cuda"), torch.arange(100_000.0, device="cuda")
    with idx.torch.enable():
        x[torch.arange(100_000) % 3] = values
    assert x.tolist() == [99_999, 99_997, 99_998]


@pytest.mark.gpu
def test_a_bad_index_fails_an_assertion_on_a_gpu():
    script = """if True:
        import torch, idx.torch
        idx.torch.enable()
        x = torch.zeros(4, device="cuda")
        x.index_add_(0, torch.tensor([1, 4], device="cuda"), x.new_ones(2))
        torch.cuda.synchronize()
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "device-side assert triggered" in result.stderr


@pytest.mark.gpu
def test_an_error_of_an_earlier_call_is_not_lost():
    x = torch.zeros(4, device="cuda")
    idx.gather(x, torch.tensor([9], device="cuda"))
    torch.cuda.synchronize()
    with idx.torch.enable(), pytest.raises(IndexError, match="index 9"):
        add_ones("cuda")


@pytest.mark.gpu
@pytest.mark.parametrize(
    "function",
    [
        lambda x, i: x[i - 7],
        lambda x, i: x.T.contiguous()[:, i],
        lambda x, i: x.T.index_select(1, i),
        lambda x, i: x.gather(0, i[:, None].expand(-1, 64)),
    ],
)
def test_large_gathers(function):
    inputs = [data(1000, 64), indices(1000, 400_000)]
    assert_same(switched(function), function, inputs, "cuda", strides=True)
    with idx.torch.enable(), torch.no_grad():
        report = idx.torch.explain(function, *copy_to("cuda", inputs))
    assert [decision.replacement for decision in report.replaced] == ["idx::gather"]


@pytest.mark.gpu
def test_cuda_graphs():
    x, index = torch.zeros(5, 64, device="cuda"), indices(5, 100_000).cuda()
    ones, graph = x.new_ones(100_000, 64), torch.cuda.CUDAGraph()
    with idx.torch.enable():
        x.index_add_(0, index, ones)
        with torch.cuda.graph(graph):
            x.index_add_(0, index, ones)
    graph.replay()
    graph.replay()
    assert torch.equal(x[:, 0], 3.0 * torch.bincount(index))


@pytest.mark.filterwarnings("ignore:index_reduce")
@pytest.mark.parametrize("name", ["index_reduce", "prod", "take", "bag-max"])
def test_deterministic_mode_refuses_nothing(device, name):
    function, inputs = CASES[name]
    expected = outcome(function, inputs, device)
    torch.use_deterministic_algorithms(True)
    try:
        with idx.torch.enable():
            torch.testing.assert_close(outcome(function, inputs, device), expected)
    finally:
        torch.use_deterministic_algorithms(False)


def test_explain_says_what_ran_where(device):
    def model(x, index):
        picked = x[index]
        return torch.zeros_like(x).index_add(0, index, picked)

    x, index = copy_to(device, [X, I])
    with idx.torch.enable():
        report = idx.torch.explain(model, x, index)
    line = model.__code__.co_firstlineno
    summary = [
        [
            (d.op, d.is_backward, int(d.location.removeprefix("test_switch.py:")) - line)
            for d in part
        ]
        for part in (report.replaced, report.left)
    ]
    assert summary == [
        [("aten::index_add", False, 2), ("aten::_index_put_impl_", True, 1)],
        [("aten::index", False, 1), ("aten::index_select", True, 2)],
    ]
    assert x.grad is None
    assert "Left to PyTorch: 2" in str(report)


def train(x, index):
    loss = x[index].sum()
    loss.backward()
    return loss


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model",
    [
        train,
        lambda x, i: dataclasses.make_dataclass("Output", ["rows"])(x[i]),
        lambda x, i: torch.compile(lambda x, i: x[i].sin().cos())(x, i),
    ],
)
def test_explain_has_each_backward_pass_once(model):
    with idx.torch.enable():
        report = idx.torch.explain(model, *copy_to("cpu", [X, I]))
    assert [decision.is_backward for decision in report.replaced] == [True]


def test_a_checkpoint_scatters_as_the_forward_pass_did():
    def model(x, index):
        return checkpoint(lambda x: x.scatter(0, index, x).topk(2).values, x, use_reentrant=False)

    with idx.torch.enable():
        report = idx.torch.explain(model, data(7), I)
    fates = [
        sum(d.op.rstrip("_") == "aten::scatter" for d in part)
        for part in (report.replaced, report.left)
    ]
    assert fates == [2, 1]


@pytest.mark.usefixtures("fresh_compiler")
def test_plain_compile_follows_the_switch(monkeypatch, device):
    @torch.compile
    def model(x, index):
        return torch.zeros_like(x).index_add(0, index, x[index])

    x, index = torch.randn(5, 16, device=device), I.to(device)
    expected, calls = model(x, index), record_calls(monkeypatch)
    torch.testing.assert_close(switched(model)(x, index), expected)
    model(x, index)
    assert calls == ["fused_scatter_add"]
    with torch.compiler.set_stance("fail_on_recompile"):
        switched(model)(x, index)
        model(x, index)
    assert calls == ["fused_scatter_add"] * 2


@pytest.fixture
def compilations(monkeypatch, fresh_compiler):
    """Has the compiler of each graph. A graph returns its name in place of its result."""
    names = []

    def stand_in(name):
        return lambda *_args, **_kwargs: names.append(name) or (lambda *_: (name,))

    monkeypatch.setattr("torch._inductor.compile_fx.compile_fx", stand_in("inductor"))
    monkeypatch.setattr(_switch.compiling, "compile_graph", stand_in("idx"))
    return names


@pytest.mark.parametrize("states", [("inductor", "idx"), ("idx", "inductor")], ids="-".join)
def test_turning_the_switch_compiles_once_for_each_state(compilations, states):
    model = torch.compile(lambda x: x + 1)
    for turn, state in enumerate(states * (torch._dynamo.config.recompile_limit + 1)):
        (idx.torch.enable if state == "idx" else idx.torch.disable)()
        with torch.compiler.set_stance(skip_guard_eval_unsafe=turn in (2, 3)):
            assert model(U) == state
    assert tuple(compilations) == states


def test_observing_keeps_compiled_code(compilations):
    model = torch.compile(lambda x: x + 1)
    with idx.torch.enable():
        model(U)
        with _switch.observing(lambda *_: None):
            assert model(U) == "idx"
        model(U)
    assert compilations == ["idx"]


def test_other_backends_keep_their_code(compilations):
    model = torch.compile(lambda x: x + 1, backend=lambda graph, _: compilations.append(1) or graph)
    for call in (model, switched(model), model):
        call(U)
    assert len(compilations) == 1


@pytest.mark.slow
def test_the_calling_convention_is_pytorchs():
    headers = Path(torch.__file__).parent / "include"
    here = Path(__file__).parent
    includes = [f"-I{here.parents[1] / 'python' / 'native'}", f"-isystem{headers}"]
    compiler = os.environ.get("CXX", "c++")
    command = [compiler, "-std=c++20", "-fsyntax-only", "-fno-access-control", "-w", *includes]
    subprocess.run([*command, "-xc++", here / "Inputs" / "boxed.inc"], check=True)
