#include "write/structure.hpp"

#include <algorithm>
#include <set>

#include "format/group/group.hpp"
#include "write/rows.hpp"
#include "write/session/unlinked.hpp"
#include "write/session/writer.hpp"

namespace slab {
namespace {

// A Place is a name in a group of the file that is being written.
struct Place {
  Object group;
  std::string name;
  std::optional<Link> link;

  [[nodiscard]] Object object_at(Address address) const {
    return {group.file, address,
            group.path.empty() ? "" : (group.path == "/" ? "" : group.path) + "/" + name};
  }
};

// A link whose name is beyond any message goes into a heap, which is safe.
void require_fitting_link(std::size_t name_nbytes, std::size_t target_nbytes) {
  const bool goes_into_heap = name_nbytes > 64 * kKiB;
  require_fitting_message((goes_into_heap ? 0 : name_nbytes) + target_nbytes, "the link");
}

std::vector<std::string> names_in(std::string_view path) {
  std::vector<std::string> names;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    if (!name.empty() && name != ".") names.emplace_back(name);
    require_fitting_link(name.size(), 0);
  }
  return names;
}

// Follows the path as far as it exists. `rest` gets the names after the result's.
Place walk_to(const Object& from, std::string_view path, std::vector<std::string>& rest) {
  from.file->follow_writer();
  rest = names_in(path);
  if (rest.empty()) fail(Cause::bad_argument, "the path {} ends in no name", quote(path));
  for (Object group = path.starts_with('/') ? Object::root(from.file) : from;;) {
    Place place{group, rest.front(), find_link(group.header(ObjectKind::group), rest.front())};
    rest.erase(rest.begin());
    if (!place.link || rest.empty()) return place;
    group = group.open(place.name);
    if (group.file != from.file) {
      fail(Cause::bad_argument, "{} is in another file; open that for writing", quote(group.path));
    }
  }
}

Place existing_place(const Object& from, std::string_view path) {
  std::vector<std::string> rest;
  Place place = walk_to(from, path, rest);
  if (!place.link) {
    fail(Cause::not_found, "the group {} has nothing named {}", quote(place.group.path),
         quote(place.name));
  }
  return place;
}

Place free_place(const Object& from, std::string_view path, std::vector<std::string>& rest) {
  Place place = walk_to(from, path, rest);
  if (place.link) {
    fail(Cause::exists, "the group {} has something named {} already", quote(place.group.path),
         quote(place.name));
  }
  return place;
}

template <class Create>
Object create_at(const Place& place, const Create& create) {
  Writer& writer = writer_of(place.group);
  Address address = kNoAddress;
  writer.session().edit([&](Editor& editor) { address = create(editor); });
  if (address != kNoAddress) writer.objects().note_birth(address);
  return place.object_at(address);
}

// `create(editor, place)` returns the address of what it made, or none. If it fails, the groups
// that were made on the way go again.
template <class Create>
Object create_at_path(const Object& from, std::string_view path, const Create& create) {
  std::vector<std::string> rest;
  Place place = free_place(from, path, rest);
  Writer& writer = writer_of(from);
  std::optional<Object> created;
  writer.undoably([&] {
    for (std::string& name : rest) {
      place.group = create_at(place, [&](Editor& editor) {
        return editor.create_group(place.group.address, place.name, false);
      });
      place.name = std::move(name);
    }
    created = create_at(place, [&](Editor& editor) { return create(editor, place); });
  });
  writer.note_change();
  return std::move(*created);
}

// Attributes often come by the thousand, so the flush before a savepoint is saved where nothing can
// go wrong.
void edit_attributes(const Object& object, FunctionRef<void(Editor&)> action) {
  Writer& writer = writer_of(object);
  writer.objects().is_own(object.address) ? writer.session().edit(action)
                                          : writer.edit_undoably(action);
}

// Returns whether `group` is `top`, or hard links lead there from it.
bool lies_below(const Container& file, Address top, Address group) {
  std::set<Address> seen{top};
  for (std::vector<Address> open{top}; !open.empty() && !seen.contains(group);) {
    const ObjectHeader header(file, open.back());
    open.pop_back();
    if (header.kind() != ObjectKind::group) continue;
    for (const Link& link : read_links(header)) {
      if (link.kind == LinkKind::hard && link.address != file.superblock().root &&
          seen.insert(link.address).second) {
        open.push_back(link.address);
      }
    }
  }
  return seen.contains(group);
}

}  // namespace

void require_free_path(const Object& from, std::string_view path) {
  std::vector<std::string> rest;
  free_place(from, path, rest);
}

Object create_group(const Object& from, std::string_view path, bool tracks_order) {
  return create_at_path(from, path, [&](Editor& editor, const Place& place) {
    return editor.create_group(place.group.address, place.name, tracks_order);
  });
}

Object create_dataset(const Object& from, std::string_view path, DatasetSpec spec) {
  complete_spec(spec);
  return create_at_path(from, path, [&](Editor& editor, const Place& place) {
    if (!spec.are_filters_copied) editor.require_filters(spec.filters);
    return editor.create_dataset(place.group.address, place.name, spec);
  });
}

Object commit_type(const Object& from, std::string_view path, const Datatype& type,
                   bool tracks_order) {
  return create_at_path(from, path, [&](Editor& editor, const Place& place) {
    return editor.commit_type(place.group.address, place.name, type, tracks_order);
  });
}

void create_link(const Object& from, std::string_view path, Link link) {
  if (link.kind != LinkKind::hard && link.path.empty()) {
    fail(Cause::bad_argument, "the target path is empty");
  }
  if (link.kind == LinkKind::external && link.file.empty()) {
    fail(Cause::bad_argument, "the target file's name is empty");
  }
  create_at_path(from, path, [&](Editor& editor, const Place& place) {
    link.name = place.name;
    require_fitting_link(link.name.size(), link.path.size() + link.file.size());
    editor.create_link(place.group.address, link);
    return kNoAddress;
  });
}

void move_link(const Object& from, std::string_view path, std::string_view new_path) {
  const Place old = existing_place(from, path);
  std::vector<std::string> rest;
  const Address target = walk_to(from, new_path, rest).group.address;
  if (old.link->kind == LinkKind::hard && target != old.group.address &&
      lies_below(from.file->container(), old.link->address, target)) {
    fail(Cause::bad_argument, "{} cannot move into itself, where it would be lost", quote(path));
  }
  create_at_path(from, new_path, [&](Editor& editor, const Place& place) {
    require_fitting_link(place.name.size(), old.link->path.size() + old.link->file.size());
    editor.move_link(old.group.address, old.name, place.group.address, place.name);
    return kNoAddress;
  });
}

void delete_link(const Object& from, std::string_view path) {
  release_abandoned_objects(*from.file);  // Or replacing a dataset in a loop would fill the disk.
  writer_of(from).objects().require_alive(from);
  const Place place = existing_place(from, path);
  const std::vector<Address> freed = place.link->kind == LinkKind::hard
                                         ? prepare_to_unlink(*from.file, place.link->address)
                                         : std::vector<Address>();
  Writer& writer = writer_of(from);
  writer.edit_to_delete(
      [&](Editor& editor) { editor.delete_link(place.group.address, place.name); });
  writer.note_change();
  for (const Address object : freed) writer.note_death(object);
}

void write_attribute(const Object& object, const std::string& name, const StoredType& type,
                     const Extent& extent, const Rows& rows) {
  if (name.empty()) fail(Cause::bad_argument, "the attribute's name is empty");
  require_fitting_message(name.size(), "the name");
  if (rows.elements().count != extent.size()) {
    fail(Cause::bad_argument, "the space has {} elements, and there are {} values", extent.size(),
         rows.elements().count);
  }
  Writer& writer = writer_of(object);
  // Returns false if it would have to replace another, and may not.
  const auto put = [&](Editor& editor, bool may_replace) {
    if (type.type->has_variable_part()) {
      writer.session().continue_heap(
          editor, object.address,
          [address = object.address, name](Editor& later) { later.read_attribute(address, name); });
    }
    return editor.write_attribute(object.address, name, type, extent, rows.elements(), may_replace);
  };
  // Replacing can stop halfway, so only that needs a savepoint on an object of our own.
  bool is_written = false;
  if (writer.objects().is_own(object.address)) {
    writer.session().edit([&](Editor& editor) { is_written = put(editor, false); });
  }
  if (!is_written) writer.edit_undoably([&](Editor& editor) { put(editor, true); });
  writer.note_change();
}

void delete_attribute(const Object& object, const std::string& name) {
  bool was_there = false;
  edit_attributes(
      object, [&](Editor& editor) { was_there = editor.delete_attribute(object.address, name); });
  if (!was_there) fail(Cause::not_found, "there is no attribute {}", quote(name));
  writer_of(object).note_change();
}

void set_comment(const Object& object, const std::string& comment) {
  require_fitting_message(comment.size(), "the comment");
  edit_attributes(object, [&](Editor& editor) { editor.set_comment(object.address, comment); });
  writer_of(object).note_change();
}

void make_reference(const Object& target, const Datatype& type, const Reference& reference,
                    MutableBytes element) {
  if (type.type_class != TypeClass::reference || std::ssize(element) != type.size) {
    fail(Cause::bad_argument, "expected room for one reference, found {} bytes for {}",
         element.size(), to_text(type));
  }
  const bool fits = type.reference == ReferenceKind::general
                        ? !(reference.region && reference.attribute)
                        : !reference.attribute && reference.region.has_value() ==
                                                      (type.reference == ReferenceKind::region);
  if (!fits) fail(Cause::bad_argument, "{} cannot lead to that", to_text(type));
  Writer& writer = writer_of(target);
  Extent extent;
  if (reference.region) {
    Space space(writer.state(target).header->extent);
    if (reference.region->rank() != 0 && reference.region->rank() != space.shape().size()) {
      fail(Cause::bad_argument, "the region has rank {}, and the dataset {}",
           reference.region->rank(), space.shape().size());
    }
    reference.region->apply_to(space);
    extent = space.extent();
  }
  writer.require_editable(target.address);
  const auto make = [&](Editor& editor) {
    editor.make_reference(type.reference, reference, extent, element);
  };
  if (type.reference == ReferenceKind::object)
    return writer.session().ask(make);  // It is just the address.
  writer.session().edit(make);
  writer.note_change();
}

}  // namespace slab
