#include "values/batch_reader.hpp"

#include <algorithm>

#include "base/thread_pool.hpp"
#include "device/gpus.hpp"
#include "file/access.hpp"
#include "read/host_read.hpp"
#include "select/selection_part.hpp"
#include "values/device_release.hpp"

namespace slab {

BatchReader::BatchReader(Dataset dataset, TypePtr memory_type, Space file_space,
                         std::size_t batch_nbytes, ReadOptions options,
                         std::optional<DeviceTarget> target)
    : dataset_(std::move(dataset)),
      type_(std::move(memory_type)),
      space_(std::move(file_space)),
      batch_nbytes_(std::min<std::size_t>(batch_nbytes, kMaxElements)),
      options_(std::move(options)),
      target_(std::move(target)) {
  std::ignore = mark_callers_work();  // Checks the GPU and the stream.
  const DatasetAccess now(dataset_);
  std::optional<ColumnBuilder> builder;
  if (type_->has_variable_part()) builder.emplace(*now, type_, options_.threads);
  in_context([&] { return dataset_.name_in_messages(); },
             [&] {
               const Conversion possible(*now->header().type,
                                         builder ? builder->staged_type() : *type_);
               count_selected(space_, now->header().extent);
             });
}

BatchReader::~BatchReader() {
  stop_overlapping();
  fetch_->is_cancelled = true;
  if (fetch_->generation != fork_generation()) std::ignore = fetch_.release();
  if (fetch_ != nullptr && fetch_->thread.joinable()) fetch_->thread.join();
  if (!target_) return;
  try {
    wait_for_callers_work();
    release_without_wait(std::move(current_.values));
    if (fetch_ != nullptr) release_without_wait(std::move(fetch_->batch.values));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): then no work can be running.
  }
}

void BatchReader::wait_for_callers_work() const {
  try {
    mark_callers_work()();
  } catch (const Error&) {  // A stream that is capturing cannot tell of its earlier work.
    wait_for_device(target_->device);
  }
}

BatchReader::Wait BatchReader::mark_callers_work() const {
  return target_ ? make_stream_waiter(target_->device, target_->options.stream.value()) : Wait();
}

void BatchReader::release(Batch& batch, const Wait& wait) {
  if (wait && (batch.device_elements != nullptr || batch.values != nullptr)) wait();
  batch.device_elements.reset();
  release_without_wait(std::move(batch.values));
}

bool BatchReader::finish_fetch() {
  if (!fetch_->thread.joinable()) return false;
  fetch_->thread.join();
  const std::exception_ptr failure = std::exchange(fetch_->failure, nullptr);
  if (!failure) return true;
  // A source may have needed libhdf5, or a chunk more than half of a limit. Any other failure comes
  // again on the caller's thread.
  if (dataset_.header().is_virtual()) return reads_ahead_ = false;
  if (overlaps_) return false;
  std::rethrow_exception(failure);
}

const Batch& BatchReader::next() {
  const Index first = current_.first + current_.count;
  const Index total = space_.selected_count();
  const auto nbytes_of = [&](Index count) {
    return saturating_multiply<std::uint64_t>(count, type_->size);
  };
  const bool goes_on = !options_.progress || options_.progress(nbytes_of(first), nbytes_of(total));
  const Wait wait = mark_callers_work();
  if (first == total) {
    release(fetch_->batch, wait);
    release(current_, wait);
    return current_ = {.first = total};
  }
  if (!goes_on) fail_cancelled();
  if (fetch_->generation != fork_generation()) {
    std::ignore = std::exchange(fetch_, std::make_unique<Fetch>()).release();
  }

  if (overlaps_) start_overlapping_fetch(first, wait);
  if (!finish_fetch()) {
    stop_overlapping();
    release(fetch_->batch, wait);
    fetch(*fetch_, first, options_, target_);
  }
  std::swap(current_, fetch_->batch);
  if (!wait) release(fetch_->batch, wait);

  // libhdf5 stays on the caller's thread, which may be using it too. And a batch that was read
  // ahead would miss a write.
  const Index following = first + current_.count;
  if (overlapping_->thread.joinable()) {
    std::swap(fetch_, overlapping_);
  } else if (following < total && reads_ahead_) {
    start_fetch(*fetch_, following, wait, nullptr);
  }
  return current_;
}

void BatchReader::start_fetch(Fetch& state, Index first, const Wait& wait,
                              std::shared_ptr<Gate> earlier) {
  ReadOptions options = options_;
  options.may_use_libhdf5 = false;
  std::optional<DeviceTarget> target = target_;
  state.gate = std::make_shared<Gate>();
  if (target && overlaps_) {
    options.threads /= 2;
    options.memory_nbytes /= 2;
    target->options.staging_nbytes /= 2;
    target->options.scratch_nbytes /= 2;
    target->options.on_last_run = [gate = state.gate] { gate->open(); };
  }
  state.thread = start_thread([=, this, &state, earlier = std::move(earlier)] {
    try {
      release(state.batch, wait);
      if (earlier != nullptr) earlier->wait();
      fetch(state, first, options, target);
    } catch (...) {
      state.failure = std::current_exception();
    }
    state.gate->open();
  });
  if (!state.thread.joinable()) release(state.batch, wait);
}

bool BatchReader::is_worth_overlapping() const {
  const DatasetHeader& header = dataset_.header();
  return reads_ahead_ && target_ && target_->options.decode != RunsOn::host &&
         options_.threads != 1 && !type_->has_variable_part() &&
         (header.is_virtual() || header.pipeline.compressed_form(0));
}

// Starts on the batch after the one at `first`, and on that one too if this is the first call.
void BatchReader::start_overlapping_fetch(Index first, const Wait& wait) {
  const Index following = first + part_of_type(first, *type_).selected_count();
  if (following == space_.selected_count()) return;
  if (!fetch_->thread.joinable()) start_fetch(*fetch_, first, wait, nullptr);
  if (!fetch_->thread.joinable()) return;
  overlapping_->batch.device_elements = std::move(current_.device_elements);
  start_fetch(*overlapping_, following, wait, fetch_->gate);
}

// No caller has seen the batch that this drops.
void BatchReader::stop_overlapping() {
  overlaps_ = false;
  if (!overlapping_->thread.joinable()) return;
  overlapping_->is_cancelled = true;
  overlapping_->thread.join();
  overlapping_->batch = {};
}

Space BatchReader::part_from(Index first, Index max_count) const {
  Space part(space_.extent());
  part.select(selection_part(space_.selection(), space_.shape(), dataset_.header().chunk_shape,
                             first, std::max<Index>(max_count, 1)));
  return part;
}

Space BatchReader::part_of_type(Index first, const Datatype& type) const {
  return part_from(first, static_cast<Index>(batch_nbytes_) / type.size);
}

// Their size shows only once they are read, so it goes by the last batch, and tries again with
// fewer if it must.
void BatchReader::fetch_from_sources(Fetch& state, const Dataset& now,
                                     const ReadOptions& options) const {
  while (true) {
    const Space part = part_from(state.batch.first, state.likely_count);
    Column values = read_values(now, type_, part, options, target_);
    const double filled = static_cast<double>(values.nbytes()) / static_cast<double>(batch_nbytes_);
    const auto count = static_cast<double>(values.count);
    state.likely_count = static_cast<Index>(std::min({0.9 * count / filled, 16 * count, 1e9}));
    if (values.nbytes() > batch_nbytes_ && values.count > 1) continue;
    state.batch.count = values.count;
    state.batch.values = with_wait_on_release(std::make_shared<Column>(std::move(values)));
    return;
  }
}

void BatchReader::fetch(Fetch& state, Index first, ReadOptions options,
                        const std::optional<DeviceTarget>& target) const {
  options.progress = [&state](std::uint64_t, std::uint64_t) { return !state.is_cancelled; };
  state.batch.first = first;
  const DatasetAccess now(dataset_);
  if (!type_->has_variable_part()) {
    const Space part = part_of_type(first, *type_);
    if (target) {
      state.batch.device_elements = read_dense_to_device(*now, *type_, part, options, *target);
    } else {
      read_dense(*now, *type_, part, options, state.batch.elements);
    }
    state.batch.count = part.selected_count();
    return;
  }
  if (has_scattered_heaps(*now, *type_)) return fetch_from_sources(state, *now, options);
  const ColumnBuilder builder(*now, type_, options_.threads, target_);
  const std::uint64_t version = dataset_.file().snapshot().version();
  if (std::exchange(state.staged_version, version) != version ||
      state.staged_used == state.staged.size()) {
    Buffer staged = std::move(state.staged);
    state.staged_used = 0;
    const Datatype& type = builder.staged_type();
    read_dense(*now, type, part_of_type(first, type), options, staged);
    state.staged = std::move(staged);
  }
  const Bytes left = state.staged.bytes().subspan(state.staged_used);
  state.batch.count = builder.count_fitting(left, batch_nbytes_);
  const std::size_t nbytes = state.batch.count * builder.staged_type().size;
  state.batch.values =
      with_wait_on_release(std::make_shared<Column>(builder.build(left.first(nbytes))));
  state.staged_used += nbytes;
}

}  // namespace slab
