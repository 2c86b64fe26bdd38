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

ExternalSegment to_segment(const h5slab_external_info& given) {
  if (*required(given.name, "the name") == '\0') fail(Cause::bad_argument, "the name is empty");
  if (!std::in_range<std::int64_t>(given.offset)) {
    fail(Cause::bad_argument, "no file has the offset {}", given.offset);
  }
  return {given.name, given.offset, given.nbytes};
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

void set_external_files(const h5slab_dataset_options& options, DatasetSpec& spec) {
  for_each_struct(options.externals, options.external_count, "external file",
                  [&](const h5slab_external_info& given) {
                    spec.external_segments.push_back(to_segment(given));
                  });
  const bool is_contiguous =
      spec.layout.value_or(LayoutClass::contiguous) == LayoutClass::contiguous &&
      spec.chunk_shape.empty() && spec.filters.empty();
  if (options.external_count > 0 && !is_contiguous) {
    fail(Cause::bad_argument, "a dataset in external files is contiguous, and has no filters");
  }
}

}  // namespace slab
