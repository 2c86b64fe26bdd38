#include "write/heap_writer.hpp"

#include <algorithm>
#include <numeric>

#include "codec/known_filters.hpp"
#include "select/selection_part.hpp"
#include "write/heap_collections.hpp"
#include "write/piece_writer.hpp"
#include "write/session/writer.hpp"
#include "write/writable.hpp"

namespace slab {
namespace {

constexpr Index kFewElements = 4096;

bool is_hyperslab(const Selection& selection) {
  const auto* product = std::get_if<Product>(&selection);
  return product != nullptr && std::ranges::all_of(product->axes, [](const AxisSelection& axis) {
           return std::holds_alternative<Slice>(axis) && !std::get<Slice>(axis).reversed;
         });
}

// Returns the points in ascending order, with only the last of those that repeat: libhdf5 would
// free such an element's old value twice. `kept` gets their elements. The offsets count in the
// dataset's `shape`, which need not be the space's.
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

// Call this before the write. `last` is its last element in row-major order.
void note_written_up_to(DatasetState& dataset, Coordinates last) {
  const DatasetHeader& header = *dataset.header;
  dataset.rows_with_values = std::max(dataset.rows_with_values, last.empty() ? 1 : last[0] + 1);
  Shape chunk(last.size(), kMaxElements);
  if (!last.empty()) chunk[0] = last[0] / header.chunk_shape[0];
  dataset.note_stored(chunk);
}

// libhdf5 may leave the parameters of other filters incomplete for strings and lists.
bool needs_no_parameters(const Filter& filter) {
  constexpr std::array kIds{kDeflateId, kShuffleId, kZstdId, kLz4Id};
  return std::ranges::count(kIds, filter.id) > 0;
}

bool can_store_descriptors(const DatasetHeader& header) {
  return header.fill.bytes.empty() && header.type->size == kVariableNbytes &&
         (header.layout.layout_class == LayoutClass::contiguous || is_encoded_by_us(header)) &&
         std::ranges::all_of(header.pipeline.filters(), needs_no_parameters);
}

}  // namespace

bool try_writing_in_bulk(const Object& dataset, const Space& file_space, const Column& values,
                         const WorkOptions& options) {
  constexpr Index kLeastCount = 512;
  Writer& writer = writer_of(dataset);
  DatasetState& state = writer.state(dataset);
  const DatasetHeader& header = *state.header;
  const Selection& selection = file_space.selection();
  if (values.count < kLeastCount || !state.began_empty || !is_hyperslab(selection) ||
      selected_element(selection, file_space.shape(), 0)[0] < state.rows_with_values ||
      !can_store_descriptors(header) || !HeapCollections::can_hold(values, *header.type)) {
    return false;
  }
  bool can_allocate = false;
  writer.session().ask([&](Editor& editor) { can_allocate = editor.can_allocate(); });
  if (!can_allocate) return false;

  const HeapCollections collections(values, *header.type);
  const Shape last = selected_element(selection, file_space.shape(), values.count - 1);
  state.rows_with_values = last[0] + 1;
  writer.undoably([&] {
    std::uint64_t offset = 0;
    writer.session().edit([&](Editor& editor) {
      editor.drop_cached_chunks(dataset.address);
      offset = editor.allocate(collections.nbytes());
    });
    const Buffer descriptors = collections.lay_out(
        offset - state.superblock_offset, [&](std::uint64_t from_start, Bytes bytes) {
          writer.session().write_in_place(offset + from_start, bytes);
        });
    const Datatype opaque{.type_class = TypeClass::opaque, .size = kVariableNbytes};
    const Scatter scatter({opaque, nullptr, descriptors.bytes()}, opaque, selection, values.count);
    write_pieces(dataset, scatter, file_space, options);
  });
  return true;
}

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
  const Shape last_element = selected_element(selection, extent.shape, elements.count - 1);
  note_written_up_to(state, last_element);
  Product last;
  for (const Index at : last_element) last.axes.emplace_back(Slice::range(at, 1));
  const auto read_last = [address = dataset.address, extent, last,
                          type = with_pointers(state.header->type)](Editor& editor) {
    editor.can_read_elements(address, extent, last, *type);
  };
  const auto put = [&](Editor& editor) {
    writer.chunks().push_shape(editor, state);
    writer.session().continue_heap(editor, dataset.address, read_last);
    editor.write_elements(dataset.address, extent, selection, elements, true);
  };
  // A savepoint takes a flush, which would encode a chunk anew for each of many small writes.
  bool is_safe = elements.count <= kFewElements && !may_outgrow_its_index(*state.header);
  if (is_safe && !writer.objects().is_own(dataset.address)) {
    if (state.has_grown)
      writer.session().edit([&](Editor& editor) { writer.chunks().push_shape(editor, state); });
    writer.session().ask([&](Editor& editor) {
      is_safe = editor.can_read_elements(dataset.address, extent, selection, elements.type);
    });
  }
  is_safe ? writer.session().edit(put) : writer.edit_undoably(put);
  writer.note_change();
}

}  // namespace slab
