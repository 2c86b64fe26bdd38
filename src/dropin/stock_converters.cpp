#include "dropin/stock_converters.hpp"

#include <algorithm>
#include <cfenv>
#include <limits>
#include <string_view>

namespace slab::hdf5 {
namespace {

// libhdf5 has these names for C's types.
constexpr std::array<std::pair<std::string_view, Scalar>, 12> kTypesOfC{{{"schar", Scalar::i8},
                                                                         {"uchar", Scalar::u8},
                                                                         {"short", Scalar::i16},
                                                                         {"ushort", Scalar::u16},
                                                                         {"int", Scalar::i32},
                                                                         {"uint", Scalar::u32},
                                                                         {"long", Scalar::i64},
                                                                         {"ulong", Scalar::u64},
                                                                         {"llong", Scalar::i64},
                                                                         {"ullong", Scalar::u64},
                                                                         {"float", Scalar::f32},
                                                                         {"double", Scalar::f64}}};

AnyFunction converter_in_force(const Api& api, Hid from, Hid to) {
  void* state = nullptr;
  return api.converter(from, to, &state);
}

// A program may round in another way, trap, or flush tiny numbers to zero, as -ffast-math makes
// it. Some of libhdf5's conversions follow that, and they are not the same as ours that do.
bool has_default_arithmetic() {
  if (std::fegetround() != FE_TONEAREST || ::fegetexcept() > 0) return false;
  std::fenv_t before;
  std::feholdexcept(&before);
  const volatile float tiny = std::numeric_limits<float>::denorm_min();
  const volatile double widened = tiny;
  const volatile auto narrowed = static_cast<float>(widened);
  const volatile bool has_survived = narrowed > 0;
  std::fesetenv(&before);
  return has_survived;
}

}  // namespace

StockConverters::StockConverters(FindFunction find)
    : swap_(find("H5T__conv_order_opt")),
      integer_to_integer_(find("H5T__conv_i_i")),
      integer_to_float_(find("H5T__conv_i_f")),
      float_to_float_(find("H5T__conv_f_f")),
      of_compounds_{find("H5T__conv_struct"), find("H5T__conv_struct_opt")} {
  for (const auto& [from_name, from] : kTypesOfC) {
    for (const auto& [to_name, to] : kTypesOfC) {
      if (from == to) continue;
      const std::string name = fmt::format("H5T__conv_{}_{}", from_name, to_name);
      hardware_converters_.push_back({from, to, find(name.c_str())});
    }
  }
}

bool StockConverters::are_in_force(const Api& api, ShadowType from, ShadowType to) const {
  if (!api.converter.exists()) return from.ours == to.ours;
  const AnyFunction function = converter_in_force(api, from.id, to.id);
  if (function == nullptr) return false;
  // libhdf5 lets nothing be registered from a type to itself.
  if (from.ours == to.ours) return function == converter_in_force(api, to.id, to.id);
  if (to.ours.type_class == TypeClass::compound) {
    return std::ranges::count(of_compounds_, function) > 0 &&
           are_in_force_for_fields(api, from, to);
  }
  return is_first_choice(function, from.ours.number, to.ours.number) &&
         (function == swap_ || !to.ours.number.is_float() || has_default_arithmetic());
}

bool StockConverters::are_in_force_for_fields(const Api& api, ShadowType from,
                                              ShadowType to) const {
  return std::ranges::all_of(to.ours.fields, [&](const Datatype::Field& field) {
    const auto type_in = [&](Hid compound) {
      return api.field_type.checked(compound,
                                    api.field_index.checked(compound, field.name.c_str()));
    };
    const OwnedId source(api, type_in(from.id));
    const OwnedId target(api, type_in(to.id));
    return are_in_force(api, {source, *from.ours.field_named(field.name).type},
                        {target, *field.type});
  });
}

// Its other functions will not do: the one that steps in for an unregistered one may round, clamp
// or treat NaN in another way.
bool StockConverters::is_first_choice(AnyFunction function, const NumberFormat& from,
                                      const NumberFormat& to) const {
  if (from.order != to.order && from.size == to.size && from.bit_offset == 0 &&
      from.is_float() == to.is_float()) {
    return function == swap_;
  }
  if (scalar_of(from) != Scalar::other && from.order == ByteOrder::little &&
      to.order == ByteOrder::little) {
    return std::ranges::any_of(hardware_converters_, [&](const HardwareConverter& own) {
      return own.function == function && own.from == scalar_of(from) && own.to == scalar_of(to);
    });
  }
  if (from.is_float()) return function == float_to_float_;
  return function == (to.is_float() ? integer_to_float_ : integer_to_integer_);
}

}  // namespace slab::hdf5
