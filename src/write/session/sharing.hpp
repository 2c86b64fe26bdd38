// A process's opens of one file share their changes. This keeps track of whose those are, so that
// nobody is told that changes were kept when another's roll-back has dropped them.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

namespace slab {

class File;

// The writer's lock guards it. What waits for a transaction releases that lock meanwhile, and fails
// as "locked" if it takes too long.
class Sharing {
 public:
  using Turn = std::unique_lock<std::recursive_mutex>;

  // Starts a call that may change the file. It waits for a transaction that it is no part of.
  void admit(const File& open, Turn& turn);

  // Notes that the call which was admitted last has changed the file.
  void note_change();
  [[nodiscard]] bool has_changes(const File& open) const;

  // A commit promises that the thread's changes are kept, so it waits for a transaction that has
  // some. The thread that began the transaction does not wait.
  void wait_to_commit(const File& open, Turn& turn);

  // Fails as "stale" if another has rolled back changes of this open, or of this thread through it.
  void require_nothing_lost(const File& open);

  void note_commit(const File& by);

  // Returns false if another open had committed some of the changes of `by`.
  bool note_roll_back(const File& by);
  void note_close(const File& open) { opens_.erase(&open); }

  void wait_to_begin(Turn& turn);
  void begin_transaction(const File& owner);
  void end_transaction(bool was_committed);
  [[nodiscard]] bool is_in_transaction() const { return transaction_.has_value(); }
  [[nodiscard]] bool has_transaction_of(const File& open) const {
    return transaction_ && transaction_->owner == &open;
  }

 private:
  using Thread = std::uint64_t;

  struct Open {
    bool has_changes = false;
    bool was_committed_by_another = false;
    bool was_rolled_back_by_another = false;
    std::set<Thread> rolled_back_threads{};  // They have not been told yet.
  };

  // All that goes through its owner is part of it, and so is all that its thread does.
  struct Transaction {
    const File* owner;
    Thread thread;
    std::set<Thread> other_threads{};  // They have made changes in it.
  };

  template <class IsInTheWay>
  void wait_while(Turn& turn, const IsInTheWay& is_in_the_way);

  std::map<const File*, Open> opens_;
  Open* caller_ = nullptr;
  std::optional<Transaction> transaction_;
  std::condition_variable_any transaction_ended_;
};

}  // namespace slab
