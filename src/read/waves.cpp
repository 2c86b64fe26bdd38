#include "read/waves.hpp"

#include <algorithm>
#include <deque>

#include "read/joint_progress.hpp"
#include "read/missing_values.hpp"
#include "read/source_shares.hpp"

namespace slab {
namespace {

bool is_of_virtual_dataset(const Transfer* transfer) {
  return transfer->dataset().header().is_virtual() && transfer->element_count() > 0;
}

bool are_decoded_alike(const DatasetHeader& a, const DatasetHeader& b) {
  const auto are_same = [](const Filter& x, const Filter& y) {
    return x.id == y.id && x.parameters == y.parameters;
  };
  return a.pipeline.empty() == b.pipeline.empty() &&
         (a.pipeline.empty() ||
          (a.chunk_shape == b.chunk_shape &&
           std::ranges::equal(a.pipeline.filters(), b.pipeline.filters(), are_same)));
}

// The transfers of one wave, with those of a cohort next to one another. It borrows everything.
class Wave {
 public:
  Wave(const Transfer& whole, std::span<const SourceShare> shares, bool is_first) : whole_(whole) {
    std::uint64_t touched_nbytes = 0;
    for (const SourceShare& share : shares) {
      in_context([&] { return "source " + share.dataset->name_in_messages(); },
                 [&] { add(share, std::exchange(is_first, false)); });
      if (parts_.back().plan().is_filtered()) {
        touched_nbytes += std::min(parts_.back().plan().touched_nbytes(), UINT64_MAX >> 20);
      }
    }
    const bool fits_in_cache =
        touched_nbytes < whole.dataset().file().options().chunk_budget->limit_nbytes();
    for (Transfer& part : parts_) {
      if (!fits_in_cache) part.plan().pass_the_cache_by();
    }
    for (const Kind& kind : kinds_) {
      ordered_.insert(ordered_.end(), kind.parts.begin(), kind.parts.end());
    }
  }

  [[nodiscard]] Transfers transfers() const { return ordered_; }

 private:
  struct Kind {
    Kind(const ResultBuffer& whole, const DatasetHeader& first, MissingValues its_missing)
        : header(first), missing(std::move(its_missing)), result(whole, *first.type, missing) {}

    const DatasetHeader& header;
    MissingValues missing;
    ResultBuffer result;
    Cohort cohort;
    std::vector<const Transfer*> parts;
  };

  void add(const SourceShare& share, bool starts_mask) {
    const DatasetHeader& header = share.dataset->header();
    const MissingValues missing = whole_.result().validity() != nullptr
                                      ? missing_values_of(share, whole_.dataset())
                                      : MissingValues();
    const auto found = std::ranges::find_if(kinds_, [&](const Kind& kind) {
      return *kind.header.type == *header.type && kind.missing == missing &&
             are_decoded_alike(kind.header, header);
    });
    Kind& kind =
        found != kinds_.end() ? *found : kinds_.emplace_back(whole_.result(), header, missing);
    Transfer& part =
        parts_.emplace_back(whole_, *share.dataset, share.excerpt, kind.result, starts_mask);
    part.plan().join(kind.cohort);
    kind.parts.push_back(&part);
  }

  const Transfer& whole_;
  std::deque<Kind> kinds_;
  std::deque<Transfer> parts_;
  std::vector<const Transfer*> ordered_;
};

}  // namespace

ReadSummary read_in_waves(Transfers transfers, const ReadOptions& options, WaveReader read_wave) {
  if (std::ranges::none_of(transfers, is_of_virtual_dataset)) return read_wave(transfers, options);

  JointProgress progress(transfers, options);
  ReadSummary summary;
  const auto read_stage = [&](Transfers stage) {
    for (const Transfer* transfer : stage) {
      if (!options.may_use_libhdf5 && transfer->dataset().needs_fallback()) fail_cancelled();
    }
    summary.include(read_wave(stage, progress.options()));
    for (const Transfer* transfer : stage) progress.finish_part(*transfer);
  };
  std::vector<const Transfer*> stored;
  for (const Transfer* whole : transfers) {
    if (!is_of_virtual_dataset(whole)) {
      stored.push_back(whole);
      continue;
    }
    const DatasetPlan& plan = whole->plan();
    std::optional<Excerpt> selected;
    const Excerpt& wanted =
        plan.excerpt() != nullptr ? *plan.excerpt() : selected.emplace(plan.space());
    bool is_first = true;
    for_each_wave(plan.dataset(), wanted, options.threads, [&](std::span<SourceShare> shares) {
      read_stage(Wave(*whole, shares, std::exchange(is_first, false)).transfers());
    });
  }
  if (!stored.empty()) read_stage(stored);
  progress.finish();
  return summary;
}

const Transfer& leader_of(Transfers wave) {
  if (wave[0]->plan().cohort() == nullptr) return *wave[0];
  return **std::ranges::max_element(wave, {}, [](const Transfer* transfer) {
    return std::pair(!transfer->dataset().is_only_fill(), transfer->element_count());
  });
}

}  // namespace slab
