#include <sys/resource.h>

#include <algorithm>

#include "support/device_reads.hpp"
#include "support/random_virtual.hpp"

namespace test {
namespace {

struct BoxMapping {
  std::string file;
  std::string dataset;
  Extents start;  // Of the whole source, in the virtual dataset.
  Extents shape;
};

void add_virtual(hid_t file, const std::string& name, const Extents& shape,
                 const std::vector<BoxMapping>& mappings) {
  peer::create_dataset(
      file, name, {.shape = shape, .tweak = [&](hid_t creation) {
                     const int fill = -1;
                     ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill));
                     for (const BoxMapping& mapping : mappings) {
                       const Id place = peer::make_space(shape);
                       peer::select(place, mapping.start, {}, mapping.shape);
                       ok(H5Pset_virtual(creation, place, mapping.file.c_str(),
                                         mapping.dataset.c_str(), peer::make_space(mapping.shape)));
                     }
                   }});
}

void add_source(hid_t file, const Extents& shape, int first) {
  peer::write_all(
      peer::create_dataset(file, "source",
                           {.shape = shape, .chunks = shape, .tweak = shuffle_and_deflate}),
      counting(peer::product(shape), first).data());
}

}  // namespace

TEST_CASE("a virtual dataset reads under every kind of selection") {
  const peer::TemporaryFolder folder;
  const Extents shape{30, 200, 8};
  const Extents part{10, 100, 8};
  add_source(peer::create_file(folder / "other.h5"), part, 100000);
  const Sample sample(
      [&](hid_t file) {
        add_source(file, part, 0);
        add_virtual(file, "x", shape,
                    {{".", "source", {1, 2, 0}, part},
                     {folder / "other.h5", "source", {11, 100, 0}, part},
                     {".", "source", {20, 0, 0}, part}});
      },
      peer::Format::latest);
  const h5slab_read_report report = sample.open().explain();
  CHECK_FALSE(report.uses_libhdf5);
  CHECK(report.chunks_touched == 2);
  CHECK(std::string(report.path) ==
        "2 of a virtual dataset's sources > fetch > deflate > copy + unshuffle");

  std::vector<int> whole(peer::product(shape));
  ok(H5Dread(sample.open_with_peer(), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, whole.data()));
  REQUIRE(std::ranges::max(whole) == 107999);
  for_each_seed(40, [&](Random& random) {
    const TwinSpace space = random_selection(random, shape);
    std::vector<int> expected;
    for (const std::int64_t offset : peer::selected_offsets(space.theirs)) {
      expected.push_back(whole[offset]);
    }
    REQUIRE((sample.open().read<int>(space.ours) == expected));
  });

  auto options = h5slab::defaults<h5slab_file_options>();
  options.other_files = H5SLAB_OTHER_FILES_NONE;
  require_error(H5SLAB_ERROR_FORBIDDEN, {"other_files"},
                [&] { (void)h5slab::File(sample.path(), &options).dataset("x").read<int>(); });
}

TEST_CASE("a large virtual dataset is read from the file that was opened") {
  const Extents shape{7, 1000, 1000};
  const Sample sample(
      [&](hid_t file) {
        add_source(file, {7, 900, 1000}, 0);
        add_virtual(file, "x", shape, {{".", "source", {0, 50, 0}, {7, 900, 1000}}});
      },
      peer::Format::latest);
  TwinSpace space(shape);
  space.select_hyperslab({1, 3, 7}, {1, 9, 100}, {6, 110, 9});
  require_same_read(sample, space, nullptr, number_types()[4]);

  const h5slab::Dataset x = sample.open();
  const std::vector<int> before = x.read<int>(space.ours);
  save_file(sample.path(), {1, 2, 3});
  CHECK(x.read<int>(space.ours) == before);
}

TEST_CASE("a virtual dataset grows with numbered sources") {
  const peer::TemporaryFolder folder;
  peer::create_dataset(
      peer::create_file(folder / "main.h5", peer::Format::latest), "x",
      {.shape = {0}, .max_shape = {H5S_UNLIMITED}, .tweak = [](hid_t creation) {
         const Id place = peer::make_space({0}, {H5S_UNLIMITED});
         peer::select(place, {0}, {4}, {H5S_UNLIMITED}, {4});
         ok(H5Pset_virtual(creation, place, "part-%b.h5", "source", peer::make_space({4})));
       }});
  h5slab::Dataset x = h5slab::File(folder / "main.h5").dataset("x");
  for (int part = 0; part < 3; ++part) {
    CHECK(x.read<int>() == counting(4 * part));
    add_source(peer::create_file(folder / ("part-" + std::to_string(part) + ".h5")), {4}, 4 * part);
    x.refresh();
  }
}

TEST_CASE("a source that is damaged, forbidden or circular is an error") {
  const peer::TemporaryFolder folder;
  const peer::TemporaryFolder elsewhere;
  save_file(elsewhere / "secret", ByteVector(16, 1));
  add_source(peer::create_file(folder / "cut.h5"), {4}, 0);
  std::filesystem::resize_file(folder / "cut.h5", 1000);
  peer::create_dataset(peer::create_file(folder / "leak.h5"), "source",
                       {.shape = {4}, .tweak = [&](hid_t creation) {
                          ok(H5Pset_external(creation, (elsewhere / "secret").c_str(), 0, 16));
                        }});
  add_virtual(peer::create_file(folder / "loop.h5", peer::Format::latest), "source", {4},
              {{"main.h5", "loop", {0}, {4}}});
  {
    const Id file = peer::create_file(folder / "main.h5", peer::Format::latest);
    for (const std::string name : {"cut", "leak", "loop"}) {
      add_virtual(file, name, {4}, {{name + ".h5", "source", {0}, {4}}});
    }
    add_virtual(file, "self", {4}, {{".", "self", {0}, {4}}});
  }
  const auto read = [&](const char* name) {
    return [&, name] { (void)h5slab::File(folder / "main.h5").dataset(name).read<int>(); };
  };
  require_error(H5SLAB_ERROR_TRUNCATED, {"cut.h5"}, read("cut"));
  require_error(H5SLAB_ERROR_FORBIDDEN, {"secret"}, read("leak"));
  require_error(H5SLAB_ERROR_LIMIT, {"cycle"}, read("loop"));
  require_error(H5SLAB_ERROR_LIMIT, {"cycle"}, read("self"));
}

TEST_CASE("random virtual datasets have libhdf5's values") {
  for_each_seed(150, [](Random& random) {
    const peer::TemporaryFolder folder;
    const std::string path = folder / "virtual.h5";
    const std::vector<int> values = write_random_virtual(random, path);
    check_virtual(random, open_filling(path), values, read_on_host);
  });
}

TEST_CASE("the device chunk cache holds tiles of a virtual dataset") {
  const auto read = [](const h5slab::Dataset& dataset, h5slab::Read how, ByteVector& buffer) {
    std::ignore = read_through_cache_on_host(dataset, how, buffer);
  };
  for_each_seed(40, [&](Random& random) {
    const peer::TemporaryFolder folder;
    const std::vector<int> values = write_random_virtual(random, folder / "virtual.h5");
    check_virtual(random, open_filling(folder / "virtual.h5", 1 << 24), values, read);
  });
}

TEST_CASE("a missing source is an error that names it, but only if it is needed") {
  const Sample sample([](hid_t file) {
    add_source(file, {4}, 0);
    add_virtual(file, "x", {16},
                {{".", "source", {0}, {4}},
                 {"absent.h5", "source", {4}, {4}},
                 {".", "nothing", {8}, {2}},
                 {".", "source", {10}, {6}}});
  });
  const auto read = [&](const h5slab::Dataset& x, std::uint64_t start, std::uint64_t count) {
    TwinSpace space({16});
    space.select_hyperslab({start}, {}, {count});
    return x.read<int>(space.ours);
  };
  const h5slab::Dataset x = sample.open();
  CHECK(read(x, 0, 4) == counting(4));
  CHECK(read(x, 10, 4) == counting(4));
  require_error(H5SLAB_ERROR_NO_FILE, {"absent.h5", "missing_sources"}, [&] { read(x, 3, 2); });
  require_error(H5SLAB_ERROR_NO_FILE, {"nothing", "missing_sources"}, [&] { read(x, 9, 1); });
  require_error(H5SLAB_ERROR_NO_FILE, {"has 4 elements", "needs 6"}, [&] { read(x, 12, 3); });
  CHECK(read(open_filling(sample.path()), 2, 14) ==
        std::vector{2, 3, -1, -1, -1, -1, -1, -1, 0, 1, 2, 3, -1, -1});
}

TEST_CASE("a chunk is decoded once, however many mappings draw on it", "[threads]") {
  constexpr std::uint64_t kRows = 600;
  const Extents shape{kRows, 512};
  const Sample sample([&](hid_t file) {
    peer::write_all(
        peer::create_dataset(file, "source",
                             {.shape = shape, .chunks = {100, 512}, .tweak = shuffle_and_deflate}),
        counting(peer::product(shape)).data());
    peer::create_dataset(file, "x", {.shape = shape, .tweak = [&](hid_t creation) {
                                       const Id from = peer::make_space(shape);
                                       const Id to = peer::make_space(shape);
                                       for (std::uint64_t row = 0; row < kRows; ++row) {
                                         peer::select(from, {row * 7 % kRows, 0}, {}, {1, 512});
                                         peer::select(to, {row, 0}, {}, {1, 512});
                                         ok(H5Pset_virtual(creation, to, ".", "source", from));
                                       }
                                     }});
  });
  CHECK(sample.open().explain().pieces == 6);
  const std::vector<int> found = sample.open().read<int>();
  for (std::uint64_t i = 0; i < found.size(); i += 97) {
    REQUIRE(std::cmp_equal(found[i], i / 512 * 7 % kRows * 512 + i % 512));
  }
}

TEST_CASE("more sources than descriptors are read, and a changed one is noticed", "[threads]") {
  constexpr int kFiles = 200;
  const peer::TemporaryFolder folder;
  std::vector<BoxMapping> mappings;
  for (std::uint64_t i = 0; i < kFiles; ++i) {
    mappings.push_back({std::to_string(i) + ".h5", "source", {40 * i}, {40}});
    add_source(peer::create_file(folder / mappings.back().file), {40}, static_cast<int>(40 * i));
  }
  add_virtual(peer::create_file(folder / "main.h5"), "x", {40UL * kFiles}, mappings);

  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_NOFILE, &before) == 0);
  const rlimit few{64, before.rlim_max};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &few) == 0);
  const std::shared_ptr<void> restore(nullptr, [&](void*) { setrlimit(RLIMIT_NOFILE, &before); });
  h5slab::Dataset x = h5slab::File(folder / "main.h5").dataset("x");
  CHECK((x.read<int>() == counting(40UL * kFiles)));

  add_source(peer::create_file(folder / "new.h5"), {40}, 1);
  std::filesystem::rename(folder / "new.h5", folder / "0.h5");
  require_error(H5SLAB_ERROR_STALE, {"0.h5"}, [&] { std::ignore = x.read<int>(); });
  x.refresh();
  CHECK(x.read<int>()[0] == 1);
}

}  // namespace test
