/* Reads two datasets at a time with H5Dread_multi, and prints what it found. The arguments are two
 * copies of the sample. With DROP_IN it calls h5slab_H5Dread_multi. */

#include <hdf5.h>
#include <stdio.h>
#include <string.h>

#ifdef DROP_IN
#include <h5slab_hdf5.h>
#define READ h5slab_H5Dread_multi
#else
#define READ H5Dread_multi
#endif

enum { kMostValues = 300001 };
static double values[2][kMostValues];

static void read_both(size_t count, hid_t one, hid_t other, hid_t in_one, hid_t in_other) {
  hid_t datasets[] = {one, other};
  hid_t types[] = {H5T_NATIVE_DOUBLE, H5T_NATIVE_DOUBLE};
  hid_t spaces[] = {in_one, in_other};
  void* buffers[] = {values[0], values[1]};
  memset(values, 0, sizeof values);
  if (READ(count, datasets, types, spaces, spaces, H5P_DEFAULT, buffers) < 0) {
    puts("failed");
    return;
  }
  double sums[] = {0, 0};
  for (int i = 0; i < kMostValues; ++i) {
    sums[0] += i * values[0][i];
    sums[1] += i * values[1][i];
  }
  printf("%a %a\n", sums[0], sums[1]);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  const hid_t file = H5Fopen(argv[1], H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t copy = H5Fopen(argv[2], H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t line = H5Dopen2(file, "line", H5P_DEFAULT);
  const hid_t grid = H5Dopen2(file, "grid", H5P_DEFAULT);
  const hid_t few = H5Dget_space(line);
  const hsize_t start = 7;
  const hsize_t count = 3;
  H5Sselect_hyperslab(few, H5S_SELECT_SET, &start, NULL, &count, NULL);

  read_both(2, line, grid, H5S_ALL, H5S_ALL);
  read_both(2, line, grid, few, H5S_ALL);
  read_both(1, line, grid, few, H5S_ALL);
  read_both(0, line, grid, H5S_ALL, H5S_ALL);
  read_both(2, line, file, H5S_ALL, H5S_ALL);
  read_both(2, line, H5Dopen2(copy, "grid", H5P_DEFAULT), H5S_ALL, H5S_ALL);
  return 0;
}
