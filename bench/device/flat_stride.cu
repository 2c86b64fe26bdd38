#include "bench/device/cuda_calls.hpp"

namespace bench {
namespace {

__global__ void flat_stride(const float* in, std::size_t stride, float* out, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[i * stride];
}

}  // namespace

void launch_flat_stride(const float* in, std::size_t stride, float* out, std::size_t count,
                        cudaStream_t stream) {
  flat_stride<<<static_cast<unsigned>((count + 255) / 256), 256, 0, stream>>>(in, stride, out,
                                                                              count);
  check(cudaGetLastError());
}

}  // namespace bench
