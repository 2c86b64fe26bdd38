#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "codec/pipeline/pipeline.hpp"
#include "device/cache.hpp"
#include "format/container.hpp"
#include "write/editor.hpp"

namespace slab {

// The values are those of h5slab_other_files.
enum class OtherFiles : std::uint8_t { raw_data_nearby, none, any };

// The values are those of h5slab_mode.
enum class OpenMode : std::uint8_t { read, update, create, replace, update_or_create };

class MinMaxIndex;
class Writer;

struct FileOptions {
  std::size_t chunk_cache_nbytes = 16 * kMiB;
  std::size_t device_cache_nbytes = 0;
  bool ignore_locks = false;
  OtherFiles other_files = OtherFiles::raw_data_nearby;
  Limits limits;

  OpenMode mode = OpenMode::read;
  Format format = Format::automatic;
  bool tracks_order = false;
  Bytes user_block{};  // Only while the file is being opened.
  std::size_t write_cache_nbytes = 64 * kMiB;
  std::function<std::unique_ptr<WritableFile>(std::unique_ptr<WritableFile>)>
      wrap_disk{};  // For tests.
};

// Puts the file's name before the message of a failure.
template <class Action>
auto naming_the_file(const std::string& path, const Action& action) {
  return in_context([&] { return "file " + quote(path); }, action);
}

struct CachedChunk {
  Buffer buffer;
  Arrangement arrangement = Arrangement::plain;
};

// An open file. Its objects share it, and it closes with the last of them. Safe for many threads.
class File : public std::enable_shared_from_this<File> {
 public:
  static std::shared_ptr<const File> open(const std::string& path, const FileOptions& options);

  // `path` is used in messages.
  File(std::string path, std::shared_ptr<const ByteSource> source, FileOptions options,
       std::shared_ptr<Writer> writer = nullptr);

  // Null unless this process has the file open for writing, through this File or another. Then all
  // use of the File needs a FileAccess.
  [[nodiscard]] Writer* writer() const { return writer_.get(); }

  // Starts afresh from the writer's bytes, unless it has already since they last changed.
  void follow_writer() const;

  // It changes each time that happens.
  [[nodiscard]] std::uint64_t version() const { return seen_edits_; }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const FileOptions& options() const { return options_; }

  // As it was when the file was opened, wherever the process has moved since.
  [[nodiscard]] std::filesystem::path absolute_path() const { return working_folder_ / path_; }

  // With the same options. Links into one file share it for as long as anything uses it.
  [[nodiscard]] std::shared_ptr<const File> open_other(const std::filesystem::path& path) const;

  // Forgets what was read, for a file that has changed.
  void refresh() const;

  [[nodiscard]] const Container& container() const { return *container_; }
  [[nodiscard]] const LruCache<CachedChunk>& chunk_cache() const { return chunk_cache_; }
  [[nodiscard]] const DeviceCache& device_cache() const { return device_cache_; }

  // What scans have learnt. They use it only while the file has its first stamp.
  [[nodiscard]] const LruCache<MinMaxIndex>& minmax_cache() const { return minmax_cache_; }

  // What came from a closed file can still read.
  void note_closed() const { is_closed_ = true; }
  [[nodiscard]] bool is_closed() const { return is_closed_; }

 private:
  std::string path_;
  std::filesystem::path working_folder_;
  FileOptions options_;
  std::shared_ptr<Writer> writer_;
  mutable bool is_closed_ = false;  // The writer's lock guards these three.
  mutable std::uint64_t seen_edits_ = 0;
  mutable std::uint64_t seen_write_calls_ = 0;
  mutable std::unique_ptr<const Container> container_;
  LruCache<CachedChunk> chunk_cache_;
  DeviceCache device_cache_{options_.device_cache_nbytes};
  LruCache<MinMaxIndex> minmax_cache_{32 * kMiB};

  struct Others {
    std::mutex mutex;
    std::map<FileId, std::weak_ptr<const File>> files;
  };
  PerProcess<Others> others_;
};

}  // namespace slab
