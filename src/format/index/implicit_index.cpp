// Format specification VII.B, "The Implicit Index".
//
// The file holds no index: every chunk was allocated at the start, unfiltered, one after another.

#include "format/index/chunk_index.hpp"
#include "format/index/slot_numbering.hpp"

namespace slab {
namespace {

class ImplicitIndex final : public ChunkIndex {
 public:
  ImplicitIndex(const Container& file, const DatasetHeader& dataset)
      : numbering_(dataset, 0), first_{dataset.layout.address, dataset.chunk_nbytes} {
    file.check_range(first_.address, saturating_multiply(first_.nbytes, numbering_.slot_count()),
                     "chunks");
  }

  ChunkLocation find(Coordinates chunk) override { return at(numbering_.slot_of(chunk)); }

  void for_each(ChunkVisitor visit) override {
    for (std::uint64_t slot = 0; slot < numbering_.slot_count(); ++slot) {
      visit(numbering_.chunk_of(slot), at(slot));
    }
  }

 private:
  [[nodiscard]] ChunkLocation at(std::uint64_t slot) const {
    return {first_.address + slot * first_.nbytes, first_.nbytes};
  }

  SlotNumbering numbering_;
  ChunkLocation first_;
};

}  // namespace

std::unique_ptr<ChunkIndex> open_implicit_index(const Container& file,
                                                const DatasetHeader& dataset) {
  return std::make_unique<ImplicitIndex>(file, dataset);
}

}  // namespace slab
