// The write cache holds only the run that was written of a chunk, where it can.

#include "support/watched_disk.hpp"

namespace test {
namespace {

using h5slab::Type;

struct Growing {
  h5slab::Dataset dataset;
  std::uint64_t width;
  int fill;
  std::vector<int> model{};

  [[nodiscard]] std::uint64_t rows() const { return model.size() / width; }
};

Growing create_growing(const h5slab::File& file, const std::string& name, Random& random) {
  const std::uint64_t width = random.between(1, 4);
  const int fill = random.one_of({0, 7});
  h5slab::Storage storage{.chunk_shape = {random.between(1, 60), random.between(1, width)}};
  if (random.one_in(2)) storage.filters = {{H5SLAB_FILTER_SHUFFLE}, {H5SLAB_FILTER_DEFLATE}};
  if (fill != 0) storage.fill_value = {7, 0, 0, 0};
  const h5slab::Space space({0, width}, {H5SLAB_UNLIMITED, width});
  return {file.object().create_dataset(name, Type::of<int>(), space, storage), width, fill};
}

void change(Growing& x, Random& random) {
  const std::uint64_t count = random.skewed(20);
  const std::vector<int> values = counting(count * x.width, static_cast<int>(random.below(9999)));
  if (random.one_in(12)) {
    const std::uint64_t rows = random.below(x.rows() + 30);
    x.dataset.resize({rows, x.width});
    x.model.resize(rows * x.width, x.fill);
  } else if (random.one_in(5) && count <= x.rows()) {
    const std::uint64_t first =
        x.rows() - count - random.below(std::min(x.rows() - count, 9UL) + 1);
    x.dataset.write(values,
                    &x.dataset.space().select_hyperslab({first, 0}, {1, 1}, {count, x.width}));
    std::ranges::copy(values, &x.model[first * x.width]);
  } else {
    x.dataset.append(0, count, values.data(), values.size() * sizeof(int));
    x.model.insert(x.model.end(), values.begin(), values.end());
  }
}

}  // namespace

TEST_CASE("random appends to many datasets store what a model has, with a cache of any size") {
  for_each_seed(12, [](Random& random) {
    const peer::TemporaryFolder folder;
    const std::string path = folder / "file.h5";
    auto options = h5slab::defaults<h5slab_file_options>();
    options.write_cache_nbytes = random.one_of<std::size_t>({0, 1, 1500, 6000});
    options.format = random.one_of({H5SLAB_FORMAT_EARLIEST, H5SLAB_FORMAT_LATEST});
    options.durability = H5SLAB_DURABILITY_PROCESS;
    std::vector<std::vector<int>> models;
    {
      h5slab::File file(path, H5SLAB_MODE_CREATE, options);
      std::vector<Growing> all;
      while (all.size() < 6)
        all.push_back(create_growing(file, std::to_string(all.size()), random));
      for (int step = 0; step < 400; ++step) {
        Growing& x = all[random.below(all.size())];
        change(x, random);
        if (random.one_in(8)) REQUIRE(x.dataset.read<int>() == x.model);
        if (random.one_in(50)) file.commit();
      }
      file.close();
      for (const Growing& x : all) models.push_back(x.model);
    }
    for (std::size_t i = 0; i < models.size(); ++i) {
      std::vector<int> found(models[i].size());
      ok(H5Dread(peer::open_dataset(path, std::to_string(i)), H5T_NATIVE_INT, H5S_ALL, H5S_ALL,
                 H5P_DEFAULT, found.data()));
      REQUIRE(found == models[i]);
    }
  });
}

TEST_CASE("appends in turn to more chunks than the cache holds do not store one each") {
  constexpr int kDatasets = 50;
  constexpr int kRounds = 100;
  const peer::TemporaryFolder folder;
  WatchedDisk disk;
  const h5slab::File file =
      disk.open(folder / "file.h5",
                {.limits = {}, .mode = slab::OpenMode::create, .write_cache_nbytes = 50'000});
  std::vector<h5slab::Dataset> all;
  while (all.size() < kDatasets) {
    all.push_back(file.object().create_dataset(std::to_string(all.size()), Type::of<int>(),
                                               h5slab::Space({0}, {H5SLAB_UNLIMITED}),
                                               {{4000}, {{H5SLAB_FILTER_DEFLATE, {0}}}}));
  }
  for (int round = 0; round < kRounds; ++round) {
    for (const h5slab::Dataset& x : all) x.append(0, 10, counting(10, 10 * round).data(), 40);
  }
  file.commit();
  const auto stores = std::ranges::count_if(
      disk.calls, [](const WatchedDisk::Call& call) { return call.bytes.size() >= 16'000; });
  CHECK(stores > kDatasets);
  CHECK(stores < kDatasets * kRounds / 5);
  for (const h5slab::Dataset& x : all) REQUIRE(x.read<int>() == counting(10UL * kRounds));
}

}  // namespace test
