// Device memory for decoding. It comes from a pool of our own on each GPU, in stream order:
// cudaFree would wait for the whole device, and the default pool's settings are the program's.
#pragma once

#include <atomic>
#include <deque>

#include "cuda/lane.hpp"
#include "cuda/memory_gauge.hpp"

namespace slab {

// One read's limit, in blocks of equal size. Each worker is sure of one, and the spare ones go to
// whoever needs them first: on a busy machine, a few workers may do the whole read.
class ScratchBudget {
 public:
  // Of a block's address and size.
  static constexpr std::size_t kAlignment = 16;

  // The blocks are smaller than wanted if the limit has no room for one each.
  ScratchBudget(std::size_t limit_nbytes, std::size_t wanted_block_nbytes, int workers);

  [[nodiscard]] std::size_t block_nbytes() const { return block_nbytes_; }
  [[nodiscard]] MemoryGauge& gauge() { return gauge_; }
  [[nodiscard]] std::size_t peak_nbytes() const { return gauge_.peak_nbytes(); }

  [[nodiscard]] bool take_spare_block();
  void return_spare_blocks(std::size_t count) { spare_blocks_ += count; }

 private:
  std::size_t block_nbytes_;
  std::atomic<std::size_t> spare_blocks_;
  MemoryGauge gauge_;
};

// One worker's blocks, for work on its lane's stream only. They may be let go while that work is
// still queued.
class Scratch {
 public:
  // Takes the first block. Fails with "no memory", or with "unsupported" on a GPU without pools.
  Scratch(const Lane& lane, ScratchBudget& budget);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { budget_.return_spare_blocks(blocks_.size() - 1); }

  // Starts over: all blocks count as unused, and this is the first.
  MutableBytes first_block();

  // None if all are in use, and the budget or the device has no more.
  MutableBytes next_block();

 private:
  class Block {
   public:
    Block(const Lane& lane, ScratchBudget& budget);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { cudaFreeAsync(bytes_.data(), stream_); }

    [[nodiscard]] MutableBytes bytes() const { return bytes_; }

   private:
    cudaStream_t stream_;
    MutableBytes bytes_;
    MemoryGauge::Hold hold_;
  };

  bool grow();

  const Lane& lane_;
  ScratchBudget& budget_;
  std::deque<Block> blocks_;
  std::size_t used_blocks_ = 0;
};

}  // namespace slab
