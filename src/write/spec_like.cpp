#include "write/spec_like.hpp"

#include <algorithm>

#include "values/values.hpp"

namespace slab {

DatasetSpec spec_like(const Dataset& model, bool with_storage, std::optional<Rows>& fill_rows) {
  const DatasetHeader& header = model.header();
  DatasetSpec spec{.stored = {},
                   .extent = header.extent,
                   .fill = header.fill,
                   .tracking = {.order = model.object().header().tracks_attribute_order()}};
  if (header.type->has_references()) spec.fill.bytes.clear();
  if (!spec.fill.bytes.empty() && header.type->has_variable_part()) {
    const Elements fill =
        fill_rows
            .emplace(read_values(model.fill_value(), header.type, Space(Extent()), {}), header.type)
            .elements();
    spec.fill.bytes.assign(fill.data, fill.data + fill.type.size);
  }
  // Allocating early would write to external files, or run filters that we may lack.
  const auto is_foreign = [](const Filter& filter) { return filter.id >= kFirstPluginId; };
  if (!with_storage || !header.external_segments.empty() ||
      std::ranges::any_of(header.pipeline.filters(), is_foreign)) {
    spec.fill.allocation = AllocationTime::by_layout;
  }
  if (!with_storage) return spec;
  spec.layout = header.layout.layout_class;
  spec.chunk_shape = header.layout.chunk_shape;
  spec.filters.assign(header.pipeline.filters().begin(), header.pipeline.filters().end());
  spec.are_filters_copied = true;
  spec.external_segments = header.external_segments;
  spec.mappings = read_virtual_mappings(model.file().container(), header.layout);
  return spec;
}

}  // namespace slab
