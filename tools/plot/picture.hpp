// Turns a grid's cells into pixels.
#pragma once

#include <array>
#include <vector>

#include "tools/plot/grid.hpp"

namespace h5slab::tools {

// The values at the bottom and at the top of a scale.
struct Range {
  // Returns where the value lies on the scale, from 0 to 1.
  [[nodiscard]] double share_of(double value) const;

  double least;
  double greatest;
};

// Each pixel is a level from 0 to 1, or NaN where there is nothing. The first row is the top.
struct Picture {
  Picture(std::size_t columns, std::size_t rows)
      : width(columns), height(rows), levels(columns * rows, NAN) {}

  [[nodiscard]] float at(std::size_t x, std::size_t y) const {
    return y < height ? levels[y * width + x] : NAN;
  }

  std::size_t width;
  std::size_t height;
  std::vector<float> levels;
};

// Each column spans from the least to the greatest of its values, so no spike is lost.
Picture draw_line(const Grid& grid, const Range& range, std::size_t width, std::size_t height);

enum class PixelValue : std::uint8_t {
  extreme,  // The cell's value furthest from the mean of all, so no spike is lost.
  mean,
};

Picture draw_image(const Grid& grid, PixelValue shown, const Range& range, std::size_t width,
                   std::size_t height);

// Returns red, green and blue, on a scale from dark violet to yellow. The brightness only rises.
std::array<std::uint8_t, 3> colour_of(float level);

// Returns the bytes of a PNG file. Where there is nothing, it is white.
std::string encode_png(const Picture& picture);

}  // namespace h5slab::tools
