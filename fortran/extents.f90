!> Converts shapes between Fortran and a space of C, which lists the axes in the opposite order.
module h5slab_extents
  use, intrinsic :: iso_fortran_env, only: int64
  use h5slab_c_api
  use h5slab_constants
  use h5slab_outcomes
  use h5slab_wording
  implicit none
  private
  public :: reversed, get_extent, make_space, require_rank, require_within, require_conforming

  !> Its axes are in Fortran's order.
  type, public :: array_extent
    integer(int64), allocatable :: shape(:), max_shape(:)
  end type

contains

  pure function reversed(numbers)
    integer(int64), intent(in) :: numbers(:)
    integer(int64) :: reversed(size(numbers))

    reversed = numbers(size(numbers):1:-1)
  end function

  !> A null space counts as an array with the shape (0), since Fortran has nothing nearer.
  subroutine get_extent(space, extent, outcome)
    type(c_ptr), intent(in) :: space
    type(array_extent), intent(out) :: extent
    type(call_outcome), intent(inout) :: outcome
    type(c_space_info) :: info

    info%struct_size = c_sizeof(info)
    if (outcome%is_ok()) call outcome%take(c_space_get_info(space, info))
    if (info%is_null /= 0) info = c_space_info(rank=1)
    extent%shape = reversed(info%shape(:info%rank))
    extent%max_shape = reversed(info%max_shape(:info%rank))
  end subroutine

  !> Makes a space for the caller to close.
  subroutine make_space(shape, space, outcome)
    integer(int64), intent(in) :: shape(:)
    type(c_ptr), intent(out) :: space
    type(call_outcome), intent(inout) :: outcome

    space = c_null_ptr
    if (outcome%is_ok()) call outcome%take(c_space_create(size(shape), reversed(shape), space))
  end subroutine

  !> Requires that the argument `name`, which has `count` entries, has one for each axis.
  subroutine require_rank(name, count, shape, outcome)
    character(*), intent(in) :: name
    integer, intent(in) :: count
    integer(int64), intent(in) :: shape(:)
    type(call_outcome), intent(inout) :: outcome

    if (count == size(shape)) return
    call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, name//" has the size "//decimal(count)// &
                      ", but the shape "//tuple(shape)//" has the rank "//decimal(size(shape)))
  end subroutine

  !> Requires that each of the lengths `name` lies between `least` and its axis's maximum.
  subroutine require_within(name, lengths, least, max_shape, outcome)
    character(*), intent(in) :: name
    integer(int64), intent(in) :: lengths(:), max_shape(:)
    integer, intent(in) :: least
    type(call_outcome), intent(inout) :: outcome
    integer :: axis

    if (.not. outcome%is_ok()) return
    do axis = 1, size(lengths)
      if (lengths(axis) < least) then
        call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, "axis "//decimal(axis)//" of "//name//" "// &
                          tuple(lengths)//" must be at least "//decimal(least))
      else if (max_shape(axis) /= H5SLAB_UNLIMITED .and. lengths(axis) > max_shape(axis)) then
        call outcome%fail(H5SLAB_ERROR_OUT_OF_RANGE, "axis "//decimal(axis)//" of "//name//" "// &
                          tuple(lengths)//" exceeds its maximum, "//decimal(max_shape(axis)))
      end if
    end do
  end subroutine

  !> Requires that the variable has the shape of what is called `name`, but for axes of length 1.
  !> Equal sizes would not be enough: an array with its axes exchanged would get scrambled values.
  subroutine require_conforming(variable_shape, name, shape, outcome)
    integer(int64), intent(in) :: variable_shape(:), shape(:)
    character(*), intent(in) :: name
    type(call_outcome), intent(inout) :: outcome

    if (count(variable_shape /= 1) == count(shape /= 1)) then
      if (all(pack(variable_shape, variable_shape /= 1) == pack(shape, shape /= 1))) return
    end if
    call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, "the variable has the shape "// &
                      tuple(variable_shape)//", but "//name//" has "//tuple(shape))
  end subroutine
end module
