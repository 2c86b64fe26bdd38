!> Heats a plate from one edge and saves each step in plate.h5. It then prints the temperature of
!> one point at every tenth step.
program time_steps
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use h5slab
  implicit none

  call simulate("plate.h5")
  call print_history("plate.h5", 4, 24)

contains

  subroutine simulate(path)
    character(*), intent(in) :: path
    integer, parameter :: nx = 64, ny = 48
    real(real64), parameter :: dt = 0.25_real64
    real(real64) :: t(0:nx + 1, 0:ny + 1)  ! The outermost cells are the boundary.
    type(h5slab_file) :: file
    integer :: step

    call h5slab_open(file, path, H5SLAB_MODE_REPLACE)
    call h5slab_create_dataset(file, "time", dt, [0], max_shape=[H5SLAB_UNLIMITED])
    ! The mold is a default real, so the file gets single precision.
    call h5slab_create_dataset(file, "temperature", 0.0, [nx, ny, 0], &
                               max_shape=[nx, ny, H5SLAB_UNLIMITED], chunk_shape=[nx, ny, 25], &
                               compression=H5SLAB_FILTER_DEFLATE, shuffle=.true.)
    call h5slab_write_attribute(file, "temperature", "units", "K")

    t = 300
    t(0, :) = 400
    do step = 1, 100
      t(1:nx, 1:ny) = t(1:nx, 1:ny) + dt*(t(0:nx - 1, 1:ny) + t(2:nx + 1, 1:ny) &
                                          + t(1:nx, 0:ny - 1) + t(1:nx, 2:ny + 1) - 4*t(1:nx, 1:ny))
      call h5slab_append(file, "time", step*dt)
      call h5slab_append(file, "temperature", t(1:nx, 1:ny))
      ! After a crash, both datasets end at the same one of these steps.
      if (mod(step, 25) == 0) call h5slab_commit(file)
    end do
    call h5slab_close(file)
  end subroutine

  subroutine print_history(path, i, j)
    character(*), intent(in) :: path
    integer, intent(in) :: i, j
    type(h5slab_file) :: file
    integer(int64), allocatable :: lengths(:)
    real, allocatable :: history(:)

    call h5slab_open(file, path)
    call h5slab_get_shape(file, "temperature", lengths)
    allocate (history(lengths(3)/10))
    ! This is history = temperature(i, j, 10::10).
    call h5slab_read(file, "temperature", history, &
                     [h5slab_index(i), h5slab_index(j), h5slab_range(10, step=10)])
    call h5slab_close(file)
    print "(f0.2)", history
  end subroutine
end program
