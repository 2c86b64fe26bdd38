#pragma once

#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/per_process.hpp"
#include "format/block.hpp"

namespace slab {

// For as long as a Keeper lives, its object outlives its last link, though not the next commit.
// Any thread may drop one, without the writer's lock.
class Keeper;

// Records which objects have a Keeper, and which of those the file has a hold on. The writer's lock
// guards it.
class KeptObjects {
 public:
  KeptObjects();

  std::shared_ptr<const Keeper> keeper_of(Address object);
  [[nodiscard]] bool has_keeper(Address object) const;

  [[nodiscard]] const std::set<Address>& held() const { return held_; }
  void note_hold(Address object);
  void note_release(Address object) { held_.erase(object); }
  void note_roll_back() { held_.clear(); }
  void note_death(Address object) { keepers_.erase(object); }

  // Returns the held objects that have lost their Keeper since the last call.
  [[nodiscard]] std::vector<Address> take_abandoned();

 private:
  friend class Keeper;
  struct Abandoned;

  std::unordered_map<Address, std::weak_ptr<Keeper>> keepers_;
  std::size_t next_sweep_ = 0;
  std::set<Address> held_;
  std::shared_ptr<PerProcess<Abandoned>> abandoned_;
};

}  // namespace slab
