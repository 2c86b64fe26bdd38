// h5slab_object_copy, judged by libhdf5. The tests of Python's copy have the dimension scales.

#include <array>

#include "support/file_model.hpp"
#include "support/testing.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

// The group "g" has users of the type "g/t", and of the type "outer" from outside it.
void write_group_to_copy(hid_t file) {
  const Id group = peer::create_group(file, "g");
  const Id inner(H5Tcopy(H5T_NATIVE_INT));
  const Id outer(H5Tcopy(H5T_NATIVE_INT));
  ok(H5Tcommit2(group, "t", inner, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  ok(H5Tcommit2(file, "outer", outer, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  const Id a = peer::create_dataset(
      group, "a", {.type = inner, .shape = {40}, .chunks = {10}, .tweak = shuffle_and_deflate});
  peer::write_all(a, counting(40).data());
  peer::create_dataset(group, "b", {.type = outer, .shape = {2}});
  peer::create_dataset(group, "c", {.type = outer, .shape = {2}});
  peer::add_attribute(a, "n", outer, {1}, counting(1).data());
  const std::array references{peer::address_of(a), peer::address_of(outer),
                              peer::address_of(Id(H5Gopen2(file, "/", H5P_DEFAULT)))};
  peer::add_attribute(group, "to", H5T_STD_REF_OBJ, {3}, references.data());
  ok(H5Lcreate_hard(group, "a", group, "again", H5P_DEFAULT, H5P_DEFAULT));
}

std::uint64_t address_at(hid_t file, const std::string& path) {
  return peer::address_of(Id(H5Oopen(file, path.c_str(), H5P_DEFAULT)));
}

std::uint64_t address_of_type_at(hid_t file, const std::string& path) {
  const Id type(H5Dget_type(Id(H5Dopen2(file, path.c_str(), H5P_DEFAULT))));
  REQUIRE(H5Tcommitted(type) > 0);
  return peer::address_of(type);
}

Extents references_at(hid_t file, const std::string& path) {
  Extents addresses(3);
  ok(H5Aread(Id(H5Aopen_by_name(file, path.c_str(), "to", H5P_DEFAULT, H5P_DEFAULT)),
             H5T_STD_REF_OBJ, addresses.data()));
  return addresses;
}

std::vector<int> elements_by_libhdf5(const std::string& path, const std::string& name) {
  std::vector<int> found(40);
  ok(H5Dread(peer::open_dataset(path, name), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
             found.data()));
  return found;
}

}  // namespace

TEST_CASE("a copy in another file shares its types, and redirects its references") {
  const Sample sample(write_group_to_copy);
  const std::string path = sample.path() + ".copy";
  std::vector<std::string> warnings;
  {
    const h5slab::File file(path, H5SLAB_MODE_CREATE);
    h5slab::File(sample.path())
        .object("g")
        .copy_to(file.object(), "new/h",
                 {.on_warning = [&](auto& /*source*/, auto& text) { warnings.push_back(text); }});
    CHECK(file.object().links().size() == 1);
    CHECK(file.check_all().damaged == 0);
  }
  CHECK(elements_by_libhdf5(path, "new/h/a") == counting(40));
  const Id file = peer::open_file(path);
  CHECK(address_at(file, "new/h/again") == address_at(file, "new/h/a"));
  CHECK(address_of_type_at(file, "new/h/a") == address_at(file, "new/h/t"));
  const std::uint64_t outer = address_of_type_at(file, "new/h/b");
  CHECK(address_of_type_at(file, "new/h/c") == outer);
  const Id attribute(H5Aopen_by_name(file, "new/h/a", "n", H5P_DEFAULT, H5P_DEFAULT));
  CHECK(peer::address_of(Id(H5Aget_type(attribute))) == outer);
  CHECK(references_at(file, "new/h") == Extents{address_at(file, "new/h/a"), outer, 0});
  CHECK(warnings ==
        std::vector<std::string>{"a reference leads out of the copy, and becomes null"});
}

TEST_CASE("a copy within a file shares the types that lie outside it") {
  const Sample sample(write_group_to_copy);
  const auto references = GENERATE(H5SLAB_REFERENCES_REDIRECT, H5SLAB_REFERENCES_AS_LIBHDF5);
  {
    const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
    file.object("g").copy_to(file.object(), "g/h", {.references = references});
    CHECK(!file.object("g/h").find_link("h"));
  }
  CHECK(elements_by_libhdf5(sample.path(), "g/h/a") == counting(40));
  const Id file = peer::open_file(sample.path());
  CHECK(address_of_type_at(file, "g/h/a") == address_at(file, "g/h/t"));
  CHECK(address_of_type_at(file, "g/h/b") == address_at(file, "outer"));
  CHECK(references_at(file, "g/h") ==
        Extents{address_at(file, references == H5SLAB_REFERENCES_REDIRECT ? "g/h/a" : "g/a"),
                address_at(file, "outer"), address_at(file, "/")});
}

TEST_CASE("expanding a reference to the root copies nothing twice") {
  const Sample sample(write_group_to_copy);
  const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  int count = 0;
  file.object("g").copy_to(file.object(), "h",
                           {.references = H5SLAB_REFERENCES_EXPAND,
                            .on_copied = [&](auto& /*source*/, auto& /*copy*/) { ++count; }});
  CHECK(count == 7);
  CHECK(file.check_all().damaged == 0);
}

TEST_CASE("a copy gets the chunks and filters that its callback chooses") {
  const Sample sample(write_group_to_copy);
  const std::string path = sample.path() + ".copy";
  const auto choose = [](const h5slab::Dataset& dataset) -> std::optional<h5slab::Storage> {
    if (dataset.info().filter_count == 0) return std::nullopt;
    return h5slab::Storage{.chunk_shape = {7}, .filters = {{H5SLAB_FILTER_FLETCHER32}}};
  };
  {
    const h5slab::File file(path, H5SLAB_MODE_CREATE);
    h5slab::File(sample.path())
        .object()
        .copy_into(file.object(), {.memory_nbytes = 100, .choose_storage = choose});
    const h5slab::Dataset a = file.dataset("g/a");
    CHECK(Extents{a.info().chunk_shape[0], a.info().filter_count} == Extents{7, 1});
    CHECK(file.dataset("g/b").info().layout == H5SLAB_LAYOUT_CONTIGUOUS);
  }
  CHECK(elements_by_libhdf5(path, "g/a") == counting(40));
}

TEST_CASE("a copy of many small objects within their file is whole, and can be changed") {
  for_each_seed(12, [](Random& random) {
    const peer::TemporaryFolder folder;
    auto options = h5slab::defaults<h5slab_file_options>();
    options.format = static_cast<h5slab_format>(random.below(5));
    options.track_order = static_cast<int>(random.below(2));
    h5slab::File file(folder / "file.h5", H5SLAB_MODE_CREATE, options);
    FileModel model(random.bits());
    while (model.now().size() < 12) model.change(file);
    const h5slab::Object root = file.object();
    std::ignore = root.create_group("top");
    for (const auto& link : root.links()) {
      if (link.name != "top") root.move_link(link.name, "top/" + link.name);
    }
    if (random.one_in(2)) file.commit();

    Contents expected{{"/", model.now().at("/")}};
    for (const std::string top : {"/top", "/copy"}) {
      for (const auto& [path, node] : model.now()) {
        path == "/" ? expected[top] = {} : expected[top + path] = node;
      }
    }
    file.object("top").copy_to(root, "copy");
    require_contents(contents_by_us(file), expected);
    file.object("copy").copy_to(root, "copy/again");
    root.delete_link("copy/again");
    file.close();
    require_contents(contents_by_libhdf5(folder / "file.h5"), expected);
    CHECK(h5slab::File(folder / "file.h5").check_all().damaged == 0);
  });
}

TEST_CASE("each object of the zoo can be copied among small ones, and rolled back") {
  const Sample sample(write_zoo, GENERATE(peer::Format::earliest, peer::Format::latest));
  auto options = h5slab::defaults<h5slab_file_options>();
  options.format = H5SLAB_FORMAT_LATEST;  // The zoo has complex numbers where libhdf5 has them.
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE, options);
  const h5slab::Object root = file.object();
  for (const auto& link : root.links()) {
    CAPTURE(link.name);
    const std::string box = "box of " + link.name;
    for (int i = 0; i < 8; ++i) std::ignore = root.create_group(box + "/g/" + std::to_string(i));
    root.move_link(link.name, box + "/it");
    file.commit();
    file.object(box).copy_to(root, "dropped");
    const h5slab::Object inner = file.object("dropped/g/7");
    file.rollback();
    require_error(H5SLAB_ERROR_STALE, {}, [&] { std::ignore = inner.links(); });
    file.object(box).copy_to(root, "copy of " + link.name);
  }
  file.close();
  CHECK(h5slab::File(sample.path()).check_all().damaged == 0);
}

TEST_CASE("a copy that is cancelled at any step leaves nothing") {
  const Sample sample(write_group_to_copy);
  const h5slab::Object source = h5slab::File(sample.path()).object("g");
  const h5slab::File file(sample.path() + ".copy", H5SLAB_MODE_CREATE);
  const h5slab::Object root = file.object();
  const char* const path = GENERATE(true, false) ? "new/h" : nullptr;
  int steps_left = 0;
  auto options = h5slab::defaults<h5slab_copy_options>();
  options.context = &steps_left;
  options.progress = [](std::uint64_t done, std::uint64_t total, void* left) {
    return done < total && (*static_cast<int*>(left))-- == 0 ? 1 : 0;
  };
  int steps = 0;
  for (;; ++steps) {
    steps_left = steps;
    const h5slab_status status = h5slab_object_copy(source.get(), root.get(), path, &options);
    if (status == H5SLAB_OK) break;
    REQUIRE(status == H5SLAB_ERROR_CANCELLED);
    REQUIRE(root.links().size() + root.attributes().size() == 0);
  }
  CHECK(steps > 10);
  const std::size_t link_count = root.links().size();
  CHECK(h5slab_object_copy(source.get(), root.get(), path, nullptr) == H5SLAB_ERROR_EXISTS);
  CHECK(root.links().size() == link_count);
  CHECK(file.check_all().damaged == 0);
  CHECK(h5slab_object_copy(root.get(), source.get(), "x", nullptr) == H5SLAB_ERROR_BAD_ARGUMENT);
}

}  // namespace test
