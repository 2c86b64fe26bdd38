"""Device arrays on a real GPU, beside PyTorch, CuPy and JAX."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from comparing import assert_same
from device_samples import (
    KEYS,
    NUMBERS,
    RECORDS,
    expected,
    needs_gpu,
    needs_two_gpus,
    take_with_cupy,
    take_with_cupy_by_interface,
    take_with_jax,
    take_with_torch,
    take_with_torch_by_interface,
)

import h5slab


@needs_gpu
@pytest.mark.parametrize(
    "take",
    [
        take_with_torch,
        take_with_torch_by_interface,
        take_with_cupy,
        take_with_cupy_by_interface,
        take_with_jax,
    ],
)
def test_gpu_libraries_take_an_array_without_a_copy(file, take):
    for dtype in NUMBERS:
        for key in KEYS:
            array = file[dtype].device[key]
            values, address = take(array)
            assert_same(values, expected(dtype, key))
            assert array.size == 0 or address == array.__cuda_array_interface__["data"][0]


@needs_gpu
@pytest.mark.parametrize("take", [take_with_torch, take_with_cupy, take_with_jax])
def test_gpu_libraries_take_the_columns_of_a_query(file, take):
    hits = file["records"].where("n > 20", device=True)
    assert_same(take(hits.indices)[0], np.arange(21, 50))
    assert_same(take(hits["pair"])[0], RECORDS["pair"][21:].astype("f4"))
    merged = h5slab.merge([file["records"]] * 2, "n", device=True)
    assert_same(take(merged["n"])[0], RECORDS["n"].repeat(2))


@needs_gpu
def test_gpu_fields_batches_and_copies_to_the_host(file):
    assert_same(file["records"].device["pair"].to_numpy(), RECORDS["pair"].astype("f4"))
    batches = list(file["i4"].batches(max_bytes=400, device=True))
    assert_same(np.concatenate([it.to_numpy() for it in batches]), expected("i4", ...))


@needs_gpu
def test_gpu_reads_many_files_as_one(file):
    joined = h5slab.concatenate([file["i4"]] * 3, axis=1)
    whole = np.tile(expected("i4", ...), 3)
    assert_same(joined.device[1::10, ::2].to_numpy(), whole[1::10, ::2])
    batches = joined.batches(max_bytes=2000, device=True)
    assert_same(np.concatenate([it.to_numpy() for it in batches]), whole)


def keep_busy(torch):
    """Queues about half a second of work on the current stream."""
    torch.cuda._sleep(1_000_000_000)


@needs_gpu
def test_gpu_memory_is_not_reused_under_a_busy_stream(file):
    torch = pytest.importorskip("torch")
    result = torch.zeros(100, 3, dtype=torch.int32, device="cuda")
    torch.cuda.synchronize()
    tensor = torch.from_dlpack(file["i4"].device[:100])
    with torch.cuda.stream(torch.cuda.Stream()):  # h5slab is never told of this one.
        keep_busy(torch)
        result.copy_(tensor)
    del tensor
    later = [file["i4"].device[100:] for _ in range(4)]
    torch.cuda.synchronize()
    assert_same(result.cpu().numpy(), expected("i4", np.s_[:100]))
    assert_same(later[0].to_numpy(), expected("i4", np.s_[100:]))


@needs_gpu
@pytest.mark.parametrize("names_stream", [False, True])
def test_gpu_transfers_follow_torchs_queued_work(file, path, names_stream):
    torch = pytest.importorskip("torch")
    side = torch.cuda.Stream()
    stream = side if names_stream else None
    with torch.cuda.stream(side), h5slab.File(path, "w") as new:
        out = torch.empty(200, 3, device="cuda")
        keep_busy(torch)
        out.fill_(-1)
        file["u1"].device.read(out=out, stream=stream)
        assert_same(out.cpu().numpy(), expected("f4", ...))
        keep_busy(torch)
        out.fill_(5)
        new.create_dataset("x", (200, 3), "i2").device.write(..., out, stream=stream)
        assert (new["x"][:] == 5).all()


@needs_gpu
def test_gpu_reads_into_cupy_on_its_stream(file):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for given in (None, stream):
            out = cupy.full((20, 3), -1, "f8")
            file[">i2"].device.read(np.s_[1::10], out=out, stream=given)
            assert_same(out.get(), expected("f8", np.s_[1::10]))


@needs_gpu
def test_gpu_arrays_are_written_after_a_borrowers_work(file, path):
    torch = pytest.importorskip("torch")
    array = file["i4"].device[:]
    with torch.cuda.stream(torch.cuda.Stream()), h5slab.File(path, "w") as new:
        dataset, tensor = new.create_dataset("x", (200, 3), "i4"), torch.from_dlpack(array)
        tensor.fill_(4)  # Loads the kernel.
        keep_busy(torch)
        tensor.fill_(5)
        dataset.device[...] = array
        assert (new["x"][:] == 5).all()


@needs_gpu
def test_gpu_writes_from_jax_and_refuses_a_view_that_is_not_its_memory(path):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax, torch = pytest.importorskip("jax"), pytest.importorskip("torch")
    with h5slab.File(path, "w") as new:
        dataset = new.create_dataset("x", 3, "f4")
        dataset.device[:] = jax.numpy.arange(3.0) * 2
        assert dataset[:].tolist() == [0, 2, 4]
        negated = torch.tensor([1j], device="cuda").conj().imag
        with pytest.raises(TypeError, match="negated"):
            dataset.device[:1] = negated


@needs_gpu
def test_gpu_waits_for_borrowers_let_other_threads_run(file):
    cupy = pytest.importorskip("cupy")
    hits = file["i4"].where("x > 3", device=True)
    array, calls = file["i4"].device[:], []

    def call_late(name):
        time.sleep(0.1)
        calls.append(name)

    stream = cupy.cuda.Stream(non_blocking=True)
    stream.launch_host_func(call_late, "array")  # It needs the GIL.
    del array
    assert calls == ["array"]
    stream.launch_host_func(call_late, "hits")
    del hits
    assert calls == ["array", "hits"]


@needs_gpu
@pytest.mark.parametrize("work", ["batches", "release", "out", "to_numpy"])
def test_gpu_work_spares_torchs_graph_capture(file, work):
    torch = pytest.importorskip("torch")
    dataset, counter = file["i4"], torch.zeros((), device="cuda")
    lent = [torch.from_dlpack(dataset.device[:]), array := dataset.device[:]]
    torch.from_dlpack(array)
    out = torch.zeros(200, 3, dtype=torch.int32, device="cuda")
    call = {
        "batches": lambda: np.concatenate(
            [it.to_numpy() for it in dataset.batches(max_bytes=400, device=True)]
        ),
        "release": lent.clear,
        "out": lambda: dataset.device.read(out=out),
        "to_numpy": array.to_numpy,
    }[work]
    graph = torch.cuda.CUDAGraph()
    with ThreadPoolExecutor(1) as other_thread, torch.cuda.graph(graph):
        counter += 1
        result = other_thread.submit(call).result()
    graph.replay()
    assert counter.item() == 1
    if work != "release":
        assert_same(result.cpu().numpy() if work == "out" else result, expected("i4", ...))


@needs_gpu
def test_gpu_reads_stay_out_of_torchs_graph(file):
    torch = pytest.importorskip("torch")
    out = torch.zeros(200, 3, device="cuda")
    tensor = torch.from_dlpack(file["i4"].device[:])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out += 1
        del tensor
        with pytest.raises(OSError, match="capturing"):
            file["i4"].device.read(out=out)
    graph.replay()
    assert (out == 1).all()


@needs_two_gpus
@pytest.mark.parametrize("names_stream", [False, True])
def test_two_gpus_out_follows_the_work_on_its_own(file, names_stream):
    torch, cupy = pytest.importorskip("torch"), pytest.importorskip("cupy")
    side = torch.cuda.Stream(1)
    with torch.cuda.stream(side), cupy.cuda.Device(1), cupy.cuda.ExternalStream(side.cuda_stream):
        tensor = torch.empty(200, 3, device="cuda:1")
        for out in (tensor, cupy.from_dlpack(tensor)):
            keep_busy(torch)
            tensor.fill_(-1)
            given = torch.cuda.Stream(1) if names_stream else None
            with torch.cuda.device(0):
                file["u1"].device.read(out=out, stream=given)
            assert_same(tensor.cpu().numpy(), expected("f4", ...))


@pytest.mark.parametrize("name", ["minibatches", "sparse_rows"])
def test_the_examples_learn(source, path, name):
    pytest.importorskip("torch")
    example = source / "examples" / name / "train.py"
    printed = subprocess.run(
        [sys.executable, example, path], capture_output=True, text=True, check=True
    )
    losses = [float(line.split()[-1]) for line in printed.stdout.splitlines()]
    assert losses[-1] < losses[0] / 2
