// The read loop. Workers take runs of pieces from each part of a plan until none are left, and hand
// them to an output: the caller's buffers on the host or on a GPU, or the scan of a query.
#pragma once

#include <functional>

#include "read/dataset_plan.hpp"

namespace slab {

struct ReadOptions {
  int threads = 0;  // This is the most that a read takes; 0 stands for the default.

  // The workers' buffers take at most this. With the caches, the default stays under 64 MiB.
  std::size_t memory_nbytes = 40 * kMiB;

  // It is called on the reading thread with the bytes of the result, and returns false to cancel.
  std::function<bool(std::uint64_t done, std::uint64_t total)> progress;

  // This is set if `memory_nbytes` is only a default, which gives way to large chunks.
  bool may_take_more_memory = false;

  // This is cleared on a thread of our own, since the program may be using libhdf5 meanwhile.
  bool may_use_libhdf5 = true;

  // Returns how many of `wanted` threads may each take so much memory. It may return 0.
  [[nodiscard]] std::uint64_t affordable_threads(std::uint64_t wanted,
                                                 std::uint64_t nbytes_each) const;
};

// A write takes the same options.
using WorkOptions = ReadOptions;

[[noreturn]] void fail_cancelled();

// One worker's end of an output. It gets runs of pieces, and reads what it needs of them, by way of
// a PieceReader. Only that worker's thread calls it.
class RunReader {
 public:
  RunReader() = default;
  RunReader(const RunReader&) = delete;
  RunReader& operator=(const RunReader&) = delete;
  virtual ~RunReader() = default;

  // Starts on a part of the plan that has elements. Returns the list to put its runs in.
  virtual PieceList& begin(std::size_t part) = 0;

  virtual void read(const PieceList& run) = 0;

  // Does what was put off for the part. It is not called once the read has failed.
  virtual void end() {}

  // Returns whether the worker may leave in the middle of the part, if its core is needed.
  [[nodiscard]] virtual bool may_give_way() { return true; }
};

// What becomes of the pieces of a plan. An output serves one read.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  // Returns how many workers the read gets, which is at least one. A read calls this first.
  [[nodiscard]] virtual int count_workers(const ReadOptions& options) = 0;

  // Does what must be done before any worker starts.
  virtual void prepare() {}

  // Workers call the members below, each on its own thread.

  // Returns whether a helper, numbered from 1, is turned away as it arrives. Then it stays away.
  [[nodiscard]] virtual bool dismiss(int /*helper*/) { return false; }

  // Hears that all pieces have been handed out. It may hear that more than once, or never.
  virtual void note_last_run() {}

  // Returns how many pieces of this part a worker takes at a time.
  [[nodiscard]] virtual Index pieces_per_run(std::size_t part) const = 0;

  // Returns how much each element of this part counts for in the progress.
  [[nodiscard]] virtual std::uint64_t progress_per_element(std::size_t part) const = 0;

  // Lends a reader to `work`. On return, all that it read has reached the output; after an
  // exception too, nothing is still being written.
  virtual void with_reader(FunctionRef<void(RunReader&)> work) = 0;
};

// Reads all parts of `plan` into `output`. The last report of progress has reached the total, and
// comes too late to cancel. After a failure, the output has an unspecified share of the elements.
void read(ReadPlan plan, Output& output, const ReadOptions& options);

}  // namespace slab
