#pragma once

#include <vector>

#include "base/arithmetic.hpp"
#include "cuda/gather_kernel.hpp"
#include "cuda/lane.hpp"
#include "types/conversion.hpp"

namespace slab {

// What a lane's current slot holds, and what the GPU is to do with it: plain copies into device
// memory, and gather tasks. The tasks are written behind the data when it is sent.
class Shipment {
 public:
  // The end of each slot is kept for tasks, their loops and their lists.
  static constexpr std::size_t kTableNbytes = 256 * kKiB;

  // The most elements of this pattern that one task can take.
  static Index max_task_size(const Pattern& pattern);

  explicit Shipment(Lane& lane) : lane_(lane) {}

  // Tasks will run this conversion, which must outlive them.
  void use(const Conversion& conversion);

  [[nodiscard]] std::size_t capacity() const { return lane_.slot_nbytes() - kTableNbytes; }
  [[nodiscard]] bool holds(const Byte* data) const;

  // Room for at most capacity() bytes. Making room sends what was there, so add the copies and
  // tasks for one allocation before asking for the next.
  MutableBytes allocate(std::size_t nbytes);

  // Whether a copy of its own is cheaper for these bytes than a task. Each copy is a call to CUDA.
  [[nodiscard]] bool is_worth_a_copy(const Byte* to, std::size_t nbytes) const;

  // The sources lie in the latest allocation, and the targets in device memory.
  void add_copy(Bytes from, Byte* to);
  void add_task(const Byte* from, Byte* to, const CopyNest& nest);

  // The source lies in device memory already. It is read after all copies added so far, and perhaps
  // after later ones.
  void add_resident_task(const Byte* from, Byte* to, const CopyNest& nest);

  // Queues everything, and moves to the next slot.
  void send();

  // Queues everything, and waits for it. The latest allocation stays valid.
  void drain();

  // kTableNbytes of pinned memory, which are free from a drain() until the next task is added.
  [[nodiscard]] Byte* idle_table() const { return lane_.slot() + capacity(); }

  [[nodiscard]] const Lane& lane() const { return lane_; }

 private:
  static constexpr std::size_t kNowhere = ~std::size_t{0};

  struct Copy {
    const Byte* from;
    Byte* to;
    std::size_t nbytes;
  };

  void queue();
  void queue_tasks();
  [[nodiscard]] std::size_t table_nbytes() const;

  Lane& lane_;
  const Conversion* conversion_ = nullptr;
  std::size_t used_ = 0;
  std::size_t latest_ = 0;                // Where the latest allocation starts.
  std::size_t gathered_from_ = kNowhere;  // Where the data that tasks read starts.

  std::vector<Copy> copies_;
  // Until they are sent, tasks and loops point to nothing on the device; see queue_tasks().
  std::vector<GatherTask> tasks_;
  std::vector<CopyLoop> loops_;
  std::vector<Pair> pairs_;
  std::uint32_t block_count_ = 0;
};

}  // namespace slab
