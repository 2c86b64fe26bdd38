#pragma once

#include <optional>

#include "read/delivery.hpp"
#include "select/placement.hpp"
#include "types/conversion.hpp"

namespace slab {

// Describes the caller's side of a write.
struct WriteSource {
  const Datatype& memory_type;
  const Space* memory_space;  // It is null if the elements are dense.
  Bytes buffer;
};

// Fails unless the buffer holds as many elements as are selected in the file. Returns how far into
// it they reach.
std::uint64_t check_source(const WriteSource& source, Index count);

// Returns the selected elements, one after another.
Buffer pack_source(const WriteSource& source, Index count);

// Copies a source's elements into chunks, converting them on the way. It is safe for many threads.
class Scatter {
 public:
  // The buffer must outlive this. The memory type may have only some of a compound's fields.
  Scatter(const WriteSource& source, const Datatype& file_type, const Selection& file_selection,
          Index count);

  // Returns whether every byte of an element is written.
  [[nodiscard]] bool fills_elements() const { return fills_elements_; }

  // Copies one piece. `target` points to the chunk's element number `first`.
  void run(const Piece& piece, Byte* target, Index first) const;

  // Returns the caller's own bytes if the piece is one run that needs no conversion, or else none.
  [[nodiscard]] Bytes as_it_lies(const Piece& piece) const;

 private:
  Conversion conversion_;
  bool fills_elements_;
  Buffer packed_;
  const Byte* data_;
  std::optional<Placement> placement_;
};

}  // namespace slab
