/* All ranks open a dataset together, in the way that the first argument names, and only the last
 * reads it. The first rank prints what that one found. With DROP_IN it calls h5slab_H5Dread. */

#include <hdf5.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef DROP_IN
#include <h5slab_hdf5.h>
#define READ h5slab_H5Dread
#else
#define READ H5Dread
#endif

enum { kCount = 300 * 400 };
static int values[kCount];

int main(int argc, char** argv) {
  alarm(60); /* So that ranks that wait for each other do not stay for ever. */
  MPI_Init(&argc, &argv);
  const char* way = argv[1];
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);

  const hid_t shared = H5Pcreate(H5P_FILE_ACCESS);
  const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
  const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_fapl_mpio(shared, MPI_COMM_WORLD, MPI_INFO_NULL);
  if (strstr(way, "metadata") != NULL) H5Pset_all_coll_metadata_ops(shared, 1);
  if (strstr(way, "links") != NULL) H5Pset_elink_fapl(access, shared);
  if (strstr(way, "transfer") != NULL) H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
  const hid_t file = H5Fopen(argv[2], strstr(way, "writable") ? H5F_ACC_RDWR : H5F_ACC_RDONLY,
                             strstr(way, "shared") != NULL ? shared : H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "grid", access);
  MPI_Barrier(MPI_COMM_WORLD);

  long found[2] = {0, 0};
  if (rank == size - 1) {
    if (strstr(way, "replaced") != NULL) { /* Another file takes the name, and is open too. */
      char other[4096];
      snprintf(other, sizeof other, "%s.new", argv[2]);
      if (rename(other, argv[2]) != 0 || fopen(argv[2], "r") == NULL) return 1;
    }
    found[0] = READ(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, transfer, values);
    for (int i = 0; i < kCount; ++i) found[1] += values[i];
  }
  MPI_Bcast(found, 2, MPI_LONG, size - 1, MPI_COMM_WORLD);
  if (rank == 0) printf("%ld %ld\n", found[0], found[1]);

  H5Dclose(dataset);
  H5Fclose(file);
  H5Pclose(transfer);
  H5Pclose(access);
  H5Pclose(shared);
  return MPI_Finalize();
}
