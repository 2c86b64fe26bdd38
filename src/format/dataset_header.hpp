#pragma once

#include "codec/pipeline.hpp"
#include "format/fill_message.hpp"
#include "format/layout_message.hpp"
#include "select/space.hpp"
#include "types/datatype.hpp"

namespace slab {

// What a dataset's messages say, checked against one another.
struct DatasetHeader {
  explicit DatasetHeader(const ObjectHeader& header);

  Address address;
  Extent extent;
  TypePtr type;
  Layout layout;
  FillValue fill;
  Pipeline pipeline;
  bool has_external_storage;

  // A dataset that is not chunked counts as one chunk.
  Shape chunk_shape;
  std::uint64_t chunk_nbytes = 0;

  // How many chunks there are along each axis.
  [[nodiscard]] Shape chunk_counts() const;
};

}  // namespace slab
