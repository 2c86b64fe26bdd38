#include <algorithm>
#include <atomic>
#include <thread>

#include "support/number_cases.hpp"
#include "support/random_dataset.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

Reader on_device(h5slab_gather gather, std::size_t staging_nbytes = 0) {
  return [=](const h5slab::Dataset& dataset, h5slab::Read how, ByteVector& buffer) {
    auto report = h5slab::defaults<h5slab_read_report>();
    auto options = how.options != nullptr ? *how.options : h5slab::defaults<h5slab_read_options>();
    options.gather = gather;
    options.staging_nbytes = staging_nbytes;
    options.report = &report;
    how.options = &options;
    const h5slab::DeviceBuffer device(buffer.size());
    device.copy_from(buffer.data());
    dataset.read_device(device.get(), buffer.size(), nullptr, how);
    device.copy_to(buffer.data());
    if (gather != H5SLAB_GATHER_AUTO && report.gather != gather) {
      throw std::logic_error("the wrong side gathered");
    }
  };
}

void require_same_as_host(const h5slab::Dataset& dataset, const h5slab::Read& how,
                          std::size_t nbytes, std::size_t staging_nbytes = 0) {
  const ByteVector blank(nbytes + 8, 0xa5);
  ByteVector expected = blank;
  read_on_host(dataset, how, expected);
  for (const h5slab_gather gather : {H5SLAB_GATHER_HOST, H5SLAB_GATHER_DEVICE}) {
    CAPTURE(gather);
    ByteVector found = blank;
    on_device(gather, staging_nbytes)(dataset, how, found);
    require_same(found, expected);
  }
}

}  // namespace

TEST_CASE("without a GPU, device calls say so and the rest works") {
  if (h5slab::device_count() > 0) return skip("there is a GPU");
  const Sample sample({.shape = {100}});
  const h5slab::Dataset x = sample.open();
  require_error(H5SLAB_ERROR_NO_DEVICE, {"no device"}, [&] { x.read_device(nullptr, 0, nullptr); });
  require_error(H5SLAB_ERROR_NO_DEVICE, {"no device"},
                [] { const h5slab::DeviceBuffer buffer(16); });
  CHECK(x.read<int>() == counting(100));
}

TEST_CASE("explain shows which side gathers, and an option forces either") {
  const Sample sample({.shape = {100000}, .chunks = {10000}, .tweak = shuffle_and_deflate});
  const h5slab::Dataset x = sample.open();
  h5slab::Space tenth = x.space();
  tenth.select_hyperslab({1}, {10}, {10000});
  auto options = h5slab::defaults<h5slab_read_options>();
  const auto path = [&](const h5slab::Space* space) {
    return std::string(x.explain({.file_space = space, .options = &options}, H5SLAB_DEVICE).path);
  };
  CHECK(path(&tenth) ==
        "fetch > deflate > 1-D strided gather + unshuffle on the host > send to the device");
  CHECK(path(nullptr) == "fetch > deflate > send to the device > copy + unshuffle on the device");
  options.gather = H5SLAB_GATHER_DEVICE;
  CHECK(path(&tenth).ends_with("1-D strided gather + unshuffle on the device"));
  options.gather = H5SLAB_GATHER_HOST;
  CHECK(path(nullptr).ends_with("on the host > send to the device"));
}

TEST_CASE("random reads into device memory give the bytes that H5Dread gives", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Reader both_ways = [](const h5slab::Dataset& dataset, const h5slab::Read& how,
                              ByteVector& buffer) {
    ByteVector by_host_gather = buffer;
    on_device(H5SLAB_GATHER_HOST)(dataset, how, by_host_gather);
    on_device(H5SLAB_GATHER_DEVICE)(dataset, how, buffer);
    require_same(by_host_gather, buffer);
  };
  for_each_seed(250, [&](Random& random) { compare_random_reads(random, both_ways); });
  for_each_seed(50, [&](Random& random) { compare_random_packed_reads(random, both_ways); });
}

TEST_CASE("the GPU gets every type of a fixed size, and subsets of fields", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample(write_zoo, peer::Format::latest);
  const h5slab::File file(sample.path());
  for (const char* group : {"fixed", "storage", "references"}) {
    for (const h5slab::Entry& link : file.object(group).links()) {
      const h5slab::Object object = file.object(group).open(link.name);
      if (object.info().kind != H5SLAB_OBJECT_DATASET) continue;
      CAPTURE(link.name);
      const h5slab::Dataset x(object);
      const h5slab::Type type =
          link.name == "record" ? x.type().select_fields({"raw", "pair"}) : x.type().to_native();
      const std::size_t nbytes = x.space().selected_count() * type.nbytes();
      if (link.name != "colour") {
        require_same_as_host(x, {.memory_type = &type}, nbytes);
        continue;
      }
      ByteVector found(nbytes);
      on_device(H5SLAB_GATHER_AUTO)(x, {}, found);
      require_same(found, x.read<std::uint8_t>());
    }
  }
}

TEST_CASE("the GPU converts every number to the bits that the host does", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  Random random(1);
  for (const Id& type : all_number_types()) {
    const ByteVector values = awkward_numbers(random, type);
    const std::uint64_t count = values.size() / H5Tget_size(type);
    const Sample sample([&](hid_t file) {
      peer::write_all(
          peer::create_dataset(
              file, "x",
              {.type = type, .shape = {count}, .chunks = {999}, .tweak = H5Pset_shuffle}),
          values.data());
    });
    const h5slab::Dataset x = sample.open();
    const h5slab::Type stored = x.type();
    require_same_as_host(x, {.memory_type = &stored}, values.size());
    for (int native = H5SLAB_INT8; native <= H5SLAB_LONG_DOUBLE; ++native) {
      const h5slab::Type to(static_cast<h5slab_native>(native));
      CAPTURE(stored.info().description, to.info().description);
      require_same_as_host(x, {.memory_type = &to}, count * to.nbytes());
    }
  }
}

TEST_CASE("the GPU gathers elements of any size", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  Random random(1);
  for (const std::size_t size : {3, 6, 12, 16, 33, 1000, 20000}) {
    for (const peer::Tweak& filters : {peer::Tweak(), peer::Tweak(shuffle_and_deflate)}) {
      CAPTURE(size);
      const Id type(H5Tcreate(H5T_OPAQUE, size));
      const Sample sample([&](hid_t file) {
        peer::write_box(
            peer::create_dataset(
                file, "x", {.type = type, .shape = {30, 20}, .chunks = {7, 6}, .tweak = filters}),
            {0, 0}, {20, 20}, random.bytes(400 * size).data());
      });
      const h5slab::Dataset x = sample.open();
      require_same_as_host(
          x, {.file_space = &x.space().select_hyperslab({1, 0}, {2, 3}, {15, 7}, {1, 2})},
          210 * size);
    }
  }
}

TEST_CASE("reads far larger than the staging memory", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::uint64_t kSize = 3000000;
  const std::uint64_t chunk = GENERATE(as<std::uint64_t>(), 50, 100000);
  const Sample sample({.shape = {kSize},
                       .chunks = {chunk},
                       .tweak = chunk > 50 ? shuffle_and_deflate : peer::Tweak()});
  const h5slab::Dataset x = sample.open();
  const auto wide = h5slab::Type::of<double>();
  Random random(1);
  Extents points(500000);
  for (std::uint64_t& point : points) point = random.below(kSize);
  constexpr std::size_t kStaging = 4 << 20;
  require_same_as_host(x, {}, kSize * 4, kStaging);
  require_same_as_host(
      x,
      {.memory_type = &wide,
       .file_space = &x.space().select_axes({{kSize - 1, -3, kSize / 3, nullptr}})},
      kSize / 3 * 8, kStaging);
  require_same_as_host(x, {.file_space = &x.space().select_points(points)}, points.size() * 4,
                       kStaging);
  ByteVector buffer(kSize * 4);
  require_error(H5SLAB_ERROR_LIMIT, {"staging_nbytes"},
                [&] { on_device(H5SLAB_GATHER_AUTO, 1000)(x, {}, buffer); });
}

TEST_CASE("threads read into device memory side by side, several datasets at a time", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::size_t kSize = 500000;
  const Sample compressed({.shape = {kSize}, .chunks = {20000}, .tweak = shuffle_and_deflate});
  const Sample swapped({.type = H5T_IEEE_F64BE, .shape = {kSize}});
  const h5slab::Dataset a = compressed.open();
  const h5slab::Dataset b = swapped.open();
  const h5slab::Type type(H5SLAB_INT32);
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const h5slab::DeviceBuffer device(3 * kSize * sizeof(int));
      std::vector<h5slab_read_request> requests;
      for (const h5slab::Dataset* dataset : {&a, &b, &a}) {
        requests.push_back(
            dataset->request(static_cast<int*>(device.get()) + requests.size() * kSize,
                             kSize * sizeof(int), {.memory_type = &type}));
      }
      h5slab::check(h5slab_read_many_device(requests.data(), requests.size(), nullptr, nullptr));
      std::vector<int> values(3 * kSize);
      device.copy_to(values.data());
      std::size_t i = 0;
      right +=
          std::ranges::all_of(values, [&](int value) { return std::cmp_equal(value, i++ % kSize); })
              ? 1
              : 0;
    });
  }
  threads.clear();
  CHECK(right == 6);
}

TEST_CASE("a host pointer is refused, and a forked child is told why it has no GPU", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample({.shape = {100}});
  const h5slab::Dataset x = sample.open();
  std::vector<int> host(100);
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"host memory"},
                [&] { x.read_device(host.data(), 400, nullptr); });
  const h5slab::DeviceBuffer device(400);
  CHECK(succeeds_in_child([&] {
    return h5slab_dataset_read_device(x.get(), nullptr, nullptr, nullptr, device.get(), 400,
                                      nullptr, nullptr) == H5SLAB_ERROR_NO_DEVICE &&
           std::string(h5slab_last_error()).find("forked") != std::string::npos &&
           x.read<int>() == counting(100);
  }));
}

}  // namespace test
