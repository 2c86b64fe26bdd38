#include "tools/render/ddl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "tools/common/text.hpp"
#include "tools/render/element_text.hpp"

namespace h5slab::tools {
namespace {

bool is_whole_number(const h5slab_type_info& info) {
  return std::has_single_bit(info.nbytes) && info.nbytes <= 8 && info.bit_offset == 0 &&
         std::cmp_equal(info.precision, 8 * info.nbytes);
}

const char* order_suffix(const h5slab_type_info& info) {
  return info.byte_order == H5SLAB_BIG_ENDIAN ? "BE" : "LE";
}

std::string odd_number_ddl(const h5slab_type_info& info, const char* kind) {
  constexpr std::array kOrders{" little-endian", " big-endian", " mixed-endian"};
  return fmt::format("{}-bit{} {} {}-bit precision", 8 * info.nbytes,
                     info.nbytes > 1 ? kOrders.at(info.byte_order) : "", kind, info.precision);
}

std::string float_ddl(const h5slab_type_info& info) {
  const std::string_view name = standard_float_name(info);
  if (name.empty()) return odd_number_ddl(info, "floating-point");
  const bool has_order = info.nbytes > 1 && info.byte_order != H5SLAB_VAX_ORDER;
  return fmt::format("H5T_{}{}", name, has_order ? order_suffix(info) : "");
}

std::string string_ddl(const h5slab_type_info& info, const std::string& line) {
  constexpr std::array kPaddings{"NULLTERM", "NULLPAD", "SPACEPAD"};
  const bool is_variable = info.type_class == H5SLAB_CLASS_VARIABLE_STRING;
  return fmt::format("{0}STRSIZE {1};{0}STRPAD H5T_STR_{2};{0}CSET H5T_CSET_{3};{0}CTYPE H5T_C_S1;",
                     line, is_variable ? "H5T_VARIABLE" : std::to_string(info.nbytes),
                     kPaddings.at(info.padding), info.is_utf8 != 0 ? "UTF8" : "ASCII");
}

std::string enum_ddl(const Type& type, const std::string& line) {
  std::string text = line + type_ddl(type.base(), 0) + ";";
  const std::size_t count = type.info().member_count;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string name = plain_name(type.member(i).name);
    text += fmt::format("{}\"{}\"{:{}} {};", line, name, "",
                        16 - std::min<std::size_t>(16, name.size()), enum_value_text(type, i));
  }
  return count > 0 ? text : text + line + "<empty>";
}

std::string extents_ddl(std::span<const std::uint64_t> extents) {
  std::string text;
  for (const std::uint64_t extent : extents) {
    text += text.empty() ? "( " : ", ";
    text += extent == H5SLAB_UNLIMITED ? "H5S_UNLIMITED" : std::to_string(extent);
  }
  return text + " )";
}

// Returns the blocks of a regular selection, in the form of H5SLAB_SELECTION_BLOCKS.
Extents blocks_of(const h5slab_selection& regular) {
  const std::size_t rank = regular.rank;
  const auto part = [&](std::size_t axis, std::size_t i) { return regular.numbers[4 * axis + i]; };
  if (std::ranges::count(std::span(regular.numbers, regular.number_count), H5SLAB_UNLIMITED) > 0) {
    return {};
  }
  std::uint64_t count = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) count *= part(axis, 2);
  Extents corners;
  for (std::uint64_t i = 0; i < count; ++i) {
    corners.resize(corners.size() + 2 * rank);
    std::uint64_t* first = &corners[2 * rank * i];
    std::uint64_t rest = i;
    for (std::size_t axis = rank; axis-- > 0; rest /= part(axis, 2)) {
      first[axis] = part(axis, 0) + rest % part(axis, 2) * part(axis, 1);
      first[rank + axis] = first[axis] + part(axis, 3) - 1;
    }
  }
  return corners;
}

}  // namespace

std::string_view standard_float_name(const h5slab_type_info& info) {
  struct Known {
    const char* name;
    std::size_t nbytes;
    int exponent_bits;
    int mantissa_bits;
  };
  constexpr std::array<Known, 9> kKnown{{{"IEEE_F16", 2, 5, 10},
                                         {"IEEE_F32", 4, 8, 23},
                                         {"IEEE_F64", 8, 11, 52},
                                         {"FLOAT_BFLOAT16", 2, 8, 7},
                                         {"FLOAT_F8E4M3", 1, 4, 3},
                                         {"FLOAT_F8E5M2", 1, 5, 2},
                                         {"FLOAT_F6E2M3", 1, 2, 3},
                                         {"FLOAT_F6E3M2", 1, 3, 2},
                                         {"FLOAT_F4E2M1", 1, 2, 1}}};
  if (info.byte_order == H5SLAB_VAX_ORDER) return info.nbytes == 4 ? "VAX_F32" : "VAX_F64";
  const bool is_packed = info.bit_offset == 0 && info.mantissa_offset == 0 &&
                         info.exponent_offset == info.mantissa_bits &&
                         info.sign_bit == info.mantissa_bits + info.exponent_bits &&
                         info.precision == info.sign_bit + 1;
  for (const Known& known : kKnown) {
    if (is_packed && info.has_implied_one != 0 && known.nbytes == info.nbytes &&
        known.exponent_bits == info.exponent_bits && known.mantissa_bits == info.mantissa_bits &&
        info.exponent_bias == (1U << (known.exponent_bits - 1)) - 1) {
      return known.name;
    }
  }
  return "";
}

std::string enum_value_text(const Type& type, std::size_t i) {
  const h5slab_type_info base = type.base().info();
  const auto* bytes = static_cast<const unsigned char*>(type.member(i).value);
  const int precision = std::min(base.precision, 64);
  std::uint64_t value = 0;
  for (int bit = 0; bit < 64; ++bit) {
    if (bit >= precision && base.is_signed == 0) break;
    const std::size_t from = base.bit_offset + std::min(bit, precision - 1);
    const std::size_t byte =
        base.byte_order == H5SLAB_BIG_ENDIAN ? base.nbytes - 1 - from / 8 : from / 8;
    value |= static_cast<std::uint64_t>(bytes[byte] >> (from % 8) & 1U) << bit;
  }
  return base.is_signed != 0 ? std::to_string(static_cast<std::int64_t>(value))
                             : std::to_string(value);
}

std::string type_ddl(const Type& type, std::size_t level) {
  constexpr std::array kReferences{"_OBJECT", "_DSETREG", ""};
  const h5slab_type_info info = type.info();
  const std::string line = "\n" + indent(level + 1);
  const auto block = [&](const char* name, const std::string& inside) {
    return fmt::format("H5T_{} {{{}\n{}}}", name, inside, indent(level));
  };
  const auto standard = [&](char letter) {
    return fmt::format("H5T_STD_{}{}{}", letter, info.precision, order_suffix(info));
  };
  std::string text;
  switch (info.type_class) {
    case H5SLAB_CLASS_INTEGER:
      if (is_whole_number(info)) return standard(info.is_signed != 0 ? 'I' : 'U');
      return odd_number_ddl(info, info.is_signed != 0 ? "integer" : "unsigned integer");
    case H5SLAB_CLASS_BITFIELD: return is_whole_number(info) ? standard('B') : "undefined bitfield";
    case H5SLAB_CLASS_FLOAT: return float_ddl(info);
    case H5SLAB_CLASS_COMPLEX:
      text = type_ddl(type.base(), level);
      return text.starts_with("H5T_IEEE") ? "H5T_COMPLEX" + text.substr(3)
                                          : "H5T_COMPLEX { " + text + " }";
    case H5SLAB_CLASS_TIME: return "H5T_TIME: not yet implemented";
    case H5SLAB_CLASS_STRING:
    case H5SLAB_CLASS_VARIABLE_STRING: return block("STRING", string_ddl(info, line));
    case H5SLAB_CLASS_OPAQUE:
      return block("OPAQUE", fmt::format("{}OPAQUE_TAG \"{}\";", line, plain_name(info.tag)));
    case H5SLAB_CLASS_ENUM: return block("ENUM", enum_ddl(type, line));
    case H5SLAB_CLASS_REFERENCE:
      return fmt::format("H5T_REFERENCE {{ H5T_STD_REF{} }}", kReferences.at(info.reference_kind));
    case H5SLAB_CLASS_VARIABLE_LIST:
      return fmt::format("H5T_VLEN {{ {} }}", type_ddl(type.base(), level));
    case H5SLAB_CLASS_ARRAY:
      return fmt::format("H5T_ARRAY {{ [{}] {} }}",
                         joined(std::span(info.array_shape, info.array_rank), "]["),
                         type_ddl(type.base(), level));
    default:
      for (std::size_t i = 0; i < info.member_count; ++i) {
        text += fmt::format("{}{} \"{}\";", line, type_ddl(type.field_type(i), level + 1),
                            plain_name(type.member(i).name));
      }
      return block("COMPOUND", text);
  }
}

std::string space_ddl(const Space& space) {
  const h5slab_space_info info = space.info();
  if (info.rank == 0) return info.is_null != 0 ? "NULL" : "SCALAR";
  return fmt::format("SIMPLE {{ {} / {} }}", extents_ddl(std::span(info.shape, info.rank)),
                     extents_ddl(std::span(info.max_shape, info.rank)));
}

std::vector<std::string> selection_items(const h5slab_selection& selection) {
  const Extents numbers =
      selection.kind == H5SLAB_SELECTION_REGULAR
          ? blocks_of(selection)
          : Extents(selection.numbers, selection.numbers + selection.number_count);
  const std::size_t rank = selection.rank;
  std::vector<std::string> items;
  for (std::size_t at = 0; at < numbers.size(); at += rank) {
    const std::string point = "(" + joined({&numbers[at], rank}, ",") + ")";
    if (selection.kind == H5SLAB_SELECTION_POINTS || at / rank % 2 == 0) {
      items.push_back(point);
    } else {
      items.back() += "-" + point;
    }
  }
  return items;
}

}  // namespace h5slab::tools
