#include "tools/render/element_text.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

namespace h5slab::tools {
namespace {

void append_hexadecimal(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  if (bytes.size() == 1) out += "0x";
  for (const unsigned char byte : bytes) out += {kDigits[byte >> 4], kDigits[byte & 15], ':'};
  out.pop_back();
}

}  // namespace

void ElementStyle::make_exact() {
  float32 = float64 = long_double = FloatFormat::shortest();
  escaping.keeps_utf8 = true;
}

const char* keyword_of(h5slab_object_kind kind) {
  if (kind == H5SLAB_OBJECT_GROUP) return "GROUP";
  return kind == H5SLAB_OBJECT_DATASET ? "DATASET" : "DATATYPE";
}

void ElementText::append(const Column& column, Column::Place at, std::size_t level,
                         std::string& out) {
  const h5slab_type_info& info = column.info();
  switch (info.type_class) {
    case H5SLAB_CLASS_INTEGER:
    case H5SLAB_CLASS_FLOAT: return append_number(column, at, 0, out);
    case H5SLAB_CLASS_COMPLEX: {
      append_number(column, at, 0, out);
      const std::size_t sign_at = out.size();
      append_number(column, at, 1, out);
      const std::size_t first = out.find_first_not_of(' ', sign_at);
      if (out[first] != '-' && out[first] != '+') out.insert(first, "+");
      out += 'i';
      return;
    }
    case H5SLAB_CLASS_STRING:
      return append_quoted(
          info.padding == H5SLAB_NULL_TERMINATED ? *column.string(at) : column.bytes(at), out);
    case H5SLAB_CLASS_VARIABLE_STRING:
      if (const auto text = column.string(at)) return append_quoted(*text, out);
      out += "NULL";
      return;
    case H5SLAB_CLASS_ENUM:
      if (const char* name = column.enum_name(at)) {
        return append_enum_name(name, style_.escaping.keeps_utf8, out);
      }
      return append_hexadecimal(column.bytes(at), out);
    case H5SLAB_CLASS_COMPOUND: return append_compound(column, at, level, out);
    case H5SLAB_CLASS_ARRAY: return append_array(column, at, level, out);
    case H5SLAB_CLASS_VARIABLE_LIST: return append_list(column, at, level, out);
    case H5SLAB_CLASS_REFERENCE: return append_reference(column, at, out);
    default: return append_hexadecimal(column.bytes(at), out);
  }
}

void ElementText::append_number(const Column& column, Column::Place at, std::size_t part,
                                std::string& out) const {
  column.with_number_type([&]<class T>(T) {
    const T value = column.load<T>(at, part);
    if constexpr (std::is_integral_v<T>) {
      std::array<char, 24> digits;
      out.append(digits.data(),
                 std::to_chars(digits.begin(), digits.end(), value).ptr - digits.data());
    } else if constexpr (std::is_same_v<T, float>) {
      style_.float32.append(value, out);
    } else {
      (std::is_same_v<T, double> ? style_.float64 : style_.long_double).append(value, out);
    }
  });
}

// h5ls abbreviates a long run of one character: "ab" 'c' repeats 19 times "de".
void ElementText::append_quoted(std::string_view text, std::string& out) const {
  constexpr std::size_t kLongestRun = 8;
  if (style_.dialect == Dialect::ls_simple) {
    append_percent_encoded(text, style_.escaping.keeps_utf8, out += '"');
    out += '"';
    return;
  }
  std::size_t written = 0;
  const auto append_up_to = [&](std::size_t end) {
    out += written > 0 ? " \"" : "\"";
    append_string(text.substr(written, end - written), style_.escaping, out);
    out += '"';
  };
  for (std::size_t at = 0; style_.dialect == Dialect::ls && at < text.size();) {
    const std::size_t end = std::min(text.find_first_not_of(text[at], at), text.size());
    if (end - at > kLongestRun) {
      if (at > written) append_up_to(at);
      out += at > 0 ? " '" : "'";
      append_string(text.substr(at, 1), style_.escaping, out);
      out += fmt::format("' repeats {} times", end - at - 1);
      written = end;
    }
    at = end;
  }
  if (written < text.size() || text.empty()) append_up_to(text.size());
}

void ElementText::append_compound(const Column& column, Column::Place at, std::size_t level,
                                  std::string& out) {
  const bool has_braces = style_.dialect != Dialect::ls_simple || style_.has_labels;
  if (has_braces) out += '{';
  for (std::size_t i = 0; i < column.children().size(); ++i) {
    if (style_.dialect == Dialect::dump) {
      out.append(i > 0 ? ",\n" : "\n").append(3 * (level + 1), ' ');
    } else if (i > 0) {
      out += style_.dialect == Dialect::ls ? ", \1" : " ";
    }
    if (style_.has_labels) out += plain_name(column.type().member(i).name) + "=";
    append(column.children()[i], column.field(at, i), level + 1, out);
  }
  if (style_.dialect == Dialect::dump) out.append("\n").append(3 * level, ' ');
  if (has_braces) out += '}';
}

void ElementText::append_array(const Column& column, Column::Place at, std::size_t level,
                               std::string& out) {
  constexpr std::array kOpenings{"[ ", "[", ""};
  constexpr std::array kSeparators{", ", ",\1", "  "};
  constexpr std::array kClosings{" ]", "]", ""};
  const auto dialect = static_cast<std::size_t>(style_.dialect);
  const std::uint64_t row = column.info().array_shape[column.info().array_rank - 1];
  const Column::Items items = column.items(at);
  out += kOpenings[dialect];
  for (std::uint64_t i = 0; i < items.count; ++i) {
    if (i > 0 && style_.dialect == Dialect::dump && (i % row == 0 || ended_an_array_)) {
      out.append(",\n").append(3 * (level + 1) + (i % row == 0 ? 0 : 1), ' ');
    } else if (i > 0) {
      out += kSeparators[dialect];
    }
    ended_an_array_ = false;
    append(column.children()[0], items[i], level + 1, out);
  }
  out += kClosings[dialect];
  ended_an_array_ = true;
}

void ElementText::append_list(const Column& column, Column::Place at, std::size_t level,
                              std::string& out) {
  const Column::Items items = column.items(at);
  out += '(';
  for (std::uint64_t i = 0; i < items.count; ++i) {
    if (i > 0) out += style_.dialect == Dialect::dump ? ", " : ",\1";
    append(column.children()[0], items[i], level + 1, out);
  }
  out += ')';
}

void ElementText::append_reference(const Column& column, Column::Place at, std::string& out) {
  bool is_dangling = false;
  const auto target = try_to_follow(origin_, column.type(), column.bytes(at), &is_dangling);
  if (!target) {
    out += is_dangling ? "<unknown>" : "NULL";
    return;
  }
  const h5slab_object_info info = target->object.info();
  const std::string path = plain_name(catalog_.path_of(target->object));
  switch (column.info().reference_kind) {
    case H5SLAB_REFERENCE_OBJECT:
      // The tools print a pointer into their own memory here. The address is as wide, so that lines
      // break in the same places.
      out += fmt::format("{}{}{:014} \"{}\"", keyword_of(info.kind),
                         style_.dialect == Dialect::dump ? " " : "-1:", info.address, path);
      break;
    case H5SLAB_REFERENCE_REGION: out += fmt::format("DATASET \"{}\"", path); break;
    default:
      out += fmt::format("{} \"{}{}\"", target->attribute ? "ATTRIBUTE" : keyword_of(info.kind),
                         plain_name(info.file_path), path);
  }
}

}  // namespace h5slab::tools
