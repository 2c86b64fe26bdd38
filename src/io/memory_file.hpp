#pragma once

#include <memory>
#include <vector>

#include "io/writable_file.hpp"

namespace slab {

// Returns an id that is that of no other file, on a disk or in this process.
FileId new_pathless_id();

// Each presents bytes as a file. `owner` keeps borrowed ones alive, and may be null.
std::unique_ptr<ByteSource> make_memory_file(std::vector<Byte> bytes);
std::unique_ptr<ByteSource> make_memory_file(Bytes bytes, std::shared_ptr<const void> owner);

// The borrowed bytes never change: the file copies each page of them that is written.
std::unique_ptr<WritableFile> make_writable_memory_file(Bytes bytes,
                                                        std::shared_ptr<const void> owner);

// A writable file that lies in no file system. It has no name to take, and nothing to lock: whoever
// provides it keeps others out. All that has to wait for a commit waits in memory.
class PathlessFile : public WritableFile {
 public:
  [[nodiscard]] FileId id() const final { return id_; }
  std::uint64_t reserve(std::uint64_t offset, std::uint64_t nbytes) final {
    return offset + nbytes;
  }
  [[nodiscard]] std::int64_t modified_at() const final { return 0; }
  void lock(Lock /*kind*/) final {}
  [[nodiscard]] Exclusion exclusion() const final { return Exclusion::everybody; }
  [[nodiscard]] std::unique_ptr<WritableFile> make_replacement() const final {
    return make_scratch();
  }
  [[nodiscard]] bool may_publish() const override { return true; }
  [[nodiscard]] bool publish() final { return may_publish(); }
  void sync_name() final {}
  [[nodiscard]] std::unique_ptr<WritableFile> make_scratch() const final;

 private:
  FileId id_ = new_pathless_id();
};

}  // namespace slab
