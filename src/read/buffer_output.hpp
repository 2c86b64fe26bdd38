// The output that puts elements into the buffers of transfers. Buffers in host memory are served by
// read/host_read, and those in device memory by cuda/.
#pragma once

#include <mutex>
#include <vector>

#include "read/piece_reader.hpp"
#include "read/read.hpp"
#include "read/transfer.hpp"

namespace slab {

// The most memory that the workers held at one time, to reach a device.
struct PeakMemory {
  std::uint64_t staging_nbytes = 0;
  std::uint64_t scratch_nbytes = 0;

  // Takes in an earlier or a later stage of the same read.
  void include(const PeakMemory& other);
};

struct ReadSummary {
  ReadCounts counts;
  int threads = 1;
  PeakMemory peak_memory{};

  // Takes in an earlier or a later stage of the same read.
  void include(const ReadSummary& other);
};

// Returns how many workers a read of these transfers has, if its output admits them all.
int count_threads(Transfers transfers, const ReadOptions& options);

// A sink that serves one transfer after another.
class TransferSink : public Sink {
 public:
  // The calls that follow belong to this transfer, which outlives the sink.
  virtual void begin(const Transfer& transfer) = 0;

  // Does what was put off for the transfer.
  virtual void end() {}

  // Starts on what was delivered so far, and does not wait for it.
  virtual void flush() {}
};

class BufferOutput : public Output {
 public:
  // Both borrow their argument.
  explicit BufferOutput(Transfers transfers);
  explicit BufferOutput(const Transfer& transfer);

  // Reads all the transfers. After a failure, the selected elements of the buffers are unspecified.
  ReadSummary read_all(const ReadOptions& options);

  // Divides the output's resources among at most `wanted` workers, and returns how many; at least
  // one. It must be called first. Then prepare() sets all the bits of the validity masks.
  [[nodiscard]] virtual int admit_workers(int wanted) { return wanted; }

  // Lends a sink to `work`. On return, all that was delivered is in the buffers; after an exception
  // too, nothing is still being written. Each worker calls this on its own thread.
  virtual void with_sink(FunctionRef<void(TransferSink&)> work) = 0;

  [[nodiscard]] virtual PeakMemory peak_memory() const { return {}; }

  [[nodiscard]] int count_workers(const ReadOptions& options) final;
  [[nodiscard]] Index pieces_per_run(std::size_t part) const final;
  [[nodiscard]] std::uint64_t progress_per_element(std::size_t part) const final;
  void with_reader(FunctionRef<void(RunReader&)> work) override;

 protected:
  [[nodiscard]] Transfers transfers() const { return transfers_; }

  // Lends `work` a reader that delivers to `sink`. If that is null, the reader only counts.
  void with_reader_for(TransferSink* sink, FunctionRef<void(RunReader&)> work);

 private:
  // Returns whether the sinks take decoded chunks from any memory at no cost.
  [[nodiscard]] virtual bool allows_batches() const { return false; }

  const Transfer* only_transfer_ = nullptr;
  Transfers transfers_;
  std::mutex counts_mutex_;
  ReadSummary summary_;
  std::uint64_t spare_nbytes_ = 0;          // Each worker may take this much for its batches.
  bool has_batch_for_each_thread_ = false;  // The chunks of all transfers count together.
};

}  // namespace slab
