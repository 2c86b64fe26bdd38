#include "support/watched_file.hpp"

namespace test {
namespace {

std::string name_of(int i) {
  return "item " + std::to_string(i * 7919 % 10007) + std::string(i % 50, 'k');
}

void add_scalar(hid_t file, const std::string& path, int value) {
  peer::write_all(peer::create_dataset(file, path, {}), &value);
}

int read_scalar(const h5slab::File& file, const std::string& path) {
  return file.dataset(path).read<int>().at(0);
}

}  // namespace

TEST_CASE("old, compact and dense groups of any size") {
  const auto format = GENERATE(peer::Format::earliest, peer::Format::latest);
  const int count = GENERATE(1, 8, 9, 300, 10000);
  const Sample sample(
      [&](hid_t file) {
        for (int i = 0; i < 7; ++i) add_scalar(file, "values/" + std::to_string(i), i);
        const Id group(H5Gcreate2(file, "g", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        for (int i = 0; i < count; ++i) {
          ok(H5Lcreate_hard(file, ("values/" + std::to_string(i % 7)).c_str(), group,
                            name_of(i).c_str(), H5P_DEFAULT, H5P_DEFAULT));
        }
      },
      format);
  WatchedFile watched(sample.path());
  const h5slab::File file = watched.open();
  CHECK(read_scalar(file, "/g/" + name_of(count - 1)) == (count - 1) % 7);
  CHECK(watched.reads < 40);
  for (int i = 0; i < count; i += 1 + count / 1000) {
    REQUIRE(read_scalar(file, "/g/" + name_of(i)) == i % 7);
  }
  for (const char* absent : {"/g/a", "/g/item 5 ", "/g/z"}) {
    require_error(H5SLAB_ERROR_NOT_FOUND, {"nothing named"}, [&] { read_scalar(file, absent); });
  }
}

TEST_CASE("very long names in a dense group") {
  const std::string long_name(9000, 'n');
  const Sample sample(
      [&](hid_t file) {
        for (int i = 0; i < 20; ++i) add_scalar(file, long_name + std::to_string(i), i);
      },
      GENERATE(peer::Format::earliest, peer::Format::latest));
  CHECK(read_scalar(h5slab::File(sample.path()), long_name + "13") == 13);
}

TEST_CASE("paths and soft links") {
  const Sample sample(
      [](hid_t file) {
        add_scalar(file, "a/b/température", 5);
        const auto link = [&](const char* name, const char* target) {
          ok(H5Lcreate_soft(target, file, name, H5P_DEFAULT, H5P_DEFAULT));
        };
        link("a/relative", "b");
        link("a/b/absolute", "/a/relative/température");
        link("dangling", "/a/gone");
        link("ping", "pong");
        link("pong", "ping");
      },
      GENERATE(peer::Format::earliest, peer::Format::latest));
  const h5slab::File file(sample.path());
  for (const char* path : {"a/b/température", "//a/./b//température/", "a/relative/absolute"}) {
    CHECK(read_scalar(file, path) == 5);
  }
  require_error(H5SLAB_ERROR_NOT_FOUND, {"links to \"/a/gone\""},
                [&] { read_scalar(file, "dangling"); });
  require_error(H5SLAB_ERROR_LIMIT, {"cycle"}, [&] { read_scalar(file, "ping"); });
}

TEST_CASE("object headers continue in further blocks, and share messages") {
  const Sample sample(
      [](hid_t file) {
        const Id committed(H5Tcopy(H5T_STD_I16BE));
        ok(H5Tcommit2(file, "type", committed, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        for (const char* name : {"x", "y", "z"}) {
          const hid_t type = name[0] == 'x' ? committed : H5T_STD_I64BE;
          peer::write_all(
              peer::create_dataset(
                  file, name,
                  {.type = type, .shape = {50}, .chunks = {8}, .tweak = shuffle_and_deflate}),
              counting(50).data(), H5T_NATIVE_INT);
        }
        for (int i = 0; i < 24; ++i) {
          const Id attribute(H5Acreate_by_name(
              file, std::string(1, "xyz"[i % 3]).c_str(), name_of(i).c_str(), H5T_NATIVE_INT,
              peer::make_space({100}), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        }
      },
      GENERATE(peer::Format::earliest, peer::Format::v18),
      [shares = GENERATE(false, true)](hid_t creation) {
        if (!shares) return;
        ok(H5Pset_shared_mesg_nindexes(creation, 1));
        ok(H5Pset_shared_mesg_index(creation, 0, H5O_SHMESG_ALL_FLAG, 1));
      });
  for (const char* name : {"x", "y", "z"}) CHECK(sample.open(name).read<int>() == counting(50));
}

}  // namespace test
