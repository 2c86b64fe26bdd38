#include "ops/dimension_scales.hpp"

#include <algorithm>
#include <cstring>

#include "ops/equality.hpp"
#include "ops/turns.hpp"
#include "read/host_read.hpp"
#include "values/values.hpp"
#include "write/attribute_edits.hpp"
#include "write/structure.hpp"

namespace slab {
namespace {

// Returns the type of a list of users that H5DSattach_scale makes.
TypePtr usual_user_type() {
  const auto reference =
      std::make_shared<Datatype>(Datatype{.type_class = TypeClass::reference, .size = 8});
  const TypePtr axis =
      make_number_type(NumberFormat::integer(NumberFormat::Kind::signed_integer, 4));
  return make_aligned_compound_type({{"dataset", 0, reference}, {"dimension", 0, axis}},
                                    Cause::internal);
}

}  // namespace

bool is_dimension_scale(const Object& object) {
  constexpr std::string_view kClass = "DIMENSION_SCALE";
  if (kind_of(object) != ObjectKind::dataset || !has_attribute(object, "CLASS")) return false;
  const Column text = load_attribute(object, "CLASS").values;
  const std::string_view found = as_text(text.data.bytes());
  return text.type->is_string() && found.substr(0, found.find('\0')) == kClass;
}

bool are_equal_scales(const Object& a, const Object& b) {
  return is_dimension_scale(a) && is_dimension_scale(b) &&
         have_equal_attributes(a, b, kUserListName) &&
         have_equal_elements(open_dataset(a), open_dataset(b));
}

bool is_scale_list(std::string_view name, const Datatype& type) {
  return name == kScaleListName && type.type_class == TypeClass::variable_list &&
         type.base->type_class == TypeClass::reference;
}

bool filter_scale_list(Column& list,
                       FunctionRef<bool(Index axis, const Datatype&, MutableBytes)> keeps) {
  Column& references = list.children[0];
  const Index size = references.type->size;
  const std::span<Index> offsets = list.offset_span();
  Index kept = 0;
  for (Index axis = 0, next = 0; axis < list.count; ++axis) {
    for (; next < offsets[axis + 1]; ++next) {
      const MutableBytes element(references.data.data() + next * size, size);
      if (!keeps(axis, *references.type, element)) continue;
      if (kept < next) std::ranges::copy(element, references.data.data() + kept * size);
      ++kept;
    }
    offsets[axis + 1] = kept;
  }
  references.count = kept;
  references.data.shrink(kept * size);
  return kept > 0;
}

void add_scale_users(const Object& scale, std::span<const ScaleUser> users) {
  StoredType stored{usual_user_type()};
  TypePtr type = stored.type;
  std::vector<Byte> rows;
  if (has_attribute(scale, kUserListName)) {
    const FileAccess access(scale);
    const Dataset list = Dataset::attribute(scale, kUserListName);
    stored = {list.header().type, list.header().committed_type};
    std::vector<Datatype::Field> fields = stored.type->fields;
    if (fields.size() != 2 || fields[0].type->type_class != TypeClass::reference) {
      fail(Cause::corrupt, "{}: expected a reference and an axis, found {}",
           list.name_in_messages(), to_text(*stored.type));
    }
    fields[1].type = type->fields[1].type;
    type = make_aligned_compound_type(std::move(fields), Cause::limit);
    Buffer present;
    read_dense(list, *type, Space(list.header().extent), {}, present);
    rows.assign(present.bytes().begin(), present.bytes().end());
  }
  changing(scale, [&] {
    const Datatype& reference = *type->fields[0].type;
    for (const ScaleUser& user : users) {
      rows.resize(rows.size() + type->size);
      const MutableBytes row = std::span(rows).last(type->size);
      make_reference(user.dataset, reference, {user.dataset.address}, row.first(reference.size));
      const auto axis = static_cast<std::int32_t>(user.axis);
      std::memcpy(&row[type->fields[1].offset], &axis, sizeof axis);
    }
    const std::uint64_t count = rows.size() / type->size;
    write_attribute(scale, kUserListName, stored, Extent::fixed({&count, 1}),
                    Rows({*type, rows.data(), static_cast<Index>(count)}, stored.type));
  });
}

}  // namespace slab
