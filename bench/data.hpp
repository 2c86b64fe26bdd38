// The benchmark files. Each has one float32 dataset /x, with the values
// round((280 + 20 sin(i / 5000) + noise) * 64) / 64, where the noise is Gaussian with deviation
// 0.5.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "peer/hdf5.hpp"

namespace bench {

using peer::Extents;
using ByteVector = std::vector<std::uint8_t>;

struct DataFile {
  std::string name;
  Extents shape;
  Extents chunks;
  bool is_unlimited = false;
  bool is_compressed = false;  // Shuffle and deflate at level 4.
  peer::Tweak other_filters{};
};

inline DataFile line_raw() {
  return {.name = "line_raw", .shape = {1 << 28}, .chunks = {1 << 18}, .is_unlimited = true};
}
inline DataFile line_gzip() {
  return {.name = "line_gzip", .shape = {1 << 26}, .chunks = {1 << 18}, .is_compressed = true};
}
inline DataFile cube_gzip() {
  return {
      .name = "cube_gzip", .shape = {256, 512, 512}, .chunks = {16, 64, 64}, .is_compressed = true};
}

// The values from i = first on.
void generate_values(std::uint64_t first, std::span<float> values);

// Those two filters, and what they make of a chunk.
void shuffle_and_deflate(hid_t creation);
ByteVector shuffled(std::span<const std::uint8_t> bytes, std::size_t element_nbytes);
ByteVector shuffled(std::span<const float> values);
ByteVector deflated(const ByteVector& bytes);

// Returns the dataset, with nothing written to it.
peer::Id create_data_file(const DataFile& data, const std::string& path, const Extents& shape,
                          const Extents& max_shape);

// Stores what libhdf5's filters would in a 1-D dataset, but makes it on every core.
void write_compressed_chunks(hid_t dataset, std::uint64_t first,
                             std::span<const std::uint8_t> bytes, std::size_t element_nbytes,
                             std::size_t chunk_size);

void write_data_file(const DataFile& data, const std::string& path);

// H5SLAB_BENCH_DATA, or ./bench-data. It is created.
std::filesystem::path data_folder();

// Gives a complete file its name.
void publish(const std::string& partial, const std::string& path);

// The file's path in that folder. It is written on first use, and kept.
std::string path_of(const DataFile& data);

// Calls work(thread, item) for every item, from as many threads as there are cores.
int core_count();
void for_each_in_parallel(std::size_t items, const std::function<void(int, std::size_t)>& work);

}  // namespace bench
