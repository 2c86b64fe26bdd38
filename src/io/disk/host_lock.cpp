#include "io/disk/host_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "io/byte_lock.hpp"

namespace slab {
namespace {

// The lock is on one byte of this device, which the file's id picks. Every user may open the device
// for writing, and unlike /dev/null it is nobody's log, which they might lock whole.
constexpr const char* kLockedDevice = "/dev/full";

}  // namespace

HostLock::HostLock(FileId file) : descriptor_(::open(kLockedDevice, O_WRONLY | O_CLOEXEC)) {
  constexpr std::uint64_t kSpreader = 0x9E3779B97F4A7C15;
  const std::uint64_t byte = (file.device * kSpreader + file.inode) % (1ULL << 62);
  if (descriptor_ < 0 || set_byte_lock(descriptor_, {byte, byte + 1}, F_WRLCK)) return;
  const bool is_taken = errno == EAGAIN;
  ::close(descriptor_);
  descriptor_ = -1;
  if (is_taken) fail(Cause::locked, "the file is locked: it is open for writing");
}

// A forked child shares the lock, so closing alone would not release it.
HostLock::~HostLock() {
  if (descriptor_ < 0) return;
  if (generation_ == fork_generation()) set_byte_lock(descriptor_, {0, 0}, F_UNLCK);
  ::close(descriptor_);
}

}  // namespace slab
