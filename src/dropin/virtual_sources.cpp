#include "dropin/virtual_sources.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "dropin/borrowed_object.hpp"
#include "file/open_sources.hpp"
#include "select/selection_part.hpp"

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
bool may_change(const File& file, const OpenFiles& open) {
  return open.for_writing.contains(file.container().source().id()) ||
         is_unsettled(file, std::filesystem::file_size(file.absolute_path()));
}

// Older versions of libhdf5 cannot carry points through a mapping, so each is a hyperslab.
bool try_reading(const Api& api, Hid dataset, std::span<const Shape> elements) {
  const OwnedId in_file(api, api.dataset_space.checked(dataset));
  PerAxis ones;
  ones.fill(1);
  for (const Shape& element : elements) {
    PerAxis start{};
    std::ranges::copy(element, start.begin());
    const auto operation =
        &element == elements.data() ? SelectOperation::set : SelectOperation::add;
    api.select_hyperslab.checked(in_file, operation, start.data(), nullptr, ones.data(), nullptr);
  }
  const Size count = elements.size();
  const OwnedId in_memory(api, api.create_space.checked(1, &count, nullptr));
  const OwnedId type(api, api.dataset_type.checked(dataset));
  Buffer values(count * api.type_size(type));
  return api.read(dataset, type, in_memory, in_file, kDefault, values.data()) >= 0;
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

VirtualSources::VirtualSources(Hid id, const Dataset& dataset, const FirstReads& first_reads)
    : id_(id),
      first_reads_(first_reads),
      partition_(partition_of(dataset.virtual_layout())),
      was_read_by_libhdf5_(dataset.virtual_layout().mappings.size()),
      was_found_held_(dataset.virtual_layout().sources.size()) {}

std::vector<std::size_t> VirtualSources::mappings_needed_for(const Space& selected) const {
  const Excerpt wanted(selected.selection(), selected.shape());
  std::vector<std::size_t> needed;
  for (const auto meeting : partition_.meet(wanted)) {
    const std::size_t claim = partition_.claim_of(meeting);
    const bool is_known = !needed.empty() && needed.back() == claim;
    if (claim != Partition::kNobody && !is_known && partition_.shares_elements(wanted, meeting)) {
      needed.push_back(claim);
    }
  }
  return needed;
}

bool VirtualSources::have_libhdf5_hold(const Api& api, const Dataset& dataset,
                                       std::span<const std::size_t> mappings) const {
  // libhdf5's time for a union of hyperslabs grows with the square of their number.
  constexpr std::size_t kMostElements = 1024;
  const VirtualLayout& layout = dataset.virtual_layout();
  std::vector<Shape> elements;
  for (const std::size_t number : mappings) {
    const VirtualLayout::Mapping& mapping = layout.mappings[number];
    if (layout.sources[mapping.source].file != "." &&
        !was_read_by_libhdf5_[number].exchange(true)) {
      elements.push_back(selected_element(mapping.in_virtual, layout.shape, 0));
    }
  }
  return elements.empty() || (elements.size() <= kMostElements && try_reading(api, id_, elements));
}

// A file may have taken the place of the one that libhdf5 holds if it has got its name since the
// first read, which sets its time of change. It surely has if nobody else has it open.
bool VirtualSources::is_held_by_libhdf5(std::size_t source, const File& file,
                                        const OpenFiles& open) const {
  const auto found = open.changed_at.find(file.container().source().id());
  if (found == open.changed_at.end()) return false;
  if (!was_found_held_[source] && found->second > first_reads_.time_of(id_)) return false;
  was_found_held_[source] = true;
  return true;
}

std::optional<Verdict> VirtualSources::find_obstacle(const Api& api, const Dataset& dataset,
                                                     const Space& selected, Judge judge) const {
  if (selected.selected_count() == 0) return std::nullopt;
  // libhdf5 reads overlapping mappings in turn, and may then leave the gaps between them unfilled.
  if (partition_.has_overlaps()) return Verdict::layout;
  const std::vector<std::size_t> needed = mappings_needed_for(selected);
  if (!have_libhdf5_hold(api, dataset, needed)) return Verdict::layout;
  const OpenFiles open = open_files();  // This must not list those that we are about to open.
  SourcePtr source;
  std::optional<std::size_t> source_number;
  for (const std::size_t claim : needed) {
    const VirtualLayout::Mapping& mapping = dataset.virtual_layout().mappings[claim];
    if (std::exchange(source_number, mapping.source) != mapping.source) {
      source = open_if_present(dataset, mapping.source);
      if (source == nullptr || source->header().is_virtual() ||
          *source->header().type != *dataset.header().type) {
        return Verdict::layout;
      }
      if (may_change(source->file(), open) ||
          !is_held_by_libhdf5(mapping.source, source->file(), open)) {
        return Verdict::changing;
      }
      if (const std::optional<Verdict> obstacle = judge(*source)) return obstacle;
    }
    if (!fits(mapping, source->header().extent)) return Verdict::layout;
  }
  return std::nullopt;
}

}  // namespace slab::hdf5
