#pragma once

#include <array>
#include <mutex>

#include "base/function_ref.hpp"
#include "io/byte_source.hpp"

namespace slab {

// Keeps the pages that were last read in small pieces. Metadata lies close together, and both the
// parser and libhdf5 read it. It is safe for many threads.
class RecentPages {
 public:
  static constexpr std::size_t kMostReadNbytes = 1 * kKiB;

  // It fills all of its argument from that offset, or returns false.
  using Fetch = FunctionRef<bool(std::uint64_t offset, MutableBytes)>;

  // Returns false if the caller is to read the bytes itself.
  [[nodiscard]] bool try_reading(std::uint64_t offset, MutableBytes out, Fetch fetch);

  // Call this after the bytes have changed.
  void forget(ByteRange range);

 private:
  static constexpr std::size_t kPageNbytes = 4 * kKiB;
  static constexpr std::uint64_t kNoPage = UINT64_MAX;

  struct Slot {
    std::uint64_t page = kNoPage;
    Buffer bytes;
  };

  std::mutex mutex_;
  std::array<Slot, 128> slots_;
};

}  // namespace slab
