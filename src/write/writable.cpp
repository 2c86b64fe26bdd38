#include "write/writable.hpp"

#include "write/session/writer.hpp"

namespace slab {

// What libhdf5 would do to other files could be no part of a commit.
const DatasetHeader& writable_header(const Object& dataset) {
  Writer& writer = writer_of(dataset);
  const DatasetHeader& header = *writer.state(dataset).header;
  if (header.is_virtual()) {
    fail(Cause::unsupported, "a virtual dataset is written through its sources");
  }
  if (!header.external_segments.empty()) {
    fail(Cause::unsupported, "external storage cannot be written");
  }
  if (!header.pipeline.empty() &&
      header.chunk_nbytes > dataset.file->options().limits.chunk_nbytes) {
    fail(Cause::limit, "a chunk has {} bytes, more than the option max_chunk_nbytes allows",
         header.chunk_nbytes);
  }
  writer.require_editable(dataset.address);
  return header;
}

void require_libhdf5_filters(const Object& dataset, const DatasetHeader& header) {
  if (header.pipeline.empty()) return;
  writer_of(dataset).session().ask(
      [&](Editor& editor) { editor.require_filters(header.pipeline.filters()); });
}

}  // namespace slab
