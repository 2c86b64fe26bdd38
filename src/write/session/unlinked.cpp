#include "write/session/unlinked.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "format/group/group.hpp"
#include "format/shared_message.hpp"
#include "write/session/writer.hpp"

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

// Holds the kept objects that would go if `object` lost one link, and returns those that still
// will.
std::vector<Address> hold_kept_objects_below(const File& file, Address object) {
  Writer& writer = writer_of(file);
  file.follow_writer();
  std::vector<Address> freed = left_without_links(file.container(), object, {});
  std::vector<Address> kept;
  std::ranges::copy_if(freed, std::back_inserter(kept),
                       [&](Address address) { return writer.kept().has_keeper(address); });
  if (kept.empty()) return freed;
  writer.edit_to_delete([&](Editor& editor) {
    for (const Address address : kept) editor.hold(address);
  });
  for (const Address address : kept) writer.kept().note_hold(address);
  writer.note_change();
  file.follow_writer();
  return left_without_links(file.container(), object, {});
}

// `freed` lists the objects that go with the hold.
void drop_hold(const File& file, Address object, const std::vector<Address>& freed) {
  Writer& writer = writer_of(file);
  writer.edit_to_delete([&](Editor& editor) { editor.drop_hold(object); });
  for (const Address address : freed) writer.note_death(address);
}

void drop_hold_sparing_none(const File& file, Address object) {
  file.follow_writer();
  drop_hold(file, object, left_without_links(file.container(), object, {}));
}

// An object that cannot be deleted costs its space, and must not cost the call.
void try_to_release(Writer& writer, Address object, FunctionRef<void()> drop) {
  try {
    drop();
  } catch (const Error& error) {
    if (!writer.session().is_sound() || error.cause() == Cause::io) throw;
  }
  writer.kept().note_release(object);
}

}  // namespace

std::shared_ptr<const Keeper> keep_object(const Object& object) {
  if (object.file->writer() == nullptr) return nullptr;
  Writer& writer = writer_of(object);
  const auto lock = writer.lock();
  writer.objects().require_alive(object);
  return writer.kept().keeper_of(object.address);
}

std::vector<Address> prepare_to_unlink(const File& file, Address object) {
  Writer& writer = writer_of(file);
  for (const Address doomed : left_without_links(file.container(), object, writer.kept().held())) {
    writer.require_editable(doomed);
  }
  return hold_kept_objects_below(file, object);
}

void release_abandoned_objects(const File& file) {
  Writer& writer = writer_of(file);
  for (const Address object : writer.kept().take_abandoned()) {
    if (!writer.kept().held().contains(object)) continue;  // It was listed twice.
    try_to_release(writer, object,
                   [&] { drop_hold(file, object, hold_kept_objects_below(file, object)); });
  }
}

void release_kept_objects(const File& file) {
  Writer& writer = writer_of(file);
  while (!writer.kept().held().empty()) {
    const Address object = *writer.kept().held().begin();
    try_to_release(writer, object, [&] { drop_hold_sparing_none(file, object); });
  }
}

Object create_draft(const Object& anywhere) {
  Writer& writer = writer_of(anywhere);
  Address address = kNoAddress;
  writer.edit_undoably([&](Editor& editor) { address = editor.create_held_group(); });
  writer.objects().note_birth(address);
  writer.note_change();
  return {anywhere.file, address, {}};
}

void delete_draft(const Object& draft) {
  drop_hold_sparing_none(*draft.file, draft.address);
  writer_of(draft).note_change();
}

}  // namespace slab
