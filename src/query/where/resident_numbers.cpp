#include "query/where/resident_numbers.hpp"

#include <algorithm>

namespace slab {
namespace {

// The GPU copies some thousands of numbers in the time that the host takes to list a run.
constexpr Index kNumbersWorthARun = 8192;
constexpr Index kFreeRuns = 1024;

// This output notes where the elements are, and moves none.
class RunCollector final : public BufferOutput, private TransferSink {
 public:
  RunCollector(const Transfer& transfer, Index offset)
      : BufferOutput(transfer),
        offset_(offset),
        max_runs_(kFreeRuns + transfer.element_count() / kNumbersWorthARun) {}

  void with_sink(FunctionRef<void(TransferSink&)> work) override { work(*this); }

  std::optional<NumberRuns> take_runs() {
    if (has_given_up_) return std::nullopt;
    std::ranges::sort(runs_, {}, [](const NumberRun& run) { return run.ordinals.begin; });
    return std::move(runs_);
  }

 private:
  void begin(const Transfer& /*transfer*/) override {}

  void deliver(const ChunkView& chunk, const Pattern& pattern) override {
    if (pattern.loops.size() > 1) {
      for (Index i = 0; i < pattern.loops[0].count && !has_given_up_; ++i) {
        deliver(chunk, pattern.inner(i));
      }
      return;
    }
    const Loop row = pattern.loops.empty() ? Loop{1, 1, 1, nullptr} : pattern.loops[0];
    has_given_up_ = has_given_up_ || chunk.is_unwritten() || row.pairs != nullptr ||
                    row.memory_step != 1 || std::ssize(runs_) > max_runs_;
    if (has_given_up_) return;
    add({{pattern.memory_offset, pattern.memory_offset + row.count},
         {chunk.data + (pattern.chunk_offset - chunk.first) * chunk.element_step + offset_,
          row.chunk_step * chunk.element_step}});
  }

  // The tiles of an allocation follow one another, so a whole column is just a few runs.
  void add(const NumberRun& run) {
    NumberRun* const last = runs_.empty() ? nullptr : &runs_.back();
    if (last != nullptr && last->ordinals.end == run.ordinals.begin &&
        last->numbers.step == run.numbers.step &&
        last->numbers.element(last->ordinals.size()) == run.numbers.data) {
      last->ordinals.end = run.ordinals.end;
    } else {
      runs_.push_back(run);
    }
  }

  Index offset_;
  Index max_runs_;
  NumberRuns runs_;
  bool has_given_up_ = false;
};

bool is_stored_as_scalar(const Datatype& stored, const Operand& operand) {
  const Conversion conversion(stored, *operand.memory_type);
  const Index size = conversion.to_size();
  return conversion.steps().size() == 1 &&
         conversion.steps()[0].kind == ConversionStep::Kind::copy && operand.offset % size == 0 &&
         stored.size % size == 0;
}

}  // namespace

std::optional<NumberRuns> find_resident_numbers(const Dataset& dataset, const Operand& operand,
                                                const Space& space, TileVisitor visit_tiles) {
  if (!std::holds_alternative<Product>(space.selection()) ||
      !is_stored_as_scalar(*dataset.header().type, operand)) {
    return std::nullopt;
  }
  const Transfer transfer = in_context(
      [&] { return dataset.name_in_messages(); },
      [&] { return Transfer({dataset, *operand.memory_type, nullptr, space, nullptr, SIZE_MAX}); });
  RunCollector collector(transfer, operand.offset);
  return visit_tiles(transfer, collector) ? collector.take_runs() : std::nullopt;
}

}  // namespace slab
