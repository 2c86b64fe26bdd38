#include "capi/arrow_export.hpp"
#include "capi/boundary.hpp"
#include "capi/handles.hpp"
#include "capi/read_settings.hpp"

using namespace slab;

h5slab_status h5slab_dataset_read_values(const h5slab_dataset* dataset,
                                         const h5slab_type* memory_type,
                                         const h5slab_space* file_space,
                                         const h5slab_read_options* options,
                                         h5slab_values** values) {
  return open_handle(values, [&] {
    const h5slab_dataset& handle = *required(dataset, "the dataset");
    std::optional<Space> whole;
    return std::make_shared<Column>(read_values(handle.dataset, handle.type_or_native(memory_type),
                                                handle.space_or_whole(file_space, whole),
                                                ReadSettings(options, nullptr).read));
  });
}

h5slab_status h5slab_values_get_info(const h5slab_values* values, h5slab_values_info* info) {
  return guarded([&] {
    const Column& column = *required(values, "the values")->column;
    h5slab_values_info result{};
    result.count = column.count;
    result.type = &values->type;
    result.data = column.data.data();
    result.data_nbytes = column.data.size();
    result.offsets = column.offset_span().data();
    result.validity = column.validity.data();
    result.null_count = column.null_count;
    result.child_count = column.children.size();
    export_struct(result, info, "the values info");
  });
}

h5slab_status h5slab_values_copy(const h5slab_values* values, h5slab_values** copy) {
  return open_handle(copy, [&] { return required(values, "the values")->column; });
}

h5slab_status h5slab_values_child(const h5slab_values* values, size_t i, h5slab_values** child) {
  return open_handle(child, [&] {
    const auto& column = required(values, "the values")->column;
    return std::shared_ptr<const Column>(column, &item_at(column->children, i, "children"));
  });
}

h5slab_status h5slab_values_export_arrow(const h5slab_values* values, ArrowSchema* schema,
                                         ArrowArray* array) {
  return guarded([&] {
    export_arrow(required(values, "the values")->column, *required(schema, "the schema"),
                 *required(array, "the array"));
  });
}

h5slab_status h5slab_values_close(h5slab_values* values) {
  return close_handle(values);
}
