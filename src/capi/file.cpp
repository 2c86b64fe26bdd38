#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"
#include "format/file_settings.hpp"
#include "write/session/commits.hpp"
#include "write/session/opening.hpp"
#include "write/session/recovery.hpp"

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
  FileOptions result;
  if (options.chunk_cache_nbytes != 0) {
    result.chunk_budget = chunk_budget_of(options.chunk_cache_nbytes);
  }
  if (options.max_chunk_nbytes != 0) result.limits.chunk_nbytes = options.max_chunk_nbytes;
  if (options.max_attribute_nbytes != 0) {
    result.limits.attribute_nbytes = options.max_attribute_nbytes;
  }
  if (options.max_expansion_nbytes != 0) {
    result.limits.expansion_nbytes = options.max_expansion_nbytes;
  }
  if (options.max_nesting != 0) result.limits.nesting = options.max_nesting;
  result.device_cache_nbytes = options.device_cache_nbytes;
  result.ignore_locks = options.ignore_locks != 0;
  result.other_files = checked_enum(options.other_files, OtherFiles::any, "other_files option");
  result.mode = checked_enum(options.mode, OpenMode::update_or_create, "mode");
  result.format = checked_enum(options.format, Format::latest, "format");
  result.tracks_order = options.track_order != 0;
  result.user_block = items(static_cast<const Byte*>(options.user_block), options.user_block_nbytes,
                            "the user block");
  if (const std::size_t nbytes = options.user_block_nbytes;
      nbytes > 0 && (nbytes < 512 || !std::has_single_bit(nbytes))) {
    fail(Cause::bad_argument, "expected a user block of 512, 1024, 2048 or so many bytes, found {}",
         nbytes);
  }
  if (options.write_cache_nbytes != 0) result.write_cache_nbytes = options.write_cache_nbytes;
  return result;
}

h5slab_status closing(h5slab_file* file, void (*close)(const File&)) {
  const std::unique_ptr<h5slab_file> handle(file);
  return guarded([&] {
    if (handle != nullptr) close(*handle->file);
  });
}

}  // namespace

h5slab_status h5slab_file_open(const char* path, const h5slab_file_options* options,
                               h5slab_file** file) {
  return open_handle(
      file, [&] { return open_file(required(path, "the path"), to_file_options(options)); });
}

h5slab_status h5slab_file_get_info(const h5slab_file* file, h5slab_file_info* info) {
  return guarded([&] {
    const FileAccess access(*required(file, "the file")->file);
    const Container& container = file->file->container();
    h5slab_file_info result{};
    result.nbytes = container.source().size();
    result.stated_nbytes = container.superblock().file_nbytes;
    result.user_block_nbytes = container.superblock().offset;
    result.superblock_version = container.superblock().version;
    result.address_nbytes = static_cast<int>(container.widths().address);
    result.length_nbytes = static_cast<int>(container.widths().length);
    result.is_live = container.is_live();
    const FileSettings settings(container);
    result.group_node_k = settings.node_sizes.group;
    result.group_leaf_k = settings.node_sizes.group_leaf;
    result.chunk_node_k = settings.node_sizes.chunks;
    result.space_strategy = static_cast<h5slab_strategy>(settings.strategy);
    result.keeps_free_space = settings.keeps_free_space;
    result.least_free_nbytes = settings.least_free_nbytes;
    result.page_nbytes = settings.page_nbytes;
    export_struct(result, info, "the file info");
  });
}

h5slab_status h5slab_file_commit(const h5slab_file* file) {
  return guarded([&] { commit(*required(file, "the file")->file); });
}

h5slab_status h5slab_file_rollback(const h5slab_file* file) {
  return guarded([&] { roll_back(*required(file, "the file")->file); });
}

h5slab_status h5slab_file_begin_transaction(const h5slab_file* file) {
  return guarded([&] { begin_transaction(*required(file, "the file")->file); });
}

h5slab_status h5slab_file_end_transaction(const h5slab_file* file, int commits) {
  return guarded([&] { end_transaction(*required(file, "the file")->file, commits != 0); });
}

h5slab_status h5slab_file_recover(const char* path, int* changed) {
  if (changed != nullptr) *changed = 0;
  return guarded([&] {
    if (recover_file(required(path, "the path")) && changed != nullptr) *changed = 1;
  });
}

h5slab_status h5slab_file_close(h5slab_file* file) {
  return closing(file, close_and_commit);
}

h5slab_status h5slab_file_abandon(h5slab_file* file) {
  return closing(file, close_and_drop);
}
