#include "read/validity.hpp"

#include <algorithm>
#include <atomic>

#include "base/arithmetic.hpp"
#include "format/dataset/dataset_header.hpp"

namespace slab {
namespace {

// Collects the bits of one word, so that neighbours share an atomic operation.
class BitClearer {
 public:
  explicit BitClearer(std::span<std::uint32_t> words) : words_(words) {}
  BitClearer(const BitClearer&) = delete;
  BitClearer& operator=(const BitClearer&) = delete;
  ~BitClearer() { flush(); }

  void clear(std::uint64_t bit) {
    if (bit / Validity::kWordBits != word_) flush();
    word_ = bit / Validity::kWordBits;
    bits_ |= 1U << bit % Validity::kWordBits;
  }

 private:
  void flush() {
    if (bits_ == 0) return;
    std::atomic_ref(words_[word_]).fetch_and(~std::exchange(bits_, 0), std::memory_order_relaxed);
  }

  std::span<std::uint32_t> words_;
  std::uint64_t word_ = 0;
  std::uint32_t bits_ = 0;
};

template <class Visit>
void for_each_pair(const Pattern& pattern, const Visit& visit) {
  if (pattern.loops.size() > 1) {
    for (Index i = 0; i < pattern.loops[0].count; ++i) for_each_pair(pattern.inner(i), visit);
    return;
  }
  const Loop row = pattern.loops.empty() ? Loop{1, 0, 0, nullptr} : pattern.loops[0];
  for (Index i = 0; i < row.count; ++i) {
    visit(pattern.chunk_offset + row.at(i).chunk, pattern.memory_offset + row.at(i).memory);
  }
}

}  // namespace

Validity::Validity(const DatasetHeader& header, const Datatype& memory_type, Index count,
                   std::span<std::uint32_t> words)
    : last_word_(~0U >> (round_up(count, kWordBits) - count)) {
  const std::size_t needed = ceil_div(count, kWordBits);
  if (words.size() < needed) {
    fail(Cause::short_buffer, "the validity mask is too short: {} elements need {} bytes", count,
         needed * sizeof(std::uint32_t));
  }
  words_ = words.first(needed);
  if (!header.fill.bytes.empty()) add_fill(header.fill.bytes, *header.type, 0, memory_type);
}

void Validity::add_fill(Bytes value, const Datatype& stored, Index offset, const Datatype& wanted) {
  const bool is_alike = stored.type_class == wanted.type_class;
  if (stored.type_class == TypeClass::compound) {
    for (const Datatype::Field& field : stored.fields) {
      const Datatype::Field* read = is_alike ? wanted.find_field(field.name) : &field;
      if (read != nullptr) add_fill(value, *field.type, offset + field.offset, *read->type);
    }
  } else if (stored.type_class == TypeClass::array && is_alike) {
    for (Index at = 0; at < stored.size; at += stored.base->size) {
      add_fill(value, *stored.base, offset + at, *wanted.base);
    }
  } else {
    for (Index at = offset; at < offset + stored.size; ++at) {
      fill_.push_back({static_cast<std::uint32_t>(at), value[at]});
    }
  }
}

void Validity::set_all() const {
  std::ranges::fill(words_, ~0U);
  words_.back() = last_word_;
}

void Validity::clear_invalid(const ChunkView& chunk, const Pattern& pattern) const {
  if (!concerns(chunk)) return;
  const std::size_t compared = chunk.is_unwritten() ? 0 : fill_.size();
  BitClearer clearer(words_);
  for_each_pair(pattern, [&](Index element, Index ordinal) {
    const Byte* const bytes = chunk.data + (element - chunk.first) * chunk.element_step;
    const auto byte_at = [&](std::uint32_t offset) { return bytes[offset * chunk.byte_step]; };
    if (equals_fill(fill_.data(), compared, byte_at)) clearer.clear(ordinal);
  });
}

}  // namespace slab
