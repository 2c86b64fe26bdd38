#include <benchmark/benchmark.h>

#include <h5slab.hpp>
#include <iostream>
#include <map>

#include "bench/harness.hpp"

namespace bench {
namespace {

std::vector<Case> usual_cases() {
  std::vector<Case> cases = host_cases();
  const auto add = [&](std::vector<Case> more) {
    std::ranges::move(more, std::back_inserter(cases));
  };
  add(write_cases());
  add(command_cases());
#ifdef H5SLAB_WITH_CUDA
  if (h5slab::device_count() > 0) {
    add(device_cases());
    add(device_write_cases());
    add(device_query_cases());
    add(inflate_cases());
  } else {
    std::cerr << "Skipping the GPU cases: " << h5slab_last_error() << '\n';
  }
#else
  std::cerr << "Skipping the GPU cases: they need a build with CUDA and libdeflate\n";
#endif
  return cases;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::map<std::string, std::vector<bench::Case> (*)()> suites{
      {"", bench::usual_cases},
      {"sweep", bench::sweep_cases},
      {"writes", bench::write_sweep_cases},
      {"scale", bench::scale_cases},
      {"threads", bench::thread_cases}};
  const auto suite = suites.find(argc > 1 ? argv[1] : "");
  if (argc > 2 || suite == suites.end()) {
    std::cerr << "expected Google Benchmark's flags, and at most one of sweep, writes, scale and "
                 "threads\n";
    return 2;
  }
  return bench::run_cases(suite->second()) ? 0 : 1;
}
