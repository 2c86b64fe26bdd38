// The floor of a strided 1-D read: on every core, only pread or mmap, libdeflate and a copy.
#pragma once

#include "bench/data.hpp"
#include "bench/stored_chunks.hpp"

namespace bench {

class BareLoop {
 public:
  explicit BareLoop(const DataFile& data);

  // Fills `out` with every `stride`th element from `start` on, which is less than the stride.
  void read(std::uint64_t start, std::uint64_t stride, std::span<float> out);

 private:
  DataFile data_;
  StoredChunks chunks_;
  std::vector<ByteVector> scratch_;  // For each thread.
};

}  // namespace bench
