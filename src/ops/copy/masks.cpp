#include "ops/copy/masks.hpp"

#include <algorithm>

#include "format/group/group.hpp"
#include "ops/attributes.hpp"
#include "ops/equality.hpp"
#include "ops/turns.hpp"
#include "query/mask_lookup.hpp"
#include "query/table.hpp"

namespace slab {
namespace {

std::vector<std::string> names_of_columns(const Object& table) {
  std::vector<std::string> names;
  const ObjectHeader header = table.header();
  if (header.kind() == ObjectKind::group) {
    for (Link& link : read_links(header)) names.push_back(std::move(link.name));
  }
  if (header.kind() != ObjectKind::dataset) return names;
  const DatasetHeader dataset(header);
  if (dataset.extent.shape.size() != 1) return names;
  for (const Datatype::Field& field : dataset.type->fields) names.push_back(field.name);
  if (names.empty()) names.emplace_back(Table::kElementName);
  return names;
}

}  // namespace

MaskDatasets masks_to_copy(const Object& table) {
  return inspecting(table, [&] {
    MaskDatasets masks;
    const bool is_dataset = table.header().kind() == ObjectKind::dataset;
    const std::vector<Object> mask_groups = find_mask_groups(table);
    if (mask_groups.empty() && !is_dataset) return masks;
    const std::vector<std::string> columns = names_of_columns(table);
    if (columns.empty()) return masks;
    for (const std::string& column : columns) {
      if (auto mask = find_mask(mask_groups, column)) masks.emplace(column, *std::move(mask));
    }
    if (!masks.empty() || !is_dataset) return masks;
    if (const std::optional<Dataset> shared = find_mask_of_member(table)) {
      for (const std::string& column : columns) masks.emplace(column, *shared);
    }
    return masks;
  });
}

bool holds_same_mask(const Object& group, std::string_view path, const Dataset& mask) {
  const std::optional<Object> there = look_up(group, path);
  return there && kind_of(*there) == ObjectKind::dataset &&
         have_equal_elements(open_dataset(*there), mask);
}

std::optional<Object> find_copied_masks(const Object& source, const Object& group,
                                        std::string_view path) {
  if (!path.ends_with(kMasksSuffix) || kind_of(source) != ObjectKind::group) return std::nullopt;
  std::optional<Object> there = look_up(group, path);
  if (!there || kind_of(*there) != ObjectKind::group || !names_of_attributes(*there).empty()) {
    return std::nullopt;
  }
  const std::vector<Link> links = examining(*there, [&] { return read_links(there->header()); });
  const auto is_copied = [&](const Link& link) {
    const std::optional<Dataset> mask = find_mask({source}, link.name);
    return mask && holds_same_mask(*there, link.name, *mask);
  };
  if (links.empty() || !std::ranges::all_of(links, is_copied)) return std::nullopt;
  return there;
}

}  // namespace slab
