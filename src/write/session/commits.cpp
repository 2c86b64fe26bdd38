#include "write/session/commits.hpp"

#include <functional>

#include "file/access.hpp"
#include "write/session/unlinked.hpp"
#include "write/session/writer.hpp"

namespace slab {
namespace {

// Passes the writer to `action`.
template <class Action>
void in_turn(const File& file, const Action& action) {
  const FileAccess access(file, Purpose::write);
  naming_the_file(file.path(), [&] { action(writer_of(file)); });
}

// Does the same after `wait`, which gets the lock to release.
template <class Wait, class Action>
void in_turn_after(const File& file, const Wait& wait, const Action& action) {
  Sharing::Turn turn;
  if (file.writer() != nullptr) {
    Writer& writer = writer_of(file);
    naming_the_file(file.path(), [&] { wait(writer.sharing(), turn = writer.lock()); });
  }
  in_turn(file, action);
}

void commit_now(const File& file, Writer& writer) {
  if (writer.session().is_sound()) release_kept_objects(file);
  writer.commit();
}

void commit_unless_in_transaction(const File& file, Writer& writer) {
  if (writer.sharing().is_in_transaction()) return;
  commit_now(file, writer);
  writer.sharing().note_commit(file);
}

void roll_back_transaction(Writer& writer) {
  writer.sharing().end_transaction(false);
  writer.roll_back();
}

// Runs `last_deed`, and ends the open whether or not that fails.
template <class LastDeed>
void end_open(const File& file, Writer& writer, const LastDeed& last_deed) {
  const auto end = [&] {
    file.note_closed();
    writer.sharing().note_close(file);
    writer.leave();
  };
  try {
    last_deed();
  } catch (...) {
    end();
    throw;
  }
  end();
}

}  // namespace

void commit(const File& file) {
  const auto wait = [&](Sharing& sharing, Sharing::Turn& turn) {
    sharing.wait_to_commit(file, turn);
  };
  in_turn_after(file, wait, [&](Writer& writer) {
    writer.sharing().require_nothing_lost(file);
    commit_unless_in_transaction(file, writer);
  });
}

void roll_back(const File& file) {
  in_turn(file, [&](Writer& writer) {
    if (writer.sharing().is_in_transaction()) {
      fail(Cause::bad_argument, "the file is in a transaction, which only its end can roll back");
    }
    const bool is_whole = writer.sharing().note_roll_back(file);
    writer.roll_back();
    if (is_whole) return;
    fail(Cause::stale,
         "it was rolled back to a commit through another open, which has kept some of this one's "
         "changes; a transaction prevents that");
  });
}

void begin_transaction(const File& file) {
  in_turn_after(file, std::mem_fn(&Sharing::wait_to_begin), [&](Writer& writer) {
    writer.sharing().require_nothing_lost(file);
    commit_unless_in_transaction(file, writer);
    writer.sharing().begin_transaction(file);
  });
}

void end_transaction(const File& file, bool commits) {
  in_turn(file, [&](Writer& writer) {
    if (!writer.sharing().has_transaction_of(file)) {
      fail(Cause::bad_argument, "no transaction was begun through this open of the file");
    }
    if (!commits) return roll_back_transaction(writer);
    try {
      commit_now(file, writer);
    } catch (...) {
      roll_back_transaction(writer);  // Or a later commit would keep what was reported as failed.
      throw;
    }
    writer.sharing().end_transaction(true);
  });
}

void close_and_commit(const File& file) {
  if (file.options().mode == OpenMode::read) return;
  in_turn(file, [&](Writer& writer) {
    end_open(file, writer, [&] {
      if (writer.sharing().has_transaction_of(file)) {
        roll_back_transaction(writer);
        fail(Cause::bad_argument, "it was closed in its transaction, which is rolled back");
      }
      writer.sharing().require_nothing_lost(file);
      if (writer.sharing().has_changes(file) || writer.open_count() == 1) {
        commit_unless_in_transaction(file, writer);
      }
    });
  });
}

void close_and_drop(const File& file) {
  if (file.options().mode == OpenMode::read) return;
  in_turn(file, [&](Writer& writer) {
    end_open(file, writer, [&] {
      if (writer.sharing().has_transaction_of(file)) return roll_back_transaction(writer);
      if (writer.sharing().is_in_transaction() || !writer.sharing().has_changes(file)) return;
      writer.sharing().note_roll_back(file);
      writer.roll_back();
    });
  });
}

}  // namespace slab
