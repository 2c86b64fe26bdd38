"""A bad call names its cause in Fortran's terms, and changes neither the file nor the variable."""

import re
from pathlib import Path

import h5py
import numpy as np

# A call without its file, and then its status and the end of its message. x has the shape (3, 4).
TABLE = """
read("x", turned)
    BAD_ARGUMENT: path "x": the variable has the shape (4, 3), but the dataset has (3, 4)
write("x", i)
    BAD_ARGUMENT: the variable has the shape (), but the dataset has (3, 4)
read("x", a, [h5slab_range()])
    BAD_ARGUMENT: section has the size 1, but the shape (3, 4) has the rank 2
read("x", a, [h5slab_range(), h5slab_range(2)])
    BAD_ARGUMENT: but the section has (3, 3)
write("x", a(1, :), [h5slab_index(0), h5slab_range()])
    OUT_OF_RANGE: axis 1: the index 0 lies outside 1:3
read("x", a(:, 1), [h5slab_range(), h5slab_index(5)])
    OUT_OF_RANGE: axis 2: the index 5 lies outside 1:4
read("x", a, [h5slab_range(), h5slab_range(2, 5)])
    OUT_OF_RANGE: axis 2: the range 2:5:1 runs outside 1:4
read("x", a, [h5slab_range(2, 0, -1), h5slab_range()])
    OUT_OF_RANGE: the range 2:0:-1 runs outside 1:3
read("x", a, [h5slab_range(3, -huge(0_int64), -1), h5slab_range()])
    OUT_OF_RANGE: runs outside 1:3
read("x", a, [h5slab_range(), h5slab_range(step=0)])
    BAD_ARGUMENT: axis 2: the step is 0
read("x", a, [h5slab_range(1.0), h5slab_range()])
    BAD_ARGUMENT: axis 1: the subscript is not an integer
read("y", a)
    NOT_FOUND:
read("null", i)
    BAD_ARGUMENT: but the dataset has (0)
read("word", i)
    BAD_ARGUMENT:
read("one", short)
    BAD_ARGUMENT: the variable is text, but the file has int64
write("one", short)
    BAD_ARGUMENT: the variable is text, but the file has int64
read("word", short)
    SHORT_BUFFER: string 1 has the length 5, but the variable has room for 2
write("word", "longer")
    SHORT_BUFFER: string 1 has the length 6, but the dataset has room for 5
write("word", "a"//achar(0)//"b")
    BAD_ARGUMENT: string 1 holds a NUL, at which a reader would end it
append("x", turned)
    BAD_ARGUMENT: (4, 3), but an addition to axis 2 has (3, 3)
append("x", a)
    OUT_OF_RANGE: axis 2 of the new shape (3, 8) exceeds its maximum, 6
append("x", a, axis=3)
    BAD_ARGUMENT: the shape (3, 4) has no axis 3
append("one", 1)
    BAD_ARGUMENT: a scalar dataset cannot grow
resize("x", [4, 4])
    OUT_OF_RANGE: axis 1 of the new shape (4, 4) exceeds its maximum, 3
resize("x", [3, -1])
    BAD_ARGUMENT: axis 2 of the new shape (3, -1) must be at least 0
resize("x", [3])
    BAD_ARGUMENT: shape has the size 1, but the shape (3, 4) has the rank 2
create_dataset("x", 0, [1])
    EXISTS:
create_dataset("n", 0, [2, 3], [1, 3])
    OUT_OF_RANGE: axis 1 of shape (2, 3) exceeds its maximum, 1
create_dataset("n", 0, [2, 3], [2])
    BAD_ARGUMENT: max_shape has the size 1, but the shape (2, 3) has the rank 2
create_dataset("n", 0, [2, 3], chunk_shape=[2, 0])
    BAD_ARGUMENT: axis 2 of chunk_shape (2, 0) must be at least 1
create_dataset("n", 0, [2], chunk_shape=[1, 1])
    BAD_ARGUMENT: chunk_shape has the size 2, but the shape (2) has the rank 1
create_dataset("n", 0, [2], parameters=[1])
    BAD_ARGUMENT: parameters are given without compression
create_dataset("n", 0, [2], fill_value=1.0)
    BAD_ARGUMENT: fill_value must have the type and kind of mold
create_dataset("n", "a", [2], fill_value="b")
    UNSUPPORTED: text takes no fill_value, and starts empty
create_dataset("n", "", [2])
    BAD_ARGUMENT: mold has the length 0
create_dataset("n", file, [2])
    UNSUPPORTED: mold has a type or kind that cannot be stored
read_attribute("x", "pair", i)
    BAD_ARGUMENT: attribute "pair": the variable has the shape (), but the attribute has (2)
read_attribute("x", "none", i)
    NOT_FOUND:
write_attribute("y", "n", "text")
    NOT_FOUND:
open("b.h5")
    BAD_ARGUMENT: "a.h5": the variable still has this file open
"""
CASES = re.findall(r"(.+)\n +(\w+): ?(.*)", TABLE)


def test_bad_calls(fortran):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=np.ones((4, 3), "i4"), maxshape=(6, 3)).attrs["pair"] = [1, 2]
        file.update(one=1, word=np.bytes_("hello"), null=h5py.Empty("i4"))
    before = Path("a.h5").read_bytes()
    calls = "".join(
        f"""
        call h5slab_{call[:-1].replace("(", "(file, ", 1)}, stat=stat, errmsg=errmsg)
        print "(l1, 1x, a)", stat == H5SLAB_ERROR_{status}, trim(errmsg)"""
        for call, status, _ in CASES
    )
    lines = fortran(f"""
        integer :: a(3, 4) = 7, turned(4, 3) = 7
        character(2) :: short = "??"
        i = 7
        call h5slab_open(file, "a.h5", H5SLAB_MODE_UPDATE)
        {calls}
        if (any(a /= 7) .or. any(turned /= 7) .or. i /= 7 .or. short /= "??") error stop "changed"
        errmsg = "untouched"
        call h5slab_close(file, stat, errmsg)
        if (stat /= H5SLAB_OK .or. errmsg /= "untouched") error stop "not a plain success"
    """)
    for line, (call, _, ending) in zip(lines, CASES, strict=True):
        assert line.startswith('T file "a.h5"'), (call, line)
        assert line.endswith(ending), call
    assert Path("a.h5").read_bytes() == before


def test_a_section_with_an_associate_name_is_read_rightly_or_refused(fortran):
    """Some compilers do not make it contiguous, as they must."""
    with h5py.File("a.h5", "w") as file:
        file["x"] = [1, 2]
    lines = fortran("""
        integer :: a(2, 2) = 0
        call h5slab_open(file, "a.h5")
        associate (row => a(1, :))
          call h5slab_read(file, "x", row, stat=stat)
        end associate
        print "(l1, 4i2)", stat == H5SLAB_OK, a
        call h5slab_close(file)
    """)
    assert lines in (["T 1 0 2 0"], ["F 0 0 0 0"])
