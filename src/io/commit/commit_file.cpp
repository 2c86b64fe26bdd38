#include "io/commit/commit_file.hpp"

#include <algorithm>

namespace slab {
namespace {

// Passes on the bytes of `range` in blocks. It skips those that `next_data` says are holes.
void for_each_block(const ByteSource& file, ByteRange range,
                    FunctionRef<std::uint64_t(std::uint64_t)> next_data,
                    FunctionRef<void(std::uint64_t, Bytes)> visit) {
  Buffer block;
  for (; range.begin = next_data(range.begin), !range.empty(); range.begin += block.size()) {
    file.read(range.begin, block.reset(std::min<std::uint64_t>(range.size(), kMiB)));
    visit(range.begin, block.bytes());
  }
}

}  // namespace

CommitFile::CommitFile(std::unique_ptr<WritableFile> disk, const FoundState& found)
    : disk_(std::move(disk)), id_(disk_->id()), is_nameless_(false), target_(id_) {
  reload(found);
}

CommitFile::CommitFile(std::unique_ptr<WritableFile> disk)
    : disk_(std::move(disk)), id_(disk_->id()), is_nameless_(true), target_(id_) {
  changes_.emplace(*disk_, 0, nullptr);
}

CommitFile::CommitFile(std::unique_ptr<WritableFile> replacement, std::unique_ptr<WritableFile> old,
                       const FoundState& found)
    : replaced_(std::move(old)),
      disk_(std::move(replacement)),
      id_(disk_->may_publish() ? disk_->id() : replaced_->id()),
      is_nameless_(true),
      committed_(found.committed),
      target_(replaced_->id()) {
  claim_.emplace(*replaced_, found);
  changes_.emplace(*disk_, 0, nullptr);
}

bool CommitFile::commits_to(FileId file) const {
  const std::scoped_lock lock(target_mutex_);
  return target_ == file;
}

void CommitFile::set_target(std::optional<FileId> target) {
  const std::scoped_lock lock(target_mutex_);
  target_ = target;
}

void CommitFile::reload(const FoundState& found) {
  claim_.emplace(*disk_, found);
  start_from(found.committed);
}

void CommitFile::start_from(CommittedState state) {
  committed_ = state;
  unfinished_.reset();
  is_claim_left_.reset();
  is_in_doubt_ = false;
  changes_.emplace(*disk_, state.nbytes, &*claim_);
}

void CommitFile::commit(std::uint64_t superblock_offset) {
  changes_->complete_tail();
  const CommittedState next{size(), superblock_offset};
  if (!is_nameless_) {
    claim_->take();
    claim_->verify();
    const std::uint64_t log_start = log_start_for(next);
    if (disk_->size() != log_start) disk_->resize(log_start);
    write_log(
        *disk_, next,
        [&](CommitLog::Builder& log) {
          changes_->for_each_held(
              [&](std::uint64_t offset, Bytes bytes) { log.add(offset, bytes); });
        },
        [&] { disk_->resize(log_start); });
    finish_commit();
  } else if (!publish(next)) {
    copy_into_replaced(next);
    finish_commit();
  }
  make_name_durable();
}

void CommitFile::set_durability(Durability durability) {
  if (durability == Durability::disk && has_left_out_sync_) {
    const bool was_in_doubt = std::exchange(is_in_doubt_, true);
    disk_->sync();
    is_in_doubt_ = was_in_doubt;
    has_left_out_sync_ = false;
  }
  durability_ = durability;
  disk_->expect(durability);
  if (replaced_ != nullptr) replaced_->expect(durability);
  if (!is_in_doubt_) make_name_durable();
}

void CommitFile::sync(WritableFile& file) {
  durability_ == Durability::disk ? file.sync() : void(has_left_out_sync_ = true);
}

void CommitFile::make_name_durable() {
  if (is_name_durable_ || durability_ != Durability::disk) return;
  is_in_doubt_ = true;
  disk_->sync_name();
  is_name_durable_ = true;
  is_in_doubt_ = false;
}

bool CommitFile::publish(CommittedState next) {
  if (!disk_->may_publish()) return false;
  disk_->resize(next.nbytes);
  is_in_doubt_ = true;  // After a failed sync, there is no telling which pages the kernel dropped.
  sync(*disk_);
  is_in_doubt_ = false;
  if (claim_) claim_->verify();
  if (!disk_->publish()) return false;
  set_target(disk_->id());
  is_nameless_ = is_name_durable_ = false;
  reload({Sighting(*disk_), next});
  replaced_.reset();
  return true;
}

// What lies over the old bytes, the claim and the new superblock goes through the log. The rest is
// a tail like any other.
void CommitFile::copy_into_replaced(CommittedState next) {
  WritableFile& old = *replaced_;
  const std::uint64_t claim_end = committed_.nbytes + TailClaim::kNbytes;
  const std::uint64_t tail_start =
      std::min(next.nbytes, std::max(claim_end, next.superblock_offset + sizeof(CommitLog::Head)));
  const auto take_back = [&] { claim_->give_up(); };
  try {
    claim_->take();
    old.resize(log_start_for(next));
    for_each_block(
        *this, {tail_start, next.nbytes}, [&](std::uint64_t at) { return disk_->next_data(at); },
        [&](std::uint64_t offset, Bytes bytes) {
          claim_->take();
          old.write(offset, bytes);
        });
  } catch (...) {
    take_back();
    throw;
  }
  const auto fill = [&](CommitLog::Builder& log) {
    for_each_block(
        *this, {0, tail_start},
        [&](std::uint64_t at) { return std::min(disk_->next_data(at), old.next_data(at)); },
        [&](std::uint64_t offset, Bytes bytes) { log.add(offset, bytes); });
  };
  write_log(old, next, fill, take_back);

  std::unique_ptr<WritableFile> spent = std::exchange(disk_, std::move(replaced_));
  is_nameless_ = false;
  changes_.emplace(*disk_, committed_.nbytes, &*claim_);
  if (spent->id() != id_) return;
  id_holder_ = std::move(spent);
  id_holder_->resize(0);
}

// It leaves room for a claim at the old end, and at the new one.
std::uint64_t CommitFile::log_start_for(CommittedState next) const {
  return std::max(next.nbytes, committed_.nbytes) + TailClaim::kNbytes;
}

void CommitFile::write_log(WritableFile& file, CommittedState next,
                           FunctionRef<void(CommitLog::Builder&)> fill,
                           FunctionRef<void()> take_back) {
  is_in_doubt_ = true;
  std::optional<CommitLog> log;
  try {
    CommitLog::Builder builder(file, next.nbytes);
    fill(builder);
    file.reserve(next.nbytes, TailClaim::kNbytes);
    log = std::move(builder).finish();
  } catch (...) {
    claim_->verify();
    take_back();
    is_in_doubt_ = false;
    throw;
  }
  sync(file);
  claim_->verify();
  unfinished_.emplace(std::move(*log), next);
}

void CommitFile::finish_commit() {
  const auto& [log, state] = *unfinished_;
  // So the file has a claim for as long as it has the log.
  if (!is_claim_left_) is_claim_left_ = log.apply(*disk_, claim_->bytes(), durability_);
  claim_->renew(state, *is_claim_left_);
  start_from(state);
}

void CommitFile::roll_back() {
  if (unfinished_) return finish_commit();
  if (!is_nameless_) {
    claim_->cut_off_tail();
    return start_from(committed_);
  }
  if (claim_) claim_->give_up();
  disk_->resize(0);
  changes_.emplace(*disk_, 0, nullptr);
  is_in_doubt_ = false;
}

void CommitFile::let_go() {
  if (is_nameless_) {
    set_target(std::nullopt);
    claim_.reset();
    replaced_.reset();
  } else {
    claim_->give_up();
    disk_->lock(Lock::shared);
  }
}

}  // namespace slab
