// Chunks as they are stored.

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

nb::object find_stored_chunk(const Dataset& dataset, const h5slab::Extents& element) {
  const h5slab_chunk_info chunk = dataset.call([&](auto& it) { return it.find_chunk(element); });
  if (chunk.is_written == 0) return nb::none();
  return nb::make_tuple(to_tuple(chunk.start, element.size()), chunk.skipped_filters, chunk.offset,
                        chunk.nbytes);
}

nb::list list_stored_chunks(const Dataset& dataset) {
  const std::size_t rank = dataset.call([](auto& it) { return it.space().rank(); });
  std::vector<std::uint64_t> numbers;  // A whole info has room for the highest rank.
  dataset.call([&](const h5slab::Dataset& it) {
    it.visit_chunks([&](const h5slab_chunk_info& chunk) {
      numbers.insert(numbers.end(), {chunk.skipped_filters, chunk.offset, chunk.nbytes});
      numbers.insert(numbers.end(), chunk.start, chunk.start + rank);
    });
  });
  nb::list chunks;
  for (std::size_t at = 0; at < numbers.size(); at += 3 + rank) {
    chunks.append(nb::make_tuple(to_tuple(numbers.data() + at + 3, rank), numbers[at],
                                 numbers[at + 1], numbers[at + 2]));
  }
  return chunks;
}

}  // namespace

void bind_stored_chunks(nb::module_& module) {
  module.def("read_chunk", read_stored_chunk);
  module.def("write_chunk", write_stored_chunk);
  module.def("find_chunk", find_stored_chunk);
  module.def("list_chunks", list_stored_chunks);
}

}  // namespace bindings
