// Converts many strings at once, between Python's or NumPy's and the library's values.

#include <algorithm>

#include "conversions.hpp"

namespace bindings {
namespace {

using h5slab::Values;

// Borrows the elements of a C-contiguous array of NumPy's StringDType, under its lock.
//
// NumPy hands out its C API as a table whose places never change. Taking the functions from there
// keeps the build free of NumPy's headers.
class NumpyStrings {
 public:
  explicit NumpyStrings(nb::handle array)
      : count_(nb::cast<std::size_t>(array.attr("size"))),
        elements_(static_cast<Packed*>(
            to_pointer(nb::cast<std::uintptr_t>(array.attr("ctypes").attr("data"))))) {
    const nb::object dtype = array.attr("dtype");
    if (!nb::str("T").equal(dtype.attr("kind")) || nb::hasattr(dtype, "na_object") ||
        !nb::cast<bool>(array.attr("flags").attr("c_contiguous"))) {
      throw nb::type_error("expected a C-contiguous array of StringDType, with no missing values");
    }
    table_ = static_cast<void**>(
        nb::capsule(nb::module_::import_("numpy._core._multiarray_umath").attr("_ARRAY_API"))
            .data());
    allocator_ = function<void*(PyObject*)>(kAcquireAllocator)(dtype.ptr());
  }
  NumpyStrings(const NumpyStrings&) = delete;
  NumpyStrings& operator=(const NumpyStrings&) = delete;
  ~NumpyStrings() { function<void(void*)>(kReleaseAllocator)(allocator_); }

  [[nodiscard]] std::size_t size() const { return count_; }

  [[nodiscard]] std::string_view get(std::size_t i) const {
    Unpacked text{};
    const auto load = function<int(void*, const Packed*, Unpacked*)>(kLoad);
    if (load(allocator_, &elements_[i], &text) < 0) throw nb::value_error("a string is damaged");
    return {text.data, text.nbytes};
  }

  void set(std::size_t i, std::string_view text) const {
    const auto pack = function<int(void*, Packed*, const char*, std::size_t)>(kPack);
    if (pack(allocator_, &elements_[i], text.data(), text.size()) < 0) throw std::bad_alloc();
  }

 private:
  static constexpr std::size_t kLoad = 313;
  static constexpr std::size_t kPack = 314;
  static constexpr std::size_t kAcquireAllocator = 316;
  static constexpr std::size_t kReleaseAllocator = 318;

  using Packed = std::array<std::size_t, 2>;
  struct Unpacked {
    std::size_t nbytes;
    const char* data;
  };

  template <class Signature>
  [[nodiscard]] Signature* function(std::size_t place) const {
    return reinterpret_cast<Signature*>(table_[place]);
  }

  std::size_t count_;
  Packed* elements_;
  void** table_ = nullptr;
  void* allocator_ = nullptr;
};

class JoinedStrings {
 public:
  void add(std::string_view string) {
    text_ += string;
    offsets_.push_back(std::ssize(text_));
  }

  [[nodiscard]] Values to_values(const h5slab::Type& type) const {
    if (text_.find('\0') != std::string::npos) {
      throw nb::value_error("a string of variable length cannot hold a NUL");
    }
    auto parts = h5slab::defaults<h5slab_values_info>();
    parts.type = type.get();
    parts.count = offsets_.size() - 1;
    parts.data = text_.data();
    parts.data_nbytes = text_.size();
    parts.offsets = offsets_.data();
    return Values::create(parts);
  }

 private:
  std::string text_;
  std::vector<std::int64_t> offsets_{0};
};

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

Values encode_all(const h5slab::Type& type, const nb::list& strings) {
  const char* const encoding = type.info().is_utf8 != 0 ? "utf-8" : "ascii";
  JoinedStrings joined;
  for (const nb::handle string : strings) {
    const nb::object encoded =
        nb::isinstance<nb::str>(string)
            ? checked(PyUnicode_AsEncodedString(string.ptr(), encoding, "surrogateescape"))
            : nb::borrow(string);
    if (!nb::isinstance<nb::bytes>(encoded)) {
      throw nb::type_error(
          nb::str("expected a string, found {}").format(string.type().attr("__name__")).c_str());
    }
    const auto bytes = nb::borrow<nb::bytes>(encoded);
    joined.add({bytes.c_str(), bytes.size()});
  }
  return joined.to_values(type);
}

nb::list decode_all(const nb::list& strings, const char* encoding, const char* errors) {
  nb::list texts;
  for (const nb::handle string : strings) {
    texts.append(checked(PyUnicode_FromEncodedObject(string.ptr(), encoding, errors)));
  }
  return texts;
}

Values from_numpy_strings(const h5slab::Type& type, nb::handle array) {
  JoinedStrings joined;
  const NumpyStrings strings(array);
  for (std::size_t i = 0; i < strings.size(); ++i) joined.add(strings.get(i));
  return joined.to_values(type);
}

// NumPy takes whatever it is given for UTF-8, so this raises what decoding would.
void require_utf8(const Values& values) {
  const auto decode = [](std::string_view text) {
    checked(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "strict"));
  };
  for (std::uint64_t i = 0; i < values.size(); ++i) {
    const std::string_view text = values.string(i);
    if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0x80; })) decode(text);
  }
}

void into_numpy_strings(const Values& values, nb::handle array) {
  const h5slab_values_info& info = values.info();
  if (info.location != H5SLAB_HOST || info.offsets == nullptr || info.child_count > 0) {
    throw nb::type_error("expected strings in host memory");
  }
  require_utf8(values);
  const NumpyStrings strings(array);
  if (strings.size() != values.size()) throw nb::value_error("the array has another size");
  for (std::size_t i = 0; i < strings.size(); ++i) strings.set(i, values.string(i));
}

}  // namespace

void bind_strings(nb::module_& module) {
  module.def("encode_all", encode_all);
  module.def("decode_all", decode_all);
  module.def("from_numpy_strings", from_numpy_strings);
  module.def("into_numpy_strings", into_numpy_strings);
}

}  // namespace bindings
