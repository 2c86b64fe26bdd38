#include "format/dataset_header.hpp"

#include "format/dataspace_message.hpp"
#include "format/datatype_message.hpp"
#include "format/filter_message.hpp"

namespace slab {

DatasetHeader::DatasetHeader(const ObjectHeader& header)
    : address(header.address()),
      extent(parse_dataspace(header.require(MessageType::dataspace))),
      type(parse_datatype(header.require(MessageType::datatype), header.file().limits().nesting)),
      layout(parse_layout(header.require(MessageType::layout))),
      fill(read_fill_value(header, type->size)),
      has_external_storage(header.first(MessageType::external_files) != nullptr) {
  const bool is_chunked = layout.layout_class == LayoutClass::chunked;
  chunk_shape = is_chunked ? layout.chunk_shape : extent.shape;
  chunk_nbytes = checked_multiply(is_chunked ? element_count(chunk_shape) : extent.size(),
                                  type->size, Cause::corrupt, "the size of the data");
  if (!is_chunked) {
    if (layout.nbytes && *layout.nbytes < chunk_nbytes) {
      fail(Cause::corrupt, "expected storage for {} bytes, found {}", chunk_nbytes, *layout.nbytes);
    }
    return;
  }
  if (chunk_shape.size() != extent.shape.size()) {
    fail(Cause::corrupt, "the chunk shape {} does not fit the shape {}", to_text(chunk_shape),
         to_text(extent.shape));
  }
  // libhdf5 has recorded the size that variable-length parts have in memory.
  if (std::cmp_not_equal(layout.element_nbytes, type->size) && !type->has_variable_part()) {
    fail(Cause::corrupt, "the chunks have elements of {} bytes, and the datatype of {}",
         layout.element_nbytes, type->size);
  }
  if (const auto filters = header.find(MessageType::filter_pipeline)) {
    pipeline = Pipeline(parse_filters(*filters), type->size, chunk_nbytes);
  }
}

Shape DatasetHeader::chunk_counts() const {
  Shape counts = extent.shape;
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    if (counts[axis] > 0) counts[axis] = ceil_div(counts[axis], chunk_shape[axis]);
  }
  return counts;
}

}  // namespace slab
