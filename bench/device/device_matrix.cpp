// Several threads read into device memory at once, each with a file and a stream of its own.
//
//     h5slab_device_matrix [fixed] [compound] [string] [list]
//
// A time is from opening the files to closing them, and is the median of several rounds. An earlier
// round compares every value with what libhdf5 was given to write.

#include <fmt/core.h>

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <future>
#include <h5slab.hpp>
#include <iostream>
#include <map>

#include "bench/device/cuda_calls.hpp"
#include "bench/device/matrix_data.hpp"

namespace bench {
namespace {

constexpr std::size_t kMiB = 1 << 20;

// For all threads together, on the input and on the output of the batch readers.
constexpr std::size_t kLimitNbytes = 640 * kMiB;

class Reader {
 public:
  Reader(const Table& table, std::size_t number, std::size_t readers, std::uint64_t nbytes,
         bool is_batched)
      : table_(table),
        number_(number),
        rows_(table.rows() / (Table::kNbytes / nbytes) / readers),
        limit_nbytes_(is_batched ? kLimitNbytes / readers : 0),
        buffer_(is_batched || table.is_variable() ? 0 : table.offset_of(rows_)) {}

  void read(bool checks) const {
    const h5slab::Dataset x = h5slab::File(table_.path(number_)).dataset("x");
    h5slab::Space space = x.space();
    space.select_hyperslab({0}, {1}, {rows_});
    if (limit_nbytes_ > 0) return read_batches(x, space, checks);
    if (table_.is_variable()) {
      const h5slab::Values values = x.read_values_device(0, {.file_space = &space});
      if (checks) require_rows(values, 0, rows_);
    } else {
      x.read_device(buffer_.get(), buffer_.nbytes(), stream_.get(), {.file_space = &space});
      if (checks) require_bytes(buffer_.get(), buffer_.nbytes(), 0, rows_);
    }
  }

  // The rows' share of their file.
  [[nodiscard]] std::uint64_t encoded_nbytes() const {
    return std::filesystem::file_size(table_.path(number_)) /
           (table_.rows_in_file(number_) / rows_);
  }

 private:
  void read_batches(const h5slab::Dataset& x, const h5slab::Space& space, bool checks) const {
    auto options = h5slab::defaults<h5slab_read_options>();
    options.staging_nbytes = limit_nbytes_ / 4;
    options.scratch_nbytes = limit_nbytes_ - options.staging_nbytes;
    h5slab::Batches batches =  // It holds two.
        x.batches_device(limit_nbytes_ / 2, 0, stream_.get(),
                         {.file_space = &space, .options = &options});
    std::uint64_t done = 0;
    for (; const auto batch = batches.next(); done += batch->count) {
      if (!checks) continue;
      if (batch->values != nullptr) {
        require_rows(h5slab::Values::share(batch->values), done, batch->count);
      } else {
        require_bytes(batch->data, batch->data_nbytes, done, batch->count);
      }
    }
    require(done == rows_);
  }

  static void require(bool is_right) {
    if (!is_right) throw std::runtime_error("the values are wrong");
  }

  void require_bytes(const void* found, std::size_t nbytes, std::uint64_t first,
                     std::uint64_t count) const {
    require(nbytes == table_.offset_of(first + count) - table_.offset_of(first));
    ByteVector part(4 * kMiB);
    for (std::size_t at = 0; at < nbytes; at += part.size()) {
      const std::size_t taken = std::min(part.size(), nbytes - at);
      check(
          cudaMemcpy(part.data(), static_cast<const char*>(found) + at, taken, cudaMemcpyDefault));
      require(std::memcmp(part.data(), &table_.values()[table_.offset_of(first) + at], taken) == 0);
    }
  }

  void require_rows(const h5slab::Values& values, std::uint64_t first, std::uint64_t count) const {
    require(values.size() == count);
    const bool is_list = values.info().child_count > 0;
    const h5slab_values_info items = is_list ? values.child(0).info() : values.info();
    require_bytes(items.data, items.data_nbytes, first, count);
    std::vector<std::uint64_t> offsets(count + 1);
    check(cudaMemcpy(offsets.data(), values.info().offsets, offsets.size() * sizeof offsets[0],
                     cudaMemcpyDefault));
    for (std::uint64_t row = 0; row <= count; ++row) {
      require(offsets[row] * (is_list ? sizeof(float) : 1) ==
              table_.offset_of(first + row) - table_.offset_of(first));
    }
  }

  const Table& table_;
  std::size_t number_;
  std::uint64_t rows_;
  std::size_t limit_nbytes_;  // 0 to read it whole.
  h5slab::DeviceBuffer buffer_;
  Stream stream_ = make_stream();
};

// Of a round, from the first thread's start to the last one's end. The threads live through all
// rounds, and a first one that is not timed checks the values.
double median_seconds(const std::vector<Reader>& readers, std::size_t rounds) {
  using Clock = std::chrono::steady_clock;
  std::vector<Clock::time_point> starts(readers.size());
  std::vector<Clock::time_point> ends(readers.size());
  std::vector<std::chrono::duration<double>> times;
  times.reserve(rounds + 1);
  std::barrier finished(std::ssize(readers), [&]() noexcept {
    times.emplace_back(std::ranges::max(ends) - std::ranges::min(starts));
  });
  const auto read_rounds = [&](std::size_t k) {
    try {
      for (std::size_t round = 0; round <= rounds; ++round) {
        starts[k] = Clock::now();
        readers[k].read(round == 0);
        ends[k] = Clock::now();
        finished.arrive_and_wait();
      }
    } catch (...) {
      finished.arrive_and_drop();
      throw;
    }
  };
  std::vector<std::future<void>> running(readers.size());
  for (std::size_t k = 0; k < running.size(); ++k) {
    running[k] = std::async(std::launch::async, read_rounds, k);
  }
  for (std::future<void>& one : running) one.get();
  std::sort(times.begin() + 1, times.end());
  return times[1 + rounds / 2].count();
}

// Returns whether the peaks kept to the limits.
bool print_row(const std::string& name, const Table& table, std::uint64_t nbytes, bool is_batched) {
  std::string rates;
  std::uint64_t encoded_nbytes = 0;
  h5slab_device_usage most{};
  for (const std::size_t threads : {1, 2, 4, 8}) {
    std::vector<Reader> readers;
    encoded_nbytes = 0;
    while (readers.size() < threads) {
      encoded_nbytes +=
          readers.emplace_back(table, readers.size(), threads, nbytes, is_batched).encoded_nbytes();
    }
    h5slab::reset_device_peaks();
    const double seconds = median_seconds(readers, table.is_variable() ? 3 : 41);
    rates += fmt::format(" {:.1f} |", static_cast<double>(nbytes) / seconds / 1e9);
    const h5slab_device_usage usage = h5slab::device_usage();
    most.peak_pinned_nbytes = std::max(most.peak_pinned_nbytes, usage.peak_pinned_nbytes);
    most.peak_device_nbytes = std::max(most.peak_device_nbytes, usage.peak_device_nbytes);
  }
  std::cout << fmt::format("| {} | {} | {} | {} |{} {} | {} |", name, nbytes / kMiB,
                           encoded_nbytes / kMiB, is_batched ? "batched" : "whole", rates,
                           most.peak_pinned_nbytes / kMiB, most.peak_device_nbytes / kMiB)
            << '\n'
            << std::flush;
  return !is_batched || (most.peak_pinned_nbytes <= kLimitNbytes / 4 &&
                         most.peak_device_nbytes <= 2 * kLimitNbytes);
}

bool print_matrix(const std::vector<std::string>& names) {
  const std::map<std::string, TableKind> kinds{{"fixed", TableKind::fixed},
                                               {"compound", TableKind::compound},
                                               {"string", TableKind::string},
                                               {"list", TableKind::list}};
  std::cout << "| Data | MiB | Encoded MiB | Read | 1 thread, GB/s | 2 | 4 | 8 | Peak pinned MiB | "
               "Peak device MiB |\n|---|--:|--:|---|--:|--:|--:|--:|--:|--:|\n";
  bool keeps_limits = true;
  for (const std::string& name : names) {
    if (!kinds.contains(name)) throw std::runtime_error("there is no table " + name);
    const Table table(kinds.at(name), name);
    if (h5slab::device_count() == 0) throw std::runtime_error(h5slab_last_error());
    for (const std::uint64_t nbytes : {Table::kNbytes / 2, Table::kNbytes}) {
      for (const bool is_batched : {false, true}) {
        keeps_limits = print_row(name, table, nbytes, is_batched) && keeps_limits;
      }
    }
  }
  return keeps_limits;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) names = {"fixed", "compound", "string", "list"};
  if (!bench::print_matrix(names)) throw std::runtime_error("a peak exceeded its limit");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
