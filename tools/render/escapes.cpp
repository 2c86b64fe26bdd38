#include "tools/render/escapes.hpp"

#include <fmt/core.h>

#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

bool is_visible_ascii(char c) {
  return c >= ' ' && c <= '~';
}

// Returns the length of the printable character beyond ASCII that `text` starts with, or 0.
std::size_t utf8_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0xc2) return 0;
  const std::string_view character =
      text.substr(0, 2 + (first >= 0xe0 ? 1 : 0) + (first >= 0xf0 ? 1 : 0));
  return printable(character) == character ? character.size() : 0;
}

// `escaped` are the characters that get a backslash. `otherwise` appends any other single byte.
template <class Otherwise>
void append_escaped(std::string_view text, std::string_view escaped, bool keeps_utf8,
                    std::string& out, const Otherwise& otherwise) {
  constexpr std::string_view kControls = "\b\f\n\r\t";
  constexpr std::string_view kLetters = "bfnrt";
  while (!text.empty()) {
    const char c = text[0];
    const std::size_t length = keeps_utf8 ? utf8_length(text) : 0;
    if (escaped.find(c) != std::string_view::npos) {
      out += '\\';
      out += is_visible_ascii(c) ? c : kLetters[kControls.find(c)];
    } else if (length > 0) {
      out += text.substr(0, length);
    } else if (is_visible_ascii(c)) {
      out += c;
    } else {
      otherwise(c);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

// The tools take a byte beyond ASCII for a negative number.
unsigned widened(char c) {
  const unsigned byte = static_cast<unsigned char>(c);
  return byte < 0x80 ? byte : byte | 0xffffff00U;
}

void append_octal(char c, std::string& out) {
  out += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
}

}  // namespace

void append_string(std::string_view text, Escaping escaping, std::string& out) {
  append_escaped(text, escaping.is_c_like ? "\"\\\b\f\n\r\t" : "\b\f\r", escaping.keeps_utf8, out,
                 [&](char c) {
                   if (c == '\t') {
                     out += c;
                   } else if (c == '\n') {
                     out += "\n           ";
                   } else if (escaping.keeps_utf8) {
                     append_octal(c, out);
                   } else {
                     out += fmt::format("\\{:03o}", widened(c));
                   }
                 });
}

void append_percent_encoded(std::string_view text, bool keeps_utf8, std::string& out) {
  const auto encode = [&](char c) {
    out += fmt::format("%{:02x}", keeps_utf8 ? static_cast<unsigned char>(c) : widened(c));
  };
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(" %", at), text.size());
    append_escaped(text.substr(at, end - at), "", keeps_utf8, out, encode);
    if (end < text.size()) encode(text[end]);
    at = end + 1;
  }
}

void append_enum_name(std::string_view name, bool keeps_utf8, std::string& out) {
  append_escaped(name, "\"'?\\\b\f\n\r\t", keeps_utf8, out, [&](char c) { append_octal(c, out); });
}

std::string listed_name(std::string_view name, bool keeps_utf8, bool is_quoted) {
  constexpr std::string_view kEscaped = " \"\\\b\f\n\r\t";
  std::string out;
  append_escaped(name, kEscaped.substr(is_quoted ? 1 : 0), keeps_utf8, out,
                 [&](char c) { append_octal(c, out); });
  return out;
}

std::string plain_name(std::string_view name) {
  std::string out;
  append_escaped(name, "\b\f\r", true, out, [&](char c) {
    // The bytes from 0x80 to 0x9f are controls too, alone or as the end of a character.
    if (c == '\t' || c == '\n' || static_cast<unsigned char>(c) >= 0xa0) {
      out += c;
    } else {
      append_octal(c, out);
    }
  });
  return out;
}

}  // namespace h5slab::tools
