#include "write/write.hpp"

#include <algorithm>
#include <numeric>

#include "device/copy.hpp"
#include "select/selection_part.hpp"
#include "write/piece_writer.hpp"
#include "write/rows.hpp"

namespace slab {
namespace {

constexpr Index kFewElements = 4096;

bool is_hyperslab(const Selection& selection) {
  const auto* product = std::get_if<Product>(&selection);
  return product != nullptr && std::ranges::all_of(product->axes, [](const AxisSelection& axis) {
           return std::holds_alternative<Slice>(axis) && !std::get<Slice>(axis).reversed;
         });
}

// In ascending order, and with the last of those that repeat: libhdf5 would free such an element's
// old value twice. `kept` gets their elements. The offsets count in the dataset's `shape`, which
// need not be the space's.
Points distinct_points(const Space& space, Coordinates shape, const Elements& elements,
                       std::vector<Byte>& kept) {
  const Shape steps = row_major_steps(shape);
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
  Writer& writer = writer_of(dataset);
  DatasetState& state = writer.state(dataset);
  const Extent& extent = state.header->extent;
  std::vector<Byte> kept;
  const Selection selection = is_hyperslab(file_space.selection())
                                  ? file_space.selection()
                                  : distinct_points(file_space, extent.shape, elements, kept);
  if (!kept.empty()) {
    elements.data = kept.data();
    elements.count = size_of(selection);
  }
  require_libhdf5_filters(dataset, *state.header);
  Product last;
  for (const Index at : selected_element(selection, extent.shape, elements.count - 1)) {
    last.axes.emplace_back(Slice::range(at, 1));
  }
  const auto read_last = [address = dataset.address, extent, last,
                          type = with_pointers(state.header->type)](Editor& editor) {
    editor.can_read_elements(address, extent, last, *type);
  };
  const auto put = [&](Editor& editor) {
    writer.push_shape(editor, state);
    writer.continue_heap(editor, dataset.address, read_last);
    editor.write_elements(dataset.address, extent, selection, elements, true);
  };
  // A savepoint takes a flush, which would encode a chunk anew for each of many small writes.
  bool is_safe = elements.count <= kFewElements && !may_outgrow_its_index(*state.header);
  if (is_safe && !writer.is_own(dataset.address)) {
    if (state.has_grown) writer.edit([&](Editor& editor) { writer.push_shape(editor, state); });
    writer.ask([&](Editor& editor) {
      is_safe = editor.can_read_elements(dataset.address, extent, selection, elements.type);
    });
  }
  is_safe ? writer.edit(put) : writer.edit_undoably(put);
  writer.note_change();
}

}  // namespace

// What libhdf5 would do to other files could be no part of a commit.
const DatasetHeader& writable_header(const Object& dataset) {
  Writer& writer = writer_of(dataset);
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
  writer.require_editable(dataset.address);
  return header;
}

void require_libhdf5_filters(const Object& dataset, const DatasetHeader& header) {
  if (header.pipeline.empty()) return;
  writer_of(dataset).ask(
      [&](Editor& editor) { editor.require_filters(header.pipeline.filters()); });
}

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

void write_as_one(const Object& dataset, FunctionRef<void()> writes) {
  Writer& writer = writer_of(dataset);
  writer.store_all();  // A chunk that was dirty before could not be brought back.
  writer.undoably(writes);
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
  const auto most =
      static_cast<Index>(std::clamp<std::uint64_t>(options.memory_nbytes / size, 1, count));
  Index first = 0;
  WorkOptions for_part = options;
  if (options.progress) {
    for_part.progress = [&](std::uint64_t done, std::uint64_t /*total*/) {
      return options.progress(first * header.type->size + done, count * header.type->size);
    };
  }
  const auto write_parts = [&] {
    for (Space part(space.extent()); first < count; first += part.selected_count()) {
      part.select(
          selection_part(space.selection(), space.shape(), header.chunk_shape, first, most));
      download(on_device.subspan(first * size), on_host.reset(part.selected_count() * size),
               stream);
      write(dataset, {source.memory_type, nullptr, on_host.bytes()}, &part, for_part);
    }
  };
  most == count ? write_parts() : write_as_one(dataset, write_parts);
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
  Writer& writer = writer_of(dataset);
  writer.store_dirty(writer.state(dataset), 0);
  const auto put = [&](Editor& editor) {
    const bool may_keep_mask = !header.pipeline.empty() &&
                               editor.stored_chunk_nbytes(dataset.address, first) == stored.size();
    write_over(editor, dataset.address, first, stored, skipped_filters, may_keep_mask);
  };
  writer.is_own(dataset.address) ? writer.edit(put) : writer.edit_undoably(put);
  writer.note_change();
}

}  // namespace slab
