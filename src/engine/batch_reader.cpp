#include "engine/batch_reader.hpp"

#include <algorithm>

#include "base/thread_pool.hpp"
#include "engine/write/access.hpp"
#include "select/selection_part.hpp"

namespace slab {

BatchReader::BatchReader(Dataset dataset, TypePtr memory_type, Space file_space,
                         std::size_t batch_nbytes, ReadOptions options)
    : dataset_(std::move(dataset)),
      type_(std::move(memory_type)),
      space_(std::move(file_space)),
      batch_nbytes_(std::min<std::size_t>(batch_nbytes, kMaxElements)),
      options_(std::move(options)) {
  const DatasetAccess now(dataset_);
  std::optional<ColumnBuilder> builder;
  if (type_->has_variable_part()) builder.emplace(*now, type_, options_.threads);
  in_context([&] { return dataset_.where(); },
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
}

bool BatchReader::finish_fetch() {
  if (fetch_->generation != fork_generation()) {
    std::ignore = std::exchange(fetch_, std::make_unique<Fetch>()).release();
  }
  if (!fetch_->thread.joinable()) return false;
  fetch_->thread.join();
  if (fetch_->failure) std::rethrow_exception(std::exchange(fetch_->failure, nullptr));
  return true;
}

const Batch& BatchReader::next() {
  const Index first = current_.first + current_.count;
  const Index total = space_.selected_count();
  const auto nbytes_of = [&](Index count) {
    return saturating_multiply<std::uint64_t>(count, type_->size);
  };
  const bool goes_on = !options_.progress || options_.progress(nbytes_of(first), nbytes_of(total));
  if (first == total) return current_ = {.first = total};
  if (!goes_on) fail(Cause::cancelled, "the progress callback cancelled the read");

  if (!finish_fetch()) fetch(first);
  std::swap(current_, fetch_->batch);
  fetch_->batch.values.reset();

  // libhdf5 stays on the caller's thread, which may be using it too. And a batch that was read
  // ahead would miss a write.
  const Index following = first + current_.count;
  if (following < total && !dataset_.needs_fallback() && dataset_.file().writer() == nullptr) {
    fetch_->thread = start_thread([this, following] {
      try {
        fetch(following);
      } catch (...) {
        fetch_->failure = std::current_exception();
      }
    });
  }
  return current_;
}

void BatchReader::read_part(const Dataset& dataset, const Datatype& type, Index first,
                            Buffer& out) const {
  Space part(space_.extent());
  part.select(selection_part(space_.selection(), space_.shape(), dataset_.header().chunk_shape,
                             first,
                             std::max<Index>(1, static_cast<Index>(batch_nbytes_) / type.size)));
  ReadOptions options = options_;
  options.progress = [this](std::uint64_t, std::uint64_t) { return !fetch_->is_cancelled; };
  read_dense(dataset, type, part, options, out);
}

void BatchReader::fetch(Index first) const {
  Fetch& state = *fetch_;
  state.batch.first = first;
  const DatasetAccess now(dataset_);
  if (!type_->has_variable_part()) {
    read_part(*now, *type_, first, state.batch.elements);
    state.batch.count = static_cast<Index>(state.batch.elements.size()) / type_->size;
    return;
  }
  const ColumnBuilder builder(*now, type_, options_.threads);
  const std::uint64_t version = dataset_.file().version();
  if (std::exchange(state.staged_version, version) != version ||
      state.staged_used == state.staged.size()) {
    Buffer staged = std::move(state.staged);
    state.staged_used = 0;
    read_part(*now, builder.staged_type(), first, staged);
    state.staged = std::move(staged);
  }
  const Bytes left = state.staged.bytes().subspan(state.staged_used);
  state.batch.count = builder.count_fitting(left, batch_nbytes_);
  Buffer taken(state.batch.count * builder.staged_type().size);
  const std::size_t nbytes = taken.size();
  std::ranges::copy(left.first(nbytes), taken.data());
  state.batch.values = std::make_shared<Column>(builder.build(std::move(taken)));
  state.staged_used += nbytes;
}

}  // namespace slab
