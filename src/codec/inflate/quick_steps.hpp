// A quick step takes a few tokens with no branch on their kind, since a branch that was predicted
// wrongly throws away the work on all streams. What is unusual or damaged goes to a careful step.
#pragma once

#include <array>

#include "codec/inflate/stream.hpp"

namespace slab::interleaved {

// One load has enough bits for this many literals.
inline constexpr int kLiteralsPerLoad = 57 / BlockTables::kTokenBits;

// A step works on this copy of a stream's state, which stays in registers.
class QuickStep {
 public:
  // The stream must allow a quick step.
  H5SLAB_INFLATE_STEP explicit QuickStep(Stream& stream)
      : stream_(stream), position_(stream.in.position), out_(stream.out) {
    reload();
  }

  H5SLAB_INFLATE_STEP void reload() { bits_ = stream_.in.unchecked_at(position_); }

  // Takes literals until another token comes. Returns whether it took all `Count`.
  template <int Count>
  H5SLAB_INFLATE_STEP bool take_literals() {
    TokenEntry token{};
    TokenEntry sum{};
#pragma GCC unroll 8
    for (int i = 0; i < Count; ++i) {
      token = stream_.tables.token(bits_);
      out_[i] = token.value();
      bits_ >>= token.literal_nbits();
      sum.word += token.word;
    }
    position_ += sum.literal_nbits();
    out_ += sum.literal_count();
    return token.is_literal();
  }

  // Ends the step with any token. A literal is treated as a match that lies in the table. Returns
  // whether the stream goes on.
  H5SLAB_INFLATE_STEP bool end_with_token() {
    const TokenEntry& in_table = stream_.tables.token(bits_);
    const TokenEntry token = in_table;
    const std::uint64_t bits = bits_ >> token.nbits() % 64;
    const DistanceEntry entry{choose<TokenEntry::kIsLiteral>(
        token.word, DistanceEntry::for_literal().word, stream_.tables.distance(bits).word)};
    const std::size_t length = token.length();
    const std::size_t distance = entry.distance(bits);
    const auto reach = static_cast<std::size_t>(out_ - stream_.out_begin);

    // A distance of 0 wraps around.
    if (length > kVectorNbytes || distance - 1 >= reach) [[unlikely]] {
      end();
      return stream_.take_careful_step();
    }
    if (__builtin_expect(distance < length, 0)) {
      copy_match(out_, length, distance);
    } else {
      const Byte* literal = reinterpret_cast<const Byte*>(&in_table) + TokenEntry::kValueOffset;
      copy_vector(
          out_, choose<TokenEntry::kIsLiteral, const Byte*>(token.word, literal, out_ - distance));
    }
    position_ += token.nbits() + entry.nbits();
    out_ += length;
    end();
    return true;
  }

  H5SLAB_INFLATE_STEP void end() {
    stream_.in.position = position_;
    stream_.out = out_;
  }

 private:
  Stream& stream_;
  std::uint64_t position_;
  Byte* out_;
  std::uint64_t bits_ = 0;
};

// Takes the step that suits the stream's block. Returns whether the stream goes on.
H5SLAB_INFLATE_STEP bool take_step(Stream& stream) {
  if (!stream.allows_quick_step()) [[unlikely]] {
    return stream.take_careful_step();
  }
  QuickStep step(stream);
  if (stream.tables.matches() == Matches::many) {
    step.take_literals<1>();
    return step.end_with_token();
  }
  if (stream.tables.matches() == Matches::some) {
    step.take_literals<kLiteralsPerLoad - 1>();
  } else if (__builtin_expect(step.take_literals<kLiteralsPerLoad>(), 1)) {
    step.end();
    return true;
  }
  step.reload();
  return step.end_with_token();
}

// Takes literals from all streams, until one needs a step of its own. Returns that one's number.
// The streams alternate with every literal, so the processor need not look far ahead for work.
template <std::size_t Count>
H5SLAB_INFLATE_ROUTINE std::size_t take_literals_in_turn(const std::array<Stream*, Count> streams) {
  // This bit sinks by as many bits as are taken, which saves a register for counting them.
  constexpr std::uint64_t kMarker = std::uint64_t{1} << 63;
  while (true) {
    std::array<std::uint64_t, Count> bits;
    std::array<Byte*, Count> outs;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Count; ++i) {
      if (!streams[i]->allows_quick_step()) return i;
      bits[i] = streams[i]->in.unchecked_at(streams[i]->in.position) | kMarker;
      outs[i] = streams[i]->out;
    }
#pragma GCC unroll 32
    for (std::size_t turn = 0; turn < kLiteralsPerLoad * Count; ++turn) {
      const std::size_t i = turn % Count;
      const TokenEntry token = streams[i]->tables.token(bits[i]);
      bits[i] >>= token.literal_nbits();
      outs[i][turn / Count] = token.value();
      if (turn / Count + 1 < kLiteralsPerLoad) continue;
      if (!token.is_literal()) return i;
      streams[i]->in.position += std::countl_zero(bits[i]);
      streams[i]->out = outs[i] + kLiteralsPerLoad;
    }
  }
}

}  // namespace slab::interleaved
