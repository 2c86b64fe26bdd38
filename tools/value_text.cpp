#include "tools/value_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <cstring>
#include <map>

#include "tools/text.hpp"

namespace h5slab::tools {
namespace {

using ElementPrinter = std::function<void(const char* element, std::string& out)>;

template <class T>
void print_number(const char* element, std::string& out) {
  T value;
  std::memcpy(&value, element, sizeof value);
  std::array<char, 64> digits;
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

template <class T8, class T16, class T32, class T64>
ElementPrinter by_size(std::size_t nbytes) {
  if (nbytes <= 2) return nbytes == 1 ? print_number<T8> : print_number<T16>;
  return nbytes == 4 ? print_number<T32> : print_number<T64>;
}

template <class PrintItem>
void print_sequence(std::string_view brackets, std::uint64_t count, std::string& out,
                    const PrintItem& print_item) {
  out += brackets[0];
  for (std::uint64_t i = 0; i < count; ++i) {
    if (i > 0) out += ", ";
    print_item(i);
  }
  out += brackets[1];
}

ElementPrinter element_printer(const Type& type);

// A value that has no name prints as a number.
ElementPrinter enum_printer(const Type& type) {
  const std::size_t nbytes = type.nbytes();
  std::map<std::string, std::string, std::less<>> names;
  for (std::size_t i = 0, count = type.info().member_count; i < count; ++i) {
    const h5slab_member member = type.member(i);
    names.emplace(std::string(static_cast<const char*>(member.value), nbytes),
                  printable(member.name));
  }
  return [=, number = element_printer(type.base())](const char* element, std::string& out) {
    const auto found = names.find(std::string_view(element, nbytes));
    if (found == names.end()) return number(element, out);
    out += found->second;
  };
}

ElementPrinter compound_printer(const Type& type) {
  std::vector<std::pair<std::size_t, ElementPrinter>> fields;
  for (std::size_t i = 0, count = type.info().member_count; i < count; ++i) {
    fields.emplace_back(type.member(i).offset, element_printer(type.field_type(i)));
  }
  return [=](const char* element, std::string& out) {
    print_sequence("()", fields.size(), out,
                   [&](std::uint64_t i) { fields[i].second(element + fields[i].first, out); });
  };
}

ElementPrinter element_printer(const Type& type) {
  const h5slab_type_info info = type.info();
  const std::size_t nbytes = info.nbytes;
  switch (info.type_class) {
    case H5SLAB_CLASS_INTEGER:
    case H5SLAB_CLASS_BITFIELD:
      return info.is_signed
                 ? by_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(nbytes)
                 : by_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(nbytes);
    case H5SLAB_CLASS_FLOAT:
      if (info.native == H5SLAB_LONG_DOUBLE) return print_number<long double>;
      return info.native == H5SLAB_FLOAT32 ? print_number<float> : print_number<double>;
    case H5SLAB_CLASS_COMPLEX:
      return [=, part = element_printer(type.base())](const char* element, std::string& out) {
        part(element, out);
        const std::size_t sign_at = out.size();
        part(element + nbytes / 2, out);
        if (out[sign_at] != '-') out.insert(sign_at, "+");
        out += 'j';
      };
    case H5SLAB_CLASS_ENUM: return enum_printer(type);
    case H5SLAB_CLASS_COMPOUND: return compound_printer(type);
    case H5SLAB_CLASS_ARRAY:
      return [=, step = type.base().nbytes(), item = element_printer(type.base())](
                 const char* element, std::string& out) {
        print_sequence("[]", nbytes / step, out,
                       [&](std::uint64_t i) { item(element + i * step, out); });
      };
    case H5SLAB_CLASS_STRING:
      return [=](const char* element, std::string& out) {
        out += quote({element, ::strnlen(element, nbytes)});
      };
    default:
      return [=](const char* element, std::string& out) {
        const auto* bytes = reinterpret_cast<const unsigned char*>(element);
        out += fmt::format("0x{:02x}", fmt::join(bytes, bytes + nbytes, ""));
      };
  }
}

}  // namespace

ValuePrinter make_value_printer(const Type& type, const void* elements) {
  return [first = static_cast<const char*>(elements), step = type.nbytes(),
          print = element_printer(type)](std::uint64_t i, std::string& out) {
    print(first + i * step, out);
  };
}

ValuePrinter make_value_printer(Values values) {
  const auto own = std::make_shared<const Values>(std::move(values));
  std::vector<ValuePrinter> children;
  while (children.size() < own->info().child_count) {
    children.push_back(make_value_printer(own->child(children.size())));
  }
  const Type type = own->type();
  switch (type.info().type_class) {
    case H5SLAB_CLASS_VARIABLE_STRING:
      return [own](std::uint64_t i, std::string& out) {
        out += own->is_null(i) ? "null" : quote(own->string(i));
      };
    case H5SLAB_CLASS_VARIABLE_LIST:
      return [own, children](std::uint64_t i, std::string& out) {
        const std::int64_t* offsets = own->info().offsets + i;
        print_sequence("[]", offsets[1] - offsets[0], out,
                       [&](std::uint64_t k) { children[0](offsets[0] + k, out); });
      };
    case H5SLAB_CLASS_ARRAY:
      return [children, count = type.nbytes() / type.base().nbytes()](std::uint64_t i,
                                                                      std::string& out) {
        print_sequence("[]", count, out, [&](std::uint64_t k) { children[0](i * count + k, out); });
      };
    case H5SLAB_CLASS_COMPOUND:
      return [children](std::uint64_t i, std::string& out) {
        print_sequence("()", children.size(), out, [&](std::uint64_t k) { children[k](i, out); });
      };
    default:
      return [own, print = make_value_printer(type, own->info().data)](
                 std::uint64_t i, std::string& out) { print(i, out); };
  }
}

}  // namespace h5slab::tools
