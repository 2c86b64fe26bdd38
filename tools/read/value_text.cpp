#include "tools/read/value_text.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

template <class AppendItem>
void append_sequence(std::string_view brackets, std::uint64_t count, std::string& out,
                     const AppendItem& append_item) {
  out += brackets[0];
  for (std::uint64_t i = 0; i < count; ++i) {
    if (i > 0) out += ", ";
    append_item(i);
  }
  out += brackets[1];
}

}  // namespace

void append_shortest(const Column& column, Column::Place at, std::size_t part, std::string& out) {
  column.with_number_type([&]<class T>(T) {
    std::array<char, 64> digits;
    out.append(digits.data(),
               std::to_chars(digits.begin(), digits.end(), column.load<T>(at, part)).ptr);
  });
}

void append_value(const Column& column, Column::Place at, std::string& out) {
  if (column.is_null(at)) {
    out += "null";
    return;
  }
  const std::vector<Column>& children = column.children();
  switch (column.info().type_class) {
    case H5SLAB_CLASS_ENUM:
      if (const char* name = column.enum_name(at)) {
        out += printable(name);
        return;
      }
      [[fallthrough]];
    case H5SLAB_CLASS_INTEGER:
    case H5SLAB_CLASS_BITFIELD:
    case H5SLAB_CLASS_FLOAT: return append_shortest(column, at, 0, out);
    case H5SLAB_CLASS_COMPLEX: {
      append_shortest(column, at, 0, out);
      const std::size_t sign_at = out.size();
      append_shortest(column, at, 1, out);
      if (out[sign_at] != '-') out.insert(sign_at, "+");
      out += 'j';
      return;
    }
    case H5SLAB_CLASS_COMPOUND:
      return append_sequence("()", children.size(), out, [&](std::uint64_t i) {
        append_value(children[i], column.field(at, i), out);
      });
    case H5SLAB_CLASS_ARRAY:
    case H5SLAB_CLASS_VARIABLE_LIST: {
      const Column::Items items = column.items(at);
      return append_sequence("[]", items.count, out,
                             [&](std::uint64_t i) { append_value(children[0], items[i], out); });
    }
    case H5SLAB_CLASS_STRING:
    case H5SLAB_CLASS_VARIABLE_STRING: out += quote(column.string(at).value_or("")); return;
    default:
      out += "0x";
      for (const unsigned char byte : column.bytes(at)) out += fmt::format("{:02x}", byte);
  }
}

}  // namespace h5slab::tools
