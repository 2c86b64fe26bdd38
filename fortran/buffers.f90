!> Presents numbers and logicals as the typed buffer that a read or a write of C takes.
module h5slab_buffers
  use, intrinsic :: iso_fortran_env, only: int8
  use h5slab_c_api
  use h5slab_element_types
  use h5slab_outcomes
  use h5slab_views
  implicit none
  private
  public :: open_buffer, fill_buffer, deliver_buffer, close_buffer

  !> Numbers stay where they are. Logicals, whose bits are the compiler's choice, are copied.
  type, public :: typed_buffer
    type(c_ptr) :: type = c_null_ptr, address = c_null_ptr
    integer(c_size_t) :: nbytes = 0
    integer(int8), pointer :: booleans(:) => null()
    logical, pointer :: logicals(:) => null()
  end type

contains

  subroutine open_buffer(view, buffer, outcome)
    type(array_view), intent(in) :: view
    type(typed_buffer), intent(out) :: buffer
    type(call_outcome), intent(inout) :: outcome

    call make_type(view%element, buffer%type, outcome)
    if (.not. outcome%is_ok() .or. element_count(view) == 0) return
    if (view%element == LOGICAL_ELEMENT) then
      call c_f_pointer(view%address, buffer%logicals, [element_count(view)])
      allocate (buffer%booleans(element_count(view)))
      buffer%address = c_loc(buffer%booleans(1))
      buffer%nbytes = element_count(view)
    else
      buffer%address = view%address
      buffer%nbytes = element_count(view)*view%element_nbytes
    end if
  end subroutine

  !> Call this before a write.
  subroutine fill_buffer(buffer)
    type(typed_buffer), intent(inout) :: buffer

    if (associated(buffer%booleans)) buffer%booleans = merge(1_int8, 0_int8, buffer%logicals)
  end subroutine

  !> Call this after a read.
  subroutine deliver_buffer(buffer, outcome)
    type(typed_buffer), intent(inout) :: buffer
    type(call_outcome), intent(in) :: outcome

    if (outcome%is_ok() .and. associated(buffer%booleans)) buffer%logicals = buffer%booleans /= 0
  end subroutine

  subroutine close_buffer(buffer, outcome)
    type(typed_buffer), intent(inout) :: buffer
    type(call_outcome), intent(inout) :: outcome

    if (associated(buffer%booleans)) deallocate (buffer%booleans)
    call outcome%take(c_type_close(buffer%type))
  end subroutine
end module
