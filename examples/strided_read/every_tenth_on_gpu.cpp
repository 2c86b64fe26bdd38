// The same in C++, by way of device memory if there is a GPU: every_tenth_on_gpu FILE DATASET

#include <h5slab.hpp>
#include <iostream>
#include <numeric>

namespace {

std::vector<double> read_every_tenth(const h5slab::Dataset& dataset) {
  h5slab::Space space = dataset.space();
  space.select_hyperslab({0}, {10}, {(space.shape().at(0) + 9) / 10});
  if (h5slab::device_count() == 0) return dataset.read<double>(space);

  // A CUDA program would pass memory from cudaMalloc, and a stream of its own.
  std::vector<double> values(space.selected_count());
  const h5slab::DeviceBuffer buffer(values.size() * sizeof(double));
  const auto type = h5slab::Type::of<double>();
  dataset.read_device(buffer.get(), buffer.nbytes(), nullptr,
                      {.memory_type = &type, .file_space = &space});
  buffer.copy_to(values.data());
  return values;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: every_tenth_on_gpu FILE DATASET");
  const std::vector<double> values = read_every_tenth(h5slab::File(argv[1]).dataset(argv[2]));
  std::cout << std::reduce(values.begin(), values.end()) / static_cast<double>(values.size())
            << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
