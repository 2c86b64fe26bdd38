// These ask libhdf5 about an open object. Each fails as "unsupported" if that cannot tell.
#pragma once

#include "file/inspector.hpp"
#include "libhdf5/module/calls.hpp"

namespace slab {

ObjectSummary summary_of(hid_t object);
unsigned header_version_of(hid_t object);
bool tracks_attribute_order(hid_t object);
std::uint64_t attribute_count_of(hid_t object);

// Does what Inspector::fetch_attribute does, for one that is there.
void fetch_attribute_of(hid_t object, const std::string& name, Inspector::RoomFor room_for);

// The guess only decides which way is tried first.
std::optional<Link> link_in(hid_t group, const std::string& name, bool is_likely_there);

// Tells of the object that a hard link leads to, without opening it. This one fails as "corrupt".
struct Member {
  Address address;
  unsigned link_count;
};
Member member_of(hid_t group, const std::string& name);

// In an old-style group, this takes as long as reading all links.
std::uint64_t link_count_of(hid_t group);
IndexKind index_kind_of(hid_t chunked_dataset);

bool is_old_style(hid_t group);

// Has libhdf5 read an old-style group's index, without the leaves that hold its links.
void read_upper_levels(hid_t group);

}  // namespace slab
