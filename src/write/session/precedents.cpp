#include "write/session/precedents.hpp"

#include <algorithm>
#include <array>

#include "codec/known_filters.hpp"

namespace slab {
namespace {

constexpr std::size_t kMostPrecedents = 128;

bool ignores_chunk_shape(const Filter& filter) {
  constexpr std::array kIds{kDeflateId, kShuffleId, kFletcher32Id, kZstdId, kLz4Id, kBitshuffleId};
  return std::ranges::count(kIds, filter.id) > 0;
}

}  // namespace

bool Precedents::apply_to(const DatasetSpec& spec) {
  return is_self_contained(spec) && spec.layout != LayoutClass::compact &&
         spec.fill.allocation != AllocationTime::early;
}

void Precedents::add(const DatasetSpec& spec, const DatasetHeader& parsed) {
  if (known_.size() == kMostPrecedents) known_.pop_back();
  known_.push_front({spec, parsed});
}

std::optional<DatasetHeader> Precedents::predict(const DatasetSpec& spec) {
  const auto found = std::ranges::find_if(known_, [&](const Precedent& known) {
    return are_alike_but_for_shapes(spec, known.spec) &&
           (spec.chunk_shape == known.spec.chunk_shape ||
            std::ranges::all_of(spec.filters, ignores_chunk_shape));
  });
  if (found == known_.end()) return std::nullopt;
  known_.splice(known_.begin(), known_, found);
  std::optional<DatasetHeader> header = found->header;
  header->extent = spec.extent;
  const Index size = header->type->size;
  if (spec.layout != LayoutClass::chunked) {
    header->set_shape(spec.extent.shape);
    header->layout.nbytes = header->chunk_nbytes;
  } else if (spec.chunk_shape != header->chunk_shape) {
    header->chunk_shape = header->layout.chunk_shape = spec.chunk_shape;
    header->chunk_nbytes = saturating_multiply(element_count(spec.chunk_shape), size);
    header->layout.filtered_single_chunk.reset();
    if (const std::span<const Filter> filters = header->pipeline.filters(); !filters.empty()) {
      header->pipeline = Pipeline({filters.begin(), filters.end()}, size, header->chunk_nbytes);
    }
  }
  return header;
}

}  // namespace slab
