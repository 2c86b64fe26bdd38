// Estimates the work of a read, to choose how many threads share it and how much each takes at
// once.
#pragma once

#include "read/read.hpp"

namespace slab {

// Adds up the parts of a read. With each, `result_nbytes` says how much its output has to write.
class ReadCost {
 public:
  void add(const DatasetPlan& part, std::uint64_t result_nbytes);

  // Returns how many threads are worth waking and fit in the options; at least one. An output that
  // sets the length of its runs gives their number, which counts for remote parts.
  [[nodiscard]] int count_threads(const ReadOptions& options, std::uint64_t run_count = 0) const;

  // Returns how much of the options' memory is left over for each of so many threads.
  [[nodiscard]] std::uint64_t spare_nbytes(const ReadOptions& options, int threads) const;

 private:
  std::uint64_t cost_ = 0;
  std::uint64_t pieces_ = 0;
  std::uint64_t working_nbytes_ = 1;  // Each thread takes this much memory.
  std::uint64_t remote_runs_ = 0;     // Remote parts take at least so many runs.
  bool needs_fallback_ = false;
};

// Returns how many pieces make a run that is long enough to join reads, and short enough to cancel
// and to let the threads finish together. The part must have elements.
Index choose_run_length(const DatasetPlan& part, std::uint64_t result_nbytes, int threads);

}  // namespace slab
