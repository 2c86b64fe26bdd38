#include <sys/stat.h>

#include <set>

#include "support/testing.hpp"

namespace test {

TEST_CASE("a file that cannot be opened says why") {
  const Sample sample({.shape = {1000}, .chunks = {100}},
                      GENERATE(peer::Format::earliest, peer::Format::v18));
  const ByteVector whole = load_file(sample.path());
  const std::string path = sample.path() + ".other";
  const auto open = [&] { const h5slab::File file(path); };
  require_error(H5SLAB_ERROR_NO_FILE, {"sample.h5.other", "no such file"}, open);

  for (const std::size_t size :
       {std::size_t{5}, std::size_t{30}, std::size_t{200}, whole.size() - 1}) {
    save_file(path, {whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(size)});
    require_error(H5SLAB_ERROR_TRUNCATED, {"sample.h5.other", "truncated", std::to_string(size)},
                  open);
  }
  save_file(path, {});
  require_error(H5SLAB_ERROR_NOT_HDF5, {"not an HDF5 file", "empty"}, open);
  save_file(path, ByteVector(100000, 'x'));
  require_error(H5SLAB_ERROR_NOT_HDF5, {"not an HDF5 file", "signature"}, open);
  save_file(path, {'C', 'D', 'F', 1, 0, 0, 0, 0});
  require_error(H5SLAB_ERROR_NOT_HDF5, {"classic netCDF"}, open);
  std::filesystem::remove(path);
  REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  require_error(H5SLAB_ERROR_NOT_HDF5, {"pipe"}, open);
  std::filesystem::remove(path);
  std::filesystem::create_directory(path);
  require_error(H5SLAB_ERROR_NOT_HDF5, {"directory"}, open);
}

TEST_CASE("a wrong path says which part is wrong") {
  const Sample sample([](hid_t file) { peer::create_dataset(file, "g/x", {.shape = {3}}); });
  const auto open = [&](const char* path) { return [&sample, path] { (void)sample.open(path); }; };
  require_error(H5SLAB_ERROR_NOT_FOUND, {"sample.h5", R"(the group "/g" has nothing named "y")"},
                open("/g/y"));
  require_error(H5SLAB_ERROR_NOT_FOUND, {"\"/g/x\" is a dataset"}, open("/g/x/deeper"));
  require_error(H5SLAB_ERROR_NOT_FOUND, {"expected a dataset, found a group"}, open("/g"));
  require_error(H5SLAB_ERROR_NOT_FOUND, {R"(\x1b[31m)"}, open("\x1b[31m"));
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"empty"}, open(""));
}

TEST_CASE("a bad selection is refused, and the old one stays") {
  h5slab::Space space({10, 60});
  space.select_hyperslab({0, 1}, {1, 10}, {2, 6});
  const auto hyperslab = [&](const Extents& start, const Extents& stride, const Extents& count,
                             const Extents& block) {
    return [=, &space] { space.select_hyperslab(start, stride, count, block); };
  };
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"axis 1", "out of range", "index 61", "extent is 60"},
                hyperslab({0, 1}, {1, 10}, {2, 7}, {}));
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"2^64"}, hyperslab({0, 1}, {1, kHalf}, {2, 3}, {}));
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"axis 0"}, hyperslab({UINT64_MAX, 0}, {}, {2, 1}, {}));
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"stride is 0"}, hyperslab({0, 0}, {1, 0}, {2, 2}, {}));
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"overlap"}, hyperslab({0, 0}, {1, 2}, {2, 2}, {1, 3}));
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"expected 2 numbers"}, hyperslab({0}, {}, {2, 2}, {}));
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"point 1", "(10, 0)"},
                [&] { space.select_points(Extents{0, 0, 10, 0}); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"operation"},
                [&] { space.select_points(Extents{0, 0}, H5SLAB_SELECT_OR); });
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"passes 0"},
                [&] { space.select_axes({{0, 1, 1, nullptr}, {5, -3, 3, nullptr}}); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"600 bytes"},
                [&] { space.select_mask(ByteVector(599)); });
  CHECK(space.selected_count() == 12);

  space.select_points(Extents{1, 1});
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"cannot be combined"},
                [&] { space.select_hyperslab({0, 0}, {}, {1, 1}, {}, H5SLAB_SELECT_OR); });
  require_error(H5SLAB_ERROR_LIMIT, {"2^62"}, [] { const h5slab::Space huge({kHalf / 4, 4}); });
}

TEST_CASE("a read that cannot be served writes nothing") {
  const Sample sample({.shape = {60}, .chunks = {20}});
  const h5slab::Dataset x = sample.open();
  std::vector<int> buffer(100, -1);
  const auto read = [&](std::size_t nbytes, const h5slab::Space* memory,
                        const h5slab::Space* file) {
    x.read(buffer.data(), nbytes, {.memory_space = memory, .file_space = file});
  };
  require_error(H5SLAB_ERROR_SHORT_BUFFER, {"too short", "239 bytes", "need 240"},
                [&] { read(239, nullptr, nullptr); });
  require_error(H5SLAB_ERROR_SHORT_BUFFER, {"need 260"},
                [&] { read(256, &h5slab::Space({99}).select_hyperslab({5}, {}, {60}), nullptr); });
  const h5slab::Space larger({61});
  const h5slab::Space flat({6, 10});
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"\"/x\"", "index 60"},
                [&] { read(400, nullptr, &larger); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"rank 2"}, [&] { read(400, nullptr, &flat); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"selects 60", "61"},
                [&] { read(400, &larger, nullptr); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"buffer is NULL"}, [&] { x.read(nullptr, 400); });
  CHECK(buffer == std::vector(100, -1));
}

TEST_CASE("NULL arguments give errors, and failed opens give NULL") {
  const Sample sample({.shape = {3}});
  const h5slab::File owner(sample.path());
  h5slab_file* file = owner.get();
  CHECK(h5slab_file_open(nullptr, nullptr, &file) == H5SLAB_ERROR_BAD_ARGUMENT);
  CHECK(file == nullptr);
  CHECK(h5slab_file_open(sample.path().c_str(), nullptr, nullptr) == H5SLAB_ERROR_BAD_ARGUMENT);
  h5slab_dataset* dataset = nullptr;
  CHECK(h5slab_dataset_open(nullptr, "x", &dataset) == H5SLAB_ERROR_BAD_ARGUMENT);
  CHECK(h5slab_dataset_read(nullptr, nullptr, nullptr, nullptr, static_cast<void*>(&file), 8,
                            nullptr) == H5SLAB_ERROR_BAD_ARGUMENT);
  CHECK(h5slab_read_many(nullptr, 1, nullptr) == H5SLAB_ERROR_BAD_ARGUMENT);
  CHECK(h5slab_read_many(nullptr, 0, nullptr) == H5SLAB_OK);
  CHECK(h5slab_space_select_all(nullptr) == H5SLAB_ERROR_BAD_ARGUMENT);
  CHECK(h5slab_type_native(H5SLAB_NOT_NATIVE) == nullptr);
  CHECK(h5slab_file_close(nullptr) == H5SLAB_OK);
}

TEST_CASE("option structs may be older or newer than the library") {
  const Sample sample({.shape = {3}});
  struct Newer {
    h5slab_file_options known;
    std::uint64_t unknown;
  } options{};
  const auto open = [&] { const h5slab::File file(sample.path(), &options.known); };
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"struct_size is 0"}, open);
  options.known.max_nesting = -1;
  options.known.struct_size = offsetof(h5slab_file_options, max_nesting);
  CHECK_NOTHROW(open());
  options.known.max_nesting = 0;
  options.known.struct_size = sizeof options;
  CHECK_NOTHROW(open());
  options.unknown = 1;
  require_error(H5SLAB_ERROR_UNSUPPORTED, {"does not know"}, open);
}

TEST_CASE("each status has a name of its own") {
  std::set<std::string> names;
  for (int status = 0; status <= H5SLAB_ERROR_INTERNAL; ++status) {
    names.insert(h5slab_status_name(static_cast<h5slab_status>(status)));
  }
  CHECK(names.size() == H5SLAB_ERROR_INTERNAL + 1);
}

}  // namespace test
