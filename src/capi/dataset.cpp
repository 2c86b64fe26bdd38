#include "capi/boundary.hpp"
#include "capi/handles.hpp"

using namespace slab;

namespace {

const DatasetHeader& header_of(const h5slab_dataset* dataset) {
  return required(dataset, "the dataset")->dataset.header();
}

}  // namespace

h5slab_status h5slab_dataset_open(const h5slab_file* file, const char* path,
                                  h5slab_dataset** dataset) {
  return open_handle(dataset, [&] {
    return Dataset(Object::root(required(file, "the file")->file).open(required(path, "the path")));
  });
}

h5slab_status h5slab_dataset_space(const h5slab_dataset* dataset, h5slab_space** space) {
  return open_handle(space, [&] { return Space(header_of(dataset).extent); });
}

h5slab_status h5slab_dataset_type(const h5slab_dataset* dataset, h5slab_type** type) {
  return open_handle(type, [&] { return header_of(dataset).type; });
}

h5slab_status h5slab_dataset_get_info(const h5slab_dataset* dataset, h5slab_dataset_info* info) {
  return guarded([&] {
    const DatasetHeader& header = header_of(dataset);
    h5slab_dataset_info result{};
    result.layout = static_cast<h5slab_layout>(header.layout.layout_class);
    result.filter_count = static_cast<int>(header.pipeline.filters().size());
    std::ranges::copy(header.layout.chunk_shape, result.chunk_shape);
    export_struct(result, info, "the dataset info");
  });
}

h5slab_status h5slab_dataset_close(h5slab_dataset* dataset) {
  return close_handle(dataset);
}
