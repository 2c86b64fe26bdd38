// These change a file's groups and links, and all need a FileAccess for writing. A
// path starts at `from`, and missing groups on the way to a new name are created.
#pragma once

#include "file/object.hpp"
#include "write/dataset_spec.hpp"

namespace slab {

// Fails as "exists" if there is such a link.
void require_free_path(const Object& from, std::string_view path);

Object create_group(const Object& from, std::string_view path, Tracking tracking);

// The spec need not be complete.
Object create_dataset(const Object& from, std::string_view path, DatasetSpec spec);

Object commit_type(const Object& from, std::string_view path, const Datatype& type,
                   bool tracks_order);

enum class CloneKind : std::uint8_t {
  simple_dataset,  // It is small, and has no chunk index and no strings of variable length.
  tree,            // It is a group, below which each object has one link.
};

// Has libhdf5 copy an object of the same file, which must be fit for that, and have nothing in the
// write cache. Fails as "unsupported" if libhdf5 does.
Object create_clone(const Object& from, std::string_view path, Address source, CloneKind kind);

// The link's own name is ignored.
void create_link(const Object& from, std::string_view path, const Link& link);

void move_link(const Object& from, std::string_view path, std::string_view new_path);
void delete_link(const Object& from, std::string_view path);

// Writes `reference`, which leads to `target`, into `element` as the file stores it.
void make_reference(const Object& target, const Datatype& type, const Reference& reference,
                    MutableBytes element);

}  // namespace slab
