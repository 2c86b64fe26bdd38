// libhdf5 does not tell which sources it has opened for a virtual dataset, so we open them for
// ourselves. We serve a read only where the two are sure to find the same values there.
//
// Once libhdf5 has read through a mapping, it holds on to that source, even if the file is deleted
// or replaced. A served read must leave it in the same state, for the reads that follow.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "dropin/first_reads.hpp"
#include "dropin/hdf5_api.hpp"
#include "dropin/open_descriptors.hpp"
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

  // It borrows libhdf5's identifier of the dataset, and `first_reads`.
  VirtualSources(Hid id, const Dataset& dataset, const FirstReads& first_reads);

  // Opens the sources that the selection needs, and returns why libhdf5 must do the read, if it
  // must. They stay open until the dataset's caches are cleared.
  [[nodiscard]] std::optional<Verdict> find_obstacle(const Api& api, const Dataset& dataset,
                                                     const Space& selected, Judge judge) const;

 private:
  // The mappings of one source come one after another.
  [[nodiscard]] std::vector<std::size_t> mappings_needed_for(const Space& selected) const;

  // Has libhdf5 open the sources of these mappings, as its own read would. Returns false if that
  // fails, or if they are so many that its own read is the quicker way.
  [[nodiscard]] bool have_libhdf5_hold(const Api& api, const Dataset& dataset,
                                       std::span<const std::size_t> mappings) const;

  // Once this has returned true, opening the source fails if it is another file.
  [[nodiscard]] bool is_held_by_libhdf5(std::size_t source, const File& file,
                                        const OpenFiles& open) const;

  Hid id_;
  const FirstReads& first_reads_;
  Partition partition_;                                         // It has a claim for each mapping.
  mutable std::vector<std::atomic<bool>> was_read_by_libhdf5_;  // So has this.
  mutable std::vector<std::atomic<bool>> was_found_held_;       // This has one for each source.
};

}  // namespace slab::hdf5
