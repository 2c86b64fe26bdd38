#include "write/unlinked.hpp"

#include <map>
#include <set>

#include "format/group/group.hpp"
#include "format/shared_message.hpp"
#include "write/writer.hpp"

namespace slab {
namespace {

// Returns the objects that go when `object` loses one link, and each of `unheld` its hold.
std::vector<Address> left_without_links(const Container& file, Address object,
                                        const std::set<Address>& unheld) {
  std::vector<Address> freed;
  std::map<Address, std::uint32_t> links_lost;
  for (std::vector<Address> losing{object}; !losing.empty();) {
    const ObjectHeader header(file, losing.back());
    losing.pop_back();
    if (++links_lost[header.address()] + unheld.count(header.address()) != header.link_count()) {
      continue;
    }
    freed.push_back(header.address());
    if (header.kind() == ObjectKind::group) {
      for (const Link& link : read_links(header)) {
        if (link.kind == LinkKind::hard) losing.push_back(link.address);
      }
    } else if (const Message* type = header.first(MessageType::datatype); type->is_shared) {
      if (const Address committed = shared_object_address(type->body); committed != kNoAddress) {
        losing.push_back(committed);
      }
    }
  }
  return freed;
}

void drop_hold(const File& file, Address object) {
  Writer& writer = writer_of(file);
  file.follow_writer();
  const std::vector<Address> freed = left_without_links(file.container(), object, {});
  writer.edit_to_delete([&](Editor& editor) { editor.drop_hold(object); });
  for (const Address address : freed) writer.note_death(address);
}

}  // namespace

std::vector<Address> freed_with(const File& file, Address object) {
  Writer& writer = writer_of(file);
  std::vector<Address> freed = left_without_links(file.container(), object, writer.kept);
  for (const Address address : freed) writer.require_editable(address);
  if (!writer.kept.empty()) freed = left_without_links(file.container(), object, {});
  return freed;
}

void keep_object(const Object& object) {
  Writer& writer = writer_of(object);
  if (writer.kept.contains(object.address)) return;
  writer.require_editable(object.address);
  writer.edit_undoably([&](Editor& editor) { editor.hold(object.address); });
  writer.kept.insert(object.address);
  writer.note_change();
}

void release_object(const Object& object) {
  Writer& writer = writer_of(object);
  if (!writer.kept.contains(object.address)) return;
  drop_hold(*object.file, object.address);
  writer.kept.erase(object.address);
}

void release_kept_objects(const File& file) {
  Writer& writer = writer_of(file);
  for (auto object = writer.kept.begin(); object != writer.kept.end();
       object = writer.kept.erase(object)) {
    try {
      drop_hold(file, *object);
    } catch (const Error& error) {
      // An object that cannot be deleted costs its space, and must not cost the commit.
      if (!writer.is_sound() || error.cause() == Cause::io) throw;
    }
  }
}

Object create_draft(const Object& anywhere) {
  Writer& writer = writer_of(anywhere);
  Address address = kNoAddress;
  writer.edit_undoably([&](Editor& editor) { address = editor.create_held_group(); });
  writer.note_birth(address);
  writer.note_change();
  return {anywhere.file, address, {}};
}

void delete_draft(const Object& draft) {
  drop_hold(*draft.file, draft.address);
  writer_of(draft).note_change();
}

}  // namespace slab
