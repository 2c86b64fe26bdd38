// One view of elements, whether they lie packed in a buffer or come as h5slab_values.
#pragma once

#include <cstring>
#include <h5slab.hpp>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "tools/common/output_type.hpp"

namespace h5slab::tools {

// The elements of one type, with a child for each field or for the items. An element is named by
// its Place, which only its parent can give.
class Column {
 public:
  using Place = std::uint64_t;

  struct Items {
    Place first;
    std::uint64_t step;
    std::uint64_t count;

    Place operator[](std::uint64_t i) const { return first + i * step; }
  };

  // It borrows the elements.
  Column(const Type& type, const void* elements);
  explicit Column(Values values);

  // `type` is the one that the batch was read as.
  static Column of_batch(const Type& type, const h5slab_batch& batch);

  [[nodiscard]] const Type& type() const { return type_; }
  [[nodiscard]] const h5slab_type_info& info() const { return info_; }
  [[nodiscard]] const std::vector<Column>& children() const { return children_; }

  // For the outermost column.
  [[nodiscard]] Place element(std::uint64_t i) const { return values_ ? i : i * info_.nbytes; }

  // A null string, or a value that a merged table lacks.
  [[nodiscard]] bool is_null(Place at) const { return values_ && values_->is_null(at); }

  // Each is a place in the child.
  [[nodiscard]] Place field(Place at, std::size_t i) const {
    return values_ ? at : at + offsets_[i];
  }
  [[nodiscard]] Items items(Place at) const;

  // For types that have no children.
  [[nodiscard]] std::string_view bytes(Place at, std::uint64_t count = 1) const {
    return {data_ + (values_ ? at * info_.nbytes : at), count * info_.nbytes};
  }
  template <class T>
  [[nodiscard]] T load(Place at, std::size_t i = 0) const {
    T value;
    std::memcpy(&value, bytes(at).data() + i * sizeof value, sizeof value);
    return value;
  }

  // Calls `use` with a zero of the C++ type of an integer, an enum, a bitfield, a float, or a part
  // of a complex number. The type must have come from output_type().
  template <class Use>
  void with_number_type(const Use& use) const {
    switch (number_) {
      case H5SLAB_INT8: return use(std::int8_t{});
      case H5SLAB_UINT8: return use(std::uint8_t{});
      case H5SLAB_INT16: return use(std::int16_t{});
      case H5SLAB_UINT16: return use(std::uint16_t{});
      case H5SLAB_INT32: return use(std::int32_t{});
      case H5SLAB_UINT32: return use(std::uint32_t{});
      case H5SLAB_INT64: return use(std::int64_t{});
      case H5SLAB_UINT64: return use(std::uint64_t{});
      case H5SLAB_FLOAT32: return use(0.0F);
      case H5SLAB_FLOAT64: return use(0.0);
      case H5SLAB_LONG_DOUBLE: return use(0.0L);
      default:
        throw Error(H5SLAB_ERROR_UNSUPPORTED,
                    std::string("there is no native form of ") + info_.description);
    }
  }

  // For strings of either kind, without the terminator or the padding NULs. None for a null one.
  [[nodiscard]] std::optional<std::string_view> string(Place at) const;

  // Null if the value has no name.
  [[nodiscard]] const char* enum_name(Place at) const;

 private:
  void describe();

  std::optional<Values> values_;
  Type type_;
  h5slab_type_info info_ = type_.info();
  const char* data_;
  h5slab_native number_ = H5SLAB_NOT_NATIVE;
  std::vector<Column> children_;
  std::vector<std::size_t> offsets_;  // Of the fields.
  std::map<std::string_view, const char*> names_;
};

// All of an attribute, in its output_type().
Column read_column(const Attribute& attribute, OutputFormat format);

}  // namespace h5slab::tools
