#include "tools/plot/picture.hpp"

#include <png.h>

#include <algorithm>
#include <utility>

namespace h5slab::tools {
namespace {

std::vector<double> means_of(const Grid& grid) {
  std::vector<double> values(grid.cells.size());
  std::ranges::transform(grid.cells, values.begin(), &Cell::mean);
  return values;
}

std::vector<double> extremes_of(const Grid& grid) {
  const double usual = grid.all.mean();
  std::vector<double> values(grid.cells.size());
  std::ranges::transform(grid.cells, values.begin(), [&](const Cell& cell) {
    return usual - cell.least > cell.greatest - usual ? cell.least : cell.greatest;
  });
  // Each end of the scale gets a pixel, unless that would be the only one of the other end.
  for (const auto& [end, other] :
       {std::pair(&Cell::greatest, &Cell::least), std::pair(&Cell::least, &Cell::greatest)}) {
    if (std::ranges::count(values, grid.all.*end) > 0) continue;
    const bool is_other_rare = std::ranges::count(values, grid.all.*other) == 1;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (grid.cells[i].*end != grid.all.*end) continue;
      if (is_other_rare && values[i] == grid.all.*other) continue;
      values[i] = grid.all.*end;
      break;
    }
  }
  return values;
}

}  // namespace

double Range::share_of(double value) const {
  // The numbers are halved, so that their difference cannot overflow.
  return greatest > least
             ? std::clamp((value / 2 - least / 2) / (greatest / 2 - least / 2), 0.0, 1.0)
             : 0.5;
}

Picture draw_line(const Grid& grid, const Range& range, std::size_t width, std::size_t height) {
  Picture picture(width, height);
  const auto y_of = [&](double value) {
    return (1 - range.share_of(value)) * static_cast<double>(height - 1);
  };
  const auto x_of = [&](std::size_t column) {
    return grid.columns > 1 ? column * (width - 1) / (grid.columns - 1) : width / 2;
  };
  const auto stroke = [&](std::size_t x, double from, double to) {
    for (auto y = std::lround(std::min(from, to)); y <= std::lround(std::max(from, to)); ++y) {
      picture.levels[y * width + x] = 0.25F;
    }
  };
  for (std::size_t column = 0; column < grid.columns; ++column) {
    const Cell& cell = grid.at(0, column);
    if (cell.is_empty()) continue;
    stroke(x_of(column), y_of(cell.least), y_of(cell.greatest));
    if (column == 0 || grid.at(0, column - 1).is_empty()) continue;
    const double from = y_of(grid.at(0, column - 1).mean());
    const std::size_t steps = x_of(column) - x_of(column - 1);
    const double slope = (y_of(cell.mean()) - from) / static_cast<double>(steps);
    for (std::size_t step = 0; step <= steps; ++step) {
      const auto at = static_cast<double>(step);
      stroke(x_of(column - 1) + step, from + slope * std::max(0.0, at - 0.5),
             from + slope * std::min(static_cast<double>(steps), at + 0.5));
    }
  }
  return picture;
}

Picture draw_image(const Grid& grid, PixelValue shown, const Range& range, std::size_t width,
                   std::size_t height) {
  const std::vector<double> values = shown == PixelValue::mean ? means_of(grid) : extremes_of(grid);
  Picture picture(width, height);
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x) {
      const std::size_t i = y * grid.rows / height * grid.columns + x * grid.columns / width;
      if (grid.cells[i].is_empty()) continue;
      picture.levels[y * width + x] = static_cast<float>(range.share_of(values[i]));
    }
  }
  return picture;
}

std::array<std::uint8_t, 3> colour_of(float level) {
  constexpr std::array<std::array<float, 3>, 5> kStops{
      {{60, 10, 90}, {55, 85, 145}, {30, 145, 140}, {100, 200, 95}, {250, 230, 40}}};
  const float position = level * (kStops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), kStops.size() - 2);
  std::array<std::uint8_t, 3> colour{};
  for (std::size_t i = 0; i < colour.size(); ++i) {
    colour[i] = static_cast<std::uint8_t>(std::lround(
        std::lerp(kStops[below][i], kStops[below + 1][i], position - static_cast<float>(below))));
  }
  return colour;
}

std::string encode_png(const Picture& picture) {
  std::vector<std::array<std::uint8_t, 3>> pixels;
  pixels.reserve(picture.levels.size());
  for (const float level : picture.levels) {
    pixels.push_back(std::isnan(level) ? std::array<std::uint8_t, 3>{255, 255, 255}
                                       : colour_of(level));
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(picture.width);
  image.height = static_cast<png_uint_32>(picture.height);
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t nbytes = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(nbytes, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &nbytes, 0, pixels.data(), 0, nullptr) == 0) {
    throw Error(H5SLAB_ERROR_INTERNAL, std::string("cannot encode the picture: ") + image.message);
  }
  bytes.resize(nbytes);
  return bytes;
}

}  // namespace h5slab::tools
