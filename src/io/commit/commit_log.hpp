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

  // These are the bytes that the mark covers.
  using Head = std::array<Byte, 9>;

  // Returns none unless the file ends in a whole log that counts, and belongs to it as it stands.
  static std::optional<CommitLog> find(const ByteSource& file);

  // Returns the size of what looks like a log at the end of the file, or 0. It checks nothing.
  static std::uint64_t nbytes_at_end_of(const ByteSource& file);

  static bool is_mark(const Head& head);
  static bool is_marked(const ByteSource& file);

  [[nodiscard]] std::uint64_t file_nbytes() const { return file_nbytes_; }

  // Copies the log into memory, after which it no longer needs the file's.
  void load(const ByteSource& file);

  // Makes `bytes`, which were read from `offset` of the file, what they are after the commit.
  void overlay_changes(const ByteSource& file, std::uint64_t offset, MutableBytes bytes) const;

  // Marks the file, from when on the log counts. Then it writes the changes, makes them durable,
  // and cuts the log off. It may be repeated after a failure or a crash.
  //
  // `past_end` goes just past the file's new end before the mark is removed, where the log must
  // leave room for it. It is cut off too unless the file has readers, which the result tells.
  bool apply(WritableFile& file, Bytes past_end = {},
             Durability durability = Durability::disk) const;

  // What `file`, which holds this log, will be once the log is applied.
  [[nodiscard]] std::shared_ptr<const ByteSource> view(std::shared_ptr<const ByteSource> file) &&;

 private:
  class View;

  // The bytes from the mark's place on. They tie a log to one state of its file.
  using Anchor = std::array<Byte, 256>;

  struct Record {
    std::uint64_t offset;
    std::uint64_t nbytes;
    std::uint64_t position;  // Of its bytes in the log.
  };

  CommitLog(std::uint64_t file_nbytes, std::uint64_t anchor_offset, std::uint64_t start)
      : file_nbytes_(file_nbytes), anchor_offset_(anchor_offset), start_(start) {}

  [[nodiscard]] bool read_records(const ByteSource& file, std::uint64_t end);
  void read_own_bytes(const ByteSource& file, std::uint64_t position, MutableBytes out) const;
  [[nodiscard]] std::vector<ByteRange> ranges_lost() const;

  // Call it once the records are known, with the anchor from before the commit. Returns the anchor
  // after it.
  Anchor complete(const ByteSource& file, Anchor anchor);

  void overlay_records(const ByteSource& file, std::uint64_t offset, MutableBytes bytes) const;

  std::uint64_t file_nbytes_;
  std::uint64_t anchor_offset_;
  std::uint64_t start_;
  std::vector<Byte> loaded_;     // This is all of the log, or nothing.
  std::vector<Record> records_;  // By offset.
  std::uint64_t end_ = 0;        // The file's size with the log.
  Head head_{};                  // As it is after the commit.
};

class CommitLog::Builder {
 public:
  // The log starts at the file's end. After the commit, the file has `file_nbytes`.
  Builder(WritableFile& file, std::uint64_t file_nbytes);

  // Call it in ascending order. It also takes the space where the bytes belong.
  void add(std::uint64_t offset, Bytes bytes);

  // The log is whole, but not yet durable.
  CommitLog finish() &&;

 private:
  void append(Bytes bytes);
  void write_pending();

  WritableFile& file_;
  std::uint64_t written_end_;
  std::uint64_t reserved_end_ = 0;
  std::uint32_t crc_ = 0;
  std::vector<Byte> pending_;
  CommitLog log_;
};

}  // namespace slab
