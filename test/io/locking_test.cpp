#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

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

// Another process that holds a lease on a file until it is asked for it, as a file server does.
class LeaseHolder {
 public:
  LeaseHolder(const std::string& path, int kind) {
    std::array<int, 2> ends{};
    REQUIRE(::pipe(ends.data()) == 0);
    process_ = ::fork();
    REQUIRE(process_ >= 0);
    if (process_ == 0) hold(path, kind, ends[1]);
    ::close(ends[1]);
    REQUIRE(::read(ends[0], &has_lease_, 1) == 1);
    ::close(ends[0]);
  }
  LeaseHolder(const LeaseHolder&) = delete;
  LeaseHolder& operator=(const LeaseHolder&) = delete;
  ~LeaseHolder() {
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
  }

  [[nodiscard]] bool has_lease() const { return has_lease_; }

 private:
  [[noreturn]] static void hold(const std::string& path, int kind, int report) {
    std::signal(SIGIO, [](int /*number*/) { ::_exit(0); });
    ::alarm(60);
    const bool has_lease = ::fcntl(::open(path.c_str(), O_RDONLY), F_SETLEASE, kind) == 0;
    if (::write(report, &has_lease, 1) == 1) ::pause();
    ::_exit(1);
  }

  pid_t process_;
  bool has_lease_ = false;
};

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

TEST_CASE("an open waits for another process to give up its lease") {
  const auto [kind, mode] =
      GENERATE(std::pair(F_WRLCK, H5SLAB_MODE_READ), std::pair(F_WRLCK, H5SLAB_MODE_UPDATE),
               std::pair(F_RDLCK, H5SLAB_MODE_UPDATE), std::pair(F_RDLCK, H5SLAB_MODE_REPLACE));
  CAPTURE(kind, mode);
  const Sample sample({.shape = {3}});
  const LeaseHolder holder(sample.path(), kind);
  if (!holder.has_lease()) return skip("this file system has no leases");
  h5slab::File file(sample.path(), mode);
  if (mode == H5SLAB_MODE_REPLACE) {
    file.object().create_dataset("x", h5slab::Type::of<int>(), {3}).write(counting(3));
  }
  CHECK(file.dataset("x").read<int>() == counting(3));
  file.close();
  CHECK(sample.open().read<int>() == counting(3));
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
