#include "cuda/scratch.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace slab {

namespace {

// Blocks shrink a little, so that none of the limit is left over.
std::size_t block_nbytes_within(std::size_t limit_nbytes, std::size_t least_nbytes,
                                std::size_t wanted_nbytes, int workers) {
  if (wanted_nbytes == 0) return 0;
  const std::size_t blocks =
      std::min(ceil_div(limit_nbytes, wanted_nbytes), limit_nbytes / least_nbytes);
  return limit_nbytes / std::max<std::size_t>(blocks, workers);
}

}  // namespace

ScratchBudget::ScratchBudget(std::size_t limit_nbytes, std::size_t least_block_nbytes,
                             std::size_t wanted_block_nbytes, int workers)
    : block_nbytes_(
          block_nbytes_within(limit_nbytes, least_block_nbytes, wanted_block_nbytes, workers) /
          kAlignment * kAlignment),
      spare_blocks_(block_nbytes_ > 0 ? limit_nbytes / block_nbytes_ - workers : 0),
      free_seats_(workers) {}

ScratchBudget::Seat ScratchBudget::take_seat() {
  return Seat(take_one(free_seats_) ? this : nullptr);
}

bool ScratchBudget::take_one(std::atomic<std::size_t>& supply) {
  std::size_t left = supply;
  while (left > 0) {
    if (supply.compare_exchange_weak(left, left - 1)) return true;
  }
  return false;
}

Scratch::Block::Block(const StagingStream& stream, ScratchBudget& budget)
    : memory_(stream.device(), stream.get(), budget.block_nbytes(),
              "allocate scratch memory for decoding on the GPU"),
      hold_(budget.gauge(), budget.block_nbytes()) {}

Scratch::Scratch(const StagingStream& stream, ScratchBudget& budget)
    : stream_(stream), budget_(budget) {
  give_back(blocks_.emplace_back(stream, budget).bytes());
}

MutableBytes Scratch::take_block() {
  if (unused_.empty() && !grow()) return {};
  const MutableBytes block = unused_.back();
  unused_.pop_back();
  return block;
}

// A block that the device refuses is not returned to the budget, so the asking ends.
bool Scratch::grow() {
  if (!budget_.take_spare_block()) return false;
  try {
    give_back(blocks_.emplace_back(stream_, budget_).bytes());
    return true;
  } catch (const Error& error) {
    if (error.cause() != Cause::no_memory) throw;
    return false;
  }
}

}  // namespace slab
