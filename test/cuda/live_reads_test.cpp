// No cache on the GPU carries values from one commit into another.

#include "support/live_files.hpp"

namespace test {

TEST_CASE("reads into device memory keep their commit, and move on with a refresh", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::size_t kCount = 1 << 20;
  const Sample sample({.shape = {kCount},
                       .chunks = {1 << 14},
                       .tweak = GENERATE(peer::Tweak(), peer::Tweak(shuffle_and_deflate))});
  const h5slab::File writer = open_hasty_writer(sample.path());
  const std::size_t cache_nbytes = GENERATE(0, 64 << 20);
  const h5slab::File reader =
      open_as_stranger(sample.path(), {.device_cache_nbytes = cache_nbytes, .limits = {}});
  const h5slab::Dataset x = reader.dataset("x");
  const h5slab::DeviceBuffer on_device(kCount * sizeof(int));
  const auto read = [&] {
    std::vector<int> found(kCount);
    x.read_device(on_device.get(), kCount * sizeof(int), nullptr);
    on_device.copy_to(found.data());
    return found;
  };
  for (int first = 1; first < 4; ++first) {
    writer.dataset("x").write(counting(kCount, first));
    writer.commit();
    CHECK((read() == counting(kCount, first - 1)));
    reader.refresh();
    if (first != 2) CHECK((read() == counting(kCount, first)));
  }
}

}  // namespace test
