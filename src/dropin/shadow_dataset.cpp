#include "dropin/shadow_dataset.hpp"

#include <algorithm>
#include <limits>

#include "dropin/driver.hpp"
#include "dropin/spaces.hpp"
#include "dropin/types.hpp"
#include "ops/explain.hpp"

namespace slab::hdf5 {
namespace {

Address header_address(const Api& api, Hid dataset) {
  constexpr unsigned kBasicInfo = 1;
  if (!api.has_connectors) {
    ObjectInfo<Size> info{};
    api.address_of.checked(dataset, &info, kBasicInfo);
    return info.place;
  }
  ObjectInfo<Token> info{};
  api.token_of.checked(dataset, &info, kBasicInfo);
  Address address = kNoAddress;
  api.token_address.checked(dataset, info.place, &address);
  return address;
}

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

// Returns whether the transfer list changes values, or makes libhdf5 refuse the read.
bool affects_result(const Api& api, Hid transfer_list, std::size_t element_nbytes) {
  if (transfer_list == kDefault) return false;
  AnyFunction callback = nullptr;
  void* context = nullptr;
  api.conversion_callback.checked(transfer_list, &callback, &context);
  TransferMode mode = TransferMode::independent;
  if (api.transfer_mode.exists()) api.transfer_mode.checked(transfer_list, &mode);
  const bool lacks_room = api.conversion_buffer.exists() &&
                          api.conversion_buffer(transfer_list, nullptr, nullptr) < element_nbytes;
  return callback != nullptr || mode != TransferMode::independent || lacks_room ||
         api.transform(transfer_list, nullptr, 0) > 0;
}

}  // namespace

std::variant<ShadowDataset, Verdict> ShadowDataset::open(const Api& api, Hid dataset,
                                                         const DatasetProfile& profile) {
  if (!has_native_connector(api, dataset)) return Verdict::driver;
  const OwnedId file_id(api, api.file_of.checked(dataset));
  unsigned intent = 0;
  api.file_intent.checked(file_id, &intent);
  if (intent != 0) return Verdict::changing;
  if (!has_sec2_driver(api, file_id)) return Verdict::driver;
  void* descriptor = nullptr;
  api.driver_handle.checked(file_id, kDefault, &descriptor);

  const auto bytes = std::make_shared<BorrowedFile>(*static_cast<const int*>(descriptor));
  const auto file =
      std::make_shared<File>(text_from(api.file_name, file_id), bytes, options_for(profile));
  // An unfinished writer leaves bytes past the recorded end, which we would read and libhdf5
  // refuses.
  if (file->container().is_live() || bytes->size() > file->container().superblock().file_nbytes) {
    return Verdict::changing;
  }
  Dataset ours(Object{file, header_address(api, dataset), {}});
  const DatasetHeader& header = ours.header();
  if (header.extent.shape != profile.shape) return Verdict::changing;
  if (!header.external_segments.empty()) return Verdict::layout;
  if (!is_self_contained(*header.type)) return Verdict::type;
  if (ours.needs_fallback()) return Verdict::filter;
  std::optional<PluginDecoders> decoders = PluginDecoders::find(api, header.pipeline.filters());
  if (!decoders) return Verdict::filter;
  return ShadowDataset(bytes, std::move(ours), std::move(*decoders));
}

Verdict ShadowDataset::read(const Api& api, const StockConverters& converters, const ReadCall& call,
                            Deliver deliver) const {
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

  // libhdf5 applies an offset wrongly to some selections, and where points in memory repeat an
  // element, the order of its chunks decides which value stays.
  const auto [in_file, file_has_offset] = call.file_space == kWholeSpace
                                              ? ImportedSpace{Space(header.extent)}
                                              : import_space(api, call.file_space);
  if (file_has_offset || in_file.shape() != header.extent.shape) return Verdict::selection;
  std::optional<ImportedSpace> imported;
  const Space* in_memory = call.memory_space == kWholeSpace ? &in_file : nullptr;
  if (call.memory_space != kWholeSpace && !api.means_dense(call.memory_space)) {
    if (api.selection_type(call.memory_space) == SelectionType::points ||
        imported.emplace(import_space(api, call.memory_space)).has_offset) {
      return Verdict::selection;
    }
    in_memory = &imported->space;
  }

  const Transfer transfer({.dataset = dataset_,
                           .memory_type = *type,
                           .memory_space = in_memory,
                           .file_space = in_file,
                           .buffer = static_cast<Byte*>(call.buffer),
                           .buffer_nbytes = std::numeric_limits<std::ptrdiff_t>::max(),
                           .threads = 0});
  if (!fills_alike(*type) && count_chunks(transfer).unwritten > 0) return Verdict::unwritten;
  deliver(transfer);
  return Verdict::served;
}

// Without a fill value libhdf5 leaves the buffer alone or fails, and when it converts one to
// another compound, it may write between the fields.
bool ShadowDataset::fills_alike(const Datatype& memory_type) const {
  const DatasetHeader& header = dataset_.header();
  return !header.fill.is_undefined && header.fill.time != FillTime::never &&
         (memory_type.type_class != TypeClass::compound || memory_type == *header.type);
}

}  // namespace slab::hdf5
