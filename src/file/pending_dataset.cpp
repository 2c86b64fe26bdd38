#include "file/pending_dataset.hpp"

#include "file/fallback.hpp"
#include "simd/gather.hpp"

namespace slab {

void PendingDataset::put_fill_value(MutableBytes elements) const {
  const Bytes value = header->fill.for_reading();
  if (value.empty()) return void(std::ranges::fill(elements, 0));
  const Index size = header->type->size;
  gather({value.data(), 0}, {elements.data(), size}, std::ssize(elements) / size, size);
}

bool PendingDataset::load(Coordinates chunk, const ChunkLocation& location, CodecScratch& scratch,
                          MutableBytes elements) const {
  file->read(superblock_offset + location.address, scratch[0].reset(location.nbytes));
  const MutableBytes missing = header->pipeline.decode_whole(
      scratch[0].bytes(), location.skipped_filters, header->needed_nbytes(chunk), scratch,
      &kFallbackCodec, elements);
  // Strings and lists stay empty, since elements must not share the heap object of a fill value.
  if (!missing.empty() && !header->type->has_variable_part()) put_fill_value(missing);
  return !missing.empty();
}

Bytes PendingDataset::all_elements(Coordinates chunk, const DirtyChunk& changed,
                                   CodecScratch& scratch, Buffer& room) const {
  if (!is_patch(changed)) return changed.elements.bytes();
  const MutableBytes all = room.reset(header->chunk_nbytes);
  if (changed.old.is_written()) {
    load(chunk, changed.old, scratch, all);
  } else {
    put_fill_value(all);
  }
  std::ranges::copy(changed.elements.bytes(), all.subspan(changed.first_byte).begin());
  return all;
}

}  // namespace slab
