!> The functions of h5slab.h that the module calls. A name has c_ in place of h5slab_.
module h5slab_c_api
  use h5slab_c_types
  implicit none

  interface
    type(c_ptr) function c_last_error() bind(c, name="h5slab_last_error")
      import
    end function

    integer(c_int) function c_path_without_secrets(path, shown) &
        bind(c, name="h5slab_path_without_secrets")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: shown
    end function

    integer(c_int) function c_file_open(path, options, file) bind(c, name="h5slab_file_open")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_file_options), intent(in) :: options
      type(c_ptr), intent(out) :: file
    end function

    integer(c_int) function c_file_refresh(file) bind(c, name="h5slab_file_refresh")
      import
      type(c_ptr), value :: file
    end function

    integer(c_int) function c_file_wait_for_commit(file, timeout, has_moved) &
        bind(c, name="h5slab_file_wait_for_commit")
      import
      type(c_ptr), value :: file
      real(c_double), value :: timeout
      integer(c_int), intent(inout) :: has_moved
    end function

    integer(c_int) function c_file_commit(file) bind(c, name="h5slab_file_commit")
      import
      type(c_ptr), value :: file
    end function

    integer(c_int) function c_file_rollback(file) bind(c, name="h5slab_file_rollback")
      import
      type(c_ptr), value :: file
    end function

    integer(c_int) function c_file_close(file) bind(c, name="h5slab_file_close")
      import
      type(c_ptr), value :: file
    end function

    integer(c_int) function c_file_abandon(file) bind(c, name="h5slab_file_abandon")
      import
      type(c_ptr), value :: file
    end function

    type(c_ptr) function c_type_native(native) bind(c, name="h5slab_type_native")
      import
      integer(c_int), value :: native
    end function

    integer(c_int) function c_type_copy(type, copy) bind(c, name="h5slab_type_copy")
      import
      type(c_ptr), value :: type
      type(c_ptr), intent(out) :: copy
    end function

    integer(c_int) function c_type_get_info(type, info) bind(c, name="h5slab_type_get_info")
      import
      type(c_ptr), value :: type
      type(c_type_info), intent(inout) :: info
    end function

    integer(c_int) function c_type_create_enum(base, count, names, type) &
        bind(c, name="h5slab_type_create_enum")
      import
      type(c_ptr), value :: base
      integer(c_size_t), value :: count
      type(c_member), intent(in) :: names(*)
      type(c_ptr), intent(out) :: type
    end function

    integer(c_int) function c_type_create_string(nbytes, padding, is_utf8, type) &
        bind(c, name="h5slab_type_create_string")
      import
      integer(c_size_t), value :: nbytes
      integer(c_int), value :: padding, is_utf8
      type(c_ptr), intent(out) :: type
    end function

    integer(c_int) function c_type_close(type) bind(c, name="h5slab_type_close")
      import
      type(c_ptr), value :: type
    end function

    integer(c_int) function c_space_create(rank, shape, space) bind(c, name="h5slab_space_create")
      import
      integer(c_int), value :: rank
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_ptr), intent(out) :: space
    end function

    integer(c_int) function c_space_set_max_shape(space, max_shape) &
        bind(c, name="h5slab_space_set_max_shape")
      import
      type(c_ptr), value :: space
      integer(c_int64_t), intent(in) :: max_shape(*)
    end function

    integer(c_int) function c_space_get_info(space, info) bind(c, name="h5slab_space_get_info")
      import
      type(c_ptr), value :: space
      type(c_space_info), intent(inout) :: info
    end function

    integer(c_int) function c_space_select_axes(space, axis_count, axes) &
        bind(c, name="h5slab_space_select_axes")
      import
      type(c_ptr), value :: space
      integer(c_int), value :: axis_count
      type(c_axis), intent(in) :: axes(*)
    end function

    integer(c_int) function c_space_close(space) bind(c, name="h5slab_space_close")
      import
      type(c_ptr), value :: space
    end function

    integer(c_int) function c_object_open(file, path, object) bind(c, name="h5slab_object_open")
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: object
    end function

    integer(c_int) function c_object_list_links(group, order, list) &
        bind(c, name="h5slab_object_list_links")
      import
      type(c_ptr), value :: group
      integer(c_int), value :: order
      type(c_ptr), intent(out) :: list
    end function

    integer(c_int) function c_object_list_attributes(object, order, list) &
        bind(c, name="h5slab_object_list_attributes")
      import
      type(c_ptr), value :: object
      integer(c_int), value :: order
      type(c_ptr), intent(out) :: list
    end function

    integer(c_int) function c_object_has_attribute(object, name, is_there) &
        bind(c, name="h5slab_object_has_attribute")
      import
      type(c_ptr), value :: object
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), intent(inout) :: is_there
    end function

    integer(c_int) function c_object_close(object) bind(c, name="h5slab_object_close")
      import
      type(c_ptr), value :: object
    end function

    integer(c_size_t) function c_list_count(list) bind(c, name="h5slab_list_count")
      import
      type(c_ptr), value :: list
    end function

    integer(c_int) function c_list_get(list, i, entry) bind(c, name="h5slab_list_get")
      import
      type(c_ptr), value :: list
      integer(c_size_t), value :: i
      type(c_entry), intent(inout) :: entry
    end function

    integer(c_int) function c_list_close(list) bind(c, name="h5slab_list_close")
      import
      type(c_ptr), value :: list
    end function

    integer(c_int) function c_attribute_open(object, name, attribute) &
        bind(c, name="h5slab_attribute_open")
      import
      type(c_ptr), value :: object
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: attribute
    end function

    integer(c_int) function c_attribute_space(attribute, space) &
        bind(c, name="h5slab_attribute_space")
      import
      type(c_ptr), value :: attribute
      type(c_ptr), intent(out) :: space
    end function

    integer(c_int) function c_attribute_type(attribute, type) bind(c, name="h5slab_attribute_type")
      import
      type(c_ptr), value :: attribute
      type(c_ptr), intent(out) :: type
    end function

    integer(c_int) function c_attribute_read(attribute, memory_type, buffer, buffer_nbytes) &
        bind(c, name="h5slab_attribute_read")
      import
      type(c_ptr), value :: attribute, memory_type, buffer
      integer(c_size_t), value :: buffer_nbytes
    end function

    integer(c_int) function c_attribute_read_values(attribute, memory_type, values) &
        bind(c, name="h5slab_attribute_read_values")
      import
      type(c_ptr), value :: attribute, memory_type
      type(c_ptr), intent(out) :: values
    end function

    integer(c_int) function c_attribute_write(object, name, type, space, memory_type, buffer, &
        buffer_nbytes) bind(c, name="h5slab_attribute_write")
      import
      type(c_ptr), value :: object, type, space, memory_type, buffer
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: buffer_nbytes
    end function

    integer(c_int) function c_attribute_write_values(object, name, type, space, values) &
        bind(c, name="h5slab_attribute_write_values")
      import
      type(c_ptr), value :: object, type, space, values
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_attribute_delete(object, name) bind(c, name="h5slab_attribute_delete")
      import
      type(c_ptr), value :: object
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_attribute_close(attribute) bind(c, name="h5slab_attribute_close")
      import
      type(c_ptr), value :: attribute
    end function

    integer(c_int) function c_group_create(group, path, options, created) &
        bind(c, name="h5slab_group_create")
      import
      type(c_ptr), value :: group, options
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out), optional :: created
    end function

    integer(c_int) function c_link_delete(group, path) bind(c, name="h5slab_link_delete")
      import
      type(c_ptr), value :: group
      character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int) function c_dataset_create(group, path, type, space, options, created) &
        bind(c, name="h5slab_dataset_create")
      import
      type(c_ptr), value :: group, type, space
      character(kind=c_char), intent(in) :: path(*)
      type(c_dataset_options), intent(in) :: options
      type(c_ptr), intent(out), optional :: created
    end function

    integer(c_int) function c_dataset_open(file, path, dataset) bind(c, name="h5slab_dataset_open")
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: dataset
    end function

    integer(c_int) function c_dataset_space(dataset, space) bind(c, name="h5slab_dataset_space")
      import
      type(c_ptr), value :: dataset
      type(c_ptr), intent(out) :: space
    end function

    integer(c_int) function c_dataset_type(dataset, type) bind(c, name="h5slab_dataset_type")
      import
      type(c_ptr), value :: dataset
      type(c_ptr), intent(out) :: type
    end function

    integer(c_int) function c_dataset_get_info(dataset, info) &
        bind(c, name="h5slab_dataset_get_info")
      import
      type(c_ptr), value :: dataset
      type(c_dataset_info), intent(inout) :: info
    end function

    integer(c_int) function c_dataset_read(dataset, memory_type, memory_space, file_space, &
        buffer, buffer_nbytes, options) bind(c, name="h5slab_dataset_read")
      import
      type(c_ptr), value :: dataset, memory_type, memory_space, file_space, buffer
      integer(c_size_t), value :: buffer_nbytes
      type(c_read_options), intent(in) :: options
    end function

    integer(c_int) function c_dataset_read_values(dataset, memory_type, file_space, options, &
        values) bind(c, name="h5slab_dataset_read_values")
      import
      type(c_ptr), value :: dataset, memory_type, file_space
      type(c_read_options), intent(in) :: options
      type(c_ptr), intent(out) :: values
    end function

    integer(c_int) function c_dataset_write(dataset, memory_type, memory_space, file_space, &
        buffer, buffer_nbytes, options) bind(c, name="h5slab_dataset_write")
      import
      type(c_ptr), value :: dataset, memory_type, memory_space, file_space, buffer
      integer(c_size_t), value :: buffer_nbytes
      type(c_write_options), intent(in) :: options
    end function

    integer(c_int) function c_dataset_write_values(dataset, values, file_space, options) &
        bind(c, name="h5slab_dataset_write_values")
      import
      type(c_ptr), value :: dataset, values, file_space
      type(c_write_options), intent(in) :: options
    end function

    integer(c_int) function c_dataset_append(dataset, axis, count, memory_type, buffer, &
        buffer_nbytes, options) bind(c, name="h5slab_dataset_append")
      import
      type(c_ptr), value :: dataset, memory_type, buffer
      integer(c_int), value :: axis
      integer(c_int64_t), value :: count
      integer(c_size_t), value :: buffer_nbytes
      type(c_write_options), intent(in) :: options
    end function

    integer(c_int) function c_dataset_append_values(dataset, axis, count, values, options) &
        bind(c, name="h5slab_dataset_append_values")
      import
      type(c_ptr), value :: dataset, values
      integer(c_int), value :: axis
      integer(c_int64_t), value :: count
      type(c_write_options), intent(in) :: options
    end function

    integer(c_int) function c_dataset_resize(dataset, shape) bind(c, name="h5slab_dataset_resize")
      import
      type(c_ptr), value :: dataset
      integer(c_int64_t), intent(in) :: shape(*)
    end function

    integer(c_int) function c_dataset_close(dataset) bind(c, name="h5slab_dataset_close")
      import
      type(c_ptr), value :: dataset
    end function

    integer(c_int) function c_values_create(info, children, values) &
        bind(c, name="h5slab_values_create")
      import
      type(c_values_info), intent(in) :: info
      type(c_ptr), value :: children
      type(c_ptr), intent(out) :: values
    end function

    integer(c_int) function c_values_get_info(values, info) bind(c, name="h5slab_values_get_info")
      import
      type(c_ptr), value :: values
      type(c_values_info), intent(inout) :: info
    end function

    integer(c_int) function c_values_close(values) bind(c, name="h5slab_values_close")
      import
      type(c_ptr), value :: values
    end function
  end interface
end module
