#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "capi/handles.hpp"
#include "io/disk_file.hpp"
#include "support/testing.hpp"

namespace test {

// A file whose reads are counted, and can be made to fail.
class WatchedFile {
 public:
  explicit WatchedFile(const std::string& path) : path_(path) {}

  [[nodiscard]] h5slab::File open() {
    return h5slab::File(new h5slab_file{
        std::make_shared<slab::File>(path_, std::make_unique<Source>(*this), slab::FileOptions{})});
  }

  std::atomic<std::uint64_t> reads = 0;
  std::atomic<std::uint64_t> nbytes = 0;
  std::uint64_t failing_read = 0;  // Counts from 1.

 private:
  class Source final : public slab::ByteSource {
   public:
    explicit Source(WatchedFile& watch)
        : watch_(watch), disk_(slab::open_disk_file(watch.path_, slab::Locking::off)) {}

    [[nodiscard]] std::uint64_t size() const override { return disk_->size(); }
    [[nodiscard]] std::size_t read_up_to(std::uint64_t offset,
                                         slab::MutableBytes out) const override {
      if (++watch_.reads == watch_.failing_read) slab::fail(slab::Cause::io, "the planted fault");
      watch_.nbytes += out.size();
      return disk_->read_up_to(offset, out);
    }

   private:
    WatchedFile& watch_;
    std::unique_ptr<slab::ByteSource> disk_;
  };

  std::string path_;
};

}  // namespace test
