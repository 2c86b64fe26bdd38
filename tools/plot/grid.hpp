// Reduces a slice of any size to as many cells as there are pixels.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "tools/common/query.hpp"

namespace h5slab::tools {

// Sums up the finite values that fall into one cell of the picture.
struct Cell {
  [[nodiscard]] bool is_empty() const { return count == 0; }
  [[nodiscard]] double mean() const { return sum / static_cast<double>(count); }

  void include(const Cell& other) {
    *this = {std::min(least, other.least), std::max(greatest, other.greatest), sum + other.sum,
             count + other.count};
  }

  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
  double sum = 0;
  std::uint64_t count = 0;
};

struct Grid {
  [[nodiscard]] const Cell& at(std::size_t row, std::size_t column) const {
    return cells[row * columns + column];
  }

  std::size_t rows = 1;
  std::size_t columns = 1;
  std::vector<Cell> cells;
  Cell all;
  std::uint64_t read_count = 0;  // So many elements were read, finite or not.
};

// Returns the axes of the dataset along which a query takes more than one element.
std::vector<std::size_t> long_axes(const Query& query);

struct GridRequest {
  std::size_t most_rows;
  std::size_t most_columns;
  std::uint64_t most_nbytes;  // From a larger slice, each cell takes only a run at its start.
  std::string field;          // It names the field to draw, if the type is a compound.
};

// The query must have at most two long axes. Complex numbers give their magnitude.
Grid read_grid(const Query& query, const GridRequest& request);

}  // namespace h5slab::tools
