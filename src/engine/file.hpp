#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "codec/pipeline.hpp"
#include "format/container.hpp"

namespace slab {

// The values are those of h5slab_other_files.
enum class OtherFiles : std::uint8_t { raw_data_nearby, none, any };

struct FileOptions {
  std::size_t chunk_cache_nbytes = 16 * kMiB;
  bool ignore_locks = false;
  OtherFiles other_files = OtherFiles::raw_data_nearby;
  Limits limits;
};

struct CachedChunk {
  Buffer buffer;
  Arrangement arrangement = Arrangement::plain;
};

// An open file. Its objects share it, and it closes with the last of them. Safe for many threads.
class File {
 public:
  static std::shared_ptr<const File> open(const std::string& path, const FileOptions& options);

  // `path` is used in messages.
  File(std::string path, std::unique_ptr<ByteSource> source, const FileOptions& options);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const FileOptions& options() const { return options_; }

  // As it was when the file was opened, wherever the process has moved since.
  [[nodiscard]] std::filesystem::path absolute_path() const { return working_folder_ / path_; }

  // With the same options. Links into one file share it for as long as anything uses it.
  [[nodiscard]] std::shared_ptr<const File> open_other(const std::filesystem::path& path) const;

  // Forgets what was read, for a file that has changed.
  void refresh() const;

  [[nodiscard]] const Container& container() const { return container_; }
  [[nodiscard]] const LruCache<CachedChunk>& chunk_cache() const { return chunk_cache_; }

 private:
  std::string path_;
  std::filesystem::path working_folder_;
  FileOptions options_;
  Container container_;
  LruCache<CachedChunk> chunk_cache_;

  struct Others {
    std::mutex mutex;
    std::map<FileId, std::weak_ptr<const File>> files;
  };
  PerProcess<Others> others_;
};

}  // namespace slab
