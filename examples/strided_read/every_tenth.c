/* Prints the mean of every tenth element of a 1-D dataset: every_tenth FILE DATASET */

#include <h5slab.h>
#include <stdio.h>
#include <stdlib.h>

static void check(h5slab_status status) {
  if (status == H5SLAB_OK) return;
  fprintf(stderr, "%s: %s\n", h5slab_status_name(status), h5slab_last_error());
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: every_tenth FILE DATASET\n", stderr);
    return EXIT_FAILURE;
  }
  h5slab_file* file = NULL;
  h5slab_dataset* dataset = NULL;
  h5slab_space* space = NULL;
  h5slab_space_info info = {.struct_size = sizeof info};
  check(h5slab_file_open(argv[1], NULL, &file));
  check(h5slab_dataset_open(file, argv[2], &dataset));
  check(h5slab_dataset_space(dataset, &space));
  check(h5slab_space_get_info(space, &info));
  if (info.rank != 1 || info.shape[0] == 0) {
    fputs("expected a 1-D dataset that is not empty\n", stderr);
    return EXIT_FAILURE;
  }

  const uint64_t start = 0;
  const uint64_t stride = 10;
  const uint64_t count = (info.shape[0] + stride - 1) / stride;
  double* values = calloc(count, sizeof *values);
  if (values == NULL) return EXIT_FAILURE;
  check(h5slab_space_select_hyperslab(space, H5SLAB_SELECT_SET, &start, &stride, &count, NULL));
  check(h5slab_dataset_read(dataset, h5slab_type_native(H5SLAB_FLOAT64), NULL, space, values,
                            count * sizeof *values, NULL));

  double sum = 0;
  for (uint64_t i = 0; i < count; ++i) sum += values[i];
  printf("%g\n", sum / (double)count);

  free(values);
  h5slab_space_close(space);
  h5slab_dataset_close(dataset);
  h5slab_file_close(file);
  return EXIT_SUCCESS;
}
