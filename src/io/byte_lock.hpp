// Locks on a file's bytes that belong to the open file, and not to the process.
#pragma once

#include <fcntl.h>

#include "io/byte_range.hpp"

namespace slab {

// An empty range reaches to the end of the file, however far that grows.
inline struct flock lock_on(ByteRange bytes, short kind) {
  struct flock lock{};
  lock.l_type = kind;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(bytes.begin);
  lock.l_len = static_cast<off_t>(bytes.size());
  return lock;
}

// Never waits. After a failure, errno gives the reason.
inline bool set_byte_lock(int descriptor, ByteRange bytes, short kind) {
  struct flock lock = lock_on(bytes, kind);
  return ::fcntl(descriptor, F_OFD_SETLK, &lock) == 0;
}

}  // namespace slab
