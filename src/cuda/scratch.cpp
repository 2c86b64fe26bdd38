#include "cuda/scratch.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/arithmetic.hpp"
#include "base/per_process.hpp"

namespace slab {
namespace {

// Never destroyed: CUDA may be gone by the time static destructors run.
class ScratchPools {
 public:
  cudaMemPool_t of(int device) {
    const std::scoped_lock lock(mutex_);
    cudaMemPool_t& found = pools_[device];
    if (found == nullptr) found = create(device);
    return found;
  }

 private:
  static cudaMemPool_t create(int device) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    cudaMemPool_t created = nullptr;
    check_cuda(cudaMemPoolCreate(&created, &properties), "create a memory pool on the GPU");

    // What a read takes by default, and room for the pool's rounding. The rest goes back to the
    // system when a lane is next waited for.
    std::uint64_t kept_nbytes = 1280 * kMiB;
    check_cuda(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &kept_nbytes),
               "cap a memory pool");
    // Or one read could be made to wait for the stream of another, to reuse its memory.
    int may_wait = 0;
    check_cuda(
        cudaMemPoolSetAttribute(created, cudaMemPoolReuseAllowInternalDependencies, &may_wait),
        "set up a memory pool");
    return created;
  }

  std::mutex mutex_;
  std::map<int, cudaMemPool_t> pools_;
};

constinit ProcessGlobal<ScratchPools> scratch_pools;

MutableBytes allocate_scratch(const Lane& lane, std::size_t nbytes) {
  void* memory = nullptr;
  check_cuda(cudaMallocFromPoolAsync(&memory, nbytes, scratch_pools.get().of(lane.device()),
                                     lane.stream()),
             "allocate scratch memory for decoding on the GPU");
  return {static_cast<Byte*>(memory), nbytes};
}

}  // namespace

ScratchBudget::ScratchBudget(std::size_t limit_nbytes, std::size_t wanted_block_nbytes, int workers)
    : block_nbytes_(std::min(wanted_block_nbytes, limit_nbytes / workers) / kAlignment *
                    kAlignment),
      spare_blocks_(block_nbytes_ > 0 ? limit_nbytes / block_nbytes_ - workers : 0) {}

bool ScratchBudget::take_spare_block() {
  std::size_t spare = spare_blocks_;
  while (spare > 0) {
    if (spare_blocks_.compare_exchange_weak(spare, spare - 1)) return true;
  }
  return false;
}

Scratch::Block::Block(const Lane& lane, ScratchBudget& budget)
    : stream_(lane.stream()),
      bytes_(allocate_scratch(lane, budget.block_nbytes())),
      hold_(budget.gauge(), bytes_.size()) {}

Scratch::Scratch(const Lane& lane, ScratchBudget& budget) : lane_(lane), budget_(budget) {
  blocks_.emplace_back(lane, budget);
}

MutableBytes Scratch::first_block() {
  used_blocks_ = 0;
  return next_block();
}

MutableBytes Scratch::next_block() {
  if (used_blocks_ == blocks_.size() && !grow()) return {};
  return blocks_[used_blocks_++].bytes();
}

// A block that the device refuses is not returned to the budget, so the asking ends.
bool Scratch::grow() {
  if (!budget_.take_spare_block()) return false;
  try {
    blocks_.emplace_back(lane_, budget_);
    return true;
  } catch (const Error& error) {
    if (error.cause() != Cause::no_memory) throw;
    return false;
  }
}

}  // namespace slab
