#include "device/route.hpp"

#include <algorithm>
#include <limits>

#include "codec/lz4_jobs.hpp"

namespace slab {
namespace {

// The device runs thousands of jobs about as fast as one, and that one slower than a host thread.
// This many jobs in flight equal one such thread.
constexpr std::uint64_t kInflateJobsPerThread = 4;
constexpr std::uint64_t kLz4JobsPerThread = 64;
constexpr std::uint64_t kBitshuffleJobsPerThread = 16;

// Below this, the host is done in the time of the device's round trips.
constexpr std::uint64_t kBreakEvenNbytes = 8 * kMiB;

// With fewer refills of the scratch, the host's threads would only wait for the device's last.
constexpr std::uint64_t kLeastRefillsToShare = 4;

constexpr const char* kOnlyHostConverts =
    "only the host converts strings and enums, and numbers above 16 bytes";

bool device_can_convert(const Transfer& transfer) {
  return std::ranges::none_of(
      transfer.result().conversion().steps(), [](const ConversionStep& step) {
        return step.kind == ConversionStep::Kind::text ||
               step.kind == ConversionStep::Kind::enumeration ||
               (step.kind == ConversionStep::Kind::swap && step.from_size > 16);
      });
}

// Why the device cannot decode the transfer; null if it can.
const char* obstacle_to_device_decoding(const Transfer& transfer) {
  const Dataset& dataset = transfer.dataset();
  if (!dataset.header().pipeline.compressed_form(0)) {
    return "it takes only deflate or LZ4, with or without shuffle before; bitshuffle or Blosc with "
           "LZ4; each with or without fletcher32 after; or N-bit or scale-offset alone";
  }
  // A torn chunk is read again at once, and the device would find it too late.
  if (dataset.file().container().is_live()) return "the file has a live writer";
  if (DecodeFootprint(transfer).stored_nbytes > std::numeric_limits<std::uint32_t>::max()) {
    return "its chunks are too large";
  }
  return device_can_convert(transfer) ? nullptr : kOnlyHostConverts;
}

// How many host threads the device is worth, with so many chunks in flight.
std::uint64_t worth_in_threads(const Transfer& transfer, std::uint64_t chunks) {
  const CompressedForm form = transfer.dataset().header().pipeline.compressed_form(0).value();
  if (form.method == CompressedForm::Method::deflate) return chunks / kInflateJobsPerThread;
  const std::uint64_t jobs =
      chunks * expected_lz4_jobs(*form.filter, transfer.plan().tile_nbytes());
  return jobs / (form.method == CompressedForm::Method::bitshuffle_lz4 ? kBitshuffleJobsPerThread
                                                                       : kLz4JobsPerThread);
}

// Either side decodes the whole of each chunk that is touched, so of the selection only their
// number counts. A read that fits in the host's chunk cache stays there, to fill it.
RunsOn faster_decode_side(const Transfer& transfer, const DeviceOptions& options) {
  const DecodeFootprint footprint(transfer);
  const Cohort totals = transfer.plan().totals();
  if (totals.touched_nbytes < kBreakEvenNbytes || transfer.plan().uses_cache() ||
      footprint.stored_nbytes > options.staging_nbytes / 4) {
    return RunsOn::host;
  }
  const std::uint64_t chunks = totals.piece_bound;
  const std::uint64_t in_flight =
      std::min(chunks, options.scratch_nbytes / footprint.scratch_nbytes);
  const std::uint64_t worth = worth_in_threads(transfer, in_flight);
  const std::uint64_t threads = options.host_threads;
  const bool is_a_match = 2 * worth >= threads && worth < 2 * threads;
  if (is_a_match && threads >= 4 && chunks >= kLeastRefillsToShare * in_flight) return RunsOn::both;
  return worth >= threads ? RunsOn::device : RunsOn::host;
}

RunsOn choose_decode_side(const Transfer& transfer, const DeviceOptions& options) {
  const bool has_work = transfer.element_count() > 0 && transfer.plan().is_filtered();
  if (!has_work || options.decode == RunsOn::host || options.gather == RunsOn::host)
    return RunsOn::host;
  const char* obstacle = obstacle_to_device_decoding(transfer);
  if (options.decode == RunsOn::automatic) {
    return obstacle == nullptr ? faster_decode_side(transfer, options) : RunsOn::host;
  }
  if (obstacle != nullptr) fail(Cause::unsupported, "the device cannot decode this: {}", obstacle);
  const std::uint64_t needed = DecodeFootprint(transfer).scratch_nbytes;
  if (needed > options.scratch_nbytes) {
    fail(Cause::limit, "a chunk needs {} bytes of device scratch, and scratch_nbytes allows {}",
         needed, options.scratch_nbytes);
  }
  return options.decode;
}

// For chunks that the host has decoded.
RunsOn choose_gather_side(const Transfer& transfer, const DeviceOptions& options) {
  const bool can_convert = device_can_convert(transfer);
  if (options.gather == RunsOn::device && !can_convert) {
    fail(Cause::unsupported, "{}; let it gather them", kOnlyHostConverts);
  }
  if (options.gather != RunsOn::automatic) return options.gather;

  // The link is the narrowest part, so the host gathers when that halves what is sent. Packed bits
  // are fewer to send, and slower for the host to gather from.
  const std::uint64_t saving = transfer.dataset().header().pipeline.is_packed() ? 8 : 2;
  const bool sends_less = transfer.nbytes() <= transfer.plan().touched_nbytes() / saving;
  const bool leaves_few_workers = transfer.plan().tile_nbytes() > options.staging_nbytes / 32;
  return sends_less || leaves_few_workers || !can_convert ? RunsOn::host : RunsOn::device;
}

DeviceRoute route_for(const Transfer& transfer, DeviceOptions options) {
  if (options.reads_cache) return kRouteFromCache;
  const Pipeline& pipeline = transfer.dataset().header().pipeline;
  if (pipeline.is_packed() && pipeline.filters().size() == 1) {  // To gather is to decode.
    if (options.gather == RunsOn::automatic && options.decode != RunsOn::automatic) {
      options.gather = options.decode == RunsOn::host ? RunsOn::host : RunsOn::device;
    }
    const RunsOn side = choose_gather_side(transfer, options);
    return {side, side};
  }
  const RunsOn decode = choose_decode_side(transfer, options);
  return {decode, decode == RunsOn::device ? decode : choose_gather_side(transfer, options),
          decode != RunsOn::host};
}

}  // namespace

// An encoder that can do no better stores the data, and adds a few bytes for each block.
DecodeFootprint::DecodeFootprint(const Transfer& transfer)
    : stored_nbytes(transfer.plan().tile_nbytes() + transfer.plan().tile_nbytes() / 16 + 256),
      scratch_nbytes(round_up(stored_nbytes, kAlignment) +
                     round_up(transfer.plan().tile_nbytes(), kAlignment)) {}

DeviceRoute choose_route(const Transfer& transfer, const DeviceOptions& options) {
  return in_context([&] { return transfer.dataset().name_in_messages(); },
                    [&] { return route_for(transfer, options); });
}

bool can_use_device_cache(const Transfer& transfer, const DeviceOptions& options) {
  const File& file = transfer.dataset().file();
  return file.options().device_cache_nbytes > 0 && transfer.element_count() > 0 &&
         options.gather != RunsOn::host && !file.container().is_live() &&
         device_can_convert(transfer);
}

}  // namespace slab
