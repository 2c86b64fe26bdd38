#include "query/reduce/workers.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "query/reduce/cell_reader.hpp"
#include "query/reduce/written_cells.hpp"

namespace slab {
namespace {

// A cell stays in the cache between its read and its tallies, and still pays for planning a read.
constexpr std::uint64_t kCellNbytes = 1 * kMiB;

// The cells of points and unions cut through chunks, so they are few and all threads read each.
constexpr std::uint64_t kCellOfOrdinalsNbytes = 16 * kMiB;

constexpr std::uint64_t kCellTalliesNbytes = 256 * kKiB;
constexpr std::uint64_t kDeviceCellTalliesNbytes = 16 * kMiB;

constexpr std::uint64_t kUnusedCacheNbytes = 16 * kMiB;

// Each read of a remote file waits for a round trip.
constexpr std::uint64_t kRemoteReadNbytes = 2 * kMiB;

// Tasks stay short enough for there to be this many, so that threads finish together. If their
// tallies are large they are fewer, since some of those wait for each level of the merge tree.
constexpr Index kLeastTaskCount = 128;
constexpr Index kLeastLargeTaskCount = 16;
constexpr std::uint64_t kLargeTalliesNbytes = 4 * kMiB;

// Clearing and merging a task's tallies is little work if its elements are so many times as large.
constexpr std::uint64_t kElementBytesPerTallyByte = 4;

Index wanted_depth(const ReductionJob& job) {
  const std::uint64_t nbytes = kElementBytesPerTallyByte * job.recipe.nbytes_per_output();
  return std::max<Index>(static_cast<Index>(nbytes) / job.memory_type.size, 16);
}

CellLimits choose_limits(const ReductionJob& job, const StorageSurvey& storage) {
  const bool is_product = std::holds_alternative<Product>(job.space.selection());
  std::uint64_t nbytes = is_product ? kCellNbytes : kCellOfOrdinalsNbytes;
  std::uint64_t tallies_nbytes = kCellTalliesNbytes;
  if (job.target != nullptr) {
    nbytes = job.target->options.scratch_nbytes;
    tallies_nbytes = kDeviceCellTalliesNbytes;
  }
  const auto count_in = [](std::uint64_t room, std::uint64_t each) {
    return static_cast<Index>(std::clamp<std::uint64_t>(room / each, 1, Index{1} << 32));
  };
  // Only what is selected is read of an unfiltered tile, but each costs a look-up.
  const std::uint64_t cost_of_tile = storage.is_filtered ? storage.tile_nbytes : kKiB;
  const bool limits_tiles = is_product && job.target == nullptr;
  return {.elements = count_in(nbytes, job.memory_type.size),
          .outputs = count_in(tallies_nbytes, job.recipe.nbytes_per_output()),
          .tiles = limits_tiles ? count_in(nbytes, std::max(cost_of_tile, kKiB)) : kMaxElements,
          .depth = wanted_depth(job)};
}

// Says how the threads share the work. Unlike the cells and the tasks, it has no say in the
// results.
struct Sharing {
  int threads = 1;
  bool reads_on_all_threads = false;
  Index cells_per_read = 1;
  std::uint64_t spare_nbytes = 0;
};

Sharing choose_sharing(const ReductionJob& job, const StorageSurvey& storage, const CellGrid& grid,
                       Index cell_count, const ReadOptions& options) {
  // libhdf5 stays on the caller's thread.
  if (job.target != nullptr || grid.is_of_ordinals() || storage.cuts_through_chunks ||
      storage.needs_libhdf5 || cell_count <= 1) {
    return {.reads_on_all_threads = true};
  }
  const std::uint64_t cell_nbytes = grid.cell_size() * job.memory_type.size;
  const std::uint64_t chunks_nbytes = grid.tiles_per_cell() * storage.tile_nbytes;
  const bool may_join_cells =
      job.row_mask == nullptr &&
      std::ranges::all_of(std::get<Product>(job.space.selection()).axes,
                          [](const AxisSelection& axis) { return axis.index() == 0; });
  Sharing sharing;
  if (storage.is_remote && may_join_cells) {
    sharing.cells_per_read = static_cast<Index>(ceil_div(kRemoteReadNbytes, chunks_nbytes));
  }
  const Index wanted =
      storage.is_remote
          ? threads_for_requests(ceil_div(cell_count, sharing.cells_per_read), options.threads)
          : threads_for(saturating_multiply<std::uint64_t>(cell_count, kCellNbytes), cell_count,
                        options.threads);
  const std::uint64_t nbytes_each = sharing.cells_per_read * cell_nbytes + 3 * storage.tile_nbytes +
                                    2 * grid.outputs_per_cell() * job.recipe.nbytes_per_output();
  sharing.threads = std::max(static_cast<int>(options.affordable_threads(wanted, nbytes_each)), 1);

  // What memory is left over goes to inflating several chunks at once, which needs no scratch. By
  // default that includes the room of the chunk cache, which a reduction passes by.
  const std::uint64_t share =
      (options.memory_nbytes + (options.may_take_more_memory ? kUnusedCacheNbytes : 0)) /
      sharing.threads;
  sharing.spare_nbytes = share - std::min(share, nbytes_each - 2 * storage.tile_nbytes);
  const auto in_batch = ceil_div<Index>(InflateBatch::kMaxChunks, grid.tiles_per_cell());
  const std::uint64_t more_nbytes = (in_batch - 1) * cell_nbytes;
  if (storage.is_filtered && may_join_cells && in_batch > sharing.cells_per_read &&
      cell_count >= in_batch * sharing.threads &&
      sharing.spare_nbytes > more_nbytes + (InflateBatch::kMaxChunks + 1) * storage.tile_nbytes) {
    sharing.cells_per_read = in_batch;
    sharing.spare_nbytes -= more_nbytes;
  }
  return sharing;
}

class ReductionRun {
 public:
  ReductionRun(const ReductionJob& job, const ReadOptions& options)
      : ReductionRun(job, options, StorageSurvey(job.dataset, job.space, options.threads)) {}

  void run() {
    report_progress();
    run_workers(
        sharing_.threads, [this](Worker& worker) { Tallier(*this, worker).run(); },
        [this] { report_progress(); });
    if (options_.progress) options_.progress(total_nbytes_, total_nbytes_);
  }

 private:
  // This is one thread's part.
  class Tallier {
   public:
    Tallier(ReductionRun& whole, Worker& worker) : whole_(whole), worker_(worker) {}

    void run() {
      worker_.take_tasks([this] {
        const std::vector<Task> tasks = whole_.queue_->take(whole_.sharing_.cells_per_read);
        cells_.clear();
        next_cell_ = read_end_ = 0;
        for (const Task& task : tasks) {
          for (const Task::Part& part : task.parts) {
            if (part.is_written) cells_.push_back(part.positions);
          }
        }
        for (const Task& task : tasks) tally(task);
        return !tasks.empty();
      });
    }

   private:
    void tally(const Task& task) {
      const CellGrid& grid = whole_.grid_;
      Box positions = task.parts[0].positions;
      for (const Task::Part& part : task.parts) positions = box_around(positions, part.positions);
      if (partial_ == nullptr) partial_ = std::make_unique<Partial>(job_.recipe);
      partial_->reset(grid.window_of(positions));
      for (const Task::Part& part : task.parts) {
        if (worker_.is_stopped()) return;
        add(part);
        whole_.done_ += element_count(sizes_of(part.positions));
        if (worker_.number() == 0) whole_.report_progress();
      }
      if (auto complete = whole_.tree_.hand_in(task.id, partial_)) {
        complete->write(grid.axes());
        partial_ = std::move(complete);
      }
    }

    void add(const Task::Part& part) {
      if (!part.is_written)
        return walk_.add_unwritten(part.positions, whole_.fill_.data(), *partial_);
      if (next_cell_ == read_end_) {
        read_end_ = std::min(next_cell_ + whole_.sharing_.cells_per_read, std::ssize(cells_));
        elements_ = reader_.read(std::span(cells_).subspan(next_cell_, read_end_ - next_cell_));
      }
      if (job_.target != nullptr) {
        walk_.add_from_device(part.positions, elements_, *job_.target, *partial_);
      } else {
        walk_.add(part.positions, elements_, *partial_);
      }
      elements_.first += element_count(sizes_of(cells_[next_cell_++]));
    }

    ReductionRun& whole_;
    Worker& worker_;
    const ReductionJob& job_ = whole_.job_;
    CellWalk walk_{whole_.grid_.axes(), job_.recipe, job_.scalar, job_.skipping};
    CellReader reader_{whole_.source()};
    std::unique_ptr<Partial> partial_;

    // These are the written cells of the present tasks. Those before `read_end_` have been read.
    std::vector<Box> cells_;
    Index next_cell_ = 0;
    Index read_end_ = 0;
    CellElements elements_{};
  };

  ReductionRun(const ReductionJob& job, const ReadOptions& options, const StorageSurvey& storage)
      : job_(job),
        options_(options),
        grid_(job.space, storage, job.result_shape, choose_limits(job, storage)),
        for_reads_(options) {
    std::optional<std::vector<Index>> written = find_written_cells(job.dataset, grid_);
    const Index cell_count = written ? std::ssize(*written) : grid_.cell_count();
    if (written) {
      const Dataset unwritten = job.dataset.unwritten({1});
      read_dense(unwritten, job.memory_type, Space(unwritten.header().extent), {}, fill_);
      if (job.has_booleans) make_true_bytes_one(fill_.bytes());
    }
    const Index depth = grid_.cell_size() / grid_.outputs_per_cell();
    const bool has_large_tallies =
        grid_.outputs_per_cell() * job.recipe.nbytes_per_output() > kLargeTalliesNbytes;
    const Index task_count = has_large_tallies ? kLeastLargeTaskCount : kLeastTaskCount;
    const Index cells_per_task =
        std::min(ceil_div(wanted_depth(job), depth), std::max<Index>(cell_count / task_count, 1));
    queue_.emplace(grid_, std::move(written), cells_per_task);
    sharing_ = choose_sharing(job, storage, grid_, cell_count, options);
    for_reads_.progress = [this](std::uint64_t /*done*/, std::uint64_t /*total*/) {
      return may_go_on();
    };
  }

  [[nodiscard]] CellSource source() const {
    return {.dataset = job_.dataset,
            .memory_type = job_.memory_type,
            .has_booleans = job_.has_booleans,
            .grid = grid_,
            .wants_validity = job_.skipping.invalid,
            .row_mask = job_.row_mask,
            .options = sharing_.reads_on_all_threads ? &for_reads_ : nullptr,
            .spare_nbytes = sharing_.spare_nbytes,
            .target = job_.target};
  }

  [[nodiscard]] std::uint64_t nbytes_of(Index count) const {
    return saturating_multiply<std::uint64_t>(count, job_.memory_type.size);
  }

  // A read ignores the answer to its last report, so a refusal is kept.
  bool may_go_on() {
    const std::uint64_t done = nbytes_of(done_);
    is_cancelled_ = is_cancelled_ || (options_.progress && done < total_nbytes_ &&
                                      !options_.progress(done, total_nbytes_));
    return !is_cancelled_;
  }

  void report_progress() {
    if (!may_go_on()) fail_cancelled();
  }

  const ReductionJob& job_;
  const ReadOptions& options_;
  CellGrid grid_;
  ReadOptions for_reads_;
  Buffer fill_;  // It has the fill value if some cells are left out as unwritten.
  std::optional<TaskQueue> queue_;
  Sharing sharing_;
  MergeTree tree_;
  std::uint64_t total_nbytes_ = nbytes_of(job_.space.selected_count());
  std::atomic<Index> done_ = 0;
  bool is_cancelled_ = false;
};

}  // namespace

void run_reduction(const ReductionJob& job, const ReadOptions& options) {
  ReductionRun(job, options).run();
}

}  // namespace slab
