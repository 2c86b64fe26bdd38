#include "dropin/shadow_dataset.hpp"

#include <algorithm>
#include <limits>

#include "dropin/borrowed_object.hpp"
#include "dropin/spaces.hpp"
#include "dropin/transfer_list.hpp"
#include "dropin/types.hpp"
#include "ops/explain.hpp"

namespace slab::hdf5 {
namespace {

// Our cache takes the place of libhdf5's, which stays empty. It holds whatever that one would, and
// one chunk besides if that is not huge. So it lies outside the budget of the process.
FileOptions options_for(const DatasetProfile& profile) {
  FileOptions options;
  const std::size_t one_chunk = std::min(profile.chunk_nbytes(), kDefaultChunkCacheNbytes);
  const std::size_t nbytes = std::max(profile.cache_nbytes, one_chunk);
  options.chunk_budget =
      std::make_shared<CacheBudget>(try_add(nbytes, nbytes / 4).value_or(nbytes), nullptr);
  return options;
}

// Returns what decodes the dataset, or the reason why its storage is left to libhdf5.
std::variant<PluginDecoders, Verdict> examine_storage(const Api& api, const Dataset& dataset) {
  const DatasetHeader& header = dataset.header();
  if (!header.external_segments.empty()) return Verdict::layout;
  if (!is_self_contained(*header.type)) return Verdict::type;
  if (dataset.needs_fallback()) return Verdict::filter;
  std::optional<PluginDecoders> decoders = PluginDecoders::find(api, header.pipeline.filters());
  if (!decoders) return Verdict::filter;
  return *std::move(decoders);
}

// Without a fill value libhdf5 leaves the buffer alone or fails, and when it converts one to
// another compound, it may write between the fields.
bool fills_alike(const DatasetHeader& header, const Datatype& memory_type) {
  return !header.fill.is_undefined && header.fill.time != FillTime::never &&
         (memory_type.type_class != TypeClass::compound || memory_type == *header.type);
}

}  // namespace

std::variant<ShadowDataset, Verdict> ShadowDataset::open(const Api& api, Hid dataset,
                                                         const DatasetProfile& profile,
                                                         const FirstReads& first_reads) {
  const auto found = BorrowedObject::find(api, dataset, options_for(profile));
  if (const Verdict* obstacle = std::get_if<Verdict>(&found)) return *obstacle;
  const auto& [bytes, object] = std::get<BorrowedObject>(found);
  if (profile.is_virtual && !VirtualSources::are_plain(api, dataset, object)) {
    return Verdict::layout;
  }
  Dataset ours(object);
  if (!profile.is_virtual && ours.header().extent.shape != profile.shape) return Verdict::changing;
  auto storage = examine_storage(api, ours);
  if (const Verdict* obstacle = std::get_if<Verdict>(&storage)) return *obstacle;
  auto sources =
      profile.is_virtual ? std::make_shared<VirtualSources>(dataset, ours, first_reads) : nullptr;
  return ShadowDataset(bytes, std::move(ours), std::get<PluginDecoders>(std::move(storage)),
                       profile.cache_nbytes, std::move(sources));
}

ShadowDataset::ShadowDataset(std::shared_ptr<const BorrowedFile> file, Dataset dataset,
                             PluginDecoders decoders, std::size_t cache_nbytes,
                             std::shared_ptr<const VirtualSources> sources)
    : file_(std::move(file)),
      dataset_(std::move(dataset)),
      decoders_(std::move(decoders)),
      cache_nbytes_(cache_nbytes),
      sources_(std::move(sources)) {}

Verdict ShadowDataset::read(const Api& api, const StockConverters& converters, const ReadCall& call,
                            SmallCalls small_calls, Deliver deliver) const {
  const DatasetHeader& header = dataset_.header();
  if (file_->has_changed()) return Verdict::changing;
  if (!decoders_.are_in_force(api)) return Verdict::filter;
  const TypePtr type = import_type(api, call.memory_type);
  if (affects_result(api, call.transfer_list, std::max(header.type->size, type->size))) {
    return Verdict::transfer;
  }
  if (!converts_alike(*header.type, *type)) return Verdict::type;
  const OwnedId stored_type(api, api.dataset_type.checked(call.dataset));
  if (!converters.are_in_force(api, {stored_type, *header.type}, {call.memory_type, *type})) {
    return Verdict::type;
  }
  const std::optional<CallSpaces> spaces = CallSpaces::import_from(api, call, header.extent);
  // Older versions of libhdf5 cannot carry points through a mapping.
  if (!spaces || (sources_ != nullptr && selects_points(api, call.file_space))) {
    return Verdict::selection;
  }

  const Transfer transfer({.dataset = dataset_,
                           .memory_type = *type,
                           .memory_space = spaces->in_memory(),
                           .file_space = spaces->in_file(),
                           .buffer = static_cast<Byte*>(call.buffer),
                           .buffer_nbytes = std::numeric_limits<std::ptrdiff_t>::max(),
                           .threads = 0});
  if (sources_ != nullptr) return read_sources(api, transfer, *type, small_calls, deliver);
  if (!fills_alike(header, *type) && count_chunks(transfer).unwritten > 0) {
    return Verdict::unwritten;
  }
  deliver(transfer);
  return Verdict::served;
}

// We close the sources afterwards, since we do not learn when the program closes the dataset, and
// it may go on to write them. So no chunk of theirs stays cached, and a read of a part of one is
// left to libhdf5's cache.
Verdict ShadowDataset::read_sources(const Api& api, const Transfer& transfer,
                                    const Datatype& memory_type, SmallCalls small_calls,
                                    Deliver deliver) const {
  const std::uint64_t nbytes = transfer.element_count() * dataset_.header().type->size;
  const bool passes_small = small_calls == SmallCalls::pass;
  if (passes_small && nbytes < kMinServedVirtualNbytes) return Verdict::small;
  if (!fills_alike(dataset_.header(), memory_type)) return Verdict::unwritten;

  const auto judge = [&](const Dataset& source) -> std::optional<Verdict> {
    const DatasetHeader& header = source.header();
    const bool gains_from_cache = !header.pipeline.empty() && nbytes < header.chunk_nbytes &&
                                  header.chunk_nbytes <= cache_nbytes_;
    if (passes_small && gains_from_cache) return Verdict::small;
    if (!fills_alike(header, memory_type)) return Verdict::unwritten;
    const auto storage = examine_storage(api, source);
    if (const Verdict* obstacle = std::get_if<Verdict>(&storage)) return *obstacle;
    return std::nullopt;
  };
  const auto close_sources = [](const Dataset* dataset) { dataset->caches().clear(); };
  const std::unique_ptr<const Dataset, decltype(close_sources)> opener(&dataset_, close_sources);
  if (const auto obstacle =
          sources_->find_obstacle(api, dataset_, transfer.plan().space(), judge)) {
    return *obstacle;
  }
  deliver(transfer);
  return Verdict::served;
}

}  // namespace slab::hdf5
