#include "file/options.hpp"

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

}  // namespace slab
