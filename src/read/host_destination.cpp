#include "read/destination.hpp"

namespace slab {
namespace {

class HostSink final : public Sink {
 public:
  void begin(const Transfer& transfer) override { transfer_ = &transfer; }

  MutableBytes landing(Interval ordinals) override {
    const Index size = transfer_->conversion().to_size();
    const auto offset = transfer_->placement().contiguous_offset(ordinals);
    if (!offset) return {};
    return {transfer_->buffer() + *offset * size, static_cast<std::size_t>(ordinals.size() * size)};
  }

  void deliver(const ChunkView& chunk, const Pattern& pattern) override {
    if (const Validity* validity = transfer_->validity()) validity->clear_invalid(chunk, pattern);
    const Conversion& conversion = transfer_->conversion();
    transfer_->placement().place(pattern, [&](const Pattern& placed) {
      CopyNest(chunk, placed, conversion.to_size())
          .run(chunk.data, transfer_->buffer(), conversion);
    });
  }

 private:
  const Transfer* transfer_ = nullptr;
};

}  // namespace

void HostDestination::prepare(const Transfer& transfer) {
  if (transfer.validity() != nullptr) transfer.validity()->set_all();
}

void HostDestination::with_sink(FunctionRef<void(Sink&)> work) {
  HostSink sink;
  work(sink);
}

}  // namespace slab
