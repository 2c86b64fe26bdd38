// Reads into host memory.
#pragma once

#include "read/buffer_output.hpp"

namespace slab {

// Fills buffers that lie in host memory, from datasets that are not virtual.
class HostOutput : public BufferOutput {
 public:
  using BufferOutput::BufferOutput;

  void prepare() override;
  void with_sink(FunctionRef<void(TransferSink&)> work) final;

 private:
  [[nodiscard]] bool allows_batches() const final { return true; }
};

// Reads any datasets into buffers that lie in host memory.
ReadSummary read_to_host(Transfers transfers, const ReadOptions& options);

// Makes one read into host memory after another, on the calling thread alone, and keeps its working
// buffers in between.
class SerialReader {
 public:
  // It may take `spare_nbytes` beyond what a PieceReader needs, to inflate chunks in batches.
  explicit SerialReader(std::uint64_t spare_nbytes);

  void read(const Transfer& transfer);

 private:
  void read_stored(const Transfer& transfer);

  std::unique_ptr<TransferSink> sink_;
  PieceReader reader_;
  std::uint64_t spare_nbytes_;
};

// Returns what reading the transfers would do. It looks their chunks up, but fetches no data and
// leaves the buffers alone. It uses up their plans, as a read does.
ReadSummary rehearse_read(Transfers transfers, const ReadOptions& options);

// Resizes `out`, and fills it with the selected elements, one after another.
void read_dense(const Dataset& dataset, const Datatype& memory_type, const Space& file_space,
                const ReadOptions& options, Buffer& out, Caching caching = Caching::if_it_fits);

}  // namespace slab
