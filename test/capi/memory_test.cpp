#include <atomic>
#include <thread>

#include "support/testing.hpp"

namespace test {
namespace {

// It gives at most `most_nbytes` at a time, and notes whether two threads were ever in it at once.
class VectorSource : public h5slab::Source {
 public:
  explicit VectorSource(ByteVector initial) : bytes(std::move(initial)) {}

  std::uint64_t size() override { return bytes.size(); }
  std::size_t read(std::uint64_t offset, std::span<std::byte> out) override {
    if (is_broken) throw std::runtime_error("the tape has torn");
    if (++inside_ > 1) was_shared = true;
    ++read_count;
    std::this_thread::yield();
    const std::size_t start = std::min(offset, bytes.size());
    const std::size_t nbytes = std::min({out.size(), bytes.size() - start, most_nbytes});
    std::ranges::copy(std::as_bytes(std::span(bytes)).subspan(start, nbytes), out.begin());
    --inside_;
    return nbytes;
  }
  void write(std::uint64_t offset, std::span<const std::byte> given) override {
    bytes.resize(std::max(bytes.size(), offset + given.size()));
    std::memcpy(&bytes[offset], given.data(), given.size());
  }
  void resize(std::uint64_t nbytes) override { bytes.resize(nbytes); }
  [[nodiscard]] const char* name() const override { return "tape"; }
  [[nodiscard]] bool is_slow() const override { return says_slow; }

  ByteVector bytes;
  std::size_t most_nbytes = SIZE_MAX;
  bool says_slow = false;
  bool is_broken = false;
  std::atomic<int> read_count = 0;
  std::atomic<bool> was_shared = false;

 private:
  std::atomic<int> inside_ = 0;
};

h5slab_file_options options_for_mode(h5slab_mode mode) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.mode = mode;
  return options;
}

void count_release(void* count) {
  ++*static_cast<int*>(count);
}

}  // namespace

TEST_CASE("an image is read where it lies, and released with its last handle") {
  const Sample sample({.type = H5T_STD_I32LE, .shape = {1000}});
  ByteVector image = load_file(sample.path());
  int release_count = 0;
  h5slab_file* raw = nullptr;
  h5slab::check(h5slab_file_open_memory(image.data(), image.size(), count_release, &release_count,
                                        nullptr, &raw));
  {
    const h5slab::Dataset x = h5slab::File(raw).dataset("x");
    image[image.size() - sizeof(int)] ^= 1;
    CHECK(x.read<int>().back() == 998);
    CHECK(release_count == 0);
  }
  CHECK(release_count == 1);

  CHECK(h5slab_file_open_memory(image.data(), 5, count_release, &release_count, nullptr, &raw) ==
        H5SLAB_ERROR_TRUNCATED);
  CHECK(h5slab_file_open_memory(nullptr, 5, count_release, &release_count, nullptr, &raw) ==
        H5SLAB_ERROR_BAD_ARGUMENT);
  CHECK(raw == nullptr);
  CHECK(release_count == 3);
}

TEST_CASE("a writer in memory leaves its image alone, and gives a new one") {
  const Sample sample({.shape = {1000}, .chunks = {100}, .tweak = shuffle_and_deflate});
  const ByteVector image = load_file(sample.path());
  const h5slab_file_options update = options_for_mode(H5SLAB_MODE_UPDATE);
  const auto file = h5slab::File::open_memory(std::as_bytes(std::span(image)), &update);
  file.dataset("x").write(counting(1000, 7));
  const std::vector<std::byte> changed = file.image();
  CHECK(h5slab::File::open_memory(changed).dataset("x").read<int>() == counting(1000, 7));
  file.commit();
  require_same(image, load_file(sample.path()));

  std::uint64_t nbytes = 0;
  ByteVector small(10);
  CHECK(h5slab_file_read_image(file.get(), small.data(), small.size(), &nbytes) ==
        H5SLAB_ERROR_SHORT_BUFFER);
  CHECK(h5slab_file_read_image(file.get(), nullptr, 0, &nbytes) == H5SLAB_OK);
  CHECK(nbytes == changed.size());
}

TEST_CASE("a source's callbacks take turns, and may read less than is asked", "[threads]") {
  const Sample sample({.shape = {1000000}, .chunks = {10000}, .tweak = shuffle_and_deflate});
  const auto source = std::make_shared<VectorSource>(load_file(sample.path()));
  source->most_nbytes = 100;
  auto options = h5slab::defaults<h5slab_read_options>();
  options.threads = 4;
  std::vector<int> values(1000000);
  const h5slab::Type type(H5SLAB_INT32);
  h5slab::File::open_source(source).dataset("x").read(values.data(), values.size() * sizeof(int),
                                                      {.memory_type = &type, .options = &options});
  CHECK((values == counting(1000000)));
  CHECK(!source->was_shared);
  CHECK(source.use_count() == 1);
}

TEST_CASE("a slow source gets fewer reads") {
  const Sample sample({.type = H5T_STD_I32LE, .shape = {400000}, .chunks = {10000}});
  const auto count_reads = [&](bool is_slow) {
    const auto source = std::make_shared<VectorSource>(load_file(sample.path()));
    source->says_slow = is_slow;
    const h5slab::Dataset x = h5slab::File::open_source(source).dataset("x");
    source->read_count = 0;
    CHECK(x.read<int>(x.space().select_hyperslab({0}, {10000}, {40})).back() == 390000);
    return source->read_count.load();
  };
  CHECK(count_reads(false) >= 40);
  CHECK(count_reads(true) <= 10);
}

TEST_CASE("a source is written, and its failures are named") {
  const Sample sample({.shape = {100000}});
  const auto source = std::make_shared<VectorSource>(load_file(sample.path()));
  const h5slab_file_options update = options_for_mode(H5SLAB_MODE_UPDATE);
  {
    const auto file = h5slab::File::open_source(source, &update);
    file.dataset("x").write(counting(100000, 7));
  }
  save_file(sample.path(), source->bytes);
  CHECK((sample.open().read<int>() == counting(100000, 7)));

  const h5slab::Dataset x = h5slab::File::open_source(source).dataset("x");
  source->is_broken = true;
  require_error(H5SLAB_ERROR_IO, {"tape", "failed to read", "the tape has torn"},
                [&] { std::ignore = x.read<int>(); });
}

TEST_CASE("a source that lacks a callback is refused, and released") {
  int release_count = 0;
  auto source = h5slab::defaults<h5slab_source>();
  source.context = &release_count;
  source.release = count_release;
  const auto refuses = [&](h5slab_mode mode, const std::string& callback) {
    const h5slab_file_options options = options_for_mode(mode);
    h5slab_file* raw = nullptr;
    require_error(H5SLAB_ERROR_BAD_ARGUMENT, {callback + " is NULL"},
                  [&] { h5slab::check(h5slab_file_open_source(&source, &options, &raw)); });
  };
  refuses(H5SLAB_MODE_READ, "get_size");
  source.get_size = [](std::uint64_t*, void*) { return "unused"; };
  refuses(H5SLAB_MODE_READ, "read");
  source.read = [](std::uint64_t, void*, std::size_t, std::size_t*, void*) { return "unused"; };
  refuses(H5SLAB_MODE_REPLACE, "write");
  CHECK(release_count == 3);
}

}  // namespace test
