// Calls on a file that has a writer take turns. On any other file these cost nothing.
#pragma once

#include <mutex>
#include <optional>

#include "file/dataset.hpp"

namespace slab {

// For as long as a FileAccess lives, the file's bytes show the changes that its purpose needs, and
// no other thread makes one.
class FileAccess {
 public:
  explicit FileAccess(const File& file, Purpose purpose = Purpose::read);

  // Fails as "stale" if the object is gone.
  explicit FileAccess(const Object& object, Purpose purpose = Purpose::read);

  FileAccess(const FileAccess&) = delete;
  FileAccess& operator=(const FileAccess&) = delete;
  ~FileAccess();

 private:
  void enter(const File& file, const Object* object, Purpose purpose);

  WriterView* writer_ = nullptr;
  WriterView::Lock lock_;
};

// A DatasetAccess is a FileAccess that also shows a dataset or an attribute as it is now.
class DatasetAccess {
 public:
  enum class Chunks : std::uint8_t {
    anywhere,
    stored,  // None is dirty, so the index tells of them all.
  };

  // `opened` must outlive this. The purpose is one of the two for reading.
  explicit DatasetAccess(const Dataset& opened, Chunks chunks = Chunks::anywhere,
                         Purpose purpose = Purpose::read);

  const Dataset& operator*() const { return now_ ? *now_ : opened_; }
  const Dataset* operator->() const { return &**this; }

 private:
  FileAccess access_;
  const Dataset& opened_;
  std::optional<Dataset> now_;
};

// Each takes the file's turn itself, and seldom needs a flush.
Dataset open_dataset(const Object& object);
Extent current_extent(const Dataset& dataset);

// Holds the turns of several datasets' files at once, taken in an order that cannot deadlock.
class JointAccess {
 public:
  explicit JointAccess(std::vector<const Dataset*> datasets);

 private:
  std::vector<WriterView::Lock> turns_;
};

}  // namespace slab
