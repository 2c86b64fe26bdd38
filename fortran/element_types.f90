!> Chooses the HDF5 type for each type of Fortran.
module h5slab_element_types
  use, intrinsic :: iso_fortran_env
  use h5slab_c_api
  use h5slab_outcomes
  use h5slab_views
  implicit none
  private
  public :: element_of, make_type

contains

  !> Gives H5SLAB_NOT_NATIVE for a type that the module does not take.
  pure integer function element_of(scalar) result(element)
    class(*), intent(in) :: scalar

    select type (scalar)
    type is (integer(int8)); element = H5SLAB_INT8
    type is (integer(int16)); element = H5SLAB_INT16
    type is (integer(int32)); element = H5SLAB_INT32
    type is (integer(int64)); element = H5SLAB_INT64
    type is (real(real32)); element = H5SLAB_FLOAT32
    type is (real(real64)); element = H5SLAB_FLOAT64
    type is (complex(real32)); element = H5SLAB_COMPLEX64
    type is (complex(real64)); element = H5SLAB_COMPLEX128
    type is (logical); element = LOGICAL_ELEMENT
    type is (character(*)); element = CHARACTER_ELEMENT
    type is (h5slab_string); element = STRING_ELEMENT
    class default; element = H5SLAB_NOT_NATIVE
    end select
  end function

  !> Makes a type for the caller to close. Characters have a variable length unless one is given.
  subroutine make_type(element, type, outcome, length)
    integer, intent(in) :: element
    type(c_ptr), intent(out) :: type
    type(call_outcome), intent(inout) :: outcome
    integer(int64), intent(in), optional :: length
    integer(c_int), parameter :: IS_UTF8 = 1

    type = c_null_ptr
    if (.not. outcome%is_ok()) return
    if (element == LOGICAL_ELEMENT) then
      call make_boolean(type, outcome)
    else if (element == CHARACTER_ELEMENT .and. present(length)) then
      call outcome%take(c_type_create_string(length, H5SLAB_SPACE_PADDED, IS_UTF8, type))
    else if (element == CHARACTER_ELEMENT .or. element == STRING_ELEMENT) then
      call outcome%take( &
        c_type_create_string(H5SLAB_VARIABLE, H5SLAB_NULL_TERMINATED, IS_UTF8, type))
    else
      call outcome%take(c_type_copy(c_type_native(element), type))
    end if
  end subroutine

  !> HDF5 has no such type. This is the enum that h5py takes for one.
  subroutine make_boolean(type, outcome)
    type(c_ptr), intent(out) :: type
    type(call_outcome), intent(inout) :: outcome
    character(6), target :: names(2)
    integer(int8), target :: values(2)
    type(c_member) :: members(2)
    integer :: i

    names = [character(6) :: "FALSE"//c_null_char, "TRUE"//c_null_char]
    values = [0_int8, 1_int8]
    do i = 1, size(members)
      members(i)%name = c_loc(names(i))
      members(i)%value = c_loc(values(i))
    end do
    call outcome%take(c_type_create_enum(c_type_native(H5SLAB_INT8), 2_c_size_t, members, type))
  end subroutine
end module
