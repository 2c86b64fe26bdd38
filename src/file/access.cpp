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
  const bool writes = purpose == Purpose::write;
  if (writes && file.options().mode == OpenMode::read) {
    fail(Cause::bad_argument, "the file is open for reading only");
  }
  WriterView* const writer = file.writer();
  if (writer == nullptr) return;
  lock_ = writer->lock();
  writer->begin_call(file, object, writes, lock_);
  writer_ = writer;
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
