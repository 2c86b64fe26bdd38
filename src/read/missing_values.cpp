#include "read/missing_values.hpp"

#include <algorithm>
#include <cmath>

#include "format/dataset/attribute.hpp"
#include "types/conversion.hpp"

namespace slab {
namespace {

TypePtr without_names(const TypePtr& type) {
  return type->type_class == TypeClass::enumeration ? type->base : type;
}

bool is_number(const Datatype& type) {
  return type.type_class == TypeClass::integer || type.type_class == TypeClass::floating;
}

std::vector<Byte> converted(Bytes value, const Datatype& from, const Datatype& to) {
  std::vector<Byte> result(to.size);
  Conversion(from, to).apply({value.data(), from.size, 1, nullptr},
                             {result.data(), to.size, nullptr}, 1);
  return result;
}

bool is_finite_float(Bytes value, const Datatype& type) {
  return type.type_class == TypeClass::floating &&
         std::isfinite(load<double>(converted(value, type, *make_number_type(kFloat64)).data()));
}

// A float may be rounded, as it was when the writer stored it among the elements. A number that is
// clamped, cut or made infinite would match real data.
std::optional<std::vector<Byte>> as_stored(Bytes value, const Datatype& from, const Datatype& to) {
  if (from == to) return std::vector(value.begin(), value.end());
  if (!is_number(from) || !is_number(to)) return std::nullopt;
  std::vector<Byte> stored = converted(value, from, to);
  const bool is_rounded = is_finite_float(value, from) && is_finite_float(stored, to);
  if (is_rounded || std::ranges::equal(converted(stored, to, from), value)) return stored;
  return std::nullopt;
}

void add_declared(const Dataset& declaring, const TypePtr& stored, MissingValues& values) {
  const auto add = [&](Bytes value, const TypePtr& type) {
    const std::optional<std::vector<Byte>> own =
        as_stored(value, *without_names(type), *without_names(stored));
    if (own && std::ranges::count(values, *own) == 0) values.push_back(*own);
  };
  const DatasetHeader& header = declaring.header();
  if (!header.fill.bytes.empty()) add(header.fill.bytes, header.type);
  if (declaring.is_part_of_header() || declaring.is_only_fill()) return;
  const auto attribute = find_attribute(declaring.object().header(), "_FillValue");
  if (attribute && attribute->extent.size() == 1 && !attribute->type->has_variable_part()) {
    add(attribute->layout.compact_data.bytes.first(attribute->type->size), attribute->type);
  }
}

}  // namespace

MissingValues missing_values_of(const Dataset& dataset) {
  MissingValues values;
  add_declared(dataset, dataset.header().type, values);
  return values;
}

MissingValues missing_values_of(const SourceShare& share, const Dataset& top) {
  const TypePtr& stored = share.dataset->header().type;
  MissingValues values = missing_values_of(*share.dataset);
  for (const SourcePtr& between : share.reached_through) add_declared(*between, stored, values);
  add_declared(top, stored, values);
  return values;
}

}  // namespace slab
