#include "format/index/chunk_index.hpp"

namespace slab {
namespace {

// For a dataset of one chunk, or of which nothing has been written.
class ConstantIndex final : public ChunkIndex {
 public:
  explicit ConstantIndex(const ChunkLocation& location) : location_(location) {}

  ChunkLocation find(Coordinates /*chunk*/) override { return location_; }

 private:
  ChunkLocation location_;
};

}  // namespace

std::unique_ptr<ChunkIndex> open_chunk_index(const Container& file, const DatasetHeader& dataset) {
  const Layout& layout = dataset.layout;
  if (layout.address == kNoAddress || layout.index == IndexKind::none) {
    return std::make_unique<ConstantIndex>(ChunkLocation{layout.address, dataset.chunk_nbytes});
  }
  if (layout.index == IndexKind::btree_v1) return open_btree_v1_index(file, dataset);
  fail(Cause::unsupported, "the chunk indexes of HDF5 1.10's file format are not supported");
}

}  // namespace slab
