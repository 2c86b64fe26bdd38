#pragma once

#include <algorithm>
#include <vector>

#include "base/bytes.hpp"
#include "io/commit/range_set.hpp"

namespace slab {

// A few writes that wait in memory, in the order in which they were made.
class WriteList {
 public:
  struct Write {
    std::uint64_t offset;
    std::vector<Byte> bytes;
  };

  void add(std::uint64_t offset, Bytes bytes) {
    writes_.push_back({offset, {bytes.begin(), bytes.end()}});
  }

  // Lays the writes over `bytes`, which were read from `offset`.
  void overlay(std::uint64_t offset, MutableBytes bytes) const {
    for (const Write& write : writes_) {
      const ByteRange shared = ByteRange{offset, offset + bytes.size()}.within(
          {write.offset, write.offset + write.bytes.size()});
      if (shared.empty()) continue;
      std::copy_n(&write.bytes[shared.begin - write.offset], shared.size(),
                  &bytes[shared.begin - offset]);
    }
  }

  [[nodiscard]] const std::vector<Write>& writes() const { return writes_; }
  void keep_first(std::size_t count) { writes_.resize(count); }

 private:
  std::vector<Write> writes_;
};

}  // namespace slab
