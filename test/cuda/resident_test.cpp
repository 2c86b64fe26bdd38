// The device chunk cache, on a GPU.

#include <algorithm>

#include "support/cache_checks.hpp"
#include "support/device_reads.hpp"

namespace test {
namespace {

std::optional<std::uint64_t> read_through_gpu_cache(const h5slab::Dataset& dataset,
                                                    const h5slab::Read& how, ByteVector& buffer) {
  const h5slab_read_report report =
      read_by_way_of_device(dataset, how, decoding_on(H5SLAB_DECODE_AUTO), buffer);
  const bool used_it = std::string(report.path).starts_with("device chunk cache");
  return used_it ? std::optional(report.chunks_cached) : std::nullopt;
}

}  // namespace

TEST_CASE("reads of resident chunks give the bytes that H5Dread gives", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  check_random_cached_reads(read_through_gpu_cache, 100);
  check_every_storage_is_cached(read_through_gpu_cache);
}

TEST_CASE("resident chunks are evicted to keep to the budget, also among threads", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  check_eviction(read_through_gpu_cache);
  check_threads_share_a_small_cache(read_through_gpu_cache);
}

TEST_CASE("resident chunks follow writes, resizes and roll-backs", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  check_cache_follows_writes(read_through_gpu_cache, 8);
}

TEST_CASE("a later selection of resident chunks fetches nothing, and closing frees them", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::uint64_t kSize = 3000000;
  constexpr std::uint64_t kNbytes = kSize * sizeof(int);
  const Sample sample({.shape = {kSize}, .chunks = {1000}, .tweak = shuffle_and_deflate});
  std::optional x = with_device_cache(sample.open(), kNbytes);
  std::vector<std::uint64_t> shown;
  auto options = decoding_on(GENERATE(H5SLAB_DECODE_HOST, H5SLAB_DECODE_DEVICE));
  options.progress_context = &shown;
  options.progress = [](std::uint64_t done, std::uint64_t /*total*/, void* list) {
    static_cast<std::vector<std::uint64_t>*>(list)->push_back(done);
    return 0;
  };
  for (const std::uint64_t start : {0, 7}) {
    h5slab::Space tenth = x->space();
    tenth.select_hyperslab({start}, {10}, {kSize / 10});
    ByteVector found(kNbytes / 10);
    ByteVector expected = found;
    shown.clear();
    const h5slab_read_report report =
        read_by_way_of_device(*x, {.file_space = &tenth}, options, found);
    read_on_host(sample.open(), {.file_space = &tenth}, expected);
    require_same(found, expected);
    CHECK(report.chunks_cached == (start == 0 ? 0 : 3000));
    CHECK((report.fetched_nbytes == 0) == (start != 0));
    CHECK(h5slab::device_usage().device_nbytes == kNbytes);
    CHECK(std::ranges::is_sorted(shown));
    CHECK(shown.front() == 0);
    CHECK(std::ranges::count(shown, kNbytes / 10) == 1);
  }
  x.reset();
  CHECK(h5slab::device_usage().device_nbytes == 0);
}

}  // namespace test
