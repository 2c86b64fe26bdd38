#include "io/commit/uncommitted_bytes.hpp"

#include "io/memory_file.hpp"
#include "support/watched_disk.hpp"

namespace test {
namespace {

ByteVector bytes_of(const auto& source, std::uint64_t offset, std::uint64_t nbytes) {
  ByteVector bytes(nbytes);
  bytes.resize(source.read_up_to(offset, bytes));
  return bytes;
}

// Most are small and near the end, as libhdf5's are.
void write_at_random(Random& random, slab::UncommittedBytes& file, ByteVector& model) {
  const ByteVector bytes = random.bytes(random.skewed(random.one_in(20) ? 300000 : 6000));
  const std::uint64_t offset = random.one_in(2)
                                   ? model.size() + random.skewed(20000) - 1
                                   : model.size() + 1 - random.skewed(model.size() + 1);
  file.write(offset, bytes);
  model.resize(std::max(model.size(), offset + bytes.size()));
  std::ranges::copy(bytes, &model[offset]);
}

}  // namespace

TEST_CASE("uncommitted bytes read as they were written, through savepoints and a full disk") {
  int failures = 0;
  for_each_seed(12, [&](Random& random) {
    WatchedDisk watch;
    const auto disk = watch.wrap(slab::make_writable_memory_file({}, nullptr));
    slab::UncommittedBytes file(*disk, 0, nullptr);
    ByteVector model;
    for (int step = 0; step < 60; ++step) {
      CAPTURE(step);
      const ByteVector before = model;
      file.set_savepoint(slab::UncommittedBytes::IfFull::fail);
      watch.room_nbytes = random.one_in(3) ? random.skewed(100000) : SIZE_MAX;
      bool is_kept = !random.one_in(4);
      try {
        for (std::uint64_t n = random.skewed(20); n > 0; --n) write_at_random(random, file, model);
      } catch (const slab::Error&) {
        is_kept = false;
        ++failures;
      }
      is_kept ? file.release_savepoint() : file.return_to_savepoint();
      if (!is_kept) model = before;
      watch.room_nbytes = SIZE_MAX;
      watch.calls.clear();
      require_same(bytes_of(file, 0, model.size() + 1), model);
    }
    file.complete_tail();
    disk->resize(model.size());
    require_same(bytes_of(*disk, 0, model.size()), model);
  });
  CHECK(failures > 0);
}

TEST_CASE("small writes reach the disk together, and leave wide holes unwritten") {
  WatchedDisk watch;
  const auto disk = watch.wrap(slab::make_writable_memory_file({}, nullptr));
  slab::UncommittedBytes file(*disk, 0, nullptr);
  const ByteVector bytes(100, 7);
  for (int i = 0; i < 1000; ++i) file.write(file.size() + 50, bytes);
  file.complete_tail();
  CHECK(watch.calls.size() == 1);

  watch.calls.clear();
  for (int i = 0; i < 10; ++i) file.write(file.size() + 50000, bytes);
  file.complete_tail();
  REQUIRE(watch.calls.size() == 10);
  CHECK(watch.calls.back().bytes == bytes);
}

TEST_CASE("the log of a small change is smaller than a page") {
  const Sample sample({.shape = {100000}});
  WatchedDisk watch;
  slab::FileOptions options;
  options.mode = slab::OpenMode::update;
  const h5slab::File file = watch.open(sample.path(), options);
  const h5slab::Dataset x = file.dataset("x");
  h5slab::Space one = x.space();
  const int value = -1;
  x.write(&value, sizeof value, {.file_space = &one.select_hyperslab({50000}, {1}, {1})});
  file.commit();
  CHECK(x.read<int>()[50000] == value);
  for (const WatchedDisk::Call& call : watch.calls) CHECK(call.bytes.size() < 1024);
}

}  // namespace test
