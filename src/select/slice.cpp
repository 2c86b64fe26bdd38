#include "select/slice.hpp"

#include "base/arithmetic.hpp"

namespace slab {

Slice Slice::checked(std::uint64_t start, std::uint64_t stride, std::uint64_t count,
                     std::uint64_t block, Index extent) {
  if (count > 1 && stride < block) {
    fail(Cause::bad_argument, "blocks overlap: the stride {} is less than the block {}", stride,
         block);
  }
  std::optional<std::uint64_t> last = try_multiply(count - 1, stride);
  if (last) last = try_add(*last, block - 1);
  if (last) last = try_add(*last, start);
  if (!last || *last >= static_cast<std::uint64_t>(extent)) {
    fail(Cause::out_of_range,
         "the selection is out of range: start {}, stride {}, count {}, block {} reaches index {}, "
         "and the extent is {}",
         start, stride, count, block, last ? std::to_string(*last) : "2^64 or more", extent);
  }
  if (count == 1 || stride == block) {
    return range(static_cast<Index>(start), static_cast<Index>(count * block));
  }
  return {static_cast<Index>(start), static_cast<Index>(stride), static_cast<Index>(count),
          static_cast<Index>(block), false};
}

}  // namespace slab
