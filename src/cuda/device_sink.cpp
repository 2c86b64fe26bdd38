#include "cuda/device_sink.hpp"

#include <algorithm>

namespace slab {

void DeviceSink::begin(const Transfer& transfer) {
  shipment_.use(transfer.conversion());  // Sends the tasks that use the old `unpacking_`.
  transfer_ = &transfer;
  const DeviceRoute route = choose_route(transfer, options_);
  gathers_on_device_ = route.gather == Site::device;
  if (!gathers_on_device_) {
    shipment_.use(unpacking_.emplace(transfer.conversion().copy_of_result()));
  }
  if (route.decode == Site::device) open_batch();
}

void DeviceSink::open_batch() {
  try {
    batch_.emplace(*transfer_, shipment_, budget_);
  } catch (const Error& error) {
    // Without a batch, this worker gets its chunks decoded.
    const bool lacks_scratch =
        error.cause() == Cause::no_memory || error.cause() == Cause::unsupported;
    if (!lacks_scratch || options_.decode == Site::device) throw;
  }
}

void DeviceSink::end() {
  if (batch_) batch_->flush();
  batch_.reset();
}

MutableBytes DeviceSink::landing(Interval ordinals) {
  const Index size = transfer_->conversion().to_size();
  const std::size_t nbytes = ordinals.size() * size;
  const auto offset = transfer_->placement().contiguous_offset(ordinals);
  if (!offset || nbytes > shipment_.capacity()) return {};
  Byte* to = transfer_->buffer() + *offset * size;
  if (!shipment_.is_worth_a_copy(to, nbytes)) return {};
  const MutableBytes bytes = shipment_.allocate(nbytes);
  shipment_.add_copy(bytes, to);
  return bytes;
}

MutableBytes DeviceSink::staging(std::size_t nbytes) {
  if (!gathers_on_device_) return {};
  if (nbytes > shipment_.capacity()) {
    fail(Cause::internal, "{} bytes do not fit in a slot of {}", nbytes, shipment_.capacity());
  }
  return shipment_.allocate(nbytes);
}

const Byte* DeviceSink::hold(Bytes data) {
  if (!gathers_on_device_ || shipment_.holds(data.data())) return data.data();
  const MutableBytes copy = staging(data.size());
  std::ranges::copy(data, copy.begin());
  return copy.data();
}

void DeviceSink::deliver(const ChunkView& chunk, const Pattern& pattern) {
  const Index size = transfer_->conversion().to_size();
  transfer_->placement().place(pattern, [&](const Pattern& placed) {
    Index most = Shipment::max_task_size(placed);
    if (!gathers_on_device_ && chunk.element_step != 0) {
      most = std::min(most, static_cast<Index>(shipment_.capacity()) / size);
    }
    split_by_size(placed, most, [&](const Pattern& part) {
      if (!gathers_on_device_) return pack(chunk, part);
      shipment_.add_task(chunk.data, transfer_->buffer(), CopyNest(chunk, part, size));
    });
  });
}

void DeviceSink::pack(const ChunkView& chunk, const Pattern& placed) {
  const Conversion& conversion = transfer_->conversion();
  const Index size = conversion.to_size();
  const CopyNest nest(chunk, placed, size);
  if (chunk.element_step == 0) {  // The fill value is sent once.
    const MutableBytes value = shipment_.allocate(size);
    conversion.apply({chunk.data, 0, chunk.byte_step}, {value.data(), 0}, 1);
    return shipment_.add_task(value.data(), transfer_->buffer(), nest.unpacking(0));
  }
  const MutableBytes packed = shipment_.allocate(placed.size() * size);
  nest.packing(size).run(chunk.data, packed.data(), conversion);
  Byte* to = transfer_->buffer() + nest.to_offset;
  if (unpacking_->is_copy() && nest.fills_one_run(size) &&
      shipment_.is_worth_a_copy(to, packed.size())) {
    shipment_.add_copy(packed, to);
  } else {
    shipment_.add_task(packed.data(), transfer_->buffer(), nest.unpacking(size));
  }
}

}  // namespace slab
