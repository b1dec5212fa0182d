# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Streams, CUDA graphs and the GPU's memory: what a call waits for, and who gets its error."""

import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import idx

from .libraries import LIBRARIES, Library, check

pytestmark = pytest.mark.gpu

X = np.arange(24, dtype=np.float32).reshape(6, 4)
IDS = np.array([5, 0, 5], np.int32)


@pytest.fixture(params=["torch-cuda", "cupy-cuda"])
def streams(request):
    """A library, and a function that makes a new stream current in a `with` block."""
    library = Library(request.param, *LIBRARIES[request.param]())
    cuda = __import__(request.param.split("-")[0]).cuda
    if request.param == "cupy-cuda":
        return library, lambda: cuda.Stream(non_blocking=True)
    return library, lambda: cuda.stream(cuda.Stream())


def test_a_call_follows_the_work_on_the_current_stream(streams):
    library, new_stream = streams
    with new_stream():
        x, index = library.upload(X), library.upload(IDS)
        busy = library.upload(np.zeros((4096, 4096), np.float32))
        idx.gather(x, index)  # Loading the kernel may wait for the whole device.
        for _ in range(20):
            busy = busy @ busy
        x += 1
        check(library, idx.gather(x, index), x, X[IDS] + 1)


def test_a_later_call_raises_an_error_that_was_not_waited_for(streams):
    library, _ = streams
    x, index = library.upload(X), library.upload(IDS)
    library.download(idx.gather(x, index + 1))
    with pytest.raises(IndexError, match=r"index 6 .* an earlier call"):
        idx.gather(x, index)
    check(library, idx.gather(x, index), x, X[IDS])
    idx.synchronize()


def test_threads_see_only_the_errors_of_their_streams(streams):
    library, new_stream = streams
    barrier, seen = threading.Barrier(8, timeout=60), {}

    def work(number):
        with new_stream():
            idx.gather(library.upload(X), library.upload(IDS * (1 + number * (number % 2))))
            barrier.wait()
            try:
                idx.synchronize()
            except IndexError as error:
                seen[number] = int(str(error).split()[3])

    threads = [threading.Thread(target=work, args=(number,)) for number in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == {1: 10, 3: 20, 5: 30, 7: 40}


def test_an_error_from_another_thread_on_this_stream_is_seen(streams):
    library, _ = streams
    thread = threading.Thread(target=idx.gather, args=(library.upload(X), library.upload(IDS + 1)))
    thread.start()
    thread.join()
    with pytest.raises(IndexError, match="index 6 "):
        idx.synchronize()


@pytest.fixture
def torch():
    LIBRARIES["torch-cuda"]()
    return sys.modules["torch"]


@pytest.fixture
def cupy():
    LIBRARIES["cupy-cuda"]()
    return sys.modules["cupy"]


def on_gpu(torch):
    """Returns a table and indices, whose gather has been loaded."""
    x, index = torch.tensor(X, device="cuda"), torch.tensor(IDS, device="cuda")
    idx.gather(x, index)
    idx.synchronize()
    return x, index


def in_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def keep_busy(torch):
    """Returns a stream that has work for some seconds."""
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(5 * 10**9)
    return stream


def test_per_thread_streams_keep_their_errors(cupy):
    x, index = cupy.asarray(X), cupy.asarray(IDS)
    bad = index + 1
    called, others_are_done = threading.Event(), threading.Event()

    def fail():
        with cupy.cuda.Stream.ptds as stream:
            idx.gather(x, bad)
            stream.synchronize()
            called.set()
            others_are_done.wait(60)
            idx.synchronize()

    def succeed():
        with cupy.cuda.Stream.ptds:
            rows = idx.gather(x, index)
            idx.synchronize()
            return rows.get()

    with ThreadPoolExecutor(1) as pool:
        failing = pool.submit(fail)
        called.wait(60)
        try:
            np.testing.assert_array_equal(in_new_thread(succeed), X[IDS])
        finally:
            others_are_done.set()
        assert isinstance(failing.exception(), IndexError)


def test_an_error_outlasts_its_stream_and_thousands_of_others(cupy):
    x, index = cupy.asarray(X), cupy.asarray(IDS)
    with cupy.cuda.Stream(non_blocking=True):
        idx.gather(x, index + 1)
    gc.collect()
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(2000)]
    for stream in streams:
        with stream:
            idx.gather(x, index)
    with pytest.raises(IndexError, match="index 6 "):
        idx.synchronize()
    idx.synchronize()


@pytest.mark.parametrize("raiser", ["call", "capture", "synchronize"])
def test_the_error_of_a_replay_is_raised_once(torch, raiser):
    x, index = on_gpu(torch)
    replayed, graph = index.clone(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        idx.gather(x, replayed)
    replayed += 1

    def call():
        torch.cuda.synchronize()
        idx.gather(x, index)

    def capture():
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            x.add_(0)
            idx.gather(x, index)

    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        graph.replay()
        with pytest.raises(IndexError, match="index 6 "):
            {"call": call, "capture": capture, "synchronize": idx.synchronize}[raiser]()
        call()
        idx.synchronize()


def test_a_capture_may_compile_the_kernel_that_it_needs(torch):
    table = torch.arange(6.0 * 52 + 1, device="cuda")
    aligned, misaligned = table[:-1].view(6, 52), table[1:].view(6, 52)
    index, graph = on_gpu(torch)[1], torch.cuda.CUDAGraph()
    idx.gather(aligned, index)
    with torch.cuda.graph(graph):
        rows = idx.gather(misaligned, index)
    graph.replay()
    assert torch.equal(rows, misaligned[index])


def test_synchronize_waits_for_a_replay_on_a_stream_that_it_has_used(torch):
    x, index = on_gpu(torch)
    stream, graph, bad = torch.cuda.Stream(), torch.cuda.CUDAGraph(), index + 1
    with torch.cuda.graph(graph):
        torch.cuda._sleep(10**9)
        idx.gather(x, bad)
    with torch.cuda.stream(stream):
        idx.gather(x, index)
        graph.replay()
    with pytest.raises(IndexError, match="index 6 "):
        idx.synchronize()


@pytest.mark.parametrize("mode", ["global", "thread_local"])
def test_other_threads_spare_a_capture(torch, mode):
    x, index = on_gpu(torch)
    idx.gather(X, IDS, target="cuda")
    out = torch.empty(6, 4, device="cuda")
    updates, bad = torch.ones(3, 4, device="cuda"), index + 1
    idx.scatter_add(out.shape, index, updates, out=out)

    def work():
        np.testing.assert_array_equal(idx.gather(X, IDS, target="cuda"), X[IDS])
        idx.scatter_add(out.shape, bad, updates, out=out)
        with pytest.raises(IndexError, match="index 6 "):
            idx.synchronize()

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode=mode):
        rows = idx.gather(x, index)
        in_new_thread(work)
    graph.replay()
    np.testing.assert_array_equal(rows.cpu(), X[IDS])


def test_synchronize_spares_the_capture_of_a_blocking_stream(cupy):
    x, index, stream = cupy.asarray(X), cupy.asarray(IDS), cupy.cuda.Stream()
    idx.gather(x, index)
    with stream:
        x += 1
        stream.begin_capture()
        x += 1
        in_new_thread(idx.synchronize)
        stream.end_capture().launch(stream)
        np.testing.assert_array_equal(x.get(), X + 2)


def test_synchronize_does_not_wait_for_other_streams(torch):
    x, index = on_gpu(torch)
    busy = keep_busy(torch)
    idx.gather(x, index)
    idx.synchronize()
    assert not busy.query()
    busy.synchronize()


LOOKUP = """
  func.func @main(%i: tensor<3xi32>) -> tensor<3xf32> {
    %x = arith.constant dense<[0.0, 1.0, 2.0, 3.0, 4.0, LAST]> : tensor<6xf32>
    %e = tensor.empty() : tensor<3xf32>
    %r = idx.gather %x[%i] into %e : tensor<6xf32>[tensor<3xi32>] into tensor<3xf32>
    return %r : tensor<3xf32>
  }"""


def look_up(last):
    return idx.compile(LOOKUP.replace("LAST", f"{last}.0"), "cuda")


def test_dropping_a_program_does_not_wait(torch):
    _, index = on_gpu(torch)
    program = look_up(5)
    program(index)
    busy = keep_busy(torch)
    del program
    gc.collect()
    assert not busy.query()
    busy.synchronize()


def test_a_graph_outlasts_its_program(torch):
    _, index = on_gpu(torch)
    program, unrelated, graph = look_up(5), look_up(6), torch.cuda.CUDAGraph()
    program(index), unrelated(index)
    with torch.cuda.graph(graph):
        values = program(index)
        del program, unrelated
        gc.collect()
    # These take the place of what was dropped.
    for last in range(7, 12):
        assert look_up(last)(index).tolist() == [last, 0, last]
    graph.replay()
    assert values.tolist() == [5, 0, 5]


def run_script(text):
    return subprocess.run([sys.executable, "-c", text], capture_output=True, text=True, timeout=120)


def test_exit_warns_of_an_error_but_does_not_wait_for_work_without_end(torch):
    done = run_script("""if True:
        import atexit, os
        # These run after idx's own handler, and spare the test CUDA's shutdown.
        atexit.register(os._exit, 0)
        atexit.register(lambda: print(torch.cuda.current_stream().query(), flush=True))
        import idx, torch
        x, bad = torch.ones(4, device="cuda"), torch.full((1,), 9, device="cuda")
        torch.cuda._sleep(1)
        idx.gather(x, bad)
        torch.cuda._sleep(2 * 10**10)""")
    assert done.stdout == "False\n"
    assert "index 9 " in done.stderr


def test_host_arrays_give_the_memory_back(torch):
    nvml = pytest.importorskip("pynvml")
    nvml.nvmlInit()

    def count_own_bytes():
        processes = nvml.nvmlDeviceGetComputeRunningProcesses(nvml.nvmlDeviceGetHandleByIndex(0))
        return sum(each.usedGpuMemory for each in processes if each.pid == os.getpid())

    idx.gather(X, IDS, target="cuda")
    before = count_own_bytes()
    assert before > 0
    idx.gather(np.zeros(2**29, np.float32), IDS, target="cuda")
    assert count_own_bytes() - before < 2**28


def test_the_second_gpu_leaves_the_first_alone(torch):
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    done = run_script("""if True:
        import idx, numpy as np, torch
        x = torch.ones(4, device="cuda:1")
        idx.gather(x, x.long())
        torch.cuda.set_device(1)
        idx.gather(np.ones(4), np.array([1]), target="cuda")
        idx.synchronize()
        print(torch._C._cuda_hasPrimaryContext(0))""")
    assert done.stdout == "False\n", done.stderr
