#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace slab {

// A vector with its storage inline, for the per-axis arrays of hot paths. Creating and copying one
// touches only the elements in use. Callers keep within the capacity.
template <class T, std::size_t Capacity>
class FixedVector {
  static_assert(std::is_trivially_copyable_v<T> && std::is_trivially_default_constructible_v<T>);

 public:
  using value_type = T;

  // NOLINTNEXTLINE(modernize-use-equals-default): with "= default", {} would zero the storage.
  FixedVector() {}
  FixedVector(std::size_t size, const T& value) : size_(size) {
    assert(size <= Capacity);
    std::fill_n(begin(), size, value);
  }
  explicit FixedVector(std::span<const T> items) { assign(items); }
  FixedVector(std::initializer_list<T> items) { assign({items.begin(), items.size()}); }
  FixedVector(const FixedVector& other) { assign(other); }
  FixedVector& operator=(const FixedVector& other) {
    if (this != &other) assign(other);
    return *this;
  }
  ~FixedVector() = default;

  void assign(std::span<const T> items) {
    assert(items.size() <= Capacity);
    size_ = items.size();
    std::copy(items.begin(), items.end(), begin());
  }
  void push_back(const T& item) {
    assert(size_ < Capacity);
    items_[size_++] = item;
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T* data() { return items_.data(); }
  [[nodiscard]] const T* data() const { return items_.data(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }
  T& operator[](std::size_t i) { return items_[i]; }
  const T& operator[](std::size_t i) const { return items_[i]; }
  T& back() { return items_[size_ - 1]; }
  [[nodiscard]] const T& back() const { return items_[size_ - 1]; }

  friend bool operator==(const FixedVector& a, const FixedVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::size_t size_ = 0;
  std::array<T, Capacity> items_;
};

}  // namespace slab
