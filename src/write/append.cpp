#include "write/append.hpp"

#include <algorithm>

#include "write/resize.hpp"
#include "write/session/writer.hpp"
#include "write/writable.hpp"

namespace slab {
namespace {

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
  const ByteRange run{used * row_nbytes, (used + count) * row_nbytes};
  if (source.buffer.size() < run.size() || !dirty.reaches(run) ||
      run.end - dirty.first_byte > dirty.elements.capacity()) {
    return false;
  }
  dirty.elements.extend_to(run.end - dirty.first_byte);
  const MutableBytes added =
      dirty.elements.bytes().subspan(run.begin - dirty.first_byte, run.size());
  std::ranges::copy(source.buffer.first(added.size()), added.begin());
  state.spare_bits.clear(added);
  dirty.last_use = writer.cache().begin_use();
  shape[0] += static_cast<Index>(count);
  writer.cache().note_growth(state);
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
  resize(dataset, shape);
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
    if (!writer.session().is_sound()) throw;
    if (const DatasetState& state = writer.state(dataset); state.has_grown) {
      state.header->extent.shape = checked_shape(shape);  // libhdf5 has not learnt of the growth.
    } else {
      resize(dataset, shape);
    }
    throw;
  }
}

}  // namespace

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
