"""Text goes both ways between h5py and character variables or h5slab_string."""

import h5py
import numpy as np

WORDS = ["", " a b", "café", "full house"]


def create_padded(file, name, padding, filler):
    kind = h5py.h5t.C_S1.copy()
    kind.set_size(10)
    kind.set_strpad(padding)
    dataset = h5py.h5d.create(file.id, name.encode(), kind, h5py.h5s.create_simple((4,)))
    stored = np.array([it.encode().ljust(10, filler) for it in WORDS])
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, stored, kind)


def test_every_kind_of_string_is_read_and_written(fortran):
    with h5py.File("a.h5", "w") as file:
        file["variable"] = WORDS
        create_padded(file, "terminated", h5py.h5t.STR_NULLTERM, b"\0")
        create_padded(file, "nulls", h5py.h5t.STR_NULLPAD, b"\0")
        create_padded(file, "spaces", h5py.h5t.STR_SPACEPAD, b" ")
    lines = fortran("""
        type(h5slab_string), allocatable :: names(:)
        type(h5slab_string) :: strings(4)
        character(12) :: words(4)
        integer :: k
        call h5slab_open(file, "a.h5", H5SLAB_MODE_UPDATE)
        call h5slab_list(file, "/", names)
        do i = 1, size(names)
          words = repeat("?", 12)
          call h5slab_read(file, names(i)%text, words)
          do k = 1, 4
            call h5slab_read(file, names(i)%text, strings(k), [h5slab_index(5 - k)])
          end do
          print "(*(a, '|'))", words, (strings(k)%text, k=1, 4)
          call h5slab_write(file, names(i)%text, words(4:1:-1))
        end do
        call h5slab_close(file)
    """)
    padded = [it.encode().ljust(12).decode() for it in WORDS]
    assert lines == ["|".join([*padded, *WORDS[::-1], ""])] * 4
    with h5py.File("a.h5") as file:
        for dataset in file.values():
            assert dataset.asstr("utf-8")[...].tolist() == WORDS[::-1], dataset.name


def test_new_datasets_of_text(fortran):
    fortran("""
        character(6) :: words(2, 2) = reshape([character(6) :: "a", "bb", "", "dddddd"], [2, 2])
        call h5slab_open(file, "a.h5", H5SLAB_MODE_CREATE)
        call h5slab_create_dataset(file, "fixed", words(1, 1), [2, 3])
        call h5slab_write(file, "fixed", words, [h5slab_range(), h5slab_range(step=2)])
        call h5slab_create_dataset(file, "log", h5slab_string(), [0], [H5SLAB_UNLIMITED])
        call h5slab_append(file, "log", "trimmed  ")
        call h5slab_append(file, "log", h5slab_string("kept  "))
        call h5slab_append(file, "log", "")
        call h5slab_append(file, "log", words(2, :)(1:3))
        call h5slab_append(file, "log", words(1:0, 1))
        call h5slab_close(file)
    """)
    with h5py.File("a.h5") as file:
        assert file["fixed"].dtype == "S6"
        assert file["fixed"][...].tolist() == [[b"a", b"bb"], [b"", b""], [b"", b"dddddd"]]
        assert file["log"].asstr()[...].tolist() == ["trimmed", "kept  ", "", "bb", "ddd"]


def test_attributes(fortran):
    with h5py.File("a.h5", "w") as file:
        file.attrs.update(title="x" * 500 + " ", units=np.bytes_("K"), names=["u", "vw"], empty="")
    lines = fortran("""
        type(h5slab_string) :: title
        character(3) :: units, names(2), empty = "???"
        character(20) :: name = "copy"
        call h5slab_open(file, "a.h5      ", H5SLAB_MODE_UPDATE)
        call h5slab_read_attribute(file, "/", "title", title)
        call h5slab_read_attribute(file, "/", "units", units)
        call h5slab_read_attribute(file, "/", "names", names)
        call h5slab_read_attribute(file, "/", "empty", empty)
        print "(*(a, '|'))", title%text, units, names, empty
        call h5slab_write_attribute(file, "/ ", name, names)
        call h5slab_write_attribute(file, "/", "units", "°C  ")
        call h5slab_write_attribute(file, "/", "title", "")
        call h5slab_delete_attribute(file, "/", "names")
        call h5slab_close(file)
    """)
    assert lines == ["x" * 500 + " |K  |u  |vw |   |"]
    with h5py.File("a.h5") as file:
        found = {name: np.asarray(value).tolist() for name, value in file.attrs.items()}
    assert found == {"copy": ["u", "vw"], "empty": "", "title": "", "units": "°C"}
