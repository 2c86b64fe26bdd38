#include "cuda/kernels/inflate_kernel.hpp"

#include "codec/device/inflate/inflater.hpp"
#include "cuda/kernels/block_team.cuh"

namespace slab {
namespace {

// This is as many as Hopper's shared memory holds. Naming it keeps the registers from being the
// limit.
constexpr int kStreamsPerMultiprocessor = 8;

__global__ void __launch_bounds__(inflation::kLanes, kStreamsPerMultiprocessor)
    inflate_kernel(const InflateJob* jobs, InflateStatus* statuses) {
  __shared__ inflation::Workspace workspace;
  __shared__ inflation::BlockTeam::Mailbox mailbox;
  const inflation::BlockTeam team(mailbox);
  const InflateJob job = jobs[blockIdx.x];
  __builtin_assume(__isGlobal(job.in));
  __builtin_assume(__isGlobal(job.out));
  const InflateStatus status = inflation::Inflater(team, workspace, job).run();
  if (threadIdx.x == 0) statuses[blockIdx.x] = status;
}

}  // namespace

cudaError_t launch_inflate(const InflateJob* jobs, InflateStatus* statuses, std::uint32_t count,
                           cudaStream_t stream) {
  if (count == 0) return cudaSuccess;
  inflate_kernel<<<count, inflation::kLanes, 0, stream>>>(jobs, statuses);
  return cudaGetLastError();
}

}  // namespace slab
