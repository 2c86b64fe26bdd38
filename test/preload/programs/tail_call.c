/* Optimized, this jumps to H5Dread, which then cannot see who called it. */

#include <hdf5.h>

/* NOLINTNEXTLINE(misc-use-internal-linkage) */
herr_t read_line(const char* path, float* values) {
  const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "line", H5P_DEFAULT);
  return H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
}
