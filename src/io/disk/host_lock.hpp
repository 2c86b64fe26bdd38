#pragma once

#include "base/per_process.hpp"
#include "io/byte_source.hpp"

namespace slab {

// Keeps this machine's other h5slab writers from a file without asking the file's own file system,
// which may have no locks. It ends with its process, and leaves nothing behind.
class HostLock {
 public:
  // Fails as "locked" if another writer has it.
  explicit HostLock(FileId file);
  HostLock(const HostLock&) = delete;
  HostLock& operator=(const HostLock&) = delete;
  ~HostLock();

  // It is false on a machine that offers no such lock.
  [[nodiscard]] bool is_held() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
  std::uint64_t generation_ = fork_generation();
};

}  // namespace slab
