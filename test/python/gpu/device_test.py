"""Device arrays. Where there is no GPU, host memory stands in for the device's."""

import ctypes
import gc
import itertools
import sys
import types
import weakref

import h5py
import numpy as np
import pytest
from comparing import assert_same
from device_samples import (
    EVENTS,
    KEYS,
    NUMBERS,
    RECORDS,
    expected,
    needs_gpu,
    take_with_jax,
    take_with_torch,
)

import h5slab
from h5slab import _core


class HostHandle:
    """A dataset's handle whose device is the host. It notes the streams that it is given."""

    def __init__(self, handle):
        self.handle = handle
        self.streams = []

    def __getattr__(self, name):
        return getattr(self.handle, name)

    def held(self):
        return self

    def read_values(self, type_, space, device, threads):
        return self.handle.read_values(type_, space, None, threads)

    def read_device(self, type_, space, address, nbytes, stream, threads):
        self.streams.append(stream)
        self.handle.read(
            type_, space, (ctypes.c_char * nbytes).from_address(address), None, threads
        )

    def write_device(self, type_, space, address, nbytes, stream, threads):
        self.streams.append(stream)
        self.handle.write(type_, space, (ctypes.c_char * nbytes).from_address(address), threads)


class Foreign:
    """A NumPy array that passes for a CUDA one."""

    def __init__(self, array, **entries):
        self.array = array
        self.__cuda_array_interface__ = array.__array_interface__ | entries


class ForeignWithDlpack(Foreign):
    def __dlpack__(self, stream):
        self.consumers_stream = stream


@pytest.fixture
def waits(monkeypatch):
    """The calls that would have waited for the GPU."""
    calls = []
    monkeypatch.setattr(_core, "current_device", lambda: 0)
    monkeypatch.setattr(_core, "synchronize", calls.append)
    return calls


def on_host(dataset):
    dataset._stored.handle = HostHandle(dataset._stored.handle)
    return dataset


@pytest.mark.parametrize("dtype", NUMBERS)
def test_both_protocols_describe_the_same_memory(file, waits, dtype):
    for key in KEYS:
        array = on_host(file[dtype]).device[key]
        taken = np.from_dlpack(array)
        assert_same(taken, expected(dtype, key))
        assert_same(array.to_numpy(), taken)
        interface = array.__cuda_array_interface__
        own = taken.__array_interface__
        assert interface == {key: own[key] for key in ("shape", "typestr", "strides")} | {
            "data": (own["data"][0] if taken.size else 0, False),
            "stream": None,
            "version": 3,
        }


def test_fields_conversions_and_batches(file, waits):
    records = on_host(file["records"])
    assert_same(np.from_dlpack(records.device["pair", ::2]), RECORDS["pair"][::2].astype("f4"))
    assert_same(np.from_dlpack(records.fields("n").device[:]), RECORDS["n"])
    numbers = on_host(file["u1"])
    assert_same(np.from_dlpack(numbers.astype("f4").device[:]), expected("f4", ...))
    batches = [np.from_dlpack(it) for it in numbers.batches(np.s_[::2], max_bytes=60, device=True)]
    assert len(batches) > 4
    assert_same(np.concatenate(batches), expected("u1", np.s_[::2]))
    for name in ("records", "words"):
        with pytest.raises(TypeError, match="plain numbers"):
            file[name].device[:]


def test_memory_is_released_after_its_last_borrower(file, waits):
    array = on_host(file["i4"]).device[:]
    alive = weakref.ref(array)
    borrower, unused = np.from_dlpack(array), array.__dlpack__(stream=5)
    del array, unused
    gc.collect()
    assert alive() is not None
    assert_same(borrower, expected("i4", ...))
    del borrower
    assert alive() is None


def test_dlpack_negotiates(file, waits):
    array = on_host(file["i4"]).device[:]
    assert '"dltensor"' in repr(array.__dlpack__())
    assert '"dltensor_versioned"' in repr(array.__dlpack__(max_version=(1, 0)))
    assert not np.shares_memory(np.from_dlpack(array, copy=True), np.from_dlpack(array))
    with pytest.raises(BufferError):
        array.__dlpack__(dl_device=(2, 1))


def test_another_librarys_array_is_used_on_the_right_stream(file, waits):
    dataset = on_host(file[">i2"])
    torch_stream = types.SimpleNamespace(cuda_stream=7)
    core_stream = types.SimpleNamespace(__cuda_stream__=lambda: (0, 8))
    cupy_stream = types.SimpleNamespace(ptr=0)
    for own, given, used in [
        (None, None, 1),
        (9, None, 9),
        (None, torch_stream, 7),
        (9, core_stream, 8),
        (9, cupy_stream, 1),
    ]:
        out = ForeignWithDlpack(np.zeros((20, 3), "f4"), stream=own)
        assert dataset.device.read(np.s_[1::10], out=out, stream=given) is out
        assert_same(out.array, expected("f4", np.s_[1::10]))
        assert dataset._stored.handle.streams.pop() == (0 if used == 1 else used)
        assert getattr(out, "consumers_stream", own) == used


class Tensor(Foreign):
    """On GPU 1, with PyTorch's rule for DLPack."""

    device = types.SimpleNamespace(index=1)

    def is_conj(self):
        return False

    is_neg = is_conj

    def __dlpack__(self, stream):
        raise BufferError("the tensor is not on the current GPU")


class CupyArray(ForeignWithDlpack):
    device = types.SimpleNamespace(id=1)


class OtherArray(ForeignWithDlpack):
    def __dlpack_device__(self):
        return 2, 1


class JaxArray(Foreign):
    def block_until_ready(self):
        self.array[...] = 4


@pytest.fixture
def libraries(monkeypatch):
    """GPU 0 is current in all of them, and the current stream of GPU k is 10 + k."""
    torch = types.SimpleNamespace(current_device=lambda: 0, current_stream=lambda gpu: 10 + gpu)
    cupy = types.SimpleNamespace(get_device_id=lambda: 0, get_current_stream=lambda gpu: 10 + gpu)
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(Tensor=Tensor, cuda=torch))
    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=CupyArray, cuda=cupy))
    monkeypatch.setitem(sys.modules, "jax", types.SimpleNamespace(Array=JaxArray))


@pytest.mark.parametrize(
    ("kind", "named", "given", "used", "waited_for"),
    [
        (Tensor, None, None, 11, []),
        (Tensor, None, 11, 11, []),
        (Tensor, None, 7, 7, [1]),
        (CupyArray, 10, None, 11, []),
        (CupyArray, 10, 7, 7, [1]),
        (OtherArray, 10, None, 0, [1]),
        (OtherArray, None, 7, 7, [1]),
    ],
)
def test_an_array_on_a_gpu_that_is_not_current_is_used_after_the_work_there(
    file, waits, libraries, kind, named, given, used, waited_for
):
    dataset = on_host(file["i4"])
    out = dataset.device.read(out=kind(np.zeros((200, 3), "i4"), stream=named), stream=given)
    assert_same(out.array, expected("i4", ...))
    assert (dataset._stored.handle.streams, waits) == ([used], waited_for)
    assert not hasattr(out, "consumers_stream")


def test_a_source_is_written_once_its_values_are_there(file, path, waits, libraries):
    with h5slab.File(path, "w") as ours:
        dataset = on_host(ours.create_dataset("x", 3, "i4"))
        dataset.device[:] = JaxArray(np.zeros(3))
        assert ours["x"][:].tolist() == [4, 4, 4]

        array = on_host(file["i4"]).device[1]
        dataset.device[:] = array
        assert waits == []
        np.from_dlpack(array)
        dataset.device[:] = array
        assert waits == [array.device]


def test_an_unfit_array_is_refused(file, waits):
    read_only = np.broadcast_to(np.zeros((2, 3)), (2, 3))
    for out, cause in [
        (np.zeros((2, 3)), "on a GPU"),
        (Foreign(np.zeros((3, 2))), "shape"),
        (Foreign(np.zeros((3, 2)).T), "contiguous"),
        (Foreign(read_only), "read-only"),
        (Foreign(np.zeros((2, 3), "S1")), "numbers"),
        (
            types.SimpleNamespace(dtype="torch.bfloat16", **vars(Foreign(np.zeros((2, 3), "f2")))),
            "bfloat16",
        ),
    ]:
        with pytest.raises(TypeError, match=cause):
            file["i4"].device.read(np.s_[:2], out=out)
    with pytest.raises(ValueError, match="stream 9"):
        file["i4"].device.read(np.s_[:2], out=Foreign(np.zeros((2, 3)), stream=9), stream=8)


def test_writing(path):
    with h5slab.File(path, "w") as ours:
        dataset = on_host(ours.create_dataset("x", 6, "i2"))
        dataset.device[::-2] = Foreign(np.array([1.0, 2, 3]))
        assert ours["x"][:].tolist() == [0, 3, 0, 2, 0, 1]


@pytest.mark.skipif(h5slab.device_count() > 0, reason="there is a GPU")
def test_without_a_gpu_the_error_says_so(file):
    for use in (
        lambda d: d.device[:],
        lambda d: d.device.read(device=0),
        lambda d: d.batches(device=True),
        lambda d: d.where("x > 1", device=True),
        lambda d: d.where("x > 1", device=0),
        lambda d: h5slab.merge([d.file["records"]], "n", device=0),
    ):
        with pytest.raises(RuntimeError, match="no device"):
            use(file["i4"])


@pytest.fixture(params=["stand_in", pytest.param("gpu", marks=needs_gpu)])
def device(request, monkeypatch):
    """The number that the arrays of a query with `device=True` have."""
    if request.param == "gpu":
        return 0
    request.getfixturevalue("waits")
    find_all, merge = _core.Scan.find_all, _core.merge
    monkeypatch.setattr(_core.Scan, "find_all", lambda *given: find_all(*given[:-1], None))
    monkeypatch.setattr(_core, "merge", lambda *given: merge(*given[:-1], None))
    return -1


def assert_on(device, array, values):
    assert array.device == device
    assert_same(array.to_numpy(), values.astype(values.dtype.newbyteorder("=")))


def test_where_on_an_array(file, device):
    for dtype, least in itertools.product(NUMBERS[:-1], (0, 240, 999)):
        values = expected(dtype, ...)
        mask = (values > least) & (np.arange(200) % 2 == 0)[:, None]
        hits = file[dtype].where(f"x > {least}", np.s_[::2], device=True)
        assert_on(device, hits.indices, np.flatnonzero(mask))
        assert_on(device, hits.values, values[mask])
        assert np.array_equal(hits.coordinates, np.nonzero(mask))


@pytest.mark.parametrize("least", [20, 999])
def test_where_on_a_table(file, device, least):
    wanted = EVENTS[EVENTS["n"] > least]
    hits = file["events"].where(f"n > {least}", device=True)
    for name in ("n", "good", "z"):
        assert_on(device, hits[name], wanted[name])
    assert (hits["name"].tolist(), hits["at"].tolist()) == (
        wanted["name"].tolist(),
        wanted["at"].tolist(),
    )
    with pytest.raises(TypeError, match="no records"):
        _ = hits.values
    for table, name in [("records", "pair"), ("columns", "n")]:
        hits = file[table].where(f"n > {least}", columns=name, device=True)
        assert_on(device, hits[name], RECORDS[name][least + 1 :])


@pytest.mark.parametrize("names", [("records", "columns"), ("events", "columns", "records")])
def test_merge(file, device, names):
    tables = [file[name] for name in names]
    merged, on_the_host = h5slab.merge(tables, "n", device=True), h5slab.merge(tables, "n")
    assert merged.columns == on_the_host.columns
    for name in merged.columns:
        assert_same(merged.valid(name), on_the_host.valid(name))
        if name in ("z", "name", "at"):
            assert_same(merged[name], on_the_host[name])
        else:
            assert_on(device, merged[name], on_the_host[name])
    assert merged.valid("only").sum() == 50


def test_a_merge_widens_bfloat16_on_the_host(path, device):
    bfloat16 = h5py.h5t.IEEE_F32LE.copy()
    bfloat16.set_fields(15, 7, 8, 0, 7)
    bfloat16.set_precision(16)
    bfloat16.set_size(2)
    with h5py.File(path, "w") as theirs:
        h5py.h5d.create(theirs.id, b"x", bfloat16, h5py.h5s.create_simple((2,)))
        theirs["x"][:] = values = np.array([-1.5, 3], "f4")
    with h5slab.File(path) as ours:
        for on_gpu in (False, True):
            assert_same(h5slab.merge([ours["x"]], "x", device=on_gpu).values, values)


def test_a_query_checks_its_arguments_before_it_needs_a_gpu(file):
    with pytest.raises(ValueError, match="`index` cannot go with `device`"):
        file["i4"].where("x > 1", index=True, device=0)
    with pytest.raises(TypeError, match="GPU's number"):
        h5slab.merge([file["records"]], "n", device="cuda")


@pytest.mark.parametrize("take", [take_with_torch, take_with_jax])
def test_libraries_take_the_stand_in(file, waits, take):
    for dtype, key in itertools.product(NUMBERS, KEYS):
        assert_same(take(on_host(file[dtype]).device[key])[0], expected(dtype, key))
