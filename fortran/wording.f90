!> Makes text of numbers and shapes, and converts it to and from C's.
!>
!> No function in this library has a result of deferred length. gfortran keeps that length in a
!> static variable, which threads would share.
module h5slab_wording
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int64
  implicit none
  private
  public :: decimal, tuple, to_c, from_c

  interface decimal
    module procedure decimal_of_default, decimal_of_int64
  end interface

  interface
    pure integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  elemental integer function width_of(number)
    integer(int64), intent(in) :: number
    character(20) :: digits

    write (digits, "(i0)") number
    width_of = len_trim(digits)
  end function

  pure function decimal_of_int64(number) result(text)
    integer(int64), intent(in) :: number
    character(width_of(number)) :: text

    write (text, "(i0)") number
  end function

  pure function decimal_of_default(number) result(text)
    integer, intent(in) :: number
    character(width_of(int(number, int64))) :: text

    write (text, "(i0)") number
  end function

  pure integer function width_of_tuple(numbers)
    integer(int64), intent(in) :: numbers(:)

    width_of_tuple = max(sum(width_of(numbers) + 2), 2)
  end function

  !> Gives text such as "(3, 4)".
  pure function tuple(numbers) result(text)
    integer(int64), intent(in) :: numbers(:)
    character(width_of_tuple(numbers)) :: text

    write (text, '("(", *(i0, :, ", "))') numbers
    text(len(text):) = ")"
  end function

  !> Trailing blanks are no part of a path or a name, as in an OPEN statement.
  pure function to_c(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1) :: to_c

    to_c = trim(text)//c_null_char
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(strlen(address)) :: text
    character, pointer :: characters(:)

    call c_f_pointer(address, characters, [len(text)])
    text = transfer(characters, text)
  end function
end module
