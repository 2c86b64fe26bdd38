!> Carries a failure from where it happens to the caller's stat and errmsg.
module h5slab_outcomes
  use h5slab_c_api, only: c_last_error
  use h5slab_constants, only: H5SLAB_OK
  use h5slab_wording, only: from_c
  implicit none
  private

  !> The first failure of a call, if any. A procedure that takes an outcome does nothing once that
  !> has failed, except to close what is open. So a call is a plain series of steps.
  type, public :: call_outcome
    integer :: status = H5SLAB_OK
    character(:), allocatable :: message
    character(:), allocatable :: subject  !< It names the file and the object, as far as is known.
  contains
    procedure :: is_ok, take, fail, concern, report
  end type

contains

  pure logical function is_ok(outcome)
    class(call_outcome), intent(in) :: outcome

    is_ok = outcome%status == H5SLAB_OK
  end function

  !> Takes the status of a C function, whose message names its own subject.
  subroutine take(outcome, status)
    class(call_outcome), intent(inout) :: outcome
    integer, intent(in) :: status

    if (status == H5SLAB_OK .or. .not. outcome%is_ok()) return
    outcome%status = status
    outcome%message = from_c(c_last_error())
  end subroutine

  subroutine fail(outcome, status, cause)
    class(call_outcome), intent(inout) :: outcome
    integer, intent(in) :: status
    character(*), intent(in) :: cause

    if (.not. outcome%is_ok()) return
    outcome%status = status
    outcome%message = cause
    if (allocated(outcome%subject)) outcome%message = outcome%subject//": "//cause
  end subroutine

  !> Adds a file, a path or an attribute to the subject of later failures, in the library's words.
  subroutine concern(outcome, noun, name)
    class(call_outcome), intent(inout) :: outcome
    character(*), intent(in) :: noun, name

    if (.not. outcome%is_ok()) return
    if (allocated(outcome%subject)) then
      outcome%subject = outcome%subject//", "//noun//' "'//trim(name)//'"'
    else
      outcome%subject = noun//' "'//trim(name)//'"'
    end if
  end subroutine

  !> Ends a public call as ALLOCATE does: without stat, a failure stops the program.
  subroutine report(outcome, stat, errmsg)
    class(call_outcome), intent(in) :: outcome
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (present(stat)) stat = outcome%status
    if (outcome%is_ok()) return
    if (present(errmsg)) errmsg = outcome%message
    if (.not. present(stat)) error stop "h5slab: "//outcome%message
  end subroutine
end module
