#include "types/spare_bits.hpp"

#include <algorithm>
#include <array>

namespace slab {
namespace {

void zero_bytes(const GatherTarget& target, Index count, Index nbytes) {
  static constexpr std::array<Byte, 16> kZeros{};
  if (nbytes <= std::ssize(kZeros)) return gather({kZeros.data(), 0}, target, count, nbytes);
  for (Index i = 0; i < count; ++i) std::fill_n(target.element(i), nbytes, 0);
}

void zero_after_terminator(Byte* text, Index nbytes) {
  auto* const terminator = static_cast<Byte*>(std::memchr(text, 0, nbytes));
  if (terminator != nullptr) std::fill(terminator, text + nbytes, 0);
}

}  // namespace

void SpareBits::add(const Datatype& type, Index offset) {
  switch (type.type_class) {
    case TypeClass::compound:
      add_gaps_between_fields(type, offset);
      for (const Datatype::Field& field : type.fields) add(*field.type, offset + field.offset);
      break;
    case TypeClass::array:
    case TypeClass::complex:
      if (SpareBits item(*type.base); !item.empty()) {
        arrays_.push_back(
            {offset, type.size / type.base->size, std::make_shared<SpareBits>(std::move(item))});
      }
      break;
    case TypeClass::enumeration: add(*type.base, offset); break;
    case TypeClass::integer:
    case TypeClass::floating:
    case TypeClass::bitfield: add_unused_bits(type.number, offset); break;
    case TypeClass::string:
      if (type.padding == StringPadding::null_terminated && type.size > 1) {
        parts_.push_back({Part::Kind::terminated_text, offset, type.size});
      }
      break;
    default: break;
  }
}

void SpareBits::add_gap(Index begin, Index end) {
  if (begin == end) return;
  Part* const last = parts_.empty() ? nullptr : &parts_.back();
  if (last != nullptr && last->kind == Part::Kind::gap && last->offset + last->nbytes == begin) {
    last->nbytes += end - begin;
  } else {
    parts_.push_back({Part::Kind::gap, begin, end - begin});
  }
}

void SpareBits::add_gaps_between_fields(const Datatype& compound, Index offset) {
  Index used = 0;
  for (const Datatype::Field& field : compound.fields) used += field.type->size;
  if (used == compound.size) return;

  std::vector<std::pair<Index, Index>> spans;
  spans.reserve(compound.fields.size());
  for (const Datatype::Field& field : compound.fields) {
    spans.emplace_back(offset + field.offset, offset + field.offset + field.type->size);
  }
  std::ranges::sort(spans);
  Index free_from = offset;
  for (const auto& [begin, end] : spans) add_gap(std::exchange(free_from, end), begin);
  add_gap(free_from, offset + compound.size);
}

void SpareBits::add_unused_bits(const NumberFormat& format, Index offset) {
  if (format.precision == 8 * format.size) return;
  for (int i = 0; i < format.size; ++i) {
    const int low = std::clamp(format.bit_offset - 8 * i, 0, 8);
    const int high = std::clamp(format.bit_offset + format.precision - 8 * i, 0, 8);
    const Index at = offset + stored_position(format, i);
    if (low == high) {
      add_gap(at, at + 1);
    } else if (high - low < 8) {
      parts_.push_back(
          {Part::Kind::part_of_byte, at, 1, static_cast<Byte>((1U << high) - (1U << low))});
    }
  }
}

void SpareBits::clear(const GatherTarget& elements, Index count) const {
  for (const Part& part : parts_) {
    const GatherTarget target = elements.from_byte(part.offset);
    switch (part.kind) {
      case Part::Kind::gap: zero_bytes(target, count, part.nbytes); break;
      case Part::Kind::part_of_byte:
        for (Index i = 0; i < count; ++i) *target.element(i) &= part.used_bits;
        break;
      case Part::Kind::terminated_text:
        for (Index i = 0; i < count; ++i) zero_after_terminator(target.element(i), part.nbytes);
        break;
    }
  }
  for (const auto& [offset, length, item] : arrays_) {
    for (Index i = 0; i < count; ++i) {
      item->clear({elements.element(i) + offset, item->element_nbytes_}, length);
    }
  }
}

}  // namespace slab
