#include "tools/stat/census.hpp"

#include <algorithm>
#include <numeric>

#include "tools/common/text.hpp"

namespace h5slab::tools {

Census::Census(const File& source) : file(source.info()) {
  source.visit_structures([&](const h5slab_structure_info& structure) {
    nbytes.at(structure.kind) += structure.nbytes;
    if (structure.kind == H5SLAB_STRUCTURE_FREE_SPACE) ++free_sections[structure.nbytes];
  });
  const auto count = [&](const Visit& visit) {
    if (visit.object == nullptr) {
      ++(visit.link.link_kind == H5SLAB_LINK_USER_DEFINED ? other_links : symbolic_links);
    }
    if (visit.is_new()) add_object(*visit.object, visit.object->info());
    if (visit.is_new(H5SLAB_OBJECT_DATASET)) add_dataset(Dataset(*visit.object), visit.path);
  };
  source.object().visit(count, {.path = "/"});
}

void Census::add_object(const Object& object, const h5slab_object_info& info) {
  Kind& kind = kinds.at(info.kind);
  ++kind.count;
  most_hard_links = std::max(most_hard_links, info.link_count);
  object.visit_structures([&](const h5slab_structure_info& structure) {
    (structure.kind == H5SLAB_STRUCTURE_HEADER ? kind.header_nbytes : nbytes.at(structure.kind)) +=
        structure.nbytes;
    kind.unused_nbytes += structure.unused_nbytes;
  });
  if (const std::size_t count = object.attributes().size()) ++attribute_counts[count];
  if (info.kind == H5SLAB_OBJECT_GROUP) ++group_sizes[object.links().size()];
}

void Census::add_dataset(const Dataset& dataset, const std::string& path) {
  Footprint storage(dataset);
  const h5slab_dataset_info& info = storage.info;
  ++ranks[storage.shape.size()];
  if (storage.shape.size() == 1) ++line_lengths[storage.shape[0]];
  ++layouts.at(info.layout);
  (info.external_count > 0 ? external_nbytes : raw_nbytes) += storage.stored_nbytes;
  external_files += info.external_count;
  if (info.layout == H5SLAB_LAYOUT_COMPACT) {
    kinds[H5SLAB_OBJECT_DATASET].header_nbytes -= storage.stored_nbytes;
  }
  if (info.filter_count == 0) ++filters[0];
  std::string names;
  for (std::size_t i = 0; i < info.filter_count; ++i) {
    ++filters[std::min<std::size_t>(dataset.filter(i).id, filters.size() - 1)];
    names += (i > 0 ? ", " : "") + filter_name(dataset.filter(i));
  }
  if (!storage.chunk_shape.empty()) chunked.push_back({path, std::move(storage), names});
}

std::uint64_t Census::metadata_nbytes() const {
  std::uint64_t sum = std::accumulate(nbytes.begin(), nbytes.end(), file.user_block_nbytes);
  for (const Kind& kind : kinds) sum += kind.header_nbytes;
  return sum - nbytes[H5SLAB_STRUCTURE_FREE_SPACE];
}

std::int64_t Census::unaccounted_nbytes() const {
  return static_cast<std::int64_t>(file.nbytes - metadata_nbytes() - raw_nbytes -
                                   nbytes[H5SLAB_STRUCTURE_FREE_SPACE]);
}

std::vector<std::string> chunk_warnings(const Footprint& storage) {
  constexpr std::uint64_t kKiB = 1024;
  constexpr std::uint64_t kMiB = kKiB * kKiB;
  const bool is_filtered = storage.info.filter_count > 0;
  const std::string size = size_text(storage.chunk_nbytes);
  std::vector<std::string> warnings;
  if (storage.chunk_nbytes < 8 * kKiB && storage.written_chunk_count >= 1000) {
    warnings.push_back(
        fmt::format("{} chunks of only {} each make the index large and reads slow; about 1 MiB "
                    "suits most uses",
                    storage.written_chunk_count, size));
  }
  if (is_filtered && storage.chunk_nbytes > 64 * kMiB) {
    warnings.push_back(fmt::format(
        "reading even one element decodes a chunk of {}, on one core; about 1 MiB suits most uses",
        size));
  }
  if (!is_filtered && storage.stored_nbytes > 2 * storage.written_nbytes + kMiB) {
    warnings.push_back(
        fmt::format("the chunks reach far beyond the dataset, and waste {}; make them smaller",
                    size_text(storage.stored_nbytes - storage.written_nbytes)));
  }
  const std::uint64_t across =
      (storage.shape.back() + storage.chunk_shape.back() - 1) / storage.chunk_shape.back();
  if (storage.shape.size() > 1 && storage.chunk_shape.back() * storage.element_nbytes < 32 &&
      across >= 100 && storage.written_nbytes > 16 * kMiB) {
    warnings.push_back(
        fmt::format("one row takes {} from each of {} chunks; unless it is only read by columns, "
                    "widen them along the last axis",
                    counted(storage.chunk_shape.back(), "element"), across));
  }
  return warnings;
}

}  // namespace h5slab::tools
