// The indexes of one data file, kept beside it. All numbers are little-endian.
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
  // One that is missing, damaged or of another state of the data counts as empty. An empty `folder`
  // is that of the data. `stamp` is the data's first, and has been settled.
  SideFile(const File& data, const FileStamp& stamp, const std::filesystem::path& folder);

  [[nodiscard]] const FileStamp& stamp() const { return stamp_; }

  // Teaches the index what the file knows, and notes it for save().
  void attach(std::shared_ptr<const MinMaxIndex> index);

  // Replaces the file in one step, and returns true, if the indexes know more by now and the data
  // has not changed.
  bool save();

 private:
  void read_if_sound();

  // Where the subject's records start in `contents_`; 0 if it has none.
  [[nodiscard]] std::size_t find_records(const MinMaxIndex::Subject& subject) const;

  std::shared_ptr<const File> data_;
  FileStamp stamp_;
  std::filesystem::path path_;
  std::vector<Byte> contents_;  // Without the checksum.
  std::vector<std::shared_ptr<const MinMaxIndex>> indexes_;
};

}  // namespace slab
