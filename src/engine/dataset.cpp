#include "engine/dataset.hpp"

namespace slab {
namespace {

DatasetHeader read_header(const Object& object) {
  return in_context([&] { return object.where(); },
                    [&] {
                      const ObjectHeader header = object.header();
                      if (header.kind() != ObjectKind::dataset) {
                        fail(Cause::not_found, "expected a dataset, found a {}",
                             to_text(header.kind()));
                      }
                      return DatasetHeader(header);
                    });
}

}  // namespace

Dataset::Dataset(Object object) : object_(std::move(object)), header_(read_header(object_)) {}

ChunkLocation Dataset::locate(ChunkIndex& index, Coordinates chunk) const {
  ChunkLocation location = index.find(chunk);
  if (!location.is_written()) return location;
  if (header_.layout.edge_chunks_unfiltered && is_edge(chunk)) location.skipped_filters = ~0U;
  if (header_.pipeline.skips_all(location.skipped_filters) &&
      location.nbytes != header_.chunk_nbytes) {
    fail(Cause::corrupt, "expected {} bytes of unfiltered data, found {}", header_.chunk_nbytes,
         location.nbytes);
  }
  file().container().check_range(location.address, location.nbytes, "data");
  return location;
}

bool Dataset::is_edge(Coordinates chunk) const {
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    if ((chunk[axis] + 1) * header_.chunk_shape[axis] > header_.extent.shape[axis]) return true;
  }
  return false;
}

std::string Dataset::describe_chunk(Coordinates chunk) const {
  if (header_.layout.layout_class != LayoutClass::chunked) return "contiguous data";
  Shape first(chunk);
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) first[axis] *= header_.chunk_shape[axis];
  return "chunk at " + to_text(first);
}

}  // namespace slab
