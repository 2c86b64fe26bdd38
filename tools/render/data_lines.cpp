#include "tools/render/data_lines.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "tools/render/element_text.hpp"

namespace h5slab::tools {

void Subset::apply_to(Space& space) {
  const std::size_t rank = space.rank();
  for (Extents* part : {&start, &stride, &count, &block}) {
    if (part->size() > rank) {
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                  fmt::format("the subset has {} axes, and the dataset {}", part->size(), rank));
    }
    part->resize(rank, part == &start ? 0 : 1);
  }
  space.select_hyperslab(start, stride, count, block);
}

DataLines::DataLines(Printer& out, const LineFormat& format, const Extents& shape,
                     const Subset* subset)
    : out_(out), format_(format), shape_(shape.empty() ? Extents{1} : shape), subset_(subset) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (subset != nullptr) shape_[axis] = subset->count[axis] * subset->block[axis];
    if (subset == nullptr || axis + 2 >= shape.size()) run_ *= shape_[axis];
  }
  left_in_run_ = run_;
}

void DataLines::start_line() {
  std::string prefix;
  std::uint64_t rest = next_;
  for (std::size_t axis = shape_.size(); format_.has_indices && axis-- > 0; rest /= shape_[axis]) {
    std::uint64_t i = rest % shape_[axis];
    if (subset_ != nullptr) {
      i = subset_->start[axis] + i / subset_->block[axis] * subset_->stride[axis] +
          i % subset_->block[axis];
    }
    std::array<char, 24> digits{axis > 0 ? ',' : '('};
    prefix.insert(0, digits.data(), std::to_chars(&digits[1], digits.end(), i).ptr - digits.data());
  }
  if (format_.has_indices) prefix += "): ";
  prefix.insert(0, format_.indent + 1, ' ')[0] = '\n';
  out_.write(prefix);
  column_ = first_column_ = prefix.size() - 1 + format_.margin;
}

void DataLines::put(std::string& text) {
  if (--left_in_run_ > 0) text += format_.is_simple ? ' ' : ',';
  if (left_in_run_ == 0) left_in_run_ = run_;
  bool needs_line = next_ == 0 || format_.is_simple || (format_.breaks_rows && left_in_row_ == 0);
  left_in_row_ = (left_in_row_ == 0 ? shape_.back() : left_in_row_) - 1;
  const auto fits = [&](std::size_t column, std::size_t length) {
    return column + 1 + length <= format_.width;
  };
  // An element is broken only if a line of its own would not hold it either.
  if (!fits(column_, text.size())) {
    const std::size_t length =
        std::ranges::count_if(text, [](unsigned char c) { return c >= ' '; });
    needs_line =
        needs_line || (!fits(column_, length) && (was_broken_ || fits(first_column_, length)));
  }
  was_broken_ = false;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at;  // Most are too short to repay a call of memchr.
    while (end < text.size() && text[end] != kOptionalBreak) ++end;
    if (needs_line || !fits(column_, end - at)) {
      was_broken_ = at > 0;
      start_line();
    } else if (at == 0) {
      out_.write(' ');
      ++column_;
    }
    out_.write(std::string_view(text).substr(at, end - at));
    column_ += end - at;
    needs_line = false;
    at = end + 1;
  }
  ++next_;
}

}  // namespace h5slab::tools
