#include <benchmark/benchmark.h>

#include <h5slab.hpp>
#include <iostream>

#include "bench/harness.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::vector<bench::Case> cases = bench::host_cases();
  for (bench::Case& which : bench::write_cases()) cases.push_back(std::move(which));
  for (bench::Case& which : bench::command_cases()) cases.push_back(std::move(which));
#ifdef H5SLAB_WITH_CUDA
  if (h5slab::device_count() > 0) {
    for (bench::Case& which : bench::device_cases()) cases.push_back(std::move(which));
    for (bench::Case& which : bench::inflate_cases()) cases.push_back(std::move(which));
  } else {
    std::cerr << "Skipping the GPU cases: " << h5slab_last_error() << '\n';
  }
#else
  std::cerr << "Skipping the GPU cases: they need a build with CUDA and libdeflate\n";
#endif
  return bench::run_cases(cases) ? 0 : 1;
}
