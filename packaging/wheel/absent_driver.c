// In a wheel, this takes the place of each function that libhdf5's S3 driver would call in another
// library. h5slab gives libhdf5 a driver of its own, and reads S3 itself.

#include <stdio.h>
#include <stdlib.h>

void refuse_s3_driver(void) {
  fputs("h5slab: the libhdf5 of this wheel has no S3 driver\n", stderr);
  abort();
}
