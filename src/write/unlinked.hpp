// Objects that live on without a link. The file counts a hold on one as a link that has no name, so
// no name of ours is ever in a user's file. All of these need a FileAccess for writing.
#pragma once

#include "file/object.hpp"

namespace slab {

// Returns the objects that go when `object` loses one link. Fails unless libhdf5 can delete them,
// and those too that will go at the next commit.
std::vector<Address> freed_with(const File& file, Address object);

// The object outlives its links until the next commit, or until it is released.
void keep_object(const Object& object);
void release_object(const Object& object);
void release_kept_objects(const File& file);

// A draft is a group that nothing links to, in which something can be built over many calls. It
// outlives commits, so a crash leaves its space unused in the file.
Object create_draft(const Object& anywhere);
void delete_draft(const Object& draft);

}  // namespace slab
