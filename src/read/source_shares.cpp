#include "read/source_shares.hpp"

#include <algorithm>
#include <variant>

#include "base/parallel.hpp"
#include "select/mapping/excerpt_builder.hpp"
#include "select/mapping/partition.hpp"
#include "select/placement.hpp"

namespace slab {
namespace {

// A wave ends at so many boxes or points. Either takes some 10 MiB once it is planned.
constexpr std::size_t kBoxesPerWave = 8192;
constexpr std::size_t kPointsPerWave = 1 << 18;

// So many sources are opened together.
constexpr std::size_t kSourcesPerRound = 128;

using Meetings = std::span<const Partition::Meeting>;

bool fills_missing(const Dataset& dataset) {
  return dataset.file().options().missing_sources == MissingSources::fill;
}

[[noreturn]] void fail_missing(const VirtualSource& source, std::string_view reason) {
  fail(Cause::no_file,
       "the source {} in {} {}. To read the fill value in its place, set the option "
       "missing_sources to \"fill\" (--missing-sources fill)",
       quote(source.dataset), quote(without_secrets(source.file)), reason);
}

// Such a reference points into the heap of the file that stores it.
bool has_general_reference(const Datatype& type) {
  if (type.type_class == TypeClass::reference) return type.reference == ReferenceKind::general;
  return (type.base != nullptr && has_general_reference(*type.base)) ||
         std::ranges::any_of(type.fields, [](const Datatype::Field& field) {
           return has_general_reference(*field.type);
         });
}

// Says which mapping has each element of a virtual dataset.
struct MappingIndex {
  MappingIndex(const VirtualLayout& layout, std::vector<const VirtualLayout::Mapping*> some)
      : mappings(std::move(some)), partition(layout.shape, claims_of(mappings)) {}

  static std::vector<Partition::Claim> claims_of(
      std::span<const VirtualLayout::Mapping* const> mappings) {
    std::vector<Partition::Claim> claims;
    claims.reserve(mappings.size());
    for (const auto* mapping : mappings) claims.push_back({&mapping->in_virtual, mapping->source});
    return claims;
  }

  // Returns null for elements that no mapping has.
  [[nodiscard]] const VirtualLayout::Mapping* mapping_of(Partition::Meeting meeting) const {
    const std::size_t claim = partition.claim_of(meeting);
    return claim != Partition::kNobody ? mappings[claim] : nullptr;
  }

  std::vector<const VirtualLayout::Mapping*> mappings;
  Partition partition;
};

MappingIndex make_mapping_index(const Dataset& dataset) {
  const VirtualLayout& layout = dataset.virtual_layout();
  std::vector<const VirtualLayout::Mapping*> mappings;
  mappings.reserve(layout.mappings.size());
  for (const VirtualLayout::Mapping& mapping : layout.mappings) mappings.push_back(&mapping);
  MappingIndex index(layout, mappings);
  if (!index.partition.has_overlaps() || !fills_missing(dataset)) return index;

  // As in libhdf5, earlier mappings show through one whose source is missing.
  std::vector<bool> exists;
  exists.reserve(layout.sources.size());
  for (const VirtualSource& source : layout.sources) {
    exists.push_back(find_source(dataset.object(), source).has_value());
  }
  const auto is_absent = [&](const auto* mapping) { return !exists[mapping->source]; };
  if (std::erase_if(mappings, is_absent) == 0) return index;
  return {layout, mappings};
}

const MappingIndex& mapping_index_of(const Dataset& dataset) {
  struct Kept {
    void clear() const {}
    Lazy<MappingIndex> index;
  };
  return dataset.caches().get<Kept>().index.get([&] { return make_mapping_index(dataset); });
}

// Takes the first meetings of `rest`, up to one for which `key` differs.
template <class Key>
Meetings take_alike(Meetings& rest, const Key& key) {
  const auto differs = [&, first = key(rest[0])](const auto& it) { return key(it) != first; };
  const Meetings taken(rest.begin(), std::ranges::find_if(rest, differs));
  rest = rest.subspan(taken.size());
  return taken;
}

// Collects the shares of one read, from a virtual dataset and all that lie behind it.
class WaveBuilder {
 public:
  // A list of points is not cut up, since each wave would decode most chunks again.
  WaveBuilder(const Dataset& top, const Excerpt& wanted, int threads,
              FunctionRef<void(std::span<SourceShare>)> visit)
      : top_(top),
        threads_(threads),
        visit_(visit),
        limits_{kBoxesPerWave + wanted.boxes().size(),
                kPointsPerWave + wanted.point_offsets().size()} {}

  void expand(const Dataset& dataset, const Excerpt& wanted, int depth);

  void flush() {
    if (!wave_.empty()) visit_(wave_);
    wave_.clear();
    box_count_ = point_count_ = 0;
  }

 private:
  class Expansion;

  // Returns a builder whose excerpts become shares of `source`, or of those behind it.
  ExcerptBuilder builder_for(const SourcePtr& source, int depth) {
    const auto receive = [this, source, depth](Excerpt excerpt) {
      if (!source->header().is_virtual()) return add_share(source, std::move(excerpt));
      expanding_.push_back(source);
      in_context([&] { return "source " + source->name_in_messages(); },
                 [&] { expand(*source, excerpt, depth + 1); });
      expanding_.pop_back();
    };
    return {source->header().extent.shape, limits_, receive};
  }

  ExcerptBuilder builder_for_fill(const Dataset& model, const Shape& shape) {
    const auto receive = [this, &model, shape](Excerpt excerpt) {
      add_share(std::make_shared<Dataset>(model.unwritten(shape)), std::move(excerpt));
    };
    return {shape, limits_, receive};
  }

  void add_share(SourcePtr dataset, Excerpt excerpt) {
    box_count_ += excerpt.boxes().size() + 1;
    point_count_ += excerpt.point_offsets().size();
    wave_.push_back({std::move(dataset), std::move(excerpt), expanding_});
    if (box_count_ >= limits_.boxes || point_count_ >= limits_.points) flush();
  }

  const Dataset& top_;
  int threads_;
  FunctionRef<void(std::span<SourceShare>)> visit_;
  ExcerptBuilder::Limits limits_;
  std::vector<SourcePtr> expanding_;  // These are the virtual sources below the top, in order.
  std::vector<SourceShare> wave_;
  std::size_t box_count_ = 0;
  std::size_t point_count_ = 0;
};

// Carries one excerpt through the mappings of one virtual dataset.
class WaveBuilder::Expansion {
 public:
  Expansion(WaveBuilder& waves, const Dataset& dataset, const Excerpt& wanted, int depth)
      : waves_(waves), dataset_(dataset), wanted_(wanted), depth_(depth) {}

  void run() {
    const std::vector<Partition::Meeting> meetings = index_.partition.meet(wanted_);
    const auto source_of = [&](Partition::Meeting meeting) {
      const Mapping* const mapping = index_.mapping_of(meeting);
      return mapping != nullptr ? mapping->source : Partition::kNobody;
    };
    std::vector<Source> sources;
    for (Meetings rest = meetings; !rest.empty();) {
      const Meetings own = take_alike(rest, source_of);
      if (source_of(own[0]) == Partition::kNobody) {
        for_each_pattern(own, [&](const Pattern& pattern) { unmapped_.add(pattern); });
      } else if (has_elements(own)) {
        sources.push_back({source_of(own[0]), own});
      }
    }
    for (std::span<Source> rest = sources; !rest.empty();) {
      if (spare_source_count() == 0) waves_.flush();
      const std::span<Source> round = rest.first(std::min(
          {rest.size(), kSourcesPerRound, std::max<std::size_t>(spare_source_count(), 1)}));
      open_all(round);
      for (Source& source : round) route(std::move(source));
      rest = rest.subspan(round.size());
    }
    unmapped_.finish();
  }

 private:
  using Mapping = VirtualLayout::Mapping;

  struct Source {
    std::size_t number;
    Meetings meetings;
    SourcePtr dataset{};  // It stays null if the source is missing.
    std::exception_ptr failure{};
  };

  void for_each_pattern(Meetings meetings, PatternVisitor visit) const {
    for (const Partition::Meeting meeting : meetings) {
      index_.partition.for_each_pattern(wanted_, meeting, visit);
    }
  }

  [[nodiscard]] bool has_elements(Meetings meetings) const {
    return std::ranges::any_of(meetings, [this](Partition::Meeting meeting) {
      return index_.partition.shares_elements(wanted_, meeting);
    });
  }

  // Failures are kept, so that the first source's is reported whatever the threads do.
  void open_all(std::span<Source> sources) const {
    constexpr std::uint64_t kCostOfOpening = 64 * kKiB;
    std::vector<Source*> closed;
    for (Source& source : sources) {
      source.dataset = find_open_source(dataset_, source.number);
      if (source.dataset == nullptr) closed.push_back(&source);
    }
    const auto is_remote = [this](const Source* source) {
      return dataset_.file().is_remote() || is_url(layout_.sources[source->number].file);
    };
    const int threads =
        std::ranges::any_of(closed, is_remote)
            ? threads_for_requests(closed.size(), waves_.threads_)
            : threads_for(closed.size() * kCostOfOpening, closed.size(), waves_.threads_);
    for_each_task<std::monostate>(closed.size(), threads, [&](std::size_t i, std::monostate) {
      try {
        closed[i]->dataset = open_unless_missing(closed[i]->number);
      } catch (const Error& error) {
        if (is_remote(closed[i]) && error.is_transient()) throw;  // The rest would fare no better.
        closed[i]->failure = std::current_exception();
      }
    });
  }

  [[nodiscard]] SourcePtr open_unless_missing(std::size_t number) const try {
    return keep_source_open(waves_.top_, dataset_, number);
  } catch (const Error& error) {
    if (!is_missing(error)) throw;
    if (fills_missing(dataset_)) return nullptr;
    fail_missing(layout_.sources[number], fmt::format("is missing: {}", error.what()));
  }

  void route(Source source) {
    if (source.failure) std::rethrow_exception(source.failure);
    const auto mapping_of = [&](Partition::Meeting it) { return index_.mapping_of(it); };
    std::optional<ExcerptBuilder> shares;
    if (source.dataset != nullptr) {
      if (has_general_reference(*source.dataset->header().type) &&
          &source.dataset->file() != &dataset_.file()) {
        fail(Cause::unsupported, "the references in its source {} lead into that file",
             source.dataset->name_in_messages());
      }
      shares.emplace(waves_.builder_for(source.dataset, depth_));
    }
    while (!source.meetings.empty()) {
      const Meetings own = take_alike(source.meetings, mapping_of);
      const Mapping& mapping = *mapping_of(own[0]);
      if (shares) {
        route_mapping(mapping, own, *source.dataset, *shares);
      } else {
        place(own, Placement(mapping.in_virtual, layout_.shape), unmapped_);
      }
    }
    if (shares) shares->finish();
  }

  // Turns the ordinals within a mapping into offsets.
  void place(Meetings meetings, const Placement& placement, ExcerptBuilder& out) const {
    for_each_pattern(meetings, [&](const Pattern& pattern) {
      placement.place(pattern, [&](const Pattern& placed) { out.add(placed); });
    });
  }

  void route_mapping(const Mapping& mapping, Meetings meetings, const Dataset& source,
                     ExcerptBuilder& shares) {
    const Extent& extent = source.header().extent;
    if (!mapping.in_source) {
      const Index count = size_of(mapping.in_virtual);
      if (count <= extent.size()) return place(meetings, Placement(count), shares);
      ExcerptBuilder beyond = builder_for_missing(mapping, extent.size());
      return place_in_short_source(meetings, Placement(count), {count}, {extent.size()}, shares,
                                   beyond);
    }
    if (mapping.source_bounds.size() != extent.shape.size()) {
      fail(Cause::corrupt, "a mapping has rank {}, and its source {} has the shape {}",
           mapping.source_bounds.size(), source.name_in_messages(), to_text(extent.shape));
    }
    std::vector<std::uint64_t> lengths(extent.shape.size());
    std::ranges::transform(extent.shape, mapping.source_bounds, lengths.begin(), std::ranges::max);
    const Shape assumed = checked_shape(lengths);
    const Placement placement(*mapping.in_source, assumed);
    if (assumed == extent.shape) return place(meetings, placement, shares);
    // As in libhdf5, what lies past the source's edge is the source's fill value.
    ExcerptBuilder beyond = waves_.builder_for_fill(source, assumed);
    place_in_short_source(meetings, placement, assumed, extent.shape, shares, beyond);
  }

  ExcerptBuilder builder_for_missing(const Mapping& mapping, Index found) {
    const Index count = size_of(mapping.in_virtual);
    if (fills_missing(dataset_)) return waves_.builder_for_fill(dataset_, {count});
    const auto refuse = [&, count, found](const Excerpt&) {
      fail_missing(layout_.sources[mapping.source],
                   fmt::format("has {} elements, and its mapping needs {}", found, count));
    };
    return {Shape{count}, {1, 1}, refuse};
  }

  // The placement assumes a larger shape than the real one, which is like one more mapping.
  void place_in_short_source(Meetings meetings, const Placement& placement, const Shape& assumed,
                             const Shape& real, ExcerptBuilder& inside, ExcerptBuilder& beyond) {
    Product box;
    for (const Index length : real) box.axes.emplace_back(Slice::range(0, length));
    const Selection selection = std::move(box);
    const Partition::Claim claim{&selection, 0};
    const Partition sides(assumed, {&claim, element_count(real) > 0 ? 1U : 0U});
    ExcerptBuilder both(assumed, waves_.limits_, [&](const Excerpt& excerpt) {
      for (const Partition::Meeting meeting : sides.meet(excerpt)) {
        ExcerptBuilder& side = sides.claim_of(meeting) == Partition::kNobody ? beyond : inside;
        sides.for_each_pattern(excerpt, meeting, [&](const Pattern& it) { side.add(it); });
      }
    });
    place(meetings, placement, both);
    both.finish();
    beyond.finish();
  }

  WaveBuilder& waves_;
  const Dataset& dataset_;
  const Excerpt& wanted_;
  int depth_;
  const VirtualLayout& layout_ = dataset_.virtual_layout();
  const MappingIndex& index_ = mapping_index_of(dataset_);
  ExcerptBuilder unmapped_ = waves_.builder_for_fill(dataset_, layout_.shape);
};

void WaveBuilder::expand(const Dataset& dataset, const Excerpt& wanted, int depth) {
  if (depth > kMaxVirtualDepth) fail_too_deeply_nested();
  Expansion(*this, dataset, wanted, depth).run();
}

}  // namespace

void for_each_wave(const Dataset& dataset, const Excerpt& wanted, int threads,
                   FunctionRef<void(std::span<SourceShare>)> visit) {
  if (wanted.size() == 0) return;
  in_context([&] { return dataset.name_in_messages(); },
             [&] {
               WaveBuilder waves(dataset, wanted, threads, visit);
               waves.expand(dataset, wanted, 0);
               waves.flush();
             });
}

bool any_source(const Dataset& dataset, const Excerpt& wanted, int threads,
                FunctionRef<bool(const Dataset&)> predicate) {
  bool is_found = false;
  for_each_wave(dataset, wanted, threads, [&](std::span<SourceShare> shares) {
    for (const SourceShare& share : shares) is_found = is_found || predicate(*share.dataset);
  });
  return is_found;
}

}  // namespace slab
