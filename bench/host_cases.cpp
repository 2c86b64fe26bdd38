#include <algorithm>
#include <random>
#include <set>

#include "bench/data.hpp"
#include "bench/host_read.hpp"

#ifdef H5SLAB_WITH_LIBDEFLATE
#include "bench/bare_loop.hpp"
#endif

namespace bench {
namespace {

Case host_case(const std::string& name, const std::function<Workload()>& make) {
  return {name,
          [make] { return std::make_unique<HostRead>(make()); },
          {contender<HostRead>("h5slab", Role::ours, &HostRead::with_h5slab),
           contender<HostRead>("libhdf5", Role::peer, &HostRead::with_libhdf5_flat)}};
}

// libhdf5's speed depends on the shape of the memory space, so it gets a try with each.
Case strided_case(const std::string& name, const DataFile& data, const Extents& start,
                  const Extents& stride) {
  Case which = host_case(name, [=] { return strided(path_of(data), data.shape, start, stride); });
  if (data.shape.size() > 1) {
    which.contenders.push_back(
        contender<HostRead>("libhdf5 shaped", Role::peer, &HostRead::with_libhdf5_shaped));
  }
#ifdef H5SLAB_WITH_LIBDEFLATE
  if (data.shape.size() == 1) {
    const auto loop =
        std::make_shared<std::optional<BareLoop>>();  // The untimed first run makes it.
    which.contenders.push_back(contender<HostRead>("bare loop", Role::floor, [=](HostRead& read) {
      (*loop ? **loop : loop->emplace(data)).read(start[0], stride[0], read.result());
    }));
  }
#endif
  return which;
}

Workload random_points(const DataFile& data, std::uint64_t count) {
  Workload workload{.path = path_of(data), .size = count};
  std::mt19937_64 engine(1);
  for (std::uint64_t i = 0; i < count; ++i) {
    for (const std::uint64_t extent : data.shape) workload.points.push_back(engine() % extent);
  }
  return workload;
}

// At random places, in ascending order.
Workload random_runs(const DataFile& data, std::uint64_t count, std::uint64_t length) {
  std::mt19937_64 engine(1);
  std::set<std::uint64_t> places;
  while (places.size() < count) places.insert(engine() % (data.shape[0] / length));
  Workload workload{.path = path_of(data), .size = count * length};
  for (const std::uint64_t place : places) {
    workload.slabs.push_back({{place * length}, {1}, {length}});
  }
  return workload;
}

DataFile grid_raw() {
  return {.name = "grid_raw", .shape = {8192, 8192}, .chunks = {256, 256}};
}

Case points_case() {
  return host_case("points", [] { return random_points(grid_raw(), 1000000); });
}

Case union_case() {
  return host_case("union", [] { return random_runs(line_raw(), 20000, 16); });
}

}  // namespace

std::vector<Case> thread_cases() {
  std::vector<Case> cases;
  for (const DataFile& data : {line_raw(), line_gzip()}) {
    cases.push_back(host_case(data.name + " stride 10",
                              [=] { return strided(path_of(data), data.shape, {1}, {10}); }));
  }
  cases.push_back(points_case());
  cases.push_back(union_case());
  for (Case& which : cases) {
    for (int threads = 1; threads <= core_count(); threads *= 2) {
      which.contenders.push_back(
          contender<HostRead>("threads " + std::to_string(threads) + ":", Role::forced,
                              [threads](HostRead& read) { read.on_threads(threads); }));
    }
  }
  return cases;
}

std::vector<Case> host_cases() {
  const DataFile line_tiny{
      .name = "line_tiny", .shape = {1 << 26}, .chunks = {256}, .is_unlimited = true};
  return {
      strided_case("whole", line_raw(), {0}, {1}),
      strided_case("stride 10", line_raw(), {1}, {10}),
      strided_case("stride 1000", line_raw(), {1}, {1000}),
      strided_case("gzip whole", line_gzip(), {0}, {1}),
      strided_case("gzip stride 10", line_gzip(), {1}, {10}),
      strided_case("time series", cube_gzip(), {0, 100, 100}, {1, 512, 512}),
      host_case("small",
                [=] {
                  return Workload{
                      .path = path_of(line_tiny), .slabs = {{{1 << 25}, {1}, {100}}}, .size = 100};
                }),
      strided_case("cube", cube_gzip(), {0, 0, 0}, {2, 4, 4}),
      strided_case("grid", grid_raw(), {0, 0}, {3, 3}),
      points_case(),
      union_case(),
      strided_case("tiny chunks", line_tiny, {1}, {10}),
      strided_case("stride 2", line_raw(), {1}, {2}),
  };
}

}  // namespace bench
