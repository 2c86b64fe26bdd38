!> Creates groups, and finds, lists and deletes objects.
module h5slab_objects
  use h5slab_c_api
  use h5slab_constants
  use h5slab_files
  use h5slab_outcomes
  use h5slab_views
  use h5slab_wording
  implicit none
  private
  public :: h5slab_create_group, h5slab_delete, h5slab_exists, h5slab_list, h5slab_list_attributes
  public :: open_object, open_root

contains

  !> Missing groups on the way are created too.
  subroutine h5slab_create_group(file, path, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_ptr) :: root

    call open_root(file, root, outcome)
    if (outcome%is_ok()) call outcome%take(c_group_create(root, to_c(path), c_null_ptr))
    call outcome%take(c_object_close(root))
    call outcome%report(stat, errmsg)
  end subroutine

  !> Deletes a link. An object goes with its last one.
  subroutine h5slab_delete(file, path, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_ptr) :: root

    call open_root(file, root, outcome)
    if (outcome%is_ok()) call outcome%take(c_link_delete(root, to_c(path)))
    call outcome%take(c_object_close(root))
    call outcome%report(stat, errmsg)
  end subroutine

  !> Tells whether the path leads to an object, and one with this attribute if that is given.
  !> Damage is an error, and not an absence.
  logical function h5slab_exists(file, path, attribute, stat, errmsg) result(exists)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    character(*), intent(in), optional :: attribute
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_ptr) :: object
    integer(c_int) :: is_there

    is_there = 1
    call open_object(file, path, object, outcome)
    if (outcome%is_ok() .and. present(attribute)) then
      call outcome%take(c_object_has_attribute(object, to_c(attribute), is_there))
    end if
    call outcome%take(c_object_close(object))
    exists = outcome%is_ok() .and. is_there /= 0
    if (outcome%status == H5SLAB_ERROR_NOT_FOUND) outcome%status = H5SLAB_OK
    call outcome%report(stat, errmsg)
  end function

  !> Gives the names in a group, sorted.
  subroutine h5slab_list(file, path, names, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    type(h5slab_string), allocatable, intent(out) :: names(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call list_names(c_object_list_links, file, path, names, stat, errmsg)
  end subroutine

  !> Gives the names of an object's attributes, sorted.
  subroutine h5slab_list_attributes(file, path, names, stat, errmsg)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    type(h5slab_string), allocatable, intent(out) :: names(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call list_names(c_object_list_attributes, file, path, names, stat, errmsg)
  end subroutine

  subroutine list_names(make_list, file, path, names, stat, errmsg)
    procedure(c_object_list_links) :: make_list
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    type(h5slab_string), allocatable, intent(out) :: names(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(call_outcome) :: outcome
    type(c_ptr) :: object, list
    type(c_entry) :: entry
    integer(c_size_t) :: i

    list = c_null_ptr
    entry%struct_size = c_sizeof(entry)
    call open_object(file, path, object, outcome)
    if (outcome%is_ok()) call outcome%take(make_list(object, H5SLAB_BY_NAME, list))
    allocate (names(c_list_count(list)))
    do i = 1, size(names, kind=c_size_t)
      call outcome%take(c_list_get(list, i - 1, entry))
      if (outcome%is_ok()) names(i)%text = from_c(entry%name)
    end do
    call outcome%take(c_list_close(list))
    call outcome%take(c_object_close(object))
    call outcome%report(stat, errmsg)
  end subroutine

  !> Opens an object for the caller to close, and makes it the subject of the outcome.
  subroutine open_object(file, path, object, outcome)
    type(h5slab_file), intent(in) :: file
    character(*), intent(in) :: path
    type(c_ptr), intent(out) :: object
    type(call_outcome), intent(inout) :: outcome
    type(c_ptr) :: handle

    object = c_null_ptr
    call find_handle(file, handle, outcome)
    call outcome%concern("path", path)
    if (outcome%is_ok()) call outcome%take(c_object_open(handle, to_c(path), object))
  end subroutine

  !> Opens the root group for the caller to close. The subject of the outcome is only the file.
  subroutine open_root(file, root, outcome)
    type(h5slab_file), intent(in) :: file
    type(c_ptr), intent(out) :: root
    type(call_outcome), intent(inout) :: outcome
    type(c_ptr) :: handle

    root = c_null_ptr
    call find_handle(file, handle, outcome)
    if (outcome%is_ok()) call outcome%take(c_object_open(handle, to_c("/"), root))
  end subroutine
end module
