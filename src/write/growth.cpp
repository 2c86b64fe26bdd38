#include "write/growth.hpp"

#include <algorithm>

#include "write/chunk_encoding.hpp"
#include "write/writer.hpp"

namespace slab {
namespace {

// Whether libhdf5 has chunks to fill, or old edge chunks to filter.
bool growth_touches_chunks(const DatasetHeader& header) {
  return header.fill.allocation == AllocationTime::early || header.layout.edge_chunks_unfiltered;
}

// Rows often come one by one, and then planning would be most of the work. So if they just continue
// a dirty chunk that spans the other axes, they are copied there at once.
bool continues_dirty_chunk(const Object& dataset, std::uint64_t count, const WriteSource& source) {
  Writer& writer = writer_of(dataset);
  DatasetState& state = writer.state(dataset);
  DatasetHeader& header = *state.header;
  Shape& shape = header.extent.shape;
  if (state.dirty.empty() || header.layout.layout_class != LayoutClass::chunked ||
      growth_touches_chunks(header) ||
      !std::equal(shape.begin() + 1, shape.end(), header.chunk_shape.begin() + 1)) {
    return false;
  }
  auto& [chunk, dirty] = *state.dirty.rbegin();
  const Index rows = header.chunk_shape[0];
  const Index used = shape[0] - chunk[0] * rows;
  if (used >= rows ||
      count > std::min<std::uint64_t>(rows - used, header.extent.max_shape[0] - shape[0]) ||
      source.memory_type != *header.type) {
    return false;
  }
  const std::size_t row_nbytes = header.chunk_nbytes / rows;
  if (source.buffer.size() < count * row_nbytes) return false;
  const MutableBytes added = dirty.elements.bytes().subspan(used * row_nbytes, count * row_nbytes);
  std::ranges::copy(source.buffer.first(added.size()), added.begin());
  state.spare_bits.clear(added);
  dirty.last_use = writer.begin_use();
  shape[0] += static_cast<Index>(count);
  state.has_grown = true;
  writer.note_change();
  return true;
}

// Grows `axis` by `count`, and passes the new part to `write_part`. If that fails, it shrinks
// again.
void grow_and_write(const Object& dataset, int axis, std::uint64_t count,
                    FunctionRef<void(const Space&)> write_part) {
  const Extent& extent = writable_header(dataset).extent;
  if (axis < 0 || std::cmp_greater_equal(axis, extent.shape.size())) {
    fail(Cause::bad_argument, "a dataset of rank {} has no axis {}", extent.shape.size(), axis);
  }
  FixedVector<std::uint64_t, kMaxRank> shape;
  for (const Index length : extent.shape) shape.push_back(length);
  const std::uint64_t before =
      std::exchange(shape[axis], checked_add(shape[axis], count, Cause::limit, "the extent"));
  resize_keeping_values(dataset, shape);
  try {
    Space part(extent);
    if (count == 0 || extent.size() == 0) {
      part.select_none();
    } else {
      Product added = std::get<Product>(part.selection());
      added.axes[axis] = Slice::range(static_cast<Index>(before), static_cast<Index>(count));
      part.select(std::move(added));
    }
    write_part(part);
  } catch (...) {
    Writer& writer = writer_of(dataset);
    shape[axis] = before;
    if (!writer.is_sound()) throw;
    if (const DatasetState& state = writer.state(dataset); state.has_grown) {
      state.header->extent.shape = checked_shape(shape);  // libhdf5 has not learnt of the growth.
    } else {
      resize_keeping_values(dataset, shape);
    }
    throw;
  }
}

}  // namespace

void resize(const Object& dataset, std::span<const std::uint64_t> shape) {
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
    writer.store_dirty(state, 0);
  }
  const Shape before = std::exchange(state.header->extent.shape, wanted);
  state.has_grown = true;
  try {
    if (touches_chunks) writer.store_dirty(state, 0);
  } catch (...) {
    state.header->extent.shape = before;
    state.has_grown = false;
    throw;
  }
  writer.note_change();
}

void append(const Object& dataset, int axis, std::uint64_t count, const WriteSource& source,
            const WorkOptions& options) {
  if (axis == 0 && !options.progress && continues_dirty_chunk(dataset, count, source)) return;
  grow_and_write(dataset, axis, count,
                 [&](const Space& part) { write(dataset, source, &part, options); });
}

void append(const Object& dataset, int axis, std::uint64_t count, const Column& values,
            const WorkOptions& options) {
  grow_and_write(dataset, axis, count,
                 [&](const Space& part) { write_values(dataset, values, &part, options); });
}

}  // namespace slab
