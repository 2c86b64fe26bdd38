// Integer helpers. Every size or offset computed from a file or a caller goes through the checked
// ones.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "base/error.hpp"

namespace slab {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

// Returns a / b, for a >= 0 and b > 0. Many processors divide three times as fast in 32 bits.
template <std::integral T>
constexpr T quotient(T a, std::type_identity_t<T> b) {
  if (static_cast<std::uint64_t>(a | b) >> 32 != 0) return a / b;
  return static_cast<T>(static_cast<std::uint32_t>(a) / static_cast<std::uint32_t>(b));
}

// Requires a >= 0 and b > 0.
template <std::integral T>
constexpr T ceil_div(T a, std::type_identity_t<T> b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

template <std::integral T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return ceil_div(value, multiple) * multiple;
}

template <std::integral T>
constexpr std::optional<T> try_add(T a, std::type_identity_t<T> b) {
  T sum{};
  return __builtin_add_overflow(a, b, &sum) ? std::nullopt : std::optional(sum);
}

template <std::integral T>
constexpr std::optional<T> try_multiply(T a, std::type_identity_t<T> b) {
  T product{};
  return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(product);
}

template <std::integral T>
constexpr T saturating_multiply(T a, std::type_identity_t<T> b) {
  return try_multiply(a, b).value_or(std::numeric_limits<T>::max());
}

// `what` names the quantity in the message.
template <std::integral T>
T checked_add(T a, std::type_identity_t<T> b, Cause cause, const char* what) {
  if (const auto sum = try_add(a, b)) return *sum;
  fail(cause, "{} overflows: {} + {}", what, a, b);
}

template <std::integral T>
T checked_multiply(T a, std::type_identity_t<T> b, Cause cause, const char* what) {
  if (const auto product = try_multiply(a, b)) return *product;
  fail(cause, "{} overflows: {} x {}", what, a, b);
}

}  // namespace slab
