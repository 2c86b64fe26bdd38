#include "write/structure.hpp"

#include "capi/common/changing.hpp"
#include "capi/common/opened_dataset.hpp"
#include "capi/common/storage.hpp"
#include "write/attribute_edits.hpp"
#include "write/mapping_rules.hpp"
#include "write/scatter.hpp"
#include "write/session/unlinked.hpp"
#include "write/session/writer.hpp"
#include "write/spec_like.hpp"

using namespace slab;

namespace {

// Passes the group and the path to `action`.
template <class Action>
h5slab_status at_path(const h5slab_object* group, const char* path, const Action& action) {
  return guarded([&] {
    const Object from = object_of(group, "the group");
    const std::string_view where = required(path, "the path");
    const FileAccess access(from, Purpose::write);
    in_context([&] { return "file " + quote(from.file->path()) + ", path " + quote(where); },
               [&] { action(from, where); });
  });
}

// For something new in the file of `place`.
StoredType to_stored_type(const h5slab_type& handle, const Object& place) {
  if (!handle.origin) return {type_to_store(handle.type)};
  const std::shared_ptr<const File> home = handle.origin->file.lock();
  if (handle.committed_address == kNoAddress || home == nullptr ||
      home->writer() != place.file->writer()) {
    return {handle.type};
  }
  in_context([] { return std::string("the committed type"); },
             [&] {
               writer_of(*home).objects().require_alive(
                   {home, handle.committed_address, {}, handle.origin->opened_at});
             });
  return {handle.type, handle.committed_address};
}

void set_fill_value(const h5slab_dataset_options& options, DatasetSpec& spec) {
  const Bytes fill = items(static_cast<const Byte*>(options.fill_value), options.fill_value_nbytes,
                           "the fill value");
  if (fill.empty() && options.fill_value != nullptr) {
    fail(Cause::bad_argument, "there is a fill value, and fill_value_nbytes is 0");
  }
  if (fill.empty()) return;
  const Datatype& type = *spec.stored.type;
  if (type.has_variable_part()) {
    fail(Cause::unsupported, "variable-length data takes its fill value from fill_values");
  }
  if (std::ssize(fill) != type.size) {
    fail(Cause::bad_argument, "expected a fill value of {} bytes, found {}", type.size,
         fill.size());
  }
  spec.fill.bytes.assign(fill.begin(), fill.end());
}

// The spec's fill value points into the result.
Rows set_fill_values(const Column& values, DatasetSpec& spec) {
  const TypePtr& type = spec.stored.type;
  if (!type->has_variable_part() || type->has_references()) {
    fail(Cause::bad_argument, "fill_values is for a type with a variable part and no reference");
  }
  Rows rows(values, type);
  const Elements fill = rows.elements();
  if (fill.count != 1 || fill.type != *type_of_whole_rows(type)) {
    fail(Cause::bad_argument, "expected one fill value of {}, found {} of {}", to_text(*type),
         fill.count, to_text(*values.type));
  }
  spec.fill.bytes.assign(fill.data, fill.data + fill.type.size);
  return rows;
}

Tracking tracking_of(const h5slab_group_options* options) {
  const h5slab_group_options settings = import_struct(options, "the group options");
  require_zero(settings.reserved);
  require_zero(settings.reserved_2);
  return {.order = settings.track_order != 0, .times = settings.track_times != 0};
}

void finish_dataset(const Object& from, std::string_view path, DatasetSpec spec,
                    const h5slab_dataset_options& options, h5slab_dataset** created) {
  spec.tracking = {.order = spec.tracking.order || options.track_order != 0,
                   .times = options.track_times != 0};
  if (number_of(options.fill_time) != 0) {
    spec.fill.time = checked_enum(options.fill_time, FillTime::never, "fill time");
  }
  set_fill_value(options, spec);
  std::optional<Rows> fill_rows;
  if (options.fill_values != nullptr) {
    fill_rows.emplace(set_fill_values(options.fill_values->in_host_memory(), spec));
  }
  Object object = create_dataset(from, path, std::move(spec));
  if (created != nullptr) *created = new h5slab_dataset{Dataset::for_handle(std::move(object))};
}

StoredSelection to_stored_selection(const h5slab_selection& given) {
  const auto kind = checked_enum(given.kind, StoredSelection::Kind::regular, "kind of selection");
  const bool has_axes = kind != StoredSelection::Kind::none && kind != StoredSelection::Kind::all;
  if (!has_axes) return {kind, 0, {}};
  return {kind, checked_rank(given.rank),
          items(given.numbers, given.number_count, "the selection's numbers")};
}

// `make_rows` gets the type to store, and the number of elements.
template <class MakeRows>
void put_attribute(const h5slab_object* handle, const char* name, const h5slab_type& type,
                   const h5slab_space* space, const MakeRows& make_rows) {
  const Object object = object_of(handle);
  const std::string text = required(name, "the name");
  changing(object, [&] {
    in_context([&] { return "attribute " + quote(text); },
               [&] {
                 const Extent extent = space != nullptr ? space->space.extent() : Extent();
                 const StoredType stored = to_stored_type(type, object);
                 write_attribute(object, text, stored, extent,
                                 make_rows(stored.type, extent.size()));
               });
  });
}

}  // namespace

h5slab_status h5slab_group_create(const h5slab_object* group, const char* path,
                                  const h5slab_group_options* options, h5slab_object** created) {
  if (created != nullptr) *created = nullptr;
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    Object object = create_group(from, where, tracking_of(options));
    if (created != nullptr) *created = new h5slab_object{std::move(object)};
  });
}

h5slab_status h5slab_group_create_anonymous(const h5slab_object* place,
                                            const h5slab_group_options* options,
                                            h5slab_object** created) {
  if (created != nullptr) *created = nullptr;
  return guarded([&] {
    required(created, "the result");
    const Object anywhere = object_of(place, "the place");
    changing(anywhere, [&] {
      AnonymousGroup made = create_anonymous_group(anywhere, tracking_of(options));
      *created = new h5slab_object{std::move(made.group)};
      (*created)->keeper.get([&] { return made.keeper; });
    });
  });
}

h5slab_status h5slab_dataset_create(const h5slab_object* group, const char* path,
                                    const h5slab_type* type, const h5slab_space* space,
                                    const h5slab_dataset_options* options,
                                    h5slab_dataset** created) {
  if (created != nullptr) *created = nullptr;
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    const h5slab_dataset_options settings = import_struct(options, "the dataset options");
    DatasetSpec spec{to_stored_type(*required(type, "the type"), from),
                     required(space, "the space")->space.extent()};
    set_storage(settings, spec);
    set_external_files(settings, spec);
    finish_dataset(from, where, std::move(spec), settings, created);
  });
}

h5slab_status h5slab_dataset_create_like(const h5slab_object* group, const char* path,
                                         const h5slab_dataset* model, const h5slab_type* type,
                                         const h5slab_dataset_options* options,
                                         h5slab_dataset** created) {
  if (created != nullptr) *created = nullptr;
  h5slab_dataset_options settings{};
  std::optional<Rows> fill_rows;
  DatasetSpec spec;
  h5slab_type own_type;
  // The model's file may have a writer too, and two turns at once could deadlock.
  const h5slab_status status = guarded([&] {
    settings = import_struct(options, "the dataset options");
    const OpenedDataset now(model);
    in_context([&] { return now->name_in_messages(); },
               [&] { spec = spec_like(*now, number_of(settings.layout) == 0, fill_rows); });
    own_type = stored_type_of(*now);
    if (type != nullptr && *type->type != *own_type.type) {
      fail(Cause::bad_argument, "expected the model's type, {}, found {}", to_text(*own_type.type),
           to_text(*type->type));
    }
  });
  if (status != H5SLAB_OK) return status;
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    spec.stored = to_stored_type(type != nullptr && type->origin ? *type : own_type, from);
    if (number_of(settings.layout) != 0) {
      set_storage(settings, spec);
      set_external_files(settings, spec);
    }
    finish_dataset(from, where, std::move(spec), settings, created);
  });
}

h5slab_status h5slab_dataset_create_virtual(const h5slab_object* group, const char* path,
                                            const h5slab_type* type, const h5slab_space* space,
                                            const h5slab_mapping_info* mappings,
                                            size_t mapping_count,
                                            const h5slab_dataset_options* options,
                                            h5slab_dataset** created) {
  if (created != nullptr) *created = nullptr;
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    const h5slab_dataset_options settings = import_struct(options, "the dataset options");
    const int layout = number_of(settings.layout);
    if ((layout != 0 && layout != H5SLAB_LAYOUT_VIRTUAL) || settings.chunk_shape != nullptr ||
        settings.filter_count > 0 || settings.external_count > 0) {
      fail(Cause::bad_argument,
           "a virtual dataset has no other layout, no chunks, no filters and no external files");
    }
    DatasetSpec spec{to_stored_type(*required(type, "the type"), from),
                     required(space, "the space")->space.extent(), LayoutClass::virtual_dataset};
    for_each_struct(mappings, mapping_count, "mapping", [&](const h5slab_mapping_info& given) {
      spec.mappings.push_back(
          {{required(given.file, "the file's name"), required(given.dataset, "the dataset's name")},
           to_stored_selection(given.in_source),
           to_stored_selection(given.in_virtual)});
      require_valid_mapping(spec.mappings.back(), spec.extent);
    });
    finish_dataset(from, where, std::move(spec), settings, created);
  });
}

h5slab_status h5slab_type_commit(const h5slab_object* group, const char* path,
                                 const h5slab_type* type, int track_order,
                                 h5slab_object** created) {
  if (created != nullptr) *created = nullptr;
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    Object object = commit_type(
        from, where, *to_stored_type(*required(type, "the type"), from).type, track_order != 0);
    if (created != nullptr) *created = new h5slab_object{std::move(object)};
  });
}

h5slab_status h5slab_object_set_comment(const h5slab_object* object, const char* comment) {
  return guarded([&] {
    const Object owner = object_of(object);
    changing(owner, [&] { set_comment(owner, required(comment, "the comment")); });
  });
}

h5slab_status h5slab_reference_create(const h5slab_object* target, const h5slab_type* type,
                                      const h5slab_selection* region, const char* attribute,
                                      void* element, size_t element_nbytes) {
  return guarded([&] {
    const Object object = object_of(target, "the target");
    changing(object, [&] {
      Reference reference{object.address};
      if (attribute != nullptr) reference.attribute = attribute;
      if (region != nullptr) reference.region = to_stored_selection(*region);
      make_reference(object, *required(type, "the type")->type, reference,
                     {static_cast<Byte*>(required(element, "the element")), element_nbytes});
    });
  });
}

h5slab_status h5slab_link_create_hard(const h5slab_object* group, const char* path,
                                      const h5slab_object* target) {
  return at_path(group, path, [&](const Object& from, std::string_view where) {
    const Object object = object_of(target, "the target");
    if (object.file->writer() != from.file->writer()) {
      fail(Cause::bad_argument, "a hard link cannot lead to another file");
    }
    in_context([] { return std::string("the target"); },
               [&] { writer_of(from).objects().require_alive(object); });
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

h5slab_status h5slab_object_keep(const h5slab_object* object) {
  return guarded([&] {
    const Object kept = object_of(object);
    in_context([&] { return kept.name_in_messages(); },
               [&] { object->keeper.get([&] { return keep_object(kept); }); });
  });
}

h5slab_status h5slab_attribute_write(const h5slab_object* object, const char* name,
                                     const h5slab_type* type, const h5slab_space* space,
                                     const h5slab_type* memory_type, const void* buffer,
                                     size_t buffer_nbytes) {
  return guarded([&] {
    const TypePtr& given = required(memory_type, "the memory type")->type;
    put_attribute(object, name, type != nullptr ? *type : *memory_type, space,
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
    put_attribute(object, name, type != nullptr ? *type : values->type, space,
                  [&](const TypePtr& stored, Index /*count*/) { return Rows(column, stored); });
  });
}

h5slab_status h5slab_attribute_delete(const h5slab_object* object, const char* name) {
  return guarded([&] {
    const Object owner = object_of(object);
    changing(owner, [&] { delete_attribute(owner, required(name, "the name")); });
  });
}
