// The decoders in this folder are written for a team of threads, called lanes, that decode one
// stream together. On the GPU a team is a thread block, or for LZ4 a warp. On the host one thread
// plays every lane, so tests and fuzzers run the very same code.
//
// Work is done in steps, each of which ends when all lanes have finished it. Three rules make the
// two kinds of team agree:
//  - Memory that lanes share is touched only inside a step.
//  - Within a step, no lane touches what another lane writes.
//  - Variables outside the steps have the same value for all lanes. Steps change only those that
//    are PerLane.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

// H5SLAB_UNROLL() unrolls a loop whole. H5SLAB_UNROLL(1) keeps it rolled, to spare the GPU's
// instruction cache.
#ifdef __CUDACC__
#define H5SLAB_TEAM_CODE __device__ __forceinline__
#define H5SLAB_PRAGMA(text) _Pragma(#text)
#define H5SLAB_UNROLL(...) H5SLAB_PRAGMA(unroll __VA_ARGS__)
#else
#define H5SLAB_TEAM_CODE inline
#define H5SLAB_UNROLL(...)
#endif

namespace slab::inflation {

inline constexpr std::uint32_t kLanes = 128;

// A PerLane variable has a value of its own for each lane.
template <class Team, class T>
using PerLane = typename Team::template PerLane<T>;  // NOLINT(*-typename): for nvcc.

// This is the host's team, in which one thread runs each lane in turn.
class SerialTeam {
 public:
  static constexpr std::uint32_t kSize = kLanes;

  template <class T>
  using PerLane = std::array<T, kLanes>;

  // Code that keeps the rules gives the same result in either order.
  enum class Order : std::uint8_t { ascending, descending };

  explicit SerialTeam(Order order) : order_(order) {}

  // Calls step(lane) on every lane.
  template <class Step>
  void each(Step step) const {
    for (std::uint32_t turn = 0; turn < kLanes; ++turn) {
      step(order_ == Order::ascending ? turn : kLanes - 1 - turn);
    }
  }

  // Calls step(lane) on every lane, and returns whether every call returned true.
  template <class Step>
  [[nodiscard]] bool all(Step step) const {
    bool result = true;
    each([&](std::uint32_t lane) { result = step(lane) && result; });
    return result;
  }

  // Calls step() on one lane, and gives its result to all.
  template <class Step>
  [[nodiscard]] static auto ask(std::uint32_t /*lane*/, Step step) {
    return step();
  }

  // Replaces each value by the sum of those before it, and returns the sum of all.
  static std::uint32_t scan(PerLane<std::uint32_t>& values) {
    std::uint32_t sum = 0;
    for (std::uint32_t& value : values) sum += std::exchange(value, sum);
    return sum;
  }

 private:
  Order order_;
};

}  // namespace slab::inflation
