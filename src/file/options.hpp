// What a caller chooses when opening a file. h5slab_file_options describes each choice.
#pragma once

#include <functional>
#include <memory>

#include "format/container.hpp"
#include "io/http/storage_options.hpp"
#include "io/writable_file.hpp"

namespace slab {

// The values are those of h5slab_other_files.
enum class OtherFiles : std::uint8_t { raw_data_nearby, none, any };

// The values are those of h5slab_missing_sources.
enum class MissingSources : std::uint8_t { error, fill };

// The values are those of h5slab_mode.
enum class OpenMode : std::uint8_t { read, update, create, replace, update_or_create };

// Names the oldest version of the format that a writer may use. The values are those of
// h5slab_format.
enum class Format : std::uint8_t { automatic, earliest, v1_8, v1_10, latest };

// The values are those of h5slab_strategy.
enum class SpaceStrategy : std::uint8_t { managers, pages, aggregators, none };

// Says how a writer finds room in a file. The first four are stored in a new one.
struct SpaceOptions {
  SpaceStrategy strategy = SpaceStrategy::managers;
  bool keeps_free_space = false;
  std::uint64_t least_free_nbytes = 1;
  std::uint64_t page_nbytes = 4 * kKiB;
  std::uint64_t alignment_nbytes = 1;
  std::uint64_t least_aligned_nbytes = 1;
  std::uint64_t metadata_block_nbytes = 0;
};

// Says whether a new object records the order of its links and attributes, and when it changes.
struct Tracking {
  bool order = false;
  bool times = false;
  bool operator==(const Tracking&) const = default;
};

inline constexpr std::size_t kDefaultChunkCacheNbytes = 16 * kMiB;

// Returns the part of the process's budget that all files share for their decoded chunks.
SharedBudget default_chunk_budget();

// Makes a budget for a file whose caller has set a limit. Up to the default, it is a part of the
// process's. A larger one comes on top of that, and no other file can push its chunks out.
SharedBudget chunk_budget_of(std::size_t nbytes);

struct FileOptions {
  SharedBudget chunk_budget = default_chunk_budget();  // The files that this one opens share it.
  std::size_t device_cache_nbytes = 0;
  bool ignore_locks = false;
  bool swmr = false;
  std::uint64_t kept_nbytes = 1024 * kMiB;
  OtherFiles other_files = OtherFiles::raw_data_nearby;
  MissingSources missing_sources = MissingSources::error;
  Limits limits;
  std::shared_ptr<const StorageOptions> storage{};  // Null stands for the defaults.
  bool is_in_memory = false;  // The caller provides the bytes, so the path is only a name.

  OpenMode mode = OpenMode::read;
  Format format = Format::automatic;
  Format newest_format = Format::automatic;
  Durability durability = Durability::disk;
  Tracking tracking{};
  SpaceOptions space{};
  Bytes user_block{};  // These bytes are borrowed only while the file is being opened.
  std::size_t write_cache_nbytes = 64 * kMiB;
  // Tests use this to watch the disk, or to make it fail.
  std::function<std::unique_ptr<WritableFile>(std::unique_ptr<WritableFile>)> wrap_disk{};
};

// Notes that the user has named this path. If it is a URL, the options' headers are for its host.
FileOptions with_given_path(FileOptions options, const std::string& path);

}  // namespace slab
