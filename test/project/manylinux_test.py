"""A wheel of `./dev wheel` needs nothing of the system, and takes nothing from where it was built.

It must be installed for this Python, and H5SLAB_BUILD must name the package's folder.
"""

import importlib.metadata
import importlib.util
import itertools
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

OF_EVERY_SYSTEM = re.compile(r"ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt)\.so\.\d")

# Each is h5py's name for a filter, or else hdf5plugin's with its arguments.
FILTERS = [
    *[(name, None) for name in ("gzip", "lzf", "szip")],
    *[(name, {}) for name in ("Bitshuffle", "BZip2", "LZ4", "Zstd")],
    *[("Blosc", {"cname": it}) for it in ("blosclz", "lz4hc", "snappy", "zlib", "zstd")],
    *[("Blosc2", {"cname": it}) for it in ("blosclz", "lz4", "zlib", "zstd")],
    ("Zfp", {"reversible": True}),
]

SIDE_BY_SIDE = """
import numpy as np
values = np.arange(1 << 20, dtype="f4")
for library in (h5slab, h5py):
    with library.File(library.__name__, "w") as f:
        f.create_dataset("x", data=values, compression="gzip")
for library, name in ((h5slab, "h5py"), (h5py, "h5slab")):
    with library.File(name) as f:
        assert torch.equal(torch.from_numpy(f["x"][1::10]), torch.from_numpy(values)[1::10])
        try:
            f.create_group("x")
        except ValueError:
            print("refused")
if torch.cuda.is_available():
    on_gpu = torch.from_dlpack(h5slab.File("h5py")["x"].device[1::10])
    assert torch.equal(on_gpu, torch.from_numpy(values).cuda()[1::10])
"""


@pytest.fixture(autouse=True)
def package(build):
    if not (build / "lib/h5slab/libhdf5-h5slab.so").exists() or not (build / "py.typed").exists():
        pytest.skip("it tests an installed manylinux wheel; see `.ci/run wheel`")
    return build


@pytest.fixture
def binaries(package):
    found = [package / "bin/h5slab", *package.rglob("*.so")]
    assert len(found) == 9
    return found


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def libraries_after(code, folder):
    report = "print(*{line.split()[-1] for line in open('/proc/self/maps') if '.so' in line})"
    loaded = output_of(sys.executable, "-c", f"import h5slab\n{code}\n{report}", cwd=folder)
    return {Path(it).name for it in loaded.split()}


def test_it_needs_only_glibc_2_28(binaries):
    for binary in binaries:
        needs = output_of("readelf", "--dynamic", "--version-info", "--wide", binary)
        for name in re.findall(r"\(NEEDED\).*\[(.*)\]", needs):
            assert OF_EVERY_SYSTEM.fullmatch(name) or name in {it.name for it in binaries}
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 28
        for folder in ":".join(re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", needs)).split(":"):
            assert folder == "" or folder.startswith("$ORIGIN"), binary


def test_it_names_no_folder_of_its_build(binaries):
    for binary in binaries:
        assert f"wheel/{platform.machine()}/".encode() not in binary.read_bytes(), binary


def test_it_exports_nothing_that_it_has_linked_in(binaries):
    for binary in binaries:
        symbols = output_of("nm", "--dynamic", "--defined-only", binary)
        assert not re.search(r" (SSL_|EVP_|ZSTD_|LZ4_|blosc|cuda|__cxa_throw)", symbols), binary


def test_it_has_the_licences():
    files = importlib.metadata.files("h5slab")
    licensed = {it.parts[2] for it in files if it.parts[1:2] == ("licenses",)}
    assert licensed >= set(
        """
        LICENSE bzip2 c-blosc c-blosc2 cccl cli11 cuda-runtime curl fmtlib hdf5 highway libaec
        libdeflate liblzf libpng1.6 libzstd lz4 nanobind nlohmann-json3 nvtx openssl snappy zfp zlib
        """.split()
    )


@pytest.mark.parametrize(("name", "arguments"), FILTERS, ids=str)
def test_it_decodes_each_filter_without_a_plugin(read, tmp_path, name, arguments):
    chosen = {"compression": name}
    if arguments is not None:
        chosen = getattr(pytest.importorskip("hdf5plugin"), name)(**arguments)
    values = np.arange(50_000, dtype="f4") % 100
    with h5py.File(tmp_path / "file.h5", "w") as file:
        stored = file.create_dataset("x", data=values, chunks=(10_000,), **chosen)
        assert stored.id.get_storage_size() < values.nbytes
    found = read(tmp_path / "file.h5", "x", env=os.environ | {"HDF5_PLUGIN_PRELOAD": "::"})
    np.testing.assert_array_equal(found, values)


def test_libhdf5_and_libcurl_wait_until_they_are_needed(tmp_path, server):
    usual = libraries_after("", tmp_path)
    write = "h5slab.File('file.h5', 'w')['x'] = 1; assert h5slab.version.hdf5_version_tuple[0] > 1"
    for_writing = libraries_after(write, tmp_path) - usual
    assert {it for it in for_writing if not it.startswith("hdf5-")} == {
        "libhdf5-h5slab.so",
        "libhdf5-needs-h5slab.so",
    }
    assert libraries_after("h5slab.File('file.h5')['x'][()]", tmp_path) == usual
    remote = f"h5slab.File({server.url('file.h5')!r})['x'][()]"
    assert libraries_after(remote, tmp_path) - usual == {"libcurl-h5slab.so"}


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["h5slab", "h5py", "torch"])), ids=str
)
def test_it_works_beside_h5py_and_pytorch(tmp_path, order):
    if importlib.util.find_spec("torch") is None:
        pytest.skip("PyTorch is not installed")
    code = f"import {', '.join(order)}{SIDE_BY_SIDE}"
    assert output_of(sys.executable, "-c", code, cwd=tmp_path) == "refused\nrefused\n"
