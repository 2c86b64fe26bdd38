#include "bench/data.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>
#include <zlib.h>

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <random>
#include <span>
#include <thread>

namespace bench {
namespace {

using peer::ok;

constexpr std::size_t kSeedSpan = 1 << 16;  // Values that share a seed.
constexpr std::size_t kSlabSize = 1 << 24;  // Values written at a time.

std::span<const std::uint8_t> bytes_of(std::span<const float> values) {
  return {reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes()};
}

}  // namespace

void generate_values(std::uint64_t first, std::span<float> values) {
  for_each_in_parallel(
      (values.size() + kSeedSpan - 1) / kSeedSpan, [&](int /*thread*/, std::size_t part) {
        const std::size_t begin = part * kSeedSpan;
        std::mt19937_64 engine(first + begin);
        std::normal_distribution<float> noise(0, 0.5F);
        for (std::size_t i = begin; i < std::min(values.size(), begin + kSeedSpan); ++i) {
          const double signal = 280 + 20 * std::sin(static_cast<double>(first + i) / 5000);
          values[i] = static_cast<float>(std::round((signal + noise(engine)) * 64) / 64);
        }
      });
}

void shuffle_and_deflate(hid_t creation) {
  ok(H5Pset_shuffle(creation));
  ok(H5Pset_deflate(creation, 4));
}

ByteVector shuffled(std::span<const std::uint8_t> bytes, std::size_t element_nbytes) {
  ByteVector result(bytes.size());
  std::uint8_t* next = result.data();
  for (std::size_t plane = 0; plane < element_nbytes; ++plane) {
    for (std::size_t at = plane; at < bytes.size(); at += element_nbytes) *next++ = bytes[at];
  }
  return result;
}

ByteVector shuffled(std::span<const float> values) {
  return shuffled(bytes_of(values), sizeof(float));
}

ByteVector deflated(const ByteVector& bytes) {
  uLongf nbytes = compressBound(bytes.size());
  ByteVector result(nbytes);
  compress2(result.data(), &nbytes, bytes.data(), bytes.size(), 4);
  result.resize(nbytes);
  return result;
}

int core_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void for_each_in_parallel(std::size_t items, const std::function<void(int, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(std::min<std::size_t>(items, core_count()));
  for (int thread = 0; thread < std::ssize(threads); ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (std::size_t item = next++; item < items; item = next++) work(thread, item);
    });
  }
}

void write_compressed_chunks(hid_t dataset, std::uint64_t first,
                             std::span<const std::uint8_t> bytes, std::size_t element_nbytes,
                             std::size_t chunk_size) {
  const std::size_t chunk_nbytes = chunk_size * element_nbytes;
  std::vector<ByteVector> stored(bytes.size() / chunk_nbytes);
  for_each_in_parallel(stored.size(), [&](int /*thread*/, std::size_t k) {
    stored[k] = deflated(shuffled(bytes.subspan(k * chunk_nbytes, chunk_nbytes), element_nbytes));
  });
  for (std::size_t k = 0; k < stored.size(); ++k) {
    ok(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, peer::Sizes({first + k * chunk_size}),
                      stored[k].size(), stored[k].data()));
  }
}

peer::Id create_data_file(const DataFile& data, const std::string& path, const Extents& shape,
                          const Extents& max_shape) {
  return peer::create_dataset(
      peer::create_file(path), "x",
      {.type = H5T_IEEE_F32LE,
       .shape = shape,
       .chunks = data.chunks,
       .max_shape = max_shape,
       .tweak = data.is_compressed ? shuffle_and_deflate : data.other_filters});
}

void write_data_file(const DataFile& data, const std::string& path) {
  const peer::Id dataset = create_data_file(data, path, data.shape,
                                            data.is_unlimited ? Extents{H5S_UNLIMITED} : Extents{});
  const std::uint64_t row_size = peer::product(data.shape) / data.shape[0];
  Extents start(data.shape.size(), 0);
  Extents count = data.shape;
  // libhdf5 needs several KiB of memory for each chunk of a write.
  const std::uint64_t most =
      std::min(kSlabSize, data.chunks.empty() ? kSlabSize : peer::product(data.chunks) << 16);
  std::vector<float> values;
  for (; start[0] < data.shape[0]; start[0] += count[0]) {
    count[0] = std::min(data.shape[0] - start[0], most / row_size);
    values.resize(peer::product(count));
    generate_values(start[0] * row_size, values);
    if (data.is_compressed && data.shape.size() == 1) {
      write_compressed_chunks(dataset, start[0], bytes_of(values), sizeof(float), data.chunks[0]);
    } else {
      peer::write_box(dataset, start, count, values.data());
    }
  }
}

std::filesystem::path data_folder() {
  const char* setting = std::getenv("H5SLAB_BENCH_DATA");
  std::filesystem::path folder = setting != nullptr ? setting : "bench-data";
  std::filesystem::create_directories(folder);
  return folder;
}

void publish(const std::string& partial, const std::string& path) {
  const int descriptor = ::open(partial.c_str(), O_RDONLY);
  if (descriptor < 0) throw std::runtime_error("cannot open " + partial);
  ::fdatasync(descriptor);  // Or the kernel would write it out during the timings.
  ::close(descriptor);
  std::filesystem::rename(partial, path);
}

std::string path_of(const DataFile& data) {
  std::string path = data_folder() / (data.name + ".h5");
  if (std::filesystem::exists(path)) return path;
  std::cerr << "Writing " << path << '\n';
  write_data_file(data, path + ".partial");
  publish(path + ".partial", path);
  return path;
}

}  // namespace bench
