// The threads of a block, as a team that decodes one stream together. codec/device/team.hpp says
// what each operation does.
#pragma once

#include <cstring>

#include "codec/device/team.hpp"

namespace slab::inflation {

class BlockTeam {
  static constexpr std::uint32_t kWarpSize = 32;

 public:
  // Each thread holds only its own value, in registers.
  template <class T>
  struct PerLane {
    T own;

    __device__ T& operator[](std::uint32_t /*lane*/) { return own; }
    __device__ const T& operator[](std::uint32_t /*lane*/) const { return own; }
  };

  // Lanes pass values to one another through this shared memory.
  using Mailbox = std::array<std::uint32_t, kLanes / kWarpSize>;

  __device__ explicit BlockTeam(Mailbox& mailbox) : mailbox_(mailbox) {}

  template <class Step>
  H5SLAB_TEAM_CODE void each(Step step) const {
    step(own_lane());
    finish_step();
  }

  template <class Step>
  H5SLAB_TEAM_CODE bool all(Step step) const {
    const bool own = step(own_lane());
    __syncwarp();
    return __syncthreads_and(own) != 0;
  }

  template <class Step>
  H5SLAB_TEAM_CODE auto ask(std::uint32_t lane, Step step) const {
    decltype(step()) answer;
    static_assert(sizeof answer <= sizeof(Mailbox));
    if (own_lane() == lane) {
      answer = step();
      memcpy(&mailbox_, &answer, sizeof answer);
    }
    finish_step();
    memcpy(&answer, &mailbox_, sizeof answer);
    finish_step();
    return answer;
  }

  H5SLAB_TEAM_CODE std::uint32_t scan(PerLane<std::uint32_t>& values) const {
    const std::uint32_t own_warp = own_lane() / kWarpSize;
    const std::uint32_t rank = own_lane() % kWarpSize;
    std::uint32_t through_own = values.own;
#pragma unroll
    for (std::uint32_t reach = 1; reach < kWarpSize; reach *= 2) {
      const std::uint32_t earlier = __shfl_up_sync(~0U, through_own, reach);
      if (rank >= reach) through_own += earlier;
    }
    if (rank == kWarpSize - 1) mailbox_[own_warp] = through_own;
    finish_step();

    values.own = through_own - values.own;
    std::uint32_t sum = 0;
#pragma unroll
    for (std::uint32_t warp = 0; warp < kLanes / kWarpSize; ++warp) {
      if (warp == own_warp) values.own += sum;
      sum += mailbox_[warp];
    }
    finish_step();
    return sum;
  }

 private:
  // The number is read afresh each time. Otherwise the compiler computes once what every step
  // derives from it, and spills that.
  H5SLAB_TEAM_CODE static std::uint32_t own_lane() {
    std::uint32_t lane;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(lane));
    __builtin_assume(lane < kLanes);
    return lane;
  }

  // __syncwarp() should be redundant, here and in all(). Without it, ptxas 13.0 has let a warp
  // reach the barrier while a loop still split it.
  H5SLAB_TEAM_CODE static void finish_step() {
    __syncwarp();
    __syncthreads();
  }

  Mailbox& mailbox_;
};

}  // namespace slab::inflation
