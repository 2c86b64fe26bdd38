// A side file keeps the min-max indexes of one data file, for later processes. All numbers are
// little-endian.
//
//     signature   8 bytes
//     stamp       the data file's FileStamp
//     indexes     each a MinMaxIndex::Subject, and a Record for each of its tiles
//     checksum    4 bytes: lookup3 of all before
#pragma once

#include <filesystem>
#include <vector>

#include "query/where/minmax_index.hpp"

namespace slab {

class SideFile {
 public:
  // Reads the side file. One that is missing, damaged or about another state of the data counts as
  // empty. If `folder` is empty, it lies beside the data. `stamp` must be the one that the data was
  // opened with, and must have been settled.
  SideFile(const File& data, const FileStamp& stamp, const std::filesystem::path& folder);

  [[nodiscard]] const FileStamp& stamp() const { return stamp_; }

  // Teaches the index what the file knows, and notes it for save().
  void attach(std::shared_ptr<const MinMaxIndex> index);

  // Replaces the file in one step, and returns true, if the indexes know more by now and the data
  // has not changed.
  bool save();

 private:
  void read_if_sound();

  // Returns where the subject's records start in `contents_`, or 0 if it has none.
  [[nodiscard]] std::size_t find_records(const MinMaxIndex::Subject& subject) const;

  std::shared_ptr<const File> data_;
  FileStamp stamp_;
  std::filesystem::path path_;
  std::vector<Byte> contents_;  // This leaves out the checksum.
  std::vector<std::shared_ptr<const MinMaxIndex>> indexes_;
};

}  // namespace slab
