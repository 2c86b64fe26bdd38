#include "query/table.hpp"

#include <algorithm>

#include "format/group.hpp"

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

// The fields that lead to `name`, the innermost first; or none. A dot may be part of a name.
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

std::vector<const Dataset*> datasets_of(const Table& table) {
  std::vector<const Dataset*> datasets;
  for (const Dataset& dataset : table.datasets()) datasets.push_back(&dataset);
  return datasets;
}

}  // namespace

Table::Table(Object object) : object_(std::move(object)) {
  const FileAccess access(object_);
  if (in_context([&] { return where(); }, [&] { return object_.header().kind(); }) ==
      ObjectKind::group) {
    open_columns();
    const TableAccess check(*this);
    return;
  }
  type_ = datasets_.emplace_back(object_).header().type;
  form_ = type_->type_class == TypeClass::compound ? Form::records : Form::elements;
  columns_ = type_->fields;
  if (form_ == Form::elements) columns_.push_back({std::string(kElementName), 0, type_});
}

// In the order of their creation, if that is known.
void Table::open_columns() {
  std::vector<Link> links =
      in_context([&] { return where(); }, [&] { return read_links(object_.header()); });
  std::ranges::sort(links, {}, [](const Link& link) {
    return std::pair(link.creation_order, std::string_view(link.name));
  });
  for (const Link& link : links) {
    const Object member = object_.open(link.name);
    const ObjectKind kind =
        in_context([&] { return member.where(); }, [&] { return member.header().kind(); });
    if (kind != ObjectKind::dataset) continue;
    columns_.push_back({link.name, 0, datasets_.emplace_back(member).header().type});
  }
  if (columns_.empty()) {
    fail(Cause::bad_argument, "{}: a group without datasets is no table", where());
  }
  type_ = make_aligned_compound_type(columns_, Cause::limit);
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
  Operand operand{dataset_of(path.back() - columns_.data()), 0, stored, comparable,
                  scalar_of(*comparable)};
  if (form_ != Form::records) path.pop_back();  // That is the dataset itself.
  for (const Datatype::Field* field : path) {
    operand.offset += field->offset;
    operand.memory_type = make_compound_type(
        comparable->size, {{field->name, 0, operand.memory_type}}, Cause::internal);
  }
  return operand;
}

std::vector<DatasetShare> Table::shares_of(const TypePtr& memory_type) const {
  if (form_ != Form::group) return {{0, memory_type}};
  if (memory_type->type_class != TypeClass::compound) {
    fail(Cause::bad_argument, "{}: the rows of a group are compounds, and the memory type is {}",
         where(), to_text(*memory_type));
  }
  std::vector<DatasetShare> shares;
  for (const Datatype::Field& field : memory_type->fields) {
    shares.push_back({in_context([&] { return where(); }, [&] { return column_named(field.name); }),
                      field.type});
  }
  return shares;
}

Column Table::join(const TypePtr& memory_type, Index count, std::vector<Column> shares) const {
  if (form_ != Form::group) return std::move(shares[0]);
  return {.type = memory_type, .count = count, .children = std::move(shares)};
}

TableAccess::TableAccess(const Table& table) : turns_(datasets_of(table)) {
  for (const Dataset& opened : table.datasets()) {
    const Shape& shape = datasets_.emplace_back(opened)->header().extent.shape;
    if (table.form() != Table::Form::group) continue;
    if (shape.size() != 1) {
      fail(Cause::bad_argument, "{}: a table's column must be 1-D, and the shape is {}",
           opened.where(), to_text(shape));
    }
    if (shape != extent().shape) {
      fail(Cause::bad_argument, "{}: it has {} rows, and the table's column {} has {}",
           opened.where(), shape[0], quote(table.columns()[0].name), extent().shape[0]);
    }
  }
}

Index TableAccess::row_count() const {
  if (extent().shape.size() != 1) {
    fail(Cause::bad_argument, "{}: a sorted table must be 1-D, and the shape is {}",
         (*this)[0].where(), to_text(extent().shape));
  }
  return extent().shape[0];
}

Space space_of_rows(const Extent& extent, Interval rows) {
  Space space(extent);
  space.select(Product{{Slice::range(rows.begin, rows.size())}});
  return space;
}

}  // namespace slab
