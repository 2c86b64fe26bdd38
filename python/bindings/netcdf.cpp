// What to_netcdf needs beyond h5py's interface: chunks as they are stored, and a close without a
// commit.
#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

std::optional<std::pair<std::uint32_t, nb::bytes>> read_stored_chunk(const Dataset& dataset,
                                                                     const h5slab::Extents& start) {
  const h5slab_chunk_info chunk = dataset.call([&](auto& it) { return it.find_chunk(start); });
  if (chunk.is_written == 0) return std::nullopt;
  const nb::bytes stored(nullptr, chunk.nbytes);
  char* const out = PyBytes_AsString(stored.ptr());
  dataset.call([&](auto& it) { it.read_chunk(start, out, chunk.nbytes); });
  return std::pair(chunk.skipped_filters, stored);
}

void write_stored_chunk(const Dataset& dataset, const h5slab::Extents& start,
                        std::uint32_t skipped_filters, nb::handle stored) {
  const Memory memory(stored);
  dataset.call(
      [&](auto& it) { it.write_chunk(start, skipped_filters, memory.data(), memory.nbytes()); });
}

void abandon_file(const File& file) {
  if (file.owner().is_closed()) return;
  const auto handle = file.hold();
  file.owner().close();
  const bool is_in_use = handle.use_count() > 1;  // Then another thread is committing it.
  if (!is_in_use) without_gil([&] { h5slab::check(h5slab_file_abandon(handle->release())); });
}

}  // namespace

void bind_netcdf(nb::module_& module) {
  module.def("read_chunk", read_stored_chunk);
  module.def("write_chunk", write_stored_chunk);
  module.def("abandon", abandon_file);
}

}  // namespace bindings
