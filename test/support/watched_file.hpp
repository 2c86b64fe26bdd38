#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "capi/common/handles.hpp"
#include "io/local_file.hpp"
#include "support/testing.hpp"

namespace test {

// A file whose reads are counted, and can be made to fail.
class WatchedFile {
 public:
  explicit WatchedFile(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] h5slab::File open() {
    return h5slab::File(new h5slab_file{
        std::make_shared<slab::File>(path_, std::make_unique<Source>(*this), slab::FileOptions{})});
  }

  std::atomic<std::uint64_t> reads = 0;
  std::atomic<std::uint64_t> nbytes = 0;
  // Reads that are asked for together make one round, and are answered last to first.
  std::atomic<std::uint64_t> rounds = 0;
  // These two number the reads from 1. A torn read has a wrong byte.
  std::uint64_t failing_read = 0;
  std::uint64_t torn_read = 0;

 private:
  class Source final : public slab::ByteSource {
   public:
    explicit Source(WatchedFile& watch)
        : watch_(watch), disk_(slab::open_local_file(watch.path_)) {}

    [[nodiscard]] slab::FileId id() const override { return disk_->id(); }
    [[nodiscard]] std::uint64_t size() const override { return disk_->size(); }
    [[nodiscard]] std::size_t read_up_to(std::uint64_t offset,
                                         slab::MutableBytes out) const override {
      ++watch_.rounds;
      return read_watched(offset, out);
    }

    void read_many(std::span<const slab::ByteRange> ranges, OnReady on_ready) const override {
      if (!ranges.empty()) ++watch_.rounds;
      for (std::size_t i = ranges.size(); i-- > 0;) {
        on_ready(i, [&](slab::MutableBytes out) {
          if (read_watched(ranges[i].begin, out) < out.size())
            slab::fail(slab::Cause::truncated, "the file is truncated");
        });
      }
    }

   private:
    [[nodiscard]] std::size_t read_watched(std::uint64_t offset, slab::MutableBytes out) const {
      const std::uint64_t number = ++watch_.reads;
      if (number == watch_.failing_read) slab::fail(slab::Cause::io, "the planted fault");
      watch_.nbytes += out.size();
      const std::size_t got = disk_->read_up_to(offset, out);
      if (number == watch_.torn_read && got > 13) out[13] ^= 1U;
      return got;
    }

    WatchedFile& watch_;
    std::unique_ptr<slab::ByteSource> disk_;
  };

  std::string path_;
};

}  // namespace test
