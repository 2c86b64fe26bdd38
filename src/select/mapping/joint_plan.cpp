#include "select/mapping/joint_plan.hpp"

#include <algorithm>
#include <mutex>

namespace slab {
namespace {

using Plans = std::vector<std::unique_ptr<Plan>>;

Index sum_of_bounds(const Plans& plans) {
  Index sum = 0;
  for (const auto& plan : plans) sum = std::min(sum + plan->piece_bound(), kMaxElements);
  return sum;
}

class ChainedPlan final : public Plan {
 public:
  explicit ChainedPlan(Plans plans) : plans_(std::move(plans)), bound_(sum_of_bounds(plans_)) {}

  [[nodiscard]] Index piece_bound() const override { return bound_; }

  bool next(Index limit, PieceList& out) override {
    out.clear();
    const std::scoped_lock lock(mutex_);
    while (current_ < plans_.size() && std::ssize(out) < limit) {
      if (!plans_[current_]->next(limit - std::ssize(out), taken_)) {
        ++current_;
        continue;
      }
      for (std::size_t piece = 0; piece < taken_.size(); ++piece) out.append(taken_, piece);
    }
    return out.size() > 0;
  }

 private:
  Plans plans_;
  Index bound_;
  std::mutex mutex_;
  std::size_t current_ = 0;
  PieceList taken_;
};

// Each plan hands out its chunks in row-major order, so this is a merge of sorted sequences.
class JoinedPlan final : public Plan {
 public:
  JoinedPlan(Plans plans, Index chunk_count)
      : plans_(std::move(plans)),
        bound_(std::min(sum_of_bounds(plans_), chunk_count)),
        heads_(plans_.size()) {
    for (std::size_t plan = 0; plan < plans_.size(); ++plan) advance(plan);
  }

  [[nodiscard]] Index piece_bound() const override { return bound_; }

  bool next(Index limit, PieceList& out) override {
    out.clear();
    const std::scoped_lock lock(mutex_);
    while (!heap_.empty() && std::ssize(out) < limit) {
      const Shape chunk(heads_[heap_.front()].chunk(0));
      while (!heap_.empty() && std::ranges::equal(heads_[heap_.front()].chunk(0), chunk)) {
        std::ranges::pop_heap(heap_, comes_later());
        const std::size_t plan = heap_.back();
        heap_.pop_back();
        heads_[plan].for_each_pattern(0, [&](const Pattern& it) { out.add_pattern(it); });
        advance(plan);
      }
      out.end_piece(chunk);
    }
    return out.size() > 0;
  }

 private:
  struct ComesLater {
    bool operator()(std::size_t a, std::size_t b) const {
      return std::ranges::lexicographical_compare((*heads)[b].chunk(0), (*heads)[a].chunk(0));
    }
    const std::vector<PieceList>* heads;
  };
  [[nodiscard]] ComesLater comes_later() const { return {&heads_}; }

  // Takes the plan's next piece, and puts the plan back on the heap if there is one.
  void advance(std::size_t plan) {
    while (plans_[plan]->next(1, heads_[plan])) {
      if (heads_[plan].size() == 0) continue;
      heap_.push_back(plan);
      std::ranges::push_heap(heap_, comes_later());
      return;
    }
  }

  Plans plans_;
  Index bound_;
  std::mutex mutex_;
  std::vector<PieceList> heads_;  // Each holds its plan's next piece.
  std::vector<std::size_t> heap_;
};

}  // namespace

std::unique_ptr<Plan> chain_plans(Plans plans) {
  return std::make_unique<ChainedPlan>(std::move(plans));
}

std::unique_ptr<Plan> join_plans(Plans plans, Index chunk_count) {
  return std::make_unique<JoinedPlan>(std::move(plans), chunk_count);
}

}  // namespace slab
