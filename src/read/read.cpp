#include "read/read.hpp"

#include <atomic>

#include "base/cgroup.hpp"
#include "base/parallel.hpp"

namespace slab {
namespace {

class ReadLoop {
 public:
  ReadLoop(ReadPlan plan, Output& output, const ReadOptions& options)
      : plan_(plan), output_(output), options_(options) {
    for (std::size_t part = 0; options.progress && part < plan.size(); ++part) {
      total_ += plan[part]->element_count() * output.progress_per_element(part);
    }
  }

  void run() {
    const int workers = output_.count_workers(options_);
    report_progress();
    output_.prepare();
    const auto work = [this](Worker& worker) {
      if (worker.number() != 0 && !has_work_for(worker.number())) return;
      output_.with_reader([&](RunReader& reader) { read_parts(worker, reader); });
    };
    run_workers(workers, work, [this] { report_progress(); });
    if (options_.progress) options_.progress(total_, total_);
  }

 private:
  // All pieces of the parts before this one have been handed out.
  [[nodiscard]] std::size_t first_open_part() const {
    return first_open_part_.load(std::memory_order_relaxed);
  }

  // A reader for a GPU takes staging memory, so none is opened without work for it.
  [[nodiscard]] bool has_work_for(int helper) const {
    return first_open_part() < plan_.size() && !output_.dismiss(helper);
  }

  void read_parts(Worker& worker, RunReader& reader) {
    for (std::size_t part = first_open_part(); part < plan_.size() && !worker.has_given_way();
         part = std::max(part + 1, first_open_part())) {
      if (plan_[part]->element_count() == 0) continue;
      PieceList& pieces = reader.begin(part);
      const Index run_length = output_.pieces_per_run(part);
      const auto read_next_run = [&] {
        if (!take_run(part, run_length, pieces)) return false;
        reader.read(pieces);
        count_progress(part, pieces);
        return true;
      };
      worker.take_tasks(read_next_run, reader.may_give_way());
      if (worker.is_stopped()) return;
      reader.end();
    }
  }

  bool take_run(std::size_t part, Index length, PieceList& pieces) {
    if (plan_[part]->pieces().next(length, pieces)) return true;
    if (part >= first_open_part()) first_open_part_.store(part + 1, std::memory_order_relaxed);
    if (part + 1 == plan_.size()) output_.note_last_run();
    return false;
  }

  void count_progress(std::size_t part, const PieceList& pieces) {
    if (!options_.progress) return;
    done_.fetch_add(pieces.element_count() * output_.progress_per_element(part),
                    std::memory_order_relaxed);
  }

  void report_progress() const {
    const std::uint64_t done = done_.load(std::memory_order_relaxed);
    if (options_.progress && done < total_ && !options_.progress(done, total_)) fail_cancelled();
  }

  ReadPlan plan_;
  Output& output_;
  const ReadOptions& options_;
  std::uint64_t total_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<std::size_t> first_open_part_ = 0;
};

}  // namespace

std::uint64_t ReadOptions::affordable_threads(std::uint64_t wanted,
                                              std::uint64_t nbytes_each) const {
  const std::uint64_t fitting = quotient(memory_nbytes, nbytes_each);
  if (fitting >= wanted || !may_take_more_memory) return std::min(fitting, wanted);
  return std::clamp(usable_memory_nbytes() / 4 / nbytes_each, fitting, wanted);
}

void fail_cancelled() {
  fail(Cause::cancelled, "the progress callback cancelled the read");
}

void read(ReadPlan plan, Output& output, const ReadOptions& options) {
  ReadLoop(plan, output, options).run();
}

}  // namespace slab
