// The read pipeline: workers take runs of pieces from each transfer's plan until none are left.
#pragma once

#include <functional>
#include <span>

#include "read/piece_reader.hpp"

namespace slab {

struct ReadOptions {
  int threads = 0;  // The most; 0 for the default.

  // For the workers' buffers together. With a file's caches, the default stays under 64 MiB.
  std::size_t memory_nbytes = 40 * kMiB;

  // Called on the reading thread with the bytes of the result. Returns false to cancel.
  std::function<bool(std::uint64_t done, std::uint64_t total)> progress;
};

// A write takes the same.
using WorkOptions = ReadOptions;

struct ReadSummary {
  ReadCounts counts;
  int threads = 1;
  PeakMemory peak_memory{};

  // For an earlier or a later part of the read.
  void include(const ReadSummary& other);
};

[[noreturn]] void fail_cancelled();

// How many workers a read would have, if its destination admits them all.
int count_threads(std::span<const Transfer* const> transfers, const ReadOptions& options);

// Without a destination it reads no data, and only counts. After an error, the selected elements of
// the buffers are unspecified.
ReadSummary read(std::span<const Transfer* const> transfers, Destination* destination,
                 const ReadOptions& options);

// One request, into dense host memory that `out` is resized to give.
void read_dense(const Dataset& dataset, const Datatype& memory_type, const Space& file_space,
                const ReadOptions& options, Buffer& out, Caching caching = Caching::if_it_fits);

}  // namespace slab
