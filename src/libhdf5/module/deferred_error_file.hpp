#pragma once

#include <exception>
#include <memory>

#include "io/commit/write_list.hpp"
#include "libhdf5/module.hpp"

namespace slab {

// libhdf5 writes to this file, on which no write ever fails: libhdf5 1.10 crashes at exit after one
// has. The first error is kept for failure() instead. Once the real file has failed, or is not to
// be touched again, writes are only remembered, so that libhdf5 reads back what it wrote until it
// is closed.
class DeferredErrorFile final : public ByteSource,
                                public std::enable_shared_from_this<DeferredErrorFile> {
 public:
  explicit DeferredErrorFile(std::shared_ptr<FileSink> sink)
      : sink_(std::move(sink)), id_(sink_->id()) {}

  // Opens no other file, so that nothing outside the commit is ever changed.
  std::shared_ptr<const ByteSource> open(const std::string& path);
  static constexpr const char* kName = "/dev/null/h5slab file";

  [[nodiscard]] FileId id() const override { return id_; }
  [[nodiscard]] std::uint64_t size() const override { return sink_ != nullptr ? sink_->size() : 0; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override;

  void write(std::uint64_t offset, Bytes bytes) noexcept;

  // Between these two, writes that follow on one another reach the file as one. A flush makes many.
  void begin_joining_writes();
  void end_joining_writes() noexcept;

  void resize(std::uint64_t nbytes);

  // libhdf5 would cut addresses that are too long for the file, so passing the limit is a failure.
  void note_end_of_addresses(std::uint64_t end) noexcept;
  std::uint64_t address_limit = UINT64_MAX;

  std::uint64_t metadata_block_nbytes = 0;  // It is for the driver.

  // From now on, writes are only remembered.
  void stop_writing() { has_stopped_writing_ = true; }

  // Drops the real file. After a failure libhdf5 may never close the file, which must not keep the
  // real one locked.
  void release_sink() { sink_.reset(); }

  // Returns the first error of the real file, or null.
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }

  // The driver counts here how often libhdf5 has the file open.
  int driver_opens = 0;

  // The driver sets this whenever libhdf5 writes anything but elements.
  bool has_new_metadata = false;

  // While this is set libhdf5 changes nothing, so a read that fails costs only its own call.
  bool is_only_asked = false;

 private:
  void pass_on(std::uint64_t offset, Bytes bytes) noexcept;
  void pass_on_joined() noexcept;
  [[nodiscard]] bool is_writable() const {
    return !has_stopped_writing_ && !failure_ && !sink_->is_inherited();
  }

  std::shared_ptr<FileSink> sink_;
  FileId id_;
  bool has_stopped_writing_ = false;
  mutable std::exception_ptr failure_;
  WriteList remembered_;
  std::vector<Byte> joined_;
  std::uint64_t joined_at_ = 0;
  bool joins_writes_ = false;
};

}  // namespace slab
