// What a writer does for the readers of its file. It never waits for one.
#pragma once

#include <map>
#include <mutex>

#include "io/live/store_filler.hpp"

namespace slab {

// Whatever goes wrong with a store makes its readers stale, and leaves the writer alone.
class PageKeeper {
 public:
  // Call it in a writer's passage, once the file is locked and before it is changed. Returns null
  // if the signals cannot be shown, and readers then find the file locked.
  static std::unique_ptr<PageKeeper> arrive(Signals signals);

  static bool is_in_this_process(FileId file);

  explicit PageKeeper(Signals signals) : signals_(signals), file_(signals.file().id()) {}

  // Call it in a writer's passage too, after the last change and while the file is still locked.
  void leave() noexcept;

  // Call it before each change to the file. It is safe for many threads.
  void before_write();

  // These bracket the overwriting of committed bytes, as WritableFile's members of the same names.
  void before_overwrite(const ByteSource& file, std::span<const ByteRange> ranges,
                        std::uint64_t new_nbytes);
  void after_overwrite();

  [[nodiscard]] bool has_readers();

 private:
  // Brings `served_` up to date, and returns false if there is a store that it lacks.
  bool find_stores();
  void take_step();
  void change_nonce();

  Signals signals_;
  FileId file_;
  WriterSign sign_ = WriterSign::fresh();
  std::atomic<std::int64_t> written_at_ = 0;

  std::mutex mutex_;
  std::map<int, StoreFiller> served_;
};

}  // namespace slab
