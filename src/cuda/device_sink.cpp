#include "cuda/device_sink.hpp"

#include "device/route.hpp"

#include <algorithm>

namespace slab {

void DeviceSink::begin(const Transfer& transfer) {
  const Cohort* const cohort = transfer.plan().cohort();
  if (decodes_ && cohort != nullptr && cohort == transfer_->plan().cohort() &&
      choose_route(transfer, options_).uses_scratch) {
    transfer_ = &transfer;
    return decodes_->go_on_with(transfer);
  }
  close_decode_queue();
  const DeviceMask mask =
      transfer.result().validity() != nullptr ? masks_.at(&transfer.result()) : DeviceMask();
  const auto use = [&](const Conversion& conversion) {
    uploads_.use(conversion, transfer.result().data(), mask);
  };
  use(transfer.result().conversion());  // Sends the tasks that use the old `unpacking_`.
  transfer_ = &transfer;
  const DeviceRoute route = choose_route(transfer, options_);
  if (route.uses_scratch) open_decode_queue();
  gathers_on_device_ = decodes_ || route.gather == RunsOn::device;
  if (gathers_on_device_) return;
  use(unpacking_.emplace(transfer.result().conversion().copy_of_result()));
  const Datatype& stored = *transfer.dataset().header().type;
  if (mask.fill_count > 0) as_stored_.emplace(stored, stored);
}

// If there is no scratch for a queue, this worker decodes on the host.
void DeviceSink::open_decode_queue() {
  try {
    if (ScratchBudget::Seat seat = budget_.take_seat()) {
      decodes_.emplace(*transfer_, *this, uploads_, budget_, std::move(seat));
    }
  } catch (const Error& error) {
    const bool lacks_scratch =
        error.cause() == Cause::no_memory || error.cause() == Cause::unsupported;
    if (!lacks_scratch || options_.decode == RunsOn::device) throw;
  }
}

// The next transfer of a cohort may add to the queue.
void DeviceSink::end() {
  if (!decodes_ || transfer_->plan().cohort() != nullptr) return;
  decodes_->flush();
  decodes_.reset();
}

void DeviceSink::close_decode_queue() {
  if (!decodes_) return;
  in_context([&] { return transfer_->dataset().name_in_messages(); }, [&] { decodes_->flush(); });
  decodes_.reset();
}

void DeviceSink::finish() {
  close_decode_queue();
  uploads_.drain();
}

MutableBytes DeviceSink::landing(Interval ordinals) {
  const Index size = transfer_->result().conversion().to_size();
  const std::size_t nbytes = ordinals.size() * size;
  const auto offset = transfer_->result().placement().contiguous_offset(ordinals);
  if (!offset || nbytes > uploads_.capacity()) return {};
  Byte* to = transfer_->result().data() + *offset * size;
  if (!uploads_.is_worth_a_copy(to, nbytes)) return {};
  const MutableBytes bytes = uploads_.allocate(nbytes);
  uploads_.add_copy(bytes, to);
  return bytes;
}

MutableBytes DeviceSink::staging(std::size_t nbytes) {
  if (!gathers_on_device_) return {};
  if (nbytes > uploads_.capacity()) {
    fail(Cause::internal, "{} bytes do not fit in a slot of {}", nbytes, uploads_.capacity());
  }
  return uploads_.allocate(nbytes);
}

const Byte* DeviceSink::hold(Bytes data) {
  if (!gathers_on_device_ || uploads_.holds(data.data())) return data.data();
  const MutableBytes copy = staging(data.size());
  std::ranges::copy(data, copy.begin());
  return copy.data();
}

void DeviceSink::deliver(const ChunkView& chunk, const Pattern& pattern) {
  const Validity* validity = transfer_->result().validity();
  if (validity != nullptr && validity->concerns(chunk)) check_validity(chunk, pattern);
  const Index size = transfer_->result().conversion().to_size();
  transfer_->result().placement().place(pattern, [&](const Pattern& placed) {
    Index most = UploadBatch::max_task_size(placed);
    if (!gathers_on_device_ && !chunk.is_unwritten()) {
      most = std::min(most, static_cast<Index>(uploads_.capacity()) / size);
    }
    split_by_size(placed, most, [&](const Pattern& part) {
      if (!gathers_on_device_) return pack(chunk, part);
      uploads_.add_gather(chunk, CopyNest(chunk, part, size));
    });
  });
}

void DeviceSink::pack(const ChunkView& chunk, const Pattern& placed) {
  const Conversion& conversion = transfer_->result().conversion();
  const Index size = conversion.to_size();
  const CopyNest nest(chunk, placed, size);
  if (chunk.is_unwritten()) {  // The fill value is sent once.
    const MutableBytes value = uploads_.allocate(size);
    conversion.apply({chunk.data, 0, chunk.byte_step}, {value.data(), 0}, 1);
    return uploads_.add_gather({value.data(), 0, 0, 1}, nest.unpacking(0));
  }
  const MutableBytes packed = uploads_.allocate(placed.size() * size);
  nest.packing(size).run(chunk.data, packed.data(), conversion);
  Byte* to = transfer_->result().data() + nest.to_offset;
  if (unpacking_->is_copy() && nest.fills_one_run(size) &&
      uploads_.is_worth_a_copy(to, packed.size())) {
    uploads_.add_copy(packed, to);
  } else {
    uploads_.add_gather({packed.data(), 0, size, 1}, nest.unpacking(size));
  }
}

// The device compares in any case. Where the host gathers, it sends the stored elements for that.
void DeviceSink::check_validity(const ChunkView& chunk, const Pattern& pattern) {
  const Index size = transfer_->result().conversion().from_size();
  const bool sends = !gathers_on_device_ && !chunk.is_unwritten();
  Index most = UploadBatch::max_task_size(pattern);
  if (sends) most = std::min(most, static_cast<Index>(uploads_.capacity()) / size);
  split_by_size(pattern, most, [&](const Pattern& part) {
    const CopyNest nest(chunk, part, 1);
    if (chunk.is_unwritten()) return uploads_.add_check({nullptr, 0, 0, 0, nullptr, true}, nest);
    if (!sends) return uploads_.add_check(chunk, nest);
    const MutableBytes packed = uploads_.allocate(part.size() * size);
    nest.packing(size).run(chunk.data, packed.data(), as_stored_.value());
    uploads_.add_check({packed.data(), 0, size, 1}, nest.unpacking(size));
  });
}

}  // namespace slab
