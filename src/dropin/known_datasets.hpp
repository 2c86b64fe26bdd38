#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "base/lazy.hpp"
#include "base/per_process.hpp"
#include "dropin/shadow_dataset.hpp"
#include "dropin/write_target.hpp"

namespace slab::hdf5 {

struct KnownDataset {
  KnownDataset(const Api& api, Hid id) : profile(api, id) {}

  const DatasetProfile profile;
  CostModel cost_model;
  Lazy<std::variant<ShadowDataset, Verdict>> shadow;
  Lazy<std::variant<WriteTarget, Verdict>> target;
};

// KnownDatasets keeps what we have learnt of libhdf5's open datasets. Many threads may call it at
// once. No lock is held while libhdf5 is called, since another thread may come here with libhdf5's
// own.
class KnownDatasets {
 public:
  explicit KnownDatasets(const Api& api) : api_(api) {}

  // Returns the dataset's entry, which is made at the first call. The identifier must be that of an
  // open dataset.
  [[nodiscard]] std::shared_ptr<KnownDataset> get(Hid id) const;

  [[nodiscard]] std::size_t size() const;

 private:
  struct State {
    std::mutex mutex;
    std::unordered_map<Hid, std::shared_ptr<KnownDataset>> by_id;
    std::size_t next_sweep_size = 0;
  };

  void forget_all_after_restart() const;
  void forget_closed() const;

  const Api& api_;
  PerProcess<State> state_;
  mutable std::atomic<Hid> marker_ = -1;
};

}  // namespace slab::hdf5
