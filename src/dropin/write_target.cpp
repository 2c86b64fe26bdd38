#include "dropin/write_target.hpp"

#include <algorithm>

#include "codec/pipeline/encoder.hpp"
#include "dropin/driver.hpp"
#include "dropin/spaces.hpp"
#include "dropin/transfer_list.hpp"
#include "dropin/types.hpp"
#include "read/transfer.hpp"

namespace slab::hdf5 {
namespace {

// Before libhdf5 2, an encoded chunk must stay under 4 GiB.
constexpr std::uint64_t kMostEncodedChunkNbytes = 2048 * kMiB;

std::vector<Filter> filters_of(const Api& api, Hid creation) {
  constexpr std::size_t kMostParameters = 256;  // libhdf5 hands out no more.
  constexpr unsigned kOptional = 1;
  std::vector<Filter> filters;
  const auto count = static_cast<unsigned>(api.filter_count.checked(creation));
  for (unsigned i = 0; i < count; ++i) {
    unsigned flags = 0;
    FilterParameters parameters(kMostParameters);
    std::size_t length = parameters.size();
    const int id =
        api.filter.checked(creation, i, &flags, &length, parameters.data(), 0, nullptr, nullptr);
    if (length > kMostParameters) fail(Cause::limit, "filter {} has {} parameters", id, length);
    parameters.resize(length);
    filters.push_back({static_cast<std::uint16_t>(id), (flags & kOptional) != 0, "", parameters});
  }
  return filters;
}

// Where a filter rounds, the values that stay must be those of the program's own. Scale-offset can
// lose bits whatever its parameters.
bool encodes_alike(const Api& api, const Filter& filter) {
  constexpr unsigned kCanEncode = 1;
  unsigned abilities = 0;
  api.filter_abilities.checked(filter.id, &abilities);
  return (abilities & kCanEncode) != 0 && !is_lossy(filter) && filter.id != kScaleOffsetId;
}

bool leaves_edges_unfiltered(const Api& api, Hid creation) {
  unsigned options = 0;
  api.chunk_options.checked(creation, &options);
  return options != 0;
}

// Returns the element that libhdf5 leaves past the dataset's edge, where it shows once that grows.
// With a fill value that is never written, it depends on the chunk's past, and the result is empty.
std::vector<Byte> padding_of(const Api& api, Hid creation, ShadowType type) {
  constexpr int kSetByUser = 2;
  constexpr int kNever = 1;
  int origin = 0;
  int time = 0;
  api.fill_origin.checked(creation, &origin);
  api.fill_time.checked(creation, &time);
  std::vector<Byte> element(type.ours.size);
  if (origin != kSetByUser) return element;
  if (time == kNever) return {};
  api.fill_value.checked(creation, type.id, element.data());
  return element;
}

// Between two compounds, libhdf5 keeps the old bytes that no given field covers.
bool stores_alike(const Datatype& from, const Datatype& to) {
  return (from == to || to.type_class != TypeClass::compound) && converts_alike(from, to);
}

}  // namespace

std::variant<WriteTarget, Verdict> WriteTarget::open(const Api& api, Hid dataset,
                                                     const DatasetProfile& profile) {
  if (!api.write_chunk.exists() || !api.stored_chunk_size.exists()) return Verdict::library;
  if (!has_native_connector(api, dataset) ||
      !has_sec2_driver(api, OwnedId(api, api.file_of.checked(dataset)))) {
    return Verdict::driver;
  }
  const OwnedId creation(api, api.dataset_creation.checked(dataset));
  if (profile.chunk_nbytes() > kMostEncodedChunkNbytes || leaves_edges_unfiltered(api, creation)) {
    return Verdict::layout;
  }
  const OwnedId type_id(api, api.dataset_type.checked(dataset));
  const TypePtr type = import_type(api, type_id);
  if (!is_self_contained(*type)) return Verdict::type;

  Pipeline pipeline(filters_of(api, creation), type->size, profile.chunk_nbytes());
  std::optional<PluginDecoders> plugins = PluginDecoders::find(api, pipeline.filters());
  const auto is_alike = [&](const Filter& filter) { return encodes_alike(api, filter); };
  if (!plugins || !can_encode(pipeline) || !std::ranges::all_of(pipeline.filters(), is_alike)) {
    return Verdict::filter;
  }
  return WriteTarget(
      {type, profile.chunk_shape, std::move(pipeline), padding_of(api, creation, {type_id, *type})},
      *std::move(plugins), profile.cache_nbytes);
}

Verdict WriteTarget::write(const Api& api, const StockConverters& converters, const WriteCall& call,
                           SmallCalls small_calls) const {
  // A file can be switched to SWMR at any time.
  const unsigned intent = intent_of(api, OwnedId(api, api.file_of.checked(call.dataset)));
  if (intent != kReadWrite) return intent == kReadOnly ? Verdict::error : Verdict::changing;
  const Extent extent = extent_of(api, OwnedId(api, api.dataset_space.checked(call.dataset)));
  const std::optional<CallSpaces> spaces = CallSpaces::import_from(api, call, extent);
  if (!spaces) return Verdict::selection;
  const Space& in_file = spaces->in_file();
  const bool has_one_chunk = std::ranges::equal(extent.shape, format_.shape, std::less_equal());
  if (has_one_chunk || in_file.selected_count() == 0) return Verdict::small;
  if (selects_points(api, call.file_space)) return Verdict::partial;
  const Bounds box(api, call.file_space, extent.shape);
  if (const auto obstacle = judge_coverage(box, in_file)) return *obstacle;

  if (!plugins_.are_in_force(api)) return Verdict::filter;
  const Datatype& stored = *format_.type;
  const TypePtr given = import_type(api, call.memory_type);
  if (affects_result(api, call.transfer_list, std::max(stored.size, given->size))) {
    return Verdict::transfer;
  }
  const OwnedId stored_id(api, api.dataset_type.checked(call.dataset));
  if (!stores_alike(*given, stored) ||
      !converters.are_in_force(api, {call.memory_type, *given}, {stored_id, stored})) {
    return Verdict::type;
  }
  if (is_small_rewrite(api, call.dataset, box, small_calls)) return Verdict::small;

  // Our own writes clear spare bytes. libhdf5 keeps them, and so does a copy of opaque elements.
  const Datatype opaque{TypeClass::opaque, stored.size};
  const bool is_copy = *given == stored;
  const Index count = in_file.selected_count();
  const Bytes buffer(static_cast<const Byte*>(call.buffer),
                     place_in_memory(spaces->in_memory(), count).end() * given->size);
  const Scatter elements({is_copy ? opaque : *given, spaces->in_memory(), buffer},
                         is_copy ? opaque : stored, in_file.selection(), count);
  return write_whole_chunks(api, call, format_, in_file, elements) ? Verdict::served
                                                                   : Verdict::filter;
}

// Returns nothing if the selection is one box, whose sides lie on those of chunks or the dataset.
std::optional<Verdict> WriteTarget::judge_coverage(const Bounds& box, const Space& in_file) const {
  const Coordinates shape = in_file.shape();
  Index box_size = 1;
  bool needs_padding = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto begin = static_cast<Index>(box.low[axis]);
    const auto end = static_cast<Index>(box.high[axis]) + 1;
    const bool ends_inside_chunk = end % format_.shape[axis] != 0;
    if (begin % format_.shape[axis] != 0 || (ends_inside_chunk && end != shape[axis])) {
      return Verdict::partial;
    }
    box_size *= end - begin;
    needs_padding = needs_padding || ends_inside_chunk;
  }
  if (box_size != in_file.selected_count()) return Verdict::partial;
  if (needs_padding && format_.padding.empty()) return Verdict::unwritten;
  return std::nullopt;
}

// A program that writes the same chunks again and again gains more from libhdf5's cache. The
// question would flush that, so once the answer has been yes, it is not asked again.
bool WriteTarget::is_small_rewrite(const Api& api, Hid dataset, const Bounds& box,
                                   SmallCalls small_calls) const {
  Size chunk_count = 1;
  for (std::size_t axis = 0; axis < format_.shape.size(); ++axis) {
    chunk_count *= (box.high[axis] - box.low[axis]) / format_.shape[axis] + 1;
  }
  const bool fits_in_cache = chunk_count <= cache_nbytes_ / format_.nbytes();
  if (chunk_count > 1 && (small_calls == SmallCalls::serve || !fits_in_cache)) return false;
  if (!*has_rewritten_ && stored_nbytes(api, dataset, box.low) > 0) *has_rewritten_ = true;
  return *has_rewritten_;
}

}  // namespace slab::hdf5
