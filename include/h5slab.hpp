// h5slab for C++20: handles that close themselves, and exceptions in place of statuses. It adds
// little of its own, so h5slab.h is its manual too.
//
//     h5slab::Dataset x = h5slab::File("run.h5").dataset("/x");
//     std::vector<float> values = x.read<float>(x.space().select_hyperslab({1}, {10}, {n}));
#ifndef H5SLAB_HPP
#define H5SLAB_HPP

#include <h5slab.h>

#include <array>
#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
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

  // Leaves the closing to the caller.
  [[nodiscard]] Raw* release() noexcept { return raw_.release(); }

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

// Carries an exception from a callback past the C function that called it.
class Relay {
 public:
  // Returns what a callback must: 0, or 1 to stop if `action` throws.
  template <class Action>
  int run(const Action& action) noexcept {
    try {
      action();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return failure_ ? 1 : 0;
  }

  // Takes the function's status. Throws what a callback threw, or else the function's own failure.
  void finish(h5slab_status status) const {
    if (failure_) std::rethrow_exception(failure_);
    check(status);
  }

 private:
  std::exception_ptr failure_;
};

// Calls a function that takes a callback and its context. An exception from `visit` stops it.
template <class Function, class Raw, class Visit>
void visit_all(Function function, const Raw* handle, const Visit& visit) {
  struct Call : Relay {
    const Visit& visit;
  } call{{}, visit};
  const auto step = [](auto* item, void* context) -> int {
    Call& it = *static_cast<Call*>(context);
    return it.run([&] { it.visit(*item); });
  };
  call.finish(function(handle, step, &call));
}

// Wraps a handle that a callback was lent, and does not close it.
template <class Wrapper>
class Borrowed {
 public:
  template <class Raw>
  explicit Borrowed(const Raw* raw) : wrapper_(const_cast<Raw*>(raw)) {}
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() { static_cast<void>(wrapper_.release()); }

  const Wrapper& operator*() const { return wrapper_; }
  [[nodiscard]] const Wrapper* or_null() const {
    return wrapper_.get() != nullptr ? &wrapper_ : nullptr;
  }

 private:
  Wrapper wrapper_;
};

template <class Raw, auto Close>
const Raw* raw(const Handle<Raw, Close>* handle) {
  return handle != nullptr ? handle->get() : nullptr;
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
    if (get() == nullptr) {
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "there is no native type " + std::to_string(native));
    }
  }

  template <Native T>
  static Type of() {
    return Type(detail::native_of<T>());
  }

  [[nodiscard]] h5slab_type_info info() const {
    return detail::filled<h5slab_type_info>(h5slab_type_get_info, get());
  }
  [[nodiscard]] std::size_t nbytes() const { return info().nbytes; }
  [[nodiscard]] h5slab_member member(std::size_t i) const {
    h5slab_member found{};
    check(h5slab_type_get_member(get(), i, &found));
    return found;
  }
  bool operator==(const Type& other) const { return h5slab_type_equal(get(), other.get()) != 0; }

  [[nodiscard]] Type copy() const { return made(h5slab_type_copy, get()); }
  [[nodiscard]] Type field_type(std::size_t i) const {
    return made(h5slab_type_copy, member(i).type);
  }
  [[nodiscard]] Type base() const { return made(h5slab_type_base, get()); }
  [[nodiscard]] Type to_native() const { return made(h5slab_type_to_native, get()); }
  [[nodiscard]] Type with_byte_order(h5slab_byte_order order) const {
    return made(h5slab_type_with_byte_order, get(), order);
  }
  [[nodiscard]] Type select_fields(const std::vector<const char*>& names) const {
    return made(h5slab_type_select_fields, get(), names.size(), names.data());
  }

  static Type compound(const std::vector<h5slab_member>& fields, std::size_t nbytes = 0) {
    return made(h5slab_type_create_compound, nbytes, fields.size(), fields.data());
  }
  static Type enumeration(const Type& base, const std::vector<h5slab_member>& names) {
    return made(h5slab_type_create_enum, base.get(), names.size(), names.data());
  }
  static Type string(std::size_t nbytes = H5SLAB_VARIABLE,
                     h5slab_padding padding = H5SLAB_NULL_TERMINATED, bool is_utf8 = true) {
    return made(h5slab_type_create_string, nbytes, padding, is_utf8 ? 1 : 0);
  }
  static Type opaque(std::size_t nbytes, const std::string& tag = "") {
    return made(h5slab_type_create_opaque, nbytes, tag.c_str());
  }
  static Type array(const Type& base, const Extents& shape) {
    return made(h5slab_type_create_array, base.get(), static_cast<int>(shape.size()), shape.data());
  }
  static Type list(const Type& base) { return made(h5slab_type_create_list, base.get()); }
  static Type reference(h5slab_reference_kind kind) {
    return made(h5slab_type_create_reference, kind);
  }

 private:
  template <class Function, class... Args>
  static Type made(Function function, Args... arguments) {
    return Type(detail::opened<h5slab_type>(function, arguments...));
  }
};

class Dataset;

// The options of h5slab_space_visit_blocks. Its pointers are borrowed.
struct BlockOptions {
  Extents chunk_shape{};
  Extents other_chunk_shape{};
  const Type* type = nullptr;
  std::uint64_t nbytes = 0;
  std::uint64_t max_nbytes = 0;
  std::vector<const Dataset*> written_in{};
  bool in_row_order = false;
};

class Space : public Handle<h5slab_space, h5slab_space_close> {
 public:
  explicit Space(const Extents& shape)
      : Handle(detail::opened<h5slab_space>(h5slab_space_create, static_cast<int>(shape.size()),
                                            shape.data())) {}
  Space(std::initializer_list<std::uint64_t> shape) : Space(Extents(shape)) {}
  using Handle::Handle;

  Space(const Extents& shape, const Extents& max_shape) : Space(shape) {
    check(h5slab_space_set_max_shape(get(), per_axis(max_shape)));
  }
  static Space null() { return Space(detail::opened<h5slab_space>(h5slab_space_create_null)); }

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
  [[nodiscard]] Extents points(std::uint64_t first, std::size_t count) const {
    Extents coordinates(count * rank());
    check(h5slab_space_get_points(get(), first, count, coordinates.data(), coordinates.size()));
    return coordinates;
  }
  [[nodiscard]] h5slab_selection stored_selection() const {
    h5slab_selection selection{};
    check(h5slab_space_get_stored_selection(get(), &selection));
    return selection;
  }

  // `visit` takes a const Space& that selects the block, and the usual shape of a block as const
  // Extents&. It may throw.
  template <class Visit>
  void visit_blocks(const Visit& visit, const BlockOptions& how = {}) const;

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
  Space& select_indices(std::span<const std::uint64_t> indices) {
    return after(h5slab_space_select_indices(get(), indices.size(), indices.data()));
  }
  Space& select_axes(const std::vector<h5slab_axis>& axes) {
    return after(h5slab_space_select_axes(get(), static_cast<int>(axes.size()), axes.data()));
  }
  Space& select_ranges(std::span<const std::uint64_t> starts,
                       std::span<const std::uint64_t> stops) {
    if (starts.size() != stops.size()) {
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "there must be as many stops as starts");
    }
    return after(h5slab_space_select_ranges(get(), starts.size(), starts.data(), stops.data()));
  }
  Space& select_mask(std::span<const std::uint8_t> mask) {
    return after(h5slab_space_select_mask(get(), mask.data(), mask.size()));
  }

 private:
  friend class Dataset;
  friend class Object;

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
  std::span<std::uint32_t> validity{};  // For reads into a buffer, and on its side.
};

// The same for a reduction. An empty shape reduces all axes, and a GPU's number has that do the
// work.
struct Reduce {
  const Type* memory_type = nullptr;
  const Space* file_space = nullptr;
  Extents result_shape{};
  const h5slab_reduce_options* options = nullptr;
  std::optional<int> device{};
};

// Asks for a statistic whose results go into these numbers, which it borrows.
template <Native T>
h5slab_statistic statistic(h5slab_statistic_kind kind, std::span<T> results) {
  static const Type type = Type::of<T>();
  auto wanted = defaults<h5slab_statistic>();
  wanted.kind = kind;
  wanted.type = type.get();
  wanted.buffer = results.data();
  wanted.buffer_nbytes = results.size_bytes();
  return wanted;
}

// The same for a write.
struct Write {
  const Type* memory_type = nullptr;
  const Space* memory_space = nullptr;
  const Space* file_space = nullptr;
  const h5slab_write_options* options = nullptr;
};

struct Filter {
  int id;
  std::vector<std::uint32_t> parameters{};
};

class Values : public Handle<h5slab_values, h5slab_values_close> {
 public:
  explicit Values(h5slab_values* raw)
      : Handle(raw), info_(detail::filled<h5slab_values_info>(h5slab_values_get_info, raw)) {}

  // Shares what the caller does not own, such as a batch's values.
  static Values share(const h5slab_values* borrowed) {
    return Values(detail::opened<h5slab_values>(h5slab_values_share, borrowed));
  }

  static Values create(const h5slab_values_info& parts,
                       const std::vector<const h5slab_values*>& children = {}) {
    h5slab_values_info whole = parts;
    whole.child_count = children.size();
    return Values(detail::opened<h5slab_values>(h5slab_values_create, &whole, children.data()));
  }
  static Values from_strings(const std::vector<const char*>& strings) {
    return Values(
        detail::opened<h5slab_values>(h5slab_values_from_strings, strings.size(), strings.data()));
  }

  [[nodiscard]] const h5slab_values_info& info() const { return info_; }
  [[nodiscard]] std::uint64_t size() const { return info_.count; }
  [[nodiscard]] Type type() const {
    return Type(detail::opened<h5slab_type>(h5slab_type_copy, info_.type));
  }
  [[nodiscard]] Values child(std::size_t i) const {
    return Values(detail::opened<h5slab_values>(h5slab_values_child, get(), i));
  }

  [[nodiscard]] Values copy_to_device(int device) const {
    return Values(detail::opened<h5slab_values>(h5slab_values_copy_to_device, get(), device));
  }

  // For numbers in host memory.
  template <Native T>
  [[nodiscard]] std::span<const T> numbers() const {
    if (info_.location != H5SLAB_HOST) {
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "the values are in device memory");
    }
    if (type() != Type::of<T>()) {
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "the values have another type");
    }
    return {static_cast<const T*>(info_.data), size()};
  }

  // These two are for host memory, and do not check `i`.
  [[nodiscard]] bool is_null(std::uint64_t i) const {
    return info_.validity != nullptr && (info_.validity[i / 8] >> (i % 8) & 1) == 0;
  }
  [[nodiscard]] std::string_view string(std::uint64_t i) const {
    const auto* text = static_cast<const char*>(info_.data);
    return {text + info_.offsets[i], text + info_.offsets[i + 1]};
  }

 private:
  h5slab_values_info info_;
};

// An h5slab_external_info that owns its name.
struct External {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t nbytes = H5SLAB_UNLIMITED;
};

// An h5slab_dataset_options that owns its parts, but for `fill_values`.
struct Storage {
  Extents chunk_shape{};
  std::vector<Filter> filters{};
  std::vector<std::uint8_t> fill_value{};
  h5slab_layout layout{};
  bool track_order = false;
  const Values* fill_values = nullptr;
  h5slab_fill_time fill_time{};
  bool track_times = false;
  std::vector<External> externals{};
};

namespace detail {

struct StorageArrays {
  std::vector<h5slab_filter> filters;
  std::vector<h5slab_external_info> externals;
};

// The result points into `storage` and `arrays`. The caller has checked the chunk shape's rank.
inline h5slab_dataset_options to_options(const Storage& storage, const std::uint64_t* chunk_shape,
                                         StorageArrays& arrays) {
  arrays = {};
  for (const Filter& filter : storage.filters) {
    arrays.filters.push_back({filter.id, filter.parameters.size(), filter.parameters.data()});
  }
  for (const auto& [name, offset, nbytes] : storage.externals) {
    arrays.externals.push_back({sizeof(h5slab_external_info), name.c_str(), offset, nbytes});
  }
  auto options = defaults<h5slab_dataset_options>();
  options.layout = storage.layout;
  options.track_order = storage.track_order ? 1 : 0;
  options.chunk_shape = chunk_shape;
  options.filter_count = arrays.filters.size();
  options.filters = arrays.filters.data();
  options.fill_value = storage.fill_value.empty() ? nullptr : storage.fill_value.data();
  options.fill_value_nbytes = storage.fill_value.size();
  options.fill_values = raw(storage.fill_values);
  options.fill_time = storage.fill_time;
  options.track_times = storage.track_times ? 1 : 0;
  options.external_count = arrays.externals.size();
  options.externals = arrays.externals.data();
  return options;
}

// Passes the same to `use`.
template <class Use>
auto with_options(const Storage& storage, const std::uint64_t* chunk_shape, const Use& use) {
  StorageArrays arrays;
  const h5slab_dataset_options options = to_options(storage, chunk_shape, arrays);
  return use(&options);
}

inline h5slab_group_options group_options(bool track_order, bool track_times) {
  auto options = defaults<h5slab_group_options>();
  options.track_order = track_order ? 1 : 0;
  options.track_times = track_times ? 1 : 0;
  return options;
}

}  // namespace detail

class Batches : public Handle<h5slab_batches, h5slab_batches_close> {
 public:
  using Handle::Handle;

  // None after the last.
  std::optional<h5slab_batch> next() {
    const auto batch = detail::filled<h5slab_batch>(h5slab_batches_next, get());
    return batch.count > 0 ? std::optional(batch) : std::nullopt;
  }
};

class Attribute : public Handle<h5slab_attribute, h5slab_attribute_close> {
 public:
  using Handle::Handle;

  [[nodiscard]] std::string name() const { return h5slab_attribute_name(get()); }
  [[nodiscard]] Attribute held() const {
    return Attribute(detail::opened<h5slab_attribute>(h5slab_attribute_hold, get()));
  }
  [[nodiscard]] Space space() const {
    return Space(detail::opened<h5slab_space>(h5slab_attribute_space, get()));
  }
  [[nodiscard]] Type type() const {
    return Type(detail::opened<h5slab_type>(h5slab_attribute_type, get()));
  }

  template <Native T>
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(space().selected_count());
    const Type type = Type::of<T>();
    read(values.data(), values.size() * sizeof(T), &type);
    return values;
  }
  void read(void* buffer, std::size_t nbytes, const Type* memory_type = nullptr) const {
    check(h5slab_attribute_read(get(), detail::raw(memory_type), buffer, nbytes));
  }
  [[nodiscard]] Values read_values(const Type* memory_type = nullptr) const {
    return Values(detail::opened<h5slab_values>(h5slab_attribute_read_values, get(),
                                                detail::raw(memory_type)));
  }
};

// An h5slab_entry that owns its strings.
struct Entry {
  std::string name;
  std::int64_t creation_order;
  h5slab_link_kind link_kind;
  std::uint64_t address;
  std::string target_path;
  std::string target_file;
  int link_class;
};

namespace detail {

inline Entry to_entry(const h5slab_entry& entry) {
  return {entry.name,        entry.creation_order, entry.link_kind, entry.address,
          entry.target_path, entry.target_file,    entry.link_class};
}

}  // namespace detail

struct Referent;
class File;
class Object;

// An h5slab_visit_info. All that it refers to lives until the callback returns.
struct Visit {
  const std::string& path;
  const Entry& link;
  const Object* parent = nullptr;
  const Object* object = nullptr;
  h5slab_object_kind kind{};
  const char* first_path = nullptr;

  // Whether this is the first hard link to an object, or to one of that kind.
  [[nodiscard]] bool is_new() const { return object != nullptr && first_path == nullptr; }
  [[nodiscard]] bool is_new(h5slab_object_kind wanted) const { return is_new() && kind == wanted; }
};

// An h5slab_visit_options.
struct VisitOptions {
  std::string path{};
  h5slab_order order = H5SLAB_BY_NAME;
  bool is_descending = false;
  // It also gets each Error that the visit's callback throws. It may throw to stop.
  std::function<void(const std::string& path, const Error&)> on_failure{};
};

// Gets the work so far and in all, and may throw to cancel.
using ProgressFunction = std::function<void(std::uint64_t done, std::uint64_t total)>;

// An h5slab_copy_options. Each callback may be empty, and may throw to cancel the copy.
struct CopyOptions {
  int threads = 0;
  bool is_shallow = false;
  bool without_attributes = false;
  bool expands_soft_links = false;
  bool expands_external_links = false;
  h5slab_copy_references references = H5SLAB_REFERENCES_REDIRECT;
  std::size_t memory_nbytes = 0;
  // It returns none for a dataset that keeps its own.
  std::function<std::optional<Storage>(const Dataset&)> choose_storage{};
  std::function<void(const Object& source, const std::string& text)> on_warning{};
  std::function<void(const Object& source, const Object& copy)> on_copied{};
  ProgressFunction progress{};
};

// An h5slab_check_options. Each callback may be empty, and may throw to cancel the check.
struct CheckOptions {
  int threads = 0;
  bool skips_data = false;
  std::function<void(const h5slab_finding&)> on_finding{};
  ProgressFunction progress{};
};

// An h5slab_selection that owns its numbers. By default it is of everything.
struct MappedSelection {
  h5slab_selection_kind kind = H5SLAB_SELECTION_ALL;
  int rank = 0;
  Extents numbers{};

  // The arguments are those of Space::select_hyperslab. On one axis, the count or the block may be
  // H5SLAB_UNLIMITED.
  static MappedSelection hyperslab(const Extents& start, const Extents& stride,
                                   const Extents& count, const Extents& block = {}) {
    const auto fits = [&](const Extents& it) { return it.empty() || it.size() == start.size(); };
    if (count.size() != start.size() || !fits(stride) || !fits(block)) {
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "the parts of a hyperslab differ in their rank");
    }
    MappedSelection made{H5SLAB_SELECTION_REGULAR, static_cast<int>(start.size())};
    for (std::size_t axis = 0; axis < start.size(); ++axis) {
      made.numbers.insert(made.numbers.end(), {start[axis], stride.empty() ? 1 : stride[axis],
                                               count[axis], block.empty() ? 1 : block[axis]});
    }
    return made;
  }

  // The result borrows the numbers.
  [[nodiscard]] h5slab_selection get() const {
    return {kind, rank, numbers.size(), numbers.data()};
  }
};

// An h5slab_mapping_info that owns its parts.
struct Mapping {
  std::string file;
  std::string dataset;
  MappedSelection in_source{};
  MappedSelection in_virtual{};
};

class Object : public Handle<h5slab_object, h5slab_object_close> {
 public:
  using Handle::Handle;

  [[nodiscard]] h5slab_object_info info() const {
    return detail::filled<h5slab_object_info>(h5slab_object_get_info, get());
  }
  [[nodiscard]] Object open(const std::string& path) const {
    return Object(detail::opened<h5slab_object>(h5slab_object_open_at, get(), path.c_str()));
  }
  [[nodiscard]] Type type() const {
    return Type(detail::opened<h5slab_type>(h5slab_object_type, get()));
  }
  [[nodiscard]] Attribute attribute(const std::string& name) const {
    return Attribute(detail::opened<h5slab_attribute>(h5slab_attribute_open, get(), name.c_str()));
  }

  [[nodiscard]] std::vector<Entry> links(h5slab_order order = H5SLAB_BY_NAME) const {
    return entries(detail::opened<h5slab_list>(h5slab_object_list_links, get(), order));
  }
  [[nodiscard]] std::vector<Entry> attributes(h5slab_order order = H5SLAB_BY_NAME) const {
    return entries(detail::opened<h5slab_list>(h5slab_object_list_attributes, get(), order));
  }
  [[nodiscard]] std::optional<Entry> find_link(const std::string& name) const {
    const auto found =
        entries(detail::opened<h5slab_list>(h5slab_object_find_link, get(), name.c_str()));
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }
  [[nodiscard]] std::uint64_t count_links() const {
    std::uint64_t count = 0;
    check(h5slab_object_count_links(get(), &count));
    return count;
  }
  [[nodiscard]] std::uint64_t count_attributes() const {
    std::uint64_t count = 0;
    check(h5slab_object_count_attributes(get(), &count));
    return count;
  }
  [[nodiscard]] bool has_attribute(const std::string& name) const {
    int is_there = 0;
    check(h5slab_object_has_attribute(get(), name.c_str(), &is_there));
    return is_there != 0;
  }
  [[nodiscard]] std::optional<std::string> find_path() const {
    const auto found = entries(detail::opened<h5slab_list>(h5slab_object_find_path, get()));
    return found.empty() ? std::nullopt : std::optional(found[0].name);
  }

  // `visit` takes a const h5slab_structure_info&, and may throw.
  template <class Visit>
  void visit_structures(const Visit& visit) const {
    detail::visit_all(h5slab_object_visit_structures, get(), visit);
  }

  // `callback` takes a const Visit&, returns an h5slab_visit_next or nothing, and may throw.
  template <class Callback>
  void visit(const Callback& callback, const VisitOptions& how = {}) const;

  // The second copies this group's links and attributes into `group` itself.
  void copy_to(const Object& group, const std::string& path, const CopyOptions& how = {}) const {
    copy(group, path.c_str(), how);
  }
  void copy_into(const Object& group, const CopyOptions& how = {}) const {
    copy(group, nullptr, how);
  }

  [[nodiscard]] File file() const;
  [[nodiscard]] h5slab_stamp stamp() const {
    h5slab_stamp stamp{};
    check(h5slab_object_get_stamp(get(), &stamp));
    return stamp;
  }
  [[nodiscard]] h5slab_origin_info origin() const {
    return detail::filled<h5slab_origin_info>(h5slab_object_get_origin, get());
  }

  // For a reference that was read from this object.
  [[nodiscard]] Referent follow(const Type& type, const void* element) const;

  // NOLINTBEGIN(modernize-use-nodiscard): to create is reason enough to call these.
  Object create_group(const std::string& path, bool track_order = false,
                      bool track_times = false) const {
    const h5slab_group_options options = detail::group_options(track_order, track_times);
    return Object(
        detail::opened<h5slab_object>(h5slab_group_create, get(), path.c_str(), &options));
  }
  Dataset create_dataset(const std::string& path, const Type& type, const Space& space,
                         const Storage& storage = {}) const;
  Dataset create_dataset_like(const std::string& path, const Dataset& model,
                              const Type* type = nullptr, const Storage& storage = {}) const;
  Dataset create_virtual_dataset(const std::string& path, const Type& type, const Space& space,
                                 const std::vector<Mapping>& mappings,
                                 const Storage& storage = {}) const;
  Object commit_type(const std::string& path, const Type& type, bool track_order = false) const {
    return Object(detail::opened<h5slab_object>(h5slab_type_commit, get(), path.c_str(), type.get(),
                                                track_order ? 1 : 0));
  }
  // NOLINTEND(modernize-use-nodiscard)

  [[nodiscard]] Object create_anonymous_group(bool track_order = false,
                                              bool track_times = false) const {
    const h5slab_group_options options = detail::group_options(track_order, track_times);
    return Object(detail::opened<h5slab_object>(h5slab_group_create_anonymous, get(), &options));
  }

  void set_comment(const std::string& comment) const {
    check(h5slab_object_set_comment(get(), comment.c_str()));
  }

  // An element of `type` that leads to this object, or to a part of it.
  [[nodiscard]] std::vector<std::uint8_t> reference(const Type& type,
                                                    const h5slab_selection* region = nullptr,
                                                    const char* attribute = nullptr) const {
    std::vector<std::uint8_t> element(type.nbytes());
    check(h5slab_reference_create(get(), type.get(), region, attribute, element.data(),
                                  element.size()));
    return element;
  }

  void link_hard(const std::string& path, const Object& target) const {
    check(h5slab_link_create_hard(get(), path.c_str(), target.get()));
  }
  void link_soft(const std::string& path, const std::string& target_path) const {
    check(h5slab_link_create_soft(get(), path.c_str(), target_path.c_str()));
  }
  void link_external(const std::string& path, const std::string& target_file,
                     const std::string& target_path) const {
    check(
        h5slab_link_create_external(get(), path.c_str(), target_file.c_str(), target_path.c_str()));
  }
  void move_link(const std::string& path, const std::string& new_path) const {
    check(h5slab_link_move(get(), path.c_str(), new_path.c_str()));
  }
  void delete_link(const std::string& path) const {
    check(h5slab_link_delete(get(), path.c_str()));
  }
  void keep() const { check(h5slab_object_keep(get())); }

  template <Native T>
  void write_attribute(const std::string& name, T value) const {
    write_attribute(name, Type::of<T>(), &value, sizeof value);
  }
  void write_attribute(const std::string& name, const std::string& text) const {
    write_attribute(name, Values::from_strings({text.c_str()}));
  }
  void write_attribute(const std::string& name, const Type& memory_type, const void* buffer,
                       std::size_t nbytes, const Space* space = nullptr,
                       const Type* type = nullptr) const {
    check(h5slab_attribute_write(get(), name.c_str(), detail::raw(type), detail::raw(space),
                                 memory_type.get(), buffer, nbytes));
  }
  void write_attribute(const std::string& name, const Values& values, const Space* space = nullptr,
                       const Type* type = nullptr) const {
    check(h5slab_attribute_write_values(get(), name.c_str(), detail::raw(type), detail::raw(space),
                                        values.get()));
  }
  void delete_attribute(const std::string& name) const {
    check(h5slab_attribute_delete(get(), name.c_str()));
  }

 private:
  void copy(const Object& group, const char* path, const CopyOptions& how) const;

  // Passes the storage to `create` as options.
  template <class Create>
  static Dataset create_with(const Storage& storage, const Space& space, const Create& create);

  static std::vector<Entry> entries(h5slab_list* raw) {
    const Handle<h5slab_list, h5slab_list_close> list(raw);
    std::vector<Entry> all;
    while (all.size() < h5slab_list_count(raw)) {
      all.push_back(
          detail::to_entry(detail::filled<h5slab_entry>(h5slab_list_get, raw, all.size())));
    }
    return all;
  }
};

struct Referent {
  Object object;
  std::optional<Space> region{};
  std::optional<Attribute> attribute{};
};

inline Referent Object::follow(const Type& type, const void* element) const {
  h5slab_object* object = nullptr;
  h5slab_space* region = nullptr;
  h5slab_attribute* named = nullptr;
  check(h5slab_reference_open(get(), type.get(), element, type.nbytes(), &object, &region, &named));
  Referent referent{Object(object)};
  if (region != nullptr) referent.region.emplace(region);
  if (named != nullptr) referent.attribute.emplace(named);
  return referent;
}

class Dataset : public Handle<h5slab_dataset, h5slab_dataset_close> {
 public:
  using Handle::Handle;
  explicit Dataset(const Object& object)
      : Handle(detail::opened<h5slab_dataset>(h5slab_dataset_from_object, object.get())) {}

  [[nodiscard]] Object object() const {
    return Object(detail::opened<h5slab_object>(h5slab_dataset_object, get()));
  }
  [[nodiscard]] Space space() const {
    return Space(detail::opened<h5slab_space>(h5slab_dataset_space, get()));
  }
  [[nodiscard]] Type type() const {
    return Type(detail::opened<h5slab_type>(h5slab_dataset_type, get()));
  }
  [[nodiscard]] h5slab_dataset_info info() const {
    return detail::filled<h5slab_dataset_info>(h5slab_dataset_get_info, get());
  }
  [[nodiscard]] h5slab_filter_info filter(std::size_t i) const {
    return detail::filled<h5slab_filter_info>(h5slab_dataset_get_filter, get(), i);
  }
  [[nodiscard]] h5slab_external_info external(std::size_t i) const {
    return detail::filled<h5slab_external_info>(h5slab_dataset_get_external, get(), i);
  }
  [[nodiscard]] std::vector<h5slab_mapping_info> mappings() const {
    std::size_t count = 0;
    check(h5slab_dataset_count_mappings(get(), &count));
    std::vector<h5slab_mapping_info> all;
    while (all.size() < count) {
      all.push_back(
          detail::filled<h5slab_mapping_info>(h5slab_dataset_get_mapping, get(), all.size()));
    }
    return all;
  }

  // `visit` takes a const h5slab_source_info&, and may throw.
  template <class Visit>
  void find_sources(const Visit& visit) const {
    detail::visit_all(h5slab_dataset_find_sources, get(), visit);
  }

  [[nodiscard]] Attribute fill_value() const {
    return Attribute(detail::opened<h5slab_attribute>(h5slab_dataset_fill_value, get()));
  }
  [[nodiscard]] h5slab_chunk_info find_chunk(const Extents& element) const {
    return detail::filled<h5slab_chunk_info>(h5slab_dataset_find_chunk, get(), per_axis(element));
  }
  void read_chunk(const Extents& element, void* buffer, std::size_t nbytes) const {
    check(h5slab_dataset_read_chunk(get(), per_axis(element), buffer, nbytes));
  }

  // `visit` takes a const h5slab_chunk_info&, and may throw.
  template <class Visit>
  void visit_chunks(const Visit& visit) const {
    detail::visit_all(h5slab_dataset_visit_chunks, get(), visit);
  }

  // `visit` takes a const h5slab_origin_info&, and may throw.
  template <class Visit>
  void visit_sources(const Visit& visit) const {
    detail::visit_all(h5slab_dataset_visit_sources, get(), visit);
  }

  void refresh() { check(h5slab_dataset_refresh(get())); }
  [[nodiscard]] Dataset held() const {
    return Dataset(detail::opened<h5slab_dataset>(h5slab_dataset_hold, get()));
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
    if (how.validity.data() != nullptr) {
      const h5slab_read_request one = request(buffer, nbytes, how);
      return check(h5slab_read_many(&one, 1, how.options));
    }
    check(h5slab_dataset_read(get(), detail::raw(how.memory_type), detail::raw(how.memory_space),
                              detail::raw(how.file_space), buffer, nbytes, how.options));
  }
  void read_device(void* buffer, std::size_t nbytes, void* stream, const Read& how = {}) const {
    if (how.validity.data() != nullptr) {
      const h5slab_read_request one = request(buffer, nbytes, how);
      return check(h5slab_read_many_device(&one, 1, stream, how.options));
    }
    check(h5slab_dataset_read_device(get(), detail::raw(how.memory_type),
                                     detail::raw(how.memory_space), detail::raw(how.file_space),
                                     buffer, nbytes, stream, how.options));
  }

  // For h5slab_read_many. It leaves out the options.
  [[nodiscard]] h5slab_read_request request(void* buffer, std::size_t nbytes,
                                            const Read& how = {}) const {
    return {sizeof(h5slab_read_request),
            get(),
            detail::raw(how.memory_type),
            detail::raw(how.memory_space),
            detail::raw(how.file_space),
            buffer,
            nbytes,
            how.validity.data(),
            how.validity.size_bytes()};
  }

  [[nodiscard]] h5slab_read_report explain(const Read& how = {},
                                           h5slab_location location = H5SLAB_HOST) const {
    return detail::filled<h5slab_read_report>(
        h5slab_dataset_explain, get(), detail::raw(how.memory_type), detail::raw(how.memory_space),
        detail::raw(how.file_space), location, how.options);
  }

  void reduce(const std::vector<h5slab_statistic>& statistics, const Reduce& how = {}) const {
    const std::uint64_t* const shape = how.file_space != nullptr
                                           ? how.file_space->per_axis(how.result_shape)
                                           : space().per_axis(how.result_shape);
    const h5slab_type* const type = detail::raw(how.memory_type);
    const h5slab_space* const selected = detail::raw(how.file_space);
    check(how.device ? h5slab_dataset_reduce_device(get(), type, selected, shape, statistics.data(),
                                                    statistics.size(), *how.device, how.options)
                     : h5slab_dataset_reduce(get(), type, selected, shape, statistics.data(),
                                             statistics.size(), how.options));
  }

  // These four take no memory space and no validity mask.
  [[nodiscard]] Values read_values(const Read& how = {}) const {
    return Values(detail::opened<h5slab_values>(h5slab_dataset_read_values, get(),
                                                detail::raw(how.memory_type),
                                                detail::raw(dense(how).file_space), how.options));
  }
  [[nodiscard]] Batches batches(std::size_t batch_nbytes = 0, const Read& how = {}) const {
    return Batches(detail::opened<h5slab_batches>(
        h5slab_batches_open, get(), detail::raw(how.memory_type),
        detail::raw(dense(how).file_space), batch_nbytes, how.options));
  }
  [[nodiscard]] Values read_values_device(int device, const Read& how = {}) const {
    return Values(detail::opened<h5slab_values>(
        h5slab_dataset_read_values_device, get(), detail::raw(how.memory_type),
        detail::raw(dense(how).file_space), device, how.options));
  }
  [[nodiscard]] Batches batches_device(std::size_t batch_nbytes, int device, void* stream,
                                       const Read& how = {}) const {
    return Batches(detail::opened<h5slab_batches>(
        h5slab_batches_open_device, get(), detail::raw(how.memory_type),
        detail::raw(dense(how).file_space), batch_nbytes, device, stream, how.options));
  }

  template <Native T>
  void write(const std::vector<T>& values, const Space* file_space = nullptr) const {
    const Type type = Type::of<T>();
    write(values.data(), values.size() * sizeof(T),
          {.memory_type = &type, .file_space = file_space});
  }
  void write(const void* buffer, std::size_t nbytes, const Write& how = {}) const {
    check(h5slab_dataset_write(get(), detail::raw(how.memory_type), detail::raw(how.memory_space),
                               detail::raw(how.file_space), buffer, nbytes, how.options));
  }
  void write_device(const void* buffer, std::size_t nbytes, void* stream,
                    const Write& how = {}) const {
    check(h5slab_dataset_write_device(get(), detail::raw(how.memory_type),
                                      detail::raw(how.memory_space), detail::raw(how.file_space),
                                      buffer, nbytes, stream, how.options));
  }

  // `next` fills in an h5slab_part&, and may throw.
  template <class Next>
  void write_parts(const Next& next, const Type* memory_type = nullptr,
                   const h5slab_write_options* options = nullptr) const {
    const auto write = [&](const h5slab_dataset* dataset, h5slab_part_fn call, void* context) {
      return h5slab_dataset_write_parts(dataset, detail::raw(memory_type), call, context, options);
    };
    detail::visit_all(write, get(), next);
  }

  void write_values(const Values& values, const Space* file_space = nullptr,
                    const h5slab_write_options* options = nullptr) const {
    check(h5slab_dataset_write_values(get(), values.get(), detail::raw(file_space), options));
  }
  void write_chunk(const Extents& start, std::uint32_t skipped_filters, const void* buffer,
                   std::size_t nbytes) const {
    check(h5slab_dataset_write_chunk(get(), per_axis(start), skipped_filters, buffer, nbytes));
  }

  void resize(const Extents& shape) const { check(h5slab_dataset_resize(get(), per_axis(shape))); }
  void append(int axis, std::uint64_t count, const void* buffer, std::size_t nbytes,
              const Type* memory_type = nullptr,
              const h5slab_write_options* options = nullptr) const {
    check(h5slab_dataset_append(get(), axis, count, detail::raw(memory_type), buffer, nbytes,
                                options));
  }
  void append_values(int axis, std::uint64_t count, const Values& values,
                     const h5slab_write_options* options = nullptr) const {
    check(h5slab_dataset_append_values(get(), axis, count, values.get(), options));
  }

 private:
  static Read dense(const Read& how) {
    if (how.memory_space != nullptr || how.validity.data() != nullptr) {
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                  "this call takes no memory space and no validity mask");
    }
    return how;
  }
  [[nodiscard]] const std::uint64_t* per_axis(const Extents& numbers) const {
    return space().per_axis(numbers);
  }
};

template <class Create>
Dataset Object::create_with(const Storage& storage, const Space& space, const Create& create) {
  return Dataset(detail::with_options(storage, space.per_axis(storage.chunk_shape), create));
}

inline Dataset Object::create_dataset(const std::string& path, const Type& type, const Space& space,
                                      const Storage& storage) const {
  return create_with(storage, space, [&](const h5slab_dataset_options* options) {
    return detail::opened<h5slab_dataset>(h5slab_dataset_create, get(), path.c_str(), type.get(),
                                          space.get(), options);
  });
}

inline Dataset Object::create_dataset_like(const std::string& path, const Dataset& model,
                                           const Type* type, const Storage& storage) const {
  return create_with(storage, model.space(), [&](const h5slab_dataset_options* options) {
    return detail::opened<h5slab_dataset>(h5slab_dataset_create_like, get(), path.c_str(),
                                          model.get(), detail::raw(type), options);
  });
}

inline Dataset Object::create_virtual_dataset(const std::string& path, const Type& type,
                                              const Space& space,
                                              const std::vector<Mapping>& mappings,
                                              const Storage& storage) const {
  std::vector<h5slab_mapping_info> infos;
  infos.reserve(mappings.size());
  for (const Mapping& it : mappings) {
    infos.push_back({sizeof(h5slab_mapping_info), it.file.c_str(), it.dataset.c_str(),
                     it.in_source.get(), it.in_virtual.get()});
  }
  return create_with(storage, space, [&](const h5slab_dataset_options* options) {
    return detail::opened<h5slab_dataset>(h5slab_dataset_create_virtual, get(), path.c_str(),
                                          type.get(), space.get(), infos.data(), infos.size(),
                                          options);
  });
}

// An h5slab_input that owns its paths.
struct Input {
  std::string file;
  std::string dataset;
};

namespace detail {

template <class Function>
Dataset joined(Function function, const std::vector<Input>& inputs, int axis,
               const h5slab_join_options* options) {
  std::vector<h5slab_input> named;
  named.reserve(inputs.size());
  for (const Input& input : inputs) named.push_back({input.file.c_str(), input.dataset.c_str()});
  return Dataset(opened<h5slab_dataset>(function, named.data(), named.size(), axis, options));
}

}  // namespace detail

inline Dataset concatenate(const std::vector<Input>& inputs, int axis = 0,
                           const h5slab_join_options* options = nullptr) {
  return detail::joined(h5slab_dataset_concatenate, inputs, axis, options);
}

inline Dataset stack(const std::vector<Input>& inputs, int axis = 0,
                     const h5slab_join_options* options = nullptr) {
  return detail::joined(h5slab_dataset_stack, inputs, axis, options);
}

template <class Visit>
void Space::visit_blocks(const Visit& visit, const BlockOptions& how) const {
  std::vector<const h5slab_dataset*> written_in;
  written_in.reserve(how.written_in.size());
  for (const Dataset* dataset : how.written_in) written_in.push_back(detail::raw(dataset));
  const h5slab_block_options options{sizeof options,
                                     per_axis(how.chunk_shape),
                                     per_axis(how.other_chunk_shape),
                                     detail::raw(how.type),
                                     how.nbytes,
                                     how.max_nbytes,
                                     written_in.data(),
                                     written_in.size(),
                                     how.in_row_order ? 1 : 0,
                                     0};
  const auto cut = [&](const h5slab_space* space, h5slab_block_fn call, void* context) {
    return h5slab_space_visit_blocks(space, &options, call, context);
  };
  detail::visit_all(cut, get(), [&](const h5slab_block_info& block) {
    visit(*detail::Borrowed<Space>(block.space),
          Extents(block.usual_shape, block.usual_shape + rank()));
  });
}

template <class Callback>
void Object::visit(const Callback& callback, const VisitOptions& how) const {
  struct Call : detail::Relay {
    const Callback& callback;
    const VisitOptions& how;

    void pass_on(const h5slab_visit_info& info, h5slab_visit_next& next) const try {
      const detail::Borrowed<Object> parent(info.parent);
      const detail::Borrowed<Object> object(info.object);
      const std::string path = info.path;
      const Entry link = detail::to_entry(*info.link);
      const Visit visit{path, link, parent.or_null(), object.or_null(), info.kind, info.first_path};
      if constexpr (std::is_void_v<decltype(callback(visit))>) {
        callback(visit);
      } else {
        next = callback(visit);
      }
    } catch (const Error& error) {
      if (!how.on_failure) throw;
      how.on_failure(info.path, error);
    }
  } call{{}, callback, how};

  h5slab_visit_options options{sizeof options, how.order, how.is_descending ? 1 : 0,
                               how.path.c_str(), nullptr};
  if (how.on_failure) {
    options.on_failure = [](const char* path, h5slab_status status, const char* message,
                            void* context) {
      Call& it = *static_cast<Call*>(context);
      return it.run([&] { it.how.on_failure(path, Error(status, message)); });
    };
  }
  const auto step = [](const h5slab_visit_info* info, void* context) {
    Call& it = *static_cast<Call*>(context);
    h5slab_visit_next next = H5SLAB_VISIT_CONTINUE;
    return it.run([&] { it.pass_on(*info, next); }) != 0 ? H5SLAB_VISIT_STOP : next;
  };
  call.finish(h5slab_object_visit(get(), &options, step, &call));
}

namespace detail {

// The context for the callbacks that `Options` holds.
template <class Options>
struct CallWith : Relay {
  const Options& how;

  static int on_progress(std::uint64_t done, std::uint64_t total, void* context) {
    CallWith& it = *static_cast<CallWith*>(context);
    return it.how.progress ? it.run([&] { it.how.progress(done, total); }) : 0;
  }
};

}  // namespace detail

inline void Object::copy(const Object& group, const char* path, const CopyOptions& how) const {
  using Base = detail::CallWith<CopyOptions>;
  struct Call : Base {
    Storage storage{};
    detail::StorageArrays arrays{};
  } call{{{}, how}};

  const auto choose_storage = [](const h5slab_dataset* raw, h5slab_dataset_options* chosen,
                                 void* context) {
    auto& it = static_cast<Call&>(*static_cast<Base*>(context));
    return it.run([&] {
      const detail::Borrowed<Dataset> dataset(raw);
      it.storage = it.how.choose_storage(*dataset).value_or(Storage());
      *chosen = detail::to_options(it.storage, (*dataset).space().per_axis(it.storage.chunk_shape),
                                   it.arrays);
    });
  };
  const auto on_event = [](const h5slab_copy_event* event, void* context) {
    Base& it = *static_cast<Base*>(context);
    return it.run([&] {
      const detail::Borrowed<Object> source(event->source);
      if (event->warning != nullptr && it.how.on_warning) {
        it.how.on_warning(*source, event->warning);
      }
      if (event->copy != nullptr && it.how.on_copied) {
        it.how.on_copied(*source, *detail::Borrowed<Object>(event->copy));
      }
    });
  };
  const h5slab_copy_options options{sizeof options,
                                    how.threads,
                                    how.is_shallow ? 1 : 0,
                                    how.without_attributes ? 1 : 0,
                                    how.expands_soft_links ? 1 : 0,
                                    how.expands_external_links ? 1 : 0,
                                    how.references,
                                    how.memory_nbytes,
                                    how.choose_storage ? +choose_storage : nullptr,
                                    how.on_warning || how.on_copied ? +on_event : nullptr,
                                    Base::on_progress,
                                    static_cast<Base*>(&call)};
  call.finish(h5slab_object_copy(get(), group.get(), path, &options));
}

// The optional arguments of a selection by value. They are borrowed.
struct Where {
  const Type* memory_type = nullptr;
  const Space* file_space = nullptr;
  const h5slab_where_options* options = nullptr;
};

struct Hits {
  Values indices;
  Values values;
};

class HitBatches : public Handle<h5slab_hits, h5slab_hits_close> {
 public:
  using Handle::Handle;

  // None after the last.
  std::optional<Hits> next() {
    h5slab_values* indices = nullptr;
    auto* const values = detail::opened<h5slab_values>(h5slab_hits_next, get(), &indices);
    if (values == nullptr) return std::nullopt;
    return Hits{Values(indices), Values(values)};
  }
};

class Table : public Handle<h5slab_table, h5slab_table_close> {
 public:
  using Handle::Handle;
  explicit Table(const Object& object)
      : Handle(detail::opened<h5slab_table>(h5slab_table_open, object.get())) {}

  [[nodiscard]] Type type() const {
    return Type(detail::opened<h5slab_type>(h5slab_table_type, get()));
  }
  [[nodiscard]] Space space() const {
    return Space(detail::opened<h5slab_space>(h5slab_table_space, get()));
  }

  [[nodiscard]] Hits where(const std::string& condition, const Where& how = {}) const {
    h5slab_values* indices = nullptr;
    auto* const values = detail::opened<h5slab_values>(
        h5slab_table_where, get(), condition.c_str(), detail::raw(how.memory_type),
        detail::raw(how.file_space), how.options, &indices);
    return {Values(indices), Values(values)};
  }
  [[nodiscard]] Hits where_device(const std::string& condition, int device,
                                  const Where& how = {}) const {
    h5slab_values* indices = nullptr;
    auto* const values = detail::opened<h5slab_values>(
        h5slab_table_where_device, get(), condition.c_str(), detail::raw(how.memory_type),
        detail::raw(how.file_space), device, how.options, &indices);
    return {Values(indices), Values(values)};
  }
  [[nodiscard]] std::uint64_t count_where(const std::string& condition,
                                          const Where& how = {}) const {
    std::uint64_t count = 0;
    check(h5slab_table_count_where(get(), condition.c_str(), detail::raw(how.file_space),
                                   how.options, &count));
    return count;
  }
  [[nodiscard]] HitBatches where_batches(const std::string& condition, std::size_t batch_nbytes = 0,
                                         const Where& how = {}) const {
    return HitBatches(detail::opened<h5slab_hits>(
        h5slab_hits_open, get(), condition.c_str(), detail::raw(how.memory_type),
        detail::raw(how.file_space), batch_nbytes, how.options));
  }

  template <Native T>
  [[nodiscard]] std::vector<std::uint64_t> searchsorted(const h5slab_sort_key& key,
                                                        const std::vector<T>& numbers,
                                                        h5slab_side side = H5SLAB_SIDE_LEFT) const {
    std::vector<std::uint64_t> rows(numbers.size());
    check(h5slab_table_searchsorted(get(), &key, side, Type::of<T>().get(), numbers.size(),
                                    numbers.data(), rows.data()));
    return rows;
  }
};

namespace detail {

inline std::vector<const h5slab_table*> raw(std::span<const Table> tables) {
  std::vector<const h5slab_table*> handles;
  handles.reserve(tables.size());
  for (const Table& table : tables) handles.push_back(table.get());
  return handles;
}

}  // namespace detail

inline Values merge(std::span<const Table> tables, const std::vector<h5slab_sort_key>& keys,
                    const h5slab_merge_options* options = nullptr) {
  return Values(detail::opened<h5slab_values>(h5slab_merge, detail::raw(tables).data(),
                                              tables.size(), keys.data(), keys.size(), options));
}

inline Values merge_device(std::span<const Table> tables, const std::vector<h5slab_sort_key>& keys,
                           int device, const h5slab_merge_options* options = nullptr) {
  return Values(detail::opened<h5slab_values>(h5slab_merge_device, detail::raw(tables).data(),
                                              tables.size(), keys.data(), keys.size(), device,
                                              options));
}

inline void merge_into(std::span<const Table> tables, const std::vector<h5slab_sort_key>& keys,
                       const Object& group, const std::string& path,
                       const Storage* storage = nullptr,
                       const h5slab_merge_options* options = nullptr) {
  const auto run = [&](const h5slab_dataset_options* stored_as) {
    check(h5slab_merge_into(detail::raw(tables).data(), tables.size(), keys.data(), keys.size(),
                            group.get(), path.c_str(), stored_as, options));
  };
  if (storage == nullptr) return run(nullptr);
  const Extents& chunk = storage->chunk_shape;
  if (chunk.size() > 1) throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "a table's chunks have one axis");
  detail::with_options(*storage, chunk.empty() ? nullptr : chunk.data(), run);
}

// Derive from this to give File::open_source() its bytes. h5slab_source has the rules. To fail,
// throw: the library's call then throws an Error with that message.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual std::uint64_t size() = 0;

  // Returns how many bytes it read, which is 0 only at or past the end.
  virtual std::size_t read(std::uint64_t offset, std::span<std::byte> out) = 0;

  virtual void write(std::uint64_t /*offset*/, std::span<const std::byte> /*bytes*/) { refuse(); }
  virtual void resize(std::uint64_t /*nbytes*/) { refuse(); }
  virtual void flush() {}

  [[nodiscard]] virtual const char* name() const { return nullptr; }
  [[nodiscard]] virtual bool is_thread_safe() const { return false; }
  [[nodiscard]] virtual bool is_slow() const { return false; }

 private:
  static void refuse() { throw std::logic_error("this source can only be read"); }
};

namespace detail {

// It is an h5slab_release_fn, for a context that is a new std::shared_ptr<T>.
template <class T>
void release_shared(void* context) {
  delete static_cast<std::shared_ptr<T>*>(context);
}

// Passes the context's Source to `action`, and returns what a callback of h5slab_source must.
template <class Action>
const char* with_source(void* context, const Action& action) noexcept {
  thread_local std::optional<std::runtime_error> failure;
  try {
    try {
      action(**static_cast<std::shared_ptr<Source>*>(context));
      return nullptr;
    } catch (const std::exception& error) {
      return failure.emplace(error.what()).what();
    }
  } catch (...) {
    return "an exception without a message";
  }
}

// The result owns a share of `source`, until its `release` is called.
inline h5slab_source callbacks_of(std::shared_ptr<Source> source) {
  auto callbacks = defaults<h5slab_source>();
  callbacks.name = source->name();
  callbacks.is_thread_safe = source->is_thread_safe() ? 1 : 0;
  callbacks.is_slow = source->is_slow() ? 1 : 0;
  callbacks.get_size = [](std::uint64_t* nbytes, void* context) {
    return with_source(context, [&](Source& it) { *nbytes = it.size(); });
  };
  callbacks.read = [](std::uint64_t offset, void* buffer, std::size_t nbytes,
                      std::size_t* read_nbytes, void* context) {
    const std::span out(static_cast<std::byte*>(buffer), nbytes);
    return with_source(context, [&](Source& it) { *read_nbytes = it.read(offset, out); });
  };
  callbacks.write = [](std::uint64_t offset, const void* bytes, std::size_t nbytes, void* context) {
    const std::span given(static_cast<const std::byte*>(bytes), nbytes);
    return with_source(context, [&](Source& it) { it.write(offset, given); });
  };
  callbacks.resize = [](std::uint64_t nbytes, void* context) {
    return with_source(context, [&](Source& it) { it.resize(nbytes); });
  };
  callbacks.flush = [](void* context) {
    return with_source(context, [](Source& it) { it.flush(); });
  };
  callbacks.release = release_shared<Source>;
  callbacks.context = new std::shared_ptr<Source>(std::move(source));
  return callbacks;
}

}  // namespace detail

// The destructor commits too, but only close() can tell of a failure. If an exception is leaving
// the scope, it rolls back first.
class File : public Handle<h5slab_file, h5slab_file_close> {
 public:
  using Handle::Handle;
  explicit File(const std::string& path, const h5slab_file_options* options = nullptr)
      : File(detail::opened<h5slab_file>(h5slab_file_open, path.c_str(), options), options) {}
  File(const std::string& path, h5slab_mode mode,
       h5slab_file_options options = defaults<h5slab_file_options>())
      : File(path, with_mode(options, mode)) {}
  File(File&&) = default;
  File& operator=(File&& other) noexcept {
    const File old(std::move(*this));
    is_writable_ = other.is_writable_;
    exceptions_ = other.exceptions_;
    Handle::operator=(std::move(other));
    return *this;
  }

  // It cannot throw, so a commit that fails here is reported on stderr. close() does throw.
  ~File() {
    if (is_writable_ && std::uncaught_exceptions() > exceptions_) {
      h5slab_file_abandon(release());
    } else if (h5slab_file_close(release()) != H5SLAB_OK) {
      std::fprintf(stderr, "h5slab: changes were not committed: %s\n", h5slab_last_error());
    }
  }

  // The file borrows `image`. It keeps `owner` for as long as it does.
  static File open_memory(std::span<const std::byte> image,
                          const h5slab_file_options* options = nullptr,
                          std::shared_ptr<const void> owner = nullptr) {
    void* const context = new std::shared_ptr<const void>(std::move(owner));
    return {detail::opened<h5slab_file>(h5slab_file_open_memory, image.data(), image.size(),
                                        detail::release_shared<const void>, context, options),
            options};
  }
  static File open_source(std::shared_ptr<Source> source,
                          const h5slab_file_options* options = nullptr) {
    if (source == nullptr) throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "the source is null");
    const h5slab_source callbacks = detail::callbacks_of(std::move(source));
    return {detail::opened<h5slab_file>(h5slab_file_open_source, &callbacks, options), options};
  }

  // Returns the file's bytes, with all changes so far.
  [[nodiscard]] std::vector<std::byte> image() const {
    std::vector<std::byte> bytes(1);
    std::uint64_t nbytes = 0;
    h5slab_status status = H5SLAB_OK;
    // Another thread may write between two calls.
    while ((status = h5slab_file_read_image(get(), bytes.data(), bytes.size(), &nbytes)) ==
           H5SLAB_ERROR_SHORT_BUFFER) {
      bytes.resize(nbytes);
    }
    check(status);
    bytes.resize(nbytes);
    return bytes;
  }

  [[nodiscard]] h5slab_file_info info() const {
    return detail::filled<h5slab_file_info>(h5slab_file_get_info, get());
  }
  void refresh() const { check(h5slab_file_refresh(get())); }

  // Returns whether a later commit has come, which the file then shows.
  [[nodiscard]] bool wait_for_commit(
      double seconds = std::numeric_limits<double>::infinity()) const {
    int has_moved = 0;
    check(h5slab_file_wait_for_commit(get(), seconds, &has_moved));
    return has_moved != 0;
  }

  [[nodiscard]] std::vector<char> user_block() const {
    std::vector<char> block(info().user_block_nbytes);
    check(h5slab_file_read_user_block(get(), block.data(), block.size()));
    return block;
  }
  [[nodiscard]] Object object(const std::string& path = "/") const {
    return Object(detail::opened<h5slab_object>(h5slab_object_open, get(), path.c_str()));
  }
  [[nodiscard]] Dataset dataset(const std::string& path) const {
    return Dataset(detail::opened<h5slab_dataset>(h5slab_dataset_open, get(), path.c_str()));
  }

  // `visit` takes a const h5slab_structure_info&, and may throw.
  template <class Visit>
  void visit_structures(const Visit& visit) const {
    detail::visit_all(h5slab_file_visit_structures, get(), visit);
  }

  // Looks for damage. Finding some throws nothing.
  [[nodiscard]] h5slab_check_report check_all(const CheckOptions& how = {}) const {
    using Call = detail::CallWith<CheckOptions>;
    Call call{{}, how};
    const auto on_finding = [](const h5slab_finding* finding, void* context) {
      Call& it = *static_cast<Call*>(context);
      return it.how.on_finding ? it.run([&] { it.how.on_finding(*finding); }) : 0;
    };
    const h5slab_check_options options{sizeof options, how.threads,       how.skips_data ? 1 : 0,
                                       on_finding,     Call::on_progress, &call};
    auto report = defaults<h5slab_check_report>();
    call.finish(h5slab_file_check(get(), &options, &report));
    return report;
  }

  void commit() const { check(h5slab_file_commit(get())); }
  void rollback() const { check(h5slab_file_rollback(get())); }
  void begin_transaction() const { check(h5slab_file_begin_transaction(get())); }
  void end_transaction(bool commits) const {
    check(h5slab_file_end_transaction(get(), commits ? 1 : 0));
  }
  void close() { check(h5slab_file_close(release())); }

  // Returns whether there was anything to do.
  static bool recover(const std::string& path) {
    int changed = 0;
    check(h5slab_file_recover(path.c_str(), &changed));
    return changed != 0;
  }

 private:
  File(h5slab_file* raw, const h5slab_file_options* options)
      : Handle(raw), is_writable_(options != nullptr && options->mode != H5SLAB_MODE_READ) {}

  static const h5slab_file_options* with_mode(h5slab_file_options& options, h5slab_mode mode) {
    options.mode = mode;
    return &options;
  }

  bool is_writable_ = false;
  int exceptions_ = std::uncaught_exceptions();
};

inline File Object::file() const {
  return File(detail::opened<h5slab_file>(h5slab_object_file, get()));
}

inline bool is_url(const std::string& path) noexcept {
  return h5slab_is_url(path.c_str()) != 0;
}

// Returns a URL as messages show it, and any other path as it is.
inline std::string without_secrets(const std::string& path) {
  const char* shown = nullptr;
  check(h5slab_path_without_secrets(path.c_str(), &shown));
  return shown;
}

inline void set_interrupt_check(int (*is_interrupted)()) noexcept {
  h5slab_set_interrupt_check(is_interrupted);
}

// Returns the major, minor and release numbers.
inline std::array<int, 3> libhdf5_version() {
  int major = 0;
  int minor = 0;
  int release = 0;
  check(h5slab_get_libhdf5_version(&major, &minor, &release));
  return {major, minor, release};
}

inline bool is_filter_native(int id) {
  return h5slab_filter_is_native(id) != 0;
}

// Adds a folder that holds the plugins of the Python package hdf5plugin.
inline void add_plugin_folder(const std::string& folder) {
  check(h5slab_plugin_folder_add(folder.c_str()));
}

// 0 if no GPU can be used; h5slab_last_error() then says why.
inline int device_count() noexcept {
  int count = 0;
  h5slab_device_count(&count);
  return count;
}

inline h5slab_device_usage device_usage() {
  return detail::filled<h5slab_device_usage>(h5slab_device_get_usage);
}

inline void reset_device_peaks() {
  check(h5slab_device_reset_peaks());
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
