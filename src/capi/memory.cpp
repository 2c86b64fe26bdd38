// Files whose bytes the caller provides, and the way back to the bytes.

#include "capi/common/boundary.hpp"
#include "capi/common/callback_file.hpp"
#include "capi/common/file_options.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"
#include "io/memory_file.hpp"
#include "write/session/opening.hpp"

using namespace slab;

namespace {

// The context is released with the last copy of the result.
std::shared_ptr<const void> owner_of_context(h5slab_release_fn release, void* context) {
  if (release == nullptr) return nullptr;
  return std::shared_ptr<void>(context, release);
}

// The number keeps apart the files of a process, in messages and in virtual layouts.
std::string made_up_name(std::string_view kind, const ByteSource& bytes) {
  return fmt::format("<{} {}>", kind, bytes.id().inode);
}

}  // namespace

h5slab_status h5slab_file_open_memory(const void* image, size_t nbytes, h5slab_release_fn release,
                                      void* context, const h5slab_file_options* options,
                                      h5slab_file** file) {
  return guarded([&] {
    if (file != nullptr) *file = nullptr;
    const auto owner = owner_of_context(release, context);
    required(file, "the place for the new handle");
    const Bytes bytes = items(static_cast<const Byte*>(image), nbytes, "the image");
    const FileOptions chosen = to_file_options(options);
    if (chosen.mode == OpenMode::read) {
      auto source = make_memory_file(bytes, owner);
      const std::string name = made_up_name("memory", *source);
      *file = new h5slab_file{open_bytes_to_read(name, std::move(source), chosen)};
    } else {
      auto source = make_writable_memory_file(bytes, owner);
      const std::string name = made_up_name("memory", *source);
      *file = new h5slab_file{open_bytes(name, std::move(source), chosen)};
    }
  });
}

h5slab_status h5slab_file_open_source(const h5slab_source* source,
                                      const h5slab_file_options* options, h5slab_file** file) {
  return guarded([&] {
    if (file != nullptr) *file = nullptr;
    const h5slab_source given = import_struct(required(source, "the source"), "the source");
    const auto owner = owner_of_context(given.release, given.context);
    required(file, "the place for the new handle");
    const FileOptions chosen = to_file_options(options);
    auto bytes = make_callback_file(given, chosen.mode != OpenMode::read, owner);
    const std::string name = given.name != nullptr ? given.name : made_up_name("source", *bytes);
    *file = new h5slab_file{open_bytes(name, std::move(bytes), chosen)};
  });
}

h5slab_status h5slab_file_read_image(const h5slab_file* file, void* buffer, size_t buffer_nbytes,
                                     uint64_t* nbytes) {
  return guarded([&] {
    const auto held = file_of(file);
    const File& opened = *held;
    required(nbytes, "the place for the size");
    const FileAccess access(opened);
    naming_the_file(opened.path(), [&] {
      if (opened.writer() != nullptr) {
        opened.writer()->store_all_for_reading();
        opened.follow_writer();
      }
      const ByteSource& bytes = opened.container().source();
      *nbytes = bytes.size();
      if (buffer == nullptr) return;
      if (buffer_nbytes < *nbytes) {
        fail(Cause::short_buffer, "the image has {} bytes, and the buffer {}", *nbytes,
             buffer_nbytes);
      }
      bytes.read(0, {static_cast<Byte*>(buffer), *nbytes});
    });
  });
}
