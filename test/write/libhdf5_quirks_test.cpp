// Where libhdf5, left to itself, would lose data in a file that we write.

#include "support/file_model.hpp"

namespace test {
namespace {

using h5slab::Type;

std::vector<int> stored_values(const Sample& sample) {
  return contents_by_libhdf5(sample.path()).at("/x").values;
}

}  // namespace

TEST_CASE("a string that one write sets twice has the later value") {
  const Sample sample([](hid_t) {});
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Dataset x = file.object().create_dataset("x", Type::string(), {2});
  x.write_values(h5slab::Values::from_strings({"1", "22"}));
  x.write_values(h5slab::Values::from_strings({"333", "4444", "55555"}),
                 &x.space().select_points(Extents{0, 0, 0}));
  file.close();
  CHECK(stored_values(sample) == std::vector{55555, 22});
}

TEST_CASE("an edge chunk that was stored unfiltered is filtered when the dataset grows") {
  const Sample sample({.shape = {6},
                       .chunks = {4},
                       .max_shape = {H5S_UNLIMITED},
                       .tweak =
                           [](hid_t creation) {
                             ok(H5Pset_shuffle(creation));
                             ok(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
                           }},
                      peer::Format::latest);
  {
    const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
    for (int value = 6; value < 14; ++value) file.dataset("x").append(0, 1, &value, sizeof value);
    CHECK(file.dataset("x").read<int>() == counting(14));
  }
  CHECK(stored_values(sample) == counting(14));
}

TEST_CASE("a dataset of a single chunk is not emptied") {
  const Sample sample({.shape = {6}, .chunks = {6}}, peer::Format::latest);
  require_error(H5SLAB_ERROR_UNSUPPORTED, {"single chunk"},
                [&] { h5slab::File(sample.path(), H5SLAB_MODE_UPDATE).dataset("x").resize({0}); });
  CHECK(stored_values(sample) == counting(6));
}

TEST_CASE("a file that records its free space with short addresses is not written to") {
  const Sample sample({.shape = {6}}, peer::Format::latest, [](hid_t creation) {
    ok(H5Pset_sizes(creation, 4, 4));
    ok(H5Pset_file_space_strategy(creation, H5F_FSPACE_STRATEGY_FSM_AGGR, true, 1));
  });
  const ByteVector before = load_file(sample.path());
  require_error(H5SLAB_ERROR_UNSUPPORTED, {},
                [&] { h5slab::File(sample.path(), H5SLAB_MODE_UPDATE); });
  require_same(load_file(sample.path()), before);
}

TEST_CASE("a file with short lengths gets no dataset that libhdf5 could not open again") {
  const Sample sample({.shape = {6}}, peer::Format::latest,
                      [](hid_t creation) { ok(H5Pset_sizes(creation, 4, 4)); });
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const auto create = [&](std::uint64_t most) {
    file.object()
        .create_dataset("y", h5slab::Type::of<int>(), h5slab::Space({3}, {most}),
                        {.chunk_shape = {2}})
        .write(counting(3));
  };
  try {
    create(H5SLAB_UNLIMITED);  // libhdf5 2.x gives it an index of the older kind, which is safe.
  } catch (const h5slab::Error&) {
    require_error(H5SLAB_ERROR_UNSUPPORTED, {"unlimited"}, [] { throw; });
    create(1000);
  }
  file.close();
  CHECK(contents_by_libhdf5(sample.path()).at("/y").values == counting(3));
}

TEST_CASE("messages of nearly 64 KiB are refused") {
  const Sample sample({.shape = {6}});
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Object x = file.object("x");
  const Type byte = Type::of<std::uint8_t>();
  const std::string text(65520, 'a');
  const h5slab::Space nearly{65475};
  const auto refused = [](const std::function<void()>& action) {
    require_error(H5SLAB_ERROR_LIMIT, {"too large"}, action);
  };
  refused([&] { x.write_attribute("a", byte, text.data(), text.size(), &nearly); });
  refused([&] { x.write_attribute(text, 1); });
  refused([&] { file.object().link_external("g/far", "a.h5", text); });
  refused(
      [&] { file.object().create_dataset("y", byte, {65525}, {.layout = H5SLAB_LAYOUT_COMPACT}); });
  file.close();
  require_contents(contents_by_libhdf5(sample.path()),
                   {{"/", {}}, {"/x", {false, {6}, counting(6)}}});
}

TEST_CASE("a link's name may be longer than any message") {
  const Sample sample([](hid_t) {});
  const std::string name(GENERATE(65537, 200000), 'a');
  auto options = h5slab::defaults<h5slab_file_options>();
  options.format = GENERATE(H5SLAB_FORMAT_EARLIEST, H5SLAB_FORMAT_LATEST);
  h5slab::File file(sample.path(), H5SLAB_MODE_REPLACE, options);
  file.object().create_group(name + "/g");
  file.close();
  const Id read(H5Fopen(sample.path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  CHECK(H5Oexists_by_name(read, (name + "/g").c_str(), H5P_DEFAULT) > 0);
}

TEST_CASE("an attribute can be replaced more often than creations can be counted") {
  const Sample sample([](hid_t) {});
  const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Object group = file.object().create_group("g", true);
  group.write_attribute("count", 0);
  group.write_attribute("later", 0);
  for (int i = 1; i <= 33000; ++i) group.write_attribute("count", i);
  CHECK(group.attribute("count").read<int>() == std::vector{33000});
  CHECK(group.attributes(H5SLAB_BY_CREATION).at(0).name == "count");
}

TEST_CASE("an attribute that cannot be replaced keeps its value, and costs no other change") {
  const Sample sample([](hid_t) {});
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Object group = file.object().create_group("g", true);
  group.write_attribute("other", 0);
  int count = 0;
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {}, [&] {
    for (; count < 100000; ++count) {  // Each new type takes a number in the order of creation.
      count % 2 == 0 ? group.write_attribute("count", count)
                     : group.write_attribute("count", std::int64_t{count});
    }
  });
  file.close();
  CHECK(contents_by_libhdf5(sample.path()).at("/g").attributes.at("count") == count - 1);
}

TEST_CASE("a dataset does not grow past what the file's lengths can hold") {
  const Sample sample({.shape = {6}, .chunks = {4}, .max_shape = {H5S_UNLIMITED}},
                      peer::Format::earliest,
                      [](hid_t creation) { ok(H5Pset_sizes(creation, 4, 4)); });
  require_error(H5SLAB_ERROR_LIMIT, {"4 bytes"}, [&] {
    h5slab::File(sample.path(), H5SLAB_MODE_UPDATE).dataset("x").resize({1ULL << 32});
  });
  CHECK(stored_values(sample) == counting(6));
}

TEST_CASE("a filter that fails inside libhdf5 fails our call") {
  static constexpr H5Z_class2_t kRefusing{H5Z_CLASS_T_VERS,
                                          300,
                                          1,
                                          1,
                                          "refusing",
                                          nullptr,
                                          nullptr,
                                          [](unsigned, std::size_t, const unsigned*, std::size_t,
                                             std::size_t*, void**) { return std::size_t{0}; }};
  ok(H5Zregister(&kRefusing));
  const Sample sample([](hid_t file) {
    peer::create_dataset(file, "x",
                         {.shape = {6}, .chunks = {6}, .tweak = [](hid_t creation) {
                            ok(H5Pset_filter(creation, 300, H5Z_FLAG_MANDATORY, 0, nullptr));
                          }});
  });
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  file.object().write_attribute("earlier", 1);
  require_error(H5SLAB_ERROR_CORRUPT, {"filter"}, [&] { file.dataset("x").write(counting(6)); });
  file.close();
  CHECK(contents_by_libhdf5(sample.path()).at("/").attributes.at("earlier") == 1);
}

}  // namespace test
