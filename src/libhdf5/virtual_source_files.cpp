#include "libhdf5/virtual_source_files.hpp"

#include "file/external_storage.hpp"
#include "file/other_files.hpp"

namespace slab {
namespace {

std::string base_name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

void vet_raw_data_of(const Dataset& source) {
  for (const ExternalSegment& segment : source.header().external_segments) {
    allowed_raw_path(source.object(), libhdf5_raw_path(source.file(), segment.name));
  }
}

// A missing source is no error: it reads as the fill value.
template <class Action>
bool unless_missing(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.cause() != Cause::no_file && error.cause() != Cause::not_found) throw;
    return false;
  }
}

}  // namespace

VirtualSourceFiles::VirtualSourceFiles(const Object& object, const DatasetHeader& header)
    : dataset_(object) {
  vet_sources(object, header, 0);
}

void VirtualSourceFiles::vet_sources(const Object& object, const DatasetHeader& header, int depth) {
  if (depth > kMaxVirtualDepth) {
    fail(Cause::limit, "virtual datasets draw on one another in a cycle, or more than {} deep",
         kMaxVirtualDepth);
  }
  for (const VirtualSource& source :
       read_virtual_sources(object.file->container(), header.layout)) {
    if (source.file != ".") require_may_follow(*object.file, source.file);
    if (depth == 0 && source.file != "." && !source.is_numbered()) {
      expect(source.of_block(0));  // That is enough, since libhdf5 may never ask for it.
      continue;
    }
    std::uint64_t block = 0;
    while (vet_source(object, source.of_block(block), depth) && source.is_numbered()) ++block;
  }
}

void VirtualSourceFiles::expect(const VirtualSource& source) {
  expected_[base_name_of(source.file)].insert(source.dataset);
}

bool VirtualSourceFiles::vet_source(const Object& from, const VirtualSource& source, int depth) {
  const bool is_own = source.file == ".";
  if (!is_own) expect(source);
  return unless_missing([&] {
    const auto file =
        is_own ? from.file : open_linked_file(*from.file, source.file, "HDF5_VDS_PREFIX");
    return vet_dataset(from.root_of(file), source.dataset, depth);
  });
}

bool VirtualSourceFiles::vet_dataset(const Object& root, const std::string& path, int depth) {
  const Object object = root.open(path);
  const std::pair key(object.file->container().source().id(), object.address);
  if (vetted_.contains(key)) return true;
  const Dataset source =
      in_context([&] { return "source " + object.name_in_messages(); },
                 [&] {
                   Dataset found(object, "", DatasetHeader(object.header(ObjectKind::dataset)));
                   vet_raw_data_of(found);
                   guard_of(object.file)->guard(found);
                   return found;
                 });
  if (source.header().is_virtual()) vet_sources(object, source.header(), depth + 1);
  if (!source.header().external_segments.empty()) with_raw_data_.push_back(source);
  new_sources_.push_back(source);
  vetted_.insert(key);
  return true;
}

void VirtualSourceFiles::vet_raw_data_again() const {
  for (const Dataset& source : with_raw_data_) {
    in_context([&] { return "source " + source.name_in_messages(); },
               [&] { vet_raw_data_of(source); });
  }
}

const std::shared_ptr<ChunkGuard>& VirtualSourceFiles::guard_of(
    const std::shared_ptr<const File>& file) {
  std::shared_ptr<ChunkGuard>& guard = guards_[file->container().source().id()];
  if (guard == nullptr) guard = std::make_shared<ChunkGuard>(file);
  return guard;
}

std::shared_ptr<const ByteSource> VirtualSourceFiles::open(const std::string& path) {
  const File& own = *dataset_.file;
  std::shared_ptr<const File> file = dataset_.file;
  if (path != own.absolute_path()) {
    require_may_follow(own, path);
    if (!unless_missing([&] { return (file = own.open_other(path)) != nullptr; })) {
      return nullptr;
    }
  }
  if (file->container().is_live()) {  // libhdf5 would refuse it, and take a source for missing.
    fail(Cause::unsupported, "a virtual dataset cannot be read while a SWMR writer has {}",
         quote(path));
  }
  for (const std::string& source : expected_[base_name_of(path)]) {
    unless_missing([&] { return vet_dataset(dataset_.root_of(file), source, 0); });
  }
  return guard_of(file);
}

}  // namespace slab
