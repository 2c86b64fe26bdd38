#include "io/live/store_filler.hpp"

#include <algorithm>
#include <utility>

namespace slab {
namespace {

constexpr std::uint64_t kPerBlock = PageStore::kPagesPerBlock;
constexpr std::uint64_t kKeptPageNbytes = PageStore::kPageNbytes;

// Fresh memory costs several times the copy into it, so the first frames are never given back.
constexpr std::uint64_t kLastingFrames = 64;

// No writer comes near it, and sums of positions then cannot wrap.
constexpr std::uint64_t kMostPosition = std::uint64_t{1} << 62;

}  // namespace

StoreFiller::StoreFiller(std::shared_ptr<PageStore> store)
    : store_(std::move(store)),
      first_block_(ledger().first / kPerBlock),
      next_position_(store_->next_position()),
      is_frame_used_(store_->block_count()) {
  if (next_position_ > kMostPosition ||
      ceil_div(next_position_, kPerBlock) - first_block_ > store_->block_count()) {
    ledger().is_broken = 1;
    first_block_ = next_position_ = 0;
  }
  for (std::uint64_t block = first_block_; block * kPerBlock < next_position_; ++block) {
    is_frame_used_[store_->frame_of(block)] = true;
  }
}

void StoreFiller::drop_unneeded(Signals signals) {
  const std::uint64_t last = next_position_ / kPerBlock;
  std::uint64_t needed = ledger().is_broken != 0 ? last : first_block_;
  while (needed < last && !signals.is_pinned(store_->id(), needed)) ++needed;
  drop_before(needed);
}

void StoreFiller::keep(const ByteSource& file, std::span<const ByteRange> ascending) {
  const std::vector<ByteRange> wanted = choose_pages(ascending);
  std::uint64_t count = 0;
  for (const ByteRange pages : wanted) count += pages.size() / kKeptPageNbytes;
  if (count > (store_->block_count() - 1) * kPerBlock) {
    return drop_before(next_position_ / kPerBlock + 1);
  }
  for (const ByteRange pages : wanted) put(file, pages);
  ledger().end = next_position_;
}

// A reader takes the first copy of a page after its pin, so one since the latest pin serves all.
std::vector<ByteRange> StoreFiller::choose_pages(std::span<const ByteRange> ascending) {
  const std::uint64_t latest_pin = ledger().latest_pin;
  if (latest_pin < first_block_ * kPerBlock) return {};  // All its readers are stale.
  if (std::exchange(latest_pin_, latest_pin) != latest_pin) kept_since_pin_.clear();
  const ByteRange known{0, ledger().most_nbytes};
  std::vector<ByteRange> wanted;
  for (const ByteRange whole : ascending) {
    const ByteRange range = whole.within(known);
    if (range.empty()) continue;
    const ByteRange pages{range.begin / kKeptPageNbytes * kKeptPageNbytes,
                          round_up(range.end, kKeptPageNbytes)};
    kept_since_pin_.split(pages, [&](ByteRange part, bool is_kept) {
      if (is_kept) return;
      if (wanted.empty() || wanted.back().end != part.begin) return wanted.push_back(part);
      wanted.back().end = part.end;
    });
    kept_since_pin_.add(pages);
  }
  return wanted;
}

void StoreFiller::put(const ByteSource& file, ByteRange pages) {
  while (!pages.empty()) {
    if (next_position_ % kPerBlock == 0) start_block(next_position_ / kPerBlock);
    const std::uint64_t count =
        std::min(pages.size() / kKeptPageNbytes, kPerBlock - next_position_ % kPerBlock);
    const MutableBytes room(store_->page_at(next_position_), count * kKeptPageNbytes);
    std::ranges::fill(room.subspan(file.read_up_to(pages.begin, room)), 0);
    for (std::uint64_t i = 0; i < count; ++i, pages.begin += kKeptPageNbytes) {
      store_->offset_at(next_position_++).store(pages.begin, std::memory_order_relaxed);
    }
  }
}

void StoreFiller::start_block(std::uint64_t block) {
  if (block - first_block_ == store_->block_count()) drop_before(first_block_ + 1);
  while (is_frame_used_.at(first_free_frame_)) ++first_free_frame_;
  is_frame_used_[first_free_frame_] = true;
  store_->set_frame(block, first_free_frame_);
}

// Readers must learn of it before the frames hold anything else.
void StoreFiller::drop_before(std::uint64_t block) {
  if (block <= first_block_) return;
  ledger().first = block * kPerBlock;
  for (; first_block_ < block; ++first_block_) {
    if (first_block_ * kPerBlock >= next_position_) continue;  // It has no frame yet.
    const std::uint64_t frame = store_->frame_of(first_block_);
    if (frame >= kLastingFrames) store_->give_back(frame);
    is_frame_used_[frame] = false;
    first_free_frame_ = std::min<std::size_t>(first_free_frame_, frame);
  }
  next_position_ = std::max(next_position_, block * kPerBlock);
}

}  // namespace slab
