#include "engine/write/structure.hpp"

#include "capi/changing.hpp"
#include "engine/write/scatter.hpp"
#include "engine/write/writer.hpp"

using namespace slab;

namespace {

// Passes the group and the path to `action`.
template <class Action>
h5slab_status at_path(const h5slab_object* group, const char* path, const Action& action) {
  return guarded([&] {
    const Object& from = required(group, "the group")->object;
    const std::string_view where = required(path, "the path");
    const FileAccess access(from, FileAccess::Purpose::write);
    in_context([&] { return "file " + quote(from.file->path()) + ", path " + quote(where); },
               [&] { action(from, where); });
  });
}

Filter to_filter(const h5slab_filter& given) {
  if (given.id < 1 || given.id > 0xFFFF) {
    fail(Cause::bad_argument, "there is no filter {}", given.id);
  }
  const auto parameters = items(given.parameters, given.parameter_count, "a filter's parameters");
  return {static_cast<std::uint16_t>(given.id), false, {}, {parameters.begin(), parameters.end()}};
}

DatasetSpec to_spec(const TypePtr& type, const Extent& extent,
                    const h5slab_dataset_options* given) {
  const h5slab_dataset_options options = import_struct(given, "the dataset options");
  DatasetSpec spec{.type = type, .extent = extent, .tracks_order = options.track_order != 0};
  if (number_of(options.layout) != 0) {
    spec.layout = checked_enum(options.layout, LayoutClass::chunked,
                               "layout that can be created with the number");
  }
  if (options.chunk_shape != nullptr) {
    spec.chunk_shape = checked_shape({options.chunk_shape, extent.shape.size()});
  }
  for (const h5slab_filter& filter : items(options.filters, options.filter_count, "the filters")) {
    spec.filters.push_back(to_filter(filter));
  }
  const Bytes fill = items(static_cast<const Byte*>(options.fill_value), options.fill_value_nbytes,
                           "the fill value");
  if (fill.empty() && options.fill_value != nullptr) {
    fail(Cause::bad_argument, "there is a fill value, and fill_value_nbytes is 0");
  }
  spec.fill.assign(fill.begin(), fill.end());
  return spec;
}

// `make_rows` gets the type to store, and the number of elements.
template <class MakeRows>
void put_attribute(const h5slab_object* handle, const char* name, const TypePtr& type,
                   const h5slab_space* space, const MakeRows& make_rows) {
  const Object& object = required(handle, "the object")->object;
  const std::string text = required(name, "the name");
  changing(object, [&] {
    in_context([&] { return "attribute " + quote(text); },
               [&] {
                 const Extent extent = space != nullptr ? space->space.extent() : Extent();
                 const TypePtr stored = type_to_store(type);
                 write_attribute(object, text, stored, extent, make_rows(stored, extent.size()));
               });
  });
}

}  // namespace

h5slab_status h5slab_group_create(const h5slab_object* group, const char* path,
                                  const h5slab_group_options* options, h5slab_object** created) {
  if (created != nullptr) *created = nullptr;
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    const h5slab_group_options settings = import_struct(options, "the group options");
    require_zero(settings.reserved);
    Object object = create_group(from, where, settings.track_order != 0);
    if (created != nullptr) *created = new h5slab_object{std::move(object)};
  });
}

h5slab_status h5slab_dataset_create(const h5slab_object* group, const char* path,
                                    const h5slab_type* type, const h5slab_space* space,
                                    const h5slab_dataset_options* options,
                                    h5slab_dataset** created) {
  if (created != nullptr) *created = nullptr;
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    Object object = create_dataset(from, where,
                                   to_spec(required(type, "the type")->type,
                                           required(space, "the space")->space.extent(), options));
    if (created == nullptr) return;
    from.file->follow_writer();
    *created = new h5slab_dataset{Dataset(std::move(object))};
  });
}

h5slab_status h5slab_link_create_hard(const h5slab_object* group, const char* path,
                                      const h5slab_object* target) {
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    const Object& object = required(target, "the target")->object;
    if (object.file->writer() != from.file->writer()) {
      fail(Cause::bad_argument, "a hard link cannot lead to another file");
    }
    in_context([] { return std::string("the target"); },
               [&] { from.file->writer()->require_alive(object); });
    create_link(from, where, {.name = {}, .address = object.address});
  });
}

h5slab_status h5slab_link_create_soft(const h5slab_object* group, const char* path,
                                      const char* target_path) {
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    create_link(
        from, where,
        {.name = {}, .kind = LinkKind::soft, .path = required(target_path, "the target path")});
  });
}

h5slab_status h5slab_link_create_external(const h5slab_object* group, const char* path,
                                          const char* target_file, const char* target_path) {
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    create_link(from, where,
                {.name = {},
                 .kind = LinkKind::external,
                 .path = required(target_path, "the target path"),
                 .file = required(target_file, "the target file")});
  });
}

h5slab_status h5slab_link_move(const h5slab_object* group, const char* path, const char* new_path) {
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    move_link(from, where, required(new_path, "the new path"));
  });
}

h5slab_status h5slab_link_delete(const h5slab_object* group, const char* path) {
  return at_path(group, path, delete_link);
}

h5slab_status h5slab_attribute_write(const h5slab_object* object, const char* name,
                                     const h5slab_type* type, const h5slab_space* space,
                                     const h5slab_type* memory_type, const void* buffer,
                                     size_t buffer_nbytes) {
  return guarded([&] {
    const TypePtr& given = required(memory_type, "the memory type")->type;
    put_attribute(object, name, type != nullptr ? type->type : given, space,
                  [&](const TypePtr& stored, Index count) {
                    const WriteSource source{of_fixed_size(given), nullptr,
                                             source_bytes(buffer, buffer_nbytes)};
                    check_source(source, count);
                    return Rows({*given, source.buffer.data(), count}, stored);
                  });
  });
}

h5slab_status h5slab_attribute_write_values(const h5slab_object* object, const char* name,
                                            const h5slab_type* type, const h5slab_space* space,
                                            const h5slab_values* values) {
  return guarded([&] {
    const Column& column = required(values, "the values")->in_host_memory();
    put_attribute(object, name, type != nullptr ? type->type : column.type, space,
                  [&](const TypePtr& stored, Index /*count*/) { return Rows(column, stored); });
  });
}

h5slab_status h5slab_attribute_delete(const h5slab_object* object, const char* name) {
  return guarded([&] {
    const Object& owner = required(object, "the object")->object;
    changing(owner, [&] { delete_attribute(owner, required(name, "the name")); });
  });
}
