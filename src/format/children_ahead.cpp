#include "format/children_ahead.hpp"

#include <vector>

namespace slab {

void fetch_children_ahead(const Container& file, std::size_t count,
                          FunctionRef<BlockRange(std::size_t i)> range_of, const char* what,
                          Checksum checksum) try {
  if (count < 2 || !file.source().profile().is_remote() || file.is_live()) return;
  std::vector<BlockRange> ranges(count);
  for (std::size_t i = 0; i < count; ++i) ranges[i] = range_of(i);
  file.for_each_block(ranges, what, checksum,
                      [](std::size_t /*i*/, FunctionRef<Block()> get) { get(); });
} catch (const Error& error) {
  if (error.is_transient()) throw;
}

}  // namespace slab
