/* These functions find which libhdf5 a call was meant for. A process can hold several,
 * as with the wheels of h5py and netCDF4, and an identifier means something else in each. */
#pragma once

#include <h5slab.h>

typedef int ReadFunction(int64_t dataset, int64_t memory_type, int64_t memory_space,
                         int64_t file_space, int64_t transfer_list, void* buffer);
typedef int MultiReadFunction(size_t count, const int64_t* datasets, const int64_t* memory_types,
                              const int64_t* memory_spaces, const int64_t* file_spaces,
                              int64_t transfer_list, void* const* buffers);
typedef int WriteFunction(int64_t dataset, int64_t memory_type, int64_t memory_space,
                          int64_t file_space, int64_t transfer_list, const void* buffer);

/* This is one copy of libhdf5, which stays loaded. */
typedef struct Libhdf5 {
  void* handle;
  ReadFunction* read;
  MultiReadFunction* read_multi; /* It is NULL before libhdf5 1.14. */
  WriteFunction* write;
} Libhdf5;

/* Returns the copy to which the code at this address has its other calls bound. The handle is NULL
 * if it has none, as when a function that ends in H5Dread has jumped there from another library. */
Libhdf5 libhdf5_bound_to(const void* code);

/* Returns the only copy that is loaded, or else the only one that has this dataset open. The handle
 * is NULL if there is no such copy, and `is_only` says whether the answer holds until another
 * library is loaded. */
Libhdf5 libhdf5_with_dataset(int64_t dataset, _Bool* is_only);

/* Returns how many libraries have ever been loaded. */
uint64_t count_loads(void);

/* Returns the function that dlsym finds, or NULL. It serves as an h5slab_find_fn. */
h5slab_function find_function(const char* name, void* handle);
