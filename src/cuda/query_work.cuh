// What the kernels of queries share.
#pragma once

#include <algorithm>
#include <vector>

#include "cuda/runtime.hpp"
#include "engine/device_memory.hpp"
#include "engine/device_query.hpp"

namespace slab {

inline constexpr int kQueryBlockSize = 256;
inline constexpr int kWarpSize = 32;

inline Index groups_of(Index size, Index count) {
  return (count + size - 1) / size;
}

// For a grid that strides over its elements.
__device__ inline Index first_element() {
  return Index{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline Index element_stride() {
  return Index{gridDim.x} * blockDim.x;
}

// One call's kernels, in order on the thread's own stream. What it allocates outlives them.
class QueryWork {
 public:
  explicit QueryWork(int device) : device_(device), current_(device) {}
  QueryWork(const QueryWork&) = delete;
  QueryWork& operator=(const QueryWork&) = delete;
  ~QueryWork() { cudaStreamSynchronize(stream()); }

  [[nodiscard]] static cudaStream_t stream() { return cudaStreamPerThread; }

  std::shared_ptr<Byte> allocate(std::size_t nbytes) {
    return kept_.emplace_back(allocate_pooled(device_, nbytes));
  }
  template <class T>
  T* array(Index count) {
    return reinterpret_cast<T*>(allocate(count * sizeof(T)).get());
  }

  template <class T>
  T* send(std::span<const T> items) {
    T* const copy = array<T>(std::ssize(items));
    check_cuda(
        cudaMemcpyAsync(copy, items.data(), items.size_bytes(), cudaMemcpyHostToDevice, stream()),
        "send a query");
    return copy;
  }

  template <class T>
  T fetch(const T* item) const {
    T value{};
    check_cuda(cudaMemcpyAsync(&value, item, sizeof value, cudaMemcpyDeviceToHost, stream()),
               "fetch a query's result");
    finish();
    return value;
  }

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), Index threads, Arguments... arguments) const {
    constexpr Index kMaxBlocks = 1 << 16;
    if (threads == 0) return;
    const auto blocks =
        static_cast<unsigned>(std::min(groups_of(kQueryBlockSize, threads), kMaxBlocks));
    kernel<<<blocks, kQueryBlockSize, 0, stream()>>>(arguments...);
    check_cuda(cudaGetLastError(), "start a query's kernel");
  }

  void finish() const { check_cuda(cudaStreamSynchronize(stream()), "run a query"); }

 private:
  int device_;
  CurrentDevice current_;
  std::vector<std::shared_ptr<Byte>> kept_;
};

// Calls `use` with the widest word that elements of this size are made of.
template <class Use>
void with_word_for(Index size, const Use& use) {
  if (size % 8 == 0) return use(std::uint64_t{});
  if (size % 4 == 0) return use(std::uint32_t{});
  use(Byte{});
}

}  // namespace slab
