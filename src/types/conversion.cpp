// Compiles two types into steps. conversion_steps.cpp runs them.

#include "types/conversion.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"

namespace slab {
namespace {

using Kind = ConversionStep::Kind;

constexpr std::size_t kMaxSteps = std::size_t{1} << 20;

bool is_arithmetic(const Datatype& type) {
  return type.type_class == TypeClass::integer || type.type_class == TypeClass::floating;
}

bool has_fields(const Datatype& type) {
  return type.type_class == TypeClass::array ? has_fields(*type.base)
                                             : type.type_class == TypeClass::compound;
}

// Returns whether this is one of the C types, which libhdf5 lets the processor convert.
bool is_machine_type(const NumberFormat& format) {
  if (format.order != ByteOrder::little) return false;
  return scalar_of(format) != Scalar::other || format == kFloat16 || format == kLongDouble;
}

// Between integers of one size and opposite orders, libhdf5 reverses the bytes without looking at
// the sign or the precision, so nothing is clamped.
bool is_only_swapped(const NumberFormat& from, const NumberFormat& to) {
  if (from.order == to.order || from.order == ByteOrder::vax || to.order == ByteOrder::vax ||
      from.size != to.size || from.bit_offset != 0 || to.bit_offset != 0) {
    return false;
  }
  return from.little_endian() == to.little_endian() || (!from.is_float() && !to.is_float());
}

// Returns the complex type as a compound with the other's field names. h5py and others stored it so
// before the format had a class for it.
Datatype as_fields_of(const Datatype& complex, const Datatype& compound) {
  Datatype type{.type_class = TypeClass::compound, .size = complex.size};
  for (const auto& [real, imaginary] :
       {std::pair{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}}) {
    if (compound.find_field(real) != nullptr && compound.find_field(imaginary) != nullptr) {
      type.fields = {{real, 0, complex.base}, {imaginary, complex.base->size, complex.base}};
    }
  }
  if (type.fields.empty()) {
    fail(Cause::bad_argument, R"(a compound must have the fields "r" and "i" to be complex)");
  }
  return type;
}

}  // namespace

Conversion::Conversion(const Datatype& from, const Datatype& to, Purpose purpose)
    : from_size_(from.size), to_size_(to.size), purpose_(purpose) {
  add(from, 0, to, 0);
}

Conversion Conversion::copy_of_result() const {
  Conversion copy;
  copy.from_size_ = copy.to_size_ = to_size_;
  for (const ConversionStep& step : steps_) {
    if (step.kind == Kind::clear) continue;
    const Index size = step.to_size * step.repeats;
    copy.add_step({Kind::copy, step.to_offset, step.to_offset, size, size});
  }
  return copy;
}

void Conversion::add_step(const ConversionStep& step) {
  if (!steps_.empty() && step.kind == Kind::copy) {
    ConversionStep& last = steps_.back();
    if (last.kind == Kind::copy && last.from_offset + last.from_size == step.from_offset &&
        last.to_offset + last.to_size == step.to_offset) {
      last.from_size = last.to_size += step.to_size;
      return;
    }
  }
  if (steps_.size() == kMaxSteps) {
    fail(Cause::limit, "the conversion has more than {} parts in each element", kMaxSteps);
  }
  steps_.push_back(step);
}

void Conversion::add_clearing(const Datatype& type, Index offset) {
  if (purpose_ == Purpose::read) return;
  SpareBits spare(type);
  if (spare.empty()) return;
  ConversionStep step{Kind::clear, 0, offset, 0, type.size};
  step.table = spare_bits_.size();
  spare_bits_.push_back(std::move(spare));
  add_step(step);
}

void Conversion::add(const Datatype& from, Index from_offset, const Datatype& to, Index to_offset) {
  ConversionStep step{Kind::copy, from_offset, to_offset, from.size, to.size};
  if (from == to && (purpose_ != Purpose::store_fields || !has_fields(to))) {
    add_step(step);
    return add_clearing(to, to_offset);
  }
  const auto between = [&](TypeClass a, TypeClass b) {
    return from.type_class == a && to.type_class == b;
  };
  const auto both = [&](TypeClass type_class) { return between(type_class, type_class); };

  if ((is_arithmetic(from) && is_arithmetic(to)) || both(TypeClass::bitfield) ||
      both(TypeClass::time)) {
    add_numbers(step, from.number, to.number);
  } else if ((from.type_class == TypeClass::enumeration || from.type_class == TypeClass::complex) &&
             is_arithmetic(to)) {
    add(*from.base, from_offset, to, to_offset);  // The value, or the real part.
  } else if (both(TypeClass::enumeration)) {
    add_enumeration(step, from, to);
  } else if (both(TypeClass::complex)) {
    add_items(step, *from.base, *to.base, 2);
  } else if (both(TypeClass::array) && from.array_shape == to.array_shape) {
    add_items(step, *from.base, *to.base, element_count(from.array_shape));
  } else if (both(TypeClass::compound)) {
    add_fields(step, from, to);
  } else if (between(TypeClass::complex, TypeClass::compound)) {
    add_fields(step, as_fields_of(from, to), to);
  } else if (between(TypeClass::compound, TypeClass::complex)) {
    add_fields(step, from, as_fields_of(to, from));
  } else if (both(TypeClass::string)) {
    step.kind = Kind::text;
    step.from_padding = from.padding;
    step.to_padding = to.padding;
    step.may_fill_target = purpose_ != Purpose::read;
    add_step(step);
  } else {
    fail(Cause::bad_argument, "there is no conversion from {} to {}", to_text(from), to_text(to));
  }
}

void Conversion::add_numbers(ConversionStep step, const NumberFormat& from,
                             const NumberFormat& to) {
  step.from = from;
  step.to = to;
  step.from_scalar = scalar_of(from);
  step.to_scalar = scalar_of(to);
  step.rules = is_machine_type(from) && is_machine_type(to) ? ConversionRules::processor
                                                            : ConversionRules::software;
  // Among the Scalar types, the two sets of rules differ only between floats.
  const bool can_cast =
      step.from_scalar != Scalar::other && step.to_scalar != Scalar::other &&
      (step.rules == ConversionRules::processor || !from.is_float() || !to.is_float());
  const bool has_spare_bits = purpose_ != Purpose::read && from.precision < 8 * from.size;
  if (is_only_swapped(from, to) && (!has_spare_bits || from.precision == to.precision)) {
    step.kind = from.size == 1 ? Kind::copy : Kind::swap;
    add_step(step);
    if (has_spare_bits) add_clearing(*make_number_type(to), step.to_offset);
    return;
  }
  if (can_cast) {
    step.kind = Kind::cast;
  } else if (std::max(from.size, to.size) <= sizeof(Uint128)) {
    step.kind = Kind::number;
  } else {
    fail(Cause::unsupported, "numbers of {} bytes can be read only in the file's own type",
         std::max(from.size, to.size));
  }
  add_step(step);
}

void Conversion::add_enumeration(ConversionStep step, const Datatype& from, const Datatype& to) {
  std::map<std::string_view, const std::vector<Byte>*> targets;
  for (const auto& enumerator : to.enumerators) targets.emplace(enumerator.name, &enumerator.value);
  EnumTable table;
  for (const auto& enumerator : from.enumerators) {
    const auto target = targets.find(enumerator.name);
    if (target == targets.end()) {
      fail(Cause::bad_argument, "the memory type's enum lacks {}", quote(enumerator.name));
    }
    table.emplace_back(enumerator.value, *target->second);
  }
  std::ranges::sort(table);
  step.kind = Kind::enumeration;
  step.table = tables_.size();
  tables_.push_back(std::move(table));
  add_step(step);
}

void Conversion::add_items(const ConversionStep& place, const Datatype& from, const Datatype& to,
                           Index count) {
  Conversion item;
  item.purpose_ = purpose_;
  item.tables_ = std::move(tables_);
  item.spare_bits_ = std::move(spare_bits_);
  item.add(from, place.from_offset, to, place.to_offset);
  tables_ = std::move(item.tables_);
  spare_bits_ = std::move(item.spare_bits_);
  if (item.steps_.empty()) return;

  ConversionStep first = item.steps_[0];
  if (item.steps_.size() == 1 && first.from_size * first.repeats == from.size &&
      first.to_size * first.repeats == to.size) {
    if (first.kind == Kind::copy) {
      first.from_size = first.to_size *= count;
    } else {
      first.repeats *= count;
    }
    return add_step(first);
  }
  for (Index i = 0; i < count; ++i) {
    for (ConversionStep step : item.steps_) {
      step.from_offset += i * from.size;
      step.to_offset += i * to.size;
      add_step(step);
    }
  }
}

void Conversion::add_fields(const ConversionStep& place, const Datatype& from, const Datatype& to) {
  for (std::size_t i = 0; i < to.fields.size(); ++i) {
    const Datatype::Field& field = to.fields[i];
    const bool in_step = i < from.fields.size() && from.fields[i].name == field.name;
    const Datatype::Field& source = in_step ? from.fields[i] : from.field_named(field.name);
    in_context([&] { return "field " + quote(field.name); },
               [&] {
                 add(*source.type, place.from_offset + source.offset, *field.type,
                     place.to_offset + field.offset);
               });
  }
}

}  // namespace slab
