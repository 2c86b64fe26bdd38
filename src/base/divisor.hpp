#pragma once

#include <cstdint>

namespace slab {

// Speeds up many divisions by one number. Below 2^32, a product with its reciprocal, rounded up to
// 64 binary places, has the exact quotient as its whole part.
class Divisor {
 public:
  // Requires divisor > 0.
  explicit Divisor(std::int64_t divisor)
      : divisor_(divisor),
        reciprocal_(UINT64_MAX / static_cast<std::uint64_t>(divisor) + 1),
        limit_(divisor > 1 && divisor < kLimit ? kLimit : 0) {}

  [[nodiscard]] std::int64_t value() const { return divisor_; }

  // Requires number >= 0.
  [[nodiscard]] std::int64_t quotient_of(std::int64_t number) const {
    __extension__ using Wide = unsigned __int128;
    if (number >= limit_) return number / divisor_;
    return static_cast<std::int64_t>(Wide{reciprocal_} * static_cast<std::uint64_t>(number) >> 64);
  }

 private:
  static constexpr std::int64_t kLimit = std::int64_t{1} << 32;

  std::int64_t divisor_;
  std::uint64_t reciprocal_;
  std::int64_t limit_;  // From here on it divides.
};

}  // namespace slab
