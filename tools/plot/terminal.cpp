#include "tools/plot/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace h5slab::tools {
namespace {

// Returns one of the 6 x 6 x 6 colours that nearly every terminal has.
int colour_number(float level) {
  int number = 0;
  for (const int part : colour_of(level)) number = 6 * number + std::clamp((part - 35) / 40, 0, 5);
  return 16 + number;
}

std::string half_block(float top, float bottom) {
  if (std::isnan(top)) {
    return std::isnan(bottom) ? " "
                              : fmt::format("\x1b[38;5;{}m\u2584\x1b[m", colour_number(bottom));
  }
  const std::string background =
      std::isnan(bottom) ? "" : fmt::format(";48;5;{}", colour_number(bottom));
  return fmt::format("\x1b[38;5;{}{}m\u2580\x1b[m", colour_number(top), background);
}

char shade(float level) {
  constexpr std::string_view kShades = ".:-=+*#%@";
  return std::isnan(level) ? ' ' : kShades[std::lround(level * (kShades.size() - 1))];
}

}  // namespace

std::vector<std::string> as_dots(const Picture& picture) {
  constexpr std::array<std::array<unsigned, 2>, 4> kBits{
      {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}};
  std::vector<std::string> lines(picture.height / 4);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (std::size_t x = 0; x + 1 < picture.width; x += 2) {
      unsigned bits = 0;
      for (std::size_t i = 0; i < 8; ++i) {
        bits |= std::isnan(picture.at(x + i % 2, 4 * line + i / 2)) ? 0 : kBits[i / 2][i % 2];
      }
      // U+2800 and on, in UTF-8.
      lines[line] += bits == 0 ? " "
                               : std::string{'\xe2', static_cast<char>(0xa0 | bits >> 6),
                                             static_cast<char>(0x80 | (bits & 0x3f))};
    }
  }
  return lines;
}

std::vector<std::string> as_shades(const Picture& picture, bool in_colour) {
  std::vector<std::string> lines(in_colour ? (picture.height + 1) / 2 : picture.height);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (std::size_t x = 0; x < picture.width; ++x) {
      lines[line] += in_colour ? half_block(picture.at(x, 2 * line), picture.at(x, 2 * line + 1))
                               : std::string(1, shade(picture.at(x, line)));
    }
  }
  return lines;
}

}  // namespace h5slab::tools
