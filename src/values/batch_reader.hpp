// Walks a selection in consecutive batches. While the caller works on one, a thread reads the next.
//
// A GPU takes milliseconds to decode a batch, however small, and the host has nothing to do then.
// So there a batch is begun as soon as the caller lets go of its memory, while the one before it
// may still be decoding. The two reads overlap, and each has half of the limits.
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

// Consecutive elements of a selection. One of the last three members holds them.
struct Batch {
  Index first = 0;  // This is the ordinal of its first element.
  Index count = 0;
  Buffer elements{};                        // It holds fixed-size elements on the host.
  std::shared_ptr<Byte> device_elements{};  // It holds them on a GPU.
  std::shared_ptr<const Column> values{};   // It holds variable-length elements.

  [[nodiscard]] const Byte* data() const {
    return device_elements != nullptr ? device_elements.get() : elements.data();
  }
};

// Only one thread at a time may use it.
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

  // Returns the next batch, which is valid until the next call, and is empty after the last. After
  // a failure, the next call tries the same batch again.
  const Batch& next();

  [[nodiscard]] const Datatype& memory_type() const { return *type_; }

 private:
  // A fetch opens its gate when it has little more use for the host's cores.
  class Gate {
   public:
    void open() {
      is_open_ = true;
      is_open_.notify_all();
    }
    void wait() const { is_open_.wait(false); }

   private:
    std::atomic<bool> is_open_ = false;
  };

  // This holds all that a fetch changes. A forked child cannot know how far that had come, and
  // abandons it.
  struct Fetch {
    std::uint64_t generation = fork_generation();
    std::thread thread;
    std::shared_ptr<Gate> gate;
    std::atomic<bool> is_cancelled = false;
    std::exception_ptr failure;
    Batch batch;
    Buffer staged;  // It holds variable-length elements that have not fitted in a batch yet.
    std::size_t staged_used = 0;
    std::uint64_t staged_version = 0;  // The file had this version when they were read.
    Index likely_count = 1024;  // So many strings or lists of a virtual dataset may fit in a batch.
  };

  // Such a function waits for the caller's GPU work on the batches so far.
  using Wait = std::function<void()>;
  [[nodiscard]] Wait mark_callers_work() const;
  void wait_for_callers_work() const;
  static void release(Batch& batch, const Wait& wait);

  void fetch(Fetch& state, Index first, ReadOptions options,
             const std::optional<DeviceTarget>& target) const;
  void fetch_from_sources(Fetch& state, const Dataset& now, const ReadOptions& options) const;
  [[nodiscard]] Space part_from(Index first, Index max_count) const;
  [[nodiscard]] Space part_of_type(Index first, const Datatype& type) const;

  // Starts a thread that releases the fetch's old batch, waits for `earlier` if that is not null,
  // and reads. If there is no thread to be had, it only releases.
  void start_fetch(Fetch& state, Index first, const Wait& wait, std::shared_ptr<Gate> earlier);
  [[nodiscard]] bool is_worth_overlapping() const;
  void start_overlapping_fetch(Index first, const Wait& wait);
  void stop_overlapping();

  // Waits for the fetching thread, and rethrows its failure. Returns false if the batch is still to
  // be read.
  bool finish_fetch();

  Dataset dataset_;
  TypePtr type_;
  Space space_;
  std::size_t batch_nbytes_;
  ReadOptions options_;
  std::optional<DeviceTarget> target_;
  bool reads_ahead_ = !dataset_.needs_fallback() && dataset_.file().writer() == nullptr;
  bool overlaps_ = is_worth_overlapping();
  Batch current_;
  std::unique_ptr<Fetch> fetch_ = std::make_unique<Fetch>();
  std::unique_ptr<Fetch> overlapping_ = std::make_unique<Fetch>();  // It runs only within next().
};

}  // namespace slab
