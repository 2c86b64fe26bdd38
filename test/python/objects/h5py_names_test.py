"""h5py's smaller properties, functions and modules give what h5py's do."""

import h5py
import pytest

import h5slab


@pytest.mark.parametrize("writer", [h5slab, h5py])
@pytest.mark.parametrize("libver", ["earliest", "v108"])
def test_filters_have_h5pys_names(path, writer, libver):
    with writer.File(path, "w", libver=libver) as file:
        file["none"] = [1]
        file.create_dataset("a", (9,), "i4", compression="lzf", shuffle=True, fletcher32=True)
        file.create_dataset("b", (9,), "i4", compression="gzip", scaleoffset=0)
    with h5slab.File(path) as ours, h5py.File(path) as theirs:
        assert [it.filter_names for it in ours.values()] == [
            it.filter_names for it in theirs.values()
        ]


def test_a_filter_can_be_an_object(path):
    gzip = h5slab.filters.Gzip(level=7)
    assert dict(gzip) == dict(h5py.filters.Gzip(level=7))
    assert len({gzip, h5slab.filters.Gzip(7), h5slab.filters.Gzip()}) == 2
    with h5slab.File(path, "w") as file:
        file.create_dataset("a", (9,), "i4", compression=gzip)
        file.create_dataset("b", (9,), "i4", **gzip)
    with h5py.File(path) as file:
        assert [(it.compression, it.compression_opts) for it in file.values()] == [("gzip", 7)] * 2


def test_each_compressor_that_is_listed_needs_no_plugin():
    assert {"gzip", "shuffle", "fletcher32", "scaleoffset"} <= set(h5slab.filters.encode)
    with h5slab.File.in_memory() as file:
        for name in set(h5slab.filters.decode) - {"shuffle", "fletcher32", "scaleoffset"}:
            dataset = file.create_dataset(name, data=range(999), compression=name)
            assert not dataset.explain().uses_libhdf5


def test_views_and_completions_are_h5pys(path):
    with h5py.File(path, "w", track_order=True) as file:
        file["b"], file["c"], file["a"] = 1, h5py.SoftLink("/nowhere"), 2
        file.attrs["z"], file.attrs["y"] = 1, 2

    def observed(library):
        with library.File(path) as file:
            return (
                list(reversed(file.keys())),
                [it and it.name for it in reversed(file.values())],
                [(name, it and it.name) for name, it in reversed(file.items())],
                [file["a"] in file.values(), file in file.values()],
                [it in file.items() for it in [("c", None), ("d", None), ("a", file["a"])]],
                file._ipython_key_completions_(),
                file.attrs._ipython_key_completions_(),
                [isinstance(it, library.HLObject) for it in (file, file["a"], file.attrs)],
            )

    assert observed(h5slab) == observed(h5py)
    with h5slab.File(path) as file:
        assert list(reversed(file.attrs.keys())) == ["y", "z"]


@pytest.mark.parametrize("library", [h5slab, h5py])
def test_assigning_a_shape_resizes(path, library):
    with library.File(path, "w") as file:
        dataset = file.create_dataset("x", data=[[1, 2]], maxshape=(None, 2))
        dataset.shape = (2, 1)
        assert dataset[...].tolist() == [[1], [0]]


@pytest.mark.parametrize("library", [h5slab, h5py])
def test_any_object_describes_a_region_reference(path, library):
    with library.File(path, "w") as file:
        region = file.create_dataset("x", (6, 7), "i1").regionref[1:3, ::2]
        assert (file.regionref.shape(region), file.regionref.selection(region)) == ((6, 7), (2, 4))
        with pytest.raises(TypeError):
            file.regionref[...]


def test_the_version_of_libhdf5_is_found_only_when_it_is_asked_for(run_python):
    printed = run_python("""
        import pathlib, re, h5slab
        mapped = lambda: "libhdf5" in pathlib.Path("/proc/self/maps").read_text()
        version = h5slab.version
        print(version.version == h5slab.__version__, len(version.version_tuple), mapped())
        print(version.hdf5_version == "%d.%d.%d" % version.hdf5_version_tuple, mapped())
        print(version.hdf5_version_tuple >= (1, 10), version.hdf5_version in version.info)
    """)
    assert printed.split() == ["True", "3", "False", "True", "True", "True", "True"]
