"""`h5slab.accelerate()` gives a running process what `h5slab run` gives a program."""

import ctypes
import resource
import subprocess
import sys
import threading

import h5py
import hdf5plugin
import numpy as np
import pytest

import h5slab

FILTER = "a filter is the program's own, is disputed, or is one that h5slab or libhdf5 lacks"
LOSSLESS = {
    "gzip": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "szip": {"compression": "szip"},
    "LZF": {"compression": "lzf"},
    "bzip2": hdf5plugin.BZip2(),
    "Blosc": hdf5plugin.Blosc(),
    "Blosc2": hdf5plugin.Blosc2(),
    "LZ4": hdf5plugin.LZ4(),
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "zstd": hdf5plugin.Zstd(),
    "reversible ZFP": hdf5plugin.Zfp(reversible=True),
}
LOSSY = {"scale-offset": {"scaleoffset": 2}, "ZFP": hdf5plugin.Zfp(accuracy=0.1)}


def python(script, *arguments, before=(), **options):
    command = [*before, sys.executable, "-W", "error::RuntimeWarning", "-c", script, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stderr
    return result


def read_line(path):
    with h5py.File(path) as file:
        return file["line"][1::10]


def test_it_lasts_until_the_last_one_is_stopped(sample):
    expected = read_line(sample)
    finders = list(sys.meta_path)
    with h5slab.accelerate() as outer:
        with h5slab.accelerate() as inner:
            np.testing.assert_array_equal(read_line(sample), expected)
        inner.stop()
        np.testing.assert_array_equal(read_line(sample), expected)
        counts = h5slab._core.redirected_reads()
    np.testing.assert_array_equal(read_line(sample), expected)
    assert h5slab._core.redirected_reads() == counts
    assert (inner.reads, outer.reads, outer.writes) == ({"served": 1}, {"served": 2}, {})
    assert h5py.defs.__file__ in outer.libraries
    assert outer.obstacles == {}
    assert outer.report().startswith("h5slab: served 2 of 2 reads\n         2 in ")
    assert sys.meta_path == finders


@pytest.mark.parametrize("first", ["h5slab", "h5py", "netCDF4, h5py"])
def test_libraries_may_be_imported_before_or_after(sample, first):
    script = f"""if True:
        import sys, h5slab, {first}
        acceleration = h5slab.accelerate()
        print(acceleration.report())
        import h5py, netCDF4
        one, other = h5py.File(sys.argv[1])["line"], netCDF4.Dataset(sys.argv[1])["grid"]
        print(one[:].sum(), other[:].sum(), acceleration.reads)"""
    report, result = python(script, sample).stdout.splitlines()
    with h5py.File(sample) as file:
        assert result == f"{file['line'][:].sum()!s} {file['grid'][:].sum()} {{'served': 2}}"
    assert ("no loaded library calls" in report) == (first == "h5slab")


@pytest.mark.parametrize("flags", [["-Wl,-z,now,-z,relro"], ["-fno-plt"], ["-Wl,-z,lazy"]])
def test_a_library_of_any_linking_that_ends_in_the_call(system_libhdf5, sample, tmp_path, flags):
    flags = ["-shared", "-fPIC", *flags, "-lhdf5"]
    library = system_libhdf5.compile("cc", "tail_call.c", tmp_path / "tail.so", *flags)
    script = """if True:
        import _ctypes, ctypes, h5py, h5slab, os, sys
        library = ctypes.CDLL(sys.argv[1], handle=_ctypes.dlopen(sys.argv[1], os.RTLD_LAZY))
        values = (ctypes.c_float * 300_001)()
        with h5slab.accelerate() as acceleration:
            assert library.read_line(os.fsencode(sys.argv[2]), values) == 0
        assert list(values) == h5py.File(sys.argv[2])["line"][:].tolist()
        assert library.read_line(os.fsencode(sys.argv[2]), values) == 0
        print(acceleration.reads)"""
    assert python(script, library, sample).stdout == "{'served': 1}\n"


def test_it_may_start_and_stop_while_other_threads_read(sample):
    expected, found = read_line(sample), []
    reader = threading.Thread(target=lambda: found.extend(read_line(sample) for _ in range(30)))
    reader.start()
    while reader.is_alive():
        h5slab.accelerate().stop()
    np.testing.assert_array_equal(found, [expected] * 30)


def test_a_library_that_hides_its_libhdf5_gets_a_warning(monkeypatch):
    hiding = type(sys)("tables.hdf5extension")
    hiding.__file__ = ctypes.CDLL("libm.so.6")._name
    monkeypatch.setitem(sys.modules, hiding.__name__, hiding)
    with pytest.warns(RuntimeWarning, match="libm.so.6: it is linked with a static libhdf5"):
        acceleration = h5slab.accelerate()
    acceleration.stop()
    assert list(acceleration.obstacles) == ["libm.so.6"]
    assert "h5slab: cannot accelerate libm.so.6" in acceleration.report()


def test_under_h5slab_run_each_call_is_offered_once(build, sample):
    script = """if True:
        import h5py, h5slab, sys
        with h5slab.accelerate() as acceleration:
            h5py.File(sys.argv[1])["line"][:]
        print(acceleration.reads, acceleration.obstacles[h5py.defs.__file__])"""
    result = python(script, sample, before=[build / "bin" / "h5slab", "run", "--report"])
    assert result.stdout.startswith("{} its calls go through ")
    assert result.stderr.startswith("h5slab: served 1 of 1 read\n")


@pytest.mark.parametrize("name", LOSSLESS | LOSSY)
def test_each_filter_writes_and_reads_as_without(tmp_path, name):
    values = np.random.default_rng(1).normal(0, 9, (300, 250)).round(1).astype("f4")
    values[:128] = np.random.default_rng(2).random((128, 250))  # Some filters skip such chunks.

    def write(path):
        with h5py.File(path, "w") as file:
            file.create_dataset("x", data=values, chunks=(64, 96), **(LOSSLESS | LOSSY)[name])

    def read(path):
        with h5py.File(path) as file:
            return file["x"][:]

    write(tmp_path / "alone.h5")
    with h5slab.accelerate() as acceleration:
        write(tmp_path / "served.h5")
        found = read(tmp_path / "alone.h5")
    np.testing.assert_array_equal(found, read(tmp_path / "alone.h5"))
    np.testing.assert_array_equal(found, read(tmp_path / "served.h5"))
    is_disputed = name == "scale-offset" and (1, 14, 4) <= h5py.version.hdf5_version_tuple < (2,)
    assert acceleration.reads == {FILTER if is_disputed else "served": 1}
    assert acceleration.writes == {FILTER if name in LOSSY else "served": 1}


def test_frames_are_read_back_at_once_whether_or_not_they_skip_the_filter(tmp_path):
    frames = np.random.default_rng(1).integers(0, 256, (4, 200, 200), "u1")
    frames[::2] //= 64
    with h5slab.accelerate() as acceleration, h5py.File(tmp_path / "frames.h5", "w") as file:
        x = file.create_dataset("x", frames.shape, "u1", chunks=(1, 200, 200), **LOSSLESS["Blosc"])
        for i, frame in enumerate(frames):
            x[i] = frame
            np.testing.assert_array_equal(x[i], frame)
    assert acceleration.writes == {"served": 2, FILTER: 2}


def test_a_virtual_dataset_with_and_without_a_missing_source(tmp_path):
    values = np.random.default_rng(1).integers(0, 99, (3, 300_000), "i4")
    layout = h5py.VirtualLayout(values.shape, values.dtype)
    for i, row in enumerate(values):
        with h5py.File(tmp_path / f"{i}.h5", "w") as file:
            layout[i] = h5py.VirtualSource(file.create_dataset("x", data=row, compression="gzip"))
    with h5py.File(tmp_path / "top.h5", "w") as file:
        file.create_virtual_dataset("x", layout, fillvalue=-1)
    (tmp_path / "2.h5").unlink()
    values[2] = -1
    with h5slab.accelerate() as acceleration, h5py.File(tmp_path / "top.h5") as file:
        np.testing.assert_array_equal(file["x"][:2, 1:], values[:2, 1:])
        assert acceleration.reads == {"served": 1}
        np.testing.assert_array_equal(file["x"][:], values)


def test_a_write_that_the_disk_refuses_raises_libhdf5s_error(tmp_path):
    script = """if True:
        import h5py, h5slab, numpy, os, sys
        acceleration = h5slab.accelerate() if sys.argv[2] == "served" else None
        file = h5py.File(sys.argv[1], "w", rdcc_nbytes=0)
        x = file.create_dataset("x", (10**6,), "f8", chunks=(10**4,), compression="gzip")
        try:
            x[:] = numpy.random.default_rng(1).random(10**6)
        except OSError as error:
            print(error.errno, str(error).partition("time =")[0], flush=True)
        assert not acceleration or "a failure in h5slab" in acceleration.report()
        os._exit(0)"""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    alone, served = (
        python(script, tmp_path / "full.h5", way, preexec_fn=limit).stdout
        for way in ("alone", "served")
    )
    assert "write" in alone
    assert served == alone
