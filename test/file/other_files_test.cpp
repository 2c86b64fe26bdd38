#include "capi/common/handles.hpp"
#include "support/file_comparison.hpp"

namespace test {
namespace {

h5slab::File open_allowing(const std::string& path, h5slab_other_files other_files) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.other_files = other_files;
  return h5slab::File(path, &options);
}

void write_with_raw_data(const std::string& path, const std::string& raw_name) {
  peer::create_dataset(peer::create_file(path), "x",
                       {.type = H5T_NATIVE_UINT8, .shape = {3}, .tweak = [&](hid_t creation) {
                          ok(H5Pset_external(creation, raw_name.c_str(), 0, 3));
                        }});
}

}  // namespace

TEST_CASE("external links are looked for where libhdf5 looks") {
  const peer::TemporaryFolder folder;
  std::filesystem::create_directories(folder / "far");
  for (int value = 0; const char* name : {"near.h5", "far/far.h5"}) {
    const Id file = peer::create_file(folder / name);
    peer::write_all(peer::create_dataset(file, "g/x", {}), &++value);
    ok(H5Lcreate_soft("/g", file, "soft", H5P_DEFAULT, H5P_DEFAULT));
    ok(H5Lcreate_external("main.h5", "/loop", file, "back", H5P_DEFAULT, H5P_DEFAULT));
  }
  {
    const Id file = peer::create_file(folder / "main.h5");
    const auto link = [&](const char* name, const std::string& target, const char* path = "/soft") {
      ok(H5Lcreate_external(target.c_str(), path, file, name, H5P_DEFAULT, H5P_DEFAULT));
    };
    link("beside", "near.h5");
    link("absolute", folder / "far/far.h5");
    link("moved", "/no/such/folder/near.h5");
    link("by prefix", "far.h5");
    link("loop", "near.h5", "back");
  }
  require_same_file(folder / "main.h5");

  std::optional<h5slab::File> file;
  {
    const ScopedFolder only_while_opening(folder / "far");
    file.emplace("../main.h5");
  }
  const auto value_of = [&](const std::string& link) {
    return file->dataset(link + "/x").read<int>().at(0);
  };
  CHECK(value_of("beside") == 1);
  CHECK(value_of("absolute") == 2);
  CHECK(value_of("moved") == 1);
  const h5slab::Object first = file->object("beside");
  CHECK(first.get()->now()->value.file == file->object("moved").get()->now()->value.file);
  require_error(H5SLAB_ERROR_LIMIT, {"cycle"}, [&] { value_of("loop"); });
  require_error(H5SLAB_ERROR_NO_FILE, {"\"far.h5\"", "HDF5_EXT_PREFIX"},
                [&] { value_of("by prefix"); });
  const ScopedEnvironment prefix("HDF5_EXT_PREFIX", "/no/such/folder:" + folder / "far");
  CHECK(value_of("by prefix") == 2);

  file = open_allowing(folder / "main.h5", H5SLAB_OTHER_FILES_NONE);
  CHECK(file->object().links().size() == 5);
  require_error(H5SLAB_ERROR_FORBIDDEN, {"near.h5", "other_files"}, [&] { value_of("beside"); });
}

TEST_CASE("a general reference can lead to another file") {
#if H5_VERSION_GE(1, 12, 0)
  const Sample target({.shape = {5}});
  const Sample sample([&](hid_t file) {
    H5R_ref_t reference;
    ok(H5Rcreate_object(peer::open_file(target.path()), "x", H5P_DEFAULT, &reference));
    peer::write_all(peer::create_dataset(file, "x", {.type = H5T_STD_REF}), &reference);
    ok(H5Rdestroy(&reference));
  });
  const auto follow = [&](h5slab_other_files allowed) {
    const h5slab::Dataset x = open_allowing(sample.path(), allowed).dataset("x");
    return h5slab::Dataset(x.object().follow(x.type(), x.read_values().info().data).object);
  };
  CHECK(follow(H5SLAB_OTHER_FILES_DEFAULT).read<int>() == counting(5));
  require_error(H5SLAB_ERROR_FORBIDDEN, {"other_files"}, [&] { follow(H5SLAB_OTHER_FILES_NONE); });
#else
  skip("libhdf5 writes these from version 1.12 on");
#endif
}

TEST_CASE("external storage in segments, of which one is short") {
  const peer::TemporaryFolder folder;
  {
    const ScopedFolder beside_the_file(folder / ".");
    const Id x =
        peer::create_dataset(peer::create_file("main.h5"), "x",
                             {.shape = {300, 1000}, .tweak = [](hid_t creation) {
                                ok(H5Pset_external(creation, "a.raw", 10, 500001));
                                ok(H5Pset_external(creation, "b.raw", 0, 3));
                                ok(H5Pset_external(creation, "a.raw", 600000, H5F_UNLIMITED));
                              }});
    peer::write_box(x, {0, 0}, {250, 1000}, counting(250000).data());
  }
  require_same_file(folder / "main.h5");
  const h5slab::Dataset x = h5slab::File(folder / "main.h5").dataset("x");
  std::vector<int> expected = counting(250000);
  expected.resize(300000);
  CHECK((x.read<int>() == expected));
  CHECK(x.info().external_count == 3);
  CHECK(x.external(2).offset == 600000);
  std::filesystem::remove(folder / "b.raw");
  require_error(H5SLAB_ERROR_NO_FILE, {"external storage", "b.raw"}, [&] { (void)x.read<int>(); });
}

TEST_CASE("raw data outside the file's folder is refused unless an option allows it") {
  const peer::TemporaryFolder folder;
  std::filesystem::create_directories(folder / "data/below");
  std::filesystem::create_directories(folder / "data2");
  const ByteVector secret{1, 2, 3};
  for (const char* name : {"secret", "data2/secret", "data/below/own"}) {
    save_file(folder / name, secret);
  }
  std::filesystem::create_symlink("../secret", folder / "data/innocent");
  const std::string path = folder / "data/main.h5";
  const auto read = [&](h5slab_other_files allowed) {
    return open_allowing(path, allowed).dataset("x").read<std::uint8_t>();
  };

  for (const std::string& name : std::vector<std::string>{
           "../secret", folder / "secret", "innocent", "../data2/secret", "below/../../secret"}) {
    CAPTURE(name);
    write_with_raw_data(path, name);
    require_error(H5SLAB_ERROR_FORBIDDEN, {"secret", "outside", "other_files"},
                  [&] { read(H5SLAB_OTHER_FILES_DEFAULT); });
    CHECK(read(H5SLAB_OTHER_FILES_ANY) == secret);
  }
  write_with_raw_data(path, "below/own");
  CHECK(read(H5SLAB_OTHER_FILES_DEFAULT) == secret);
  {
    std::filesystem::create_directories(folder / "below");
    save_file(folder / "below/own", {4, 5, 6});
    const ScopedFolder where_libhdf5_looks(folder / ".");
    require_error(H5SLAB_ERROR_FORBIDDEN, {"outside"}, [&] { read(H5SLAB_OTHER_FILES_DEFAULT); });
    CHECK(read(H5SLAB_OTHER_FILES_ANY) == ByteVector{4, 5, 6});
  }
  require_error(H5SLAB_ERROR_FORBIDDEN, {"allows none"}, [&] { read(H5SLAB_OTHER_FILES_NONE); });
}

}  // namespace test
