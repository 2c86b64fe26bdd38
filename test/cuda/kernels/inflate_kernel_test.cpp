#include "support/codec/inflate_checks.hpp"
#include "support/codec/zlib_streams.hpp"

#ifdef H5SLAB_WITH_CUDA
#include <deque>

#include "cuda/kernels/inflate_kernel.hpp"
#endif

namespace test {

#ifndef H5SLAB_WITH_CUDA

TEST_CASE("the GPU inflates zlib streams", "[gpu]") {
  skip("built without CUDA");
}

#else

namespace {

// An input ends where its allocation does, so that compute-sanitizer sees a read beyond it. An
// output lies between guards.
class ChunkOnDevice {
 public:
  explicit ChunkOnDevice(const StoredChunk& chunk)
      : in_(kGuardNbytes + chunk.misalignment + chunk.bytes.size()),
        out_(chunk.decoded_nbytes + 2 * kGuardNbytes),
        job_{static_cast<slab::Byte*>(in_.get()) + kGuardNbytes + chunk.misalignment,
             static_cast<slab::Byte*>(out_.get()) + kGuardNbytes,
             static_cast<std::uint32_t>(chunk.bytes.size()),
             static_cast<std::uint32_t>(chunk.decoded_nbytes), chunk.has_fletcher32} {
    ByteVector in(kGuardNbytes + chunk.misalignment, kGuard);
    in.insert(in.end(), chunk.bytes.begin(), chunk.bytes.end());
    in_.copy_from(in.data());
    out_.copy_from(ByteVector(out_.nbytes(), kGuard).data());
  }

  [[nodiscard]] const slab::InflateJob& job() const { return job_; }

  [[nodiscard]] ByteVector output() const {
    ByteVector out(out_.nbytes());
    out_.copy_to(out.data());
    const ByteVector guard(kGuardNbytes, kGuard);
    REQUIRE(ByteVector(out.begin(), out.begin() + kGuardNbytes) == guard);
    REQUIRE(ByteVector(out.end() - kGuardNbytes, out.end()) == guard);
    return {out.begin() + kGuardNbytes, out.end() - kGuardNbytes};
  }

 private:
  static constexpr std::size_t kGuardNbytes = 3 * slab::kInflateOutAlignment;
  static constexpr std::uint8_t kGuard = 0xa5;

  h5slab::DeviceBuffer in_;
  h5slab::DeviceBuffer out_;
  slab::InflateJob job_;
};

std::vector<Inflated> inflate_in_one_launch(const std::vector<StoredChunk>& chunks) {
  std::deque<ChunkOnDevice> on_device;
  std::vector<slab::InflateJob> jobs(chunks.size());
  for (std::size_t k = 0; k < chunks.size(); ++k) jobs[k] = on_device.emplace_back(chunks[k]).job();
  const h5slab::DeviceBuffer device_jobs(jobs.size() * sizeof(slab::InflateJob));
  device_jobs.copy_from(jobs.data());
  const h5slab::DeviceBuffer device_statuses(jobs.size() * sizeof(slab::InflateStatus));
  device_statuses.copy_from(ByteVector(device_statuses.nbytes(), 0xff).data());

  REQUIRE(slab::launch_inflate(static_cast<slab::InflateJob*>(device_jobs.get()),
                               static_cast<slab::InflateStatus*>(device_statuses.get()),
                               static_cast<std::uint32_t>(jobs.size()), nullptr) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);

  std::vector<slab::InflateStatus> statuses(jobs.size());
  device_statuses.copy_to(statuses.data());
  std::vector<Inflated> results(jobs.size());
  for (std::size_t k = 0; k < jobs.size(); ++k) results[k] = {statuses[k], on_device[k].output()};
  return results;
}

Inflated inflate_on_device(const StoredChunk& chunk) {
  return inflate_in_one_launch({chunk})[0];
}

}  // namespace

TEST_CASE("the GPU inflates what zlib and libdeflate write", "[gpu][inflate]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  check_sound_streams(inflate_on_device, 300, 1 << 20);
  check_sizes_at_boundaries(inflate_on_device);
}

TEST_CASE("the GPU inflates the rarest tokens and codes", "[gpu][inflate]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  check_longest_tokens(inflate_on_device);
  check_unusual_codes(inflate_on_device);
}

TEST_CASE("the GPU verifies checksums, and tells why a stream fails", "[gpu][inflate]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  check_statuses(inflate_on_device);
  check_fletcher32(inflate_on_device);
}

TEST_CASE("the GPU gives zlib's verdict on damaged streams", "[gpu][inflate]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  check_damaged_streams(inflate_on_device, 1000);
}

// racecheck follows the kernel at some ten kilobytes a second.
TEST_CASE("the GPU inflates short streams of every kind", "[gpu][inflate][racecheck]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  SECTION("sound") {
    check_sound_streams(inflate_on_device, 40, 70000);
  }
  SECTION("damaged") {
    check_damaged_streams(inflate_on_device, 40);
  }
  SECTION("odd") {
    check_unusual_codes(inflate_on_device);
    check_statuses(inflate_on_device);
  }
}

TEST_CASE("damaged streams do not disturb the others of their launch", "[gpu][inflate]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  Random random(0);
  std::vector<StoredChunk> chunks(2000);  // More than a GPU runs at once.
  for (StoredChunk& chunk : chunks) {
    const ByteVector data = varied_data(random, random.skewed(30000));
    chunk = {compress_somehow(random, data), data.size(), false, random.below(4)};
    if (random.one_in(2)) damage(random, chunk.bytes);
  }
  const std::vector<Inflated> results = inflate_in_one_launch(chunks);
  for (std::size_t k = 0; k < chunks.size(); ++k) {
    CAPTURE(k);
    const Inflated expected = inflate_on_host(chunks[k]);
    REQUIRE(results[k].status == expected.status);
    if (expected.status == slab::InflateStatus::ok) require_same(results[k].data, expected.data);
  }
}

TEST_CASE("the GPU inflates a stream of more than 2^32 bits", "[gpu][inflate][unsanitized]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  Random random(0);
  const ByteVector tail = varied_data(random, 1 << 20);
  ByteVector data(std::size_t{514} << 20, 0xfe);
  std::memcpy(&data[data.size() - tail.size()], tail.data(), tail.size());
  const Inflated found = inflate_on_device({compress_only_tail(data, tail.size()), data.size()});
  REQUIRE(found.status == slab::InflateStatus::ok);
  require_same(found.data, data);
}

#endif

}  // namespace test
