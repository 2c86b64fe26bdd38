#include "query/reduce/tallies.hpp"

#include <vector>

#include "base/arithmetic.hpp"
#include "query/reduce/vector_tally.hpp"

namespace slab {
namespace {

// This is all that does not depend on the type of the tally.
class PlanarTallies : public Tallies {
 public:
  PlanarTallies(TallyType type, std::size_t tally_nbytes)
      : type_(type), tally_nbytes_(tally_nbytes), lane_words_(kLanePitch * tally_nbytes) {}

  void reset(Index count) final {
    // An odd number of cache lines keeps the planes from competing for the same sets.
    pitch_ = (ceil_div(count, 8) | 1) * 8;
    words_.reset(checked_multiply<std::size_t>(pitch_, tally_nbytes_, Cause::no_memory,
                                               "the size of the tallies"));
    loops_.fill(outputs(), count);
  }

  // Lanes that have outputs of their own work on those. Positions cannot, since a later cell may
  // have lesser ordinals.
  void begin_pass(const Lanes& lanes, Index first_output) final {
    lanes_ = &lanes;
    first_output_ = first_output;
    strip_count_ = 0;
    works_in_place_ = lanes.have_own_outputs() && type_.kind < TallyType::Kind::first_least;
    if (!works_in_place_) loops_.fill(in_lanes(), lanes.count);
  }

  void add(Strips strips) final {
    loops_.add(in_lanes(), strips);
    strip_count_ += std::ssize(strips);
    if (strip_count_ % kAddsPerSettling == 0) loops_.settle(in_lanes(), lanes_->count);
  }

  void merge(Interval outputs, const Tallies& other, Index first) final {
    loops_.merge(this->outputs().from(outputs.begin),
                 static_cast<const PlanarTallies&>(other).outputs().from(first), outputs.size());
  }

 protected:
  static TallyPlanes planes_in(const Buffer& buffer, Index pitch) {
    return {reinterpret_cast<TallyWord*>(const_cast<Byte*>(buffer.data())), pitch};
  }
  [[nodiscard]] TallyPlanes outputs() const { return planes_in(words_, pitch_); }
  [[nodiscard]] TallyPlanes in_lanes() const {
    return works_in_place_ ? outputs_of_pass() : planes_in(lane_words_, kLanePitch);
  }
  [[nodiscard]] TallyPlanes outputs_of_pass() const { return outputs().from(first_output_); }
  [[nodiscard]] const Lanes& lanes() const { return *lanes_; }
  [[nodiscard]] TallyType type() const { return type_; }

  // Leaves one tally for each group, at the front of the lanes, and returns how many.
  [[nodiscard]] Index merge_groups() const {
    Index count = lanes_->count;
    for (Index size = lanes_->group; size > 1; size /= 2)
      loops_.merge_pairs(in_lanes(), count /= 2);
    return count;
  }

  void end_with_dense_groups(Index count) const {
    if (!works_in_place_) return loops_.merge(outputs_of_pass(), in_lanes(), count);
    if (strip_count_ % kAddsPerSettling != 0) loops_.settle(in_lanes(), lanes_->count);
  }

 private:
  TallyType type_;
  TallyLoops loops_ = tally_loops(type_);
  std::size_t tally_nbytes_;
  Buffer words_;
  Index pitch_ = 0;

  Buffer lane_words_;
  const Lanes* lanes_ = nullptr;
  Index first_output_ = 0;
  Index strip_count_ = 0;
  bool works_in_place_ = false;
};

template <class Tally>
class TalliesOf final : public PlanarTallies {
 public:
  explicit TalliesOf(TallyType type) : PlanarTallies(type, sizeof(Tally)) {}

  void end_pass(WholeOrdinal whole) override {
    const Lanes& all = lanes();
    const TallyPlanes from = in_lanes();
    if constexpr (Positional<Tally>) {
      for (Index lane = 0; lane < all.count && !all.have_own_outputs(); ++lane) {
        auto tally = from.get<Tally>(lane);
        if (tally.at != Tally::kNowhere) tally.at += all.ordinals[lane];
        from.put(lane, tally);
      }
    }
    const Index count = merge_groups();
    const bool translates = Positional<Tally> && !all.has_whole_ordinals;
    if (all.are_groups_dense && !translates) return end_with_dense_groups(count);
    const TallyPlanes into = outputs_of_pass();
    // The groups of a run may still share their output, and each would wait for the one before.
    const Index run = ceil_div(all.run, all.group);
    for (Index first = 0; first < run; ++first) {
      for (Index i = first; i < count; i += run) {
        if (translates) {
          merge_from_cell(into, all.outputs[i * all.group], from.get<Tally>(i), whole);
        } else {
          merge_into(into, all.outputs[i * all.group], from.get<Tally>(i));
        }
      }
    }
  }

  void add_repeated(Interval range, const Strip& strip, Index times) override {
    if (strip.has_keeps && strip.keeps[0] == 0 && !kSeesSkipped<Tally>) return;
    const Tally same = Tally::repeated(strip.at<typename Tally::Number>(0), times, strip.ordinal);
    for (Index i = range.begin; i < range.end; ++i) merge_into(outputs(), i, same);
  }

  void add_from_device(const DeviceTarget& target, const ReducedBox& box,
                       WholeOrdinal whole) override {
    tally_on_device(target, box, type(), downloaded_.reset(box.kept.size * sizeof(Tally)));
    for (Index i = 0; i < box.kept.size; ++i) {
      const auto words = load<TallyPlanes::Words<Tally>>(downloaded_.data() + i * sizeof(Tally));
      merge_from_cell(outputs(), i, std::bit_cast<Tally>(words), whole);
    }
  }

  void get_values(Interval range, TallyWord* values) const override {
    const TallyPlanes all = outputs();
    for (Index i = range.begin; i < range.end; ++i) {
      *values++ = std::bit_cast<TallyWord>(all.get<Tally>(i).value());
    }
  }

 private:
  static void merge_into(TallyPlanes into, Index i, const Tally& tally) {
    auto both = into.get<Tally>(i);
    both.merge(tally);
    into.put(i, both);
  }

  // Few positions ever lead, and only those are worth translating.
  static void merge_from_cell(TallyPlanes into, Index i, Tally tally,
                              [[maybe_unused]] WholeOrdinal whole) {
    if constexpr (Positional<Tally>) {
      if (!tally.could_win_against(into.get<Tally>(i))) return;
      tally.at = whole(tally.at);
    }
    merge_into(into, i, tally);
  }

  Buffer downloaded_;
};

}  // namespace

TalliesMaker tallies_of_type(TallyType type) {
  return with_tally(type, [type]<class Tally>(Tally /*empty*/) {
    return TalliesMaker{[type] { return std::make_unique<TalliesOf<Tally>>(type); }, sizeof(Tally)};
  });
}

}  // namespace slab
