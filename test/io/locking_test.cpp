#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>

#include "support/testing.hpp"

namespace test {
namespace {

// From here on this process's flock fails, as it does on many cluster file systems.
bool make_flock_fail(unsigned error) {
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_flock, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{steps.size(), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

h5slab_status status_of_open(const Sample& sample, int ignore_locks = 0) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.ignore_locks = ignore_locks;
  h5slab_file* file = nullptr;
  const h5slab_status status = h5slab_file_open(sample.path().c_str(), &options, &file);
  h5slab_file_close(file);
  return status;
}

}  // namespace

TEST_CASE("our readers and libhdf5's writers keep each other out") {
  const Sample sample({.shape = {3}});
  {
    const h5slab::Dataset outlives_its_file_handle = sample.open();
    CHECK_NOTHROW(peer::open_file(sample.path()));
    CHECK_THROWS(peer::open_file(sample.path(), H5F_ACC_RDWR));
  }
  const Id writer = peer::open_file(sample.path(), H5F_ACC_RDWR);
  require_error(H5SLAB_ERROR_LOCKED, {"locked", "open for writing"}, [&] { (void)sample.open(); });
  CHECK(status_of_open(sample, 1) == H5SLAB_OK);
  const ScopedEnvironment off("HDF5_USE_FILE_LOCKING", "FALSE");
  CHECK(status_of_open(sample) == H5SLAB_OK);
}

TEST_CASE("a file whose writer crashed is read only on request") {
  const Sample sample({.shape = {3}}, peer::Format::latest);
  ByteVector while_open;
  {
    const Id writer = peer::open_file(sample.path(), H5F_ACC_RDWR);
    while_open = load_file(sample.path());
  }
  save_file(sample.path(), while_open);
  require_error(H5SLAB_ERROR_LOCKED, {"crashed", "ignore_locks"}, [&] { (void)sample.open(); });
  CHECK(status_of_open(sample, 1) == H5SLAB_OK);
}

TEST_CASE("reading works where the file system has no locks") {
  const unsigned error = GENERATE(ENOLCK, ENOSYS);
  if (!succeeds_in_child([&] { return make_flock_fail(error); })) return skip("no seccomp here");
  const Sample sample({.shape = {3}});
  CHECK(succeeds_in_child(
      [&] { return make_flock_fail(error) && sample.open().read<int>() == counting(3); }));
  const ScopedEnvironment required("HDF5_USE_FILE_LOCKING", "TRUE");
  CHECK(succeeds_in_child(
      [&] { return make_flock_fail(error) && status_of_open(sample) == H5SLAB_ERROR_IO; }));
}

}  // namespace test
