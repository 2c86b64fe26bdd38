#include "file/access.hpp"

#include <algorithm>

namespace slab {

FileAccess::FileAccess(const File& file, Purpose purpose) {
  naming_the_file(file.path(), [&] { enter(file, nullptr, purpose); });
}

FileAccess::FileAccess(const Object& object, Purpose purpose) {
  in_context([&] { return object.name_in_messages(); },
             [&] { enter(*object.file, &object, purpose); });
}

FileAccess::~FileAccess() {
  if (writer_ != nullptr) writer_->end_call();
}

void FileAccess::enter(const File& file, const Object* object, Purpose purpose) {
  if (purpose == Purpose::write && file.options().mode == OpenMode::read) {
    fail(Cause::bad_argument, "the file is open for reading only");
  }
  WriterView* const writer = file.writer();
  if (writer == nullptr) return;
  lock_ = writer->lock();
  writer->begin_call(file, object, purpose, lock_);
  writer_ = writer;
}

// Reading an attribute or a fill value never calls back, and needs no other object.
DatasetAccess::DatasetAccess(const Dataset& opened, Chunks chunks, Purpose purpose)
    : access_(opened.object(), opened.is_part_of_header() ? Purpose::inquire : purpose),
      opened_(opened) {
  WriterView* const writer = opened.file().writer();
  if (writer == nullptr) return;
  if (!opened.is_part_of_header()) {
    const bool needs_stored = chunks == Chunks::stored;
    // A virtual dataset's sources are opened from the file's bytes.
    if (opened.header().is_virtual() || purpose == Purpose::read) {
      if (needs_stored || opened.header().is_virtual()) writer->store_all_for_reading();
      opened.file().follow_writer();
    } else if (needs_stored) {
      writer->store_for_reading(opened.object().address);
    }
  }
  now_.emplace(opened.as_of_now());
}

Dataset open_dataset(const Object& object) {
  const FileAccess access(object, Purpose::inquire);
  return Dataset::for_handle(object);
}

Extent current_extent(const Dataset& dataset) {
  WriterView* const writer = dataset.file().writer();
  if (writer == nullptr || dataset.is_part_of_header() || dataset.header().is_virtual()) {
    return DatasetAccess(dataset)->header().extent;
  }
  const FileAccess access(dataset.object(), Purpose::inquire);
  return writer->known_header(dataset.object()).extent;
}

JointAccess::JointAccess(std::vector<const Dataset*> datasets) {
  const auto writer_of = [](const Dataset* dataset) { return dataset->file().writer(); };
  std::erase_if(datasets, [&](const Dataset* dataset) { return writer_of(dataset) == nullptr; });
  std::ranges::sort(datasets, {}, writer_of);
  for (const Dataset* dataset : datasets) {
    turns_.push_back(
        naming_the_file(dataset->file().path(), [&] { return writer_of(dataset)->lock(); }));
    const DatasetAccess settling(*dataset);  // What it stores must not move under the others.
  }
}

}  // namespace slab
