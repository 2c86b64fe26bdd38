// What h5slab_dataset_options and its kin can ask of a new object, as libhdf5 reads it back.

#include "support/file_comparison.hpp"
#include "support/new_file.hpp"

namespace test {
namespace {

TEST_CASE("unwritten strings have their fill value") {
  NewFile made;
  const auto fill = h5slab::Values::from_strings({"none"});
  const h5slab::Dataset texts =
      made.root.create_dataset("texts", h5slab::Type::string(), {3}, {.fill_values = &fill});
  h5slab::Space middle({3});
  texts.write_values(h5slab::Values::from_strings({"one"}), &middle.select_hyperslab({1}, {}, {1}));
  const h5slab::Values found = texts.read_values();
  CHECK((found.string(0) == "none" && found.string(1) == "one" && found.string(2) == "none"));
  made.close();
  require_same_file(made.path);
}

TEST_CASE("options that do not suit a new dataset are refused") {
  const NewFile made;
  const auto one = h5slab::Values::from_strings({"a"});
  const auto two = h5slab::Values::from_strings({"a", "b"});
  const auto refused = [&](const std::string& part, const h5slab::Type& type,
                           const h5slab::Storage& storage) {
    require_error(H5SLAB_ERROR_BAD_ARGUMENT, {part},
                  [&] { made.root.create_dataset("x", type, {4}, storage); });
  };
  const h5slab::Type number = h5slab::Type::of<int>();
  refused("one fill value", h5slab::Type::string(), {.fill_values = &two});
  refused("variable part", number, {.fill_values = &one});
  refused("contiguous", number, {.chunk_shape = {2}, .externals = {{"raw"}}});
  refused("external file 1", number, {.externals = {{"raw", 0, 8}, {""}}});
  CHECK(made.root.links().empty());
}

TEST_CASE("a commit deletes an anonymous group, but not what has another link") {
  NewFile made;
  const h5slab::Object group = made.root.create_anonymous_group();
  const h5slab::Dataset x = group.create_dataset("x", h5slab::Type::of<int>(), {4});
  x.write(counting(4));
  made.root.link_hard("kept", x.object());
  made.file.commit();
  require_error(H5SLAB_ERROR_STALE, {}, [&] { group.create_group("late"); });
  CHECK(x.object().info().link_count == 1);
  CHECK(x.read<int>() == counting(4));
  made.close();
  require_same_file(made.path);
}

TEST_CASE("the library tells what it has to work with") {
  CHECK(h5slab::libhdf5_version() == std::array{H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE});
  CHECK(h5slab::is_filter_native(H5SLAB_FILTER_DEFLATE));
  CHECK_FALSE(h5slab::is_filter_native(300));
  CHECK_FALSE(h5slab::is_filter_native(0x10000 + H5SLAB_FILTER_DEFLATE));
}

}  // namespace
}  // namespace test
