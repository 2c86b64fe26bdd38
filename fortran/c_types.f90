!> The structs of h5slab.h that the module needs, and the constants that it keeps to itself.
!> The name of a struct has c_ in place of h5slab_.
module h5slab_c_types
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: H5SLAB_MAX_RANK = 32
  integer(c_size_t), parameter :: H5SLAB_VARIABLE = -1

  enum, bind(c)
    enumerator :: H5SLAB_NOT_NATIVE = 0
    enumerator :: H5SLAB_INT8 = 1, H5SLAB_INT16 = 3, H5SLAB_INT32 = 5, H5SLAB_INT64 = 7
    enumerator :: H5SLAB_FLOAT32 = 11, H5SLAB_FLOAT64 = 12
    enumerator :: H5SLAB_COMPLEX64 = 14, H5SLAB_COMPLEX128 = 15
    enumerator :: H5SLAB_CLASS_STRING = 7, H5SLAB_CLASS_VARIABLE_STRING = 12
    enumerator :: H5SLAB_NULL_TERMINATED = 0, H5SLAB_SPACE_PADDED = 2
    enumerator :: H5SLAB_LAYOUT_CHUNKED = 3
    enumerator :: H5SLAB_BY_NAME = 0
  end enum

  type, bind(c) :: c_file_options
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: chunk_cache_nbytes = 0
    integer(c_int64_t) :: max_chunk_nbytes = 0, max_attribute_nbytes = 0, max_expansion_nbytes = 0
    integer(c_int) :: max_nesting = 0, ignore_locks = 0, other_files = 0, mode = 0
    integer(c_size_t) :: device_cache_nbytes = 0
    integer(c_int) :: format = 0, track_order = 0
    integer(c_size_t) :: write_cache_nbytes = 0
    type(c_ptr) :: user_block = c_null_ptr
    integer(c_size_t) :: user_block_nbytes = 0
    integer(c_int) :: missing_sources = 0, durability = 0
    type(c_ptr) :: storage = c_null_ptr
    integer(c_int) :: swmr = 0, reserved = 0
    integer(c_int64_t) :: max_kept_nbytes = 0
  end type

  type, bind(c) :: c_read_options
    integer(c_size_t) :: struct_size = 0
    integer(c_int) :: threads = 0, gather = 0, decode = 0
    integer(c_size_t) :: memory_nbytes = 0, staging_nbytes = 0, scratch_nbytes = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_context = c_null_ptr, report = c_null_ptr
  end type

  type, bind(c) :: c_write_options
    integer(c_size_t) :: struct_size = 0
    integer(c_int) :: threads = 0, reserved = 0
    integer(c_size_t) :: memory_nbytes = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_context = c_null_ptr
  end type

  type, bind(c) :: c_filter
    integer(c_int) :: id = 0
    integer(c_size_t) :: parameter_count = 0
    type(c_ptr) :: parameters = c_null_ptr
  end type

  type, bind(c) :: c_dataset_options
    integer(c_size_t) :: struct_size = 0
    integer(c_int) :: layout = 0, track_order = 0
    type(c_ptr) :: chunk_shape = c_null_ptr
    integer(c_size_t) :: filter_count = 0
    type(c_ptr) :: filters = c_null_ptr, fill_value = c_null_ptr
    integer(c_size_t) :: fill_value_nbytes = 0
  end type

  type, bind(c) :: c_dataset_info
    integer(c_size_t) :: struct_size = 0
    integer(c_int) :: layout = 0, chunk_index = 0
    integer(c_int64_t) :: chunk_shape(H5SLAB_MAX_RANK) = 0
    integer(c_size_t) :: filter_count = 0, external_count = 0
    integer(c_int) :: has_fill_value = 0, fill_is_undefined = 0, fill_time = 0, allocation_time = 0
  end type

  type, bind(c) :: c_space_info
    integer(c_size_t) :: struct_size = 0
    integer(c_int) :: rank = 0, is_null = 0
    integer(c_int64_t) :: element_count = 0, selected_count = 0
    integer(c_int64_t) :: shape(H5SLAB_MAX_RANK) = 0, max_shape(H5SLAB_MAX_RANK) = 0
  end type

  type, bind(c) :: c_axis
    integer(c_int64_t) :: start = 0, step = 1, count = 0
    type(c_ptr) :: indices = c_null_ptr
  end type

  type, bind(c) :: c_type_info
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: nbytes = 0
    type(c_ptr) :: description = c_null_ptr
    integer(c_int) :: type_class = 0, native = 0
    integer(c_int) :: byte_order = 0, is_signed = 0, precision = 0, bit_offset = 0
    integer(c_int) :: sign_bit = 0, exponent_offset = 0, exponent_bits = 0
    integer(c_int) :: mantissa_offset = 0, mantissa_bits = 0
    integer(c_int32_t) :: exponent_bias = 0
    integer(c_int) :: has_implied_one = 0, padding = 0, is_utf8 = 0, reference_kind = 0
    integer(c_int) :: has_variable_part = 0, array_rank = 0
    integer(c_int64_t) :: array_shape(H5SLAB_MAX_RANK) = 0
    integer(c_size_t) :: member_count = 0
    type(c_ptr) :: tag = c_null_ptr
    integer(c_int64_t) :: committed_address = 0
  end type

  type, bind(c) :: c_member
    type(c_ptr) :: name = c_null_ptr, type = c_null_ptr
    integer(c_size_t) :: offset = 0
    type(c_ptr) :: value = c_null_ptr
  end type

  type, bind(c) :: c_values_info
    integer(c_size_t) :: struct_size = 0
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: type = c_null_ptr, data = c_null_ptr
    integer(c_size_t) :: data_nbytes = 0
    type(c_ptr) :: offsets = c_null_ptr, validity = c_null_ptr
    integer(c_int64_t) :: null_count = 0
    integer(c_size_t) :: child_count = 0
    integer(c_int) :: location = 0, device = -1
  end type

  type, bind(c) :: c_entry
    integer(c_size_t) :: struct_size = 0
    type(c_ptr) :: name = c_null_ptr
    integer(c_int64_t) :: creation_order = 0
    integer(c_int) :: link_kind = 0
    integer(c_int64_t) :: address = 0
    type(c_ptr) :: target_path = c_null_ptr, target_file = c_null_ptr
    integer(c_int) :: link_class = 0
  end type
end module
