#include "write/write.hpp"

#include "write/heap_writer.hpp"
#include "write/piece_writer.hpp"
#include "write/writable.hpp"

namespace slab {

void write(const Object& dataset, const WriteSource& source, const Space* file_space,
           const WorkOptions& options) {
  const DatasetHeader& header = writable_header(dataset);
  std::optional<Space> whole;
  const Space& space = file_space != nullptr ? *file_space : whole.emplace(header.extent);
  const Index count = count_selected(space, header.extent);
  if (header.type->has_variable_part()) {
    check_source(source, count);
    return write_through_libhdf5(
        dataset, space,
        {{source.memory_type, pack_source(source, count).data(), count}, header.type});
  }
  const Scatter scatter(source, *header.type, space.selection(), count);
  if (count == 0) return;
  if (!is_encoded_by_us(header)) require_libhdf5_filters(dataset, header);
  write_pieces(dataset, scatter, space, options);
}

void write_values(const Object& dataset, const Column& values, const Space* file_space,
                  const WorkOptions& options) {
  const DatasetHeader& header = writable_header(dataset);
  const Space space = file_space != nullptr ? *file_space : Space(header.extent);
  if (count_selected(space, header.extent) != values.count) {
    fail(Cause::bad_argument, "the file space selects {} elements, and there are {} values",
         space.selected_count(), values.count);
  }
  if (try_writing_in_bulk(dataset, space, values, options)) return;
  const Rows rows(values, header.type);
  if (header.type->has_variable_part()) return write_through_libhdf5(dataset, space, rows);
  const Elements elements = rows.elements();
  write(dataset, {elements.type, nullptr, Bytes(elements.data, values.count * elements.type.size)},
        &space, options);
}

void write_produced(const Object& dataset, ChunkProducer& producer, const WorkOptions& options) {
  Writer& writer = writer_of(dataset);
  writer.store_all();  // A chunk that was dirty before could not be brought back.
  writer.undoably([&] {
    while (const std::optional<WritePart> part = producer.next()) {
      write(dataset, part->source, &part->file_space, options);
    }
  });
}

void write_stored_chunk(const Object& dataset, std::span<const std::uint64_t> start,
                        std::uint32_t skipped_filters, Bytes stored) {
  const DatasetHeader& header = writable_header(dataset);
  if (header.layout.layout_class != LayoutClass::chunked || header.type->has_variable_part()) {
    fail(Cause::bad_argument, "expected a chunked dataset with elements of a fixed size");
  }
  if (header.layout.edge_chunks_unfiltered) {
    fail(Cause::unsupported, "the dataset leaves its edge chunks unfiltered");
  }
  Shape chunk;
  for (const std::uint64_t coordinate : start) {
    const std::size_t axis = chunk.size();
    if (std::cmp_greater_equal(coordinate, header.extent.shape[axis]) ||
        coordinate % header.chunk_shape[axis] != 0) {
      fail(Cause::out_of_range, "no chunk starts at {}", to_text(start));
    }
    chunk.push_back(static_cast<Index>(coordinate) / header.chunk_shape[axis]);
  }
  const bool is_plain = header.pipeline.skips_all(skipped_filters);
  if (is_plain ? stored.size() != header.chunk_nbytes
               : stored.empty() || stored.size() >> 32 != 0) {
    fail(Cause::bad_argument, "a chunk of {} bytes cannot be stored in {}", header.chunk_nbytes,
         stored.size());
  }
  Writer& writer = writer_of(dataset);
  DatasetState& state = writer.state(dataset);
  writer.store_dirty(state);
  state.axes_without_short_chunks = 0;
  state.unfinished.clear();
  const auto put = [&] { writer.chunks().store_encoded(state, chunk, {stored, skipped_filters}); };
  writer.objects().is_own(dataset.address) ? put() : writer.undoably(put);
  writer.note_change();
}

}  // namespace slab
