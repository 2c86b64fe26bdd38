#include "libhdf5/chunk_guard.hpp"

namespace slab {

void ChunkGuard::guard(const Dataset& dataset) {
  const Dataset* const kept = datasets_.emplace_back(std::make_unique<Dataset>(dataset)).get();
  const DatasetHeader& header = dataset.header();
  const Shape steps = row_major_steps(header.chunk_counts());
  const bool can_check = !header.pipeline.needs_fallback();
  dataset.for_each_chunk([&](Coordinates chunk, const ChunkLocation& location) {
    if (!can_check || header.pipeline.skips_all(location.skipped_filters)) return;
    Index number = 0;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) number += chunk[axis] * steps[axis];
    unchecked_.insert(
        {file_->container().superblock().offset + location.address, {kept, number, location}});
  });
}

std::size_t ChunkGuard::read_up_to(std::uint64_t offset, MutableBytes out) const {
  const std::size_t got = file_->container().source().read_up_to(offset, out);
  for (auto found = unchecked_.find(offset); found != unchecked_.end();
       found = unchecked_.find(offset)) {
    const Chunk& chunk = found->second;
    if (chunk.location.nbytes > got) break;
    const DatasetHeader& header = chunk.dataset->header();
    const auto where = [&] {
      return fmt::format(
          "source {}: {}", chunk.dataset->name_in_messages(),
          chunk.dataset->describe_chunk(coordinates_at(chunk.number, header.chunk_counts())));
    };
    in_context(where, [&] {
      CodecScratch scratch;
      const DecodedChunk decoded = header.pipeline.decode(out.first(chunk.location.nbytes),
                                                          chunk.location.skipped_filters, scratch);
      if (decoded.arrangement == Arrangement::packed) {
        std::ignore = header.pipeline.open_packed(decoded.bytes);
      }
    });
    unchecked_.erase(found);
  }
  return got;
}

}  // namespace slab
