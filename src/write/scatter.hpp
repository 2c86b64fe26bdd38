// The caller's side of a write, and the copy from it into a chunk.
#pragma once

#include <optional>

#include "read/delivery.hpp"

namespace slab {

struct WriteSource {
  const Datatype& memory_type;
  const Space* memory_space;  // Null for dense.
  Bytes buffer;
};

// Fails unless the buffer holds as many elements as are selected in the file. Returns how far into
// it they reach.
std::uint64_t check_source(const WriteSource& source, Index count);

// The selected elements, one after another.
Buffer pack_source(const WriteSource& source, Index count);

// Safe for many threads.
class Scatter {
 public:
  // Borrows the buffer. The memory type may have only some of a compound's fields.
  Scatter(const WriteSource& source, const Datatype& file_type, const Selection& file_selection,
          Index count);

  // Whether every byte of an element is written.
  [[nodiscard]] bool fills_elements() const { return fills_elements_; }

  // `target` is the chunk's element number `first`.
  void run(const Piece& piece, Byte* target, Index first) const;

  // The caller's own bytes, if the piece is one run that needs no conversion.
  [[nodiscard]] Bytes as_it_lies(const Piece& piece) const;

 private:
  Conversion conversion_;
  bool fills_elements_;
  Buffer packed_;
  const Byte* data_;
  std::optional<Placement> placement_;
};

}  // namespace slab
