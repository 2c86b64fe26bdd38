// In one deflate stream each look-up waits for the one before, so most of a core stands idle. This
// inflater fills the gaps with other streams.
#pragma once

#include <memory>
#include <span>

#include "base/bytes.hpp"

namespace slab {

struct InflateTask {
  Bytes in;  // Other bytes may follow the zlib stream.
  MutableBytes out;

  // This is set if zlib would accept the stream, and it gave exactly `out`. Otherwise `out` holds
  // anything.
  bool is_sound = false;
};

// It serves one thread.
class InterleavedInflater {
 public:
  static constexpr std::size_t kMaxTasks = 4;

  // It takes at most this much memory.
  static constexpr std::size_t kNbytes = 64 << 10;

  // Returns whether this processor has the instructions that make it fast. If not, do not use it.
  [[nodiscard]] static bool is_available();

  InterleavedInflater();
  ~InterleavedInflater();

  // Takes up to kMaxTasks, whose outputs must not overlap. libdeflate is faster for a single one.
  void run(std::span<InflateTask> tasks);

 private:
  struct Streams;
  std::unique_ptr<Streams> streams_;
};

}  // namespace slab
