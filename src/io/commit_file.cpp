#include "io/commit_file.hpp"

#include <algorithm>

namespace slab {
namespace {

void raise_to(std::atomic<std::uint64_t>& value, std::uint64_t least) {
  std::uint64_t seen = value;
  while (seen < least && !value.compare_exchange_weak(seen, least)) {
  }
}

}  // namespace

CommitFile::CommitFile(std::unique_ptr<WritableFile> disk, bool is_nameless,
                       std::unique_ptr<WritableFile> replaced)
    : disk_(std::move(disk)),
      replaced_(std::move(replaced)),
      is_nameless_(is_nameless),
      held_(*disk_) {
  reload();
}

void CommitFile::reload() {
  unfinished_.reset();
  become_committed(disk_->size());
}

void CommitFile::become_committed(std::uint64_t nbytes) {
  held_.clear();
  has_tail_ = false;
  nbytes_ = disk_nbytes_ = committed_nbytes_ = nbytes;
}

std::size_t CommitFile::read_up_to(std::uint64_t offset, MutableBytes out) const {
  const std::uint64_t nbytes = nbytes_;
  out = out.first(std::min(out.size(), nbytes - std::min(nbytes, offset)));
  const std::size_t got = disk_->read_up_to(offset, out);
  if (got < out.size() && offset + got < committed_nbytes_) return got;  // Someone has cut it.
  std::ranges::fill(out.subspan(got), 0);
  if (offset < committed_nbytes_) held_.overlay(offset, out);
  return out.size();
}

void CommitFile::write(std::uint64_t offset, Bytes bytes) {
  const std::size_t held_nbytes =
      std::min(bytes.size(), committed_nbytes_ - std::min(committed_nbytes_, offset));
  if (held_nbytes > 0) held_.write(offset, bytes.first(held_nbytes), committed_nbytes_);
  if (const Bytes tail = bytes.subspan(held_nbytes); !tail.empty()) {
    has_tail_ = true;
    raise_to(disk_nbytes_, offset + bytes.size());
    disk_->write(offset + held_nbytes, tail);
  }
  raise_to(nbytes_, offset + bytes.size());
}

void CommitFile::commit(std::uint64_t anchor_offset) {
  const std::uint64_t nbytes = nbytes_;
  has_tail_ = true;
  disk_->resize(std::max(nbytes, committed_nbytes_));
  disk_->sync();
  const bool is_first = is_nameless_;
  if (is_first) {
    disk_->publish(replaced_ != nullptr);
    is_nameless_ = false;
    replaced_.reset();
    become_committed(nbytes);
  }
  if (!is_name_durable_) disk_->sync_name();
  is_name_durable_ = true;
  if (is_first) return;

  CommitLog::Builder builder(*disk_, nbytes);
  held_.for_each([&](std::uint64_t offset, Bytes page) {
    if (offset < nbytes) builder.add(offset, page.first(std::min(page.size(), nbytes - offset)));
  });
  CommitLog log = std::move(builder).finish(anchor_offset);
  disk_->sync();
  unfinished_ = std::move(log);
  unfinished_->apply(*disk_);
  reload();
}

void CommitFile::let_go() {
  replaced_.reset();
  disk_->lock(Lock::shared);
}

void CommitFile::roll_back() {
  if (unfinished_) {
    unfinished_->apply(*disk_);
    return reload();
  }
  if (has_tail_) {
    disk_->resize(committed_nbytes_);
    // Or a power cut could bring a whole log back, over a tail that has been written anew since.
    disk_->sync();
  }
  become_committed(committed_nbytes_);
}

}  // namespace slab
