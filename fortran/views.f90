!> Describes the caller's variable without its type and rank, so that each call is written once.
module h5slab_views
  use, intrinsic :: iso_fortran_env, only: int64
  use h5slab_c_types
  use h5slab_constants
  use h5slab_outcomes
  implicit none
  private
  public :: require_usable, element_count, holds_text

  !> Text of any length. Unlike a character variable it is never too short, and has no padding.
  type, public :: h5slab_string
    character(:), allocatable :: text
  end type

  !> These stand beside the values of h5slab_native, for the elements that C has no type for.
  integer, parameter, public :: LOGICAL_ELEMENT = -1, CHARACTER_ELEMENT = -2, STRING_ELEMENT = -3

  type, public :: array_view
    integer :: element = H5SLAB_NOT_NATIVE
    integer(int64) :: element_nbytes = 0
    integer(int64), allocatable :: shape(:)
    logical :: is_contiguous = .true.
    type(c_ptr) :: address = c_null_ptr  !< It is null if there are no bytes.
  end type

contains

  subroutine require_usable(view, outcome)
    type(array_view), intent(in) :: view
    type(call_outcome), intent(inout) :: outcome

    if (any(view%shape < 0)) then
      call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, &
                        "an assumed-size array has no shape; pass a section, such as a(1:n)")
    else if (.not. view%is_contiguous .and. element_count(view) > 1) then
      ! gfortran 12 omits the copy for a section that has an associate name.
      call outcome%fail(H5SLAB_ERROR_UNSUPPORTED, "the compiler did not make the array "// &
                        "contiguous; pass the section itself, and not an associate name for it")
    end if
  end subroutine

  pure integer(int64) function element_count(view)
    type(array_view), intent(in) :: view

    element_count = product(view%shape)
  end function

  pure logical function holds_text(view)
    type(array_view), intent(in) :: view

    holds_text = view%element == CHARACTER_ELEMENT .or. view%element == STRING_ELEMENT
  end function
end module
