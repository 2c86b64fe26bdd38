!> Creates datasets.
module h5slab_creation
  use, intrinsic :: iso_fortran_env, only: int8, int32, int64
  use h5slab_c_api
  use h5slab_constants
  use h5slab_element_types
  use h5slab_extents
  use h5slab_files
  use h5slab_objects
  use h5slab_outcomes
  use h5slab_views
  use h5slab_wording
  implicit none
  private
  public :: h5slab_create_dataset

  !> Creates a dataset of the type and kind of the scalar `mold`, and any missing groups on the way.
  !> The three shapes are integers of one kind. `compression` is an H5SLAB_FILTER_ constant, or the
  !> number of a plugin, and `parameters` are that filter's.
  interface h5slab_create_dataset
    module procedure create_int32, create_int64
  end interface

contains

  subroutine create_int64(file, path, mold, shape, max_shape, chunk_shape, compression, &
                          parameters, shuffle, fletcher32, fill_value, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    class(*), intent(in) :: mold
    integer(int64), intent(in) :: shape(:)
    integer(int64), intent(in), optional :: max_shape(:), chunk_shape(:)
    integer, intent(in), optional :: compression, parameters(:)
    logical, intent(in), optional :: shuffle, fletcher32
    class(*), intent(in), optional :: fill_value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_ptr) :: root, type, space
    type(c_dataset_options) :: options
    ! The options point to these.
    integer(int64), allocatable, target :: c_chunk_shape(:)
    integer(c_int32_t), allocatable, target :: c_parameters(:)
    type(c_filter), allocatable, target :: filters(:)
    integer(int8), allocatable, target :: fill_bytes(:)

    call open_root(file, root, outcome)
    call outcome%concern("path", path)
    call make_type_like(mold, type, outcome)
    if (present(max_shape)) then
      call make_growing_space(shape, max_shape, chunk_shape, space, outcome)
    else
      call make_growing_space(shape, shape, chunk_shape, space, outcome)
    end if

    options%struct_size = c_sizeof(options)
    if (present(chunk_shape)) then
      allocate (c_chunk_shape, source=reversed(chunk_shape))
      if (size(chunk_shape) > 0) options%chunk_shape = c_loc(c_chunk_shape)
    end if
    if (present(parameters)) allocate (c_parameters, source=parameters)
    call list_filters(compression, c_parameters, shuffle, fletcher32, filters, outcome)
    options%filter_count = size(filters)
    if (size(filters) > 0) options%filters = c_loc(filters)
    if (present(fill_value)) call encode_fill_value(fill_value, mold, fill_bytes, outcome)
    if (allocated(fill_bytes)) then
      options%fill_value = c_loc(fill_bytes)
      options%fill_value_nbytes = size(fill_bytes)
    end if

    if (outcome%is_ok()) call outcome%take(c_dataset_create(root, to_c(path), type, space, options))
    call outcome%take(c_space_close(space))
    call outcome%take(c_type_close(type))
    call outcome%take(c_object_close(root))
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine create_int32(file, path, mold, shape, max_shape, chunk_shape, compression, &
                          parameters, shuffle, fletcher32, fill_value, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    class(*), intent(in) :: mold
    integer(int32), intent(in) :: shape(:)
    integer(int32), intent(in), optional :: max_shape(:), chunk_shape(:)
    integer, intent(in), optional :: compression, parameters(:)
    logical, intent(in), optional :: shuffle, fletcher32
    class(*), intent(in), optional :: fill_value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    ! One that stays unallocated is passed on as absent.
    integer(int64), allocatable :: wide_max_shape(:), wide_chunk_shape(:)

    if (present(max_shape)) allocate (wide_max_shape, source=int(max_shape, int64))
    if (present(chunk_shape)) allocate (wide_chunk_shape, source=int(chunk_shape, int64))
    call create_int64(file, path, mold, int(shape, int64), wide_max_shape, wide_chunk_shape, &
                      compression, parameters, shuffle, fletcher32, fill_value, stat, errmsg)
  end subroutine

  subroutine make_type_like(mold, type, outcome)
    class(*), intent(in) :: mold
    type(c_ptr), intent(out) :: type
    type(call_outcome), intent(inout) :: outcome

    if (element_of(mold) == H5SLAB_NOT_NATIVE) then
      call outcome%fail(H5SLAB_ERROR_UNSUPPORTED, "mold has a type or kind that cannot be stored")
    end if
    select type (mold)
    type is (character(*))
      if (len(mold) == 0) call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, "mold has the length 0")
      call make_type(CHARACTER_ELEMENT, type, outcome, len(mold, int64))
    class default
      call make_type(element_of(mold), type, outcome)
    end select
  end subroutine

  !> The shapes are checked here, since the messages of C would number the axes its way.
  subroutine make_growing_space(shape, max_shape, chunk_shape, space, outcome)
    integer(int64), intent(in) :: shape(:), max_shape(:)
    integer(int64), intent(in), optional :: chunk_shape(:)
    type(c_ptr), intent(out) :: space
    type(call_outcome), intent(inout) :: outcome

    call require_rank("max_shape", size(max_shape), shape, outcome)
    call require_within("shape", shape, 0, max_shape, outcome)
    if (present(chunk_shape)) then
      call require_rank("chunk_shape", size(chunk_shape), shape, outcome)
      call require_within("chunk_shape", chunk_shape, 1, max_shape, outcome)
    end if
    call make_space(shape, space, outcome)
    if (outcome%is_ok()) call outcome%take(c_space_set_max_shape(space, reversed(max_shape)))
  end subroutine

  !> The filters are in h5py's order, and point to the parameters.
  subroutine list_filters(compression, parameters, shuffle, fletcher32, filters, outcome)
    integer, intent(in), optional :: compression
    integer(c_int32_t), allocatable, intent(in), target :: parameters(:)
    logical, intent(in), optional :: shuffle, fletcher32
    type(c_filter), allocatable, intent(out) :: filters(:)
    type(call_outcome), intent(inout) :: outcome
    type(c_filter) :: compressor

    allocate (filters(0))
    if (present(shuffle)) then
      if (shuffle) filters = [filters, c_filter(H5SLAB_FILTER_SHUFFLE)]
    end if
    if (present(compression)) then
      compressor%id = compression
      if (allocated(parameters)) compressor%parameter_count = size(parameters)
      if (compressor%parameter_count > 0) compressor%parameters = c_loc(parameters)
      filters = [filters, compressor]
    else if (allocated(parameters)) then
      call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, "parameters are given without compression")
    end if
    if (present(fletcher32)) then
      if (fletcher32) filters = [filters, c_filter(H5SLAB_FILTER_FLETCHER32)]
    end if
  end subroutine

  !> The bytes stay unallocated if that fails.
  subroutine encode_fill_value(fill_value, mold, bytes, outcome)
    class(*), intent(in) :: fill_value, mold
    integer(int8), allocatable, intent(out) :: bytes(:)
    type(call_outcome), intent(inout) :: outcome

    if (element_of(fill_value) /= element_of(mold)) then
      call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, "fill_value must have the type and kind of mold")
    else if (any(element_of(mold) == [CHARACTER_ELEMENT, STRING_ELEMENT])) then
      call outcome%fail(H5SLAB_ERROR_UNSUPPORTED, "text takes no fill_value, and starts empty")
    end if
    if (.not. outcome%is_ok()) return
    select type (fill_value)
    type is (logical)
      bytes = [merge(1_int8, 0_int8, fill_value)]
    class default
      bytes = transfer(fill_value, 0_int8, storage_size(fill_value)/8)
    end select
  end subroutine
end module
