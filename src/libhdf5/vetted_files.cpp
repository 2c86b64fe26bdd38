#include "libhdf5/vetted_files.hpp"

#include "engine/other_files.hpp"

namespace slab {
namespace {

constexpr int kMaxVirtualDepth = 16;

std::string with_block_number(std::string_view pattern, std::uint64_t block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_escape = pattern[i] == '%' && i + 1 < pattern.size();
    if (is_escape) ++i;
    if (is_escape && pattern[i] == 'b') {
      name += std::to_string(block);
    } else {
      name += pattern[i];
    }
  }
  return name;
}

bool is_numbered(std::string_view pattern) {
  return with_block_number(pattern, 0) != with_block_number(pattern, 1);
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

VettedFiles::VettedFiles(const Object& object, const DatasetHeader& header) : file_(object.file) {
  vet_sources(object, header, 0);
}

void VettedFiles::vet_sources(const Object& object, const DatasetHeader& header, int depth) {
  if (depth > kMaxVirtualDepth) {
    fail(Cause::limit, "virtual datasets draw on one another in a cycle, or more than {} deep",
         kMaxVirtualDepth);
  }
  for (const VirtualSource& source :
       read_virtual_sources(object.file->container(), header.layout)) {
    if (source.file != ".") require_may_follow(*object.file, source.file);
    if (depth == 0 && source.file != "." && !is_numbered(source.file) &&
        !is_numbered(source.dataset)) {
      deferred_.push_back(
          {with_block_number(source.file, 0), with_block_number(source.dataset, 0)});
    } else {
      vet_blocks(object.file, source, depth);
    }
  }
}

// libhdf5 stops at the first block that is missing.
void VettedFiles::vet_blocks(const std::shared_ptr<const File>& from, const VirtualSource& source,
                             int depth) {
  const bool has_blocks = is_numbered(source.file) || is_numbered(source.dataset);
  for (std::uint64_t block = 0;; ++block) {
    const VirtualSource named{with_block_number(source.file, block),
                              with_block_number(source.dataset, block)};
    if (!vet_source(from, named, depth) || !has_blocks) return;
  }
}

bool VettedFiles::vet_source(const std::shared_ptr<const File>& from, const VirtualSource& source,
                             int depth) {
  return unless_missing([&] {
    const bool is_own = source.file == ".";
    return vet_dataset(is_own ? from : open_linked_file(*from, source.file, "HDF5_VDS_PREFIX"),
                       source.dataset, depth);
  });
}

bool VettedFiles::vet_dataset(const std::shared_ptr<const File>& file, const std::string& path,
                              int depth) {
  const Object object = Object::root(file).open(path);
  const std::pair key(object.file->container().source().id(), object.address);
  if (vetted_.contains(key)) return true;
  const Dataset source =
      in_context([&] { return "source " + object.where(); },
                 [&] {
                   Dataset found(object, "", DatasetHeader(object.header(ObjectKind::dataset)));
                   for (const ExternalSegment& segment : found.header().external_segments) {
                     allowed_raw_path(*object.file, libhdf5_raw_path(*object.file, segment.name));
                   }
                   guard_of(object.file)->guard(found);
                   return found;
                 });
  if (source.header().is_virtual()) vet_sources(object, source.header(), depth + 1);
  new_sources_.push_back(source);
  vetted_.insert(key);
  return true;
}

const std::shared_ptr<ChunkGuard>& VettedFiles::guard_of(const std::shared_ptr<const File>& file) {
  std::shared_ptr<ChunkGuard>& guard = guards_[file->container().source().id()];
  if (guard == nullptr) guard = std::make_shared<ChunkGuard>(file);
  return guard;
}

std::shared_ptr<const ByteSource> VettedFiles::open(const std::string& path) {
  std::shared_ptr<const File> file = file_;
  if (path != file_->absolute_path()) {
    require_may_follow(*file_, path);
    if (!unless_missing([&] { return (file = file_->open_other(path)) != nullptr; })) {
      return nullptr;
    }
  }
  if (file->container().is_live()) {  // libhdf5 would refuse it, and take a source for missing.
    fail(Cause::unsupported, "a virtual dataset cannot be read while a SWMR writer has {}",
         quote(path));
  }
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  for (const VirtualSource& source : deferred_) {
    if (std::string_view(source.file).substr(source.file.rfind('/') + 1) != name) continue;
    unless_missing([&] { return vet_dataset(file, source.dataset, 0); });
  }
  return guard_of(file);
}

}  // namespace slab
