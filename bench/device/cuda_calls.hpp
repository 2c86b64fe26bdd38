#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <stdexcept>

namespace bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

using Stream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

// Queues out[i] = in[i * stride], with a thread for each element.
void launch_flat_stride(const float* in, std::size_t stride, float* out, std::size_t count,
                        cudaStream_t stream);

}  // namespace bench
