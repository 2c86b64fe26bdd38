/* Prints the sum of /grid as shorts, before and after it registers a conversion that negates. With
 * DROP_IN it calls h5slab_H5Dread, and says on standard error what becomes of such a read. */

#include <hdf5.h>
#include <stdio.h>

#ifdef DROP_IN
#include <h5slab_hdf5.h>
#define READ h5slab_H5Dread
#else
#define READ H5Dread
#endif

enum { kCount = 300 * 400 };
static short values[kCount];

static herr_t negate(hid_t from, hid_t to, H5T_cdata_t* state, size_t count, size_t stride,
                     size_t background_stride, void* buffer, void* background, hid_t transfer) {
  (void)from, (void)to, (void)stride, (void)background_stride, (void)background, (void)transfer;
  const unsigned char* in = buffer;
  for (size_t i = 0; state->command == H5T_CONV_CONV && i < count; ++i) {
    ((short*)buffer)[i] = (short)-(in[4 * i + 2] << 8 | in[4 * i + 3]);
  }
  return 0;
}

static int print_sum(hid_t dataset) {
  if (READ(dataset, H5T_NATIVE_SHORT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0) return 0;
  long sum = 0;
  for (int i = 0; i < kCount; ++i) sum += values[i];
#ifdef DROP_IN
  fprintf(stderr, "%s\n",
          h5slab_verdict_text(h5slab_libhdf5_offer_read(h5slab_libhdf5_linked(), dataset,
                                                        H5T_NATIVE_SHORT, H5S_ALL, H5S_ALL,
                                                        H5P_DEFAULT, values)));
#endif
  return printf("%ld\n", sum) > 0;
}

int main(int argc, char** argv) {
  const hid_t file = H5Fopen(argv[argc - 1], H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "grid", H5P_DEFAULT);
  if (!print_sum(dataset)) return 1;
  H5Tregister(H5T_PERS_HARD, "negate", H5T_STD_I32BE, H5T_NATIVE_SHORT, negate);
  return print_sum(dataset) ? 0 : 1;
}
