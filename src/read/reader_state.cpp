#include "read/reader_state.hpp"

#include "base/spare.hpp"

namespace slab {

std::unique_ptr<ReaderState> take_reader_state(const Dataset& dataset) {
  const std::uint64_t version = dataset.file().snapshot().version();
  std::unique_ptr<ReaderState> state = dataset.caches().get<Spare<ReaderState>>().take();
  if (state != nullptr && state->snapshot_version == version) return state;
  state = std::make_unique<ReaderState>();
  state->snapshot_version = version;
  return state;
}

void leave_reader_state(const Dataset& dataset, std::unique_ptr<ReaderState> state) {
  const File& file = dataset.file();
  if (file.writer() != nullptr || file.container().is_live()) return;
  if (!state->pages.has_room()) state->pages = PageCache(file.options().chunk_cache_nbytes / 8);
  dataset.caches().get<Spare<ReaderState>>().put(std::move(state));
}

}  // namespace slab
