#include "capi/common/arrow_export.hpp"
#include "capi/common/opened_dataset.hpp"
#include "capi/common/read_settings.hpp"
#include "device/gpus.hpp"
#include "values/device_values.hpp"

using namespace slab;

h5slab_status h5slab_values_create(const h5slab_values_info* info,
                                   const h5slab_values* const* children, h5slab_values** values) {
  return open_handle(values, [&] {
    const h5slab_values_info given =
        import_struct(required(info, "the values info"), "the values info");
    if (std::cmp_greater_equal(given.count, kMaxElements / 8)) {
      fail(Cause::limit, "{} values are too many", given.count);
    }
    if (number_of(given.location) != H5SLAB_HOST) {
      fail(Cause::bad_argument, "the parts must be in host memory");
    }
    ColumnParts parts{required(given.type, "the type")->type, static_cast<Index>(given.count),
                      items(static_cast<const Byte*>(given.data), given.data_nbytes, "the data"),
                      given.offsets, given.validity};
    for (const h5slab_values* child : items(children, given.child_count, "the children")) {
      parts.children.push_back(&required(child, "a child")->in_host_memory());
    }
    return std::make_shared<Column>(make_column(parts));
  });
}

h5slab_status h5slab_values_from_strings(size_t count, const char* const* strings,
                                         h5slab_values** values) {
  return open_handle(values, [&] {
    std::vector<Byte> text;
    std::vector<Index> offsets{0};
    std::vector<Byte> validity(count / 8 + 1);
    for (std::size_t i = 0; const char* string : items(strings, count, "the strings")) {
      if (string != nullptr) {
        text.insert(text.end(), string, string + std::strlen(string));
        validity[i / 8] |= static_cast<Byte>(1U << (i % 8));
      }
      offsets.push_back(std::ssize(text));
      ++i;
    }
    const auto type = std::make_shared<Datatype>(Datatype{
        .type_class = TypeClass::variable_string, .size = kVariableNbytes, .is_utf8 = true});
    return std::make_shared<Column>(
        make_column({type, static_cast<Index>(count), text, offsets.data(), validity.data()}));
  });
}

h5slab_status h5slab_dataset_read_values(const h5slab_dataset* dataset,
                                         const h5slab_type* memory_type,
                                         const h5slab_space* file_space,
                                         const h5slab_read_options* options,
                                         h5slab_values** values) {
  return open_handle(values, [&] {
    const OpenedDataset now(dataset);
    std::optional<Space> whole;
    return std::make_shared<Column>(read_values(*now, now.type_or_native(memory_type),
                                                now.space_or_whole(file_space, whole),
                                                ReadSettings(options, nullptr).read));
  });
}

h5slab_status h5slab_dataset_read_values_device(const h5slab_dataset* dataset,
                                                const h5slab_type* memory_type,
                                                const h5slab_space* file_space, int device,
                                                const h5slab_read_options* options,
                                                h5slab_values** values) {
  return open_handle(values, [&] {
    const OpenedDataset now(dataset);
    const ReadSettings settings(options, nullptr);
    std::optional<Space> whole;
    return std::make_shared<Column>(
        read_values(*now, now.type_or_native(memory_type), now.space_or_whole(file_space, whole),
                    settings.read, DeviceTarget{device, settings.device}));
  });
}

h5slab_status h5slab_values_copy_to_device(const h5slab_values* values, int device,
                                           h5slab_values** copy) {
  return open_handle(copy, [&] {
    check_device_number(device);
    auto column = std::make_shared<Column>(required(values, "the values")->in_host_memory().copy());
    move_to_device(*column, {device, {}}, 0);
    return column;
  });
}

h5slab_status h5slab_values_get_info(const h5slab_values* values, h5slab_values_info* info) {
  return guarded([&] {
    const Column& column = *required(values, "the values")->column;
    h5slab_values_info result{};
    result.count = column.count;
    result.type = &values->type;
    const ColumnBuffers buffers = column.buffers();
    result.data = buffers.data.data();
    result.data_nbytes = buffers.data.size();
    result.offsets = reinterpret_cast<const int64_t*>(buffers.offsets.data());
    result.validity = buffers.validity.data();
    result.null_count = column.null_count;
    result.child_count = column.children.size();
    result.location = column.on_device ? H5SLAB_DEVICE : H5SLAB_HOST;
    result.device = column.on_device ? column.on_device->device : -1;
    export_struct(result, info, "the values info");
  });
}

h5slab_status h5slab_values_share(const h5slab_values* values, h5slab_values** shared) {
  return open_handle(shared, [&] { return required(values, "the values")->column; });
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
    std::ignore = required(values, "the values")->in_host_memory();
    export_arrow(values->column, *required(schema, "the schema"), *required(array, "the array"));
  });
}

h5slab_status h5slab_values_export_arrow_device(const h5slab_values* values, ArrowSchema* schema,
                                                ArrowDeviceArray* array) {
  return guarded([&] {
    export_arrow(required(values, "the values")->column, *required(schema, "the schema"),
                 *required(array, "the array"));
  });
}

h5slab_status h5slab_values_close(h5slab_values* values) {
  return close_handle(values);
}
