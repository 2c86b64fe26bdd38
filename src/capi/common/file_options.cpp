#include "capi/common/file_options.hpp"

#include "capi/common/boundary.hpp"
#include "capi/common/storage_options.hpp"

namespace slab {
namespace {

SpaceOptions to_space_options(const h5slab_file_options& options) {
  constexpr std::uint64_t kLeastPageNbytes = 512;
  constexpr std::uint64_t kMostNbytes = 1024 * kMiB;
  SpaceOptions space{checked_enum(options.space_strategy, SpaceStrategy::none, "space strategy"),
                     options.keep_free_space != 0};
  if (options.least_free_nbytes != 0) space.least_free_nbytes = options.least_free_nbytes;
  if (options.page_nbytes != 0) space.page_nbytes = options.page_nbytes;
  if (options.alignment_nbytes != 0) space.alignment_nbytes = options.alignment_nbytes;
  if (options.least_aligned_nbytes != 0) space.least_aligned_nbytes = options.least_aligned_nbytes;
  space.metadata_block_nbytes = options.metadata_block_nbytes;
  if (space.page_nbytes < kLeastPageNbytes || space.page_nbytes > kMostNbytes) {
    fail(Cause::bad_argument, "expected pages of 512 bytes to 1 GiB, found {}", space.page_nbytes);
  }
  if (space.alignment_nbytes > kMostNbytes) {
    fail(Cause::bad_argument, "expected an alignment of at most 1 GiB, found {}",
         space.alignment_nbytes);
  }
  if (space.metadata_block_nbytes > kMostNbytes) {
    fail(Cause::bad_argument, "expected blocks of metadata of at most 1 GiB, found {}",
         space.metadata_block_nbytes);
  }
  return space;
}

}  // namespace

FileOptions to_file_options(const h5slab_file_options* given) {
  // Deep enough for anyone, and shallow enough for the recursion to fit a small stack.
  constexpr int kMaxNesting = 1024;
  constexpr std::uint64_t kMostKeptNbytes = std::uint64_t{256} << 30;
  const h5slab_file_options options = import_struct(given, "the file options");
  FileOptions result;
  // This comes first, since it takes over the callback's context.
  if (options.storage != nullptr) result.storage = to_storage_options(options.storage);
  if (options.max_nesting < 0 || options.max_nesting > kMaxNesting) {
    fail(Cause::bad_argument, "expected max_nesting from 0 to {}, found {}", kMaxNesting,
         options.max_nesting);
  }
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
  result.swmr = options.swmr != 0;
  require_zero(options.reserved);
  if (options.max_kept_nbytes > kMostKeptNbytes) {
    fail(Cause::bad_argument, "expected max_kept_nbytes of at most 256 GiB, found {}",
         options.max_kept_nbytes);
  }
  if (options.max_kept_nbytes != 0) result.kept_nbytes = options.max_kept_nbytes;
  result.other_files = checked_enum(options.other_files, OtherFiles::any, "other_files option");
  result.missing_sources =
      checked_enum(options.missing_sources, MissingSources::fill, "missing_sources option");
  result.mode = checked_enum(options.mode, OpenMode::update_or_create, "mode");
  result.durability = checked_enum(options.durability, Durability::process, "durability");
  result.format = checked_enum(options.format, Format::latest, "format");
  result.newest_format = checked_enum(options.newest_format, Format::latest, "newest format");
  if (result.newest_format != Format::automatic &&
      result.newest_format < std::max(result.format, Format::v1_8)) {
    fail(Cause::bad_argument, "the newest format cannot be older than 1.8, nor than the oldest");
  }
  result.tracking = {.order = options.track_order != 0, .times = options.track_times != 0};
  result.space = to_space_options(options);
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

}  // namespace slab
