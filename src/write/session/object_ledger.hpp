#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "file/object.hpp"

namespace slab {

// The ledger records which objects a writer has made, checked and deleted. libhdf5 reuses
// addresses, so only this can tell a handle's object from a later one in its place.
class ObjectLedger {
 public:
  void note_birth(Address object) {
    born_.push_back(object);
    own_.insert(object);
  }

  // A clone is no object of our own, since it has what another writer gave to its source.
  void note_birth_of_clone(Address object) { born_.push_back(object); }

  void note_death(Address object) {
    own_.erase(object);
    editable_.erase(object);
    verified_.erase(object);
    relinkable_.erase(object);
    guarded_counts_.erase(object);
    died_at_[object] = ++death_count_;
  }

  [[nodiscard]] std::uint64_t death_count() const { return death_count_; }

  // Fails as "stale" if the object was deleted or rolled back.
  void require_alive(const Object& object) const {
    const auto found = died_at_.find(object.address);
    if (found != died_at_.end() && found->second > object.opened_at) {
      fail(Cause::stale, "it has been deleted, or rolled back");
    }
  }

  // Counts the objects that were made since the last commit.
  [[nodiscard]] std::size_t birth_count() const { return born_.size(); }

  // Forgets all of those births but the first `count`, and passes each of their objects to `visit`.
  void take_births_after(std::size_t count, FunctionRef<void(Address)> visit) {
    for (; born_.size() > count; born_.pop_back()) visit(born_.back());
  }
  void note_commit() { born_.clear(); }

  // An object that this writer made has nothing that libhdf5 stumbles over.
  [[nodiscard]] bool is_own(Address object) const { return own_.contains(object); }

  // An object is editable if libhdf5 has been seen to open it.
  [[nodiscard]] bool is_editable(Address object) const {
    return is_own(object) || editable_.contains(object);
  }
  void note_editable(Address object) { editable_.insert(object); }

  // A new-style group is verified once the parser has found its indexes and its heap whole.
  [[nodiscard]] bool is_verified(Address group) const { return verified_.contains(group); }
  void note_verified(Address group) { verified_.insert(group); }

  // A group is relinkable if libhdf5 can be trusted to read the free space of its heap.
  [[nodiscard]] bool is_relinkable(Address group) const {
    return is_own(group) || relinkable_.contains(group);
  }
  void note_relinkable(Address group) { relinkable_.insert(group); }

  // These count the links that were added to a group with a way back.
  void note_guarded_link(Address group) { ++guarded_counts_[group]; }
  [[nodiscard]] std::uint64_t guarded_link_count(Address group) const {
    const auto found = guarded_counts_.find(group);
    return found != guarded_counts_.end() ? found->second : 0;
  }

  // Call this once other programs may change the file.
  void distrust_all() {
    own_.clear();
    editable_.clear();
    verified_.clear();
    relinkable_.clear();
    guarded_counts_.clear();
  }

 private:
  std::vector<Address> born_;
  std::unordered_set<Address> own_;
  std::unordered_set<Address> editable_;
  std::unordered_set<Address> verified_;
  std::unordered_set<Address> relinkable_;
  std::unordered_map<Address, std::uint64_t> guarded_counts_;
  std::unordered_map<Address, std::uint64_t> died_at_;
  std::uint64_t death_count_ = 0;
};

}  // namespace slab
