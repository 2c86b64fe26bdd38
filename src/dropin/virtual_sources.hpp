// libhdf5 does not tell which sources it has opened for a virtual dataset, so we open them for
// ourselves. We serve a read only where the two are sure to find the same values there.
#pragma once

#include <optional>

#include "dropin/hdf5_api.hpp"
#include "dropin/verdict.hpp"
#include "file/dataset.hpp"
#include "select/mapping/partition.hpp"

namespace slab::hdf5 {

// VirtualSources knows which sources a read of one virtual dataset needs. Many threads may call it
// at once.
class VirtualSources {
 public:
  // Returns why a read of this source cannot be served, if it cannot.
  using Judge = FunctionRef<std::optional<Verdict>(const Dataset& source)>;

  // Returns whether libhdf5 would look for the sources where we do, and no mapping is unlimited.
  // What such a one holds depends on when the program last asked for the shape, and in which view.
  static bool are_plain(const Api& api, Hid id, const Object& dataset);

  explicit VirtualSources(const Dataset& dataset);

  // Opens the sources that the selection may need, and returns why libhdf5 must do the read, if it
  // must. They stay open until the dataset's caches are cleared.
  [[nodiscard]] std::optional<Verdict> find_obstacle(const Dataset& dataset, const Space& selected,
                                                     Judge judge) const;

 private:
  Partition partition_;  // It has a claim for each mapping.
};

}  // namespace slab::hdf5
