// The redo log, which makes a commit one step. It is appended to the file itself, and cut off once
// it has been applied. docs/commit-log.md has the format and the reasons.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "io/writable_file.hpp"

namespace slab {

class CommitLog {
 public:
  class Builder;

  // None unless the file ends in a whole log that belongs to it as it stands.
  static std::optional<CommitLog> find(const ByteSource& file);

  // Writes the changes, makes them durable, and cuts the log off. It may be repeated after a crash.
  void apply(WritableFile& file) const;

  // What `file`, which holds this log, will be once the log is applied.
  [[nodiscard]] std::shared_ptr<const ByteSource> view(std::shared_ptr<const ByteSource> file) &&;

 private:
  class View;

  // The bytes around the superblock as they were. Every writer changes them.
  using Anchor = std::array<Byte, 256>;

  struct Record {
    std::uint64_t offset;
    std::uint64_t nbytes;
    std::uint64_t position;  // Of its bytes in the log.
  };

  [[nodiscard]] bool read_records(const ByteSource& file, std::uint64_t start, std::uint64_t end);
  [[nodiscard]] bool is_anchored(const ByteSource& file, std::uint64_t offset,
                                 const Anchor& old) const;
  void overlay(const ByteSource& file, std::uint64_t offset, MutableBytes bytes) const;
  void note_version(std::uint64_t anchor_offset, const Anchor& anchor);
  void put_version(std::uint64_t offset, MutableBytes bytes, Byte version) const;

  std::vector<Record> records_;  // By offset.
  std::uint64_t file_nbytes_ = 0;
  std::uint64_t version_offset_ = 0;
  Byte version_ = 0;  // The superblock's, which no commit changes.
};

class CommitLog::Builder {
 public:
  // The log starts at the file's end. After the commit, the file has `file_nbytes`.
  Builder(WritableFile& file, std::uint64_t file_nbytes);

  // In ascending order.
  void add(std::uint64_t offset, Bytes bytes);

  // The log is whole, but not yet durable.
  CommitLog finish(std::uint64_t anchor_offset) &&;

 private:
  void append(Bytes bytes);
  void write_pending();

  WritableFile& file_;
  std::uint64_t start_;
  std::uint64_t written_end_;
  std::uint32_t crc_ = 0;
  std::vector<Byte> pending_;
  CommitLog log_;
};

}  // namespace slab
