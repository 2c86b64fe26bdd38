// A transfer is a read of one dataset into one buffer. It pairs a DatasetPlan, which the reader
// works from, with a ResultBuffer, which only the output looks at.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "read/dataset_plan.hpp"
#include "read/validity.hpp"
#include "select/placement.hpp"
#include "types/conversion.hpp"

namespace slab {

// What a caller asks for. It borrows everything, and so does a Transfer that is made from it.
struct ReadRequest {
  const Dataset& dataset;
  const Datatype& memory_type;
  const Space* memory_space;  // If this is null, the elements lie one after another.
  const Space& file_space;
  Byte* buffer;  // It lies in host or in device memory.
  std::size_t buffer_nbytes;
  std::optional<std::span<std::uint32_t>> validity{};  // The mask lies on the buffer's side.
  Caching caching = Caching::if_it_fits;
  int threads = 1;  // The planning takes at most so many; 0 stands for the default.
};

// Fails unless `memory_space` selects `count` elements. If it is null, they lie one after another.
Placement place_in_memory(const Space* memory_space, Index count);

// Returns how many bytes the elements reach over, and fails if a buffer of `nbytes` is shorter.
std::uint64_t check_buffer(std::size_t nbytes, const Placement& placement, const Datatype& type);

// Returns the size of a dense result. Fails as "no memory" if that overflows.
std::size_t dense_nbytes(const Datatype& memory_type, const Space& file_space);

// The caller's buffer, and how stored elements get into it: their conversion, their places, and
// the mask that tells which of them are valid.
class ResultBuffer {
 public:
  // Fails unless the request's buffers can take `element_count` of the dataset's elements.
  ResultBuffer(const ReadRequest& request, Index element_count);

  // Lets elements of a virtual dataset's source into the same buffer, and borrows `whole`.
  ResultBuffer(const ResultBuffer& whole, const Datatype& stored, const MissingValues& missing);

  [[nodiscard]] Byte* data() const { return data_; }
  [[nodiscard]] Index element_count() const { return element_count_; }
  [[nodiscard]] const Conversion& conversion() const { return conversion_; }
  [[nodiscard]] const Placement& placement() const { return placement_; }

  // Returns null if no mask is wanted, or no element is selected.
  [[nodiscard]] const Validity* validity() const { return validity_ ? &*validity_ : nullptr; }

  // Returns whether stored elements may go into the buffer unseen.
  [[nodiscard]] bool is_plain_copy() const {
    return conversion_.is_copy() && (!validity_ || validity_->fill().empty());
  }

  // Returns the distance from the start of the buffer to the end of the last element in it.
  [[nodiscard]] std::uint64_t reach_nbytes() const {
    return placement_.end() * conversion_.to_size();
  }

 private:
  Byte* data_;
  Index element_count_;
  const Datatype& memory_type_;
  Conversion conversion_;
  std::optional<Placement> own_placement_;
  const Placement& placement_;
  std::optional<Validity> validity_;
};

// A request that has been checked and planned. Workers share it.
class Transfer {
 public:
  // Fails unless the request can be served. It writes nothing to the buffer.
  explicit Transfer(const ReadRequest& request);

  // Reads `pieces` in place of the selection's. They must fill the buffer, and none exceed a tile.
  Transfer(const ReadRequest& request, std::unique_ptr<Plan> pieces);

  // Reads an excerpt in place of the selection. Its ordinals must lie within the buffer.
  Transfer(const ReadRequest& request, const Excerpt& excerpt);

  // Reads a source's share of `whole`, which is a transfer of a virtual dataset. It borrows all.
  Transfer(const Transfer& whole, const Dataset& source, const Excerpt& share,
           const ResultBuffer& result, bool starts_mask);

  // Returns whether the validity mask, if there is one, has yet to be set to all ones.
  [[nodiscard]] bool starts_mask() const { return starts_mask_; }

  // Returns the size of the converted elements together.
  [[nodiscard]] std::uint64_t nbytes() const {
    return element_count() * result_.conversion().to_size();
  }

  [[nodiscard]] DatasetPlan& plan() { return plan_; }
  [[nodiscard]] const DatasetPlan& plan() const { return plan_; }
  [[nodiscard]] const ResultBuffer& result() const { return result_; }
  [[nodiscard]] const Dataset& dataset() const { return plan_.dataset(); }
  [[nodiscard]] Index element_count() const { return plan_.element_count(); }

 private:
  // The buffer comes first, so that a bad one is refused before any planning.
  std::optional<ResultBuffer> own_result_;
  const ResultBuffer& result_;
  DatasetPlan plan_;
  bool starts_mask_ = true;
};

using Transfers = std::span<const Transfer* const>;

}  // namespace slab
