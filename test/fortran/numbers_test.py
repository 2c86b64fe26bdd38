"""Seeded random reads, writes, appends and attributes of every kind and rank, against h5py.

Arrays here have Fortran's axes. A program gets and returns them as plain bytes in its own order.
"""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest

TYPES = {
    "integer(int8)": "i1",
    "integer(int16)": "i2",
    "integer(int32)": "i4",
    "integer(int64)": "i8",
    "real(real32)": "f4",
    "real(real64)": "f8",
    "complex(real32)": "c8",
    "complex(real64)": "c16",
    "logical": "?",
}
RANKS = [0, 1, 2, 3, 4, 15]


@pytest.fixture
def rng():
    seed = int(os.environ.get("H5SLAB_TEST_SEED", "0"))
    print(f"H5SLAB_TEST_SEED={seed}")
    return np.random.default_rng(seed)


def cases(rng, ranks=RANKS):
    """Yields a name, a type in both languages, and a shape."""
    for declaration, dtype in TYPES.items():
        for rank in ranks:
            shape = rng.integers(1, 3 if rank > 4 else 12, rank)
            yield f"{np.dtype(dtype)}_{rank}", declaration, dtype, tuple(map(int, shape))


def random_values(rng, dtype, shape):
    if dtype == "?":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype[0] == "i":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    imaginary = 1j * rng.normal(size=shape) if dtype[0] == "c" else 0
    return np.asarray(rng.normal(size=shape) + imaginary, dtype)


def random_subscript(rng, length):
    """Returns its Fortran, the positions that it takes, and whether it keeps the axis."""
    low, high = sorted(map(int, rng.integers(1, length + 1, 2)))
    step = int(rng.integers(1, 4))
    choices = [
        ("h5slab_range()", range(length), True),
        (f"h5slab_index({low})", [low - 1], False),
        (f"h5slab_range({low}_int64, step={step})", range(low - 1, length, step), True),
        (f"h5slab_range(last={high}_int16)", range(high), True),
        (f"h5slab_range({low}, {high}, {step})", range(low - 1, high, step), True),
        (f"h5slab_range({high}, {low}, -{step})", range(high - 1, low - 2, -step), True),
        (f"h5slab_range({length + 5}, {low})", range(0), True),
    ]
    return choices[rng.choice(len(choices), p=[0.165] * 6 + [0.01])]


def random_section(rng, shape):
    """Returns its Fortran, NumPy's index for it, and the shape of a variable for it."""
    subscripts = [random_subscript(rng, length) for length in shape]
    text = f"[h5slab_subscript :: {', '.join(it[0] for it in subscripts)}]"
    index = np.ix_(*(np.array(it[1], int) for it in subscripts))
    return text, index, tuple(len(taken) for _, taken, keeps in subscripts if keeps)


def as_in_memory(values):
    return values.astype("i4" if values.dtype == bool else values.dtype).tobytes(order="F")


def listed(numbers):
    return f"[integer :: {', '.join(map(str, numbers))}]"


class Script:
    """A program of blocks, each with a variable `v`."""

    def __init__(self):
        self.blocks, self.given, self.expected = [], [], []

    def block(self, declaration, shape, statements):
        bounds = f"({', '.join(map(str, shape))})" if shape else ""
        self.blocks.append(f"block\n{declaration} :: v{bounds}\n{statements}\nend block")

    def give(self, declaration, values, statements):
        self.given.append(as_in_memory(values))
        self.block(declaration, values.shape, f"read (10) v\n{statements}")

    def expect(self, declaration, values, statements):
        self.block(declaration, values.shape, f"{statements}\nwrite (11) v")
        self.expected.append((self.blocks[-1], as_in_memory(values)))

    def run(self, fortran, mode):
        Path("given").write_bytes(b"".join(self.given))
        start = f"""
            open (10, file="given", access="stream")
            open (11, file="found", access="stream")
            call h5slab_open(file, "a.h5", H5SLAB_MODE_{mode})
        """
        fortran("\n".join([start, *self.blocks, "call h5slab_close(file)"]))
        with Path("found").open("rb") as found:
            for block, expected in self.expected:
                assert found.read(len(expected)) == expected, block
            assert found.read() == b""


def assert_stored(stored, expected, name):
    assert stored.dtype == expected.dtype, name
    np.testing.assert_array_equal(stored, expected.T, name, strict=True)


def test_reads(fortran, rng):
    script = Script()
    with h5py.File("a.h5", "w") as file:
        for name, declaration, dtype, shape in cases(rng):
            values = random_values(rng, dtype, shape)
            storage = {"compression": "gzip"} if shape and rng.random() < 0.5 else {}
            stored = np.dtype(dtype).newbyteorder(rng.choice(["<", ">"]))
            file.create_dataset(name, data=values.T, dtype=stored, **storage)
            script.expect(declaration, values, f"call h5slab_read(file, '{name}', v)")
            section, index, part = random_section(rng, shape)
            call = f"call h5slab_read(file, '{name}', v, {section})"
            script.expect(declaration, np.reshape(values[index], part), call)
    script.run(fortran, "READ")


def test_conversions_are_those_of_libhdf5(fortran, rng):
    script = Script()
    with h5py.File("a.h5", "w") as file:
        for stored in ["u1", "u4", "i8", "f8"]:
            file[stored] = random_values(rng, stored.replace("u", "i"), 50).astype(stored)
            for declaration, dtype in list(TYPES.items())[:6]:
                call = f"call h5slab_read(file, '{stored}', v)"
                script.expect(declaration, file[stored].astype(dtype)[...], call)
    script.run(fortran, "READ")


def test_writes(fortran, rng):
    script, expected = Script(), {}
    for name, declaration, dtype, shape in cases(rng):
        values = expected[name] = random_values(rng, dtype, shape)
        mold = f"v({', '.join('1' * len(shape))})" if shape else "v"
        storage = ", compression=H5SLAB_FILTER_DEFLATE" if shape and rng.random() < 0.5 else ""
        create = f"call h5slab_create_dataset(file, '{name}', {mold}, shape(v){storage})"
        script.give(declaration, values, f"{create}\ncall h5slab_write(file, '{name}', v)")
        section, index, part = random_section(rng, shape)
        patch = random_values(rng, dtype, part)
        script.give(declaration, patch, f"call h5slab_write(file, '{name}', v, {section})")
        values[index] = patch.reshape(np.shape(values[index]))
    script.run(fortran, "CREATE")
    with h5py.File("a.h5") as file:
        for name, values in expected.items():
            assert_stored(file[name][...], values, name)


def test_appends(fortran, rng):
    script, expected = Script(), {}
    with h5py.File("a.h5", "w") as file:
        for name, declaration, dtype, shape in cases(rng, [1, 2, 3]):
            values = random_values(rng, dtype, shape)
            file.create_dataset(name, data=values.T, maxshape=[None] * len(shape))
            for count in ["a layer", int(rng.integers(4))]:
                axis = int(rng.integers(len(shape)))
                part = list(values.shape)
                part[axis] = 1 if count == "a layer" else count
                added = random_values(rng, dtype, tuple(part))
                values = np.concatenate([values, added], axis)
                option = f", axis={axis + 1}" if axis < len(shape) - 1 else ""
                given = added.squeeze(axis) if count == "a layer" else added
                script.give(declaration, given, f"call h5slab_append(file, '{name}', v{option})")
            expected[name] = values
    script.run(fortran, "UPDATE")
    with h5py.File("a.h5") as file:
        for name, values in expected.items():
            assert_stored(file[name][...], values, name)


def test_attributes(fortran, rng):
    script, expected = Script(), {}
    with h5py.File("a.h5", "w") as file:
        file.create_group("ours")
        for name, declaration, dtype, shape in cases(rng, [0, 1, 3]):
            values = expected[name] = random_values(rng, dtype, shape)
            file.attrs[name] = values.T
            script.expect(
                declaration, values, f"call h5slab_read_attribute(file, '/', '{name}', v)"
            )
            script.give(
                declaration, values, f"call h5slab_write_attribute(file, 'ours', '{name}', v)"
            )
    script.run(fortran, "UPDATE")
    with h5py.File("a.h5") as file:
        for name, values in expected.items():
            assert_stored(np.asarray(file["ours"].attrs[name]), values, name)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_variables_that_are_not_contiguous(fortran, level):
    """Each way to read must have the effect of an assignment, and each write must store that."""
    parts = ["a(2, 1:3)", "a(3:1:-1, 4)", "a(1, ::2)", "items%x", "row"]
    steps = "".join(
        f"""
        a = 0; items = item(0, 0)
        {part} = [1, 2, 3]
        expected = [a, items%x, real(items%tag)]
        a = 0; items = item(0, 0)
        call h5slab_read(file, "x", {part})
        if (any(expected /= [a, items%x, real(items%tag)])) error stop "{part}"
        call h5slab_append(file, "rows", {part})
        """
        for part in parts
    )
    with h5py.File("a.h5", "w") as file:
        file["x"] = [1, 2, 3]
        file.create_dataset("rows", (0, 3), "f4", maxshape=(None, 3))
    body = f"""
        type item
          integer(int64) :: tag
          real :: x
        end type
        type(item) :: items(3)
        real, target :: a(3, 5)
        real, pointer :: row(:)
        real :: expected(21)
        row => a(3, 2:4)
        call h5slab_open(file, "a.h5", H5SLAB_MODE_UPDATE)
        {steps}
        call h5slab_append(file, "rows", transpose(reshape([1, 1, 2, 2, 3, 3], [2, 3])))
        call h5slab_close(file)
    """
    fortran(body, level)
    with h5py.File("a.h5") as file:
        assert file["rows"][...].tolist() == [[1, 2, 3]] * (len(parts) + 2)
