// Counts what a file holds, and where its bytes go.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "tools/common/storage.hpp"

namespace h5slab::tools {

// It tells how many things there are of each size.
using Histogram = std::map<std::uint64_t, std::uint64_t>;

struct ChunkedDataset {
  std::string path;
  Footprint storage;
  std::string filters;  // This is a text such as "shuffle, deflate".
};

struct Census {
  explicit Census(const File& source);

  // The sum includes the user block, as h5stat's does.
  [[nodiscard]] std::uint64_t metadata_nbytes() const;

  // The result is negative if structures claim more than the file has.
  [[nodiscard]] std::int64_t unaccounted_nbytes() const;

  struct Kind {
    std::uint64_t count = 0;
    std::uint64_t header_nbytes = 0;  // This leaves out compact data.
    std::uint64_t unused_nbytes = 0;
  };

  h5slab_file_info file;
  std::array<Kind, H5SLAB_OBJECT_TYPE + 1> kinds{};
  std::uint64_t symbolic_links = 0;
  std::uint64_t other_links = 0;
  std::uint32_t most_hard_links = 0;
  std::array<std::uint64_t, H5SLAB_STRUCTURE_FREE_SPACE + 1>
      // It has an entry for each kind of structure. Object headers are counted in `kinds`.
      nbytes{};

  Histogram group_sizes;
  Histogram attribute_counts;  // It counts the objects that have any.
  Histogram ranks;
  Histogram line_lengths;  // It counts 1-D datasets.
  Histogram free_sections;

  std::uint64_t raw_nbytes = 0;
  std::uint64_t external_nbytes = 0;
  std::uint64_t external_files = 0;
  std::array<std::uint64_t, H5SLAB_LAYOUT_VIRTUAL + 1> layouts{};
  // The entries are for no filter, for each of libhdf5's own six, and for all others.
  std::array<std::uint64_t, 8> filters{};
  std::vector<ChunkedDataset> chunked;

 private:
  void add_object(const Object& object, const h5slab_object_info& info);
  void add_dataset(const Dataset& dataset, const std::string& path);
};

// Returns what is harmful about a dataset's chunks, and what would help.
std::vector<std::string> chunk_warnings(const Footprint& storage);

}  // namespace h5slab::tools
