#include "io/descriptor.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <limits>
#include <system_error>

#include "base/error.hpp"

namespace slab {

void fail_system(std::string_view doing) {
  fail(Cause::io, "cannot {}: {}", doing, std::generic_category().message(errno));
}

int open_existing(const std::string& path, int access) {
  const int flags = access | O_CLOEXEC | O_NOCTTY;
  int opened = ::open(path.c_str(), flags | O_NONBLOCK);
  // Only a regular file has a lease, so these opens cannot meet a pipe.
  while (opened < 0 && (errno == EWOULDBLOCK || errno == EINTR)) {
    opened = ::open(path.c_str(), flags);
  }
  return opened;
}

Descriptor::Descriptor(int opened) : DescriptorView(opened) {
  if (opened < 0 && (errno == ENOENT || errno == ENOTDIR)) fail(Cause::no_file, "no such file");
  if (opened < 0 && errno != EISDIR) fail_system("open the file");
  struct stat found{};
  if (opened >= 0 && ::fstat(opened, &found) == 0 && S_ISREG(found.st_mode)) return;
  if (opened >= 0) ::close(opened);
  fail(Cause::not_hdf5, "not an HDF5 file: it is {}",
       opened < 0 || S_ISDIR(found.st_mode) ? "a directory" : "a pipe or a device");
}

Descriptor::~Descriptor() {
  ::close(get());
}

struct stat DescriptorView::status() const {
  struct stat result{};
  if (::fstat(number_, &result) != 0) fail_system("examine the file");
  return result;
}

FileId DescriptorView::id() const {
  const struct stat found = status();
  return {found.st_dev, found.st_ino};
}

FileStamp stamp_of(const struct stat& status) {
  // It wraps for a time that is centuries away.
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<std::int64_t>(time.tv_sec * std::uint64_t{1'000'000'000} + time.tv_nsec);
  };
  return {{status.st_dev, status.st_ino},
          static_cast<std::uint64_t>(status.st_size),
          nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

std::optional<FileId> id_of_path(const std::string& path) {
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0) return std::nullopt;
  return FileId{found.st_dev, found.st_ino};
}

FileStamp DescriptorView::stamp() const {
  return stamp_of(status());
}

std::size_t DescriptorView::read_up_to(std::uint64_t offset, MutableBytes out) const {
  if (offset > std::numeric_limits<off_t>::max() - out.size()) return 0;
  std::size_t done = 0;
  while (done < out.size()) {
    const ssize_t got =
        ::pread(number_, out.data() + done, out.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got > 0) {
      done += got;
    } else if (errno != EINTR) {
      fail_system(fmt::format("read {} bytes at offset {}", out.size(), offset));
    }
  }
  return done;
}

bool DescriptorView::can_take_lease(int kind) const {
  // An open that came at this moment would raise SIGIO, which kills. SIGURG is ignored by default.
  return ::fcntl(number_, F_SETSIG, SIGURG) == 0 && ::fcntl(number_, F_SETLEASE, kind) == 0 &&
         ::fcntl(number_, F_SETLEASE, F_UNLCK) == 0;
}

void fail_locked_out(Lock wanted) {
  fail(Cause::locked, "the file is locked: it is open for {}",
       wanted == Lock::shared ? "writing" : "reading or writing");
}

bool DescriptorView::lock(Lock kind, Locking locking) const {
  const std::optional<bool> is_locked = try_lock(kind, locking);
  if (!is_locked) fail_locked_out(kind);
  return *is_locked;
}

std::optional<bool> DescriptorView::try_lock(Lock kind, Locking locking) const {
  if (locking == Locking::off) return false;
  const int operation = kind == Lock::exclusive ? LOCK_EX : LOCK_SH;
  if (::flock(number_, kind == Lock::none ? LOCK_UN : operation | LOCK_NB) == 0) {
    return kind != Lock::none;
  }
  const int error = errno;
  if (error == EWOULDBLOCK) return std::nullopt;
  // Cluster file systems answer in all of these ways. 524 is the kernel's own ENOTSUPP.
  const bool unsupported =
      error == ENOSYS || error == ENOLCK || error == EOPNOTSUPP || error == 524;
  if (unsupported && locking == Locking::best_effort) return false;
  fail(Cause::io, "cannot lock the file: {}; HDF5_USE_FILE_LOCKING=FALSE turns locking off",
       std::generic_category().message(error));
}

}  // namespace slab
