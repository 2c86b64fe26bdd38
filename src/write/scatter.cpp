#include "write/scatter.hpp"

#include <algorithm>

#include "read/transfer.hpp"

namespace slab {
namespace {

// `to`, without the fields that `from` does not have.
Datatype fields_given(const Datatype& from, Datatype to) {
  if (from.type_class == TypeClass::array && to.type_class == TypeClass::array) {
    to.base = std::make_shared<Datatype>(fields_given(*from.base, *to.base));
  }
  if (from.type_class != TypeClass::compound || to.type_class != TypeClass::compound) return to;
  std::vector<Datatype::Field> fields;
  for (const Datatype::Field& given : from.fields) {
    const Datatype::Field& field = to.field_named(given.name);
    fields.push_back({field.name, field.offset,
                      std::make_shared<Datatype>(fields_given(*given.type, *field.type))});
  }
  to.fields = std::move(fields);
  return to;
}

Conversion conversion_into(const Datatype& from, const Datatype& to) {
  if (from == to) return Conversion(from, to, Conversion::Purpose::store);
  return Conversion(from, fields_given(from, to), Conversion::Purpose::store_fields);
}

bool may_repeat(const Selection& selection) {
  const auto* product = std::get_if<Product>(&selection);
  return std::holds_alternative<Points>(selection) ||
         (product != nullptr && std::ranges::any_of(product->axes, [](const AxisSelection& axis) {
            return std::holds_alternative<IndexList>(axis);
          }));
}

// The pattern with its two sides exchanged, so that a read's copy runs the other way. Listed loops
// point into `lists`.
PatternBuilder reversed_roles(const Pattern& pattern, std::vector<std::vector<OffsetPair>>& lists) {
  PatternBuilder reversed(pattern.memory_offset, pattern.chunk_offset);
  for (const Loop& loop : pattern.loops) {
    if (loop.pairs != nullptr) {
      std::vector<OffsetPair>& pairs = lists.emplace_back();
      for (Index i = 0; i < loop.count; ++i) pairs.push_back({loop.at(i).memory, loop.at(i).chunk});
      reversed.add({loop.count, 1, 1, pairs.data()});
    } else if (loop.memory_step < 0) {  // A source is read forwards.
      const OffsetPair last = loop.at(loop.count - 1);
      reversed.shift({last.memory, last.chunk});
      reversed.add({loop.count, -loop.memory_step, -loop.chunk_step, nullptr});
    } else {
      reversed.add({loop.count, loop.memory_step, loop.chunk_step, nullptr});
    }
  }
  return reversed;
}

}  // namespace

std::uint64_t check_source(const WriteSource& source, Index count) {
  return check_buffer(source.buffer.size(), place_in_memory(source.memory_space, count),
                      source.memory_type);
}

Buffer pack_source(const WriteSource& source, Index count) {
  const Index size = source.memory_type.size;
  Buffer packed(checked_multiply(count, size, Cause::no_memory, "the size of the selection"));
  if (count == 0) return packed;
  if (source.memory_space == nullptr) {
    std::ranges::copy(source.buffer.first(packed.size()), packed.data());
    return packed;
  }
  // That is a read, from a dataset of one chunk.
  const Space& space = *source.memory_space;
  const Conversion copy(source.memory_type, source.memory_type);
  const auto plan = make_plan(space.selection(), space.shape(), Grid(space.shape()));
  for (PieceList pieces; plan->next(1, pieces);) {
    if (pieces.size() == 0) continue;
    pieces.for_each_pattern(0, [&](const Pattern& pattern) {
      CopyNest({source.buffer.data(), 0, size, 1}, pattern, size)
          .run(source.buffer.data(), packed.data(), copy);
    });
  }
  return packed;
}

Scatter::Scatter(const WriteSource& source, const Datatype& file_type,
                 const Selection& file_selection, Index count)
    : conversion_(conversion_into(source.memory_type, file_type)),
      fills_elements_(conversion_.is_copy() || conversion_.copy_of_result().is_copy()),
      data_(source.buffer.data()) {
  check_source(source, count);
  const Space* space = source.memory_space;
  // Placing drops repeats in memory, and may reorder those in the file.
  if (space != nullptr && count > 0 && !may_repeat(space->selection()) &&
      !may_repeat(file_selection)) {
    placement_.emplace(space->selection(), space->shape());
    return;
  }
  placement_.emplace(count);
  if (space == nullptr) return;
  packed_ = pack_source(source, count);
  data_ = packed_.data();
}

void Scatter::run(const Piece& piece, Byte* target, Index first) const {
  piece.for_each_pattern([&](const Pattern& pattern) {
    placement_->place(pattern, [&](Pattern placed) {
      std::vector<std::vector<OffsetPair>> lists;
      placed.chunk_offset -= first;
      CopyNest({data_, 0, conversion_.from_size(), 1}, reversed_roles(placed, lists).pattern(),
               conversion_.to_size())
          .run(data_, target, conversion_);
    });
  });
}

Bytes Scatter::as_it_lies(const Piece& piece) const {
  int patterns = 0;
  Bytes run;
  piece.for_each_pattern([&](const Pattern& pattern) {
    if (++patterns > 1 || !conversion_.is_copy() || !pattern.is_contiguous()) return;
    const auto offset = placement_->contiguous_offset(
        {pattern.memory_offset, pattern.memory_offset + pattern.size()});
    if (offset) {
      run = {data_ + *offset * conversion_.to_size(),
             static_cast<std::size_t>(pattern.size() * conversion_.to_size())};
    }
  });
  return patterns == 1 ? run : Bytes();
}

}  // namespace slab
