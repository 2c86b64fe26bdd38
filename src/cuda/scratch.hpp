// Scratch is the device memory in which a read decodes chunks.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <vector>

#include "cuda/pool.hpp"
#include "cuda/staging_stream.hpp"

namespace slab {

// Divides one read's limit into blocks of equal size, for all its workers' threads. Each worker is
// sure of one, and the spare ones go to whoever needs them first: on a busy machine, a few workers
// may do the whole read.
class ScratchBudget {
  struct Vacate {
    void operator()(ScratchBudget* budget) const { ++budget->free_seats_; }
  };

 public:
  // A seat is the right to one of the blocks that are set aside for the workers.
  using Seat = std::unique_ptr<ScratchBudget, Vacate>;

  // A block's address and size are multiples of this.
  static constexpr std::size_t kAlignment = 16;

  // The limit must have room for a block of the least size for each worker, and that size must be
  // aligned.
  ScratchBudget(std::size_t limit_nbytes, std::size_t least_block_nbytes,
                std::size_t wanted_block_nbytes, int workers);

  [[nodiscard]] std::size_t block_nbytes() const { return block_nbytes_; }
  [[nodiscard]] MemoryGauge& gauge() { return gauge_; }
  [[nodiscard]] std::size_t peak_nbytes() const { return gauge_.peak_nbytes(); }

  // Returns null if all seats are taken.
  [[nodiscard]] Seat take_seat();

  // Removes the seat of a worker that will not come. Its block becomes a spare one.
  void remove_seat() {
    if (take_one(free_seats_)) ++spare_blocks_;
  }

  [[nodiscard]] bool take_spare_block() { return take_one(spare_blocks_); }
  void return_spare_blocks(std::size_t count) { spare_blocks_ += count; }

 private:
  static bool take_one(std::atomic<std::size_t>& supply);

  std::size_t block_nbytes_;
  std::atomic<std::size_t> spare_blocks_;
  std::atomic<std::size_t> free_seats_;
  MemoryGauge gauge_;
};

// One worker's blocks, which only work on its staging stream and the side streams may use. They may
// be let go while work on the former is still queued.
class Scratch {
 public:
  // Borrows its arguments, and allocates the first block. Fails with "no memory", or with
  // "unsupported" on a GPU without pools.
  Scratch(const StagingStream& stream, ScratchBudget& budget);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { budget_.return_spare_blocks(blocks_.size() - 1); }

  // Returns an empty span if all blocks are in use, and the budget or the device has no more.
  MutableBytes take_block();
  void give_back(MutableBytes block) { unused_.push_back(block); }

 private:
  class Block {
   public:
    Block(const StagingStream& stream, ScratchBudget& budget);

    [[nodiscard]] MutableBytes bytes() const { return memory_.bytes(); }

   private:
    PoolMemory memory_;
    MemoryGauge::Hold hold_;
  };

  bool grow();

  const StagingStream& stream_;
  ScratchBudget& budget_;
  std::deque<Block> blocks_;
  std::vector<MutableBytes> unused_;
};

}  // namespace slab
