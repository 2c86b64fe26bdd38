#include "write/heap_writer.hpp"

#include <algorithm>
#include <numeric>

#include "select/selection_part.hpp"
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

}  // namespace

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
