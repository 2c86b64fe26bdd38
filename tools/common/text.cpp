#include "tools/common/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace h5slab::tools {

std::string quote(std::string_view text) {
  return fmt::format("{:?}", text);
}

std::string printable(std::string_view text) {
  const std::string quoted = quote(text);
  std::string result;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    const bool is_harmless_escape =
        quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\');
    result += quoted[is_harmless_escape ? ++i : i];
  }
  return result;
}

std::string shape_text(std::span<const std::uint64_t> shape) {
  return shape.empty() ? "scalar" : joined(shape, " x ");
}

std::string size_text(std::uint64_t nbytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (nbytes < 1024) return fmt::format("{} B", nbytes);
  double value = static_cast<double>(nbytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.2f} {}", value, kUnits.at(unit));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string joined(std::span<const std::uint64_t> numbers, std::string_view separator) {
  return fmt::format("{}", fmt::join(numbers, separator));
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find_first_of(separators);
    parts.push_back(trim(text.substr(0, end)));
  }
  return parts;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string_view without_brackets(std::string_view text) {
  text = trim(text);
  for (const std::string_view brackets : {"[]", "()"}) {
    if (text.size() >= 2 && text.front() == brackets[0] && text.back() == brackets[1]) {
      text = trim(text.substr(1, text.size() - 2));
    }
  }
  return text;
}

std::string with_plain_characters(std::string_view text) {
  std::string plain(text);
  for (const auto& [fancy, simple] : {std::pair<std::string_view, std::string_view>{"\u2212", "-"},
                                      {"\u2013", "-"},
                                      {"\u2026", "..."},
                                      {"\u00d7", "x"},
                                      {"\u00a0", " "}}) {
    for (std::size_t at = 0; (at = plain.find(fancy, at)) != std::string::npos;) {
      plain.replace(at, fancy.size(), simple);
    }
  }
  return plain;
}

}  // namespace h5slab::tools
