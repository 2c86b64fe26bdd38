#include "query/table.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "format/group/group.hpp"
#include "query/mask_lookup.hpp"

namespace slab {
namespace {

[[noreturn]] void fail_unknown_column(std::string_view name,
                                      std::span<const Datatype::Field> columns) {
  constexpr std::size_t kMostListed = 24;
  std::string names;
  for (const Datatype::Field& column : columns.first(std::min(columns.size(), kMostListed))) {
    names += (names.empty() ? "" : ", ") + quote(column.name);
  }
  fail(Cause::not_found, "there is no column {}, only {}{}", quote(name), names,
       columns.size() > kMostListed ? " and others" : "");
}

// Returns the fields that lead to `name`, the innermost first, or none. A dot may be part of a
// name.
std::vector<const Datatype::Field*> path_to(std::string_view name,
                                            std::span<const Datatype::Field> fields) {
  const auto exact = std::ranges::find(fields, name, &Datatype::Field::name);
  if (exact != fields.end()) return {&*exact};
  for (const Datatype::Field& field : fields) {
    if (!name.starts_with(field.name + ".")) continue;
    auto path = path_to(name.substr(field.name.size() + 1), field.type->fields);
    if (path.empty()) continue;
    path.push_back(&field);
    return path;
  }
  return {};
}

// A group's column may have bits as a table by itself, or as a column of another group.
std::optional<Dataset> mask_from_elsewhere(const Dataset& column) {
  const std::vector<Object> mask_groups = find_mask_groups(column.object());
  const std::vector<Datatype::Field>& fields = column.header().type->fields;
  for (const Datatype::Field& field : fields) {
    if (!find_mask(mask_groups, field.name)) continue;
    fail(Cause::unsupported, "{}: its fields have validity bits, so it is a table and no column",
         column.name_in_messages());
  }
  auto mask =
      fields.empty() ? find_mask(mask_groups, std::string(Table::kElementName)) : std::nullopt;
  return mask ? mask : find_mask_of_member(column.object());
}

std::vector<const Dataset*> datasets_of(const Table& table) {
  std::vector<const Dataset*> datasets;
  for (const Dataset& dataset : table.datasets()) datasets.push_back(&dataset);
  for (const auto& [column, mask] : table.masks()) datasets.push_back(&mask);
  return datasets;
}

}  // namespace

Table::Table(Object object) : object_(std::move(object)) {
  const FileAccess access(object_);
  if (in_context([&] { return name_in_messages(); }, [&] { return object_.header().kind(); }) ==
      ObjectKind::group) {
    open_columns();
    open_masks();
    const TableAccess check(*this);
    return;
  }
  type_ = datasets_.emplace_back(object_).header().type;
  form_ = type_->type_class == TypeClass::compound ? Form::records : Form::elements;
  columns_ = type_->fields;
  if (form_ == Form::elements) columns_.push_back({std::string(kElementName), 0, type_});
  if (datasets_[0].header().extent.shape.size() != 1) return;
  open_masks();
  const std::optional<Dataset> shared =
      masks_.empty() ? find_mask_of_member(object_) : std::nullopt;
  if (!shared) return;
  for (const Datatype::Field& column : columns_) masks_.emplace(column.name, *shared);
}

// The columns come in the order of their creation, if that is known.
void Table::open_columns() {
  std::vector<Link> links =
      in_context([&] { return name_in_messages(); }, [&] { return read_links(object_.header()); });
  std::ranges::sort(links, {}, [](const Link& link) {
    return std::pair(link.creation_order, std::string_view(link.name));
  });
  const bool holds_masks = std::ranges::any_of(
      links, [](const Link& link) { return link.name.ends_with(kMasksSuffix); });
  for (const Link& link : links) {
    const Object member = object_.open(link.name);
    const auto [kind, link_count] =
        in_context([&] { return member.name_in_messages(); },
                   [&] {
                     const ObjectHeader header = member.header();
                     return std::pair(header.kind(), header.link_count());
                   });
    if (kind != ObjectKind::dataset) continue;
    columns_.push_back({link.name, 0, datasets_.emplace_back(member).header().type});
    if (link.kind == LinkKind::hard && link_count == 1 && !holds_masks) continue;
    auto mask = mask_from_elsewhere(datasets_.back());
    if (mask) masks_.emplace(link.name, *std::move(mask));
  }
  if (columns_.empty()) {
    fail(Cause::bad_argument, "{}: a group without datasets is no table", name_in_messages());
  }
  type_ = make_aligned_compound_type(columns_, Cause::limit);
}

void Table::open_masks() {
  const std::vector<Object> mask_groups = find_mask_groups(object_);
  for (const Datatype::Field& column : columns_) {
    if (auto mask = find_mask(mask_groups, column.name)) {
      masks_.insert_or_assign(column.name, *std::move(mask));
    }
  }
}

const Dataset* Table::mask_of(const std::string& column) const {
  const auto found = masks_.find(column);
  return found != masks_.end() ? &found->second : nullptr;
}

std::size_t Table::column_named(std::string_view name) const {
  const auto found = std::ranges::find(columns_, name, &Datatype::Field::name);
  if (found == columns_.end()) fail_unknown_column(name, columns_);
  return found - columns_.begin();
}

Operand Table::operand_named(std::string_view name) const {
  std::vector<const Datatype::Field*> path = path_to(name, columns_);
  if (path.empty()) fail_unknown_column(name, columns_);
  const TypePtr& stored = path.front()->type;
  const TypePtr comparable = comparable_type(*stored);
  if (comparable == nullptr) {
    fail(Cause::bad_argument,
         "the column {} holds {}; only integers, floats and enums of up to 64 bits can be compared",
         quote(name), to_text(*stored));
  }
  Operand operand{dataset_of(path.back() - columns_.data()),
                  0,
                  stored,
                  comparable,
                  scalar_of(*comparable),
                  mask_of(path.back()->name)};
  if (form_ != Form::records) path.pop_back();  // That is the dataset itself.
  for (const Datatype::Field* field : path) {
    operand.offset += field->offset;
    operand.memory_type = make_compound_type(
        comparable->size, {{field->name, 0, operand.memory_type}}, Cause::internal);
  }
  return operand;
}

std::vector<Projection> Table::projections_of(const TypePtr& memory_type) const {
  if (form_ != Form::group) return {{0, memory_type}};
  if (memory_type->type_class != TypeClass::compound) {
    fail(Cause::bad_argument, "{}: the rows of a group are compounds, and the memory type is {}",
         name_in_messages(), to_text(*memory_type));
  }
  std::vector<Projection> projections;
  for (const Datatype::Field& field : memory_type->fields) {
    projections.push_back(
        {in_context([&] { return name_in_messages(); }, [&] { return column_named(field.name); }),
         field.type});
  }
  return projections;
}

Column Table::join(const TypePtr& memory_type, Index count, std::vector<Column> projections) const {
  if (form_ != Form::group) return std::move(projections[0]);
  return {.type = memory_type, .count = count, .children = std::move(projections)};
}

TableAccess::TableAccess(const Table& table) : turns_(datasets_of(table)) {
  for (const Dataset& opened : table.datasets()) {
    const Shape& shape = datasets_.emplace_back(opened)->header().extent.shape;
    if (table.form() != Table::Form::group) continue;
    if (shape.size() != 1) {
      fail(Cause::bad_argument, "{}: a table's column must be 1-D, and the shape is {}",
           opened.name_in_messages(), to_text(shape));
    }
    if (shape != extent().shape) {
      fail(Cause::bad_argument, "{}: it has {} rows, and the table's column {} has {}",
           opened.name_in_messages(), shape[0], quote(table.columns()[0].name), extent().shape[0]);
    }
  }
  for (const auto& [column, mask] : table.masks()) {
    require_bit_for_each_row(*masks_.try_emplace(&mask, mask).first->second, row_count());
  }
}

Index TableAccess::row_count() const {
  if (extent().shape.size() != 1) {
    fail(Cause::bad_argument, "{}: a sorted table must be 1-D, and the shape is {}",
         (*this)[0].name_in_messages(), to_text(extent().shape));
  }
  return extent().shape[0];
}

}  // namespace slab
