#include <algorithm>

#include "support/random_dataset.hpp"

namespace test {
namespace {

struct Mapping {
  std::string file;
  std::string dataset;
  Extents start;  // Of the whole source, in the virtual dataset.
  Extents shape;
};

void add_virtual(hid_t file, const std::string& name, const Extents& shape,
                 const std::vector<Mapping>& mappings) {
  peer::create_dataset(
      file, name, {.shape = shape, .tweak = [&](hid_t creation) {
                     const int fill = -1;
                     ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill));
                     for (const Mapping& mapping : mappings) {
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
                     {"absent.h5", "source", {20, 0, 0}, part}});
      },
      peer::Format::latest);
  const h5slab_read_report report = sample.open().explain();
  CHECK(report.uses_libhdf5);
  CHECK(std::string(report.path).starts_with("virtual dataset in libhdf5"));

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

TEST_CASE("a large virtual dataset is read in tiles, from the file that was opened") {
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

TEST_CASE("libhdf5 gets no source that is damaged, forbidden or circular") {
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

TEST_CASE("a filter that only libhdf5 has is undone there, among our own") {
  constexpr H5Z_filter_t kId = 40124;
  const auto reverse = [](unsigned, std::size_t, const unsigned*, std::size_t nbytes, std::size_t*,
                          void** buffer) {
    std::ranges::reverse(std::span(static_cast<std::uint8_t*>(*buffer), nbytes));
    return nbytes;
  };
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kId, 1, 1, "reverse", nullptr, nullptr, reverse};
  ok(H5Zregister(&filter));
  const Extents shape{90, 200};
  const Sample sample({.shape = shape, .chunks = {32, 64}, .tweak = [](hid_t creation) {
                         ok(H5Pset_shuffle(creation));
                         ok(H5Pset_filter(creation, kId, 0, 0, nullptr));
                         ok(H5Pset_fletcher32(creation));
                       }});
  CHECK(std::string(sample.open().explain().path) ==
        R"(fetch > fletcher32 > filter 40124 ("reverse") in libhdf5 > copy + unshuffle)");
  for_each_seed(10, [&](Random& random) {
    require_same_read(sample, random_selection(random, shape), nullptr, number_types()[9]);
  });
}

TEST_CASE("a missing filter's error gives its name and number, and how to get it") {
  constexpr H5Z_filter_t kId = 40123;
  const auto pass_through = [](unsigned, std::size_t, const unsigned*, std::size_t nbytes,
                               std::size_t*, void**) { return nbytes; };
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kId,     1,       1,
                            "rare\x1b",       nullptr, nullptr, pass_through};
  ok(H5Zregister(&filter));
  const Sample sample({.shape = {10}, .chunks = {5}, .tweak = [](hid_t creation) {
                         ok(H5Pset_filter(creation, kId, 0, 0, nullptr));
                       }});
  CHECK(sample.open().read<int>() == counting(10));
  ok(H5Zunregister(kId));
  require_error(H5SLAB_ERROR_UNSUPPORTED,
                {"40123", R"("rare\x1b")", "HDF5_PLUGIN_PATH", "hdf5plugin"},
                [&] { (void)sample.open().read<int>(); });
}

}  // namespace test
