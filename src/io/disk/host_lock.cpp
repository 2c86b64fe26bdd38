#include "io/disk/host_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"

namespace slab {
namespace {

// The lock is on one byte of this device, which the file's id picks. Every user may open the device
// for writing, and unlike /dev/null it is nobody's log, which they might lock whole.
constexpr const char* kLockedDevice = "/dev/full";

bool set_lock(int descriptor, short kind, off_t start, off_t nbytes) {
  struct flock range{};
  range.l_type = kind;
  range.l_whence = SEEK_SET;
  range.l_start = start;
  range.l_len = nbytes;
  return ::fcntl(descriptor, F_OFD_SETLK, &range) == 0;
}

}  // namespace

HostLock::HostLock(FileId file) : descriptor_(::open(kLockedDevice, O_WRONLY | O_CLOEXEC)) {
  constexpr std::uint64_t kSpreader = 0x9E3779B97F4A7C15;
  const auto byte = static_cast<off_t>((file.device * kSpreader + file.inode) % (1ULL << 62));
  if (descriptor_ < 0 || set_lock(descriptor_, F_WRLCK, byte, 1)) return;
  const bool is_taken = errno == EAGAIN;
  ::close(descriptor_);
  descriptor_ = -1;
  if (is_taken) fail(Cause::locked, "the file is locked: it is open for writing");
}

// A forked child shares the lock, so closing alone would not release it.
HostLock::~HostLock() {
  if (descriptor_ < 0) return;
  if (generation_ == fork_generation()) set_lock(descriptor_, F_UNLCK, 0, 0);
  ::close(descriptor_);
}

}  // namespace slab
