// h5slab for C++20: handles that close themselves, and exceptions in place of statuses. It adds no
// behaviour of its own, so h5slab.h is its manual too.
//
//     h5slab::Dataset x = h5slab::File("run.h5").dataset("/x");
//     std::vector<float> values = x.read<float>(x.space().select_hyperslab({1}, {10}, {n}));
#ifndef H5SLAB_HPP
#define H5SLAB_HPP

#include <h5slab.h>

#include <bit>
#include <complex>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace h5slab {

class Error : public std::runtime_error {
 public:
  Error(h5slab_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] h5slab_status status() const noexcept { return status_; }

 private:
  h5slab_status status_;
};

// For calling the C API directly, with a handle's get().
inline void check(h5slab_status status) {
  if (status != H5SLAB_OK) throw Error(status, h5slab_last_error());
}

// A struct of the C API with its size set, and the defaults for the rest.
template <class Struct>
Struct defaults() {
  Struct value{};
  value.struct_size = sizeof value;
  return value;
}

// Owns a C handle. It moves, and is not copied.
template <class Raw, auto Close>
class Handle {
 public:
  explicit Handle(Raw* raw) noexcept : raw_(raw) {}

  [[nodiscard]] Raw* get() const noexcept { return raw_.get(); }

 private:
  struct Closer {
    void operator()(Raw* raw) const noexcept { Close(raw); }
  };
  std::unique_ptr<Raw, Closer> raw_;
};

namespace detail {

// Calls a function whose last argument receives a handle.
template <class Raw, class Function, class... Args>
Raw* opened(Function function, Args... arguments) {
  Raw* raw = nullptr;
  check(function(arguments..., &raw));
  return raw;
}

// Calls a function whose last argument is a struct to fill.
template <class Struct, class Function, class... Args>
Struct filled(Function function, Args... arguments) {
  auto value = defaults<Struct>();
  check(function(arguments..., &value));
  return value;
}

template <class T>
constexpr h5slab_native native_of() {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8) {
    return static_cast<h5slab_native>(H5SLAB_INT8 + 2 * std::countr_zero(sizeof(T)) +
                                      (std::is_signed_v<T> ? 0 : 1));
  }
  if (std::is_same_v<T, float>) return H5SLAB_FLOAT32;
  if (std::is_same_v<T, double>) return H5SLAB_FLOAT64;
  if (std::is_same_v<T, long double>) return H5SLAB_LONG_DOUBLE;
  if (std::is_same_v<T, std::complex<float>>) return H5SLAB_COMPLEX64;
  if (std::is_same_v<T, std::complex<double>>) return H5SLAB_COMPLEX128;
  return H5SLAB_NOT_NATIVE;
}

}  // namespace detail

template <class T>
concept Native = detail::native_of<T>() != H5SLAB_NOT_NATIVE;

// One number per axis.
using Extents = std::vector<std::uint64_t>;

class Type : public Handle<h5slab_type, h5slab_type_close> {
 public:
  using Handle::Handle;

  // Closing a native type does nothing, so it can be held like any other.
  explicit Type(h5slab_native native)
      : Handle(const_cast<h5slab_type*>(h5slab_type_native(native))) {
    if (get() == nullptr) check(H5SLAB_ERROR_BAD_ARGUMENT);
  }

  template <Native T>
  static Type of() {
    return Type(detail::native_of<T>());
  }

  [[nodiscard]] h5slab_type_info info() const {
    return detail::filled<h5slab_type_info>(h5slab_type_get_info, get());
  }
  [[nodiscard]] std::size_t nbytes() const { return info().nbytes; }
  [[nodiscard]] Type to_native() const {
    return Type(detail::opened<h5slab_type>(h5slab_type_to_native, get()));
  }
};

class Space : public Handle<h5slab_space, h5slab_space_close> {
 public:
  explicit Space(const Extents& shape)
      : Handle(detail::opened<h5slab_space>(h5slab_space_create, static_cast<int>(shape.size()),
                                            shape.data())) {}
  Space(std::initializer_list<std::uint64_t> shape) : Space(Extents(shape)) {}
  using Handle::Handle;

  [[nodiscard]] Space copy() const {
    return Space(detail::opened<h5slab_space>(h5slab_space_copy, get()));
  }
  [[nodiscard]] h5slab_space_info info() const {
    return detail::filled<h5slab_space_info>(h5slab_space_get_info, get());
  }
  [[nodiscard]] std::size_t rank() const {
    return static_cast<std::size_t>(h5slab_space_rank(get()));
  }
  [[nodiscard]] Extents shape() const {
    const h5slab_space_info all = info();
    return {all.shape, all.shape + all.rank};
  }
  [[nodiscard]] std::uint64_t selected_count() const { return info().selected_count; }

  // Each returns this space, so that a temporary can be selected and passed in one expression.
  Space& select_all() { return after(h5slab_space_select_all(get())); }
  Space& select_none() { return after(h5slab_space_select_none(get())); }

  // An empty stride or block means all 1.
  Space& select_hyperslab(const Extents& start, const Extents& stride, const Extents& count,
                          const Extents& block = {}, h5slab_select_op op = H5SLAB_SELECT_SET) {
    return after(h5slab_space_select_hyperslab(get(), op, per_axis(start), per_axis(stride),
                                               per_axis(count), per_axis(block)));
  }
  Space& select_points(std::span<const std::uint64_t> coordinates,
                       h5slab_select_op op = H5SLAB_SELECT_SET) {
    const std::size_t count = rank() > 0 ? coordinates.size() / rank() : 0;
    if (count * rank() != coordinates.size()) reject(coordinates.size(), " for each point");
    return after(h5slab_space_select_points(get(), op, count, coordinates.data()));
  }
  Space& select_axes(const std::vector<h5slab_axis>& axes) {
    return after(h5slab_space_select_axes(get(), static_cast<int>(axes.size()), axes.data()));
  }
  Space& select_mask(std::span<const std::uint8_t> mask) {
    return after(h5slab_space_select_mask(get(), mask.data(), mask.size()));
  }

 private:
  Space& after(h5slab_status status) {
    check(status);
    return *this;
  }
  [[noreturn]] void reject(std::size_t found, const char* each) const {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "expected " + std::to_string(rank()) + " numbers" +
                                               each + ", found " + std::to_string(found));
  }
  [[nodiscard]] const std::uint64_t* per_axis(const Extents& numbers) const {
    if (numbers.empty()) return nullptr;
    if (numbers.size() != rank()) reject(numbers.size(), ", one for each axis");
    return numbers.data();
  }
};

// The arguments of a read that have defaults. Write `{.file_space = &space}`.
struct Read {
  const Type* memory_type = nullptr;
  const Space* memory_space = nullptr;
  const Space* file_space = nullptr;
  const h5slab_read_options* options = nullptr;
};

class Dataset : public Handle<h5slab_dataset, h5slab_dataset_close> {
 public:
  using Handle::Handle;

  [[nodiscard]] Space space() const {
    return Space(detail::opened<h5slab_space>(h5slab_dataset_space, get()));
  }
  [[nodiscard]] Type type() const {
    return Type(detail::opened<h5slab_type>(h5slab_dataset_type, get()));
  }
  [[nodiscard]] h5slab_dataset_info info() const {
    return detail::filled<h5slab_dataset_info>(h5slab_dataset_get_info, get());
  }

  template <Native T>
  [[nodiscard]] std::vector<T> read(const Space& file_space) const {
    std::vector<T> values(file_space.selected_count());
    const Type type = Type::of<T>();
    read(values.data(), values.size() * sizeof(T),
         {.memory_type = &type, .file_space = &file_space});
    return values;
  }
  template <Native T>
  [[nodiscard]] std::vector<T> read() const {
    return read<T>(space());
  }

  void read(void* buffer, std::size_t nbytes, const Read& how = {}) const {
    check(h5slab_dataset_read(get(), raw(how.memory_type), raw(how.memory_space),
                              raw(how.file_space), buffer, nbytes, how.options));
  }
  void read_device(void* buffer, std::size_t nbytes, void* stream, const Read& how = {}) const {
    check(h5slab_dataset_read_device(get(), raw(how.memory_type), raw(how.memory_space),
                                     raw(how.file_space), buffer, nbytes, stream, how.options));
  }
  [[nodiscard]] h5slab_report explain(const Read& how = {},
                                      h5slab_location location = H5SLAB_HOST) const {
    return detail::filled<h5slab_report>(h5slab_dataset_explain, get(), raw(how.memory_type),
                                         raw(how.memory_space), raw(how.file_space), location,
                                         how.options);
  }

 private:
  template <class Raw, auto Close>
  static const Raw* raw(const Handle<Raw, Close>* handle) {
    return handle != nullptr ? handle->get() : nullptr;
  }
};

class File : public Handle<h5slab_file, h5slab_file_close> {
 public:
  using Handle::Handle;
  explicit File(const std::string& path, const h5slab_file_options* options = nullptr)
      : Handle(detail::opened<h5slab_file>(h5slab_file_open, path.c_str(), options)) {}

  [[nodiscard]] Dataset dataset(const std::string& path) const {
    return Dataset(detail::opened<h5slab_dataset>(h5slab_dataset_open, get(), path.c_str()));
  }
};

// 0 if no GPU can be used; h5slab_last_error() then says why.
inline int device_count() noexcept {
  int count = 0;
  h5slab_device_count(&count);
  return count;
}

class DeviceBuffer : public Handle<void, h5slab_device_free> {
 public:
  explicit DeviceBuffer(std::size_t nbytes, int device = 0)
      : Handle(detail::opened<void>(h5slab_device_allocate, device, nbytes)), nbytes_(nbytes) {}

  [[nodiscard]] std::size_t nbytes() const noexcept { return nbytes_; }

  // Both copy the whole buffer.
  void copy_to(void* host) const { check(h5slab_device_copy(host, get(), nbytes_)); }
  void copy_from(const void* host) const { check(h5slab_device_copy(get(), host, nbytes_)); }

 private:
  std::size_t nbytes_;
};

}  // namespace h5slab

#endif  // H5SLAB_HPP
