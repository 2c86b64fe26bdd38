#include "capi/common/storage.hpp"

#include "capi/common/boundary.hpp"

namespace slab {
namespace {

Filter to_filter(const h5slab_filter& given) {
  if (given.id < 1 || given.id > 0xFFFF) {
    fail(Cause::bad_argument, "there is no filter {}", given.id);
  }
  const auto parameters = items(given.parameters, given.parameter_count, "a filter's parameters");
  return {static_cast<std::uint16_t>(given.id), false, {}, {parameters.begin(), parameters.end()}};
}

}  // namespace

void set_storage(const h5slab_dataset_options& options, DatasetSpec& spec) {
  if (number_of(options.layout) != 0) {
    spec.layout = checked_enum(options.layout, LayoutClass::chunked,
                               "layout that can be created with the number");
  }
  if (options.chunk_shape != nullptr) {
    spec.chunk_shape = checked_shape({options.chunk_shape, spec.extent.shape.size()});
  }
  for (const h5slab_filter& filter : items(options.filters, options.filter_count, "the filters")) {
    spec.filters.push_back(to_filter(filter));
  }
}

}  // namespace slab
