// The cost model predicts whether we would finish a read sooner than libhdf5. Most of the reads
// that it is asked about take a few microseconds, so it touches no file, and asks libhdf5 little.
#pragma once

#include <atomic>
#include <optional>

#include "base/arithmetic.hpp"
#include "base/bytes.hpp"
#include "dropin/hdf5_api.hpp"
#include "dropin/verdict.hpp"

namespace slab::hdf5 {

// A profile holds what libhdf5 says of a dataset.
struct DatasetProfile {
  DatasetProfile(const Api& api, Hid dataset);

  // If no read can be served, this is the reason, and the other members may not be set.
  std::optional<Verdict> obstacle;
  bool is_shared = false;  // Other ranks may have the file open too.
  bool is_virtual = false;
  Shape shape;  // That of a virtual dataset is not set, since asking for it could change it.
  Index element_nbytes = 0;
  Shape chunk_shape;  // This is empty unless the dataset is chunked.
  bool is_filtered = false;
  std::size_t cache_nbytes = 0;  // libhdf5's chunk cache for the dataset has this size.

  [[nodiscard]] std::uint64_t chunk_nbytes() const {
    return element_count(chunk_shape) * element_nbytes;
  }

 private:
  void ask_libhdf5(const Api& api, Hid dataset);
  void parse_header(const Api& api, Hid dataset);
};

// A read of fewer elements is passed to libhdf5 with no look at its dataset.
inline constexpr Index kMinServedElements = 16;

// A smaller read of a virtual dataset does not pay for opening its sources.
inline constexpr std::uint64_t kMinServedVirtualNbytes = 1 * kMiB;

// A smaller write is left to libhdf5's chunk cache.
inline constexpr std::uint64_t kMinServedWriteNbytes = 32 * kKiB;

// A CostModel follows the reads of one dataset, to tell whether libhdf5's chunk cache would be of
// use to them. Many threads may call it at once.
class CostModel {
 public:
  // Returns whether we should serve the read. The call's file space must be valid, and select
  // `count` elements.
  bool favours_us(const Api& api, const DatasetProfile& profile, const ReadCall& call, Index count);

 private:
  std::atomic<Size> last_first_chunk_ = ~Size{0};
  std::atomic<bool> has_revisited_ = false;
};

}  // namespace slab::hdf5
