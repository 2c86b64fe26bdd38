!> Opens a dataset for the length of one call, and tells or changes its shape.
!>
!> A program holds no handle to a dataset. One that it forgot to close would keep the file locked.
module h5slab_datasets
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use h5slab_c_api
  use h5slab_extents
  use h5slab_files
  use h5slab_outcomes
  use h5slab_wording
  implicit none
  private
  public :: h5slab_get_shape, h5slab_resize, open_dataset, close_dataset

  type, public :: opened_dataset
    type(c_ptr) :: handle = c_null_ptr, space = c_null_ptr, type = c_null_ptr
    type(array_extent) :: extent
  end type

  !> Changes the shape, up to the maximum. New elements have the fill value.
  interface h5slab_resize
    module procedure resize_int32, resize_int64
  end interface

contains

  !> A scalar has a shape of size 0. So has chunk_shape, unless the dataset is chunked.
  subroutine h5slab_get_shape(file, path, shape, max_shape, chunk_shape, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    integer(int64), allocatable, intent(out), optional :: shape(:), max_shape(:), chunk_shape(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(opened_dataset) :: dataset
    type(c_dataset_info) :: info
    integer :: chunk_rank

    info%struct_size = c_sizeof(info)
    call open_dataset(file, path, dataset, outcome)
    if (outcome%is_ok()) call outcome%take(c_dataset_get_info(dataset%handle, info))
    chunk_rank = merge(size(dataset%extent%shape), 0, info%layout == H5SLAB_LAYOUT_CHUNKED)
    if (present(shape)) shape = dataset%extent%shape
    if (present(max_shape)) max_shape = dataset%extent%max_shape
    if (present(chunk_shape)) chunk_shape = reversed(info%chunk_shape(:chunk_rank))
    call close_dataset(dataset, outcome)
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine resize_int64(file, path, shape, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    integer(int64), intent(in) :: shape(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(opened_dataset) :: dataset

    call open_dataset(file, path, dataset, outcome)
    call require_rank("shape", size(shape), dataset%extent%shape, outcome)
    call require_within("the new shape", shape, 0, dataset%extent%max_shape, outcome)
    if (outcome%is_ok()) call outcome%take(c_dataset_resize(dataset%handle, reversed(shape)))
    call close_dataset(dataset, outcome)
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine resize_int32(file, path, shape, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    integer(int32), intent(in) :: shape(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call resize_int64(file, path, int(shape, int64), stat, errmsg)
  end subroutine

  !> Makes the dataset the subject of the outcome. After a failure, its extent has the rank 0.
  subroutine open_dataset(file, path, dataset, outcome)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    type(opened_dataset), intent(out) :: dataset
    type(call_outcome), intent(inout) :: outcome
    type(c_ptr) :: handle

    call find_handle(file, handle, outcome)
    call outcome%concern("path", path)
    if (outcome%is_ok()) call outcome%take(c_dataset_open(handle, to_c(path), dataset%handle))
    if (outcome%is_ok()) call outcome%take(c_dataset_space(dataset%handle, dataset%space))
    if (outcome%is_ok()) call outcome%take(c_dataset_type(dataset%handle, dataset%type))
    call get_extent(dataset%space, dataset%extent, outcome)
  end subroutine

  subroutine close_dataset(dataset, outcome)
    type(opened_dataset), intent(in) :: dataset
    type(call_outcome), intent(inout) :: outcome

    call outcome%take(c_type_close(dataset%type))
    call outcome%take(c_space_close(dataset%space))
    call outcome%take(c_dataset_close(dataset%handle))
  end subroutine
end module
