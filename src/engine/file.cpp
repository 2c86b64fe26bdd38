#include "engine/file.hpp"

#include "io/disk_file.hpp"

namespace slab {

std::shared_ptr<const File> File::open(const std::string& path, const FileOptions& options) {
  return in_context([&] { return "file " + quote(path); },
                    [&] {
                      const Locking locking =
                          options.ignore_locks ? Locking::off : locking_from_environment();
                      return std::make_shared<File>(path, open_disk_file(path, locking), options);
                    });
}

File::File(std::string path, std::unique_ptr<ByteSource> source, const FileOptions& options)
    : path_(std::move(path)),
      options_(options),
      container_(std::move(source), options.limits),
      chunk_cache_(options.chunk_cache_nbytes) {
  if (container_.superblock().open_for_writing && !options.ignore_locks) {
    fail(Cause::locked,
         "the file is marked as open for writing: its writer is still running or has crashed; the "
         "option ignore_locks reads it as it is");
  }
  std::error_code ignored;
  if (!path_.starts_with('/')) working_folder_ = std::filesystem::current_path(ignored);
}

std::shared_ptr<const File> File::open_other(const std::filesystem::path& path) const {
  std::shared_ptr<const File> opened = open(path, options_);
  Others& others = others_.get();
  const std::scoped_lock lock(others.mutex);
  std::weak_ptr<const File>& known = others.files[opened->container().source().id()];
  if (auto shared = known.lock()) return shared;
  known = opened;
  return opened;
}

void File::refresh() const {
  container_.refresh();
  chunk_cache_.clear();
}

}  // namespace slab
