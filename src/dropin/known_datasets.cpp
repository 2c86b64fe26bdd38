#include "dropin/known_datasets.hpp"

#include <vector>

namespace slab::hdf5 {

std::shared_ptr<KnownDataset> KnownDatasets::get(Hid id) const {
  forget_all_after_restart();
  State& state = state_.get();
  {
    const std::scoped_lock lock(state.mutex);
    if (const auto found = state.by_id.find(id); found != state.by_id.end()) return found->second;
  }
  forget_closed();
  auto fresh = std::make_shared<KnownDataset>(api_, id);
  const std::scoped_lock lock(state.mutex);
  return state.by_id.try_emplace(id, std::move(fresh)).first->second;
}

std::size_t KnownDatasets::size() const {
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  return state.by_id.size();
}

// libhdf5 gives out no identifier twice, until H5close makes it start again. That also closes the
// marker, a space of ours whose size no other has.
void KnownDatasets::forget_all_after_restart() const {
  const Size size = reinterpret_cast<std::uintptr_t>(this) % kMaxElements;
  const Hid marker = marker_;
  if (api_.type_of_id(marker) == IdType::dataspace &&
      std::cmp_equal(api_.selected_count(marker), size)) {
    return;
  }
  const Hid fresh = api_.create_space.checked(1, &size, nullptr);
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  state.by_id.clear();
  marker_ = fresh;
}

// Sweeps each time that the number of entries has doubled, so that a dataset costs O(1).
void KnownDatasets::forget_closed() const {
  State& state = state_.get();
  std::vector<Hid> ids;
  {
    const std::scoped_lock lock(state.mutex);
    if (state.by_id.size() < state.next_sweep_size) return;
    for (const auto& entry : state.by_id) ids.push_back(entry.first);
  }
  std::erase_if(ids, [this](Hid id) { return api_.type_of_id(id) == IdType::dataset; });
  const std::scoped_lock lock(state.mutex);
  for (const Hid id : ids) state.by_id.erase(id);
  state.next_sweep_size = 2 * state.by_id.size();
}

}  // namespace slab::hdf5
