#include "format/dataset/dataset_header.hpp"

#include "format/dataset/dataspace_message.hpp"
#include "format/dataset/datatype_message.hpp"
#include "format/filter_message.hpp"
#include "format/shared_message.hpp"

namespace slab {

DatasetHeader::DatasetHeader(const ObjectHeader& header)
    : address(header.address()),
      extent(parse_dataspace(header.require(MessageType::dataspace))),
      type(parse_datatype(header.require(MessageType::datatype), header.file().limits().nesting)),
      layout(parse_layout(header.require(MessageType::layout))),
      fill(read_fill_value(header, type->size)) {
  if (const Message& message = *header.first(MessageType::datatype); message.is_shared) {
    committed_type = shared_object_address(message.body);
  }
  if (const auto files = header.find(MessageType::external_files)) {
    if (layout.layout_class != LayoutClass::contiguous) files->reject("the data is not contiguous");
    external_segments = parse_external_files(header.file(), *files);
  }
  const bool is_chunked = layout.layout_class == LayoutClass::chunked;
  chunk_shape = is_chunked ? layout.chunk_shape : extent.shape;
  chunk_nbytes = checked_multiply(is_chunked ? element_count(chunk_shape) : extent.size(),
                                  type->size, Cause::corrupt, "the size of the data");
  if (!is_chunked) {
    if (layout.nbytes && *layout.nbytes < chunk_nbytes && external_segments.empty()) {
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

// NOLINTNEXTLINE(modernize-pass-by-value): an Extent has nothing to move.
DatasetHeader::DatasetHeader(const Extent& shape, TypePtr element_type, Block data)
    : extent(shape),
      type(std::move(element_type)),
      chunk_shape(extent.shape),
      chunk_nbytes(data.bytes.size()) {
  layout.layout_class = LayoutClass::compact;
  layout.nbytes = chunk_nbytes;
  layout.compact_data = std::move(data);
}

void DatasetHeader::set_shape(const Shape& shape) {
  extent.shape = chunk_shape = shape;
  chunk_nbytes =
      checked_multiply(extent.size(), type->size, Cause::corrupt, "the size of the data");
}

Shape DatasetHeader::chunk_counts() const {
  Shape counts = extent.shape;
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    if (counts[axis] > 0) counts[axis] = ceil_div(counts[axis], chunk_shape[axis]);
  }
  return counts;
}

std::uint64_t DatasetHeader::needed_nbytes(Coordinates chunk) const {
  Index last = 0;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    const Index length = chunk_shape[axis];
    last = last * length + std::min(length, extent.shape[axis] - chunk[axis] * length) - 1;
  }
  return (last + 1) * type->size;
}

Shape DatasetHeader::first_element_of(Coordinates chunk) const {
  Shape first(chunk);
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) first[axis] *= chunk_shape[axis];
  return first;
}

std::string DatasetHeader::describe_chunk(Coordinates chunk) const {
  if (layout.layout_class != LayoutClass::chunked) return "contiguous data";
  return "chunk at " + to_text(first_element_of(chunk));
}

}  // namespace slab
