#include "cuda/kernels/lz4_kernel.hpp"

#include "codec/device/lz4_decoder.hpp"

namespace slab {
namespace {

struct WarpTeam {
  static constexpr std::uint32_t kSize = 32;

  // The barrier also orders the lanes' accesses to memory.
  template <class Step>
  H5SLAB_TEAM_CODE void each(Step step) const {
    step(threadIdx.x);
    __syncwarp();
  }
};

// With fewer, the limit on blocks would leave a multiprocessor partly idle.
constexpr std::uint32_t kWarpsPerBlock = 2;

__global__ void __launch_bounds__(kWarpsPerBlock* WarpTeam::kSize)
    lz4_kernel(const Lz4Job* jobs, bool* are_sound, std::uint32_t count) {
  const std::uint32_t number = blockIdx.x * kWarpsPerBlock + threadIdx.y;
  if (number >= count) return;
  const Lz4Job job = jobs[number];
  __builtin_assume(__isGlobal(job.in));
  __builtin_assume(__isGlobal(job.out));
  const WarpTeam team;
  const bool is_sound = Lz4Decoder(team, job).run();
  if (threadIdx.x == 0) are_sound[number] = is_sound;
}

}  // namespace

cudaError_t launch_lz4(const Lz4Job* jobs, bool* are_sound, std::uint32_t count,
                       cudaStream_t stream) {
  if (count == 0) return cudaSuccess;
  const dim3 block(WarpTeam::kSize, kWarpsPerBlock);
  lz4_kernel<<<(count - 1) / kWarpsPerBlock + 1, block, 0, stream>>>(jobs, are_sound, count);
  return cudaGetLastError();
}

}  // namespace slab
