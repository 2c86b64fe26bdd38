"""Files, commits, handles and the objects in a file."""

import subprocess

import h5py
import numpy as np

START = """
call h5slab_open(file, "a.h5", H5SLAB_MODE_REPLACE, durability=H5SLAB_DURABILITY_PROCESS)
call h5slab_create_dataset(file, "x", 0, [0], [H5SLAB_UNLIMITED])
call h5slab_append(file, "x", 1)
call h5slab_commit(file)
"""


def stored():
    with h5py.File("a.h5") as file:
        return file["x"][...].tolist()


def test_closing_commits_and_a_roll_back_or_abandoning_does_not(fortran):
    fortran(f"""{START}
        call h5slab_append(file, "x", 2)
        call h5slab_rollback(file)
        call h5slab_append(file, "x", 3)
        call h5slab_close(file)
        call h5slab_open(file, "a.h5", H5SLAB_MODE_UPDATE)
        call h5slab_append(file, "x", 4)
        call h5slab_abandon(file)
    """)
    assert stored() == [1, 3]


def test_a_failure_without_stat_stops_the_program_at_its_last_commit(program):
    body = f"""{START}
        call h5slab_append(file, "x", 2)
        call h5slab_append(file, "y", 3)
        call h5slab_close(file)
    """
    result = subprocess.run(program(body), capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "ERROR STOP h5slab: " in result.stderr
    assert '"a.h5" was not closed, so it keeps only what was committed' in result.stderr
    assert stored() == [1]


def test_a_copy_of_a_handle_never_reaches_another_file(fortran):
    lines = fortran(f"""
        type(h5slab_file) :: copy
        {START}
        copy = file
        call h5slab_append(copy, "x", 2)
        call h5slab_close(file)
        call h5slab_open(file, "a.h5", H5SLAB_MODE_UPDATE)
        call h5slab_close(copy)
        call h5slab_append(copy, "x", 3, stat=stat, errmsg=errmsg)
        print "(3l2)", h5slab_is_open(file), h5slab_is_open(copy), stat == H5SLAB_ERROR_STALE
        print "(a)", trim(errmsg)
        call h5slab_close(file)
    """)
    assert lines == [" T F T", "the file is not open"]
    assert stored() == [1, 2]


def test_a_reader_holds_one_commit_until_it_moves_on(program):
    body = f"""
        integer(int64), allocatable :: lengths(:)
        logical :: has_moved
        if (command_argument_count() > 0) then
          call h5slab_open(file, "a.h5", H5SLAB_MODE_UPDATE)
          call h5slab_append(file, "x", 2)
          call h5slab_close(file)
          stop
        end if
        {START}
        call h5slab_close(file)
        call h5slab_open(file, "a.h5", swmr=.true.)
        do i = 1, 4
          if (i < 4) call execute_command_line("./program append")
          has_moved = .false.
          if (i == 2) call h5slab_refresh(file)
          if (i > 2) call h5slab_wait_for_commit(file, 0.01, has_moved)
          call h5slab_get_shape(file, "x", lengths)
          print "(i0, l2)", lengths, has_moved
        end do
        call h5slab_close(file)
    """
    lines = subprocess.check_output(program(body), text=True).splitlines()
    assert lines == ["1 F", "3 F", "4 T", "4 F"]


def test_the_options_of_an_open(fortran):
    layout = h5py.VirtualLayout((), "i4")
    layout[...] = h5py.VirtualSource("missing.h5", "x", ())
    with h5py.File("a.h5", "w") as file, h5py.File("held.h5", "w") as held:
        file.create_virtual_dataset("virtual", layout, fillvalue=7)
        file["link"] = h5py.ExternalLink("new.h5", "/")
        file.close()
        held.flush()
        lines = fortran("""
            call h5slab_open(file, "new.h5", H5SLAB_MODE_UPDATE_OR_CREATE, &
              format=H5SLAB_FORMAT_V1_10, write_cache_nbytes=2_int64**32)
            call h5slab_close(file)
            call h5slab_open(file, "a.h5", missing_sources=H5SLAB_MISSING_SOURCES_FILL)
            call h5slab_read(file, "virtual", i)
            print "(l1)", i == 7, h5slab_exists(file, "link")
            call h5slab_close(file)
            call h5slab_open(file, "a.h5", other_files=H5SLAB_OTHER_FILES_NONE)
            print "(l1)", .not. h5slab_exists(file, "link", stat=stat)
            print "(l1)", stat == H5SLAB_ERROR_FORBIDDEN
            call h5slab_close(file)
            call h5slab_open(file, "held.h5", stat=stat)
            call h5slab_open(file, "held.h5", ignore_locks=.true.)
            print "(l1)", stat == H5SLAB_ERROR_LOCKED
            call h5slab_close(file)
        """)
    assert lines == ["T"] * 5
    with h5py.File("new.h5") as file:
        assert file.id.get_create_plist().get_version()[0] == 3


def test_objects_are_created_as_asked_and_described(fortran):
    lines = fortran("""
        integer(int64), allocatable :: lengths(:), most(:), chunk(:)
        type(h5slab_string), allocatable :: names(:)
        call h5slab_open(file, "a.h5", H5SLAB_MODE_CREATE)
        call h5slab_create_dataset(file, "g/x", 0d0, [4, 3, 0], [5, 3, H5SLAB_UNLIMITED], &
          [2, 3, 7], H5SLAB_FILTER_DEFLATE, [7], shuffle=.true., fletcher32=.true., &
          fill_value=-1.5d0)
        call h5slab_create_dataset(file, "long", .true., [2_int64**33], chunk_shape=[10_int64], &
          shuffle=.false., fill_value=.true.)
        call h5slab_create_dataset(file, "z", (0.0, 0.0), [2], fill_value=(1.0, 2.0))
        call h5slab_write(file, "long", .false., [h5slab_index(2_int64**33)])
        call h5slab_resize(file, "g/x", [5, 2, 1])
        call h5slab_create_group(file, "a/b")
        call h5slab_create_group(file, "gone")
        call h5slab_delete(file, "gone")
        call h5slab_write_attribute(file, "g", "m", reshape([1, 2, 3, 4, 5, 6], [3, 2]))
        call h5slab_get_shape(file, "g/x", lengths, most, chunk)
        print "(*(i0, :, 1x))", lengths, most, chunk
        call h5slab_get_shape(file, "z", chunk_shape=chunk)
        call h5slab_get_attribute_shape(file, "g", "m", lengths)
        print "(*(i0, :, 1x))", size(chunk), lengths
        call h5slab_list(file, "/", names)
        print "(*(a, :, 1x))", (names(i)%text, i=1, size(names))
        call h5slab_list_attributes(file, "g", names)
        print "(*(a, :, 1x))", (names(i)%text, i=1, size(names))
        print "(*(l1))", h5slab_exists(file, "a/b"), h5slab_exists(file, "gone/c"), &
          h5slab_exists(file, "g", "m"), h5slab_exists(file, "g", "n"), h5slab_exists(file, "z/c")
        call h5slab_close(file)
    """)
    assert lines == ["5 2 1 5 3 -1 2 3 7", "0 3 2", "a g long z", "m", "TFTFF"]
    with h5py.File("a.h5") as file:
        x = file["g/x"]
        assert (x.shape, x.maxshape, x.chunks) == ((1, 2, 5), (None, 3, 5), (7, 3, 2))
        assert (x.compression, x.compression_opts, x.shuffle, x.fletcher32) == ("gzip", 7, 1, 1)
        assert (x[...] == -1.5).all()
        assert not file["long"].shuffle
        assert file["long"][2**33 - 2 :].tolist() == [True, False]
        assert file["z"][...].tolist() == [1 + 2j] * 2
        assert list(file["a"]) == ["b"]


def test_threads_share_a_file_and_open_their_own(fortran):
    body = """
        call h5slab_open(file, "a.h5", H5SLAB_MODE_CREATE)
        !$omp parallel do num_threads(4)
        do i = 1, 200
          call work(i)
        end do
        call h5slab_close(file)
      contains
        subroutine work(n)
          integer, intent(in) :: n
          type(h5slab_file) :: own
          integer :: found
          call h5slab_open(own, "a.h5")
          call h5slab_create_dataset(file, repeat("x", n), 0, [n])
          call h5slab_write(file, repeat("x", n), spread(n, 1, n), threads=1)
          call h5slab_read(own, repeat("x", n), found, [h5slab_index(n)], threads=1)
          if (found /= n) error stop "wrong value"
          call h5slab_close(own)
        end subroutine
    """
    fortran(body, "-fopenmp")
    with h5py.File("a.h5") as file:
        for n in range(1, 201):
            np.testing.assert_array_equal(file["x" * n], [n] * n)
