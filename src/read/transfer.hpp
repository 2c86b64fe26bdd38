#pragma once

#include <memory>
#include <optional>

#include "file/dataset.hpp"
#include "read/copy_nest.hpp"
#include "read/validity.hpp"
#include "select/placement.hpp"
#include "select/plan.hpp"
#include "types/conversion.hpp"

namespace slab {

// A reader that will not come back to a chunk has no use for the chunk cache.
enum class Caching : std::uint8_t { if_it_fits, never };

// What a caller asks for. Everything is borrowed.
struct Request {
  const Dataset& dataset;
  const Datatype& memory_type;
  const Space* memory_space;  // Null for dense.
  const Space& file_space;
  Byte* buffer;  // In host or in device memory.
  std::size_t buffer_nbytes;
  std::optional<std::span<std::uint32_t>> validity{};  // On the same side as the buffer.
  Caching caching = Caching::if_it_fits;
};

// Fails unless the selection lies within `extent`. A space of another shape will do, such as one
// from before the dataset grew.
Index count_selected(const Space& space, const Extent& extent);

// Fails unless the memory space, which is null for dense, selects `count` elements.
Placement place_in_memory(const Space* memory_space, Index count);

// Returns how many bytes the elements reach over, and fails if a buffer of `nbytes` is shorter.
std::uint64_t check_buffer(std::size_t nbytes, const Placement& placement, const Datatype& type);

// The size of a dense result. Fails as "no memory" if it overflows.
std::size_t dense_nbytes(const Datatype& memory_type, const Space& file_space);

// The tiles in which a dataset with elements is read.
Grid grid_for_reading(const DatasetHeader& header);

// A request that has been checked and planned. Workers share it.
class Transfer {
 public:
  // An unfiltered chunk is read in tiles of about this size, which stay in the second-level cache
  // between the read and the gather.
  static constexpr std::size_t kTileNbytes = 256 * kKiB;

  // Each tile of a virtual dataset is a call to libhdf5, which may decode the same chunk for
  // several.
  static constexpr std::size_t kVirtualTileNbytes = 8 * kMiB;

  // Reading through a gap of this size costs about as much as another system call: more where those
  // are cheap, and less where the kernel guards against speculation.
  static constexpr std::size_t kMaxGapNbytes = 8 * kKiB;

  // Throws unless the request can be served, and then nothing has been written.
  explicit Transfer(const Request& request);

  // With pieces that are not the selection's: they fill the buffer, and none exceeds a tile.
  Transfer(const Request& request, std::unique_ptr<Plan> plan);

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] const Dataset& dataset() const { return request_.dataset; }
  [[nodiscard]] const Conversion& conversion() const { return conversion_; }
  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] Byte* buffer() const { return request_.buffer; }
  [[nodiscard]] bool is_filtered() const { return !dataset().header().pipeline.empty(); }

  // Null if none is wanted, or no element.
  [[nodiscard]] const Validity* validity() const { return validity_ ? &*validity_ : nullptr; }

  // Whether stored elements may go into the buffer unseen.
  [[nodiscard]] bool is_plain_copy() const {
    return conversion_.is_copy() && (!validity_ || validity_->fill().empty());
  }

  [[nodiscard]] Index element_count() const { return element_count_; }
  [[nodiscard]] std::uint64_t result_nbytes() const {
    return element_count_ * conversion_.to_size();
  }

  // From the start of the buffer to the end of the last element that is written.
  [[nodiscard]] std::uint64_t reach_nbytes() const {
    return placement_.end() * conversion_.to_size();
  }

  // The rest need at least one element.
  [[nodiscard]] Plan& plan() const { return *plan_; }
  [[nodiscard]] std::uint64_t tile_nbytes() const { return tile_nbytes_; }

  // Reads raw or encoded data, wherever the dataset keeps it.
  void fetch(Address address, MutableBytes out) const;

  // About how many bytes of decoded chunks the elements are gathered from.
  [[nodiscard]] std::uint64_t touched_nbytes() const { return touched_nbytes_; }

  // Only a read that fits in the chunk cache uses it: a larger one would just push everything out.
  [[nodiscard]] bool uses_cache() const;

 private:
  void open_storage();
  void make_plan();

  Request request_;
  Index element_count_;
  Conversion conversion_;
  Placement placement_;
  std::optional<Validity> validity_;
  std::unique_ptr<Plan> plan_;
  std::unique_ptr<ByteSource> external_storage_;
  std::uint64_t tile_nbytes_ = 0;
  std::uint64_t touched_nbytes_ = 0;
};

}  // namespace slab
