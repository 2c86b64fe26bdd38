#include <atomic>
#include <thread>

#include "support/testing.hpp"

namespace test {
namespace {

constexpr std::uint64_t kSharedSize = 1 << 19;

peer::DatasetSpec shared_line() {
  return {.shape = {kSharedSize}, .chunks = {2048}, .tweak = shuffle_and_deflate};
}

// Catch2's assertions are for one thread, so this only returns its verdict.
bool reads_correctly(const h5slab::Dataset& x, Random& random) {
  const std::uint64_t stride = random.skewed(1000);
  const std::uint64_t start = random.below(stride);
  const std::uint64_t count =
      random.one_in(2) ? kSharedSize / stride : random.skewed(kSharedSize / stride);
  auto options = h5slab::defaults<h5slab_read_options>();
  options.threads = 4;
  std::vector<int> values(count);
  x.read(
      values.data(), count * sizeof(int),
      {.file_space = &x.space().select_hyperslab({start}, {stride}, {count}), .options = &options});
  for (std::uint64_t i = 0; i < count; i += 1 + i / 64) {
    if (std::cmp_not_equal(values[i], start + i * stride)) return false;
  }
  return true;
}

}  // namespace

TEST_CASE("16 threads read on one handle, and on their own", "[threads]") {
  const Sample sample(shared_line());
  const h5slab::File file(sample.path());
  const h5slab::Dataset shared = file.dataset("x");
  h5slab::Space pending = shared.space();  // Its first readers race to resolve the union.
  pending.select_hyperslab({0}, {}, {2}).select_hyperslab({9000}, {}, {1}, {}, H5SLAB_SELECT_OR);
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads(16);
    for (std::size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&, i] {
        Random random(i);
        if (shared.read<int>(pending) != std::vector{0, 1, 9000}) ++wrong;
        for (int round = 0; round < 6; ++round) {
          if (!reads_correctly(shared, random) || !reads_correctly(file.dataset("x"), random) ||
              !reads_correctly(sample.open(), random)) {
            ++wrong;
          }
        }
      });
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("a forked child reads while the parent's threads are reading") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  skip("the sanitizers' own locks do not survive a fork among threads");
#else
  const Sample sample(shared_line());
  const h5slab::Dataset x = sample.open();
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads(4);
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::jthread([&, i](const std::stop_token& stop) {
      for (Random random(i); !stop.stop_requested();) wrong += reads_correctly(x, random) ? 0 : 1;
    });
  }
  for_each_seed(40, [&](Random& random) {
    REQUIRE(succeeds_in_child([&] {
      return reads_correctly(x, random) && reads_correctly(sample.open(), random) &&
             succeeds_in_child([&] { return reads_correctly(x, random); });
    }));
  });
  threads.clear();
  CHECK(wrong == 0);
#endif
}

}  // namespace test
