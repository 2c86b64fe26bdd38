#include "format/dataset/datatype_message.hpp"

#include <limits>

namespace slab {
namespace {

using Kind = NumberFormat::Kind;

// Parses one type, and moves the cursor past it. A nested type gets a parser of its own.
class TypeParser {
 public:
  TypeParser(Cursor& cursor, int nesting_left) : cursor_(cursor), nesting_left_(nesting_left) {
    if (nesting_left < 0) {
      fail(Cause::limit, "a datatype is nested too deeply; the option max_nesting sets the limit");
    }
    const unsigned class_and_version = cursor.u8();
    class_ = class_and_version & 0x0fU;
    version_ = class_and_version >> 4;
    flags_ = static_cast<unsigned>(cursor.number(3));
    size_ = cursor.u32();
    if (version_ < 1 || version_ > 5) block().reject("expected version 1 to 5, found {}", version_);
    if (size_ == 0) block().reject("the type's size is 0");
  }

  TypePtr parse() {
    switch (class_) {
      case 0:
        return make_number_type(integer(flag(3) ? Kind::signed_integer : Kind::unsigned_integer));
      case 1: return make_number_type(floating());
      case 2: return time();
      case 3: return text(TypeClass::string, flags_);
      case 4: return make_number_type(integer(Kind::bitfield));
      case 5: return opaque();
      case 6: return compound();
      case 7: return reference();
      case 8: return enumeration();
      case 9: return variable();
      case 10: return array();
      case 11: return complex();
      default: block().reject("expected a type class of 0 to 11, found {}", class_);
    }
  }

 private:
  [[nodiscard]] const Block& block() const { return cursor_.block(); }
  [[nodiscard]] bool flag(int bit) const { return (flags_ >> bit & 1U) != 0; }
  [[nodiscard]] std::size_t member_count() const { return flags_ & 0xffffU; }
  TypePtr inner() { return TypeParser(cursor_, nesting_left_ - 1).parse(); }
  std::string name() { return std::string(cursor_.terminated_text(version_ < 3 ? 8 : 1)); }

  [[nodiscard]] std::shared_ptr<Datatype> make(TypeClass type_class) const {
    return std::make_shared<Datatype>(Datatype{.type_class = type_class, .size = size_});
  }

  void expect_size(Index size) const {
    if (size_ != size) block().reject("expected a type of {} bytes, found {}", size, size_);
  }

  void check_bits(int offset, int count, const char* part) const {
    if (count == 0 || offset + count > 8 * size_) {
      block().reject("a {} of {} bits at bit {} does not fit in {} bytes", part, count, offset,
                     size_);
    }
  }

  NumberFormat number(Kind kind, std::uint16_t bit_offset) {
    const std::uint16_t precision = cursor_.u16();
    check_bits(bit_offset, precision, "number");
    if (size_ > std::numeric_limits<std::uint16_t>::max()) {
      block().reject("a number cannot have {} bytes", size_);
    }
    return {.kind = kind,
            .order = flag(0) ? ByteOrder::big : ByteOrder::little,
            .size = static_cast<std::uint16_t>(size_),
            .bit_offset = bit_offset,
            .precision = precision};
  }

  NumberFormat integer(Kind kind) { return number(kind, cursor_.u16()); }

  NumberFormat floating() {
    NumberFormat format = integer(Kind::floating);
    if (version_ >= 3 && flag(6)) format.order = ByteOrder::vax;
    format.implied_one = (flags_ >> 4 & 3U) == 2;
    format.sign_bit = static_cast<std::uint8_t>(flags_ >> 8);
    format.exponent_offset = cursor_.u8();
    format.exponent_bits = cursor_.u8();
    format.mantissa_offset = cursor_.u8();
    format.mantissa_bits = cursor_.u8();
    format.exponent_bias = cursor_.u32();
    check_bits(format.sign_bit, 1, "sign");
    check_bits(format.exponent_offset, format.exponent_bits, "exponent");
    check_bits(format.mantissa_offset, format.mantissa_bits, "mantissa");
    if (format.exponent_bits > 32 || 1 + format.exponent_bits + format.mantissa_bits > 8 * size_ ||
        (format.order == ByteOrder::vax && size_ % 2 != 0)) {
      block().reject("a float of {} bytes cannot have {} exponent and {} mantissa bits", size_,
                     format.exponent_bits, format.mantissa_bits);
    }
    return format;
  }

  TypePtr time() {
    auto type = make(TypeClass::time);
    type->number = number(Kind::signed_integer, 0);
    return type;
  }

  [[nodiscard]] TypePtr text(TypeClass type_class, unsigned flags) const {
    const unsigned padding = flags & 0x0fU;
    if (padding > 2) block().reject("expected a string padding of 0 to 2, found {}", padding);
    auto type = make(type_class);
    type->padding = static_cast<StringPadding>(padding);
    type->is_utf8 = (flags >> 4 & 0x0fU) == 1;
    return type;
  }

  TypePtr opaque() {
    auto type = make(TypeClass::opaque);
    type->tag = cursor_.padded_text(flags_ & 0xffU);
    return type;
  }

  std::vector<Index> extents(std::size_t count) {
    std::vector<Index> shape(count);
    for (Index& extent : shape) extent = cursor_.u32();
    return shape;
  }

  // Before there were array types, a field could have a shape of its own.
  TypePtr field_with_shape() {
    const std::size_t rank = cursor_.u8();
    cursor_.skip(11);
    std::vector<Index> shape = extents(4);
    if (rank > shape.size()) block().reject("expected a field's rank of 0 to 4, found {}", rank);
    shape.resize(rank);
    return rank == 0 ? inner() : make_array_type(inner(), std::move(shape), Cause::corrupt);
  }

  TypePtr compound() {
    std::vector<Datatype::Field> fields;
    while (fields.size() < member_count()) {
      Datatype::Field& field = fields.emplace_back();
      field.name = name();
      field.offset = static_cast<Index>(cursor_.number(version_ < 3 ? 4 : width_for(size_)));
      field.type = version_ == 1 ? field_with_shape() : inner();
    }
    return make_compound_type(size_, std::move(fields), Cause::corrupt);
  }

  [[nodiscard]] TypePtr reference() const {
    auto type = make(TypeClass::reference);
    type->reference = static_cast<ReferenceKind>(std::min(flags_ & 0x0fU, 2U));
    return type;
  }

  TypePtr enumeration() {
    auto type = make(TypeClass::enumeration);
    type->base = inner();
    if (type->base->type_class != TypeClass::integer) {
      block().reject("expected an enum of integers, found one of {}", to_text(*type->base));
    }
    expect_size(type->base->size);
    while (type->enumerators.size() < member_count()) type->enumerators.push_back({name(), {}});
    for (auto& enumerator : type->enumerators) {
      const Bytes value = cursor_.bytes(size_);
      enumerator.value.assign(value.begin(), value.end());
    }
    return type;
  }

  TypePtr variable() {
    expect_size(8 + static_cast<Index>(block().widths.address));  // A length and a heap ID.
    TypePtr base = inner();
    if ((flags_ & 0x0fU) == 1) return text(TypeClass::variable_string, flags_ >> 4);
    auto type = make(TypeClass::variable_list);
    type->base = std::move(base);
    return type;
  }

  TypePtr array() {
    const std::size_t rank = cursor_.u8();
    if (version_ < 3) cursor_.skip(3);
    std::vector<Index> shape = extents(rank);
    if (version_ < 3) cursor_.skip(4 * rank);  // A permutation that was never used.
    TypePtr type = make_array_type(inner(), std::move(shape), Cause::corrupt);
    expect_size(type->size);
    return type;
  }

  TypePtr complex() {
    TypePtr type = make_complex_type(inner());
    if (flags_ != 1 || type->base->type_class != TypeClass::floating) {
      fail(Cause::unsupported, "only complex numbers of two like floats are supported");
    }
    expect_size(type->size);
    return type;
  }

  Cursor& cursor_;
  int nesting_left_;
  unsigned class_;
  unsigned version_;
  unsigned flags_;
  Index size_;
};

}  // namespace

TypePtr parse_datatype(const Block& message, int max_nesting) {
  Cursor cursor(message);
  return TypeParser(cursor, max_nesting).parse();
}

}  // namespace slab
