!> Moves text between the caller's variables and h5slab_values. It never cuts a string short.
module h5slab_text
  use, intrinsic :: iso_fortran_env, only: int64
  use h5slab_c_api
  use h5slab_constants
  use h5slab_outcomes
  use h5slab_views
  use h5slab_wording
  implicit none
  private
  public :: require_text, make_text_values, deliver_text_values

contains

  subroutine require_text(type, outcome)
    type(c_ptr), intent(in) :: type
    type(call_outcome), intent(inout) :: outcome
    type(c_type_info) :: info

    call describe_text(type, info, outcome)
  end subroutine

  !> Makes values of the string type `type` from the caller's text. The caller closes them.
  subroutine make_text_values(view, type, values, outcome)
    type(array_view), intent(in) :: view
    type(c_ptr), intent(in) :: type
    type(c_ptr), intent(out) :: values
    type(call_outcome), intent(inout) :: outcome
    type(c_type_info) :: stored
    type(c_values_info) :: info
    type(h5slab_string), allocatable :: strings(:)
    character, allocatable, target :: bytes(:)
    integer(int64), allocatable, target :: offsets(:)
    integer(int64) :: i

    values = c_null_ptr
    call describe_text(type, stored, outcome)
    if (.not. outcome%is_ok()) return
    call copy_strings(view, strings, outcome)
    if (.not. outcome%is_ok()) return
    info = c_values_info(struct_size=c_sizeof(info), count=element_count(view), type=type)

    allocate (offsets(0:info%count), source=0_int64)
    do i = 1, info%count
      if (stored%type_class == H5SLAB_CLASS_STRING) then
        call require_room(i, strings(i), stored%nbytes, "the dataset", outcome)
        offsets(i) = i*stored%nbytes
      else
        offsets(i) = offsets(i - 1) + len(strings(i)%text, int64)
      end if
    end do
    if (.not. outcome%is_ok()) return

    info%data_nbytes = offsets(info%count)
    allocate (bytes(info%data_nbytes), &
              source=merge(" ", c_null_char, stored%padding == H5SLAB_SPACE_PADDED))
    do i = 1, info%count
      call copy_out(strings(i)%text, bytes(offsets(i - 1) + 1:offsets(i)))
    end do
    if (info%data_nbytes > 0) info%data = c_loc(bytes)
    if (stored%type_class == H5SLAB_CLASS_VARIABLE_STRING) info%offsets = c_loc(offsets)
    call outcome%take(c_values_create(info, c_null_ptr, values))
  end subroutine

  !> Gives the caller the strings that a read returned. If one is too long, it gives none.
  subroutine deliver_text_values(values, view, outcome)
    type(c_ptr), intent(in) :: values
    type(array_view), intent(in) :: view
    type(call_outcome), intent(inout) :: outcome
    type(h5slab_string), allocatable :: strings(:)
    type(h5slab_string), pointer :: variable
    character, pointer, contiguous :: columns(:, :)
    integer(int64) :: i

    if (.not. outcome%is_ok() .or. element_count(view) == 0) return
    allocate (strings(element_count(view)))
    call unpack_values(values, strings, outcome)
    if (.not. outcome%is_ok()) return

    if (view%element == STRING_ELEMENT) then
      call c_f_pointer(view%address, variable)
      call move_alloc(strings(1)%text, variable%text)
      return
    end if

    do i = 1, element_count(view)
      strings(i)%text = trim(strings(i)%text)
      call require_room(i, strings(i), view%element_nbytes, "the variable", outcome)
    end do
    if (.not. outcome%is_ok() .or. view%element_nbytes == 0) return
    call c_f_pointer(view%address, columns, [view%element_nbytes, element_count(view)])
    columns = " "
    do i = 1, element_count(view)
      call copy_out(strings(i)%text, columns(:, i))
    end do
  end subroutine

  subroutine describe_text(type, info, outcome)
    type(c_ptr), intent(in) :: type
    type(c_type_info), intent(out) :: info
    type(call_outcome), intent(inout) :: outcome

    info%struct_size = c_sizeof(info)
    if (outcome%is_ok()) call outcome%take(c_type_get_info(type, info))
    if (.not. outcome%is_ok()) return
    if (all(info%type_class /= [H5SLAB_CLASS_STRING, H5SLAB_CLASS_VARIABLE_STRING])) then
      call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, &
                        "the variable is text, but the file has "//from_c(info%description))
    end if
  end subroutine

  subroutine require_room(position, string, room, holder, outcome)
    integer(int64), intent(in) :: position, room
    type(h5slab_string), intent(in) :: string
    character(*), intent(in) :: holder
    type(call_outcome), intent(inout) :: outcome

    if (len(string%text, int64) <= room .or. .not. outcome%is_ok()) return
    call outcome%fail(H5SLAB_ERROR_SHORT_BUFFER, "string "//decimal(position)// &
                      " has the length "//decimal(len(string%text, int64))//", but "//holder// &
                      " has room for "//decimal(room))
  end subroutine

  !> Copies the caller's text, without the blanks that pad a character variable.
  subroutine copy_strings(view, strings, outcome)
    type(array_view), intent(in) :: view
    type(h5slab_string), allocatable, intent(out) :: strings(:)
    type(call_outcome), intent(inout) :: outcome
    type(h5slab_string), pointer :: given
    character, pointer, contiguous :: columns(:, :)
    integer(int64) :: i

    allocate (strings(element_count(view)))
    do i = 1, element_count(view)
      strings(i)%text = ""
      if (view%element == STRING_ELEMENT) then
        call c_f_pointer(view%address, given)
        if (allocated(given%text)) strings(i)%text = given%text
      else if (view%element_nbytes > 0) then
        call c_f_pointer(view%address, columns, [view%element_nbytes, element_count(view)])
        strings(i)%text = trim(joined(columns(:, i)))
      end if
      if (index(strings(i)%text, c_null_char) > 0) then
        call outcome%fail(H5SLAB_ERROR_BAD_ARGUMENT, &
                          "string "//decimal(i)//" holds a NUL, at which a reader would end it")
        return
      end if
    end do
  end subroutine

  subroutine unpack_values(values, strings, outcome)
    type(c_ptr), intent(in) :: values
    type(h5slab_string), intent(inout) :: strings(:)
    type(call_outcome), intent(inout) :: outcome
    type(c_values_info) :: info
    type(c_type_info) :: stored
    character, pointer, contiguous :: bytes(:)
    integer(int64), pointer :: offsets(:)
    integer(int64) :: i

    info%struct_size = c_sizeof(info)
    call outcome%take(c_values_get_info(values, info))
    call describe_text(info%type, stored, outcome)
    if (.not. outcome%is_ok()) return
    call c_f_pointer(info%data, bytes, [info%data_nbytes])

    if (stored%type_class == H5SLAB_CLASS_VARIABLE_STRING) then
      call c_f_pointer(info%offsets, offsets, [info%count + 1])
      do i = 1, info%count
        strings(i)%text = joined(bytes(offsets(i) + 1:offsets(i + 1)))
      end do
    else
      do i = 1, info%count
        strings(i)%text = joined(bytes((i - 1)*stored%nbytes + 1:i*stored%nbytes))//c_null_char
        strings(i)%text = strings(i)%text(:index(strings(i)%text, c_null_char) - 1)
        if (stored%padding == H5SLAB_SPACE_PADDED) strings(i)%text = trim(strings(i)%text)
      end do
    end if
  end subroutine

  pure function joined(characters) result(text)
    character, intent(in) :: characters(:)
    character(size(characters, kind=int64)) :: text

    text = transfer(characters, text)
  end function

  !> Leaves the characters after the text as they are.
  pure subroutine copy_out(text, characters)
    character(*), intent(in) :: text
    character, intent(inout) :: characters(:)

    characters(:len(text, int64)) = transfer(text, characters, len(text, int64))
  end subroutine
end module
