#include "query/merge/row_block.hpp"

#include <algorithm>
#include <cmath>

#include "types/conversion.hpp"

namespace slab {
namespace {

constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63;
constexpr std::uint64_t kLastRank = ~std::uint64_t{0};

// `flip` is all ones for a descending key.
template <class T>
std::uint64_t rank_of(T number, std::uint64_t flip) {
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<std::uint64_t>(double{number} + 0.0);  // That makes 0 of -0.
    return std::isnan(number) ? kLastRank : (bits >= kTopBit ? ~bits : bits | kTopBit) ^ flip;
  } else {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): it is a number.
    return static_cast<std::uint64_t>(number) ^ (std::is_signed_v<T> ? kTopBit : 0) ^ flip;
  }
}

Buffer ranks_of(const Column& column, bool is_descending) {
  const std::uint64_t flip = is_descending ? kLastRank : 0;
  const Index count = column.count;
  Buffer buffer(count * sizeof(std::uint64_t));
  auto* const ranks = reinterpret_cast<std::uint64_t*>(buffer.data());
  if (column.type->is_string()) {
    for (Index row = 0; row < count; ++row) {
      std::uint64_t start = 0;
      text_at(column, row).copy(reinterpret_cast<char*>(&start), sizeof start);
      ranks[row] = swap_bytes(start) ^ flip;
    }
    return buffer;
  }
  const TypePtr comparable = comparable_type(*column.type);
  const Byte* numbers = column.data.data();
  Buffer widened;
  if (comparable->size != column.type->size) {
    Conversion(*column.type, *comparable)
        .apply({numbers, column.type->size},
               {widened.reset(count * comparable->size).data(), comparable->size}, count);
    numbers = widened.data();
  }
  with_scalar_type(scalar_of(*comparable), [&]<class T>(T /*zero*/) {
    for (Index row = 0; row < count; ++row) {
      ranks[row] = rank_of(load<T>(numbers + row * sizeof(T)), flip);
    }
  });
  return buffer;
}

std::uint64_t nbytes_of(const Column& column) {
  std::uint64_t nbytes = column.data.size() + column.offsets.size();
  for (const Column& child : column.children) nbytes += nbytes_of(child);
  return nbytes;
}

}  // namespace

RowBlock::RowBlock(const MergeSchema& schema, Column rows, std::vector<RowMask> masks)
    : schema_(schema), rows_(std::move(rows)), masks_(std::move(masks)) {
  const std::vector<Datatype::Field>& fields = rows_.type->fields;
  for (std::size_t next = 0; const MergeSchema::Member& member : schema.members) {
    const bool has_it = next < fields.size() && fields[next].name == member.name;
    columns_.push_back(has_it ? &rows_.children[next++] : nullptr);
  }
  for (const MergeSchema::Key& key : schema.keys) {
    ranks_.push_back(ranks_of(*columns_[key.member], key.is_descending));
  }
}

std::uint64_t RowBlock::nbytes() const {
  return nbytes_of(rows_) + ranks_.size() * ranks_[0].size();
}

bool RowBlock::is_ordered_by_rank(const MergeSchema& schema) {
  return schema.keys.size() == 1 && !schema.members[schema.keys[0].member].type->is_string();
}

std::strong_ordering RowBlock::compare(Index row, const RowBlock& other, Index other_row) const {
  for (std::size_t i = 0; i < ranks_.size(); ++i) {
    if (ranks(i)[row] != other.ranks(i)[other_row]) {
      return ranks(i)[row] <=> other.ranks(i)[other_row];
    }
    const MergeSchema::Key& key = schema_.keys[i];
    if (!columns_[key.member]->type->is_string()) continue;
    const int order = text_at(*columns_[key.member], row)
                          .compare(text_at(*other.columns_[key.member], other_row));
    if (order != 0) return key.is_descending ? 0 <=> order : order <=> 0;
  }
  return std::strong_ordering::equal;
}

}  // namespace slab
