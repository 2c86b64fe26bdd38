#include "format/index/chunk_index.hpp"

#include <algorithm>

namespace slab {
namespace {

// This index serves a dataset of one chunk, or one of which nothing has been written.
class ConstantIndex final : public ChunkIndex {
 public:
  ConstantIndex(const ChunkLocation& location, std::size_t rank)
      : location_(location), rank_(rank) {}

  ChunkLocation find(Coordinates /*chunk*/) override { return location_; }

  void for_each(ChunkVisitor visit) override {
    if (location_.is_written()) visit(Shape(rank_, 0), location_);
  }

 private:
  ChunkLocation location_;
  std::size_t rank_;
};

// Format specification VII.A, "The Single Chunk Index".
ChunkLocation single_chunk(const DatasetHeader& dataset) {
  if (element_count(dataset.chunk_counts()) > 1) {
    fail(Cause::corrupt, "the index holds a single chunk, and the dataset has {}",
         element_count(dataset.chunk_counts()));
  }
  return dataset.layout.filtered_single_chunk.value_or(
      ChunkLocation{dataset.layout.address, dataset.chunk_nbytes});
}

}  // namespace

void sort_by_chunk(std::span<ChunkLookup> lookups) {
  const auto precedes = [](const ChunkLookup& a, const ChunkLookup& b) {
    return std::ranges::lexicographical_compare(a.chunk, b.chunk);
  };
  if (!std::ranges::is_sorted(lookups, precedes)) std::ranges::sort(lookups, precedes);
}

void ChunkIndex::find_many(std::span<ChunkLookup> lookups, std::size_t& current) {
  for (current = 0; current < lookups.size(); ++current) {
    lookups[current].location = find(lookups[current].chunk);
  }
}

std::unique_ptr<ChunkIndex> open_chunk_index(const Container& file, const DatasetHeader& dataset) {
  const Layout& layout = dataset.layout;
  const std::size_t rank = dataset.chunk_shape.size();
  if (!dataset.external_segments.empty()) {  // They make up an address space of their own.
    return std::make_unique<ConstantIndex>(ChunkLocation{0, dataset.chunk_nbytes}, rank);
  }
  switch (layout.address == kNoAddress ? IndexKind::none : layout.index) {
    case IndexKind::btree_v1: return open_btree_v1_index(file, dataset);
    case IndexKind::single_chunk:
      return std::make_unique<ConstantIndex>(single_chunk(dataset), rank);
    case IndexKind::implicit: return open_implicit_index(file, dataset);
    case IndexKind::fixed_array: return open_fixed_array_index(file, dataset);
    case IndexKind::extensible_array: return open_extensible_array_index(file, dataset);
    case IndexKind::btree_v2: return open_btree_v2_index(file, dataset);
    default:
      return std::make_unique<ConstantIndex>(ChunkLocation{layout.address, dataset.chunk_nbytes},
                                             rank);
  }
}

LocationFormat::LocationFormat(const DatasetHeader& dataset, std::size_t nbytes, const Block& about)
    : nbytes_(nbytes), chunk_nbytes_(dataset.chunk_nbytes) {
  const bool is_filtered = !dataset.pipeline.empty();
  const std::size_t fixed_nbytes = about.widths.address + (is_filtered ? 4 : 0);
  size_nbytes_ = nbytes - fixed_nbytes;
  if (is_filtered ? size_nbytes_ < 1 || size_nbytes_ > 16 : size_nbytes_ != 0) {
    about.reject("an entry for {} chunk cannot have {} bytes",
                 is_filtered ? "a filtered" : "an unfiltered", nbytes);
  }
}

}  // namespace slab
