// The device chunk cache, with host memory standing in for the GPU's.

#include "support/cache_checks.hpp"
#include "support/device_reads.hpp"

namespace test {

TEST_CASE("reads by way of the device cache give the bytes that H5Dread gives") {
  check_random_cached_reads(read_through_cache_on_host, 60);
}

TEST_CASE("the device cache takes every layout and filter") {
  check_every_storage_is_cached(read_through_cache_on_host);
}

TEST_CASE("the device cache keeps what was used last, within its budget") {
  check_eviction(read_through_cache_on_host);
}

TEST_CASE("the device cache follows writes, resizes and roll-backs") {
  check_cache_follows_writes(read_through_cache_on_host, 8);
}

TEST_CASE("threads share a device cache that is too small for all", "[threads]") {
  check_threads_share_a_small_cache(read_through_cache_on_host);
}

}  // namespace test
