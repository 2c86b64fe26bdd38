! Prints every other column and every third row of /grid.
program strided
  use hdf5
  implicit none
  integer(hsize_t), parameter :: start(2) = [1, 0], stride(2) = [2, 3], counts(2) = [200, 100]
  character(4096) :: path
  integer(hid_t) :: file, dataset, in_file, in_memory
  integer :: status, values(200, 100)

  call get_command_argument(1, path)
  call h5open_f(status)
  call h5fopen_f(trim(path), H5F_ACC_RDONLY_F, file, status)
  call h5dopen_f(file, "grid", dataset, status)
  call h5dget_space_f(dataset, in_file, status)
  call h5sselect_hyperslab_f(in_file, H5S_SELECT_SET_F, start, counts, status, stride)
  call h5screate_simple_f(2, counts, in_memory, status)
  call h5dread_f(dataset, H5T_NATIVE_INTEGER, values, counts, status, in_memory, in_file)
  if (status /= 0) stop 1
  print *, values
end program
