// Walks a selection in consecutive batches. While the caller works on one, a thread reads the next.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <thread>

#include "device/options.hpp"
#include "device/read.hpp"
#include "values/values.hpp"

namespace slab {

struct Batch {
  Index first = 0;  // The ordinal of its first element.
  Index count = 0;
  Buffer elements{};                        // If they have a fixed size.
  std::shared_ptr<Byte> device_elements{};  // The same, on a GPU.
  std::shared_ptr<const Column> values{};   // If not.

  [[nodiscard]] const Byte* data() const {
    return device_elements != nullptr ? device_elements.get() : elements.data();
  }
};

// For one thread at a time.
class BatchReader {
 public:
  // Fails unless the selection can be read. A batch has at most `batch_nbytes`, or one element.
  // On a GPU, its memory is let go only after the work that is on the target's stream at the next
  // call.
  BatchReader(Dataset dataset, TypePtr memory_type, Space file_space, std::size_t batch_nbytes,
              ReadOptions options, std::optional<DeviceTarget> target = {});
  BatchReader(const BatchReader&) = delete;
  BatchReader& operator=(const BatchReader&) = delete;
  ~BatchReader();

  // Valid until the next call, and empty after the last. After a failure, the next call tries the
  // same batch again.
  const Batch& next();

  [[nodiscard]] const Datatype& memory_type() const { return *type_; }

 private:
  // All that a fetch changes. A forked child cannot know how far that had come, and abandons it.
  struct Fetch {
    std::uint64_t generation = fork_generation();
    std::thread thread;
    std::atomic<bool> is_cancelled = false;
    std::exception_ptr failure;
    Batch batch;
    Buffer staged;  // Of variable-length elements that did not fit in a batch yet.
    std::size_t staged_used = 0;
    std::uint64_t staged_version = 0;  // The file's.
  };

  // Waits for the caller's work on the batches so far.
  using Wait = std::function<void()>;
  [[nodiscard]] Wait mark_callers_work() const;
  void wait_for_callers_work() const;
  static void release(Batch& batch, const Wait& wait);

  void fetch(Index first) const;
  [[nodiscard]] Space part_from(Index first, const Datatype& type) const;
  [[nodiscard]] ReadOptions fetch_options() const;

  // Returns whether a batch was being fetched.
  bool finish_fetch();

  Dataset dataset_;
  TypePtr type_;
  Space space_;
  std::size_t batch_nbytes_;
  ReadOptions options_;
  std::optional<DeviceTarget> target_;
  Batch current_;
  std::unique_ptr<Fetch> fetch_ = std::make_unique<Fetch>();
};

}  // namespace slab
