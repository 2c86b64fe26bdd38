// How a dataset lies in its file.
#pragma once

#include <h5slab.hpp>
#include <string>

#include "tools/common/json.hpp"

namespace h5slab::tools {

struct Footprint {
  explicit Footprint(const Dataset& dataset);

  // Of the data that the stored bytes stand for, to those.
  [[nodiscard]] double compression_ratio() const;

  h5slab_dataset_info info;
  Extents shape;
  Extents chunk_shape;           // Empty unless it is chunked.
  std::uint64_t element_nbytes;  // As stored.
  std::uint64_t logical_nbytes;
  std::uint64_t stored_nbytes = 0;  // In external files too.
  std::uint64_t chunk_nbytes = 0;
  std::uint64_t chunk_count = 0;
  std::uint64_t written_chunk_count = 0;
  std::uint64_t written_nbytes = 0;     // Of the elements in those chunks.
  std::optional<std::uint64_t> offset;  // Of contiguous data.
};

// "compact", "contiguous", "chunked" or "virtual".
const char* layout_name(h5slab_layout layout);

// libhdf5's, such as "H5F_FSPACE_STRATEGY_PAGE".
std::string strategy_name(h5slab_strategy strategy);

// The size that libhdf5 reports for a type, in which pointers stand for its variable parts.
std::size_t libhdf5_nbytes(const Type& type);

// A short one, such as "deflate".
std::string filter_name(const h5slab_filter_info& filter);

// Adds the shape and the type to the object that is being written.
void describe_elements(const Space& space, const Type& type, JsonWriter& json);

// The same, with the layout and the filters.
void describe_dataset(const Dataset& dataset, const Footprint& storage, JsonWriter& json);

// For reading the `axes` of a dataset in order: room for a whole row of chunks, within reason, so
// that none is decoded twice. No axes means everything.
std::size_t choose_batch_nbytes(const Dataset& dataset, const Type& type,
                                std::vector<h5slab_axis> axes = {},
                                std::size_t least_nbytes = 64 << 20);

}  // namespace h5slab::tools
