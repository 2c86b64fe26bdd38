#include "engine/write/write.hpp"

#include <algorithm>
#include <numeric>

#include "engine/device.hpp"
#include "engine/write/piece_writer.hpp"
#include "engine/write/rows.hpp"
#include "select/selection_part.hpp"

namespace slab {
namespace {

// What libhdf5 would do to other files could be no part of a commit.
const DatasetHeader& writable_header(const Object& dataset) {
  Writer& writer = *dataset.file->writer();
  const DatasetHeader& header = *writer.state(dataset).header;
  if (header.is_virtual()) {
    fail(Cause::unsupported, "a virtual dataset is written through its sources");
  }
  if (!header.external_segments.empty()) {
    fail(Cause::unsupported, "external storage cannot be written");
  }
  if (!header.pipeline.empty() &&
      header.chunk_nbytes > dataset.file->options().limits.chunk_nbytes) {
    fail(Cause::limit, "a chunk has {} bytes, more than the option max_chunk_nbytes allows",
         header.chunk_nbytes);
  }
  return header;
}

void require_libhdf5_filters(const Object& dataset, const DatasetHeader& header) {
  if (header.pipeline.empty()) return;
  dataset.file->writer()->edit(
      [&](Editor& editor) { editor.require_filters(header.pipeline.filters()); });
}

bool is_hyperslab(const Selection& selection) {
  const auto* product = std::get_if<Product>(&selection);
  return product != nullptr && std::ranges::all_of(product->axes, [](const AxisSelection& axis) {
           return std::holds_alternative<Slice>(axis) && !std::get<Slice>(axis).reversed;
         });
}

// In ascending order, and with the last of those that repeat: libhdf5 would free such an element's
// old value twice. `kept` gets their elements.
Points distinct_points(const Space& space, const Elements& elements, std::vector<Byte>& kept) {
  const Shape steps = row_major_steps(space.shape());
  std::vector<std::pair<Index, Index>> places;
  places.reserve(elements.count);
  for (Index ordinal = 0; ordinal < elements.count; ++ordinal) {
    const Shape at = selected_element(space.selection(), space.shape(), ordinal);
    places.emplace_back(std::inner_product(at.begin(), at.end(), steps.begin(), Index{0}), ordinal);
  }
  std::ranges::sort(places);
  Points points;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (i + 1 < places.size() && places[i + 1].first == places[i].first) continue;
    points.offsets.push_back(places[i].first);
    std::copy_n(elements.data + places[i].second * elements.type.size, elements.type.size,
                std::back_inserter(kept));
  }
  return points;
}

// The heap is libhdf5's to manage, so it takes all of a dataset that has strings or lists.
void write_through_libhdf5(const Object& dataset, const Space& file_space, const Rows& rows) {
  Elements elements = rows.elements();
  if (elements.count == 0) return;
  std::vector<Byte> kept;
  const Selection selection = is_hyperslab(file_space.selection())
                                  ? file_space.selection()
                                  : distinct_points(file_space, elements, kept);
  if (!kept.empty()) {
    elements.data = kept.data();
    elements.count = size_of(selection);
  }
  Writer& writer = *dataset.file->writer();
  DatasetState& state = writer.state(dataset);
  require_libhdf5_filters(dataset, *state.header);
  writer.note_change();
  writer.edit([&](Editor& editor) {
    Writer::push_shape(editor, state);
    editor.write_elements(dataset.address, file_space.extent(), selection, elements, true);
  });
}

// Whether libhdf5 has chunks to fill, or old edge chunks to filter.
bool growth_touches_chunks(const DatasetHeader& header) {
  return header.fill.allocation == AllocationTime::early || header.layout.edge_chunks_unfiltered;
}

// Rows often come one by one, and then planning would be most of the work. So if they just continue
// a dirty chunk that spans the other axes, they are copied there at once.
bool continues_dirty_chunk(const Object& dataset, std::uint64_t count, const WriteSource& source) {
  Writer& writer = *dataset.file->writer();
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
  std::ranges::copy(source.buffer.first(count * row_nbytes),
                    dirty.elements.data() + used * row_nbytes);
  dirty.last_use = writer.begin_use();
  shape[0] += static_cast<Index>(count);
  state.has_grown = true;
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
    shape[axis] = before;
    if (dataset.file->writer()->is_sound()) resize(dataset, shape);
    throw;
  }
}

}  // namespace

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
  if (!is_stored_by_us(header)) require_libhdf5_filters(dataset, header);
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
  const Rows rows(values, header.type);
  if (header.type->has_variable_part()) return write_through_libhdf5(dataset, space, rows);
  const Elements elements = rows.elements();
  write(dataset, {elements.type, nullptr, Bytes(elements.data, values.count * elements.type.size)},
        &space, options);
}

void write_from_device(const Object& dataset, const WriteSource& source, const Space* file_space,
                       void* stream, const WorkOptions& options) {
  const DatasetHeader& header = writable_header(dataset);
  const Space space = file_space != nullptr ? *file_space : Space(header.extent);
  const Index count = count_selected(space, header.extent);
  const Bytes on_device = source.buffer.first(check_source(source, count));
  if (count > 0) check_device_source(on_device, stream);
  Buffer on_host;
  if (source.memory_space != nullptr || count == 0) {
    if (count > 0) download(on_device, on_host.reset(on_device.size()), stream);
    return write(dataset, {source.memory_type, source.memory_space, on_host.bytes()}, &space,
                 options);
  }

  const Index size = source.memory_type.size;
  Index first = 0;
  WorkOptions for_part = options;
  if (options.progress) {
    for_part.progress = [&](std::uint64_t done, std::uint64_t /*total*/) {
      return options.progress(first * header.type->size + done, count * header.type->size);
    };
  }
  for (Space part(space.extent()); first < count; first += part.selected_count()) {
    part.select(selection_part(space.selection(), space.shape(), header.chunk_shape, first,
                               std::clamp<std::uint64_t>(options.memory_nbytes / size, 1, count)));
    download(on_device.subspan(first * size), on_host.reset(part.selected_count() * size), stream);
    write(dataset, {source.memory_type, nullptr, on_host.bytes()}, &part, for_part);
  }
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
  Shape first;
  for (const std::uint64_t coordinate : start) {
    const std::size_t axis = first.size();
    if (std::cmp_greater_equal(coordinate, header.extent.shape[axis]) ||
        coordinate % header.chunk_shape[axis] != 0) {
      fail(Cause::out_of_range, "no chunk starts at {}", to_text(start));
    }
    first.push_back(static_cast<Index>(coordinate));
  }
  const bool is_plain = header.pipeline.skips_all(skipped_filters);
  if (is_plain ? stored.size() != header.chunk_nbytes
               : stored.empty() || stored.size() >> 32 != 0) {
    fail(Cause::bad_argument, "a chunk of {} bytes cannot be stored in {}", header.chunk_nbytes,
         stored.size());
  }
  Writer& writer = *dataset.file->writer();
  writer.store_dirty(writer.state(dataset), 0);
  writer.note_change();
  writer.edit([&](Editor& editor) {
    const bool may_keep_mask = !header.pipeline.empty() &&
                               editor.stored_chunk_nbytes(dataset.address, first) == stored.size();
    write_over(editor, dataset.address, first, stored, skipped_filters, may_keep_mask);
  });
}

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
  bool shrinks = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > header.extent.max_shape[axis]) {
      fail(Cause::out_of_range, "axis {} cannot grow to {}: its maximum is {}", axis, shape[axis],
           header.extent.max_shape[axis]);
    }
    shrinks = shrinks || wanted[axis] < header.extent.shape[axis];
  }

  Writer& writer = *dataset.file->writer();
  DatasetState& state = writer.state(dataset);
  const bool touches_chunks = shrinks || growth_touches_chunks(header);
  if (touches_chunks) {
    require_libhdf5_filters(dataset, header);
    writer.store_dirty(state, 0);
  }
  writer.note_change();
  state.header->extent.shape = wanted;
  state.has_grown = true;
  if (touches_chunks) writer.store_dirty(state, 0);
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
