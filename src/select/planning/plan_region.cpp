// Plans a region. Its first axis is cut into sections, each with a sweep and a lock of its own. A
// thread passes over the sections that others are in, so that none waits while there are enough.

#include <mutex>

#include "select/plan.hpp"
#include "select/planning/region_sweep.hpp"

namespace slab {
namespace {

// Keeps a run of pieces small when each has many patterns.
constexpr std::size_t kPatternsPerRun = 1024;

constexpr Index kMostSections = 128;
constexpr Index kLeastElementsPerSection = 2048;

class RegionPlan final : public Plan {
 public:
  RegionPlan(const Region& region, const Grid& grid) : region_(region), grid_(grid) {
    Shape bounds(grid.rank(), 0);
    region.extend_bounds(bounds);
    piece_bound_ = grid[0].tile_at(bounds[0] - 1) - grid[0].tile_at(region.next_selected(0)) + 1;
    cut_into_sections(std::clamp<Index>(region.size() / kLeastElementsPerSection, 1,
                                        std::min(piece_bound_, kMostSections)));
    for (std::size_t axis = 1; axis < grid.rank(); ++axis) {
      piece_bound_ *= grid[axis].tile_at(bounds[axis] - 1) + 1;
    }
    piece_bound_ = std::min(piece_bound_, region.size());
  }

  [[nodiscard]] Index piece_bound() const override { return piece_bound_; }

  bool next(Index limit, PieceList& out) override {
    out.clear();
    for (const bool may_wait : {false, true}) {
      for (Section& section : sections_) {
        if (out.size() == 0 && section.state == State::finished) continue;
        std::unique_lock lock(section.mutex, std::try_to_lock);
        // A run has no gaps, so it goes on only into a section that nobody has taken from.
        if (out.size() > 0 && (!lock || section.state != State::untouched)) return true;
        if (!lock && may_wait) lock.lock();
        if (lock && fill_run(section, limit, out)) return true;
      }
      if (out.size() > 0) return true;
    }
    return false;
  }

 private:
  enum class State : std::uint8_t { untouched, started, finished };

  struct Section {
    Interval coordinates{0, kMaxElements};
    std::mutex mutex;
    std::atomic<State> state = State::untouched;  // It changes under the mutex.
    std::unique_ptr<RegionSweep> sweep;
  };

  // The sections get about equally many elements, and each ends with a tile.
  void cut_into_sections(Index most) {
    FixedVector<Index, kMostSections> begins{0};
    const Index first = region_.next_selected(0);
    for (Index i = 1; i < most; ++i) {
      const Index coordinate = region_.place_of(region_.size() / most * i).coordinate;
      const Index begin = grid_[0].tile(grid_[0].tile_at(coordinate)).range.begin;
      if (begin > std::max(begins.back(), first)) begins.push_back(begin);
    }
    sections_ = std::vector<Section>(begins.size());
    for (std::size_t i = 1; i < begins.size(); ++i) {
      sections_[i - 1].coordinates.end = sections_[i].coordinates.begin = begins[i];
    }
  }

  // Needs the section's lock. Returns false if the section ends before the run is full.
  bool fill_run(Section& section, Index limit, PieceList& out) const {
    if (section.state == State::finished) return false;
    if (section.state == State::untouched) {
      section.sweep = std::make_unique<RegionSweep>(region_, grid_, section.coordinates);
      section.state = State::started;
    }
    while (std::cmp_less(out.size(), limit) && out.pattern_count() < kPatternsPerRun) {
      if (section.sweep->add_piece(out)) continue;
      section.sweep.reset();
      section.state = State::finished;
      return false;
    }
    return true;
  }

  const Region& region_;
  Grid grid_;
  Index piece_bound_ = 0;
  std::vector<Section> sections_;
};

}  // namespace

std::unique_ptr<Plan> plan_region(const Region& region, const Grid& grid) {
  return std::make_unique<RegionPlan>(region, grid);
}

}  // namespace slab
