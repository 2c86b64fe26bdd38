#pragma once

#include <vector>

#include "base/arithmetic.hpp"
#include "cuda/kernels/validity_kernel.hpp"
#include "cuda/staging_stream.hpp"
#include "cuda/task_table.hpp"
#include "types/conversion.hpp"

namespace slab {

// Collects data in a staging stream's current slot, together with what the GPU is to do with it:
// plain copies into device memory, gather tasks, and checks of validity. One send then serves many
// chunks. The tasks are written behind the data, and cross the link with it.
class UploadBatch {
 public:
  // The end of each slot is kept for tasks, their loops and their lists.
  static constexpr std::size_t kTableNbytes = 256 * kKiB;

  // Half of that can be set aside, for a table of jobs for each side stream.
  static constexpr std::size_t kJobTableNbytes =
      kTableNbytes / 2 * StagingStream::kSlots / StagingStream::kSideStreams;

  // Returns the size of a slot that can take `nbytes` at once. Fails if two such slots would exceed
  // `staging_nbytes`.
  static std::size_t slot_nbytes_for(std::size_t nbytes, std::size_t staging_nbytes);

  // Returns the most elements of this pattern that one task can take.
  static Index max_task_size(const Pattern& pattern);

  // Borrows the stream.
  explicit UploadBatch(StagingStream& stream) : stream_(stream) {}

  // Sends the tasks so far. Later ones run this conversion, which must outlive them.
  void use(const Conversion& conversion, Byte* buffer, const DeviceMask& mask);

  [[nodiscard]] std::size_t capacity() const { return stream_.slot_nbytes() - kTableNbytes; }
  // Returns whether `data` points into the latest allocation.
  [[nodiscard]] bool holds(const Byte* data) const;

  // Returns room in the slot, for at most capacity() bytes. Making room sends what was there, so
  // add the copies and tasks for one allocation before asking for the next.
  MutableBytes allocate(std::size_t nbytes);

  // Returns whether a copy of its own is cheaper for these bytes than a task. Each copy is a call
  // to CUDA.
  [[nodiscard]] bool is_worth_a_copy(const Byte* to, std::size_t nbytes) const;

  // Adds a copy from within the latest allocation to device memory.
  void add_copy(Bytes from, Byte* to);

  // These add a task, whose source lies in the latest allocation or on the device. A source on the
  // device is read after all copies added so far, and perhaps after later ones. For a check, the
  // nest's target counts ordinals.
  void add_gather(const ChunkView& from, const CopyNest& nest) { add_task(gathers_, from, nest); }
  void add_check(const ChunkView& from, const CopyNest& nest) { add_task(checks_, from, nest); }

  // Queues everything. The latest allocation stays valid.
  void queue();

  // Queues everything, and moves to the next slot.
  void send();

  // Queues everything, and waits for it. The latest allocation stays valid.
  void drain();

  // After the first of these, the second returns a side stream's kJobTableNbytes of pinned memory.
  void set_aside_job_tables();
  [[nodiscard]] Byte* job_table(std::size_t side_stream) const;

  [[nodiscard]] StagingStream& stream() const { return stream_; }

 private:
  static constexpr std::size_t kNowhere = ~std::size_t{0};

  struct Copy {
    const Byte* from;
    Byte* to;
    std::size_t nbytes;
  };

  void add_task(TaskTable& table, const ChunkView& from, const CopyNest& nest);
  [[nodiscard]] bool has_tasks() const { return !gathers_.empty() || !checks_.empty(); }
  void queue_tasks();

  StagingStream& stream_;
  const Conversion* conversion_ = nullptr;
  Byte* buffer_ = nullptr;
  DeviceMask mask_;
  std::size_t tasks_limit_ = stream_.slot_nbytes();  // No task may lie behind this.
  std::size_t used_ = 0;
  std::size_t queued_end_ = 0;            // Tasks that may not have crossed the link end here.
  std::size_t latest_ = 0;                // The latest allocation starts here.
  std::size_t gathered_from_ = kNowhere;  // The data that tasks read starts here.

  std::vector<Copy> copies_;
  TaskTable gathers_;
  TaskTable checks_;
};

}  // namespace slab
