#include "write/session/kept_objects.hpp"

#include <atomic>
#include <mutex>

namespace slab {

struct KeptObjects::Abandoned {
  std::mutex mutex;
  std::vector<Address> objects;
};

class Keeper {
 public:
  Keeper(Address object, std::shared_ptr<PerProcess<KeptObjects::Abandoned>> abandoned)
      : object_(object), abandoned_(std::move(abandoned)) {}
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;

  ~Keeper() {
    if (!is_held_) return;
    try {
      KeptObjects::Abandoned& abandoned = abandoned_->get();
      const std::scoped_lock lock(abandoned.mutex);
      abandoned.objects.push_back(object_);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the next commit drops the hold anyway.
    }
  }

  void note_hold() { is_held_ = true; }

 private:
  Address object_;
  std::atomic<bool> is_held_ = false;
  std::shared_ptr<PerProcess<KeptObjects::Abandoned>> abandoned_;
};

KeptObjects::KeptObjects() : abandoned_(std::make_shared<PerProcess<Abandoned>>()) {}

std::shared_ptr<const Keeper> KeptObjects::keeper_of(Address object) {
  constexpr std::size_t kMaxExpiredKeepers = 1024;
  if (keepers_.size() >= next_sweep_) {
    std::erase_if(keepers_, [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = 2 * keepers_.size() + kMaxExpiredKeepers;
  }
  std::weak_ptr<Keeper>& known = keepers_[object];
  std::shared_ptr<Keeper> keeper = known.lock();
  if (keeper == nullptr) known = keeper = std::make_shared<Keeper>(object, abandoned_);
  if (held_.contains(object)) keeper->note_hold();
  return keeper;
}

bool KeptObjects::has_keeper(Address object) const {
  const auto found = keepers_.find(object);
  return found != keepers_.end() && !found->second.expired();
}

void KeptObjects::note_hold(Address object) {
  held_.insert(object);
  keeper_of(object);  // If the last one has just gone, this one reports the object as abandoned.
}

std::vector<Address> KeptObjects::take_abandoned() {
  Abandoned& abandoned = abandoned_->get();
  const std::scoped_lock lock(abandoned.mutex);
  std::vector<Address> objects = std::exchange(abandoned.objects, {});
  std::erase_if(objects,
                [this](Address object) { return !held_.contains(object) || has_keeper(object); });
  return objects;
}

}  // namespace slab
