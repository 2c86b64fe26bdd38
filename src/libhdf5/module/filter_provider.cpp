#include "libhdf5/module/filter_provider.hpp"

#include <algorithm>
#include <array>

#include "codec/known_filters.hpp"
#include "libhdf5/module/calls.hpp"
#include "libhdf5/module/plugins.hpp"

namespace slab {
namespace {

// This is the H5Z_func_t that runs one of our codecs. It returns 0 on any failure.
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

// Completes the parameters as the plugin does: its version and the element's size go before the
// user's parameters.
herr_t complete_bitshuffle(hid_t creation, hid_t type, hid_t /*space*/) {
  std::array<unsigned, 11> parameters{0, 4, static_cast<unsigned>(H5Tget_size(type))};
  unsigned flags = 0;
  std::size_t given = parameters.size() - 3;
  if (H5Pget_filter_by_id2(creation, kBitshuffleId, &flags, &given, &parameters[3], 0, nullptr,
                           nullptr) < 0) {
    return -1;
  }
  return H5Pmodify_filter(creation, kBitshuffleId, flags, std::min(3 + given, parameters.size()),
                          parameters.data());
}

// Sets the parameters as h5py does: the versions of its filter and of LZF, and the chunk's size,
// which it needs to decode in one attempt.
herr_t complete_lzf(hid_t creation, hid_t type, hid_t chunk) {
  const auto nbytes =
      static_cast<unsigned>(H5Tget_size(type) * H5Sget_simple_extent_npoints(chunk));
  const std::array<unsigned, 3> parameters{4, 0x0105, nbytes};
  return H5Pmodify_filter(creation, kLzfId, H5Z_FLAG_OPTIONAL, parameters.size(),
                          parameters.data());
}

// libhdf5 may run these codecs of ours. Files get these names. Bitshuffle's is its plugin's.
constexpr std::array<H5Z_class2_t, 4> kOwnFilters{{
    {H5Z_CLASS_T_VERS, kLzfId, 1, 1, "lzf", nullptr, complete_lzf, run_codec<kLzfId>},
    {H5Z_CLASS_T_VERS, kZstdId, 1, 1, "zstd", nullptr, nullptr, run_codec<kZstdId>},
    {H5Z_CLASS_T_VERS, kLz4Id, 1, 1, "LZ4", nullptr, nullptr, run_codec<kLz4Id>},
    {H5Z_CLASS_T_VERS, kBitshuffleId, 1, 1,
     "bitshuffle; see https://github.com/kiyo-masui/bitshuffle", nullptr, complete_bitshuffle,
     run_codec<kBitshuffleId>},
}};

bool has_codec(std::uint16_t id) {
  return module_host.find_codec({id, true, {}, {}}) != nullptr;
}

}  // namespace

ModuleHost module_host{};

bool provide_filter(std::uint16_t id) {
  const auto* const own = std::ranges::find(kOwnFilters, id, &H5Z_class2_t::id);
  if (own == kOwnFilters.end() || !has_codec(id)) return load_filter(id);
  // A plugin may be bound to another libhdf5 in this process, so it serves only if it can do more.
  const bool is_complete = id != kBitshuffleId || (has_codec(kLz4Id) && has_codec(kZstdId));
  return (is_complete ? is_filter_loaded(id) : load_filter(id)) || H5Zregister(own) >= 0;
}

}  // namespace slab
