/* Writes every third element of /line to standard output, and then one element alone. With DROP_IN
 * it calls h5slab_H5Dread, and says on standard error what becomes of such a read. */

#include <hdf5.h>
#include <stdio.h>

#ifdef DROP_IN
#include <h5slab_hdf5.h>
#define READ h5slab_H5Dread
#else
#define READ H5Dread
#endif

enum { kCount = 100000 };
static double values[kCount];

static int print(hid_t dataset, hsize_t start, hsize_t stride, hsize_t count) {
  herr_t (*const same_signature)(hid_t, hid_t, hid_t, hid_t, hid_t, void*) = READ;
  const hid_t in_file = H5Dget_space(dataset);
  const hid_t in_memory = H5Screate_simple(1, &count, NULL);
  H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &start, &stride, &count, NULL);
  const herr_t status =
      same_signature(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values);
  fwrite(values, sizeof *values, count, stdout);
#ifdef DROP_IN
  fprintf(stderr, "%s\n",
          h5slab_verdict_text(h5slab_libhdf5_offer_read(h5slab_libhdf5_linked(), dataset,
                                                        H5T_NATIVE_DOUBLE, in_memory, in_file,
                                                        H5P_DEFAULT, values)));
#endif
  return status >= 0;
}

int main(int argc, char** argv) {
  const hid_t file = H5Fopen(argv[argc - 1], H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "line", H5P_DEFAULT);
  return print(dataset, 1, 3, kCount) && print(dataset, 5, 1, 1) ? 0 : 1;
}
