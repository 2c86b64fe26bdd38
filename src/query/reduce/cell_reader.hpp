#pragma once

#include "device/options.hpp"
#include "query/reduce/cell_walk.hpp"
#include "read/host_read.hpp"

namespace slab {

// Says what the cells are read from, and how. It borrows everything.
struct CellSource {
  const Dataset& dataset;
  const Datatype& memory_type;
  bool has_booleans;
  const CellGrid& grid;
  bool wants_validity;
  const Dataset* row_mask;  // If this is not null, it has more validity bits, of a merged table.

  // One of these two says how. A read with options takes their threads, and without them only the
  // caller's, which may then use so much memory for batches.
  const ReadOptions* options;
  std::uint64_t spare_nbytes;

  const DeviceTarget* target;  // If this is not null, the elements go to that GPU.
};

// NumPy takes any byte but 0 for true, and stores it as it is. Pillow's masks have 255.
void make_true_bytes_one(MutableBytes booleans);

// It serves one thread.
class CellReader {
 public:
  explicit CellReader(const CellSource& source) : source_(source), serial_(source.spare_nbytes) {}

  // Reads the cells, each densely and one after another. They are valid until the next call. Only a
  // grid of slices may be given several.
  CellElements read(std::span<const Box> cells);

 private:
  Byte* room_for(std::size_t nbytes);
  [[nodiscard]] Excerpt excerpt_of(std::span<const Box> cells) const;
  void clear_missing_rows(const Space& part, std::span<std::uint32_t> validity) const;

  CellSource source_;
  SerialReader serial_;
  Buffer on_host_;
  std::shared_ptr<Byte> on_device_;
  std::size_t device_nbytes_ = 0;
};

}  // namespace slab
