!> Selects a section of a dataset, by the rules for a section of an array.
module h5slab_sections
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64
  use h5slab_c_api
  use h5slab_constants
  use h5slab_extents
  use h5slab_outcomes
  use h5slab_wording
  implicit none
  private
  public :: h5slab_range, h5slab_index, select_section

  !> What a section takes along one axis.
  type, public :: h5slab_subscript
    private
    integer(int64) :: first = 1, last = 0, step = 1
    logical :: has_last = .false., is_integral = .true.
  end type

contains

  !> The triplet first:last:step. Each is an integer of any kind, and may be left out.
  pure function h5slab_range(first, last, step) result(subscript)
    class(*), intent(in), optional :: first, last, step
    type(h5slab_subscript) :: subscript

    subscript%has_last = present(last)
    if (present(first)) call widen(first, subscript%first, subscript%is_integral)
    if (present(last)) call widen(last, subscript%last, subscript%is_integral)
    if (present(step)) call widen(step, subscript%step, subscript%is_integral)
  end function

  !> One index, which is an integer of any kind.
  pure function h5slab_index(index) result(subscript)
    class(*), intent(in) :: index
    type(h5slab_subscript) :: subscript

    subscript = h5slab_range(index, index)
  end function

  pure subroutine widen(number, wide, is_integral)
    class(*), intent(in) :: number
    integer(int64), intent(inout) :: wide
    logical, intent(inout) :: is_integral

    select type (number)
    type is (integer(int8)); wide = number
    type is (integer(int16)); wide = number
    type is (integer(int32)); wide = number
    type is (integer(int64)); wide = number
    class default; is_integral = .false.
    end select
  end subroutine

  !> Selects the section in a space of this shape, and requires that the variable conforms to it.
  subroutine select_section(space, shape, section, variable_shape, outcome)
    type(c_ptr), intent(in) :: space
    integer(int64), intent(in) :: shape(:), variable_shape(:)
    type(h5slab_subscript), intent(in), optional :: section(:)
    type(call_outcome), intent(inout) :: outcome
    type(c_axis) :: axes(size(shape))
    integer(int64) :: counts(size(shape))
    integer :: axis

    if (.not. present(section)) then
      call require_conforming(variable_shape, "the dataset", shape, outcome)
      return
    end if
    call require_rank("section", size(section), shape, outcome)
    if (.not. outcome%is_ok()) return
    do axis = 1, size(shape)
      call resolve(section(axis), axis, shape(axis), axes(axis), outcome)
      counts(axis) = axes(axis)%count
    end do
    call require_conforming(variable_shape, "the section", counts, outcome)
    if (outcome%is_ok()) then
      call outcome%take(c_space_select_axes(space, size(axes), axes(size(axes):1:-1)))
    end if
  end subroutine

  !> As in Fortran, only the indices that a triplet takes must lie within the axis.
  subroutine resolve(subscript, axis, length, taken, outcome)
    type(h5slab_subscript), intent(in) :: subscript
    integer, intent(in) :: axis
    integer(int64), intent(in) :: length
    type(c_axis), intent(out) :: taken
    type(call_outcome), intent(inout) :: outcome
    integer(int64) :: first, last, step, steps_within

    first = subscript%first
    last = merge(subscript%last, length, subscript%has_last)
    step = subscript%step
    if (.not. subscript%is_integral) then
      call refuse(H5SLAB_ERROR_BAD_ARGUMENT, "the subscript is not an integer")
    else if (step == 0) then
      call refuse(H5SLAB_ERROR_BAD_ARGUMENT, "the step is 0")
    else if (merge(last < first, last > first, step > 0)) then
      taken%count = 0
    else if (first < 1 .or. first > length) then
      call refuse(H5SLAB_ERROR_OUT_OF_RANGE, &
                  "the index "//decimal(first)//" lies outside 1:"//decimal(length))
    else
      ! Limiting `last` keeps the difference from overflowing.
      last = max(last, first - huge(last))
      steps_within = (merge(length, 1_int64, step > 0) - first)/step
      taken = c_axis(start=first - 1, step=step, count=min((last - first)/step, steps_within) + 1)
      if ((last - first)/step > steps_within) then
        call refuse(H5SLAB_ERROR_OUT_OF_RANGE, "the range "//decimal(first)//":"//decimal(last)// &
                    ":"//decimal(step)//" runs outside 1:"//decimal(length))
      end if
    end if

  contains

    subroutine refuse(status, cause)
      integer, intent(in) :: status
      character(*), intent(in) :: cause

      call outcome%fail(status, "axis "//decimal(axis)//": "//cause)
    end subroutine
  end subroutine
end module
