"""Includes point one way."""

import re

# Each may include those before it.
LAYERS = "base io select simd types codec format file read device values write cuda query ops".split()
LAYERS += "libhdf5 dropin capi preload".split()


def includes(folder):
    for path in folder.rglob("*"):
        if path.suffix in (".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"):
            for name in re.findall(r'^#include ["<](.+?)[">]', path.read_text(), re.MULTILINE):
                yield path, name


def layer_of(name):
    folder = name.split("/")[0]
    return LAYERS.index(folder) if "/" in name and folder in LAYERS else -1


def test_a_layer_includes_only_those_below_it(source):
    found = list(includes(source / "src"))
    assert len(found) > 100
    for path, name in found:
        own = LAYERS.index(path.relative_to(source / "src").parts[0])
        assert layer_of(name) <= own, f"{path} includes {name}"


def test_libhdf5_and_cuda_stay_in_their_folders(source):
    for path, name in includes(source / "src"):
        folder = path.relative_to(source / "src").parts[0]
        if re.match(r"hdf5\.h|H5\w+\.h", name):
            assert folder == "libhdf5", f"{path} includes {name}"
        if re.match(r"cuda\w*\.h", name):
            assert folder == "cuda", f"{path} includes {name}"


def test_users_of_the_library_see_only_its_public_headers(source):
    for folder in ("include", "tools", "python", "examples"):
        for path, name in includes(source / folder):
            assert layer_of(name) < 0, f"{path} includes {name}"
