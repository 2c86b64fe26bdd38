// Results that the library owns, in device memory: values and batches.

#include <algorithm>

#include "capi/common/arrow_export.hpp"
#include "support/device_reads.hpp"
#include "support/random_dataset.hpp"
#include "support/random_strings.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

// Returns how many there were.
int require_same_batches(const h5slab::Dataset& x, std::size_t batch_nbytes,
                         const h5slab::Read& how) {
  h5slab::Batches on_host = x.batches(batch_nbytes, how);
  h5slab::Batches on_device = x.batches_device(batch_nbytes, 0, nullptr, how);
  int count = 0;
  for (; const auto expected = on_host.next(); ++count) {
    const h5slab_batch found = on_device.next().value();
    REQUIRE(found.first == expected->first);
    REQUIRE(found.count == expected->count);
    REQUIRE(found.data_nbytes == expected->data_nbytes);
    if (expected->values != nullptr) {
      require_same_values(h5slab::Values::share(found.values),
                          h5slab::Values::share(expected->values));
    } else {
      const auto* bytes = static_cast<const std::uint8_t*>(expected->data);
      require_same(download(found.data, found.data_nbytes), {bytes, bytes + found.data_nbytes});
    }
  }
  REQUIRE_FALSE(on_device.next().has_value());
  return count;
}

Sample many_strings(std::uint64_t count) {
  return RandomStrings(count, 2000).sample({count}, {count / 7});
}

}  // namespace

TEST_CASE("without a GPU, values and batches for the device say so") {
  if (h5slab::device_count() > 0) return skip("there is a GPU");
  const Sample sample = many_strings(7);
  require_error(H5SLAB_ERROR_NO_DEVICE, {"no device"},
                [&] { (void)sample.open().read_values_device(0); });
  require_error(H5SLAB_ERROR_NO_DEVICE, {"no device"},
                [&] { (void)sample.open().batches_device(0, 0, nullptr); });
  CHECK(h5slab::device_usage().peak_device_nbytes == 0);
}

TEST_CASE("values of every type on the device are the host's", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample(write_zoo, peer::Format::latest);
  const h5slab::File file(sample.path());
  for (const std::string group : {"fixed", "variable", "references"}) {
    for (const h5slab::Entry& link : file.object(group).links()) {
      const h5slab::Object object = file.object(group).open(link.name);
      if (object.info().kind != H5SLAB_OBJECT_DATASET) continue;
      CAPTURE(group, link.name);
      const h5slab::Dataset x(object);
      const h5slab::Type type = x.type();
      require_same_values(x.read_values_device(0, {.memory_type = &type}),
                          x.read_values({.memory_type = &type}));
      require_same_batches(x, 100, {.memory_type = &type});
    }
  }
  CHECK(h5slab::device_usage().device_nbytes == 0);
}

TEST_CASE("strings under random selections reach the device, whole and in batches", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample = many_strings(50000);
  const h5slab::Dataset x = sample.open();
  require_same_values(x.read_values_device(0), x.read_values());
  for_each_seed(15, [&](Random& random) {
    const TwinSpace space = random_selection(random, {50000});
    require_same_values(x.read_values_device(0, {.file_space = &space.ours}),
                        x.read_values({.file_space = &space.ours}));
    require_same_batches(x, random.between(100000, 3000000), {.file_space = &space.ours});
  });
  require_error(H5SLAB_ERROR_NO_DEVICE, {"found 99"}, [&] { (void)x.read_values_device(99); });
}

TEST_CASE(
    "long columns of lists, and of strings that are not UTF-8 or hold a NUL, reach the device",
    "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::uint64_t kRows = 20000;
  struct Row {
    const char* text;
    hvl_t numbers;
  };
  const std::string usual = std::string(300, 'a') + "\u00e9";
  const std::string odd = GENERATE(as<std::string>(), "plain", "not \xff", "left#right");
  std::vector<int> numbers = counting(kRows + 100);
  std::vector<Row> rows;
  rows.reserve(kRows);
  for (std::size_t i = 0; i < kRows; ++i) {
    rows.push_back({(i == 15000 ? odd : usual).c_str(), {i % 100, &numbers[i]}});
  }
  const Id type =
      compound_type({{"text", string_type()}, {"numbers", Id(H5Tvlen_create(H5T_NATIVE_INT))}});
  const Sample sample([&](hid_t file) {
    peer::write_all(peer::create_dataset(file, "x", {.type = type, .shape = {kRows}}), rows.data(),
                    type);
  });
  ByteVector bytes = load_file(sample.path());
  if (const auto found = std::ranges::search(bytes, std::string_view("#right"))) found.front() = 0;
  save_file(sample.path(), bytes);

  const h5slab::Values values = sample.open().read_values_device(0);
  require_same_values(values, sample.open().read_values());
  ArrowSchema schema{};
  ArrowDeviceArray exported{};
  h5slab::check(h5slab_values_export_arrow_device(values.get(), &schema, &exported));
  CHECK(std::string(schema.children[0]->format) == (odd.starts_with("not") ? "Z" : "U"));
  exported.array.release(&exported.array);
  schema.release(&schema);
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"on a GPU"}, [&] {
    h5slab::File(sample.path(), H5SLAB_MODE_UPDATE).dataset("x").write_values(values);
  });
}

TEST_CASE("values on the device export through Arrow's device interface, and outlive their handle",
          "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample = many_strings(100);
  const h5slab::Values expected = sample.open().read_values();
  ArrowSchema schema{};
  ArrowDeviceArray exported{};
  {
    const h5slab::Values values = sample.open().read_values_device(0);
    CHECK(h5slab_values_export_arrow(values.get(), &schema, &exported.array) ==
          H5SLAB_ERROR_BAD_ARGUMENT);
    h5slab::check(h5slab_values_export_arrow_device(values.get(), &schema, &exported));
  }
  CHECK(std::string(schema.format) == "U");
  CHECK(exported.device_type == 2);
  CHECK(exported.device_id == 0);
  CHECK(exported.array.length == 100);
  CHECK(exported.array.null_count > 0);
  REQUIRE(exported.array.n_buffers == 3);
  const h5slab_values_info& info = expected.info();
  const auto holds = [&](int buffer, const void* bytes, std::size_t nbytes) {
    return std::memcmp(download(exported.array.buffers[buffer], nbytes).data(), bytes, nbytes) == 0;
  };
  CHECK(holds(0, info.validity, 13));
  CHECK(holds(1, info.offsets, 101 * sizeof(std::int64_t)));
  CHECK(holds(2, info.data, info.data_nbytes));
  CHECK(h5slab::device_usage().device_nbytes > 0);
  exported.array.release(&exported.array);
  schema.release(&schema);
  CHECK(h5slab::device_usage().device_nbytes == 0);
}

TEST_CASE("device batches of random selections are the host's", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for_each_seed(40, [](Random& random) {
    compare_random_reads(
        random, [&](const h5slab::Dataset& x, const h5slab::Read& how, ByteVector& buffer) {
          read_on_host(x, how, buffer);
          const std::size_t nbytes = how.file_space->selected_count() * how.memory_type->nbytes();
          require_same_batches(x, nbytes / random.skewed(8) + 1,
                               {.memory_type = how.memory_type, .file_space = how.file_space});
        });
  });
}

TEST_CASE("device batches keep to their limits on input and output", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::size_t kBatchNbytes = 2000000;
  const bool has_strings = GENERATE(false, true);
  const Sample sample =
      has_strings ? many_strings(60000)
                  : Sample({.shape = {4000000}, .chunks = {20000}, .tweak = shuffle_and_deflate});
  auto options = decoding_on(H5SLAB_DECODE_DEVICE);
  options.staging_nbytes = 3 << 20;
  options.scratch_nbytes = 1 << 20;
  h5slab::reset_device_peaks();
  CHECK(require_same_batches(sample.open(), kBatchNbytes, {.options = &options}) >= 5);
  const h5slab_device_usage usage = h5slab::device_usage();
  CHECK(usage.peak_pinned_nbytes > 0);
  CHECK(usage.peak_pinned_nbytes <= options.staging_nbytes);
  CHECK(usage.peak_device_nbytes > kBatchNbytes);
  CHECK(usage.peak_device_nbytes <=
        2 * kBatchNbytes + options.staging_nbytes + options.scratch_nbytes);
  CHECK(usage.device_nbytes == 0);
}

}  // namespace test
