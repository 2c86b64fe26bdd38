#include "tools/plot/written_boxes.hpp"

#include <algorithm>
#include <tuple>

namespace h5slab::tools {
namespace {

// Returns the positions at which `axis` takes a coordinate from `first` to before `first + length`.
Run positions_within(const h5slab_axis& axis, std::uint64_t first, std::uint64_t length) {
  const std::uint64_t step = std::max<std::uint64_t>(1, std::abs(axis.step));
  const std::uint64_t lowest = axis.step < 0 ? axis.start - (axis.count - 1) * step : axis.start;
  const auto count_below = [&](std::uint64_t limit) {
    return limit <= lowest ? 0 : std::min(axis.count, (limit - lowest - 1) / step + 1);
  };
  const Run rising{count_below(first), count_below(first + length)};
  return axis.step < 0 ? Run{axis.count - rising.end, axis.count - rising.begin} : rising;
}

// Boxes are joined so that one read has many chunks, which threads can share.
void join_along(std::size_t axis, std::vector<Box>& boxes) {
  std::ranges::sort(boxes, {},
                    [&](const Box& box) { return std::tuple(box[1 - axis], box[axis]); });
  std::vector<Box> joined;
  for (const Box& box : boxes) {
    if (!joined.empty() && joined.back()[1 - axis] == box[1 - axis] &&
        joined.back()[axis].end == box[axis].begin) {
      joined.back()[axis].end = box[axis].end;
    } else {
      joined.push_back(box);
    }
  }
  boxes = std::move(joined);
}

}  // namespace

std::optional<std::vector<Box>> written_boxes(const Query& query,
                                              const std::vector<std::size_t>& shown) {
  // Listing a chunk costs about as much as drawing so many elements.
  constexpr std::uint64_t kElementsPerVisit = 1024;
  struct TooMany {};
  const h5slab_dataset_info info = query.dataset.info();
  const bool is_chunked = info.layout == H5SLAB_LAYOUT_CHUNKED;
  if (!is_chunked && (info.layout != H5SLAB_LAYOUT_CONTIGUOUS || info.external_count > 0)) {
    return std::nullopt;
  }
  const Extents unit = is_chunked ? Extents(info.chunk_shape, info.chunk_shape + query.axes.size())
                                  : query.space.shape();
  const std::uint64_t selected = query.space.selected_count();
  std::uint64_t least_touched = 1;
  for (const std::size_t axis : shown)
    least_touched *= (query.axes[axis].count - 1) / unit[axis] + 1;

  std::uint64_t visits_left = least_touched + selected / kElementsPerVisit;
  std::uint64_t written = 0;
  std::vector<Box> boxes;
  try {
    query.dataset.visit_chunks([&](const h5slab_chunk_info& chunk) {
      if (visits_left-- == 0) throw TooMany();
      Box box;
      for (std::size_t axis = 0; axis < unit.size(); ++axis) {
        const Run run = positions_within(query.axes[axis], chunk.start[axis], unit[axis]);
        if (run.size() == 0) return;
        if (query.axes[axis].count > 1) box[axis == shown.back() ? 1 : 0] = run;
      }
      written += box[0].size() * box[1].size();
      if (written > selected / 8) throw TooMany();
      boxes.push_back(box);
    });
  } catch (const TooMany&) {
    return std::nullopt;
  }
  join_along(1, boxes);
  join_along(0, boxes);
  return boxes;
}

}  // namespace h5slab::tools
