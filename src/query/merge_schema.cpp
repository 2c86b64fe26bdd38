#include "query/merge_schema.hpp"

#include <algorithm>

#include "engine/values.hpp"
#include "engine/write/rows.hpp"

namespace slab {
namespace {

bool has_column(const Table& table, const std::string& name) {
  return std::ranges::count(table.columns(), name, &Datatype::Field::name) > 0;
}

// Both are native. The size of a descriptor depends on the file.
bool hold_the_same(const TypePtr& a, const TypePtr& b) {
  const bool are_strings =
      a->type_class == TypeClass::variable_string && b->type_class == a->type_class;
  return are_strings || *with_pointers(a) == *with_pointers(b);
}

void require_portable(const Table& input, const Datatype::Field& column) {
  if (column.type->has_references()) {
    fail(Cause::unsupported, "{}: the column {} holds references, which mean nothing outside it",
         input.where(), quote(column.name));
  }
  if (column.type->type_class == TypeClass::integer && column.type->number.precision > 64) {
    fail(Cause::unsupported, "{}: the column {} holds {}, for which there is no native type",
         input.where(), quote(column.name), to_text(*column.type));
  }
}

const Table& first_with(Tables inputs, const std::string& name) {
  return **std::ranges::find_if(inputs,
                                [&](const auto& input) { return has_column(*input, name); });
}

[[noreturn]] void fail_mismatch(const Table& input, const Datatype::Field& column,
                                const Table& first, const Datatype& expected) {
  const std::string found = to_text(*native_type(column.type));
  fail(Cause::bad_argument, "{}: the column {} holds {}, and in {} it holds {}{}", input.where(),
       quote(column.name), found, first.where(), to_text(expected),
       found == to_text(expected) ? " with other members, padding or characters" : "");
}

Column fill_value_of(const Table& table, const MergeSchema::Member& member) {
  const TableAccess now(table);
  const Dataset fill = now[table.dataset_of(table.column_named(member.name))].fill_value();
  if (table.form() != Table::Form::records) {
    return read_values(fill, member.type, Space(Extent()), {});
  }
  const TypePtr field = make_aligned_compound_type({{member.name, 0, member.type}}, Cause::limit);
  return std::move(read_values(fill, field, Space(Extent()), {}).children[0]);
}

}  // namespace

MergeSchema::MergeSchema(Tables inputs, std::span<const SortKey> sort_keys) {
  if (inputs.empty()) fail(Cause::bad_argument, "a merge needs at least one table");
  if (sort_keys.empty()) fail(Cause::bad_argument, "a merge needs at least one key");
  for (const auto& input : inputs) {
    is_plain = is_plain && input->form() == Table::Form::elements;
    for (const Datatype::Field& column : input->columns()) {
      require_portable(*input, column);
      const TypePtr native = native_type(column.type);
      const auto known = std::ranges::find(members, column.name, &Member::name);
      if (known == members.end()) {
        members.push_back({column.name, native});
      } else if (!hold_the_same(known->type, native)) {
        fail_mismatch(*input, column, first_with(inputs, column.name), *known->type);
      } else if (native->is_utf8) {
        known->type = native;  // It takes in ASCII.
      }
    }
  }

  for (const SortKey& key : sort_keys) {
    for (const auto& input : inputs) {
      in_context([&] { return input->where(); }, [&] { return input->column_named(key.column); });
    }
    const auto member = std::ranges::find(members, key.column, &Member::name);
    if (!member->type->is_string() && comparable_type(*member->type) == nullptr) {
      fail(Cause::bad_argument, "{}: the column {} holds {}, which cannot be a key",
           inputs[0]->where(), quote(key.column), to_text(*member->type));
    }
    keys.push_back({static_cast<std::size_t>(member - members.begin()), key.is_descending});
  }

  std::vector<Datatype::Field> fields;
  for (Member& member : members) {
    fields.push_back({member.name, 0, member.type});
    if (std::ranges::any_of(inputs,
                            [&](const auto& input) { return !has_column(*input, member.name); })) {
      member.fill = fill_value_of(first_with(inputs, member.name), member);
    }
  }
  type = make_aligned_compound_type(std::move(fields), Cause::limit);
}

void MergeSchema::fail_unsorted(const Table& input, Index row) const {
  std::string order;
  for (const Key& key : keys) {
    order += fmt::format("{}{} {}", order.empty() ? "" : ", ", quote(members[key.member].name),
                         key.is_descending ? "descending" : "ascending");
  }
  fail(Cause::bad_argument, "{}: it is not sorted by {}: row {} belongs before row {}",
       input.where(), order, row, row - 1);
}

TypePtr MergeSchema::type_for(const Table& input) const {
  std::vector<Datatype::Field> fields = type->fields;
  std::erase_if(fields,
                [&](const Datatype::Field& field) { return !has_column(input, field.name); });
  return make_aligned_compound_type(std::move(fields), Cause::limit);
}

}  // namespace slab
