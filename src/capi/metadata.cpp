#include "format/whole_file/structure_walk.hpp"

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"

using namespace slab;

namespace {

// `owner` is an object's header, or the file itself.
template <class Owner>
void visit_structures(const Container& file, const Owner& owner, h5slab_structure_fn visit,
                      void* context) {
  struct Stop {};
  required(visit, "the callback");
  try {
    for_each_structure(owner, [&](const Structure& structure) {
      const h5slab_structure_info info{
          sizeof info, static_cast<h5slab_structure_kind>(structure.kind),
          file.superblock().offset + structure.address, structure.nbytes, structure.unused_nbytes};
      if (visit(&info, context) != 0) throw Stop();
    });
  } catch (const Stop&) {
    return;
  }
}

}  // namespace

h5slab_status h5slab_object_visit_structures(const h5slab_object* object, h5slab_structure_fn visit,
                                             void* context) {
  return guarded([&] {
    const Object owner = object_of(object);
    const FileAccess access(owner);
    in_context([&] { return owner.name_in_messages(); },
               [&] { visit_structures(owner.file->container(), owner.header(), visit, context); });
  });
}

h5slab_status h5slab_file_visit_structures(const h5slab_file* file, h5slab_structure_fn visit,
                                           void* context) {
  return guarded([&] {
    const auto held = file_of(file);
    const File& owner = *held;
    const FileAccess access(owner);
    in_context([&] { return "file " + quote(owner.path()); },
               [&] { visit_structures(owner.container(), owner.container(), visit, context); });
  });
}
