// A file that is open for writing, and the handles, threads and processes around it.

#include <sys/stat.h>

#include <thread>

#include "support/file_model.hpp"

namespace test {
namespace {

h5slab::File for_update(const Sample& sample) {
  return {sample.path(), H5SLAB_MODE_UPDATE};
}

bool is_locked_for(const std::string& path, h5slab_mode mode) {
  return succeeds_in_child([&] {
    auto options = h5slab::defaults<h5slab_file_options>();
    options.mode = mode;
    h5slab_file* file = nullptr;
    return h5slab_file_open(path.c_str(), &options, &file) == H5SLAB_ERROR_LOCKED;
  });
}

}  // namespace

TEST_CASE("each mode opens what it should") {
  const peer::TemporaryFolder folder;
  const std::string path = folder / "file.h5";
  require_error(H5SLAB_ERROR_NO_FILE, {"file.h5"}, [&] { h5slab::File(path, H5SLAB_MODE_UPDATE); });
  require_error(H5SLAB_ERROR_NO_FILE, {"folder"},
                [&] { h5slab::File(folder / "none/file.h5", H5SLAB_MODE_CREATE); });
  h5slab::File(path, H5SLAB_MODE_CREATE).close();
  require_error(H5SLAB_ERROR_EXISTS, {"file.h5"}, [&] { h5slab::File(path, H5SLAB_MODE_CREATE); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"reading only"},
                [&] { h5slab::File(path).object().create_group("g"); });

  save_file(path, ByteVector(3000, 'x'));
  require_error(H5SLAB_ERROR_NOT_HDF5, {},
                [&] { h5slab::File(path, H5SLAB_MODE_UPDATE_OR_CREATE); });
  require_same(load_file(path), ByteVector(3000, 'x'));
}

TEST_CASE("a replaced file stays until the first commit, and passes on its permissions and links") {
  const Sample sample({.shape = {5}});
  const ByteVector old = load_file(sample.path());
  const std::string link = sample.path() + ".link";
  std::filesystem::create_symlink(sample.path(), link);
  chmod(sample.path().c_str(), 0640);
  for (const bool commits : {false, true}) {
    h5slab::File file(link, H5SLAB_MODE_REPLACE);
    file.object().create_group("g");
    CHECK(is_locked_for(sample.path(), H5SLAB_MODE_REPLACE));
    if (!commits) file.rollback();
    require_same(load_file(sample.path()), old);
    file.close();
  }
  require_contents(contents_by_libhdf5(sample.path()), {{"/", {}}, {"/g", {}}});
  CHECK(std::filesystem::status(sample.path()).permissions() == std::filesystem::perms{0640});
}

TEST_CASE("an exception rolls a C++ file back") {
  const Sample sample({.shape = {5}});
  const ByteVector old = load_file(sample.path());
  const auto write_and_throw = [&](h5slab_mode mode) {
    const h5slab::File file(sample.path(), mode);
    file.object().create_group("g");
    throw std::range_error("planted");
  };
  CHECK_THROWS_AS(write_and_throw(GENERATE(H5SLAB_MODE_UPDATE, H5SLAB_MODE_REPLACE)),
                  std::range_error);
  require_same(load_file(sample.path()), old);
}

TEST_CASE("one writer at a time, of either library") {
  const Sample sample({.shape = {5}}, GENERATE(peer::Format::earliest, peer::Format::latest));
  {
    const h5slab::File file = for_update(sample);
    for (const h5slab_mode mode : {H5SLAB_MODE_READ, H5SLAB_MODE_UPDATE, H5SLAB_MODE_REPLACE}) {
      CHECK(is_locked_for(sample.path(), mode) == (mode != H5SLAB_MODE_READ));
    }
    CHECK_THROWS(peer::open_file(sample.path()));
    require_error(H5SLAB_ERROR_LOCKED, {"locked"}, [&] { h5slab::File::recover(sample.path()); });
  }
  for (const unsigned flags : {H5F_ACC_RDONLY, H5F_ACC_RDWR}) {
    const Id theirs = peer::open_file(sample.path(), flags);
    require_error(H5SLAB_ERROR_LOCKED, {"sample.h5", "locked"}, [&] { for_update(sample); });
  }
  CHECK(for_update(sample).dataset("x").read<int>() == counting(5));
}

TEST_CASE("opens in one process share the file, and see its changes at once") {
  const Sample sample(
      {.shape = {6}, .chunks = {4}, .max_shape = {H5S_UNLIMITED}, .tweak = shuffle_and_deflate});
  h5slab::File first = for_update(sample);
  const h5slab::File second = for_update(sample);
  const h5slab::Dataset seen = sample.open();
  CHECK(seen.read<int>() == counting(6));
  h5slab::Batches batches = seen.batches(4 * sizeof(int));
  batches.next();

  first.dataset("x").write(counting(6, 10));
  first.close();
  second.dataset("x").append(0, 2, counting(2, 16).data(), 8);
  CHECK(seen.read<int>() == counting(8, 10));
  CHECK(*static_cast<const int*>(batches.next().value().data) == 14);
  second.rollback();
  CHECK(seen.read<int>() == counting(6, 10));
}

TEST_CASE("handles become stale with their objects, even if the address is used again") {
  const Sample sample({.shape = {5}});
  h5slab::File file = for_update(sample);
  const h5slab::Object root = file.object();
  const h5slab::Dataset x = file.dataset("x");
  const auto create = [&](const char* path) {
    return root.create_dataset(path, h5slab::Type::of<int>(), {5});
  };
  const auto require_stale = [](const h5slab::Dataset& dataset) {
    require_error(H5SLAB_ERROR_STALE, {"deleted, or rolled back"},
                  [&] { std::ignore = dataset.read<int>(); });
    require_error(H5SLAB_ERROR_STALE, {}, [&] { dataset.write(counting(5)); });
  };
  const h5slab::Dataset undone = create("y");
  file.rollback();
  const h5slab::Dataset deleted = create("g/y");
  require_stale(undone);
  root.link_hard("kept", create("g/z").object());
  const h5slab::Dataset kept = file.dataset("g/z");
  root.delete_link("g");
  create("g/y");
  require_stale(deleted);
  kept.write(counting(5, 1));

  file.close();
  require_error(H5SLAB_ERROR_STALE, {"closed"}, [&] { x.write(counting(5, 1)); });
  CHECK(x.read<int>() == counting(5));
  CHECK(contents_by_libhdf5(sample.path()).at("/kept").values == counting(5, 1));
}

TEST_CASE("a forked child cannot harm its parent's open file") {
  const Sample sample({.shape = {5}}, GENERATE(peer::Format::earliest, peer::Format::latest));
  h5slab::File file = for_update(sample);
  const h5slab::Dataset x = file.dataset("x");
  x.write(counting(5, 3));
  file.object().create_group("g");
  file.object().write_attribute("a", 1);
  const ByteVector before = load_file(sample.path());
  CHECK(succeeds_in_child([&] {
    const bool is_refused =
        h5slab_dataset_resize(x.get(), Extents{5}.data()) == H5SLAB_ERROR_STALE &&
        h5slab_file_commit(file.get()) == H5SLAB_ERROR_STALE &&
        h5slab_file_rollback(file.get()) == H5SLAB_ERROR_STALE &&
        h5slab_file_close(file.release()) == H5SLAB_ERROR_STALE;
    H5close();  // As an exit does.
    return is_refused;
  }));
  require_same(load_file(sample.path()), before);
  CHECK(is_locked_for(sample.path(), H5SLAB_MODE_UPDATE));
  file.close();
  require_contents(
      contents_by_libhdf5(sample.path()),
      {{"/", {.attributes = {{"a", 1}}}}, {"/g", {}}, {"/x", {false, {5}, counting(5, 3)}}});
}

TEST_CASE("a writer outlives the program's shutting libhdf5 down") {
  const Sample sample([](hid_t) {}, GENERATE(peer::Format::earliest, peer::Format::latest));
  CHECK(succeeds_in_child([&] {  // Or the other tests would lose their identifiers.
    FileModel model(3);
    h5slab::File file = for_update(sample);
    for (int i = 0; i < 30; ++i) {
      model.change(file);
      if (i % 10 == 9) ok(H5close());
    }
    file.close();
    return contents_by_libhdf5(sample.path()) == model.now();
  }));
}

TEST_CASE("a write's callback can cancel, and cannot pull the file from under it") {
  const Sample sample({.shape = {5}});
  const h5slab::File file = for_update(sample);
  auto options = h5slab::defaults<h5slab_write_options>();
  options.progress_context = file.get();
  options.progress = [](std::uint64_t, std::uint64_t, void* handle) {
    return h5slab_file_rollback(static_cast<h5slab_file*>(handle)) == H5SLAB_ERROR_BAD_ARGUMENT ? 1
                                                                                                : 0;
  };
  require_error(H5SLAB_ERROR_CANCELLED, {},
                [&] { file.dataset("x").write(counting(5, 1).data(), 20, {.options = &options}); });
  CHECK(file.dataset("x").read<int>() == counting(5));
}

TEST_CASE("a first write that was cancelled can be made again") {
  constexpr std::size_t kCount = 1 << 20;
  const Sample sample([](hid_t) {});
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Dataset x = file.object().create_dataset("x", h5slab::Type::of<int>(), {kCount});
  auto options = h5slab::defaults<h5slab_write_options>();
  options.threads = 1;
  options.progress = [](std::uint64_t done, std::uint64_t, void*) { return done > 0 ? 1 : 0; };
  const std::vector<int> values = counting(kCount, 1);
  require_error(H5SLAB_ERROR_CANCELLED, {},
                [&] { x.write(values.data(), 4 * kCount, {.options = &options}); });
  x.write(values);
  file.close();
  CHECK((contents_by_libhdf5(sample.path()).at("/x").values == values));
}

TEST_CASE("threads write, read and commit through one file", "[threads]") {
  constexpr std::uint64_t kThreads = 6;
  constexpr std::uint64_t kRow = 70000;
  const Sample sample(
      {.shape = {kThreads, kRow}, .chunks = {2, 20000}, .tweak = shuffle_and_deflate});
  const h5slab::File file = for_update(sample);
  const h5slab::Dataset x = file.dataset("x");
  std::atomic<int> agreed = 0;
  {
    std::vector<std::jthread> threads(kThreads);
    for (std::uint64_t t = 0; t < kThreads; ++t) {
      threads[t] = std::jthread([&, t] {
        h5slab::Space row = x.space();
        row.select_hyperslab({t, 0}, {}, {1, kRow});
        for (int round = 2; round >= 0; --round) {
          const std::vector<int> values = counting(kRow, static_cast<int>(t * kRow) + round + 1);
          x.write(values, &row);
          if (round == 1) file.commit();
          agreed += x.read<int>(row) == values ? 1 : 0;
        }
      });
    }
  }
  CHECK(agreed == 3 * kThreads);
  CHECK((x.read<int>() == counting(kThreads * kRow, 1)));
}

}  // namespace test
