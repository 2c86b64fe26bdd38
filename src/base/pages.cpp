#include "base/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace slab {

MutableBytes with_pages_present(MutableBytes bytes) {
#ifdef MADV_POPULATE_WRITE
  constexpr std::size_t kLeastPages = 16;
  const auto page_nbytes = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  void* first = bytes.data();
  std::size_t nbytes = bytes.size();
  if (std::align(page_nbytes, kLeastPages * page_nbytes, first, nbytes) != nullptr) {
    // Before Linux 5.14 it fails, and the pages come one by one.
    ::madvise(first, nbytes - nbytes % page_nbytes, MADV_POPULATE_WRITE);
  }
#endif
  return bytes;
}

}  // namespace slab
