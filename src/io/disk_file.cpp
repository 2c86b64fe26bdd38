#include "io/disk_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <limits>
#include <string_view>
#include <system_error>

#include "base/error.hpp"

namespace slab {
namespace {

std::string describe(int error) {
  return std::generic_category().message(error);
}

// Reads with pread and never maps: a mapped file that shrinks kills the process, and a reused
// buffer is faster than faulting in a fresh mapping.
class DiskFile final : public ByteSource {
 public:
  // O_NONBLOCK keeps a named pipe from hanging the open. It means nothing for a regular file.
  explicit DiskFile(const std::string& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)) {
    if (descriptor_ >= 0) return;
    const int error = errno;
    if (error == ENOENT || error == ENOTDIR) fail(Cause::no_file, "no such file");
    fail(Cause::io, "cannot open the file: {}", describe(error));
  }
  ~DiskFile() override { ::close(descriptor_); }

  void require_regular() const {
    const auto mode = status().st_mode;
    if (S_ISDIR(mode)) fail(Cause::not_hdf5, "not an HDF5 file: it is a directory");
    if (!S_ISREG(mode)) fail(Cause::not_hdf5, "not an HDF5 file: it is a pipe or a device");
  }

  void lock_shared(Locking locking) const {
    if (locking == Locking::off || ::flock(descriptor_, LOCK_SH | LOCK_NB) == 0) return;
    const int error = errno;
    if (error == EWOULDBLOCK) fail(Cause::locked, "the file is locked: it is open for writing");
    // Cluster file systems answer in all of these ways. 524 is the kernel's own ENOTSUPP.
    const bool unsupported =
        error == ENOSYS || error == ENOLCK || error == EOPNOTSUPP || error == 524;
    if (unsupported && locking == Locking::best_effort) return;
    fail(Cause::io, "cannot lock the file: {}; HDF5_USE_FILE_LOCKING=FALSE turns locking off",
         describe(error));
  }

  [[nodiscard]] FileId id() const override {
    const struct stat found = status();
    return {found.st_dev, found.st_ino};
  }

  [[nodiscard]] std::uint64_t size() const override { return status().st_size; }

  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    if (offset > std::numeric_limits<off_t>::max() - out.size()) return 0;
    std::size_t done = 0;
    while (done < out.size()) {
      const ssize_t got = ::pread(descriptor_, out.data() + done, out.size() - done,
                                  static_cast<off_t>(offset + done));
      if (got == 0) break;
      if (got > 0) {
        done += got;
      } else if (errno != EINTR) {
        fail(Cause::io, "cannot read {} bytes at offset {}: {}", out.size(), offset,
             describe(errno));
      }
    }
    return done;
  }

 private:
  [[nodiscard]] struct stat status() const {
    struct stat result{};
    if (::fstat(descriptor_, &result) != 0) {
      fail(Cause::io, "cannot examine the file: {}", describe(errno));
    }
    return result;
  }

  int descriptor_;
};

}  // namespace

Locking locking_from_environment() {
  const char* setting = std::getenv("HDF5_USE_FILE_LOCKING");
  const std::string_view value = setting != nullptr ? setting : "";
  if (value == "FALSE" || value == "0") return Locking::off;
  if (value == "TRUE" || value == "1") return Locking::required;
  return Locking::best_effort;
}

std::unique_ptr<ByteSource> open_disk_file(const std::string& path, Locking locking) {
  auto file = std::make_unique<DiskFile>(path);
  file->require_regular();
  file->lock_shared(locking);
  return file;
}

}  // namespace slab
