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
      target_(target) {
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
  if (fetch_->generation != fork_generation()) {
    std::ignore = std::exchange(fetch_, std::make_unique<Fetch>()).release();
  }
  if (!fetch_->thread.joinable()) return false;
  fetch_->thread.join();
  const std::exception_ptr failure = std::exchange(fetch_->failure, nullptr);
  if (!failure) return true;
  if (!dataset_.header().is_virtual()) std::rethrow_exception(failure);
  // A source may have needed libhdf5. Any other failure comes again on the caller's thread.
  return reads_ahead_ = false;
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

  if (!finish_fetch()) {
    release(fetch_->batch, wait);
    fetch(first, false);
  }
  std::swap(current_, fetch_->batch);
  if (!wait) release(fetch_->batch, wait);

  // libhdf5 stays on the caller's thread, which may be using it too. And a batch that was read
  // ahead would miss a write.
  const Index following = first + current_.count;
  if (following < total && reads_ahead_) {
    fetch_->thread = start_thread([this, following, wait] {
      try {
        release(fetch_->batch, wait);
        fetch(following, true);
      } catch (...) {
        fetch_->failure = std::current_exception();
      }
    });
  }
  return current_;
}

Space BatchReader::part_from(Index first, Index max_count) const {
  Space part(space_.extent());
  part.select(selection_part(space_.selection(), space_.shape(), dataset_.header().chunk_shape,
                             first, std::max<Index>(max_count, 1)));
  return part;
}

ReadOptions BatchReader::fetch_options(bool is_ahead) const {
  ReadOptions options = options_;
  options.may_use_libhdf5 = !is_ahead;
  options.progress = [this](std::uint64_t, std::uint64_t) { return !fetch_->is_cancelled; };
  return options;
}

// Their size shows only once they are read, so it goes by the last batch, and tries again with
// fewer if it must.
void BatchReader::fetch_from_sources(const Dataset& now, const ReadOptions& options) const {
  Fetch& state = *fetch_;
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

void BatchReader::fetch(Index first, bool is_ahead) const {
  const ReadOptions options = fetch_options(is_ahead);
  const auto part_of = [&](const Datatype& type) {
    return part_from(first, static_cast<Index>(batch_nbytes_) / type.size);
  };
  Fetch& state = *fetch_;
  state.batch.first = first;
  const DatasetAccess now(dataset_);
  if (!type_->has_variable_part()) {
    const Space part = part_of(*type_);
    if (target_) {
      state.batch.device_elements = read_dense_to_device(*now, *type_, part, options, *target_);
    } else {
      read_dense(*now, *type_, part, options, state.batch.elements);
    }
    state.batch.count = part.selected_count();
    return;
  }
  if (has_scattered_heaps(*now, *type_)) return fetch_from_sources(*now, options);
  const ColumnBuilder builder(*now, type_, options_.threads, target_);
  const std::uint64_t version = dataset_.file().snapshot().version();
  if (std::exchange(state.staged_version, version) != version ||
      state.staged_used == state.staged.size()) {
    Buffer staged = std::move(state.staged);
    state.staged_used = 0;
    const Datatype& type = builder.staged_type();
    read_dense(*now, type, part_of(type), options, staged);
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
