#include "libhdf5/module/filter_provider.hpp"

#include <algorithm>
#include <array>

#include "codec/known_filters.hpp"
#include "libhdf5/module/calls.hpp"
#include "libhdf5/module/plugins.hpp"

namespace slab {
namespace {

const Codec* codec_for(std::uint16_t id) {
  return module_host.find_codec({id, true, {}, {}});
}

// This is the H5Z_func_t that runs one of our codecs. It returns 0 on any failure, and for a chunk
// that is to skip the filter. libhdf5 then goes on with the buffer that it gave.
template <std::uint16_t FilterId>
std::size_t run_codec(unsigned flags, std::size_t parameter_count, const unsigned* parameters,
                      std::size_t nbytes, std::size_t* capacity, void** buffer) try {
  const Filter filter{FilterId, true, {}, {parameters, parameters + parameter_count}};
  const Codec* codec = module_host.find_codec(filter);
  const Bytes in(static_cast<const Byte*>(*buffer), nbytes);
  const bool decodes = (flags & H5Z_FLAG_REVERSE) != 0;
  if (codec == nullptr) return 0;
  const std::uint64_t room =
      decodes ? codec->decoded_nbytes(filter, in) : codec->encoded_bound(filter, nbytes);
  if (room == 0 || (decodes && codec->max_expansion != 0 && room / codec->max_expansion > nbytes)) {
    return 0;
  }
  std::unique_ptr<void, decltype(&H5free_memory)> memory(H5allocate_memory(room, false),
                                                         H5free_memory);
  if (memory == nullptr) return 0;
  const Bytes out = (decodes ? codec->decode : codec->encode)(
      filter, in, {static_cast<Byte*>(memory.get()), room});
  if (out.empty()) return 0;
  H5free_memory(std::exchange(*buffer, memory.release()));
  *capacity = room;
  return out.size();
} catch (...) {
  return 0;
}

ChunkDescription describe_chunks(hid_t type, hid_t space) {
  std::vector<hsize_t> shape(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  ChunkDescription chunk;
  chunk.shape.assign(shape.begin(), shape.end());
  chunk.element_nbytes = chunk.item_nbytes = static_cast<std::uint32_t>(H5Tget_size(type));
  chunk.nbytes = chunk.element_nbytes * checked(H5Sget_simple_extent_npoints(space));
  const H5T_class_t type_class = H5Tget_class(type);
  if (type_class == H5T_INTEGER) chunk.kind = ChunkDescription::Kind::integer;
  if (type_class == H5T_FLOAT) chunk.kind = ChunkDescription::Kind::floating;
  if (type_class == H5T_ARRAY) {
    chunk.item_nbytes = static_cast<std::uint32_t>(H5Tget_size(Id(H5Tget_super(type))));
  }
  return chunk;
}

// This is the H5Z_set_local_func_t that lets one of our codecs complete its parameters.
template <std::uint16_t FilterId>
herr_t complete_parameters(hid_t creation, hid_t type, hid_t space) try {
  constexpr std::size_t kMostParameters = 32;
  Filter given{FilterId, true, {}, FilterParameters(kMostParameters)};
  unsigned flags = 0;
  std::size_t count = kMostParameters;
  checked(H5Pget_filter_by_id2(creation, FilterId, &flags, &count, given.parameters.data(), 0,
                               nullptr, nullptr));
  given.parameters.resize(std::min(count, kMostParameters));
  const FilterParameters stored =
      codec_for(FilterId)->complete(given, describe_chunks(type, space));
  return H5Pmodify_filter(creation, FilterId, flags, stored.size(), stored.data());
} catch (...) {
  keep_callback_failure();
  return -1;
}

template <std::uint16_t FilterId>
constexpr H5Z_class2_t own_filter(const char* name, bool completes) {
  return {H5Z_CLASS_T_VERS,
          FilterId,
          1,
          1,
          name,
          nullptr,
          completes ? complete_parameters<FilterId> : nullptr,
          run_codec<FilterId>};
}

// libhdf5 may run these codecs of ours. Files get these names. The long ones are the plugins'.
constexpr std::array kOwnFilters{
    own_filter<kBzip2Id>("bzip2", true),
    own_filter<kLzfId>("lzf", true),
    own_filter<kBloscId>("blosc", true),
    own_filter<kLz4Id>("LZ4", false),
    own_filter<kBitshuffleId>("bitshuffle; see https://github.com/kiyo-masui/bitshuffle", true),
    own_filter<kZfpId>("H5Z-ZFP-1.1.1 (ZFP-1.0.1)", true),
    own_filter<kZstdId>("zstd", false),
    own_filter<kBlosc2Id>("blosc2", true),
};

// These tell which of them libhdf5 has in place of a plugin.
constinit std::array<bool, kOwnFilters.size()> are_lent{};

std::size_t place_among_own(std::uint16_t id) {
  return std::ranges::find(kOwnFilters, id, &H5Z_class2_t::id) - kOwnFilters.begin();
}

}  // namespace

ModuleHost module_host{};

bool provide_filter(const Filter& filter) {
  const std::size_t own = place_among_own(filter.id);
  if (own == kOwnFilters.size() || module_host.find_codec(filter) == nullptr) {
    return provide_plugin(filter.id);
  }
  // A plugin may be bound to another libhdf5 in this process, so it serves only if it can do more.
  const bool is_complete =
      filter.id != kBitshuffleId || (codec_for(kLz4Id) != nullptr && codec_for(kZstdId) != nullptr);
  if (is_complete ? is_filter_loaded(filter.id) : provide_plugin(filter.id)) return true;
  return are_lent[own] = register_filter(kOwnFilters[own]);
}

bool provide_plugin(std::uint16_t id) {
  const std::size_t own = place_among_own(id);
  if (own == kOwnFilters.size() || !are_lent[own]) {
    return load_filter(id, module_host.plugin_folders);
  }
  are_lent[own] = !load_unlinked_plugin(id, module_host.plugin_folders);
  return !are_lent[own];
}

}  // namespace slab
