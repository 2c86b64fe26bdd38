#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "capi/common/handles.hpp"
#include "support/testing.hpp"
#include "write/session/opening.hpp"

namespace test {

// A file open for writing, whose writes, syncs and truncations are recorded and can be made to
// fail.
class WatchedDisk {
 public:
  static constexpr std::uint64_t kSectorNbytes = 512;

  struct Call {
    enum class Kind : std::uint8_t { write, resize, sync, publish, sync_name };
    Kind kind;
    std::uint64_t offset = 0;  // For a resize, this is the new size.
    ByteVector bytes{};
    slab::FileId file{};
  };

  [[nodiscard]] std::unique_ptr<slab::WritableFile> wrap(std::unique_ptr<slab::WritableFile> disk) {
    return std::make_unique<Disk>(*this, std::move(disk));
  }

  [[nodiscard]] h5slab::File open(const std::string& path, slab::FileOptions options) {
    options.wrap_disk = std::bind_front(&WatchedDisk::wrap, this);
    try {
      return h5slab::File(new h5slab_file{slab::open_file(path, options)});
    } catch (const slab::Error& error) {
      throw h5slab::Error(static_cast<h5slab_status>(error.cause()), error.what());
    }
  }

  std::vector<Call> calls;
  std::function<void()> before_call;
  // The calls with these numbers fail. A write does so halfway, unless it lies in the first sector.
  std::size_t first_failing = SIZE_MAX;
  std::size_t last_failing = SIZE_MAX;
  std::optional<Call::Kind> failing_kind;
  // As on a full disk, a write fails unless it stays within the file or this much is left.
  std::atomic<std::size_t> room_nbytes = SIZE_MAX;

 private:
  class Disk final : public slab::WritableFile {
   public:
    Disk(WatchedDisk& watch, std::unique_ptr<slab::WritableFile> disk)
        : watch_(watch), disk_(std::move(disk)) {}

    [[nodiscard]] slab::FileId id() const override { return disk_->id(); }
    [[nodiscard]] std::uint64_t size() const override { return disk_->size(); }
    [[nodiscard]] std::size_t read_up_to(std::uint64_t offset,
                                         slab::MutableBytes out) const override {
      return disk_->read_up_to(offset, out);
    }
    void write(std::uint64_t offset, slab::Bytes bytes) override {
      if (offset + bytes.size() > kSectorNbytes)
        disk_->write(offset, bytes.first(bytes.size() / 2));
      if (offset + bytes.size() > size()) {
        if (bytes.size() > watch_.room_nbytes) slab::fail(slab::Cause::io, "there is no room");
        watch_.room_nbytes -= bytes.size();
      }
      note({Call::Kind::write, offset, {bytes.begin(), bytes.end()}});
      disk_->write(offset, bytes);
    }
    void resize(std::uint64_t nbytes) override {
      note({Call::Kind::resize, nbytes});
      disk_->resize(nbytes);
    }
    void erase(std::uint64_t offset, std::uint64_t nbytes) override {
      note({Call::Kind::write, offset, ByteVector(nbytes)});
      disk_->erase(offset, nbytes);
    }
    std::uint64_t reserve(std::uint64_t offset, std::uint64_t nbytes) override {
      return disk_->reserve(offset, nbytes);
    }
    void sync() override { note({Call::Kind::sync}); }  // A real one would only slow the test.
    void sync_name() override { note({Call::Kind::sync_name}); }
    void before_overwrite(std::span<const slab::ByteRange> ranges, std::uint64_t nbytes) override {
      disk_->before_overwrite(ranges, nbytes);
    }
    void after_overwrite() override { disk_->after_overwrite(); }
    [[nodiscard]] bool has_readers() const override { return disk_->has_readers(); }
    [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override {
      return disk_->next_data(offset);
    }
    [[nodiscard]] std::int64_t modified_at() const override { return disk_->modified_at(); }
    void lock(slab::Lock kind) override { disk_->lock(kind); }
    [[nodiscard]] Exclusion exclusion() const override { return disk_->exclusion(); }
    [[nodiscard]] bool may_publish() const override { return disk_->may_publish(); }
    [[nodiscard]] bool publish() override {
      note({Call::Kind::publish});
      return disk_->publish();
    }
    [[nodiscard]] std::unique_ptr<slab::WritableFile> make_replacement() const override {
      return disk_->make_replacement();
    }
    [[nodiscard]] std::unique_ptr<slab::WritableFile> make_scratch() const override {
      return disk_->make_scratch();
    }

   private:
    void note(Call call) {
      const std::scoped_lock lock(mutex_);
      if (watch_.before_call) watch_.before_call();
      const std::size_t number = watch_.calls.size();
      call.file = id();
      watch_.calls.push_back(std::move(call));
      if ((number >= watch_.first_failing && number <= watch_.last_failing) ||
          watch_.calls.back().kind == watch_.failing_kind) {
        slab::fail(slab::Cause::io, "the planted fault");
      }
    }

    WatchedDisk& watch_;
    std::unique_ptr<slab::WritableFile> disk_;
    std::mutex mutex_;
  };
};

}  // namespace test
