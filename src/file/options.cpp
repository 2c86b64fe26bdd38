#include "file/options.hpp"

#include "io/http/url.hpp"

namespace slab {
namespace {

constinit const CacheBudget budget_for_chunks(kDefaultChunkCacheNbytes, &process_cache_budget);

}  // namespace

SharedBudget default_chunk_budget() {
  return share_global(budget_for_chunks);
}

SharedBudget chunk_budget_of(std::size_t nbytes) {
  const bool needs_more = nbytes > kDefaultChunkCacheNbytes;
  return std::make_shared<CacheBudget>(nbytes, needs_more ? nullptr : &process_cache_budget);
}

FileOptions with_given_path(FileOptions options, const std::string& path) {
  if (options.storage == nullptr || !is_url(path)) return options;
  auto storage = std::make_shared<StorageOptions>(*options.storage);
  storage->given_url = path;
  options.storage = std::move(storage);
  return options;
}

}  // namespace slab
