!> Reads, writes and appends the elements of datasets.
module h5slab_transfers
  use, intrinsic :: iso_fortran_env, only: int64
  use h5slab_buffers
  use h5slab_c_api
  use h5slab_constants
  use h5slab_datasets
  use h5slab_extents
  use h5slab_files
  use h5slab_outcomes
  use h5slab_sections
  use h5slab_text
  use h5slab_views
  use h5slab_wording
  implicit none
  private
  public :: read_view, write_view, append_view

contains

  subroutine read_view(file, path, view, section, threads, outcome)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    type(array_view), intent(in) :: view
    type(h5slab_subscript), intent(in), optional :: section(:)
    integer, intent(in), optional :: threads
    type(call_outcome), intent(out) :: outcome
    type(opened_dataset) :: dataset
    type(c_read_options) :: options
    type(typed_buffer) :: buffer
    type(c_ptr) :: values

    options%struct_size = c_sizeof(options)
    if (present(threads)) options%threads = threads
    call open_dataset(file, path, dataset, outcome)
    call require_usable(view, outcome)
    call select_section(dataset%space, dataset%extent%shape, section, view%shape, outcome)
    if (holds_text(view)) then
      values = c_null_ptr
      call require_text(dataset%type, outcome)
      if (outcome%is_ok()) call outcome%take( &
        c_dataset_read_values(dataset%handle, c_null_ptr, dataset%space, options, values))
      call deliver_text_values(values, view, outcome)
      call outcome%take(c_values_close(values))
    else
      call open_buffer(view, buffer, outcome)
      if (outcome%is_ok()) call outcome%take( &
        c_dataset_read(dataset%handle, buffer%type, c_null_ptr, dataset%space, buffer%address, &
                       buffer%nbytes, options))
      call deliver_buffer(buffer, outcome)
      call close_buffer(buffer, outcome)
    end if
    call close_dataset(dataset, outcome)
  end subroutine

  subroutine write_view(file, path, view, section, threads, outcome)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    type(array_view), intent(in) :: view
    type(h5slab_subscript), intent(in), optional :: section(:)
    integer, intent(in), optional :: threads
    type(call_outcome), intent(out) :: outcome
    type(opened_dataset) :: dataset
    type(typed_buffer) :: buffer
    type(c_ptr) :: values

    call open_dataset(file, path, dataset, outcome)
    call require_usable(view, outcome)
    call select_section(dataset%space, dataset%extent%shape, section, view%shape, outcome)
    if (holds_text(view)) then
      call make_text_values(view, dataset%type, values, outcome)
      if (outcome%is_ok()) call outcome%take( &
        c_dataset_write_values(dataset%handle, values, dataset%space, write_options(threads)))
      call outcome%take(c_values_close(values))
    else
      call open_buffer(view, buffer, outcome)
      call fill_buffer(buffer)
      if (outcome%is_ok()) call outcome%take( &
        c_dataset_write(dataset%handle, buffer%type, c_null_ptr, dataset%space, buffer%address, &
                        buffer%nbytes, write_options(threads)))
      call close_buffer(buffer, outcome)
    end if
    call close_dataset(dataset, outcome)
  end subroutine

  subroutine append_view(file, path, view, axis, threads, outcome)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    type(array_view), intent(in) :: view
    integer, intent(in), optional :: axis, threads
    type(call_outcome), intent(out) :: outcome
    type(opened_dataset) :: dataset
    type(typed_buffer) :: buffer
    type(c_ptr) :: values
    integer(int64) :: count
    integer :: growing_axis, axis_in_c

    call open_dataset(file, path, dataset, outcome)
    call require_usable(view, outcome)
    growing_axis = size(dataset%extent%shape)
    if (present(axis)) growing_axis = axis
    call measure_growth(dataset%extent, growing_axis, view%shape, count, outcome)
    axis_in_c = size(dataset%extent%shape) - max(growing_axis, 1)
    if (holds_text(view)) then
      call make_text_values(view, dataset%type, values, outcome)
      if (outcome%is_ok()) call outcome%take( &
        c_dataset_append_values(dataset%handle, axis_in_c, count, values, write_options(threads)))
      call outcome%take(c_values_close(values))
    else
      call open_buffer(view, buffer, outcome)
      call fill_buffer(buffer)
      if (outcome%is_ok()) call outcome%take( &
        c_dataset_append(dataset%handle, axis_in_c, count, buffer%type, buffer%address, &
                         buffer%nbytes, write_options(threads)))
      call close_buffer(buffer, outcome)
    end if
    call close_dataset(dataset, outcome)
  end subroutine

  !> Finds by how much a variable lengthens the axis. One that lacks the axis is a single layer.
  subroutine measure_growth(extent, axis, variable_shape, count, outcome)
    type(array_extent), intent(in) :: extent
    integer, intent(in) :: axis
    integer(int64), intent(in) :: variable_shape(:)
    integer(int64), intent(out) :: count
    type(call_outcome), intent(inout) :: outcome
    integer(int64) :: shape(size(extent%shape))

    count = 1
    shape = extent%shape
    if (size(shape) == 0) then
      call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, "a scalar dataset cannot grow")
    else if (axis < 1 .or. axis > size(shape)) then
      call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, &
                        "the shape "//tuple(shape)//" has no axis "//decimal(axis))
    end if
    if (.not. outcome%is_ok()) return

    if (size(variable_shape) == size(shape)) count = variable_shape(axis)
    shape(axis) = count
    call require_conforming(variable_shape, "an addition to axis "//decimal(axis), shape, outcome)
    shape(axis) = extent%shape(axis) + count
    call require_within("the new shape", shape, 0, extent%max_shape, outcome)
  end subroutine

  pure function write_options(threads) result(options)
    integer, intent(in), optional :: threads
    type(c_write_options) :: options

    options%struct_size = c_sizeof(options)
    if (present(threads)) options%threads = threads
  end function
end module
