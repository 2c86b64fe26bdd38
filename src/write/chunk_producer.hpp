#pragma once

#include <optional>

#include "write/scatter.hpp"

namespace slab {

struct WritePart {
  const Space& file_space;
  WriteSource source;
};

// A producer supplies the elements of one write in parts, for when they are not all in host memory
// at once. Parts of whole chunks are the fastest, since each chunk is then encoded only once.
class ChunkProducer {
 public:
  ChunkProducer() = default;
  ChunkProducer(const ChunkProducer&) = delete;
  ChunkProducer& operator=(const ChunkProducer&) = delete;
  virtual ~ChunkProducer() = default;

  // Returns nothing after the last part. What a part points to is valid until the next call.
  virtual std::optional<WritePart> next() = 0;
};

}  // namespace slab
