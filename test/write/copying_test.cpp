// What a faithful copy needs: models, stored chunks, committed types, references and user blocks.

#include <algorithm>
#include <array>

#include "support/testing.hpp"
#include "support/zoo.hpp"

namespace test {

TEST_CASE("a dataset like another takes its chunks as they are stored") {
  const Sample sample(
      {.shape = {10}, .chunks = {4}, .max_shape = {H5S_UNLIMITED}, .tweak = [](hid_t creation) {
         shuffle_and_deflate(creation);
         ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, counting(1, 7).data()));
         ok(H5Pset_fill_time(creation, H5D_FILL_TIME_ALLOC));
       }});
  const std::string path = sample.path() + ".copy";
  const h5slab::Dataset model = sample.open();
  h5slab::File file(path, H5SLAB_MODE_CREATE);
  {
    const h5slab::Dataset copy = file.object().create_dataset_like("g/x", model);
    ByteVector stored(model.find_chunk({5}).nbytes);
    require_error(H5SLAB_ERROR_SHORT_BUFFER, {}, [&] { model.read_chunk({5}, stored.data(), 1); });
    require_error(H5SLAB_ERROR_NOT_FOUND, {},
                  [&] { copy.read_chunk({5}, stored.data(), stored.size()); });
    model.read_chunk({5}, stored.data(), stored.size());
    copy.write(std::vector{-1}, &copy.space().select_points(Extents{4}));
    copy.write_chunk({4}, 0, stored.data(), stored.size());
    // The second has the size of the first, and another mask.
    copy.write_chunk({8}, 2, counting(4).data(), 16);
    copy.write_chunk({8}, 3, counting(4, 20).data(), 16);
    require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"no chunk starts"},
                  [&] { copy.write_chunk({5}, 0, stored.data(), 9); });
    require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"16 bytes"},
                  [&] { copy.write_chunk({0}, 3, stored.data(), 9); });
    CHECK(copy.info().fill_time == H5SLAB_FILL_ALWAYS);

    const h5slab::Dataset rechunked = file.object().create_dataset_like(
        "y", model, nullptr, {.chunk_shape = {3}, .layout = H5SLAB_LAYOUT_CHUNKED});
    CHECK(Extents{rechunked.info().chunk_shape[0], rechunked.info().filter_count} == Extents{3, 0});
    CHECK(rechunked.read<int>() == std::vector(10, 7));
    const h5slab::Type other = h5slab::Type::of<float>();
    require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"the model's type"},
                  [&] { file.object().create_dataset_like("z", model, &other); });
  }
  file.close();
  std::vector<int> found(10);
  ok(H5Dread(peer::open_dataset(path, "g/x"), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
             found.data()));
  CHECK(found == std::vector{7, 7, 7, 7, 4, 5, 6, 7, 20, 21});
}

TEST_CASE("a type with strings keeps its offsets, and its fill value") {
  const Id type =
      compound_type({{"a", H5T_STD_U8LE}, {"text", string_type()}, {"b", H5T_STD_I16BE}}, 3);
  const Sample sample([&](hid_t file) {
    peer::create_dataset(file, "x", {.type = type, .shape = {2}});
    peer::create_dataset(
        file, "words",
        {.type = string_type(), .shape = {2}, .tweak = [](hid_t creation) {
           ok(H5Pset_fill_value(creation, string_type(),
                                static_cast<const void*>(std::array{"none"}.data())));
         }});
  });
  const h5slab::File file(sample.path() + ".copy", H5SLAB_MODE_CREATE);
  CHECK(file.object().create_dataset_like("x", sample.open()).type() == sample.open().type());
  CHECK(file.object().create_dataset_like("words", sample.open("words")).read_values().string(1) ==
        "none");
}

TEST_CASE("a committed type is shared, and a user block and a comment are kept") {
  const peer::TemporaryFolder folder;
  const std::string path = folder / "new.h5";
  const ByteVector block(1024, 'u');
  auto options = h5slab::defaults<h5slab_file_options>();
  options.user_block = block.data();
  options.user_block_nbytes = 1000;
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"user block"},
                [&] { h5slab::File(path, H5SLAB_MODE_CREATE, options); });
  options.user_block_nbytes = block.size();
  {
    const h5slab::File file(path, H5SLAB_MODE_CREATE, options);
    const h5slab::Object root = file.object();
    const h5slab::Object named = root.commit_type("t", h5slab::Type::of<int>(), true);
    const h5slab::Type type = named.type();
    named.set_comment("shared");
    root.create_dataset("x", type, h5slab::Space({3})).write(counting(3));
    root.write_attribute("a", type, counting(1).data(), sizeof(int));
    CHECK(named.info().link_count == 3);
    CHECK(named.info().tracks_attribute_order == 1);

    const h5slab::Type deleted = root.commit_type("gone", type).type();
    root.delete_link("gone");
    require_error(H5SLAB_ERROR_STALE, {"committed type"},
                  [&] { root.create_dataset("y", deleted, h5slab::Space({3})); });
    const h5slab::File other(folder / "other.h5", H5SLAB_MODE_CREATE);
    CHECK(other.object()
              .create_dataset("x", type, h5slab::Space({3}))
              .type()
              .info()
              .committed_address == 0);
  }
  CHECK(H5Tcommitted(Id(H5Dget_type(peer::open_dataset(path, "x")))) > 0);
  std::array<char, 16> comment{};
  ok(H5Oget_comment_by_name(peer::open_file(path), "t", comment.data(), comment.size(),
                            H5P_DEFAULT));
  CHECK(comment.data() == std::string("shared"));
  CHECK(std::ranges::equal(std::span(block),
                           std::span<const std::uint8_t>(load_file(path)).first(block.size())));
}

TEST_CASE("references of each kind lead where they were made to") {
  const auto kind =
      GENERATE(H5SLAB_REFERENCE_OBJECT, H5SLAB_REFERENCE_REGION, H5SLAB_REFERENCE_GENERAL);
  const Sample sample({.shape = {10}}, peer::Format::latest);
  const h5slab::Type type = h5slab::Type::reference(kind);
  const Extents corners{1, 2, 6, 6};
  const h5slab_selection blocks{H5SLAB_SELECTION_BLOCKS, 1, corners.size(), corners.data()};
  const h5slab_selection* region = kind != H5SLAB_REFERENCE_OBJECT ? &blocks : nullptr;
  auto options = h5slab::defaults<h5slab_file_options>();
  options.format = H5SLAB_FORMAT_LATEST;
  {
    const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE, options);
    const h5slab::Object x = file.object("x");
    if (kind == H5SLAB_REFERENCE_GENERAL && H5_VERS_MAJOR * 100 + H5_VERS_MINOR < 112) {
      return require_error(H5SLAB_ERROR_UNSUPPORTED, {"1.12"},
                           [&] { std::ignore = x.reference(type); });
    }
    require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"cannot lead"},
                  [&] { std::ignore = x.reference(type, &blocks, "a"); });
    const ByteVector element = x.reference(type, region);
    x.write_attribute("a", type, element.data(), element.size());
    const h5slab::Referent target = x.follow(type, x.attribute("a").read_values().info().data);
    CHECK(target.object.info().address == x.info().address);
    if (region != nullptr) CHECK(target.region->points(0, 3) == Extents{1, 2, 6});
    if (kind == H5SLAB_REFERENCE_GENERAL) {
      CHECK(x.follow(type, x.reference(type, nullptr, "a").data()).attribute->name() == "a");
    }
  }
  if (kind == H5SLAB_REFERENCE_GENERAL) return;
  const Id x = sample.open_with_peer();
  const Id attribute(H5Aopen(x, "a", H5P_DEFAULT));
  std::array<std::uint64_t, 2> element{};
  ok(H5Aread(attribute, Id(H5Aget_type(attribute)), element.data()));
  const Id target(H5Rdereference2(
      x, H5P_DEFAULT, region != nullptr ? H5R_DATASET_REGION : H5R_OBJECT, element.data()));
  CHECK(peer::address_of(target) == peer::address_of(x));
  if (region != nullptr) {
    CHECK(peer::selected_offsets(Id(H5Rget_region(x, H5R_DATASET_REGION, element.data()))) ==
          std::vector<std::int64_t>{1, 2, 6});
  }
}

}  // namespace test
