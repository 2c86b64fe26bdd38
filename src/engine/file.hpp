#pragma once

#include <memory>
#include <string>

#include "codec/pipeline.hpp"
#include "format/container.hpp"

namespace slab {

struct FileOptions {
  std::size_t chunk_cache_nbytes = 16 * kMiB;
  bool ignore_locks = false;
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
  [[nodiscard]] const Container& container() const { return container_; }
  [[nodiscard]] const LruCache<CachedChunk>& chunk_cache() const { return chunk_cache_; }

 private:
  std::string path_;
  Container container_;
  LruCache<CachedChunk> chunk_cache_;
};

}  // namespace slab
