#include "tools/ls/type_listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"
#include "tools/render/ddl.hpp"
#include "tools/render/escapes.hpp"

namespace h5slab::tools {
namespace {

const char* order_words(const h5slab_type_info& info) {
  constexpr std::array kOrders{" little-endian", " big-endian", " mixed-endian"};
  return info.nbytes > 1 ? kOrders.at(info.byte_order) : "";
}

bool is_plain_little_endian(const h5slab_type_info& info) {
  return info.byte_order == H5SLAB_LITTLE_ENDIAN && std::cmp_equal(info.precision, 8 * info.nbytes);
}

std::string precision_lines(const h5slab_type_info& info, const std::string& line) {
  const int above = static_cast<int>(8 * info.nbytes) - info.precision - info.bit_offset;
  if (above == 0 && info.bit_offset == 0) return "";
  std::string padding =
      info.bit_offset > 0 ? counted(info.bit_offset, "zero bit") + " at bit 0" : "";
  if (above > 0) {
    padding += fmt::format("{}{} at bit {}", padding.empty() ? "" : ", ",
                           counted(above, "zero bit"), info.bit_offset + info.precision);
  }
  return fmt::format("{0}({1} of precision beginning at bit {2}){0}({3})", line,
                     counted(info.precision, "bit"), info.bit_offset, padding);
}

std::string integer_listing(const h5slab_type_info& info, const std::string& line) {
  constexpr std::array kNames{"signed char", "unsigned char", "short", "unsigned short",
                              "int",         "unsigned int",  "long",  "unsigned long"};
  if (info.native != H5SLAB_NOT_NATIVE && is_plain_little_endian(info)) {
    return std::string("native ") + kNames.at(info.native - H5SLAB_INT8);
  }
  return fmt::format("{}-bit{}{} integer{}", 8 * info.nbytes, order_words(info),
                     info.is_signed != 0 ? "" : " unsigned", precision_lines(info, line));
}

std::string float_listing(const h5slab_type_info& info, const std::string& line) {
  if (info.native == H5SLAB_FLOAT32) return "native float";
  if (info.native == H5SLAB_FLOAT64) return "native double";
  const std::string size = fmt::format("{}-bit{}", info.precision, order_words(info));
  const std::string_view name = standard_float_name(info);
  if (name.starts_with("IEEE")) return fmt::format("IEEE {} float", size);
  if (name == "FLOAT_BFLOAT16") return fmt::format("bfloat16 {} float", size);
  if (name.starts_with("FLOAT_F")) {
    return fmt::format("FP{} {} {} float", info.precision, name.substr(8), size);
  }
  return fmt::format(
      "{1}-bit{2} floating-point{3}{0}(significant for {4} at bit {5}, {6}){0}(exponent for {7} at "
      "bit {8}, bias is {9:#x}){0}(sign bit at {10})",
      line, 8 * info.nbytes, order_words(info), precision_lines(info, line),
      counted(info.mantissa_bits, "bit"), info.mantissa_offset,
      info.has_implied_one != 0 ? "msb implied" : "no normalization",
      counted(info.exponent_bits, "bit"), info.exponent_offset, info.exponent_bias, info.sign_bit);
}

std::string string_listing(const h5slab_type_info& info) {
  constexpr std::array kPaddings{"null-terminated", "null-padded", "space-padded"};
  return fmt::format("{} {} {} string",
                     info.type_class == H5SLAB_CLASS_STRING ? fmt::format("{}-byte", info.nbytes)
                                                            : "variable-length",
                     kPaddings.at(info.padding), info.is_utf8 != 0 ? "UTF-8" : "ASCII");
}

// The offsets are those in libhdf5's memory, where earlier fields may have another size.
std::string field_lines(const Type& type, std::size_t indent, bool keeps_utf8) {
  std::vector<std::size_t> by_offset(type.info().member_count);
  std::iota(by_offset.begin(), by_offset.end(), 0);
  std::ranges::sort(by_offset, {}, [&](std::size_t i) { return type.member(i).offset; });
  std::vector<std::string> lines(by_offset.size());
  std::size_t shift = 0;
  for (const std::size_t i : by_offset) {
    const Type field = type.field_type(i);
    lines[i] = fmt::format("\n{:{}}{:<18} +{:<4} {}", "", indent,
                           "\"" + listed_name(type.member(i).name, keeps_utf8, true) + "\"",
                           type.member(i).offset + shift, type_listing(field, indent, keeps_utf8));
    shift += libhdf5_nbytes(field) - field.nbytes();
  }
  return std::accumulate(lines.begin(), lines.end(), std::string());
}

}  // namespace

std::string type_listing(const Type& type, std::size_t indent, bool keeps_utf8) {
  constexpr std::array kReferences{"object", "dataset region", "standard"};
  const h5slab_type_info info = type.info();
  const std::string line = "\n" + std::string(indent, ' ');
  const auto base = [&](std::size_t deeper) {
    return type_listing(type.base(), indent + deeper, keeps_utf8);
  };
  switch (info.type_class) {
    case H5SLAB_CLASS_INTEGER: return integer_listing(info, line);
    case H5SLAB_CLASS_FLOAT: return float_listing(info, line);
    case H5SLAB_CLASS_COMPLEX:
      return info.native != H5SLAB_NOT_NATIVE
                 ? base(0) + " _Complex"
                 : fmt::format("complex number of{}    {}", line, base(4));
    case H5SLAB_CLASS_BITFIELD:
      if (is_plain_little_endian(info)) return fmt::format("native {}-bit field", info.precision);
      return fmt::format("{}-bit{} bitfield{}", 8 * info.nbytes, order_words(info),
                         precision_lines(info, line));
    case H5SLAB_CLASS_STRING:
    case H5SLAB_CLASS_VARIABLE_STRING: return string_listing(info);
    case H5SLAB_CLASS_OPAQUE:
      return fmt::format("{}-byte opaque type{}(tag = \"{}\")", info.nbytes, line,
                         listed_name(info.tag, keeps_utf8, true));
    case H5SLAB_CLASS_REFERENCE:
      return std::string(kReferences.at(info.reference_kind)) + " reference";
    case H5SLAB_CLASS_ARRAY:
      return fmt::format("[{}] {}", joined(std::span(info.array_shape, info.array_rank), ","),
                         base(4));
    case H5SLAB_CLASS_VARIABLE_LIST:
      return fmt::format("variable length of{}    {}", line, base(4));
    case H5SLAB_CLASS_COMPOUND:
      return fmt::format("struct {{{}{}}} {}", field_lines(type, indent + 4, keeps_utf8), line,
                         counted(libhdf5_nbytes(type), "byte"));
    case H5SLAB_CLASS_ENUM: {
      std::string names;
      for (std::size_t i = 0; i < info.member_count; ++i) {
        names +=
            fmt::format("{}    {:<16} = {}", line, listed_name(type.member(i).name, keeps_utf8),
                        enum_value_text(type, i));
      }
      return fmt::format("enum {} {{{}{}}}", base(4), names, line);
    }
    default: return fmt::format("{}-byte class-2 unknown", info.nbytes);
  }
}

}  // namespace h5slab::tools
