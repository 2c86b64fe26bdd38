// Which side decodes and which gathers, in a read into device memory.

#include <algorithm>
#include <limits>

#include "engine/device.hpp"

namespace slab {
namespace {

// The device inflates a thousand chunks about as fast as one, and that one at a third of the rate
// of a host thread.
constexpr std::uint64_t kBreakEvenChunksPerThread = 4;

// Below this, the host is done in the time of the device's round trips.
constexpr std::uint64_t kBreakEvenNbytes = 8 * kMiB;

bool device_can_convert(const Transfer& transfer) {
  return std::ranges::none_of(transfer.conversion().steps(), [](const ConversionStep& step) {
    return step.kind == ConversionStep::Kind::text ||
           step.kind == ConversionStep::Kind::enumeration;
  });
}

// Staging them would leave room for few workers.
bool has_large_chunks(const Transfer& transfer, const DeviceOptions& options) {
  return transfer.tile_nbytes() > options.staging_nbytes / 32;
}

// Why the device cannot decode the transfer; null if it can.
const char* obstacle_to_device_decoding(const Transfer& transfer) {
  const Dataset& dataset = transfer.dataset();
  if (dataset.header().is_virtual()) return "libhdf5 reads a virtual dataset";
  if (!dataset.header().pipeline.deflated_form(0)) {
    return "it takes only deflate, with or without shuffle before and fletcher32 after";
  }
  // A torn chunk is read again at once, and the device would find it too late.
  if (dataset.file().container().is_live()) return "the file has a live writer";
  if (InflateFootprint(transfer).stored_nbytes > std::numeric_limits<std::uint32_t>::max()) {
    return "its chunks are too large";
  }
  return device_can_convert(transfer) ? nullptr : "only the host converts strings and enums";
}

// Either side inflates the whole of each chunk that is touched, so of the selection only their
// number counts. A read that fits in the chunk cache stays on the host, to fill it.
bool device_decodes_faster(const Transfer& transfer, const DeviceOptions& options) {
  const std::uint64_t in_flight =
      std::min<std::uint64_t>(transfer.plan().piece_bound(),
                              options.scratch_nbytes / InflateFootprint(transfer).scratch_nbytes);
  return in_flight >= kBreakEvenChunksPerThread * options.host_threads &&
         transfer.touched_nbytes() >= kBreakEvenNbytes && !transfer.uses_cache() &&
         !has_large_chunks(transfer, options);
}

Site choose_decode_site(const Transfer& transfer, const DeviceOptions& options) {
  const bool has_work = transfer.element_count() > 0 &&
                        (transfer.is_filtered() || transfer.dataset().header().is_virtual());
  if (!has_work || options.decode == Site::host || options.gather == Site::host) return Site::host;
  const char* obstacle = obstacle_to_device_decoding(transfer);
  if (options.decode == Site::automatic) {
    return obstacle == nullptr && device_decodes_faster(transfer, options) ? Site::device
                                                                           : Site::host;
  }
  if (obstacle != nullptr) fail(Cause::unsupported, "the device cannot decode this: {}", obstacle);
  const std::uint64_t needed = InflateFootprint(transfer).scratch_nbytes;
  if (needed > options.scratch_nbytes) {
    fail(Cause::limit, "a chunk needs {} bytes of device scratch, and scratch_nbytes allows {}",
         needed, options.scratch_nbytes);
  }
  return Site::device;
}

// For chunks that the host has decoded.
Site choose_gather_site(const Transfer& transfer, const DeviceOptions& options) {
  const bool can_convert = device_can_convert(transfer);
  if (options.gather == Site::device && !can_convert) {
    fail(Cause::unsupported, "only the host converts strings and enums; let it gather them");
  }
  if (options.gather != Site::automatic) return options.gather;

  // The link is the narrowest part, so the host gathers when that halves what is sent.
  const bool sends_less = transfer.result_nbytes() <= transfer.touched_nbytes() / 2;
  const Pipeline& pipeline = transfer.dataset().header().pipeline;
  const bool host_unpacks =
      !pipeline.empty() && pipeline.left_to_gather(pipeline.filters()[0]) == Arrangement::packed;
  return sends_less || has_large_chunks(transfer, options) || host_unpacks || !can_convert
             ? Site::host
             : Site::device;
}

}  // namespace

// An encoder that can do no better stores the data, and adds a few bytes for each block.
InflateFootprint::InflateFootprint(const Transfer& transfer)
    : stored_nbytes(transfer.tile_nbytes() + transfer.tile_nbytes() / 16 + 256),
      scratch_nbytes(round_up(stored_nbytes, kAlignment) +
                     round_up(transfer.tile_nbytes(), kAlignment)) {}

DeviceRoute choose_route(const Transfer& transfer, const DeviceOptions& options) {
  return in_context([&] { return transfer.dataset().where(); },
                    [&]() -> DeviceRoute {
                      if (choose_decode_site(transfer, options) == Site::device) {
                        return {Site::device, Site::device};
                      }
                      return {Site::host, choose_gather_site(transfer, options)};
                    });
}

}  // namespace slab
