// Reads every 10th element of a dataset with libhdf5, with h5slab, and into the GPU if there is
// one.

#include <fmt/core.h>

#include <chrono>
#include <cstdio>

#include "bench/data.hpp"
#include "bench/workload.hpp"
#include "peer/temporary_folder.hpp"
#include "tools/common/text.hpp"

namespace bench {
namespace {

using h5slab::tools::quote;

constexpr std::uint64_t kStride = 10;

// The better of two runs, so that each reader finds the file in the page cache.
double milliseconds_of(const std::function<void()>& action) {
  double best = 0;
  for (int run = 0; run < 2; ++run) {
    const auto start = std::chrono::steady_clock::now();
    action();
    const std::chrono::duration<double, std::milli> taken =
        std::chrono::steady_clock::now() - start;
    best = run == 0 ? taken.count() : std::min(best, taken.count());
  }
  return best;
}

bool compare_readers(const std::string& path, const std::string& name) {
  const h5slab::Dataset dataset = h5slab::File(path).dataset(name);
  const Extents shape = dataset.space().shape();
  const h5slab::Type type = dataset.type();
  const h5slab_type_info info = type.info();
  if (shape.empty() ||
      (info.type_class != H5SLAB_CLASS_INTEGER && info.type_class != H5SLAB_CLASS_FLOAT)) {
    throw std::runtime_error("the demo needs an array of integers or floats");
  }
  Extents stride(shape.size(), 1);
  stride[0] = kStride;
  Workload workload = strided(path, shape, Extents(shape.size(), 0), stride);
  workload.dataset = name;
  fmt::print("Reading [::{}] of {}: {} of {}\n\n", kStride, quote(name),
             h5slab::tools::shape_text(shape), info.description);

  const peer::Id peer_type(H5Dget_type(peer::open_dataset(path, name)));
  std::vector<char> expected(workload.size * info.nbytes);
  const double theirs = milliseconds_of(
      [&] { workload.read_with_libhdf5(workload.slabs[0].count, peer_type, expected.data()); });
  fmt::print("  {:<22}{:9.2f} ms\n", "libhdf5 " + peer::version(), theirs);

  std::vector<char> found(expected.size());
  const auto verdict = [&](const char* reader, double ours) {
    fmt::print("  {:<22}{:9.2f} ms  {:5.1f} times as fast, {}\n", reader, ours, theirs / ours,
               found == expected ? "the same values" : "DIFFERENT VALUES");
    return found == expected;
  };
  const auto time_h5slab = [&](const auto& read) {
    return milliseconds_of([&] {
      workload.with_h5slab([&](const h5slab::Dataset& x, const h5slab::Space& space) {
        read(x, {.memory_type = &type, .file_space = &space});
      });
    });
  };
  const bool host_agrees =
      verdict("h5slab", time_h5slab([&](const h5slab::Dataset& x, const h5slab::Read& how) {
                x.read(found.data(), found.size(), how);
              }));
  if (h5slab::device_count() == 0) {
    fmt::print("  {:<22}skipped ({})\n", "h5slab, into the GPU", h5slab_last_error());
    return host_agrees;
  }
  const h5slab::DeviceBuffer device(found.size());
  const double ours = time_h5slab([&](const h5slab::Dataset& x, const h5slab::Read& how) {
    x.read_device(device.get(), device.nbytes(), nullptr, how);
  });
  device.copy_to(found.data());
  return verdict("h5slab, into the GPU", ours) && host_agrees;
}

bool run_on_own_file() {
  const peer::TemporaryFolder folder;
  fmt::print("Writing 256 MiB of float32 in chunks of 1 MiB, with shuffle and deflate\n");
  std::fflush(stdout);
  write_data_file({.name = "demo", .shape = {1 << 26}, .chunks = {1 << 18}, .is_compressed = true},
                  folder / "demo.h5");
  return compare_readers(folder / "demo.h5", "/x");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    if (argc == 1) return bench::run_on_own_file() ? 0 : 1;
    if (argc == 3) return bench::compare_readers(argv[1], argv[2]) ? 0 : 1;
    std::fputs("usage: ./dev demo [FILE DATASET]\n", stderr);
    return 2;
  } catch (const std::exception& error) {
    std::fputs(("demo: " + h5slab::tools::printable(error.what()) + "\n").c_str(), stderr);
    return 1;
  }
}
