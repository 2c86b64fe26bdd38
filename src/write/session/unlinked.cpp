#include "write/session/unlinked.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "format/group/group.hpp"
#include "format/shared_message.hpp"
#include "write/session/writer.hpp"

namespace slab {
namespace {

struct Unlinking {
  std::vector<Address> losing;  // These objects lose a link.
  std::vector<Address> freed;   // These lose their last.
  std::vector<Address>
      chunked{};  // These do too, and may have an index that libhdf5 does not know.
};

// Deleting is how a caller clears up after a full disk, so this works on one.
void edit_to_delete(Writer& writer, EditSession::Repeatable edit) {
  writer.session().edit_repeatably(std::move(edit), EditSession::IfFull::wait_too);
}

bool is_plain_layout(const Block& message) try {
  const LayoutClass found = parse_layout(message).layout_class;
  return found == LayoutClass::contiguous || found == LayoutClass::compact;
} catch (const Error&) {
  return false;
}

// Works out what follows when `object` loses one link, and each of `unheld` its hold.
Unlinking foresee(const File& file, Address object, const std::set<Address>& unheld = {}) {
  Unlinking result;
  std::map<Address, std::uint32_t> links_lost;
  for (std::vector<Address> pending{object}; !pending.empty();) {
    const Address address = pending.back();
    pending.pop_back();
    const ObjectHeader header = current_header(file, address);
    const std::uint32_t lost = ++links_lost[address];
    if (lost == 1) result.losing.push_back(address);
    if (lost + unheld.count(address) != header.link_count()) continue;
    result.freed.push_back(address);
    if (header.kind() == ObjectKind::group) {
      for (const Link& link : read_links(header)) {
        if (link.kind == LinkKind::hard) pending.push_back(link.address);
      }
      continue;
    }
    const Message* const layout = header.first(MessageType::layout);
    if (layout != nullptr && !is_plain_layout(layout->body)) result.chunked.push_back(address);
    if (const Message* type = header.first(MessageType::datatype); type->is_shared) {
      if (const Address committed = shared_object_address(type->body); committed != kNoAddress) {
        pending.push_back(committed);
      }
    }
  }
  return result;
}

// Holds the kept objects among those that `object` would take with it. Returns what follows then.
Unlinking spare_kept_objects(const File& file, Address object, Unlinking unspared) {
  Writer& writer = writer_of(file);
  std::vector<Address> kept;
  std::ranges::copy_if(unspared.freed, std::back_inserter(kept),
                       [&](Address address) { return writer.kept().has_keeper(address); });
  if (kept.empty()) return unspared;
  edit_to_delete(writer, {[kept](Editor& editor) {
                            for (const Address address : kept) editor.hold(address);
                          },
                          sizeof(Address) * kept.size()});
  for (const Address address : kept) writer.kept().note_hold(address);
  writer.note_change();
  if (std::ranges::count(kept, object) > 0) return {{object}, {}};
  return foresee(file, object);
}

void drop_hold(const File& file, Address object, const Unlinking& outcome) {
  Writer& writer = writer_of(file);
  edit_to_delete(writer, {[object, losing = outcome.losing](Editor& editor) {
                            editor.drop_hold(object, losing);
                          },
                          sizeof(Address) * outcome.losing.size()});
  for (const Address address : outcome.freed) writer.note_death(address);
}

void drop_hold_sparing_none(const File& file, Address object) {
  drop_hold(file, object, foresee(file, object));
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

Object create_held_group(const Object& anywhere, Tracking tracking) {
  Writer& writer = writer_of(anywhere);
  Address address = kNoAddress;
  writer.edit_undoably([&](Editor& editor) { address = editor.create_held_group(tracking); });
  writer.objects().note_birth(address);
  writer.note_change();
  return {anywhere.file, address, {}};
}

}  // namespace

std::shared_ptr<const Keeper> keep_object(const Object& object) {
  if (object.file->writer() == nullptr) return nullptr;
  Writer& writer = writer_of(object);
  const auto lock = writer.lock();
  writer.objects().require_alive(object);
  return writer.kept().keeper_of(object.address);
}

void unlink(const Object& group, const Link& link) {
  const File& file = *group.file;
  Writer& writer = writer_of(file);
  Unlinking outcome;
  if (link.kind == LinkKind::hard) {
    outcome = foresee(file, link.address, writer.kept().held());
    for (const Address doomed : outcome.chunked) writer.require_editable(doomed);
    if (!writer.kept().held().empty()) outcome = foresee(file, link.address);
    outcome = spare_kept_objects(file, link.address, std::move(outcome));
  }
  edit_to_delete(writer, {[parent = group.address, name = link.name, losing = outcome.losing](
                              Editor& editor) { editor.delete_link(parent, name, losing); },
                          link.name.size() + sizeof(Address) * outcome.losing.size()});
  writer.note_change();
  for (const Address object : outcome.freed) writer.note_death(object);
}

void release_abandoned_objects(const File& file) {
  Writer& writer = writer_of(file);
  for (const Address object : writer.kept().take_abandoned()) {
    if (!writer.kept().held().contains(object)) continue;  // It was listed twice.
    try_to_release(writer, object, [&] {
      drop_hold(file, object, spare_kept_objects(file, object, foresee(file, object)));
    });
  }
}

void release_kept_objects(const File& file) {
  Writer& writer = writer_of(file);
  while (!writer.kept().held().empty()) {
    const Address object = *writer.kept().held().begin();
    try_to_release(writer, object, [&] { drop_hold_sparing_none(file, object); });
  }
}

AnonymousGroup create_anonymous_group(const Object& anywhere, Tracking tracking) {
  release_abandoned_objects(*anywhere.file);  // Or making one in a loop would fill the disk.
  KeptObjects& kept = writer_of(anywhere).kept();
  AnonymousGroup made{create_held_group(anywhere, tracking), nullptr};
  made.keeper = kept.keeper_of(made.group.address);
  kept.note_hold(made.group.address);
  return made;
}

Object create_draft(const Object& anywhere) {
  return create_held_group(anywhere, {});
}

void delete_draft(const Object& draft) {
  drop_hold_sparing_none(*draft.file, draft.address);
  writer_of(draft).note_change();
}

}  // namespace slab
