"""Programs give under `h5slab run` what they give alone, and their large reads are served."""

import os
import shutil
import subprocess
import sys

import h5py
import hdf5plugin
import numpy as np
import pytest

SMALL = "libhdf5 is as fast for so little"
TYPE = "the type or its conversion is libhdf5's alone"
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
LINKING = {
    "shared": ["-lhdf5"],
    # With what the static libhdf5 of Debian and Ubuntu needs.
    "static": ["-l:libhdf5.a", "-lcrypto", "-lcurl", "-lsz", "-lz", "-lm"],
}


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-fno-pie"], ["-fno-plt", "-Wl,-z,now"]])
def test_a_c_program(libhdf5, unchanged, sample, tmp_path, flags):
    program = libhdf5.compile("cc", "strided.c", tmp_path / "program", *flags, "-lhdf5")
    assert unchanged(program, sample) == {"served": 1, SMALL: 1}


def test_a_fortran_program(libhdf5, unchanged, sample, tmp_path):
    if shutil.which(libhdf5.tool("gfortran")) is None:
        pytest.skip("there is no gfortran")
    libraries = ["-lhdf5_fortran", "-lhdf5"]
    program = libhdf5.compile("gfortran", "strided.f90", tmp_path / "program", *libraries)
    assert unchanged(program, sample) == {"served": 1}


def test_h5dump(libhdf5, unchanged, sample):
    report = unchanged(libhdf5.tool("h5dump"), "-d", "grid", "-d", "words", sample)
    assert report == {"served": 1, TYPE: 1}


def test_h5py(libhdf5, unchanged, programs, sample):
    report = unchanged(libhdf5.python, programs / "with_h5py.py", sample)
    assert report == {"served": 8, SMALL: 1, TYPE: 2}


def test_netcdf4(libhdf5, unchanged, programs, sample):
    assert unchanged(libhdf5.python, programs / "with_netcdf4.py", sample) == {"served": 3}


def is_quick_to_dump(path):
    def is_huge(_, found):
        return (isinstance(found, h5py.Dataset) and (found.size or 0) > 10**6) or None

    try:
        with h5py.File(path) as file:
            return path.stat().st_size < 200_000 and not file.visititems(is_huge)
    except (OSError, KeyError, RuntimeError):
        return False


def test_h5dump_on_files_of_other_programs(libhdf5, unchanged, corpus):
    files = sorted(path for path in corpus.rglob("*") if path.is_file())
    # Where libhdf5 leaves the buffer alone, h5dump prints what malloc gave it.
    same_malloc = {"GLIBC_TUNABLES": "glibc.malloc.perturb=1:glibc.malloc.tcache_count=0"}
    environment = os.environ | same_malloc | {"H5SLAB_SERVE_SMALL": "1"}
    served = 0
    for path in filter(is_quick_to_dump, files[:: 1 if "H5SLAB_TEST_FULL" in os.environ else 20]):
        # In binary, to which no pointer is printed.
        dump = [libhdf5.tool("h5dump"), "-A", "0", "-b", "NATIVE", "-o", "/dev/stdout", path]
        if subprocess.run(dump, capture_output=True, check=False, env=environment).returncode < 0:
            continue  # h5dump 1.10 crashes on its own.
        served += unchanged(*dump, expect=None, env=environment).get("served", 0)
    assert served > 10


@pytest.mark.parametrize("order", ["h5py, netCDF4", "netCDF4, h5py"])
def test_two_copies_of_libhdf5_with_the_same_identifiers(unchanged, sample, order):
    script = f"""if True:
        import re, sys, {order}
        copies = set(re.findall(r"/\\S*libhdf5[-.]\\S*", open("/proc/self/maps").read()))
        one, other = h5py.File(sys.argv[1])["line"], netCDF4.Dataset(sys.argv[1])
        for _ in range(2):
            print(one[:].sum(), other["grid"][:].sum())
        sys.exit(len(copies))"""
    assert unchanged(sys.executable, "-c", script, sample, expect=2) == {"served": 4}


def test_a_call_that_does_not_show_its_caller(system_libhdf5, unchanged, sample, tmp_path):
    shared = ["-shared", "-fPIC", "-lhdf5"]
    library = system_libhdf5.compile("cc", "tail_call.c", tmp_path / "tail.so", *shared)
    script = """if True:
        import ctypes, os, sys
        values = (ctypes.c_float * 300_001)()
        for _ in range(2):
            print(ctypes.CDLL(sys.argv[1]).read_line(os.fsencode(sys.argv[2]), values), sum(values))
            import h5py"""
    assert unchanged(sys.executable, "-c", script, library, sample) == {"served": 2}


def test_the_report_sums_forked_workers_and_outlasts_a_kill(unchanged, sample):
    script = """if True:
        import h5py, os, sys
        line = h5py.File(sys.argv[1])["line"]
        for _ in range(3):
            print(line[::2].sum(), flush=True)
            if os.fork() != 0:
                os.wait()
                break
        os.kill(os.getpid(), 9)"""
    assert unchanged(sys.executable, "-c", script, sample, expect=-9) == {"served": 3}


def test_h5slab_itself_when_it_falls_back_to_libhdf5(unchanged, build, tmp_path, monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", hdf5plugin.PLUGIN_PATH)
    with h5py.File(tmp_path / "plugin.h5", "w") as file:
        file.create_dataset("x", data=np.arange(9999.0), **hdf5plugin.SZ3(absolute=0.1))
    report = unchanged(build / "bin" / "h5slab", "read", tmp_path / "plugin.h5", "x")
    assert report
    assert "served" not in report


def test_a_program_reads_what_it_has_just_written(unchanged, tmp_path):
    script = """if True:
        import h5py, numpy, sys
        for step in (1, 2):
            with h5py.File(sys.argv[1], "w") as file:
                file.create_dataset("x", data=numpy.arange(99999) * step, compression="gzip")
                print(file["x"][:].sum())
            with h5py.File(sys.argv[1]) as file:
                print(file["x"][:].sum())"""
    report = unchanged(sys.executable, "-c", script, tmp_path / "new.h5")
    assert report == {
        "served": 2,
        "the file is open for writing, or may change": 2,
        "write served": 2,
    }


def test_a_program_that_registers_a_conversion(libhdf5, unchanged, sample, tmp_path):
    program = libhdf5.compile("cc", "own_conversion.c", tmp_path / "program", "-lhdf5")
    assert unchanged(program, sample) == {"served": 1, TYPE: 1}


@pytest.mark.parametrize("linking", LINKING)
@pytest.mark.parametrize("flags", [[], ["-no-pie", "-fno-pie"]])
def test_the_drop_in_call_in_a_program_that_registers_a_conversion(
    system_libhdf5, drop_in_flags, sample, tmp_path, linking, flags
):
    flags = [*STRICT, *flags, *drop_in_flags, *LINKING[linking]]
    program = system_libhdf5.compile("cc", "own_conversion.c", tmp_path / "program", *flags)
    result = subprocess.run([program, sample], capture_output=True, text=True, check=True)
    with h5py.File(sample) as file:
        total = file["grid"][:].sum()
    assert (result.stdout, result.stderr) == (f"{total}\n{-total}\n", f"served\n{TYPE}\n")


def test_several_datasets_in_one_call(newest_libhdf5, unchanged, drop_in_flags, sample, tmp_path):
    other = shutil.copy(sample, tmp_path)
    parallel = ["-Wl,--no-as-needed,--allow-shlib-undefined", "-lmpi"]
    flags = ["-lhdf5", *(parallel if newest_libhdf5.prefix else [])]
    program = newest_libhdf5.compile("cc", "multi.c", tmp_path / "program", *flags)
    wrong = "a wrong argument, or a failure in h5slab"
    assert unchanged(program, sample, other) == {"served": 2, SMALL: 2, wrong: 2}
    flags = [*drop_in_flags, *flags]
    drop_in = newest_libhdf5.compile("cc", "multi.c", tmp_path / "drop-in", *flags)
    outputs = {subprocess.check_output([each, sample, other]) for each in (program, drop_in)}
    assert len(outputs) == 1


def test_the_filters_that_h5py_and_hdf5plugin_register_are_served(unchanged, tmp_path):
    plugins = [hdf5plugin.Zstd(), hdf5plugin.LZ4(), hdf5plugin.Blosc(), hdf5plugin.Bitshuffle()]
    with h5py.File(tmp_path / "filters.h5", "w") as file:
        for number, compression in enumerate(["lzf", *plugins]):
            file.create_dataset(str(number), data=np.arange(99999), compression=compression)
    script = """if True:
        import h5py, hdf5plugin, sys
        print([x[::2].sum() for x in h5py.File(sys.argv[1]).values()])"""
    assert unchanged(sys.executable, "-c", script, tmp_path / "filters.h5") == {"served": 5}


def test_a_program_keeps_its_lease(unchanged, sample, tmp_path):
    script = """if True:
        import fcntl, h5py, sys
        file = h5py.File(sys.argv[1])
        try:
            fcntl.fcntl(file.id.get_vfd_handle(), fcntl.F_SETLEASE, fcntl.F_WRLCK)
        except OSError:
            sys.exit()
        print(file["line"][::2].sum())
        assert fcntl.fcntl(file.id.get_vfd_handle(), fcntl.F_GETLEASE) == fcntl.F_WRLCK"""
    report = unchanged(sys.executable, "-c", script, shutil.copy(sample, tmp_path))
    if not report:
        pytest.skip("this file system has no leases")
    assert report == {"served": 1}


@pytest.mark.parametrize("linking", LINKING)
def test_the_drop_in_call(system_libhdf5, h5slab, drop_in_flags, sample, tmp_path, linking):
    flags = [*STRICT, *drop_in_flags, *LINKING[linking]]
    program = system_libhdf5.compile("cc", "strided.c", tmp_path / "program", *flags)
    result = subprocess.run([program, sample], capture_output=True, check=True)
    with h5py.File(sample) as file:
        line = file["line"].astype("f8")
        assert result.stdout == line[1::3].tobytes() + line[5].tobytes()
    assert result.stderr.decode() == f"served\n{SMALL}\n"
    report = h5slab("run", "--report", program, sample, errors="replace").stderr
    assert ("no call to H5Dread or H5Dwrite was seen" in report) == (linking == "static")
