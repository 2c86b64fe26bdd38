"""Reductions give what NumPy gives for h5py's values, on the host and on a GPU."""

import fractions
import math
import warnings

import h5py
import numpy as np
import pytest

import h5slab

NAMES = ["sum", "mean", "var", "std", "min", "max", "argmin", "argmax"]
DTYPES = ["?", "i1", "u1", "<i2", ">u2", "i4", "u4", "i8", ">u8", "f2", "f4", ">f4", "f8"]
FILTERS = [
    {},
    {"compression": "gzip", "compression_opts": 1, "shuffle": True},
    {"compression": "lzf"},
]


def random_values(rng, shape, dtype):
    """They have many ties, and floats now and then a NaN or an infinity."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.9
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        spread = np.linspace(limits.min // 2, limits.max // 2, 40).astype(dtype)
        choices = np.concatenate([spread, np.array([limits.min, limits.max], dtype)])
        return rng.choice(choices, shape).astype(dtype)
    values = np.array(np.round(rng.normal(3, 2, shape) * 16) / 16, dtype)
    if values.size > 0 and rng.random() < 0.4:
        values.flat[rng.integers(values.size, size=3)] = rng.choice([np.nan, np.nan, np.inf], 3)
    return values


def random_shape(rng, most):
    shares = rng.dirichlet(np.ones(rng.integers(1, 5)))
    return tuple(max(int(most**share), 1) for share in shares)


def random_index(rng, shape):
    items, has_list = [], False
    for n in shape:
        kind = rng.integers(9)
        if kind == 0 and not has_list:
            items.append(rng.integers(n, size=rng.integers(1, n + 3)))
            has_list = True
        elif kind == 1:
            at = int(rng.integers(n))
            items.append(slice(at, at + 1))
        elif kind < 5:
            low, high = sorted(rng.integers(n, size=2))
            step = int(rng.choice([1, 1, 2, 7, 70]))
            items.append(slice(low // 4, high + 1, step) if kind < 4 else slice(high, None, -step))
        else:
            items.append(slice(None))
    return tuple(items)


def random_axis(rng, ndim, name):
    if ndim == 0 or rng.random() < 0.25:
        return None
    if name.startswith("arg") or rng.random() < 0.4:
        return int(rng.integers(-ndim, ndim))
    return tuple(int(it) for it in rng.permutation(ndim)[: rng.integers(ndim + 1)])


def assert_like_numpy(found, name, values, **arguments):
    """The dtype and the shape are NumPy's, and so are the values if it computes in float64."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        expected = getattr(np, name)(values, **arguments)
        assert type(found) is type(expected)
        assert (found.dtype.kind, found.itemsize) == (expected.dtype.kind, expected.itemsize)
        assert found.shape == expected.shape
        if found.dtype.kind != "f" or name.endswith(("min", "max")):
            return np.testing.assert_array_equal(found, expected)
        exact = getattr(np, name)(values.astype("f8"), **arguments).astype(found.dtype)
    tolerance = max(4 * float(np.finfo(found.dtype).eps), 1e-11)
    largest = np.abs(values[np.isfinite(values)].astype("f8")).max(initial=0)
    slack = tolerance * largest ** (2 if name.endswith("var") else 1) * (values.dtype.kind != "f")
    np.testing.assert_allclose(found, exact, rtol=tolerance, atol=slack + 1e-12)


@pytest.mark.parametrize(("most", "rounds"), [(300, 60), (30_000, 25), (2_000_000, 5)])
def test_random_cases(stored, call, rng, most, rounds):
    for _ in range(rounds):
        shape = random_shape(rng, most)
        values = random_values(rng, shape, rng.choice(DTYPES))
        layout = {}
        if rng.random() < 0.85:
            chunks = tuple(int(np.ceil(n ** rng.uniform(0.3, 1))) for n in shape)
            layout = {"chunks": chunks, **rng.choice(FILTERS)}
        dataset = stored(values, **layout)
        for name in NAMES:
            sel = random_index(rng, shape) if rng.random() < 0.6 else ()
            arguments = {"axis": random_axis(rng, len(shape), name), "keepdims": rng.random() < 0.3}
            found = call(dataset, name, sel=sel, **arguments)
            assert_like_numpy(found, name, values[sel], **arguments)


def test_numpys_functions_call_them(stored, rng):
    values = random_values(rng, (40, 50), "i2")
    dataset = stored(values, chunks=(7, 9))
    for name in NAMES:
        assert_like_numpy(getattr(np, name)(dataset, axis=0), name, values, axis=0)
        assert_like_numpy(getattr(np, name)(dataset), name, values)


@pytest.mark.parametrize(
    "sel",
    [
        3,
        np.s_[4, 2, 1],
        np.s_[None, 2, ..., None],
        np.s_[[5, 1, 1], [0, 2, 7]],
        np.s_[[[1, 2], [8, 0]], :, 3:],
        np.s_[[4, 0], :, [1, 1]],
        np.arange(9 * 8 * 7).reshape(9, 8, 7) % 3 == 0,
        np.arange(9) % 2 == 0,
    ],
)
def test_every_kind_of_index(stored, call, rng, sel):
    values = random_values(rng, (9, 8, 7), "i4")
    dataset = stored(values, chunks=(4, 3, 2))
    for name in NAMES:
        for axis in [None, *range(values[sel].ndim)]:
            assert_like_numpy(call(dataset, name, axis, sel=sel), name, values[sel], axis=axis)


def test_blocks_and_regions(path, call, rng):
    values = random_values(rng, (900, 700), "i4")
    file = h5slab.File(path, "w")
    dataset = file.create_dataset("x", data=values, chunks=(64, 50), compression="lzf")
    blocks = (h5slab.MultiBlockSlice(1, 10, block=7), h5slab.MultiBlockSlice(0, 100, block=70))
    for sel in (blocks, dataset.regionref[5:800:3, 2:]):
        for name in NAMES:
            for axis in (None, 0, 1):
                assert_like_numpy(call(dataset, name, axis, sel=sel), name, dataset[sel], axis=axis)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("sum", {"dtype": "f8"}),
        ("sum", {"dtype": "f4"}),
        ("sum", {"dtype": "i1"}),
        ("sum", {"dtype": "?"}),
        ("sum", {"initial": 5, "where": np.arange(6) % 2 == 0}),
        ("mean", {"dtype": "i8"}),
        ("mean", {"where": np.arange(6) < 4}),
        ("var", {"ddof": 1}),
        ("var", {"correction": 1.5}),
        ("std", {"ddof": 2, "dtype": "f4"}),
        ("max", {"initial": 9}),
    ],
)
@pytest.mark.parametrize("dtype", ["i2", "f4", "g", "c16"])
def test_other_arguments_and_dtypes(stored, name, arguments, dtype):
    values = (np.arange(30).reshape(5, 6) * 7 % 11 * 9).astype(dtype)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", np.exceptions.ComplexWarning)
        found = getattr(np, name)(stored(values), axis=1, **arguments)
        expected = getattr(np, name)(values, axis=1, **arguments)
    np.testing.assert_allclose(found, expected, rtol=1e-6, strict=True)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i1"])
def test_out(stored, dtype):
    values = np.arange(600, dtype="f4").reshape(20, 30) / 64
    out = np.zeros((1, 30), dtype)
    assert stored(values).sum(0, out=out, keepdims=True) is out
    np.testing.assert_array_equal(out, values.sum(0, out=np.zeros_like(out), keepdims=True))
    with pytest.raises(ValueError, match=r"shape|dimension"):
        stored(values).sum(1, out=out[0])


def test_bad_arguments_raise_as_in_numpy(stored):
    dataset = stored(np.ones((3, 4)))
    with pytest.raises(np.exceptions.AxisError):
        dataset.mean(2)
    with pytest.raises(ValueError, match="duplicate"):
        dataset.sum((0, -2))
    with pytest.raises(TypeError):
        dataset.argmax((0, 1))
    with pytest.raises(TypeError, match="colour"):
        dataset.sum(colour=1)
    with pytest.raises(TypeError, match="ddof"):
        dataset.max(ddof=1)
    with pytest.raises(TypeError, match="cast"):
        dataset.argmax(0, out=np.zeros(4))
    with pytest.raises(TypeError, match="empty"):
        stored(h5py.Empty("f4")).sum()
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        assert stored([1.0, 3.0]).var(ddof=2) == np.inf


def test_empty_input_and_scalars(stored, call):
    empty = stored(shape=(0, 3), dtype="u1")
    assert_like_numpy(call(empty, "sum", 0), "sum", np.zeros((0, 3), "u1"), axis=0)
    assert call(empty, "max", 1).shape == (0,)
    with pytest.raises(ValueError, match="zero-size"):
        call(empty, "max")
    with pytest.warns(RuntimeWarning):
        assert np.isnan(call(empty, "mean"))
    for name in NAMES:
        assert_like_numpy(call(stored(np.float32(2.5)), name), name, np.array(2.5, "f4"))


def test_fields_and_views(stored, call, rng):
    records = np.zeros(5000, [("n", ">i2"), ("x", "f8"), ("pair", "f4", (2,)), ("ok", "?")])
    for field in records.dtype.names:
        records[field] = rng.integers(-600, 600, records[field].shape) / 2
    dataset = stored(records, chunks=(300,), shuffle=True, compression="gzip")
    plain = stored(records["x"].copy())
    for name in NAMES:
        for field in ("n", "x", "ok"):
            assert_like_numpy(call(dataset.fields(field), name, 0), name, records[field], axis=0)
        assert_like_numpy(call(dataset.fields("pair"), name, 1), name, records["pair"], axis=1)
        assert_like_numpy(call(dataset, name, sel=np.s_["n", ::3]), name, records["n"][::3])
        for dtype in ("i1", "u2", "f2", ">f4"):
            view = plain.astype(dtype)
            if dtype != "f2" or name.endswith(("min", "max")):  # NumPy's own sums overflow there.
                assert_like_numpy(call(view, name), name, view[()])
    assert stored([b"b", b"a"], dtype=h5py.string_dtype()).asstr().min() == "a"


@pytest.mark.parametrize("join", [h5slab.concatenate, h5slab.stack])
@pytest.mark.parametrize("along", [0, 2])
def test_many_files(stored, call, rng, join, along):
    parts = [random_values(rng, (50, 70, 90), "i4") for _ in range(5)]
    whole = join([stored(it, chunks=(16, 64, 64), compression="lzf") for it in parts], axis=along)
    values = getattr(np, join.__name__)(parts, axis=along)
    for name in NAMES:
        axis = random_axis(rng, values.ndim, name)
        assert_like_numpy(call(whole, name, axis), name, values, axis=axis)


@pytest.mark.parametrize("mapping", ["flattened", "interleaved"])
def test_mappings_that_cut_through_chunks(stored, path, call, rng, mapping):
    values = rng.integers(100, size=(4, 500, 600), dtype="i4")
    whole = (
        np.concatenate([values, values]).ravel() if mapping == "flattened" else values.repeat(2, 0)
    )
    layout = h5py.VirtualLayout(whole.shape, "i4")
    source = stored(values, chunks=(2, 300, 300), compression="lzf").file.filename
    for i in range(2):
        key = np.s_[i * values.size : (i + 1) * values.size] if whole.ndim == 1 else np.s_[i::2]
        layout[key] = h5py.VirtualSource(source, "x", values.shape)
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("x", layout)
    for name in ("sum", "argmax"):
        assert_like_numpy(call(h5slab.File(path)["x"], name, 0), name, whole, axis=0)


def test_enums_bitfields_and_python_integers(stored, path):
    values = np.array([[0, 1], [1, 1]], "i2")
    enum = stored(values, dtype=h5py.enum_dtype({"a": 0, "b": 1}, "i2"))
    assert np.min(enum, axis=0).tolist() == [0, 1]
    assert enum.histogram(2)[0].tolist() == [1, 3]
    for bits in (h5py.h5t.STD_B16BE, h5py.h5t.STD_B16LE):
        with h5py.File(path, "w") as file:
            made = h5py.h5d.create(file.id, b"x", bits, h5py.h5s.create_simple((2, 2)))
            made.write(h5py.h5s.ALL, h5py.h5s.ALL, values, h5py.h5t.NATIVE_B16)
        with h5slab.File(path) as file:
            assert np.sum(file["x"]) == 3
    assert np.sum(stored([2**63 - 1] * 3), dtype=object) == 3 * (2**63 - 1)


def test_a_url_gives_the_bits_of_a_local_file(server, path, call, rng):
    with h5py.File(path, "w") as file:
        file.create_dataset(
            "x", data=rng.normal(size=(2000, 600)), chunks=(100, 100), compression="lzf"
        )
    with h5slab.File(path) as local, h5slab.File(server.url(path.name)) as remote:
        for axis in (None, 0, 1):
            np.testing.assert_array_equal(
                call(remote["x"], "var", axis), call(local["x"], "var", axis)
            )


def test_a_writer_sees_what_it_has_not_committed(path, call):
    with h5slab.File(path, "w") as file:
        dataset = file.create_dataset("x", (10**9,), "i4", chunks=(1000,), compression="gzip")
        dataset[5] = 7
        dataset[-2000:] = 1
        assert (call(dataset, "sum"), call(dataset, "argmax")) == (2007, 5)


@pytest.mark.parametrize("chunks", [(1, 300, 500), (40, 30, 50), None])
def test_threads_do_not_change_a_bit(stored, rng, chunks):
    values = rng.normal(size=(40, 300, 500)) * 10.0 ** rng.integers(-8, 8, (40, 300, 500))
    path = stored(values, chunks=chunks).file.filename
    for name, axis in [("sum", None), ("sum", 0), ("var", None), ("std", (0, 2)), ("mean", 1)]:
        results = set()
        for threads in (1, 2, 7):
            with h5slab.File(path, threads=threads) as file:
                results.add(getattr(file["x"], name)(axis).tobytes())
        assert len(results) == 1


def test_sums_are_as_good_as_exact(stored, call, rng):
    values = rng.normal(size=400_000) * 10.0 ** rng.integers(-6, 6, 400_000)
    assert call(stored(values), "sum") == math.fsum(values)
    assert call(stored(np.array([1e20, 1, -1e20] * 999)), "sum") == 999
    tenths = np.full((1 << 20, 2), 0.1, "f4")
    np.testing.assert_array_equal(call(stored(tenths), "mean", 0), tenths[0])


@pytest.mark.parametrize("outlier", [False, True])
def test_variance_survives_a_large_mean(stored, call, rng, outlier):
    small = rng.integers(-1000, 1000, 500_000).astype(object)
    small[0] = -(10**15) if outlier else small[0]
    count = len(small)
    exact = fractions.Fraction(count * (small * small).sum() - small.sum() ** 2, count * count)
    found = call(stored((small + 10**15).astype("f8"), chunks=(9999,)), "var")
    assert found == pytest.approx(float(exact), rel=1e-12)
    assert call(stored(np.full(9999, 1e300)), "var") == 0
    assert call(stored(np.array([1e200, -1e200] * 999)), "var") == np.inf


@pytest.mark.parametrize("length", [2, 999, 300_000])
def test_a_variance_that_overflows_is_infinite_and_that_of_an_infinity_is_nan(stored, call, length):
    values = np.ones((4, length))
    values[0, ::2] = np.finfo("f8").min
    values[1, :2] = np.finfo("f8").min, np.finfo("f8").max
    values[2, -1] = np.inf
    found = call(stored(values, chunks=(2, min(length, 5000))), "var", 1)
    np.testing.assert_array_equal(found, [np.inf, np.inf, np.nan, 0])


def test_any_byte_but_zero_is_true(stored, call, rng):
    values = rng.choice(np.array([0, 1, 2, 255], "u1"), (300, 70)).view(bool)
    dataset = stored(values, chunks=(64, 64))
    clean = values.view("u1") > 0
    for name in NAMES:
        assert_like_numpy(call(dataset, name, 0), name, clean, axis=0)
    assert call(dataset, "describe").max == 1


def test_the_gaps_of_a_virtual_dataset_are_never_visited(path, call, rng):
    n = 10**8
    values = rng.integers(-9, 9, (3, 500), "i2")
    with h5py.File(path, "w") as file:
        source = h5py.VirtualSource(file.create_dataset("source", data=values))
        layout = h5py.VirtualLayout((n, n), "i2")
        layout[7:10, :500] = layout[n // 2 : n // 2 + 6 : 2, -1000::2] = source
        file.create_virtual_dataset("x", layout, fillvalue=10)
    dataset = h5slab.File(path)["x"]
    assert call(dataset, "sum") == 10 * n * n + 2 * (int(values.sum()) - 10 * values.size)
    assert call(dataset, "mean", skipna=True) == pytest.approx(values.mean())
    row, column = np.unravel_index(values.argmin(), values.shape)
    assert call(dataset, "argmin") == (7 + row) * n + column
    least = call(dataset, "min", 1, sel=np.s_[n // 2 : n // 2 + 3])
    assert least.tolist() == [values[0].min(), 10, values[1].min()]


def test_unwritten_chunks_are_never_visited(stored, call):
    n = 10**8
    fill_in = [(np.s_[5, :3], [9, 2, 2]), (np.s_[n // 2, -1], -4)]
    dataset = stored(shape=(n, n), dtype="i2", chunks=(64, 64), fillvalue=2, fill_in=fill_in)
    assert call(dataset, "sum") == 2 * n * n + 7 - 6
    assert (call(dataset, "argmax"), call(dataset, "argmin")) == (5 * n, n // 2 * n + n - 1)
    assert call(dataset, "mean", skipna=True) == 2.5
    assert call(dataset, "histogram", [-5, 0, 5, 10])[0].tolist() == [1, n * n - 2, 1]
    assert call(dataset, "sum", 1, sel=np.s_[4:7]).tolist() == [2 * n, 2 * n + 7, 2 * n]


@pytest.mark.parametrize("fill", [None, 3, np.nan])
@pytest.mark.parametrize("dtype", ["f8", "i8", "g"])
def test_sparse_datasets_with_and_without_skipna(stored, call, rng, fill, dtype):
    if dtype == "i8" and isinstance(fill, float):
        fill = -1
    shape, chunks = ((20, 18, 14), (2, 3, 5)) if dtype == "g" else ((120, 110, 130), (11, 16, 25))
    values, valid = np.full(shape, fill or 0, dtype), np.zeros(shape, bool)
    fill_in = []
    for _ in range(12):
        corner = [rng.integers(n) // c * c for n, c in zip(shape, chunks, strict=True)]
        key = tuple(slice(at, at + c) for at, c in zip(corner, chunks, strict=True))
        values[key], valid[key] = rng.integers(-5, 6, values[key].shape), True
        fill_in.append((key, values[key].copy()))
    dataset = stored(shape=shape, dtype=dtype, chunks=chunks, fillvalue=fill, fill_in=fill_in)
    view = dataset.astype("f8") if dtype == "g" and call.__name__ == "on_gpu" else dataset
    gapped = np.where(valid & (values != fill), values, np.nan).astype("f8")
    for name in NAMES * 2:
        sel, axis = random_index(rng, shape), random_axis(rng, 3, name)
        assert_like_numpy(
            call(view, name, axis, sel=sel), name, values[sel].astype(view.dtype), axis=axis
        )
        has_none = np.isnan(gapped[sel]).all(axis).any()
        if has_none and (name.startswith("arg") or (dtype == "i8" and name in ("min", "max"))):
            with pytest.raises(ValueError, match=r"no element|All-NaN"):
                call(view, name, axis, sel=sel, skipna=True)
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            expected = getattr(np, f"nan{name}")(gapped[sel], axis)
        found = call(view, name, axis, sel=sel, skipna=True)
        np.testing.assert_allclose(found.astype("f8"), expected, atol=1e-12)


def test_random_histograms(stored, call, rng):
    for _ in range(60):
        shape = random_shape(rng, int(rng.choice([50, 5000, 700_000], p=[0.5, 0.4, 0.1])))
        values = random_values(
            rng, shape, rng.choice([it for it in DTYPES if it not in ("?", "f2")])
        )
        dataset = stored(values, chunks=tuple(n // 3 + 1 for n in shape))
        sel = random_index(rng, shape)
        picked = np.sort(rng.choice(values.ravel(), 9).astype("f8"))
        low, high = sorted(rng.normal(3, 2, 2))
        for arguments in [
            (int(rng.integers(1, 300)), (low, high)),
            (16, (0, 8)),
            (picked[~np.isnan(picked)],),
            ([-np.inf, 1e-9, 1e-8, 3, 3, np.inf],),
            (7,) if np.isfinite(values).all() and values.itemsize < 8 else (7, (-1, 1)),
        ]:
            found = call(dataset, "histogram", *arguments, sel=sel)
            for ours, theirs in zip(found, np.histogram(values[sel], *arguments), strict=True):
                np.testing.assert_array_equal(ours, theirs, strict=True)


def test_the_other_arguments_of_histogram(stored, call, rng):
    values = rng.normal(size=(30, 20, 50))
    values[3, 4, 5] = np.nan
    dataset, clean = stored(values, chunks=(7, 7, 7)), values[~np.isnan(values)]
    with pytest.raises(ValueError, match="not finite"):
        call(dataset, "histogram")
    for arguments in [{}, {"bins": "fd"}, {"density": True}]:
        found = call(dataset, "histogram", skipna=True, **arguments)
        np.testing.assert_allclose(found[0], np.histogram(clean, **arguments)[0])
    for weights in (None, np.ones(values.shape, int)):
        counts, edges = call(dataset, "histogram", 5, (-2, 2), weights=weights, axis=(0, 2))
        expected = [np.histogram(values[:, i], edges)[0] for i in range(20)]
        np.testing.assert_array_equal(counts, expected)


@pytest.mark.parametrize("dtype", ["f4", "g"])
def test_describe(stored, call, dtype):
    fill_in = [(np.s_[:4], [1, np.nan, 4, -9])]
    dataset = stored(shape=(10,), dtype=dtype, chunks=(5,), fillvalue=-9, fill_in=fill_in)
    assert call(dataset, "describe", skipna=True) == h5slab.Description(
        size=10, nans=1, count=2, min=1, max=4, mean=2.5, std=1.5
    )
    assert call(dataset, "describe").count == 9
    assert call(dataset, "describe", np.s_[1:2]).mean is None
    assert call(stored([2**64 - 1, 5], dtype="u8"), "describe").max == 2**64 - 1
    with pytest.raises(TypeError, match="fields"):
        call(stored(np.zeros(3, "i4,i4")), "describe")


def test_memory_is_bounded(path, run_python):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset(
            "x", (1600, 256, 256), "f4", chunks=(16, 64, 64), compression="lzf"
        )
        for first in range(0, 1600, 160):
            dataset[first : first + 160] = np.ones((160, 256, 256), "f4")
    script = """
        import sys, h5slab, numpy as np
        def peak():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        dataset = h5slab.File(sys.argv[1], threads=16)["x"]
        before = peak()
        print(np.mean(dataset, axis=0).min(), np.var(dataset, axis=2).max(), peak() - before)
    """
    mean, variance, grown_kib = run_python(script, path).split()
    assert (mean, variance) == ("1.0", "0.0")
    assert int(grown_kib) < 64 << 10
