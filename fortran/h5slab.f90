!> h5slab for Fortran: fast reads and safe writes of ordinary HDF5 files.
!>
!> This is the one module for programs to use, and docs/fortran.md is its manual. Axes are in
!> Fortran's order, and indices start at 1.
module h5slab
  use h5slab_constants
  use h5slab_files, only: h5slab_file, h5slab_open, h5slab_is_open, h5slab_close, h5slab_abandon, &
                          h5slab_commit, h5slab_rollback, h5slab_refresh, h5slab_wait_for_commit
  use h5slab_objects, only: h5slab_create_group, h5slab_delete, h5slab_exists, h5slab_list, &
                            h5slab_list_attributes
  use h5slab_creation, only: h5slab_create_dataset
  use h5slab_datasets, only: h5slab_get_shape, h5slab_resize
  use h5slab_attributes, only: h5slab_get_attribute_shape, h5slab_delete_attribute
  use h5slab_sections, only: h5slab_subscript, h5slab_range, h5slab_index
  use h5slab_views, only: h5slab_string
  ! Each of these adds a type to h5slab_read, h5slab_write, h5slab_append, h5slab_read_attribute and
  ! h5slab_write_attribute.
  use h5slab_generics_int8
  use h5slab_generics_int16
  use h5slab_generics_int32
  use h5slab_generics_int64
  use h5slab_generics_real32
  use h5slab_generics_real64
  use h5slab_generics_complex32
  use h5slab_generics_complex64
  use h5slab_generics_logical
  use h5slab_generics_character
  use h5slab_generics_string
  implicit none
end module
