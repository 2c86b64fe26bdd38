// Device memory from a pool of our own on each GPU, in stream order: cudaFree would wait for the
// whole device, and the default pool's settings are the program's.
#pragma once

#include <cuda_runtime_api.h>

#include "base/bytes.hpp"
#include "cuda/memory_gauge.hpp"

namespace slab {

// Device memory that only work on the given stream may use. It may be destroyed while that work is
// still queued.
class PoolMemory {
 public:
  // Fails with "no memory", or with "unsupported" on a GPU without pools. `doing` is as for
  // check_cuda.
  PoolMemory(int device, cudaStream_t stream, std::size_t nbytes, const char* doing);
  PoolMemory(const PoolMemory&) = delete;
  PoolMemory& operator=(const PoolMemory&) = delete;
  ~PoolMemory() { cudaFreeAsync(bytes_.data(), stream_); }

  [[nodiscard]] MutableBytes bytes() const { return bytes_; }

 private:
  cudaStream_t stream_;
  MutableBytes bytes_;
  MemoryGauge::Hold hold_;
};

}  // namespace slab
