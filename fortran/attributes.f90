!> Reads, writes and deletes attributes.
module h5slab_attributes
  use, intrinsic :: iso_fortran_env, only: int64
  use h5slab_buffers
  use h5slab_c_api
  use h5slab_element_types
  use h5slab_extents
  use h5slab_files
  use h5slab_objects
  use h5slab_outcomes
  use h5slab_text
  use h5slab_views
  use h5slab_wording
  implicit none
  private
  public :: h5slab_get_attribute_shape, h5slab_delete_attribute
  public :: read_attribute_view, write_attribute_view

contains

  !> A scalar has a shape of size 0.
  subroutine h5slab_get_attribute_shape(file, path, name, shape, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path, name
    integer(int64), allocatable, intent(out) :: shape(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_ptr) :: attribute

    call open_attribute(file, path, name, attribute, shape, outcome)
    call outcome%take(c_attribute_close(attribute))
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine h5slab_delete_attribute(file, path, name, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path, name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_ptr) :: object

    call open_object(file, path, object, outcome)
    if (outcome%is_ok()) call outcome%take(c_attribute_delete(object, to_c(name)))
    call outcome%take(c_object_close(object))
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine read_attribute_view(file, path, name, view, outcome)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path, name
    type(array_view), intent(in) :: view
    type(call_outcome), intent(out) :: outcome
    type(c_ptr) :: attribute, type, values
    type(typed_buffer) :: buffer
    integer(int64), allocatable :: shape(:)

    call open_attribute(file, path, name, attribute, shape, outcome)
    call require_usable(view, outcome)
    call require_conforming(view%shape, "the attribute", shape, outcome)
    if (holds_text(view)) then
      type = c_null_ptr
      values = c_null_ptr
      if (outcome%is_ok()) call outcome%take(c_attribute_type(attribute, type))
      call require_text(type, outcome)
      if (outcome%is_ok()) call outcome%take(c_attribute_read_values(attribute, c_null_ptr, values))
      call deliver_text_values(values, view, outcome)
      call outcome%take(c_values_close(values))
      call outcome%take(c_type_close(type))
    else
      call open_buffer(view, buffer, outcome)
      if (outcome%is_ok()) call outcome%take( &
        c_attribute_read(attribute, buffer%type, buffer%address, buffer%nbytes))
      call deliver_buffer(buffer, outcome)
      call close_buffer(buffer, outcome)
    end if
    call outcome%take(c_attribute_close(attribute))
  end subroutine

  subroutine write_attribute_view(file, path, name, view, outcome)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path, name
    type(array_view), intent(in) :: view
    type(call_outcome), intent(out) :: outcome
    type(c_ptr) :: object, space, type, values
    type(typed_buffer) :: buffer

    call open_object(file, path, object, outcome)
    call outcome%concern("attribute", name)
    call require_usable(view, outcome)
    call make_space(view%shape, space, outcome)
    if (holds_text(view)) then
      call make_type(view%element, type, outcome)
      call make_text_values(view, type, values, outcome)
      if (outcome%is_ok()) call outcome%take( &
        c_attribute_write_values(object, to_c(name), c_null_ptr, space, values))
      call outcome%take(c_values_close(values))
      call outcome%take(c_type_close(type))
    else
      call open_buffer(view, buffer, outcome)
      call fill_buffer(buffer)
      if (outcome%is_ok()) call outcome%take( &
        c_attribute_write(object, to_c(name), c_null_ptr, space, buffer%type, buffer%address, &
                          buffer%nbytes))
      call close_buffer(buffer, outcome)
    end if
    call outcome%take(c_space_close(space))
    call outcome%take(c_object_close(object))
  end subroutine

  !> Opens an attribute for the caller to close, and makes it the subject of the outcome.
  subroutine open_attribute(file, path, name, attribute, shape, outcome)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path, name
    type(c_ptr), intent(out) :: attribute
    integer(int64), allocatable, intent(out) :: shape(:)
    type(call_outcome), intent(inout) :: outcome
    type(c_ptr) :: object, space
    type(array_extent) :: extent

    attribute = c_null_ptr
    space = c_null_ptr
    call open_object(file, path, object, outcome)
    call outcome%concern("attribute", name)
    if (outcome%is_ok()) call outcome%take(c_attribute_open(object, to_c(name), attribute))
    if (outcome%is_ok()) call outcome%take(c_attribute_space(attribute, space))
    call get_extent(space, extent, outcome)
    call move_alloc(extent%shape, shape)
    call outcome%take(c_space_close(space))
    call outcome%take(c_object_close(object))
  end subroutine
end module
