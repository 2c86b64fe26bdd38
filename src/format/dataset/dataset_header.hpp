#pragma once

#include "codec/pipeline/pipeline.hpp"
#include "format/dataset/external_files_message.hpp"
#include "format/dataset/fill_message.hpp"
#include "format/dataset/layout_message.hpp"
#include "select/space.hpp"
#include "types/datatype.hpp"

namespace slab {

// A DatasetHeader holds what a dataset's messages say, checked against one another. Each message
// has a parser of its own.
struct DatasetHeader {
  explicit DatasetHeader(const ObjectHeader& header);

  // Describes a compact dataset with this data, which is what an attribute amounts to.
  DatasetHeader(const Extent& shape, TypePtr element_type, Block data);

  Address address = kNoAddress;
  Extent extent;
  TypePtr type;
  // If the type is a committed one, this is the address of its object header.
  Address committed_type = kNoAddress;
  Layout layout;
  FillValue fill;
  Pipeline pipeline;
  std::vector<ExternalSegment> external_segments;

  // A dataset that is not chunked counts as one chunk.
  Shape chunk_shape;
  std::uint64_t chunk_nbytes = 0;

  [[nodiscard]] bool is_virtual() const {
    return layout.layout_class == LayoutClass::virtual_dataset;
  }

  // Otherwise its elements lie in its header, in other files or in other datasets.
  [[nodiscard]] bool stores_own_chunks() const {
    return !is_virtual() && layout.layout_class != LayoutClass::compact &&
           external_segments.empty();
  }

  // Replaces the shape of a dataset that is not chunked. A virtual one with an unlimited mapping is
  // as long as its sources, whatever its header says.
  void set_shape(const Shape& shape);

  // Returns how many chunks there are along each axis.
  [[nodiscard]] Shape chunk_counts() const;

  // Returns the size of a chunk up to its last element that lies within the dataset. Only for an
  // edge chunk is that less than `chunk_nbytes`.
  [[nodiscard]] std::uint64_t needed_nbytes(Coordinates chunk) const;

  [[nodiscard]] Shape first_element_of(Coordinates chunk) const;

  // Names a chunk by the coordinates of its first element, as the HDF5 tools do.
  [[nodiscard]] std::string describe_chunk(Coordinates chunk) const;
};

}  // namespace slab
