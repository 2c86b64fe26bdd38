#include "tools/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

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
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, " x "));
}

std::string size_text(std::uint64_t nbytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (nbytes < 1024) return fmt::format("{} B", nbytes);
  double value = static_cast<double>(nbytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.2f} {}", value, kUnits.at(unit));
}

}  // namespace h5slab::tools
