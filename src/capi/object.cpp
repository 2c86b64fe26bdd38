#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"
#include "format/dataset/datatype_message.hpp"
#include "ops/attributes.hpp"
#include "ops/listing.hpp"
#include "ops/paths.hpp"
#include "ops/turns.hpp"

using namespace slab;

namespace {

// Passes the object's header to `action`, after checking its kind if one is given.
template <class Action>
auto with_header(const h5slab_object* handle, std::optional<ObjectKind> kind,
                 const Action& action) {
  const auto state = required(handle, "the object")->now();
  const Object& object = state->value;
  return inspecting(object, [&] { return action(kind ? object.header(*kind) : object.header()); });
}

// Calls one of the members of Object that need only a FileAccess to inquire.
template <class Member, class... Arguments>
auto ask(const h5slab_object* handle, Member member, const Arguments&... arguments) {
  const auto state = required(handle, "the object")->now();
  const Object& object = state->value;
  return inquiring(object, [&] { return (object.*member)(arguments...); });
}

ListOrder to_list_order(const h5slab_order& order) {
  return checked_enum(order, ListOrder::by_creation, "order");
}

}  // namespace

h5slab_status h5slab_object_open(const h5slab_file* file, const char* path,
                                 h5slab_object** object) {
  return open_handle(object, [&] {
    return required(file, "the file")->derive([&](const std::shared_ptr<const File>& opened) {
      const FileAccess access(*opened, Purpose::inquire);
      return Object::root(opened).open(required(path, "the path"));
    });
  });
}

h5slab_status h5slab_object_open_at(const h5slab_object* group, const char* path,
                                    h5slab_object** object) {
  return open_handle(object, [&] {
    const auto from = required(group, "the group")->now();
    const FileAccess access(from->value, Purpose::inquire);
    return Derived{from->value.open(required(path, "the path")), from->lineage};
  });
}

h5slab_status h5slab_object_get_info(const h5slab_object* object, h5slab_object_info* info) {
  return guarded([&] {
    const auto state = required(object, "the object")->now();
    const Object& own = state->value;
    inquiring(own, [&] {
      const ObjectSummary summary = own.summary();
      const FileId id = own.file->container().source().id();
      const std::string& comment = state->comment.get([&] { return summary.comment; });
      const auto& [path, file_path] =
          object->paths.get([&] { return std::pair(own.path, own.file->path()); });
      export_struct<h5slab_object_info>({0,
                                         static_cast<h5slab_object_kind>(summary.kind),
                                         summary.link_count,
                                         {id.device, id.inode},
                                         own.address,
                                         path.c_str(),
                                         file_path.c_str(),
                                         comment.c_str(),
                                         summary.modification_time,
                                         summary.tracks_link_order,
                                         summary.tracks_attribute_order},
                                        info, "the object info");
    });
  });
}

h5slab_status h5slab_object_type(const h5slab_object* object, h5slab_type** type) {
  return open_handle(type, [&] {
    const Object own = object_of(object);
    return inspecting(own, [&] {
      const ObjectHeader header = own.header(ObjectKind::datatype);
      return h5slab_type{
          parse_datatype(header.require(MessageType::datatype), header.file().limits().nesting),
          header.address(),
          {{own.file, own.opened_at}}};
    });
  });
}

h5slab_status h5slab_object_list_links(const h5slab_object* group, h5slab_order order,
                                       h5slab_list** list) {
  return open_handle(list, [&] {
    const ListOrder wanted = to_list_order(order);
    return with_header(group, ObjectKind::group,
                       [&](const ObjectHeader& header) { return list_links(header, wanted); });
  });
}

h5slab_status h5slab_object_list_attributes(const h5slab_object* object, h5slab_order order,
                                            h5slab_list** list) {
  return open_handle(list, [&] {
    h5slab_list result{.entries = {}, .holds_links = false};
    const ListOrder wanted = to_list_order(order);
    const auto read = [&](const ObjectHeader& header) { return list_attributes(header, wanted); };
    for (AttributeName& attribute : with_header(object, std::nullopt, read)) {
      result.entries.push_back(
          {.name = std::move(attribute.name), .creation_order = attribute.creation_order});
    }
    return result;
  });
}

h5slab_status h5slab_object_find_link(const h5slab_object* group, const char* name,
                                      h5slab_list** list) {
  return open_handle(list, [&] {
    const std::optional<Link> link = ask(group, &Object::link_named, required(name, "the name"));
    return link ? std::vector{*link} : std::vector<Link>();
  });
}

h5slab_status h5slab_object_count_links(const h5slab_object* group, uint64_t* count) {
  return guarded([&] {
    required(count, "the place for the count");
    *count = ask(group, &Object::count_links);
  });
}

h5slab_status h5slab_object_count_attributes(const h5slab_object* object, uint64_t* count) {
  return guarded([&] {
    required(count, "the place for the count");
    *count = ask(object, &Object::count_attributes);
  });
}

h5slab_status h5slab_object_has_attribute(const h5slab_object* object, const char* name,
                                          int* is_there) {
  return guarded([&] {
    required(is_there, "the place for the answer");
    *is_there = has_attribute(object_of(object), required(name, "the name")) ? 1 : 0;
  });
}

h5slab_status h5slab_object_find_path(const h5slab_object* object, h5slab_list** list) {
  return open_handle(list, [&] {
    const Object target = object_of(object);
    const std::optional<std::string> path = find_path_of(target);
    return path ? std::vector{Link{.name = *path, .address = target.address}} : std::vector<Link>();
  });
}

h5slab_status h5slab_object_close(h5slab_object* object) {
  return close_handle(object);
}

size_t h5slab_list_count(const h5slab_list* list) {
  return list != nullptr ? list->entries.size() : 0;
}

h5slab_status h5slab_list_get(const h5slab_list* list, size_t i, h5slab_entry* entry) {
  return guarded([&] {
    h5slab_entry result = to_entry(item_at(required(list, "the list")->entries, i, "entries"));
    if (!list->holds_links) result.link_kind = {};
    export_struct(result, entry, "the entry");
  });
}

h5slab_status h5slab_list_close(h5slab_list* list) {
  return close_handle(list);
}
