#include <cmath>

#include "base/thread_pool.hpp"
#include "capi/common/boundary.hpp"
#include "capi/common/file_options.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"
#include "format/file_settings.hpp"
#include "io/live/pinned_file.hpp"
#include "write/session/commits.hpp"
#include "write/session/editor.hpp"
#include "write/session/opening.hpp"
#include "write/session/recovery.hpp"
#include "write/session/writer.hpp"

using namespace slab;

namespace {

h5slab_status closing(h5slab_file* file, void (*close)(const File&)) {
  const std::unique_ptr<h5slab_file> handle(file);
  return guarded([&] {
    if (handle != nullptr) close(*handle->now());
  });
}

}  // namespace

h5slab_status h5slab_file_open(const char* path, const h5slab_file_options* options,
                               h5slab_file** file) {
  return open_handle(file, [&] {
    const FileOptions settings = to_file_options(options);
    return open_file(required(path, "the path"), settings);
  });
}

int h5slab_is_url(const char* path) {
  return path != nullptr && is_url(path) ? 1 : 0;
}

h5slab_status h5slab_path_without_secrets(const char* path, const char** shown) {
  thread_local std::string latest;
  return guarded([&] {
    latest = without_secrets(required(path, "the path"));
    *required(shown, "the result") = latest.c_str();
  });
}

void h5slab_set_interrupt_check(int (*is_interrupted)()) {
  set_interrupt_check(is_interrupted);
}

void h5slab_before_fork() {
  take_turn_for_fork();
}

void h5slab_after_fork() {
  end_turn_for_fork();
}

h5slab_status h5slab_file_get_info(const h5slab_file* file, h5slab_file_info* info) {
  return guarded([&] {
    const auto opened = file_of(file);
    const FileAccess access(*opened);
    const Container& container = opened->container();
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
    result.request_count = container.source().traffic().request_count;
    result.fetched_nbytes = container.source().traffic().nbytes;
    result.holds_commit = opened->pin() != nullptr;
    result.has_writer = opened->pin() != nullptr && opened->pin()->has_writer();
    if (opened->writer() != nullptr) {
      const EditorOptions& editing = writer_of(*opened).session().editor_options();
      result.format = static_cast<h5slab_format>(editing.format);
      result.newest_format = static_cast<h5slab_format>(editing.newest_format);
    }
    export_struct(result, info, "the file info");
  });
}

h5slab_status h5slab_file_read_user_block(const h5slab_file* file, void* buffer,
                                          size_t buffer_nbytes) {
  return guarded([&] {
    const auto opened = file_of(file);
    const File& held = *opened;
    const FileAccess access(held);
    const std::uint64_t nbytes = held.container().superblock().offset;
    if (buffer_nbytes < nbytes) {
      fail(Cause::short_buffer, "the user block has {} bytes, and the buffer {}", nbytes,
           buffer_nbytes);
    }
    if (nbytes == 0) return;
    const MutableBytes out(static_cast<unsigned char*>(required(buffer, "the buffer")), nbytes);
    naming_the_file(held.path(), [&] { held.container().source().read(0, out); });
  });
}

h5slab_status h5slab_file_refresh(const h5slab_file* file) {
  return guarded([&] { required(file, "the file")->open->refresh(); });
}

h5slab_status h5slab_file_wait_for_commit(const h5slab_file* file, double timeout, int* has_moved) {
  return guarded([&] {
    *required(has_moved, "the place for the answer") = 0;
    if (std::isnan(timeout) || timeout < 0) {
      fail(Cause::bad_argument, "expected a timeout of 0 or more seconds, found {}", timeout);
    }
    *has_moved =
        required(file, "the file")->open->wait_for_commit(std::chrono::duration<double>(timeout));
  });
}

h5slab_status h5slab_file_commit(const h5slab_file* file) {
  return guarded([&] { commit(*file_of(file)); });
}

h5slab_status h5slab_file_rollback(const h5slab_file* file) {
  return guarded([&] { roll_back(*file_of(file)); });
}

h5slab_status h5slab_file_begin_transaction(const h5slab_file* file) {
  return guarded([&] { begin_transaction(*file_of(file)); });
}

h5slab_status h5slab_file_end_transaction(const h5slab_file* file, int commits) {
  return guarded([&] { end_transaction(*file_of(file), commits != 0); });
}

h5slab_status h5slab_file_recover(const char* path, int* changed) {
  if (changed != nullptr) *changed = 0;
  return guarded([&] {
    if (is_url(required(path, "the path"))) fail(Cause::unsupported, "a URL can only be read");
    if (recover_file(path) && changed != nullptr) *changed = 1;
  });
}

h5slab_status h5slab_file_close(h5slab_file* file) {
  return closing(file, close_and_commit);
}

h5slab_status h5slab_file_abandon(h5slab_file* file) {
  return closing(file, close_and_drop);
}
