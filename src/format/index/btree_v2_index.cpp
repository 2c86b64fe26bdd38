// Format specification VII.E, "The Version 2 B-trees Index".
//
// This index serves datasets with several unlimited axes. A record is a location, and then the
// chunk's coordinates, counted in chunks, in 8 bytes each.

#include "format/btree_v2.hpp"
#include "format/index/chunk_index.hpp"

namespace slab {
namespace {

class BtreeV2Index final : public ChunkIndex {
 public:
  BtreeV2Index(const Container& file, const DatasetHeader& dataset)
      : rank_(dataset.chunk_shape.size()),
        tree_(file, dataset.layout.address,
              dataset.pipeline.empty() ? BtreeV2::Type::chunks : BtreeV2::Type::filtered_chunks),
        format_(dataset, tree_.record_nbytes() - 8 * rank_,
                {nullptr, {}, dataset.layout.address, "B-tree header", file.widths()}) {}

  ChunkLocation find(Coordinates chunk) override {
    ChunkLocation location;
    tree_.search([&](Cursor record) { return compare(record, chunk); },
                 [&](Cursor record) { location = format_.read(record); });
    return location;
  }

  void find_many(std::span<ChunkLookup> lookups, std::size_t& current) override {
    sort_by_chunk(lookups);
    tree_.search_many(
        lookups.size(),
        [&](Cursor record, std::size_t i) { return compare(record, lookups[i].chunk); },
        [&](Cursor record, std::size_t i) { lookups[i].location = format_.read(record); }, current);
  }

  void for_each(ChunkVisitor visit) override {
    tree_.for_each([&](Cursor record) {
      const ChunkLocation location = format_.read(record);
      Shape chunk;
      while (chunk.size() < rank_) chunk.push_back(static_cast<Index>(record.u64()));
      if (location.is_written()) visit(chunk, location);
    });
  }

  void for_each_run(const NodeSizes& /*sizes*/, RunVisitor visit) override {
    tree_.for_each_run(visit);
  }

 private:
  [[nodiscard]] std::strong_ordering compare(Cursor& record, Coordinates chunk) const {
    record.skip(format_.nbytes());
    for (const Index wanted : chunk) {
      const auto order = record.u64() <=> static_cast<std::uint64_t>(wanted);
      if (std::is_neq(order)) return order;
    }
    return std::strong_ordering::equal;
  }

  std::size_t rank_;
  BtreeV2 tree_;
  LocationFormat format_;
};

}  // namespace

std::unique_ptr<ChunkIndex> open_btree_v2_index(const Container& file,
                                                const DatasetHeader& dataset) {
  return std::make_unique<BtreeV2Index>(file, dataset);
}

}  // namespace slab
