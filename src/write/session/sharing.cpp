#include "write/session/sharing.hpp"

#include <atomic>
#include <chrono>
#include <utility>

#include "base/error.hpp"

namespace slab {
namespace {

// The transaction may itself be waiting for the thread that waits, so the wait must end.
constexpr std::chrono::seconds kLongestWaitForTransaction{30};

// Unlike a std::thread::id, it never passes to another thread.
std::uint64_t this_thread_number() {
  static constinit std::atomic<std::uint64_t> count = 0;
  thread_local const std::uint64_t kNumber = ++count;
  return kNumber;
}

[[noreturn]] void fail_rolled_back_by_another_open() {
  fail(Cause::stale,
       "another open of the file has rolled back this one's changes along with its own. To go on "
       "without them, roll back through this one too");
}

}  // namespace

template <class IsInTheWay>
void Sharing::wait_while(Turn& turn, const IsInTheWay& is_in_the_way) {
  const auto may_go = [&] {
    return !transaction_ || transaction_->thread == this_thread_number() || !is_in_the_way();
  };
  if (may_go() || transaction_ended_.wait_for(turn, kLongestWaitForTransaction, may_go)) return;
  fail(Cause::locked, "the file is locked: another thread's transaction did not end within {} s",
       kLongestWaitForTransaction.count());
}

void Sharing::admit(const File& open, Turn& turn) {
  wait_while(turn, [&] { return transaction_->owner != &open; });
  caller_ = &opens_[&open];
  if (caller_->was_rolled_back_by_another) fail_rolled_back_by_another_open();
}

void Sharing::note_change() {
  caller_->has_changes = true;
  if (transaction_ && transaction_->thread != this_thread_number()) {
    transaction_->other_threads.insert(this_thread_number());
  }
}

bool Sharing::has_changes(const File& open) const {
  const auto found = opens_.find(&open);
  return found != opens_.end() && found->second.has_changes;
}

void Sharing::wait_to_commit(const File& open, Turn& turn) {
  wait_while(turn, [&] {
    return has_transaction_of(open) && transaction_->other_threads.contains(this_thread_number());
  });
}

void Sharing::require_nothing_lost(const File& open) {
  Open& state = opens_[&open];
  if (state.was_rolled_back_by_another) fail_rolled_back_by_another_open();
  if (state.rolled_back_threads.erase(this_thread_number()) > 0) {
    fail(Cause::stale,
         "changes that this thread made were part of another thread's transaction, which was "
         "rolled back");
  }
}

void Sharing::note_commit(const File& by) {
  for (auto& [open, state] : opens_) {
    const bool had_changes = std::exchange(state.has_changes, false);
    state.was_committed_by_another = open != &by && (had_changes || state.was_committed_by_another);
  }
}

bool Sharing::note_roll_back(const File& by) {
  for (auto& [open, state] : opens_) {
    const bool had_changes = std::exchange(state.has_changes, false);
    state.was_rolled_back_by_another =
        open != &by && (had_changes || state.was_rolled_back_by_another);
  }
  return !std::exchange(opens_[&by].was_committed_by_another, false);
}

void Sharing::wait_to_begin(Turn& turn) {
  wait_while(turn, [] { return true; });
  if (transaction_) fail(Cause::locked, "the file is locked: it is in a transaction already");
}

void Sharing::begin_transaction(const File& owner) {
  transaction_ = {&owner, this_thread_number()};
}

void Sharing::end_transaction(bool was_committed) {
  for (auto& [open, state] : opens_) state.has_changes = false;
  if (!was_committed) {
    opens_[transaction_->owner].rolled_back_threads.merge(transaction_->other_threads);
  }
  transaction_.reset();
  transaction_ended_.notify_all();
}

}  // namespace slab
