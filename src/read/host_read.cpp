#include "read/host_read.hpp"

#include "read/waves.hpp"

namespace slab {
namespace {

class HostSink final : public TransferSink {
 public:
  void begin(const Transfer& transfer) override { result_ = &transfer.result(); }

  MutableBytes landing(Interval ordinals) override {
    const Index size = result_->conversion().to_size();
    const auto offset = result_->placement().contiguous_offset(ordinals);
    if (!offset) return {};
    return {result_->data() + *offset * size, static_cast<std::size_t>(ordinals.size() * size)};
  }

  void deliver(const ChunkView& chunk, const Pattern& pattern) override {
    if (const Validity* validity = result_->validity()) validity->clear_invalid(chunk, pattern);
    const Conversion& conversion = result_->conversion();
    result_->placement().place(pattern, [&](const Pattern& placed) {
      CopyNest(chunk, placed, conversion.to_size()).run(chunk.data, result_->data(), conversion);
    });
  }

 private:
  const ResultBuffer* result_ = nullptr;
};

class DryRun final : public HostOutput {
 public:
  using HostOutput::HostOutput;

  void prepare() override {}

  void with_reader(FunctionRef<void(RunReader&)> work) override { with_reader_for(nullptr, work); }
};

void start_masks(Transfers transfers) {
  for (const Transfer* transfer : transfers) {
    const Validity* const validity = transfer->result().validity();
    if (validity != nullptr && transfer->starts_mask()) validity->set_all();
  }
}

}  // namespace

void HostOutput::prepare() {
  start_masks(transfers());
}

void HostOutput::with_sink(FunctionRef<void(TransferSink&)> work) {
  HostSink sink;
  work(sink);
}

ReadSummary read_to_host(Transfers transfers, const ReadOptions& options) {
  return read_in_waves(transfers, options, [](Transfers wave, const ReadOptions& its_options) {
    return HostOutput(wave).read_all(its_options);
  });
}

SerialReader::SerialReader(std::uint64_t spare_nbytes)
    : sink_(std::make_unique<HostSink>()), reader_(sink_.get()), spare_nbytes_(spare_nbytes) {}

void SerialReader::read(const Transfer& transfer) {
  const Transfer* const only = &transfer;
  read_in_waves({&only, 1}, {.threads = 1, .progress = {}},
                [this](Transfers wave, const ReadOptions& /*options*/) {
                  start_masks(wave);
                  for (const Transfer* stored : wave) read_stored(*stored);
                  return ReadSummary();
                });
}

void SerialReader::read_stored(const Transfer& transfer) {
  constexpr Index kPiecesPerRun = 2048;
  if (transfer.element_count() == 0) return;
  sink_->begin(transfer);
  const DatasetPlan& plan = transfer.plan();
  PieceList& run = reader_.begin(plan, transfer.result().is_plain_copy(), spare_nbytes_);
  while (plan.pieces().next(kPiecesPerRun, run)) reader_.read(run);
  reader_.end();
}

ReadSummary rehearse_read(Transfers transfers, const ReadOptions& options) {
  return read_in_waves(transfers, options, [](Transfers wave, const ReadOptions& its_options) {
    return DryRun(wave).read_all(its_options);
  });
}

void read_dense(const Dataset& dataset, const Datatype& memory_type, const Space& file_space,
                const ReadOptions& options, Buffer& out, Caching caching) {
  const Transfer transfer =
      in_context([&] { return dataset.name_in_messages(); },
                 [&] {
                   out.reset(dense_nbytes(memory_type, file_space));
                   return Transfer({dataset, memory_type, nullptr, file_space, out.data(),
                                    out.size(), std::nullopt, caching, options.threads});
                 });
  const Transfer* const only = &transfer;
  read_to_host({&only, 1}, options);
}

}  // namespace slab
