// What a file's handle shares with all the handles that came from it, so that a refresh can move
// them on together.
#pragma once

#include <chrono>
#include <mutex>
#include <unordered_set>

#include "base/shared_slot.hpp"
#include "file/file.hpp"

namespace slab {

// A Follower is a handle that moves on with its file, when it is next used.
class Follower {
 public:
  Follower() = default;
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  virtual ~Follower() = default;

  // Lets go of an earlier state of the file, for which a writer would otherwise keep pages.
  virtual void let_go() const = 0;
};

// It is safe for many threads. A call that is under way keeps the File with which it began.
class OpenFile {
 public:
  // An edition is one state of the file. Each refresh that finds a change makes the next.
  struct Edition {
    std::shared_ptr<const File> file;
    std::uint64_t number;
  };

  explicit OpenFile(std::shared_ptr<const File> file)
      : edition_(std::make_shared<Edition>(Edition{std::move(file), 0})) {}

  [[nodiscard]] std::shared_ptr<const Edition> edition() const { return edition_.load(); }
  [[nodiscard]] std::uint64_t edition_number() const { return edition_number_; }

  void refresh();

  // Refreshes once there is a later commit. Returns false if none comes in time, or none can come.
  bool wait_for_commit(std::chrono::duration<double> timeout);

  void add(const Follower& follower);
  void remove(const Follower& follower);

 private:
  // A forked child starts with none, and its inherited handles let go only when they are used.
  struct Followers {
    std::mutex refresh_mutex;
    std::mutex mutex;
    std::unordered_set<const Follower*> all;
  };

  bool try_refreshing();

  SharedSlot<Edition> edition_;
  std::atomic<std::uint64_t> edition_number_ = 0;
  PerProcess<Followers> followers_;
};

}  // namespace slab
