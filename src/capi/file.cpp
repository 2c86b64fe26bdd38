#include "capi/boundary.hpp"
#include "capi/handles.hpp"

using namespace slab;

namespace {

// Deep enough for anyone, and shallow enough for the recursion to fit a small stack.
constexpr int kMaxNesting = 1024;

FileOptions to_file_options(const h5slab_file_options* given) {
  const h5slab_file_options options = import_struct(given, "the file options");
  if (options.max_nesting < 0 || options.max_nesting > kMaxNesting) {
    fail(Cause::bad_argument, "expected max_nesting from 0 to {}, found {}", kMaxNesting,
         options.max_nesting);
  }
  if (options.reserved != 0) fail(Cause::unsupported, "the file options' reserved field is set");
  FileOptions result;
  if (options.chunk_cache_nbytes != 0) result.chunk_cache_nbytes = options.chunk_cache_nbytes;
  if (options.max_chunk_nbytes != 0) result.limits.chunk_nbytes = options.max_chunk_nbytes;
  if (options.max_attribute_nbytes != 0) {
    result.limits.attribute_nbytes = options.max_attribute_nbytes;
  }
  if (options.max_expansion_nbytes != 0) {
    result.limits.expansion_nbytes = options.max_expansion_nbytes;
  }
  if (options.max_nesting != 0) result.limits.nesting = options.max_nesting;
  result.ignore_locks = options.ignore_locks != 0;
  result.other_files = checked_enum(options.other_files, OtherFiles::any, "other_files option");
  return result;
}

}  // namespace

h5slab_status h5slab_file_open(const char* path, const h5slab_file_options* options,
                               h5slab_file** file) {
  return open_handle(
      file, [&] { return File::open(required(path, "the path"), to_file_options(options)); });
}

h5slab_status h5slab_file_get_info(const h5slab_file* file, h5slab_file_info* info) {
  return guarded([&] {
    const Container& container = required(file, "the file")->file->container();
    h5slab_file_info result{};
    result.nbytes = container.source().size();
    result.user_block_nbytes = container.superblock().offset;
    result.superblock_version = container.superblock().version;
    result.address_nbytes = static_cast<int>(container.widths().address);
    result.length_nbytes = static_cast<int>(container.widths().length);
    result.is_live = container.is_live();
    export_struct(result, info, "the file info");
  });
}

h5slab_status h5slab_file_close(h5slab_file* file) {
  return close_handle(file);
}
