#include "read/reader_state.hpp"

#include "base/spare.hpp"

namespace slab {
namespace {

// An index keeps a node from each of its levels.
constexpr std::size_t kUsualIndexNbytes = 8 * kKiB;

// Pages of unfiltered data stand in for decoded chunks, so they come out of the same budget.
// Without them, a state holds only metadata.
struct SpareState : Spare<ReaderState> {
  static PageCache pages_for(const Dataset& dataset) {
    const std::size_t nbytes = dataset.file().options().chunk_budget->limit_nbytes() / 8;
    return PageCache(dataset.header().pipeline.empty() ? nbytes : 0);
  }

  explicit SpareState(const Dataset& dataset)
      : Spare(pages_for(dataset).has_room() ? dataset.file().options().chunk_budget
                                            : share_global(process_cache_budget)),
        has_pages(pages_for(dataset).has_room()) {}

  bool has_pages;
};

}  // namespace

std::unique_ptr<ReaderState> take_reader_state(const Dataset& dataset) {
  const std::uint64_t version = dataset.file().snapshot().version();
  std::unique_ptr<ReaderState> state = dataset.caches().get<SpareState>(dataset).take();
  if (state != nullptr && state->snapshot_version == version) return state;
  state = std::make_unique<ReaderState>();
  state->snapshot_version = version;
  return state;
}

void leave_reader_state(const Dataset& dataset, std::unique_ptr<ReaderState> state) {
  const File& file = dataset.file();
  if (file.writer() != nullptr || file.container().is_live()) return;
  const auto& spare = dataset.caches().get<SpareState>(dataset);
  if (spare.has_pages && !state->pages.has_room()) state->pages = SpareState::pages_for(dataset);
  const bool has_index = dataset.header().layout.layout_class == LayoutClass::chunked;
  const std::size_t nbytes = (has_index ? kUsualIndexNbytes : 0) + state->pieces.held_nbytes() +
                             state->pages.held_nbytes();
  spare.put(std::move(state), nbytes);
}

}  // namespace slab
