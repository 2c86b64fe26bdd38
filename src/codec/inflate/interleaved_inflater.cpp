#include "codec/inflate/interleaved_inflater.hpp"

#include <algorithm>
#include <cassert>

#include "codec/inflate/quick_steps.hpp"

namespace slab {
namespace interleaved {
namespace {

// Advances the streams until one ends, and returns that one's number.
template <std::size_t Count>
H5SLAB_INFLATE_ROUTINE std::size_t run_until_one_ends(const std::array<Stream*, Count> streams) {
  constexpr int kRoundsPerChoice = 32;
  const auto has_rare_matches = [](const Stream* stream) {
    return stream->tables.matches() == Matches::rare;
  };
  while (true) {
    if (std::ranges::all_of(streams, has_rare_matches)) {
      const std::size_t i = take_literals_in_turn(streams);
      if (!take_step(*streams[i])) return i;
      continue;
    }
    for (int round = 0; round < kRoundsPerChoice; ++round) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Count; ++i) {
        if (!take_step(*streams[i])) return i;
      }
    }
  }
}

// Takes at most `Count` streams.
template <std::size_t Count>
void run_to_the_end(std::span<Stream*> streams) {
  if (streams.size() == Count) {
    std::array<Stream*, Count> all;
    std::copy_n(streams.begin(), Count, all.begin());
    streams[run_until_one_ends(all)] = streams.back();
    streams = streams.first(Count - 1);
  }
  if constexpr (Count > 1) run_to_the_end<Count - 1>(streams);
}

}  // namespace
}  // namespace interleaved

struct InterleavedInflater::Streams : std::array<interleaved::Stream, kMaxTasks> {};

bool InterleavedInflater::is_available() {
#ifdef __x86_64__
  // Every processor that has these has LZCNT too.
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

InterleavedInflater::InterleavedInflater() : streams_(std::make_unique_for_overwrite<Streams>()) {
  static_assert(sizeof(Streams) <= kNbytes);
}

InterleavedInflater::~InterleavedInflater() = default;

void InterleavedInflater::run(std::span<InflateTask> tasks) {
  assert(tasks.size() <= kMaxTasks);
  Streams& streams = *streams_;
  std::array<interleaved::Stream*, kMaxTasks> open{};
  std::size_t open_count = 0;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (streams[i].start(tasks[i].in, tasks[i].out)) open[open_count++] = &streams[i];
  }
  interleaved::run_to_the_end<kMaxTasks>({open.data(), open_count});
  for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i].is_sound = streams[i].is_sound;
}

}  // namespace slab
