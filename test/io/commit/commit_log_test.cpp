#include <zlib.h>

#include "io/commit/spill_store.hpp"
#include "support/file_model.hpp"

namespace test {
namespace {

void append_number(ByteVector& bytes, std::uint64_t number, int nbytes = 8) {
  for (int i = 0; i < nbytes; ++i) bytes.push_back(static_cast<std::uint8_t>(number >> 8 * i));
}

// A log as docs/commit-log.md describes it, that puts `value` at `offset` in `file`.
ByteVector log_for(const ByteVector& file, std::uint64_t offset, int value, int version = 1) {
  ByteVector log;
  append_number(log, offset);
  append_number(log, 4);
  append_number(log, value, 4);
  log.insert(log.end(), file.begin(), file.begin() + 256);
  append_number(log, 0);
  append_number(log, file.size());
  append_number(log, file.size());
  append_number(log, crc32_z(0, log.data(), log.size()), 4);
  append_number(log, version, 4);
  for (const char letter : std::string("h5slabRL")) log.push_back(letter);
  return log;
}

ByteVector joined(ByteVector first, const ByteVector& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

TEST_CASE("a log of version 1 is honoured, and any other is not applied") {
  const Sample sample({.shape = {3}});
  const ByteVector plain = load_file(sample.path());
  const std::uint64_t offset = sample.open().find_chunk({0}).offset;
  const auto first_after_recovery = [&](const ByteVector& bytes) {
    save_file(sample.path(), bytes);
    const int seen = sample.open().read<int>()[0];
    require_same(load_file(sample.path()), bytes);
    h5slab::File::recover(sample.path());
    CHECK(contents_by_libhdf5(sample.path()).at("/x").values[0] == seen);
    return seen;
  };
  const ByteVector log = log_for(plain, offset, 42);
  CHECK(first_after_recovery(joined(plain, log)) == 42);

  SECTION("damaged") {
    for (std::size_t at = 0; at < log.size() - 12; at += 7) {
      ByteVector damaged = log;
      damaged[at] ^= 4U;
      CHECK(first_after_recovery(joined(plain, damaged)) == 0);
    }
  }
  SECTION("of another file") {
    ByteVector foreign = plain;
    foreign[40] ^= 1U;
    CHECK(first_after_recovery(joined(plain, log_for(foreign, offset, 42))) == 0);
  }
  SECTION("of a later version") {
    save_file(sample.path(), joined(plain, log_for(plain, offset, 42, 3)));
    require_error(H5SLAB_ERROR_UNSUPPORTED, {"version 3"},
                  [&] { h5slab::File::recover(sample.path()); });
    require_error(H5SLAB_ERROR_UNSUPPORTED, {"version 3"}, [&] { std::ignore = sample.open(); });
  }
}

TEST_CASE("a log of version 2 counts only while the file is marked") {
  const Sample sample({.shape = {3}});
  const ByteVector plain = load_file(sample.path());
  ByteVector bytes = joined(plain, log_for(plain, sample.open().find_chunk({0}).offset, 42, 2));
  const bool is_marked = GENERATE(false, true);
  if (is_marked) bytes[8] = 0xFF;
  save_file(sample.path(), bytes);
  const std::vector expected{is_marked ? 42 : 0, 1, 2};
  CHECK(sample.open().read<int>() == expected);
  CHECK(h5slab::File::recover(sample.path()));
  CHECK(contents_by_libhdf5(sample.path()).at("/x").values == expected);
}

TEST_CASE("without a lock, only recover finishes another writer's commit") {
  const Sample sample({.shape = {3}});
  const ByteVector plain = load_file(sample.path());
  ByteVector bytes = joined(plain, log_for(plain, sample.open().find_chunk({0}).offset, 42, 2));
  bytes[8] = 0xFF;
  save_file(sample.path(), bytes);
  const ScopedEnvironment unlocked("HDF5_USE_FILE_LOCKING", "FALSE");
  const h5slab_mode mode = GENERATE(H5SLAB_MODE_UPDATE, H5SLAB_MODE_REPLACE);
  require_error(H5SLAB_ERROR_LOCKED, {"h5slab recover"},
                [&] { h5slab::File(sample.path(), mode); });
  require_same(load_file(sample.path()), bytes);
  CHECK(h5slab::File::recover(sample.path()));
  CHECK(contents_by_libhdf5(sample.path()).at("/x").values[0] == 42);
}

TEST_CASE("a log is not applied once libhdf5 has written to the file") {
  const Sample sample({.shape = {3}}, GENERATE(peer::Format::earliest, peer::Format::latest));
  const ByteVector plain = load_file(sample.path());
  save_file(sample.path(), joined(plain, log_for(plain, sample.open().find_chunk({0}).offset, 42)));
  const bool adds = GENERATE(false, true);
  {
    const Id file = peer::open_file(sample.path(), H5F_ACC_RDWR);
    peer::write_all(Id(H5Dopen2(file, "x", H5P_DEFAULT)), counting(3, 7).data());
    if (adds) peer::create_group(file, "g");
  }
  CHECK(sample.open().read<int>() == counting(3, 7));
  h5slab::File::recover(sample.path());
  CHECK(sample.open().read<int>() == counting(3, 7));
}

TEST_CASE("a dataset's bytes cannot pose as a log") {
  const Sample sample([](hid_t file) {
    peer::write_all(peer::create_dataset(file, "x", {.shape = {3}}), counting(3).data());
    peer::write_all(peer::create_dataset(file, "last", {.type = H5T_NATIVE_UCHAR, .shape = {5000}}),
                    ByteVector(5000).data());
  });
  ByteVector bytes = load_file(sample.path());
  REQUIRE(sample.open("last").find_chunk({0}).offset + 5000 == bytes.size());
  bytes.resize(bytes.size() - log_for(bytes, 0, 0).size());
  save_file(sample.path(), joined(bytes, log_for(bytes, sample.open().find_chunk({0}).offset, 42)));
  CHECK(!h5slab::File::recover(sample.path()));
  CHECK(sample.open().read<int>() == counting(3));
}

TEST_CASE("more than fits in memory can be overwritten, rolled back, undone and committed") {
  constexpr std::size_t kCount = slab::SpillStore::kMemoryNbytes / sizeof(int) + 500000;
  const Sample sample({.shape = {kCount}});
  const std::vector<int> values = counting(kCount, 1);
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Dataset x = file.dataset("x");
  x.write(values);
  CHECK((x.read<int>() == values));
  file.rollback();
  CHECK(x.read<int>().back() == kCount - 1);
  x.write(values);
  auto late = h5slab::defaults<h5slab_write_options>();
  late.threads = 1;
  late.progress = [](std::uint64_t done, std::uint64_t total, void*) {
    return total - done < 3000000 ? 1 : 0;
  };
  require_error(H5SLAB_ERROR_CANCELLED, {},
                [&] { x.write(counting(kCount, 2).data(), 4 * kCount, {.options = &late}); });
  file.close();
  CHECK((contents_by_libhdf5(sample.path()).at("/x").values == values));
}

TEST_CASE("data past the superblock's end of file is not cut off") {
  const Sample sample({.shape = {5000}, .chunks = {1000}});
  ByteVector bytes = load_file(sample.path());
  const std::uint64_t end = bytes.size() - 100;
  std::memcpy(&bytes[40], &end, sizeof end);
  save_file(sample.path(), bytes);
  require_error(H5SLAB_ERROR_CORRUPT, {"h5clear --increment"},
                [&] { h5slab::File::recover(sample.path()); });
  require_error(H5SLAB_ERROR_CORRUPT, {"h5clear --increment"},
                [&] { h5slab::File(sample.path(), H5SLAB_MODE_UPDATE); });
  require_same(load_file(sample.path()), bytes);
}

TEST_CASE("what a dead writer left past the end does not show in a new dataset") {
  const Sample sample({.shape = {3}});
  save_file(sample.path(), joined(load_file(sample.path()), ByteVector(100000, 0xee)));
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Dataset y = file.object().create_dataset("y", h5slab::Type::of<int>(), {20000});
  y.write(std::vector{0}, &y.space().select_hyperslab({5}, {}, {1}));
  CHECK((y.read<int>() == std::vector(20000, 0)));
  file.close();
  CHECK((contents_by_libhdf5(sample.path()).at("/y").values == std::vector(20000, 0)));
}

}  // namespace test
