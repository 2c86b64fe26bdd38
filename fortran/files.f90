!> Opens, commits, refreshes and closes files.
module h5slab_files
  use, intrinsic :: iso_fortran_env, only: int64
  use h5slab_c_api
  use h5slab_constants
  use h5slab_outcomes
  use h5slab_wording
  implicit none
  private
  public :: h5slab_open, h5slab_is_open, h5slab_close, h5slab_abandon, h5slab_commit
  public :: h5slab_rollback, h5slab_refresh, h5slab_wait_for_commit, find_handle

  !> Names an open file, as a unit number does. Its copies name the same one.
  type, public :: h5slab_file
    private
    integer(c_int64_t) :: number = 0
  end type

  ! These are in file_table.cpp.
  interface
    integer(c_int64_t) function add_file(handle, name, is_writable) &
        bind(c, name="h5slab_fortran_add_file")
      import
      type(c_ptr), value :: handle, name
      logical(c_bool), value :: is_writable
    end function

    type(c_ptr) function find_file(number, name) bind(c, name="h5slab_fortran_find_file")
      import
      integer(c_int64_t), value :: number
      type(c_ptr), intent(out), optional :: name
    end function

    type(c_ptr) function remove_file(number) bind(c, name="h5slab_fortran_remove_file")
      import
      integer(c_int64_t), value :: number
    end function
  end interface

contains

  !> The options are those of h5slab_file_options. By default, the file is opened for reading.
  subroutine h5slab_open(file, path, mode, durability, format, swmr, ignore_locks, other_files, &
                         missing_sources, chunk_cache_nbytes, write_cache_nbytes, stat, errmsg)
    type(h5slab_file), intent(inout) :: file
    character(*), intent(in) :: path
    integer, intent(in), optional :: mode, durability, format, other_files, missing_sources
    logical, intent(in), optional :: swmr, ignore_locks
    integer(int64), intent(in), optional :: chunk_cache_nbytes, write_cache_nbytes
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_file_options) :: options
    type(c_ptr) :: handle, name

    options%struct_size = c_sizeof(options)
    if (present(mode)) options%mode = mode
    if (present(durability)) options%durability = durability
    if (present(format)) options%format = format
    if (present(swmr)) options%swmr = merge(1, 0, swmr)
    if (present(ignore_locks)) options%ignore_locks = merge(1, 0, ignore_locks)
    if (present(other_files)) options%other_files = other_files
    if (present(missing_sources)) options%missing_sources = missing_sources
    if (present(chunk_cache_nbytes)) options%chunk_cache_nbytes = chunk_cache_nbytes
    if (present(write_cache_nbytes)) options%write_cache_nbytes = write_cache_nbytes

    if (c_associated(find_file(file%number, name))) then
      call outcome%concern("file", from_c(name))
      call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, "the variable still has this file open")
    else if (min(options%chunk_cache_nbytes, options%write_cache_nbytes) < 0) then
      call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, "the size of a cache cannot be negative")
    end if
    if (outcome%is_ok()) call outcome%take(c_path_without_secrets(to_c(path), name))
    if (outcome%is_ok()) call outcome%take(c_file_open(to_c(path), options, handle))
    if (outcome%is_ok()) then
      file%number = add_file(handle, name, logical(options%mode /= H5SLAB_MODE_READ, c_bool))
    end if
    call outcome%report(stat, errmsg)
  end subroutine

  logical function h5slab_is_open(file)
    type(h5slab_file), intent(in) :: file

    h5slab_is_open = c_associated(find_file(file%number))
  end function

  !> Commits, and closes the file even if that fails. It does nothing to a file that is not open.
  subroutine h5slab_close(file, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome

    call outcome%take(c_file_close(remove_file(file%number)))
    call outcome%report(stat, errmsg)
  end subroutine

  !> Closes the file, and drops the changes since the last commit.
  subroutine h5slab_abandon(file, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome

    call outcome%take(c_file_abandon(remove_file(file%number)))
    call outcome%report(stat, errmsg)
  end subroutine

  !> Makes all changes so far durable, in one step.
  subroutine h5slab_commit(file, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call apply(c_file_commit, file, stat, errmsg)
  end subroutine

  !> Drops the changes since the last commit.
  subroutine h5slab_rollback(file, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call apply(c_file_rollback, file, stat, errmsg)
  end subroutine

  !> Moves a reader on to the file's latest commit.
  subroutine h5slab_refresh(file, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call apply(c_file_refresh, file, stat, errmsg)
  end subroutine

  !> Waits up to `timeout` seconds for a later commit, and moves on to it.
  subroutine h5slab_wait_for_commit(file, timeout, has_moved, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    real, intent(in) :: timeout
    logical, intent(out) :: has_moved
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_ptr) :: handle
    integer(c_int) :: flag

    flag = 0
    call find_handle(file, handle, outcome)
    if (outcome%is_ok()) then
      call outcome%take(c_file_wait_for_commit(handle, real(timeout, c_double), flag))
    end if
    has_moved = flag /= 0
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine apply(action, file, stat, errmsg)
    procedure(c_file_commit) :: action
    type(h5slab_file), intent(in) :: file
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_ptr) :: handle

    call find_handle(file, handle, outcome)
    if (outcome%is_ok()) call outcome%take(action(handle))
    call outcome%report(stat, errmsg)
  end subroutine

  !> Gives the C handle, which the file keeps, and makes the file the subject of the outcome.
  subroutine find_handle(file, handle, outcome)
    type(h5slab_file), intent(in) :: file
    type(c_ptr), intent(out) :: handle
    type(call_outcome), intent(inout) :: outcome
    type(c_ptr) :: name

    handle = find_file(file%number, name)
    if (c_associated(handle)) then
      call outcome%concern("file", from_c(name))
    else
      call outcome%fail(H5SLAB_ERROR_STALE, "the file is not open")
    end if
  end subroutine
end module
