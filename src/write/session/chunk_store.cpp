#include "write/session/chunk_store.hpp"

#include <array>
#include <numeric>

#include "codec/pipeline/lossy_filters.hpp"

namespace slab {
namespace {

// libhdf5 takes a chunk's elements that lie within the dataset, and filters them itself.
void store_through_libhdf5(Editor& editor, const DatasetHeader& header, Coordinates first,
                           Bytes elements) {
  if (header.layout.layout_class != LayoutClass::chunked) {
    return editor.write_all_elements(header.address,
                                     {*header.type, elements.data(), header.extent.size()});
  }
  const Shape steps = row_major_steps(header.chunk_shape);
  const Index size = header.type->size;
  Product box;
  Shape inside;
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    inside.push_back(std::min(header.chunk_shape[axis], header.extent.shape[axis] - first[axis]));
    box.axes.emplace_back(Slice::range(first[axis], inside.back()));
  }
  const Index count = element_count(inside);
  const Index row = inside.empty() ? 1 : inside.back();
  Buffer packed(count * size);
  for (Index done = 0; done < count; done += row) {
    const Shape place = coordinates_at(done, inside);
    const Index offset = std::inner_product(place.begin(), place.end(), steps.begin(), Index{0});
    std::ranges::copy(elements.subspan(offset * size, row * size), packed.data() + done * size);
  }
  editor.write_elements(header.address, header.extent, box, {*header.type, packed.data(), count},
                        false);
}

// Over a chunk of the same size, libhdf5 keeps the old mask of skipped filters. Where that may
// happen, one of another size is written first.
void write_over(Editor& editor, Address dataset, Coordinates first, const EncodedChunk& encoded,
                bool may_keep_mask) {
  if (may_keep_mask) {
    editor.write_chunk(dataset, first, std::vector<Byte>(encoded.bytes.size() + 1), 0);
  }
  editor.write_chunk(dataset, first, encoded.bytes, encoded.skipped_filters);
}

}  // namespace

bool is_encoded_by_us(const DatasetHeader& header) {
  return header.layout.layout_class == LayoutClass::chunked && can_encode(header.pipeline) &&
         !header.layout.edge_chunks_unfiltered;
}

bool may_outgrow_its_index(const DatasetHeader& header) {
  const IndexKind kind = header.layout.index;
  if (kind != IndexKind::extensible_array && kind != IndexKind::fixed_array) return false;
  std::uint64_t slots = 1;
  for (std::size_t axis = 0; axis < header.chunk_shape.size(); ++axis) {
    const std::uint64_t most = header.extent.max_shape[axis];
    const std::uint64_t length = most == Extent::kUnlimited ? header.extent.shape[axis] : most;
    slots = saturating_multiply(slots, ceil_div<std::uint64_t>(length, header.chunk_shape[axis]));
  }
  return slots > UINT32_MAX;
}

void ChunkStore::store(DatasetState& dataset, Coordinates chunk, const ChunkLocation& old,
                       Bytes elements, CodecScratch& scratch) {
  const DatasetHeader& header = *dataset.header;
  const NumberFormat& number = header.type->number;
  if (is_encoded_by_us(header) || would_spoil(header.pipeline, number, elements)) {
    return replace(dataset, chunk, old,
                   header.layout.edge_chunks_unfiltered
                       ? EncodedChunk{elements, header.pipeline.mask_of_all()}
                       : encode_chunk(header.pipeline, number, elements, scratch));
  }
  session_.edit([&](Editor& editor) {
    push_shape(editor, dataset);
    dataset.note_stored(chunk);
    store_through_libhdf5(editor, header, header.first_element_of(chunk), elements);
  });
}

void ChunkStore::replace(DatasetState& dataset, Coordinates chunk, const ChunkLocation& old,
                         const EncodedChunk& encoded) {
  const DatasetHeader& header = *dataset.header;
  const bool may_keep_mask =
      old.skipped_filters != encoded.skipped_filters && old.nbytes == encoded.bytes.size();
  session_.edit([&](Editor& editor) {
    push_shape(editor, dataset);
    dataset.note_stored(chunk);
    write_over(editor, header.address, header.first_element_of(chunk), encoded, may_keep_mask);
  });
}

void ChunkStore::store_encoded(DatasetState& dataset, Coordinates chunk,
                               const EncodedChunk& encoded) {
  const DatasetHeader& header = *dataset.header;
  const Shape first = header.first_element_of(chunk);
  session_.edit([&](Editor& editor) {
    const bool may_keep_mask =
        !header.pipeline.empty() && !dataset.is_surely_unstored(chunk) &&
        editor.stored_chunk_nbytes(header.address, first) == encoded.bytes.size();
    dataset.note_stored(chunk);
    write_over(editor, header.address, first, encoded, may_keep_mask);
  });
}

void ChunkStore::start_index(DatasetState& dataset, Coordinates chunk) {
  const DatasetHeader& header = *dataset.header;
  // A smaller chunk leaves no hole worth joining, and might itself take just one byte.
  if (!dataset.began_empty || dataset.last_stored || header.pipeline.empty() ||
      header.chunk_nbytes < 4 * kKiB) {
    return;
  }
  session_.edit([&](Editor& editor) {
    push_shape(editor, dataset);
    editor.write_chunk(header.address, header.first_element_of(chunk), std::array<Byte, 1>(), 0);
  });
}

void ChunkStore::push_shape(Editor& editor, DatasetState& dataset) {
  if (!dataset.has_grown) return;
  editor.resize(dataset.header->address, dataset.header->extent.shape);
  dataset.has_grown = false;
  if (session_.has_savepoint()) pushed_since_savepoint_.push_back(&dataset);
}

void ChunkStore::end_savepoint(bool has_returned) {
  if (has_returned) {
    for (DatasetState* dataset : pushed_since_savepoint_) cache_.note_growth(*dataset);
  }
  pushed_since_savepoint_.clear();
}

}  // namespace slab
