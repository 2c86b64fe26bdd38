#include "dropin/virtual_sources.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "dropin/borrowed_object.hpp"
#include "dropin/open_descriptors.hpp"
#include "file/open_sources.hpp"

namespace slab::hdf5 {
namespace {

bool has_prefix(const Api& api, Hid dataset) {
  const OwnedId access(api, api.dataset_access.checked(dataset));
  return std::getenv("HDF5_VDS_PREFIX") != nullptr ||
         api.virtual_prefix.checked(access, nullptr, 0) > 0;
}

// libhdf5 looks in the folder that the file had at its first open, which may have been by any name.
bool is_at_its_only_path(const File& file) {
  struct stat found{};
  return ::lstat(file.absolute_path().c_str(), &found) == 0 && found.st_nlink == 1 &&
         stamp_of(found).id == file.container().source().id();
}

// The next place to look is the working folder, which may be another by the next read.
bool is_beside(const File& top, const std::string& name) {
  return name == "." || id_of_path(top.absolute_path().parent_path() / name).has_value();
}

Partition partition_of(const VirtualLayout& layout) {
  std::vector<Partition::Claim> claims;
  claims.reserve(layout.mappings.size());
  for (const auto& mapping : layout.mappings) {
    claims.push_back({&mapping.in_virtual, mapping.source});
  }
  return {layout.shape, claims};
}

SourcePtr open_if_present(const Dataset& dataset, std::size_t source) try {
  if (!is_beside(dataset.file(), dataset.virtual_layout().sources[source].file)) return nullptr;
  return keep_source_open(dataset, dataset, source);
} catch (const Error& error) {
  if (!is_missing(error)) throw;
  return nullptr;
}

// With a source that is too short, libhdf5 fills or fails, depending on its layout.
bool fits(const VirtualLayout::Mapping& mapping, const Extent& source) {
  if (!mapping.in_source) return size_of(mapping.in_virtual) == source.size();
  return std::ranges::equal(mapping.source_bounds, source.shape, std::less_equal());
}

// Where files take no locks, a writer in this process shares its unwritten changes with libhdf5's
// reader.
bool may_change(const File& file, const std::set<FileId>& being_written) {
  return being_written.contains(file.container().source().id()) ||
         is_unsettled(file, std::filesystem::file_size(file.absolute_path()));
}

}  // namespace

bool VirtualSources::are_plain(const Api& api, Hid id, const Object& dataset) {
  const DatasetHeader header(dataset.header(ObjectKind::dataset));
  const auto is_unlimited = [](const VirtualMapping& mapping) {
    return mapping.in_virtual.unlimited_axis().has_value();
  };
  return !has_prefix(api, id) && is_at_its_only_path(*dataset.file) &&
         std::ranges::none_of(read_virtual_mappings(dataset.file->container(), header.layout),
                              is_unlimited);
}

VirtualSources::VirtualSources(const Dataset& dataset)
    : partition_(partition_of(dataset.virtual_layout())) {}

std::optional<Verdict> VirtualSources::find_obstacle(const Dataset& dataset, const Space& selected,
                                                     Judge judge) const {
  if (selected.selected_count() == 0) return std::nullopt;
  // libhdf5 reads overlapping mappings in turn, and may then leave the gaps between them unfilled.
  if (partition_.has_overlaps()) return Verdict::layout;
  const std::set<FileId> being_written = files_open_for_writing();
  SourcePtr source;
  std::optional<std::size_t> source_number;
  for (const auto meeting : partition_.meet(Excerpt(selected.selection(), selected.shape()))) {
    const std::size_t claim = partition_.claim_of(meeting);
    if (claim == Partition::kNobody) continue;
    const VirtualLayout::Mapping& mapping = dataset.virtual_layout().mappings[claim];
    if (std::exchange(source_number, mapping.source) != mapping.source) {
      source = open_if_present(dataset, mapping.source);
      if (source == nullptr || source->header().is_virtual() ||
          *source->header().type != *dataset.header().type) {
        return Verdict::layout;
      }
      if (may_change(source->file(), being_written)) return Verdict::changing;
      if (const std::optional<Verdict> obstacle = judge(*source)) return obstacle;
    }
    if (!fits(mapping, source->header().extent)) return Verdict::layout;
  }
  return std::nullopt;
}

}  // namespace slab::hdf5
