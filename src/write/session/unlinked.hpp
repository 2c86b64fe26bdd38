// Lets objects live on without a link. The file counts a hold on one as a link that has no name, so
// no name of ours is ever in a user's file. All but keep_object() need a FileAccess for writing.
#pragma once

#include "file/object.hpp"
#include "file/options.hpp"
#include "write/session/kept_objects.hpp"

namespace slab {

// Takes the file's turn itself. Returns null if the file has no writer.
std::shared_ptr<const Keeper> keep_object(const Object& object);

// Deletes one of the group's links, and puts a hold on each kept object that would go with it.
// Fails unless libhdf5 can delete all that goes, now or later.
void unlink(const Object& group, const Link& link);

// Both drop holds, and so delete what has no link. The first spares what is still kept.
void release_abandoned_objects(const File& file);
void release_kept_objects(const File& file);

// The group lives as any kept object does that has lost its last link.
struct AnonymousGroup {
  Object group;
  std::shared_ptr<const Keeper> keeper;
};
AnonymousGroup create_anonymous_group(const Object& anywhere, Tracking tracking);

// A draft is a group that nothing links to, in which something can be built over many calls. It
// outlives commits, so a crash leaves its space unused in the file.
Object create_draft(const Object& anywhere);
void delete_draft(const Object& draft);

}  // namespace slab
