#include "query/merge/merge_schema.hpp"

#include <algorithm>
#include <array>

#include "query/merge/merge_attributes.hpp"
#include "query/merge/values_as_text.hpp"
#include "types/native_type.hpp"
#include "values/take.hpp"
#include "values/values.hpp"
#include "write/rows.hpp"

namespace slab {
namespace {

// Both types must be native. The size of a descriptor depends on the file.
bool hold_the_same(const TypePtr& a, const TypePtr& b) {
  const bool are_strings =
      a->type_class == TypeClass::variable_string && b->type_class == a->type_class;
  return are_strings || *with_pointers(a) == *with_pointers(b);
}

// Returns a number within the type that would lose digits in its native type, or null if there is
// none.
const Datatype* part_too_wide(const Datatype& type) {
  if ((type.type_class == TypeClass::integer && type.number.precision > 64) ||
      (type.type_class == TypeClass::floating &&
       type.number.mantissa_bits >
           native_type(make_number_type(type.number))->number.mantissa_bits)) {
    return &type;
  }
  for (const Datatype::Field& field : type.fields) {
    if (const Datatype* part = part_too_wide(*field.type)) return part;
  }
  return type.base != nullptr ? part_too_wide(*type.base) : nullptr;
}

void require_portable(const Table& input, const Datatype::Field& column) {
  if (column.type->has_references()) {
    fail(Cause::unsupported, "{}: the column {} holds references, which mean nothing outside it",
         input.name_in_messages(), quote(column.name));
  }
  if (const Datatype* part = part_too_wide(*column.type)) {
    fail(Cause::unsupported, "{}: the column {} holds {}, for which there is no native type",
         input.name_in_messages(), quote(column.name), to_text(*part));
  }
}

TypePtr without_enums(const TypePtr& type) {
  if (type->type_class == TypeClass::enumeration) return type->base;
  Datatype plain = *type;
  if (plain.base != nullptr) plain.base = without_enums(plain.base);
  for (Datatype::Field& field : plain.fields) field.type = without_enums(field.type);
  return std::make_shared<Datatype>(std::move(plain));
}

// A conversion between enums would lose the values that have no name.
TypePtr type_to_read(const Table& input, const MergeSchema::Member& member) {
  const Datatype& stored = *input.columns()[input.column_named(member.name)].type;
  return stored == *member.type ? member.type : without_enums(member.type);
}

const Table& first_with(Tables inputs, const std::string& name) {
  return **std::ranges::find_if(inputs, [&](const auto& input) { return input->has_column(name); });
}

[[noreturn]] void fail_mismatch(const Table& input, const Datatype::Field& column,
                                const Table& first, const Datatype& expected) {
  const std::string found = to_text(*native_type(column.type));
  fail(Cause::bad_argument, "{}: the column {} holds {}, and in {} it holds {}{}",
       input.name_in_messages(), quote(column.name), found, first.name_in_messages(),
       to_text(expected),
       found == to_text(expected) ? " with other members, padding or characters" : "");
}

Column fill_value_of(const Table& table, const MergeSchema::Member& member) {
  const TableAccess now(table);
  const Dataset fill = now[table.dataset_of(table.column_named(member.name))].fill_value();
  const bool is_field = table.form() == Table::Form::records;
  TypePtr type = type_to_read(table, member);
  if (is_field) type = make_aligned_compound_type({{member.name, 0, type}}, Cause::limit);
  const Column read = read_values(fill, type, Space(Extent()), {});
  return take(member.type, std::array{TakeSource{is_field ? read.children.data() : &read}},
              std::array{RowAddress{0, 0}});
}

bool is_all_zeros(const Column& values) {
  return std::ranges::all_of(values.data.bytes(), [](Byte byte) { return byte == 0; }) &&
         std::ranges::all_of(values.children, is_all_zeros);
}

// A fill value marks what is missing, so there can be only one. Zeros give way to any other, since
// they are what a compound's fill value has for the fields that need none.
void choose_fill_value(Tables inputs, MergeSchema::Member& member) {
  const Table* chosen = nullptr;
  for (const auto& input : inputs) {
    if (!input->has_column(member.name)) continue;
    const Dataset& dataset = input->datasets()[input->dataset_of(input->column_named(member.name))];
    if (dataset.header().fill.bytes.empty()) continue;
    Column own = fill_value_of(*input, member);
    if (chosen == nullptr || is_all_zeros(member.fill)) {
      member.fill = std::move(own);
      chosen = input.get();
    } else if (const ValuesAsText found(own), expected(member.fill);
               !is_all_zeros(own) && found.exact != expected.exact) {
      fail(Cause::bad_argument,
           "{}: the fill value of the column {} is {}, and in {} it is {}, so their values cannot "
           "be mixed",
           input->name_in_messages(), quote(member.name), found.shortest,
           chosen->name_in_messages(), expected.shortest);
    }
  }
  member.has_set_fill = chosen != nullptr;
  if (chosen == nullptr) member.fill = fill_value_of(first_with(inputs, member.name), member);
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
        known->type = native;  // UTF-8 includes ASCII.
      }
    }
  }

  for (const SortKey& key : sort_keys) {
    for (const auto& input : inputs) {
      in_context([&] { return input->name_in_messages(); },
                 [&] { return input->column_named(key.column); });
    }
    const auto member = std::ranges::find(members, key.column, &Member::name);
    if (!member->type->is_string() && comparable_type(*member->type) == nullptr) {
      fail(Cause::bad_argument, "{}: the column {} holds {}, which cannot be a key",
           inputs[0]->name_in_messages(), quote(key.column), to_text(*member->type));
    }
    keys.push_back({static_cast<std::size_t>(member - members.begin()), key.is_descending});
  }

  require_same_meaning(inputs);
  for (const auto& input : inputs) masks.push_back(input->masks());
  std::vector<Datatype::Field> fields;
  for (Member& member : members) {
    fields.push_back({member.name, 0, member.type});
    for (std::size_t i = 0; i < inputs.size() && !member.may_be_missing; ++i) {
      member.may_be_missing = !inputs[i]->has_column(member.name) || masks[i].contains(member.name);
    }
    choose_fill_value(inputs, member);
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
       input.name_in_messages(), order, row, row - 1);
}

TypePtr MergeSchema::type_for(const Table& input) const {
  std::vector<Datatype::Field> fields;
  for (const Member& member : members) {
    if (input.has_column(member.name)) {
      fields.push_back({member.name, 0, type_to_read(input, member)});
    }
  }
  return make_aligned_compound_type(std::move(fields), Cause::limit);
}

}  // namespace slab
