// Joining and creating virtual datasets, through C and C++. Python's tests have the many cases.

#include "support/testing.hpp"

namespace test {

TEST_CASE("datasets are concatenated and stacked") {
  const Sample small({.shape = {2, 2}});
  const Sample wide({.shape = {2, 3}, .chunks = {1, 2}, .tweak = shuffle_and_deflate});
  const std::vector<h5slab::Input> both{{small.path(), "x"}, {wide.path(), "/x"}};
  const h5slab::Dataset joined = h5slab::concatenate(both, -1);
  CHECK(joined.read<int>(joined.space()) == std::vector{0, 1, 0, 1, 2, 2, 3, 3, 4, 5});
  const h5slab::Dataset stacked = h5slab::stack({both[0], both[0]}, 1);
  CHECK(stacked.read<int>(stacked.space()) == std::vector{0, 1, 0, 1, 2, 3, 2, 3});
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {wide.path(), "(2, 3)", "(2, 2)"},
                [&] { h5slab::stack(both); });

  auto options = h5slab::defaults<h5slab_join_options>();
  options.progress = [](std::uint64_t done, std::uint64_t, void*) { return done > 0 ? 1 : 0; };
  require_error(H5SLAB_ERROR_CANCELLED, {}, [&] { h5slab::concatenate(both, 1, &options); });
  auto writing = h5slab::defaults<h5slab_file_options>();
  writing.mode = H5SLAB_MODE_REPLACE;
  options.file_options = &writing;
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"read"}, [&] { h5slab::stack(both, 0, &options); });

  h5slab_dataset* none = nullptr;
  const h5slab_input nameless{small.path().c_str(), nullptr};
  CHECK(h5slab_dataset_stack(nullptr, 1, 0, nullptr, &none) == H5SLAB_ERROR_BAD_ARGUMENT);
  CHECK(h5slab_dataset_stack(&nameless, 1, 0, nullptr, &none) == H5SLAB_ERROR_BAD_ARGUMENT);
}

TEST_CASE("a created virtual dataset has libhdf5's values, and a bad mapping is named") {
  using h5slab::MappedSelection;
  const Sample source({.shape = {6}});
  const peer::TemporaryFolder folder;
  h5slab::File file(folder / "virtual.h5", H5SLAB_MODE_CREATE);
  const auto create = [&](const MappedSelection& place, const h5slab::Storage& storage = {}) {
    file.object().create_virtual_dataset(
        "x", h5slab::Type::of<int>(), h5slab::Space({8}),
        {{source.path(), "x", {}, MappedSelection::hyperslab({2}, {}, {6})},
         {source.path(), "x", MappedSelection::hyperslab({4}, {}, {2}), place}},
        storage);
  };
  const auto require_refusal = [&](const MappedSelection& place, const std::string& words) {
    require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"mapping 1", words}, [&] { create(place); });
  };
  require_refusal(MappedSelection::hyperslab({0}, {}, {3}), "2 elements");
  require_refusal(MappedSelection::hyperslab({0}, {1}, {2}, {2}), "overlap");
  require_refusal(MappedSelection::hyperslab({0, 0}, {}, {1, 2}), "rank");
  require_refusal({H5SLAB_SELECTION_POINTS, 1, {0, 1}}, "points");
  require_refusal({H5SLAB_SELECTION_BLOCKS, 1, {1, 0}}, "before its start");
  require_refusal({H5SLAB_SELECTION_NONE}, "nothing");
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"mapping 1"},
                [&] { create(MappedSelection::hyperslab({7}, {}, {2})); });
  const MappedSelection ends = MappedSelection::hyperslab({0}, {7}, {2});
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"chunks"}, [&] { create(ends, {.chunk_shape = {4}}); });
  create(ends);
  file.close();

  std::vector<int> found(8);
  ok(H5Dread(peer::open_dataset(folder / "virtual.h5", "x"), H5T_NATIVE_INT, H5S_ALL, H5S_ALL,
             H5P_DEFAULT, found.data()));
  CHECK(found == std::vector{4, 0, 0, 1, 2, 3, 4, 5});
}

}  // namespace test
