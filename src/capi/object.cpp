#include <tuple>

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"
#include "format/dataset/attribute.hpp"
#include "format/dataset/datatype_message.hpp"
#include "format/group/group.hpp"

using namespace slab;

namespace {

// Passes the object's header to `action`, after checking its kind if one is given.
template <class Action>
auto with_header(const h5slab_object* handle, std::optional<ObjectKind> kind,
                 const Action& action) {
  const Object& object = required(handle, "the object")->object;
  const FileAccess access(object);
  return in_context([&] { return object.name_in_messages(); },
                    [&] { return action(kind ? object.header(*kind) : object.header()); });
}

h5slab_list sorted(h5slab_list list, const h5slab_order& order) {
  const bool by_creation = checked_enum(order, H5SLAB_BY_CREATION, "order") == H5SLAB_BY_CREATION;
  // The address breaks ties: some writers give every entry the same number.
  const auto key = [by_creation](Link* link) {
    const auto number = by_creation ? link->creation_order : std::nullopt;
    return std::tuple(number, number ? std::string_view() : link->name, link);
  };
  std::vector<Link*> places;
  places.reserve(list.entries.size());
  for (Link& link : list.entries) places.push_back(&link);
  if (std::ranges::is_sorted(places, {}, key)) return list;
  std::ranges::sort(places, {}, key);
  h5slab_list result{.entries = {}, .holds_links = list.holds_links};
  for (Link* link : places) result.entries.push_back(std::move(*link));
  return result;
}

}  // namespace

h5slab_status h5slab_object_open(const h5slab_file* file, const char* path,
                                 h5slab_object** object) {
  return open_handle(object, [&] {
    const FileAccess access(*required(file, "the file")->file);
    return Object::root(file->file).open(required(path, "the path"));
  });
}

h5slab_status h5slab_object_open_at(const h5slab_object* group, const char* path,
                                    h5slab_object** object) {
  return open_handle(object, [&] {
    const FileAccess access(required(group, "the group")->object);
    return group->object.open(required(path, "the path"));
  });
}

h5slab_status h5slab_object_get_info(const h5slab_object* object, h5slab_object_info* info) {
  return guarded([&] {
    with_header(object, std::nullopt, [&](const ObjectHeader& header) {
      const FileId id = header.file().source().id();
      const std::string& comment = object->comment.get([&] {
        const std::optional<Block> text = header.find(MessageType::comment);
        return std::string(text ? Cursor(*text).padded_text(text->bytes.size()) : "");
      });
      export_struct<h5slab_object_info>({0,
                                         static_cast<h5slab_object_kind>(header.kind()),
                                         header.link_count(),
                                         {id.device, id.inode},
                                         header.address(),
                                         object->object.path.c_str(),
                                         object->object.file->path().c_str(),
                                         comment.c_str(),
                                         header.modification_time(),
                                         tracks_link_order(header),
                                         header.tracks_attribute_order()},
                                        info, "the object info");
    });
  });
}

h5slab_status h5slab_object_type(const h5slab_object* object, h5slab_type** type) {
  return open_handle(type, [&] {
    return with_header(object, ObjectKind::datatype, [&](const ObjectHeader& header) {
      return h5slab_type{
          parse_datatype(header.require(MessageType::datatype), header.file().limits().nesting),
          header.address(),
          {{object->object.file, object->object.opened_at}}};
    });
  });
}

h5slab_status h5slab_object_list_links(const h5slab_object* group, h5slab_order order,
                                       h5slab_list** list) {
  return open_handle(
      list, [&] { return sorted({with_header(group, ObjectKind::group, read_links)}, order); });
}

h5slab_status h5slab_object_list_attributes(const h5slab_object* object, h5slab_order order,
                                            h5slab_list** list) {
  return open_handle(list, [&] {
    h5slab_list result{.entries = {}, .holds_links = false};
    for (AttributeName& attribute : with_header(object, std::nullopt, read_attribute_names)) {
      result.entries.push_back(
          {.name = std::move(attribute.name), .creation_order = attribute.creation_order});
    }
    return sorted(std::move(result), order);
  });
}

h5slab_status h5slab_object_find_link(const h5slab_object* group, const char* name,
                                      h5slab_list** list) {
  return open_handle(list, [&] {
    const std::optional<Link> link = with_header(
        group, ObjectKind::group,
        [&](const ObjectHeader& header) { return find_link(header, required(name, "the name")); });
    return link ? std::vector{*link} : std::vector<Link>();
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
    const Link& link = item_at(required(list, "the list")->entries, i, "entries");
    h5slab_entry result{};
    result.name = link.name.c_str();
    result.creation_order = link.creation_order.value_or(-1);
    if (list->holds_links) result.link_kind = static_cast<h5slab_link_kind>(link.kind);
    if (link.address != kNoAddress) result.address = link.address;
    result.target_path = link.path.c_str();
    result.target_file = link.file.c_str();
    result.link_class = link.user_class;
    export_struct(result, entry, "the entry");
  });
}

h5slab_status h5slab_list_close(h5slab_list* list) {
  return close_handle(list);
}
