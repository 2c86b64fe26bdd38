"""Virtual datasets that h5slab creates, as h5py reads them."""

import h5py
import numpy as np
import pytest

import h5slab

GRID = np.arange(1, 61, dtype="i4").reshape(6, 10)


@pytest.fixture(autouse=True)
def _among_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(["0.h5", "1.h5", "2.h5", "50%.h5"]):
        with h5py.File(name, "w") as file:
            file.create_dataset("x", data=GRID + 100 * number, maxshape=(None, 10))
            file["one"] = number + 1


def create(library, fill_layout, *arguments, **options):
    with library.File(f"{library.__name__}.h5", "w") as file:
        file["own"] = -GRID
        with file.build_virtual_dataset("in/v", *arguments, **options) as layout:
            fill_layout(library, layout)


def as_both_create_it(fill_layout, *arguments, **options):
    """Returns the values, after requiring that both libraries read them from both files."""
    found = []
    for writer in (h5py, h5slab):
        create(writer, fill_layout, *arguments, **options)
        for reader in (h5py, h5slab):
            with reader.File(f"{writer.__name__}.h5") as file:
                dataset = file["in/v"]
                names = [(it.file_name, it.dset_name) for it in dataset.virtual_sources()]
                found.append((dataset[...].tolist(), dataset.dtype, dataset.maxshape, names))
    assert found[1:] == found[:-1]
    return np.array(found[0][0])


def random_index(rng, length, count, may_be_list):
    if may_be_list and rng.random() < 0.3:
        return sorted(rng.choice(length, count, replace=False).tolist())
    step = int(rng.integers(1, (length - 1) // max(count - 1, 1) + 1))
    start = int(rng.integers(length - (count - 1) * step))
    return slice(start, start + (count - 1) * step + 1, step)


@pytest.mark.parametrize("seed", range(12))
def test_random_layouts_are_those_of_h5py(seed):
    def fill_layout(library, layout):
        rng = np.random.default_rng(seed)
        for _ in range(5):
            rows, columns = rng.integers(1, 6, 2).tolist()
            source = library.VirtualSource(f"{rng.integers(3)}.h5", "x", GRID.shape)
            part = random_index(rng, 6, rows, True), random_index(rng, 10, columns, False)
            place = random_index(rng, 8, rows, False), random_index(rng, 9, columns, True)
            layout[place[0], int(rng.integers(-2, 2)), place[1]] = source[part]

    assert as_both_create_it(fill_layout, (8, 2, 9), ">f8", fillvalue=-1).max() > 0
    with h5py.File("h5py.h5") as theirs, h5slab.File("h5slab.h5") as ours:
        mappings = zip(
            theirs["in/v"].virtual_sources(), ours["in/v"].virtual_sources(), strict=True
        )
        for expected, found in mappings:
            for side in (0, 3):
                for method in ("get_select_bounds", "get_select_npoints"):
                    assert getattr(found[side], method)() == getattr(expected[side], method)()


def test_whole_sources_scalars_and_the_own_file():
    def fill_layout(library, layout):
        layout[0] = library.VirtualSource("1.h5", "x", (6, 10))
        layout[1, ...] = library.VirtualSource(f"{library.__name__}.h5", "own", (6, 10))
        layout[2, :2] = library.VirtualSource(".", "own", (6, 10))[4:]
        layout[2, -1, -1] = library.VirtualSource("50%%.h5", "one", ())

    values = as_both_create_it(fill_layout, (3, 6, 10), "i2")
    assert (values[1] == -GRID).all()
    assert values[2, -1, -1] == 4


def test_unlimited_slices_follow_their_sources():
    def fill_layout(library, layout):
        for number in range(2):
            source = library.VirtualSource(f"{number}.h5", "x", (1, 10), maxshape=(None, 10))
            layout[number : library.UNLIMITED : 2, ...] = source[: library.UNLIMITED]

    assert as_both_create_it(fill_layout, (2, 10), "i4", (None, 10)).shape == (12, 10)
    with h5slab.File("h5slab.h5") as file:
        regular = file["in/v"].virtual_sources()[1].vspace.get_regular_hyperslab()
    assert regular == ((1, 0), (2, 1), (h5py.UNLIMITED, 1), (1, 10))


def test_an_unlimited_slice_may_start_in_an_empty_layout():
    def fill_layout(library, layout):
        layout[: h5slab.UNLIMITED] = h5slab.VirtualSource("0.h5", "x", (0, 10))[: h5slab.UNLIMITED]

    create(h5slab, fill_layout, (0, 10), "i4", (None, 10))
    with h5py.File("h5slab.h5") as file:
        assert (file["in/v"][...] == GRID).all()


def test_each_block_has_a_numbered_source():
    def fill_layout(library, layout):
        layout[: library.UNLIMITED] = library.VirtualSource("%b.h5", "x", (6, 10))

    assert as_both_create_it(fill_layout, (1, 6, 10), "i4", (None, 6, 10)).shape == (3, 6, 10)


@pytest.mark.parametrize("library", [h5py, h5slab])
def test_a_dataset_as_a_source_keeps_its_percent_sign(library):
    layout = h5slab.VirtualLayout(10, "i4")
    with library.File("50%.h5") as file:
        source = h5slab.VirtualSource(file["x"])
        with pytest.raises(TypeError):
            h5slab.VirtualSource(file["x"], "x")
    assert (source.path, source.name, source[2].shape) == ("50%.h5", "/x", (10,))
    assert source.maxshape == (h5py.UNLIMITED, 10)
    layout[:] = source[2]
    with h5slab.File("v.h5", "w") as file:
        assert (file.create_virtual_dataset("v", layout)[...] == GRID[2] + 300).all()
    with h5py.File("v.h5") as file:
        assert (file["v"][...] == GRID[2] + 300).all()


@pytest.mark.parametrize("libver", ["earliest", None, "latest"])
def test_strings_and_no_mappings_in_every_format(libver):
    with h5slab.File("v.h5", "w", libver=libver) as file:
        words = file.create_dataset("words", data=["a", "bc", "def"], dtype=h5slab.string_dtype())
        with file.build_virtual_dataset("some", 2, words.dtype) as layout:
            layout[:] = h5slab.VirtualSource(words)[::2]
        with file.build_virtual_dataset("none", 2, "f4", fillvalue=7) as layout:
            layout[:0] = h5slab.VirtualSource("0.h5", "x", 0)
        assert file["some"][...].tolist() == [b"a", b"def"]
        strided = file["some"].virtual_sources()[0].src_space
        assert strided.get_regular_hyperslab() == ((0,), (2,), (2,), (1,))
        with pytest.raises(RuntimeError):
            words.virtual_sources()
    with h5py.File("v.h5") as file:
        assert file["some"][...].tolist() == [b"a", b"def"]
        assert (file["none"].is_virtual, file["none"][...].tolist()) == (True, [7, 7])


def test_many_mappings():
    count = 20000
    with h5slab.File("v.h5", "w") as file:
        source = h5slab.VirtualSource(file.create_dataset("x", data=np.arange(count)))
        with file.build_virtual_dataset("v", count, "i8") as layout:
            for i in range(count):
                layout[i] = source[count - 1 - i]
        assert len(file["v"].virtual_sources()) == count
    with h5py.File("v.h5") as file:
        assert file["v"][:3].tolist() == [count - 1, count - 2, count - 3]


def source(name="0.h5", shape=(6, 10)):
    return h5slab.VirtualSource(name, "x", shape)


@pytest.mark.parametrize(
    ("key", "given", "words"),
    [
        (0, source(), "10 elements"),
        (np.s_[::-1], source(), "increasing"),
        ([3, 1, 2], source(shape=30), "increasing"),
        (([1, 2], [1, 3]), source(shape=2), "points"),
        (GRID > 0, source(), "points"),
        (..., source("50%.h5"), "%%"),
        (..., source("%"), "%%"),
        (..., source(""), "empty"),
        (..., source("%b.h5"), "%b"),
        (np.s_[: h5slab.UNLIMITED], source(shape=10), "%b"),
        (..., source()[: h5slab.UNLIMITED], "source alone"),
        (np.s_[: h5slab.UNLIMITED], source()[: h5slab.UNLIMITED, :5], "5 elements"),
        (np.s_[: h5slab.UNLIMITED, : h5slab.UNLIMITED], source()[:1], "one axis"),
    ],
)
def test_an_invalid_mapping_is_refused_and_leaves_nothing(key, given, words):
    with h5slab.File("v.h5", "w") as file:
        with pytest.raises(ValueError, match=words):
            with file.build_virtual_dataset("in/v", (6, 10), "i4", (None, None)) as layout:
                layout[key] = given
        assert list(file) == []


def test_other_mistakes():
    with pytest.raises(RuntimeError, match="once"):
        source()[0][0]
    with pytest.raises(TypeError):
        h5slab.VirtualSource("0.h5", "x")
    with h5slab.File("v.h5", "w") as file:
        with pytest.raises(ValueError, match="meant for"):
            file.create_virtual_dataset("v", h5slab.VirtualLayout(1, "i4", filename="other.h5"))
        file["taken"] = 1
        with pytest.raises(ValueError, match="already"):
            file.create_virtual_dataset("taken", h5slab.VirtualLayout(1, "i4"))
