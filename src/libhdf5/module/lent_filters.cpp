#include "libhdf5/module/lent_filters.hpp"

#include <algorithm>
#include <array>

#include "libhdf5/module/describe.hpp"
#include "libhdf5/module/plugins.hpp"

namespace slab {
namespace {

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
  if (decodes && room / codec->max_expansion > nbytes) return 0;
  std::unique_ptr<void, decltype(&H5free_memory)> memory(H5allocate_memory(room, false),
                                                         H5free_memory);
  if (memory == nullptr) return 0;
  const Bytes out = (decodes ? codec->decode : codec->encode)(
      filter, in, {static_cast<Byte*>(memory.get()), room});
  H5free_memory(std::exchange(*buffer, memory.release()));
  *capacity = room;
  return out.size();
} catch (...) {
  return 0;
}

// As the plugin does: its version and the element's size go before the user's parameters.
herr_t complete_bitshuffle(hid_t creation, hid_t type, hid_t /*space*/) {
  std::array<unsigned, 11> parameters{0, 5, static_cast<unsigned>(H5Tget_size(type))};
  unsigned flags = 0;
  std::size_t given = parameters.size() - 3;
  if (H5Pget_filter_by_id2(creation, kBitshuffleId, &flags, &given, &parameters[3], 0, nullptr,
                           nullptr) < 0) {
    return -1;
  }
  return H5Pmodify_filter(creation, kBitshuffleId, flags, std::min(3 + given, parameters.size()),
                          parameters.data());
}

constexpr std::array<H5Z_class2_t, 4> kLentFilters{{
    {H5Z_CLASS_T_VERS, kLzfId, 1, 1, "lzf", nullptr, nullptr, run_codec<kLzfId>},
    {H5Z_CLASS_T_VERS, kZstdId, 1, 1, "zstd", nullptr, nullptr, run_codec<kZstdId>},
    {H5Z_CLASS_T_VERS, kLz4Id, 1, 1, "LZ4", nullptr, nullptr, run_codec<kLz4Id>},
    {H5Z_CLASS_T_VERS, kBitshuffleId, 1, 1, "bitshuffle", nullptr, complete_bitshuffle,
     run_codec<kBitshuffleId>},
}};

bool has_codec(std::uint16_t id) {
  return module_host.find_codec({id, true, {}, {}}) != nullptr;
}

}  // namespace

bool provide_filter(std::uint16_t id) {
  const auto* const lent = std::ranges::find(kLentFilters, id, &H5Z_class2_t::id);
  if (lent == kLentFilters.end() || !has_codec(id)) return load_filter(id);
  // A plugin may be bound to another libhdf5 in this process, so it serves only if it can do more.
  const bool is_complete = id != kBitshuffleId || (has_codec(kLz4Id) && has_codec(kZstdId));
  return (is_complete ? is_filter_loaded(id) : load_filter(id)) || H5Zregister(lent) >= 0;
}

FilterStandIns::FilterStandIns(std::span<const Filter> filters) {
  const auto refuse = [](unsigned, std::size_t, const unsigned*, std::size_t, std::size_t*,
                         void**) { return std::size_t{0}; };
  for (const Filter& filter : filters) {
    if (filter.id < kFirstPluginId || is_filter_loaded(filter.id)) continue;
    const H5Z_class2_t stand_in{H5Z_CLASS_T_VERS,    filter.id, 1,       1,
                                filter.name.c_str(), nullptr,   nullptr, refuse};
    if (H5Zregister(&stand_in) >= 0) ids_.push_back(filter.id);
  }
}

FilterStandIns::~FilterStandIns() {
  for (const std::uint16_t id : ids_) H5Zunregister(id);
}

}  // namespace slab
