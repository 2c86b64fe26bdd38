! The body of a module that adds one type to the generic calls. generics.F90 defines ELEMENT as that
! type, SAMPLE as a value of it, and RANKS as the attributes that say which ranks it takes.
  use, intrinsic :: iso_c_binding, only: c_loc
  use, intrinsic :: iso_fortran_env
  use h5slab_attributes
  use h5slab_element_types
  use h5slab_files
  use h5slab_outcomes
  use h5slab_sections
  use h5slab_transfers
  use h5slab_views
  implicit none
  private
  public :: h5slab_read, h5slab_write, h5slab_append, h5slab_read_attribute, h5slab_write_attribute

  !> Reads a section of a dataset, or all of it, into a variable of that shape.
  interface h5slab_read
    module procedure read_values
  end interface

  !> Writes a section of a dataset, or all of it, from a variable of that shape.
  interface h5slab_write
    module procedure write_values
  end interface

  !> Adds the values to the end of an axis, which by default is the last.
  interface h5slab_append
    module procedure append_values
  end interface

  !> Reads an attribute into a variable of its shape.
  interface h5slab_read_attribute
    module procedure read_attribute
  end interface

  !> Creates or replaces an attribute, with the type and shape of the values.
  interface h5slab_write_attribute
    module procedure write_attribute
  end interface

contains

  subroutine read_values(file, path, values, section, threads, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    ELEMENT, intent(inout), RANKS :: values
    type(h5slab_subscript), intent(in), optional :: section(:)
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome

    call read_view(file, path, view_of(values), section, threads, outcome)
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine write_values(file, path, values, section, threads, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    ELEMENT, intent(in), RANKS :: values
    type(h5slab_subscript), intent(in), optional :: section(:)
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome

    call write_view(file, path, view_of(values), section, threads, outcome)
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine append_values(file, path, values, axis, threads, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    ELEMENT, intent(in), RANKS :: values
    integer, intent(in), optional :: axis, threads
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome

    call append_view(file, path, view_of(values), axis, threads, outcome)
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine read_attribute(file, path, name, values, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path, name
    ELEMENT, intent(inout), RANKS :: values
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome

    call read_attribute_view(file, path, name, view_of(values), outcome)
    call outcome%report(stat, errmsg)
  end subroutine

  subroutine write_attribute(file, path, name, values, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path, name
    ELEMENT, intent(in), RANKS :: values
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome

    call write_attribute_view(file, path, name, view_of(values), outcome)
    call outcome%report(stat, errmsg)
  end subroutine

  !> The argument is not declared contiguous, so that is_contiguous looks at what really came. It
  !> has no intent, since a read changes it through the view.
  function view_of(values) result(view)
    ELEMENT, target :: values(..)
    type(array_view) :: view

    view%element = element_of(SAMPLE)
    view%element_nbytes = storage_size(values, int64)/8
    allocate (view%shape, source=shape(values, int64))
    if (rank(values) > 0) view%is_contiguous = is_contiguous(values)
    if (element_count(view) > 0 .and. view%element_nbytes > 0) view%address = c_loc(values)
  end function

#undef ELEMENT
#undef SAMPLE
