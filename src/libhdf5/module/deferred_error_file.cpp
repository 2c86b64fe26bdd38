#include "libhdf5/module/deferred_error_file.hpp"

#include <algorithm>

namespace slab {

std::shared_ptr<const ByteSource> DeferredErrorFile::open(const std::string& path) {
  return path == kName ? shared_from_this() : nullptr;
}

std::size_t DeferredErrorFile::read_up_to(std::uint64_t offset, MutableBytes out) const {
  if (sink_ == nullptr) fail(Cause::stale, "the file has been closed");
  // The file's locks may have been held at the fork.
  if (sink_->is_inherited()) fail(Cause::stale, "the file belongs to the parent process");
  try {
    std::ranges::fill(out.subspan(sink_->read_up_to(offset, out)), 0);
  } catch (...) {  // libhdf5 may be halfway through a change.
    if (!failure_ && !is_only_asked) failure_ = std::current_exception();
    throw;
  }
  remembered_.overlay(offset, out);
  overlay(joined_at_, joined_, offset, out);
  return out.size();
}

void DeferredErrorFile::begin_joining_writes() {
  joined_.reserve(64 * kKiB);
  joins_writes_ = true;
}

void DeferredErrorFile::end_joining_writes() noexcept {
  pass_on_joined();
  joins_writes_ = false;
}

void DeferredErrorFile::write(std::uint64_t offset, Bytes bytes) noexcept {
  if (offset != joined_at_ + joined_.size() || bytes.size() > joined_.capacity() - joined_.size()) {
    pass_on_joined();
    joined_at_ = offset;
  }
  if (!joins_writes_ || bytes.size() > joined_.capacity()) return pass_on(offset, bytes);
  joined_.insert(joined_.end(), bytes.begin(), bytes.end());
}

void DeferredErrorFile::pass_on_joined() noexcept {
  if (!joined_.empty()) pass_on(joined_at_, joined_);
  joined_.clear();
}

void DeferredErrorFile::pass_on(std::uint64_t offset, Bytes bytes) noexcept {
  // Longer writes are of raw data, which libhdf5 does not depend on.
  constexpr std::size_t kLongestRemembered = 256 * kKiB;
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      if (is_writable()) return sink_->write(offset, bytes);
      if (bytes.size() <= kLongestRemembered) remembered_.add(offset, bytes);
      return;
    } catch (...) {
      if (!failure_) failure_ = std::current_exception();
    }
  }
}

void DeferredErrorFile::note_end_of_addresses(std::uint64_t end) noexcept try {
  if (end <= address_limit || failure_) return;
  fail(Cause::io, "the file is full: its short addresses reach only {} bytes", address_limit);
} catch (...) {
  failure_ = std::current_exception();
}

void DeferredErrorFile::resize(std::uint64_t nbytes) {
  pass_on_joined();
  if (is_writable()) sink_->resize(nbytes);
}

}  // namespace slab
