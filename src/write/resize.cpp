#include "write/resize.hpp"

#include <algorithm>
#include <array>

#include "codec/known_filters.hpp"
#include "codec/pipeline/lossy_filters.hpp"
#include "write/cut_chunks.hpp"
#include "write/short_chunks.hpp"
#include "write/writable.hpp"

namespace slab {
namespace {

// These filters are skipped for a chunk that they cannot shrink. If libhdf5 filters a chunk anew
// and it keeps its size, libhdf5 also keeps the old mask of skipped filters, which loses the chunk.
bool may_decline(const Pipeline& pipeline) {
  constexpr std::array kIds{kSzipId, kLzfId, kBloscId, kBlosc2Id};
  return std::ranges::any_of(pipeline.filters(), [&](const Filter& filter) {
    return std::ranges::count(kIds, filter.id) > 0;
  });
}

// Leaves it to libhdf5 to filter the chunks that the new edge cuts.
void resize_plainly(const Object& dataset, std::span<const std::uint64_t> shape) {
  const DatasetHeader& header = writable_header(dataset);
  const Shape wanted = checked_shape(shape);
  if (wanted == header.extent.shape) return;
  if (header.layout.layout_class != LayoutClass::chunked) {
    fail(Cause::bad_argument, "only a chunked dataset can be resized");
  }
  if (header.layout.index == IndexKind::single_chunk && element_count(wanted) == 0) {
    fail(Cause::unsupported,
         "a dataset of a single chunk cannot be emptied: libhdf5 would free the chunk, and keep "
         "its address");
  }
  const std::size_t length_nbytes = dataset.file->container().widths().length;
  bool shrinks = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > header.extent.max_shape[axis]) {
      fail(Cause::out_of_range, "axis {} cannot grow to {}: its maximum is {}", axis, shape[axis],
           header.extent.max_shape[axis]);
    }
    if (length_nbytes < 8 && shape[axis] >> (8 * length_nbytes) != 0) {
      fail(Cause::limit, "axis {} cannot grow to {}: the file's lengths have {} bytes", axis,
           shape[axis], length_nbytes);
    }
    shrinks = shrinks || wanted[axis] < header.extent.shape[axis];
  }

  Writer& writer = writer_of(dataset);
  DatasetState& state = writer.state(dataset);
  const bool touches_chunks = shrinks || growth_touches_chunks(header);
  if (touches_chunks) {
    require_libhdf5_filters(dataset, header);
    writer.store_dirty(state);
  }
  const Shape before = std::exchange(state.header->extent.shape, wanted);
  writer.cache().note_growth(state);
  try {
    if (touches_chunks) {
      writer.edit_undoably([&](Editor& editor) {
        editor.drop_cached_chunks(dataset.address);
        writer.chunks().push_shape(editor, state);
      });
    }
  } catch (...) {
    state.header->extent.shape = before;
    state.has_grown = false;
    throw;
  }
  writer.note_change();
}

}  // namespace

bool growth_touches_chunks(const DatasetHeader& header) {
  return header.fill.allocation == AllocationTime::early || header.layout.edge_chunks_unfiltered;
}

void resize(const Object& dataset, std::span<const std::uint64_t> shape) {
  const DatasetHeader& header = writable_header(dataset);
  const bool fits = std::ranges::equal(shape, header.extent.max_shape, std::less_equal());
  if (fits) complete_short_chunks_for_resize(dataset, checked_shape(shape));
  const Pipeline& pipeline = header.pipeline;
  if (!fits || !(may_spoil(pipeline) || may_decline(pipeline)) ||
      header.type->has_variable_part()) {
    return resize_plainly(dataset, shape);
  }
  CutChunks cut(dataset, checked_shape(shape));
  const bool is_single = header.layout.index == IndexKind::single_chunk;
  const bool may_lose_mask = !is_single && is_encoded_by_us(header) &&
                             (may_decline(pipeline) ? !cut.is_empty() : cut.any_skips_a_filter());
  if (!may_lose_mask && !(may_spoil(pipeline) && cut.would_any_be_spoilt())) {
    return resize_plainly(dataset, shape);
  }
  if (is_single) {
    fail(Cause::unsupported,
         "libhdf5 would filter the dataset's single chunk anew, and {} cannot hold its values",
         to_text(pipeline.filters()[0]));
  }
  Writer& writer = writer_of(dataset);
  const Shape before = header.extent.shape;
  try {
    writer.undoably([&] {
      resize_plainly(dataset, cut.shape_without());
      resize_plainly(dataset, shape);
      cut.store_again();
    });
  } catch (...) {
    DatasetState& state = writer.state(dataset);
    state.header->extent.shape = before;
    state.has_grown = false;
    throw;
  }
}

}  // namespace slab
