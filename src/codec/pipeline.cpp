#include "codec/pipeline.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/fixed_vector.hpp"

namespace slab {

Pipeline::Pipeline(std::vector<Filter> filters, std::uint64_t element_nbytes,
                   std::uint64_t chunk_nbytes)
    : filters_(std::move(filters)),
      all_(static_cast<std::uint32_t>((std::uint64_t{1} << filters_.size()) - 1)),
      element_nbytes_(element_nbytes),
      chunk_nbytes_(chunk_nbytes) {}

const Filter* Pipeline::first_unknown() const {
  const auto found =
      std::ranges::find_if(filters_, [](const Filter& f) { return find_codec(f) == nullptr; });
  return found != filters_.end() ? &*found : nullptr;
}

bool Pipeline::gather_can_undo(const Filter& filter) const {
  return filter.id == kShuffleId && filter.parameters.size() == 1 &&
         filter.parameters[0] == element_nbytes_;
}

DecodedChunk Pipeline::decode(Bytes stored, std::uint32_t skipped, CodecScratch& scratch,
                              FunctionRef<MutableBytes(Arrangement)> place) const {
  struct Stage {
    const Filter* filter;
    const Codec* codec;
    std::uint64_t decoded_bound;
  };
  FixedVector<Stage, kMaxFilters> stages;
  Arrangement arrangement = Arrangement::plain;
  std::uint64_t bound = chunk_nbytes_;
  for (std::size_t i = 0; i < filters_.size(); ++i) {
    if ((skipped >> i & 1U) != 0) continue;
    const Filter& filter = filters_[i];
    const Codec* codec = find_codec(filter);
    if (codec == nullptr) fail(Cause::unsupported, "{} is not supported", to_text(filter));
    if (stages.empty() && arrangement == Arrangement::plain && gather_can_undo(filter)) {
      arrangement = Arrangement::shuffled;
    } else {
      stages.push_back({&filter, codec, bound});
      // Capped, or a long pipeline of compressors would compound to a thousand times the chunk.
      bound = std::min(codec->encoded_bound(filter, bound), 2 * chunk_nbytes_ + 65536);
    }
  }

  Bytes bytes = stored;
  std::size_t next_buffer = 1;
  for (std::size_t i = stages.size(); i-- > 0;) {
    const Stage& stage = stages[i];
    MutableBytes out;
    if (!stage.codec->decodes_in_place) {
      if (i == 0) out = place(arrangement);
      if (out.empty()) out = scratch[next_buffer].reset(stage.decoded_bound);
      next_buffer ^= 1;
    }
    bytes = in_context([&] { return to_text(*stage.filter); },
                       [&] { return stage.codec->decode(*stage.filter, bytes, out); });
  }
  if (bytes.size() != chunk_nbytes_) {
    fail(Cause::corrupt, "expected {} bytes after decoding, found {}", chunk_nbytes_, bytes.size());
  }
  return {bytes, arrangement};
}

}  // namespace slab
