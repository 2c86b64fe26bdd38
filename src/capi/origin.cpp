#include "file/origin.hpp"

#include "capi/common/opened_dataset.hpp"
#include "io/file_watch.hpp"

using namespace slab;

namespace {

h5slab_stamp to_stamp(const struct stat& status, std::uint64_t write_count, std::uint64_t commit) {
  const FileStamp stamp = stamp_of(status);
  return {{stamp.id.device, stamp.id.inode},
          stamp.nbytes,
          stamp.modified_at,
          stamp.changed_at,
          write_count,
          commit,
          status.st_mode,
          static_cast<std::uint32_t>(status.st_nlink),
          status.st_uid,
          status.st_gid};
}

h5slab_origin_info to_origin_info(const Origin& origin) {
  h5slab_origin_info info{};
  info.struct_size = sizeof info;
  info.address = origin.address;
  info.at_open = to_stamp(origin.at_open, origin.write_count, origin.commit);
  info.now = to_stamp(origin.now, origin.write_count, origin.commit);
  info.head_checksum = origin.head_checksum;
  info.has_moved = origin.has_moved ? 1 : 0;
  info.is_live = origin.is_live ? 1 : 0;
  info.is_settled = origin.is_settled ? 1 : 0;
  origin.path.native().copy(info.path, sizeof info.path - 1);
  return info;
}

}  // namespace

h5slab_status h5slab_object_file(const h5slab_object* object, h5slab_file** file) {
  return open_handle(file, [&] {
    const Object held = object_of(object);
    if (held.file->options().mode != OpenMode::read) {
      fail(Cause::bad_argument, "{}: expected a file that was opened for reading",
           held.name_in_messages());
    }
    return held.file;
  });
}

h5slab_status h5slab_object_get_stamp(const h5slab_object* object, h5slab_stamp* stamp) {
  return guarded([&] {
    const Object held = object_of(object);
    const FileAccess access(held);
    const File& file = *held.file;
    *required(stamp, "the stamp") =
        to_stamp(status_of(file), write_count_of(file), commit_of(file));
  });
}

h5slab_status h5slab_object_get_origin(const h5slab_object* object, h5slab_origin_info* info) {
  return guarded([&] {
    const Object held = object_of(object);
    const FileAccess access(held);
    const Origin origin =
        naming_the_file(held.file->path(), [&] { return origin_of(*held.file, held.address); });
    export_struct(to_origin_info(origin), info, "the origin info");
  });
}

h5slab_status h5slab_dataset_visit_sources(const h5slab_dataset* dataset, h5slab_origin_fn visit,
                                           void* context) {
  struct Stop {};
  return guarded([&] {
    const OpenedDataset now(dataset);
    required(visit, "the callback");
    try {
      for_each_source(*now, [&](const Origin& origin) {
        const h5slab_origin_info info = to_origin_info(origin);
        if (visit(&info, context) != 0) throw Stop();
      });
    } catch (const Stop&) {
      return;
    }
  });
}
