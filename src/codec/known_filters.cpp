#include "codec/known_filters.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "codec/filter_parameters.hpp"

namespace slab {
namespace {

struct KnownFilter {
  std::uint16_t id;
  // If this is null, messages use the name in the file.
  const char* name = nullptr;
  // If this is null, chunks go through libhdf5 and its plugin.
  const Codec* codec = nullptr;
  // Takes out of the stored parameters what libhdf5 or the plugin added to the user's. It may be
  // null if they add nothing, or overwrite what they add.
  FilterParameters (*as_given)(const FilterParameters& stored) = nullptr;
  // Tells whether the filter rounds values with these parameters. It is null if it never does.
  bool (*is_lossy)(const Filter& filter) = nullptr;
};

bool always(const Filter& /*filter*/) {
  return true;
}

constexpr auto kKnownFilters = std::to_array<KnownFilter>({
    {kDeflateId, "deflate", &kDeflate},
    {kShuffleId, "shuffle", &kShuffle, leading_parameters<0>},
    {kFletcher32Id, "fletcher32", &kFletcher32},
    {kSzipId, "szip", &kSzip, leading_parameters<2>},
    {kNbitId, "N-bit", &kNbit, leading_parameters<0>},
    {kScaleOffsetId, "scale-offset", &kScaleOffset, leading_parameters<2>, scale_offset_is_lossy},
    {kLzoId, "LZO"},
    {kBzip2Id, "bzip2", &kBzip2},
    {kLzfId, "LZF", &kLzf, leading_parameters<0>},
    {kBloscId, "Blosc", &kBlosc},
    {kLz4Id, "LZ4", &kLz4},
    {kBitshuffleId, "bitshuffle", &kBitshuffle, bitshuffle_as_given},
    {kZfpId, "ZFP", &kZfp, zfp_as_given, zfp_is_lossy},
    {kZstdId, "zstd", &kZstd},
    {kSzId, "SZ", nullptr, sz_as_given, always},
    {kJpegLsId, nullptr, nullptr, jpeg_ls_as_given},
    {kSz3Id, "SZ3", nullptr, sz_as_given, always},
    {kBlosc2Id, "Blosc2", &kBlosc2, leading_parameters<7>},
    {kSperrId, "SPERR", nullptr, sperr_as_given, always},
});

// Returns an empty row for a filter that has none.
const KnownFilter& row_of(const Filter& filter) {
  static constexpr KnownFilter kUnknown{};
  const auto* const row = std::ranges::find(kKnownFilters, filter.id, &KnownFilter::id);
  return row != kKnownFilters.end() ? *row : kUnknown;
}

}  // namespace

bool has_codec(std::uint16_t id) {
  return std::ranges::any_of(kKnownFilters, [&](const KnownFilter& row) {
    return row.id == id && row.codec != nullptr && row.codec->decode != nullptr;
  });
}

const Codec* find_codec(const Filter& filter) {
  const Codec* const codec = row_of(filter).codec;
  if (codec == nullptr || codec->decode == nullptr) return nullptr;
  return codec->supports == nullptr || codec->supports(filter) ? codec : nullptr;
}

std::string to_text(const Filter& filter) {
  const char* const name = row_of(filter).name;
  if (name != nullptr) {
    return find_codec(filter) != nullptr ? name : fmt::format("filter {} ({})", filter.id, name);
  }
  if (filter.name.empty()) return fmt::format("filter {}", filter.id);
  return fmt::format("filter {} ({})", filter.id, quote(filter.name));
}

std::vector<std::uint32_t> parameters_as_given(const Filter& filter) {
  const KnownFilter& row = row_of(filter);
  return row.as_given != nullptr ? row.as_given(filter.parameters) : filter.parameters;
}

bool is_lossy(const Filter& filter) {
  const KnownFilter& row = row_of(filter);
  return row.is_lossy != nullptr && row.is_lossy(filter);
}

}  // namespace slab
