/* h5slab for code that holds hid_t's: put h5slab_ before H5Dread, H5Dread_multi or H5Dwrite.
 *
 * The code here is compiled into your program, so it uses the libhdf5 that you link, static or
 * shared. Link libh5slab as well. docs/existing-programs.md says which calls are served.
 */
#ifndef H5SLAB_HDF5_H
#define H5SLAB_HDF5_H

#include <h5slab.h>
#include <hdf5.h>
#include <string.h>

#if !H5_VERSION_GE(1, 10, 3)
#error "h5slab needs libhdf5 1.10.3 or later"
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C, with libhdf5's names. */

/* libhdf5's own conversions, by which h5slab tells whether a program has registered others. */
/* clang-format off */
#define H5SLAB_CONVERSIONS_FROM(X, from) \
  X(from##_schar) X(from##_uchar) X(from##_short) X(from##_ushort) X(from##_int) X(from##_uint) \
  X(from##_long) X(from##_ulong) X(from##_llong) X(from##_ullong) X(from##_float) X(from##_double)
#define H5SLAB_CONVERSIONS(X) \
  X(_order_opt) X(_i_i) X(_i_f) X(_f_f) X(_struct) X(_struct_opt) \
  H5SLAB_CONVERSIONS_FROM(X, _schar) H5SLAB_CONVERSIONS_FROM(X, _uchar) \
  H5SLAB_CONVERSIONS_FROM(X, _short) H5SLAB_CONVERSIONS_FROM(X, _ushort) \
  H5SLAB_CONVERSIONS_FROM(X, _int) H5SLAB_CONVERSIONS_FROM(X, _uint) \
  H5SLAB_CONVERSIONS_FROM(X, _long) H5SLAB_CONVERSIONS_FROM(X, _ulong) \
  H5SLAB_CONVERSIONS_FROM(X, _llong) H5SLAB_CONVERSIONS_FROM(X, _ullong) \
  H5SLAB_CONVERSIONS_FROM(X, _float) H5SLAB_CONVERSIONS_FROM(X, _double)
/* clang-format on */

/* What hdf5.h does not declare is referred to weakly: it is NULL where it is missing. */
#define H5SLAB_WEAK(alias, name) static void alias(void) __attribute__((weakref(name)));
#define H5SLAB_WEAK_CONVERSION(suffix) H5SLAB_WEAK(h5slab_weak##suffix, "H5T__conv" #suffix)
H5SLAB_CONVERSIONS(H5SLAB_WEAK_CONVERSION)
H5SLAB_WEAK(h5slab_weak_filter_class, "H5Z_find")
H5SLAB_WEAK(h5slab_weak_mpi_has_started, "MPI_Initialized")
#undef H5SLAB_WEAK_CONVERSION
#undef H5SLAB_WEAK

/* An h5slab_find_fn. The linker fills its table, which is why a static libhdf5 will do. */
static inline h5slab_function h5slab_find_linked(const char* name, void* context) {
#define H5SLAB_LINKED(function) {#function, (h5slab_function)(function)}
#define H5SLAB_LINKED_CONVERSION(suffix) {"H5T__conv" #suffix, h5slab_weak##suffix},
  static const struct {
    const char* name;
    h5slab_function function;
  } linked[] = {
      H5SLAB_LINKED(H5get_libversion),
      H5SLAB_LINKED(H5Dget_access_plist),
      H5SLAB_LINKED(H5Dget_chunk_storage_size),
      H5SLAB_LINKED(H5Dget_create_plist),
      H5SLAB_LINKED(H5Dget_offset),
      H5SLAB_LINKED(H5Dget_space),
      H5SLAB_LINKED(H5Dget_type),
      H5SLAB_LINKED(H5Dread),
      H5SLAB_LINKED(H5Dwrite_chunk),
      H5SLAB_LINKED(H5Eauto_is_v2),
      H5SLAB_LINKED(H5Eclear2),
      H5SLAB_LINKED(H5Eget_auto2),
      H5SLAB_LINKED(H5Eset_auto2),
      H5SLAB_LINKED(H5Fget_access_plist),
      H5SLAB_LINKED(H5Fget_filesize),
      H5SLAB_LINKED(H5Fget_intent),
      H5SLAB_LINKED(H5Fget_name),
      H5SLAB_LINKED(H5Fget_vfd_handle),
      H5SLAB_LINKED(H5Idec_ref),
      H5SLAB_LINKED(H5Iget_file_id),
      H5SLAB_LINKED(H5Iget_type),
      H5SLAB_LINKED(H5Pfill_value_defined),
      H5SLAB_LINKED(H5Pget_buffer),
      H5SLAB_LINKED(H5Pget_chunk),
      H5SLAB_LINKED(H5Pget_chunk_cache),
      H5SLAB_LINKED(H5Pget_chunk_opts),
      H5SLAB_LINKED(H5Pget_data_transform),
      H5SLAB_LINKED(H5Pget_driver),
      H5SLAB_LINKED(H5Pget_fill_time),
      H5SLAB_LINKED(H5Pget_fill_value),
      H5SLAB_LINKED(H5Pget_filter2),
      H5SLAB_LINKED(H5Pget_layout),
      H5SLAB_LINKED(H5Pget_nfilters),
      H5SLAB_LINKED(H5Pget_type_conv_cb),
      H5SLAB_LINKED(H5Pget_virtual_prefix),
      H5SLAB_LINKED(H5Pset_fapl_sec2),
      H5SLAB_LINKED(H5Screate_simple),
      H5SLAB_LINKED(H5Sget_regular_hyperslab),
      H5SLAB_LINKED(H5Sget_select_bounds),
      H5SLAB_LINKED(H5Sget_select_elem_pointlist),
      H5SLAB_LINKED(H5Sget_select_hyper_blocklist),
      H5SLAB_LINKED(H5Sget_select_hyper_nblocks),
      H5SLAB_LINKED(H5Sget_select_npoints),
      H5SLAB_LINKED(H5Sget_select_type),
      H5SLAB_LINKED(H5Sget_simple_extent_dims),
      H5SLAB_LINKED(H5Sis_regular_hyperslab),
      H5SLAB_LINKED(H5Sselect_hyperslab),
      H5SLAB_LINKED(H5Sselect_valid),
      H5SLAB_LINKED(H5Tencode),
      H5SLAB_LINKED(H5Tfind),
      H5SLAB_LINKED(H5Tget_member_index),
      H5SLAB_LINKED(H5Tget_member_type),
      H5SLAB_LINKED(H5Tget_size),
      H5SLAB_LINKED(H5Zfilter_avail),
      H5SLAB_LINKED(H5Zget_filter_info),
      {"MPI_Initialized", h5slab_weak_mpi_has_started},
#ifdef H5_HAVE_PARALLEL
      H5SLAB_LINKED(H5Fget_mpi_atomicity),
      H5SLAB_LINKED(H5Pget_dxpl_mpio),
#endif
#ifndef H5_NO_DEPRECATED_SYMBOLS
      H5SLAB_LINKED(H5Eget_auto1),
      H5SLAB_LINKED(H5Eset_auto1),
      H5SLAB_LINKED(H5Rcreate),
#endif
#if H5_VERSION_GE(1, 12, 0)
      H5SLAB_LINKED(H5Fget_fileno),
      H5SLAB_LINKED(H5Oget_info3),
      H5SLAB_LINKED(H5VLget_connector_name),
      H5SLAB_LINKED(H5VLnative_token_to_addr),
#else
      H5SLAB_LINKED(H5Oget_info2),
#endif
      H5SLAB_CONVERSIONS(H5SLAB_LINKED_CONVERSION) /* Each ends in a comma. */
      {"H5Z_find", h5slab_weak_filter_class},
  };
#undef H5SLAB_CONVERSIONS
#undef H5SLAB_CONVERSIONS_FROM
#undef H5SLAB_LINKED_CONVERSION
#undef H5SLAB_LINKED
  (void)context;
  for (size_t i = 0; i < sizeof linked / sizeof *linked; ++i) {
    if (strcmp(linked[i].name, name) == 0) return linked[i].function;
  }
  return NULL;
}

/* The libhdf5 that you link, for h5slab_libhdf5_offer_read. NULL if h5slab cannot work with it. */
static inline const h5slab_libhdf5* h5slab_libhdf5_linked(void) {
  static const h5slab_libhdf5* known;
  const h5slab_libhdf5* libhdf5 = __atomic_load_n(&known, __ATOMIC_ACQUIRE);
  if (libhdf5 == NULL && h5slab_libhdf5_attach(h5slab_find_linked, NULL, &libhdf5) == H5SLAB_OK) {
    __atomic_store_n(&known, libhdf5, __ATOMIC_RELEASE);
  }
  return libhdf5;
}

/* H5Dread, with its results and its errors. It is as safe for threads as your libhdf5. */
static inline herr_t h5slab_H5Dread(hid_t dset_id, hid_t mem_type_id, hid_t mem_space_id,
                                    hid_t file_space_id, hid_t dxpl_id, void* buf) {
  if (h5slab_libhdf5_offer_read(h5slab_libhdf5_linked(), dset_id, mem_type_id, mem_space_id,
                                file_space_id, dxpl_id, buf) == H5SLAB_SERVED) {
    return 0;
  }
  return H5Dread(dset_id, mem_type_id, mem_space_id, file_space_id, dxpl_id, buf);
}

#if H5_VERSION_GE(1, 14, 0)
/* H5Dread_multi, in the same way. */
static inline herr_t h5slab_H5Dread_multi(size_t count, hid_t dset_id[], hid_t mem_type_id[],
                                          hid_t mem_space_id[], hid_t file_space_id[],
                                          hid_t dxpl_id, void* buf[]) {
  if (h5slab_libhdf5_offer_read_multi(h5slab_libhdf5_linked(), count, dset_id, mem_type_id,
                                      mem_space_id, file_space_id, dxpl_id, buf) == H5SLAB_SERVED) {
    return 0;
  }
  return H5Dread_multi(count, dset_id, mem_type_id, mem_space_id, file_space_id, dxpl_id, buf);
}
#endif

/* H5Dwrite, in the same way. The chunks hold the same values, but may be encoded differently. */
static inline herr_t h5slab_H5Dwrite(hid_t dset_id, hid_t mem_type_id, hid_t mem_space_id,
                                     hid_t file_space_id, hid_t dxpl_id, const void* buf) {
  if (h5slab_libhdf5_offer_write(h5slab_libhdf5_linked(), dset_id, mem_type_id, mem_space_id,
                                 file_space_id, dxpl_id, buf) == H5SLAB_SERVED) {
    return 0;
  }
  return H5Dwrite(dset_id, mem_type_id, mem_space_id, file_space_id, dxpl_id, buf);
}

/* H5Dread into CUDA device memory, under the rules of h5slab_dataset_read_device for `stream`.
 * After a negative result, h5slab_last_error() has the message.
 *
 * What h5slab cannot serve, libhdf5 reads into a host copy of the buffer, up to its last selected
 * element, which is then copied back. So no other stream may write between the elements meanwhile.
 * Variable-length data and references are refused. */
static inline herr_t h5slab_H5Dread_device(hid_t dset_id, hid_t mem_type_id, hid_t mem_space_id,
                                           hid_t file_space_id, hid_t dxpl_id, void* buf,
                                           void* stream) {
  const h5slab_libhdf5* libhdf5 = h5slab_libhdf5_linked();
  if (libhdf5 == NULL) return -1;
  const h5slab_status status = h5slab_libhdf5_read_device(
      libhdf5, dset_id, mem_type_id, mem_space_id, file_space_id, dxpl_id, buf, stream);
  return status == H5SLAB_OK ? 0 : -1;
}

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif /* H5SLAB_HDF5_H */
