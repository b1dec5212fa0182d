# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Makes inputs, and compares results and gradients with those of plain PyTorch."""

import dataclasses
import functools
import importlib.util
import sys
from pathlib import Path

import torch
from torch._subclasses.fake_tensor import is_fake
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import idx
import idx.torch
from idx.torch._ops import library

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "torch"

# Enough for the backend to share a sort.
MANY_INDICES = 60_000

# Tables of cases draw their inputs on import, before any fixture has set the global seed.
_GENERATOR = torch.Generator().manual_seed(0)


@functools.cache
def load_example(name):
    spec = importlib.util.spec_from_file_location(name, EXAMPLES / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    # Dynamo finds a function's globals through its module's name.
    sys.modules[name] = module
    spec.loader.exec_module(module)
    return module


def data(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=_GENERATOR).requires_grad_()


def indices(rows, *shape):
    return torch.randint(rows, shape, generator=_GENERATOR)


def copy_to(device, inputs):
    """Returns fresh leaves, with the strides of `inputs` where these are dense."""
    return [x.detach().to(device, copy=True).requires_grad_(x.requires_grad) for x in inputs]


def outcome(function, inputs, device):
    """Returns the results, the inputs after the call, and their gradients."""
    inputs = copy_to(device, inputs)
    results = function(*inputs)
    results = list(results) if isinstance(results, tuple) else [results]
    gradients = []
    if tracked := [result for result in results if result.requires_grad]:
        generator = torch.Generator().manual_seed(1)
        seeds = [torch.randn(r.shape, generator=generator).to(device, r.dtype) for r in tracked]
        gradients = torch.autograd.grad(tracked, [x for x in inputs if x.requires_grad], seeds)
    idx.synchronize()
    return {"results": results, "inputs": inputs, "gradients": gradients}


def assert_same(function, reference, inputs, device, *, strides=False, **tolerances):
    actual, expected = outcome(function, inputs, device), outcome(reference, inputs, device)
    torch.testing.assert_close(actual, expected, **tolerances)
    if strides:
        assert [r.stride() for r in actual["results"]] == [r.stride() for r in expected["results"]]


class _CallRecorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "idx":
            self.calls.setdefault(operator, args)
        return operator(*args, **(kwargs or {}))


def _track(argument):
    is_data = isinstance(argument, torch.Tensor) and argument.is_floating_point()
    return argument.detach().requires_grad_() if is_data else argument


def check_operators(function, inputs, device):
    """Runs `opcheck` on each operator that the forward and the backward pass call."""
    with _CallRecorder() as recorder:
        outcome(function, inputs, device)
    assert len(recorder.calls) >= 2
    for operator, arguments in recorder.calls.items():
        verdicts = torch.library.opcheck(operator, tuple(map(_track, arguments)))
        assert set(verdicts.values()) == {"SUCCESS"}


def interpret(function, **options):
    """Returns `function` as the backend rewrites it, and the list that receives its decisions.

    No code is generated, which makes this some ten times as fast as the backend.
    """
    from idx.torch.backend._inductor import interpreting_backend

    decisions = []
    backend = interpreting_backend(decisions)
    return torch.compile(function, backend=backend, fullgraph=True, **options), decisions


def shrink_device(monkeypatch, cached_bytes):
    """Has the backend choose for small operands as it does for large ones on a GPU."""
    from idx.torch.backend._analysis import devices, traffic

    monkeypatch.setattr(traffic, "CACHED_BYTES", cached_bytes)
    traits = dataclasses.replace(
        devices.TRAITS["cuda"], unsorted_indices=0, ordered_bytes=2 * cached_bytes
    )
    monkeypatch.setattr(devices, "TRAITS", dict.fromkeys(devices.TRAITS, traits))


def replacements(decisions):
    return [d.replacement.removeprefix("idx::") for d in decisions if d.replacement]


def find_our_python(compiled, inputs):
    """Returns the modules of idx that run in a forward and a backward pass."""
    package, ours = Path(idx.__file__).parent, set()

    def note(frame, event, _):
        if event == "call" and Path(frame.f_code.co_filename).is_relative_to(package):
            ours.add(Path(frame.f_code.co_filename).stem)

    sys.setprofile(note)
    try:
        with torch.autograd.set_multithreading_enabled(False):
            results = tree_leaves(compiled(*inputs))
            sum(result.sum() for result in results).backward()
    finally:
        sys.setprofile(None)
    # This one stands ahead of the graph.
    return ours - {"tangents"}


def record_calls(monkeypatch, describe=lambda name, _arguments: name):
    """Returns a list that receives the name of each operator of idx that a graph runs."""
    calls, running = [], []

    def recording(function, get_name):
        def recorded(*args, **kwargs):
            name = get_name(*args[:1])
            if running or name in (None, "check_index", "check_range", "copy"):
                return function(*args, **kwargs)
            if not any(map(is_fake, tree_leaves((args, kwargs)))):
                calls.append(describe(name.removesuffix("into"), args))
            running.append(name)
            try:
                return function(*args, **kwargs)
            finally:
                running.pop()

        return recorded

    def name_operator(operator):
        return operator._opname if operator.namespace in ("idx", "idx_launch") else None

    for name, launch in vars(library.launches).items():
        monkeypatch.setattr(library.launches, name, recording(launch, lambda _, name=name: name))
    call = torch._ops.OpOverload.__call__
    monkeypatch.setattr(torch._ops.OpOverload, "__call__", recording(call, name_operator))
    return calls
