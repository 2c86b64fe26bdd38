// The input side of a read: which pieces of a dataset are wanted, and where their bytes lie. It
// knows nothing of where the elements go.
#pragma once

#include <memory>
#include <span>

#include "file/dataset.hpp"
#include "select/mapping/excerpt.hpp"
#include "select/plan.hpp"
#include "select/space.hpp"

namespace slab {

// An unfiltered chunk is read in tiles of about this size, which stay in the second-level cache
// between the read and the gather.
inline constexpr std::size_t kTileNbytes = 256 * kKiB;

// A scan or a cache reads a virtual dataset in tiles of this size. A source's chunk may reach into
// several, and is then decoded for each.
inline constexpr std::size_t kVirtualTileNbytes = 8 * kMiB;

// Returns the tiles in which a dataset is read. The dataset must have elements.
Grid grid_for_reading(const DatasetHeader& header);

// Returns how many elements `space` selects, and fails unless they lie within `extent`. A space of
// another shape will do, such as one from before the dataset grew.
Index count_selected(const Space& space, const Extent& extent);

// A reader that will not come back to a chunk has no use for the chunk cache.
enum class Caching : std::uint8_t { if_it_fits, never };

// Parts of one read whose chunks are stored alike, and go to the same buffer. A GPU decodes them in
// common batches, so their totals decide the route.
struct Cohort {
  std::uint64_t touched_nbytes = 0;
  Index piece_bound = 0;
};

// One dataset's part of a read. It borrows the dataset and the space. Workers share it, and each
// piece is handed out once, so it serves a single read.
class DatasetPlan {
 public:
  // `element_count` is what count_selected() returns for `space`. If `pieces` is given, those are
  // read in place of the selection's: they hold that many elements, and none exceeds a tile.
  // `threads` is the read's limit, for the planning. Fails if the dataset's storage may not be
  // read.
  DatasetPlan(const Dataset& dataset, const Space& space, Index element_count,
              Caching caching = Caching::if_it_fits, std::unique_ptr<Plan> pieces = nullptr,
              int threads = 1);

  // Reads an excerpt of the dataset, which it borrows too. `space` only describes the read.
  DatasetPlan(const Dataset& dataset, const Space& space, const Excerpt& excerpt, Caching caching,
              int threads);

  // Returns null unless an excerpt is read.
  [[nodiscard]] const Excerpt* excerpt() const { return excerpt_; }
  [[nodiscard]] Caching caching() const { return caching_; }
  [[nodiscard]] int threads() const { return threads_; }
  void pass_the_cache_by() { caching_ = Caching::never; }

  // Adds this plan to a cohort, which must outlive it.
  void join(Cohort& cohort);
  [[nodiscard]] const Cohort* cohort() const { return cohort_; }

  [[nodiscard]] const Dataset& dataset() const { return dataset_; }
  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] Index element_count() const { return element_count_; }
  [[nodiscard]] bool is_filtered() const { return !dataset_.header().pipeline.empty(); }

  // The members below require that the plan has at least one element.

  [[nodiscard]] Plan& pieces() const { return *pieces_; }
  [[nodiscard]] std::uint64_t tile_nbytes() const { return tile_nbytes_; }

  // Estimates how many bytes of decoded chunks the elements are gathered from.
  [[nodiscard]] std::uint64_t touched_nbytes() const { return touched_nbytes_; }

  // Returns the totals of its cohort, or else its own.
  [[nodiscard]] Cohort totals() const {
    return cohort_ != nullptr ? *cohort_ : Cohort{touched_nbytes_, pieces_->piece_bound()};
  }

  // Only a read that fits in the chunk cache uses it: a larger one would just push everything out.
  [[nodiscard]] bool uses_cache() const;

  // Returns the source that holds the chunks. The one at address A starts at storage_offset() + A.
  [[nodiscard]] const ByteSource& storage() const;
  [[nodiscard]] std::uint64_t storage_offset() const;
  [[nodiscard]] const SourceProfile& storage_profile() const { return storage_profile_; }

 private:
  void open_storage();

  const Dataset& dataset_;
  const Space& space_;
  Index element_count_;
  Caching caching_;
  int threads_;
  std::unique_ptr<Plan> pieces_;
  const Excerpt* excerpt_ = nullptr;
  const Cohort* cohort_ = nullptr;
  std::unique_ptr<ByteSource> external_storage_;
  SourceProfile storage_profile_;
  std::uint64_t tile_nbytes_ = 0;
  std::uint64_t touched_nbytes_ = 0;
};

// All that one read takes from files. Its items are called parts, and are read in order.
using ReadPlan = std::span<const DatasetPlan* const>;

}  // namespace slab
