// Inflates one zlib stream (RFC 1950 and 1951) with all lanes of a team at work (see team.hpp).
//
// Deflate is serial: a token (a literal or a match) starts where the one before it ends, and a
// match copies earlier output. So the input is cut into segments of equal length, one for each
// lane, and the lanes first find out where their tokens start and where their output belongs.
//
// A block with Huffman codes is decoded in rounds. Each round
//  1. stages the next bits, a segment for each lane;
//  2. finds the first token of every segment (token_chain.hpp);
//  3. has each lane add up the output of its tokens, which tells all lanes where theirs belongs;
//  4. has each lane put its tokens into the window, which is written out when full (window.hpp).
//
// Take three lanes, and the tokens a, b, a match of 6 bytes from 2 back, c and d:
//
//     lane             0      1              2
//     its tokens       a b    (6, 2 back)    c d
//     their output     2      6              2      step 3 adds these up,
//     goes to byte     0      2              8      and then no lane needs another
//
// Lane 1 puts only the match's distance at byte 2. The window fills in "ababab" when it is written
// out.
//
// Every round and every block moves on in the input and stops at its end, so the time is linear in
// the sizes of the input and the output, whatever the bytes. It accepts the streams that zlib does.
#pragma once

#include <algorithm>

#include "codec/device/inflate/job.hpp"
#include "codec/device/inflate/token.hpp"
#include "codec/device/inflate/token_chain.hpp"
#include "codec/device/inflate/window.hpp"

namespace slab::inflation {

// The lanes share one Workspace. It needs no initial contents.
struct Workspace {
  StagedInput stage;
  BlockCodes codes;
  TokenChain chain;
  Window window;
};

template <class Team>
class Inflater {
 public:
  H5SLAB_TEAM_CODE Inflater(const Team& team, Workspace& shared, const InflateJob& job)
      : team_(team),
        shared_(shared),
        input_{job.in, job.in_nbytes},
        out_(job.out),
        out_nbytes_(job.out_nbytes),
        has_fletcher32_(job.has_fletcher32) {}

  // Inflates the job's stream, and may be called only once.
  [[nodiscard]] H5SLAB_TEAM_CODE InflateStatus run() {
    if (has_fletcher32_ && !strip_fletcher32()) return InflateStatus::wrong_fletcher32;
    if (!read_stream_header()) return InflateStatus::damaged;
    shared_.window.clear(team_);
    for (bool is_last = false; !is_last;) {
      is_last = take(1) != 0;
      if (const InflateStatus status = read_block(); status != InflateStatus::ok) return status;
    }
    return finish();
  }

 private:
  enum BlockType : std::uint8_t { kStored, kFixed, kDynamic };

  // A cursor walks a lane's tokens of this round. Places count from the start of the window.
  struct Cursor {
    std::uint32_t bit;
    std::int32_t place;
    std::int32_t end_place;
  };

  // A Stop holds the kind of the last token that a lane read, and the bit after it.
  struct Stop {
    Token::Kind kind;
    std::uint32_t bit;
  };

  // Reads at most 25 bits.
  H5SLAB_TEAM_CODE std::uint32_t take(std::uint32_t nbits) {
    const std::uint32_t bits = input_.word_at(position_ / 8) >> position_ % 8;
    position_ += nbits;
    return low_bits(bits, nbits);
  }

  H5SLAB_TEAM_CODE std::uint32_t take_aligned_word() {
    const std::int64_t offset = (position_ + 7) / 8;
    position_ = 8 * (offset + 4);
    return input_.word_at(offset);
  }

  [[nodiscard]] H5SLAB_TEAM_CODE bool is_past_input() const {
    return position_ > std::int64_t{input_.nbytes} * 8;
  }

  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t room() const {
    return out_nbytes_ - flushed_ - pending_;
  }

  H5SLAB_TEAM_CODE bool strip_fletcher32() {
    if (input_.nbytes < 4) return false;
    const std::uint32_t stored = input_.word_at(input_.nbytes - 4);
    input_.nbytes -= 4;
    const std::uint32_t computed = fletcher32_of(team_, input_);
    // Before version 1.6.3, libhdf5 swapped the bytes within each half.
    return stored == computed || stored == reverse_bytes(computed << 16 | computed >> 16);
  }

  // RFC 1950, section 2.2, defines the header.
  H5SLAB_TEAM_CODE bool read_stream_header() {
    const std::uint32_t method = take(8);
    const std::uint32_t flags = take(8);
    const bool is_deflate = method % 16 == 8 && method / 16 <= 7;
    const bool needs_dictionary = (flags & 0x20) != 0;
    return is_deflate && !needs_dictionary && (method << 8 | flags) % 31 == 0;
  }

  // RFC 1951, section 3.2.3, defines a block.
  H5SLAB_TEAM_CODE InflateStatus read_block() {
    const std::uint32_t type = take(2);
    if (type == kStored) return read_stored_block();
    if (!read_codes(type)) return InflateStatus::damaged;
    while (true) {
      PerLane<Team, Cursor> cursors{};
      std::uint32_t nbytes = 0;
      const Token::Kind last = survey_round(cursors, nbytes);
      if (last == Token::Kind::invalid || is_past_input()) return InflateStatus::damaged;
      if (nbytes > room()) return InflateStatus::wrong_size;
      if (!put_round(cursors, nbytes)) return InflateStatus::damaged;
      if (last == Token::Kind::end_of_block) return InflateStatus::ok;
    }
  }

  // RFC 1951, section 3.2.4, defines a stored block.
  H5SLAB_TEAM_CODE InflateStatus read_stored_block() {
    const std::uint32_t header = take_aligned_word();
    const std::uint32_t nbytes = header & 0xffff;
    const std::int64_t first = position_ / 8;
    position_ += 8 * nbytes;
    if (nbytes != ~header >> 16 || is_past_input()) return InflateStatus::damaged;
    if (nbytes > room()) return InflateStatus::wrong_size;

    for (std::uint32_t done = 0; done < nbytes;) {
      const std::uint32_t count = std::min(nbytes - done, Window::kSize - pending_);
      const Byte* const from = input_.data + first + done;
      team_.each([&](std::uint32_t lane) { put_stored(lane, from, count); });
      done += count;
      pending_ += count;
      if (pending_ == Window::kSize) flush(Window::kSize);
    }
    return InflateStatus::ok;
  }

  // Loads a batch before it stores any, so as to wait for memory only once.
  H5SLAB_TEAM_CODE void put_stored(std::uint32_t lane, const Byte* from,
                                   std::uint32_t count) const {
    constexpr std::uint32_t kBatch = 8;
    H5SLAB_UNROLL(1)
    for (std::uint32_t first = lane; first < count; first += kBatch * kLanes) {
      const Byte* const batch = from + first;
      const std::uint32_t left = count - first;
      std::array<std::uint32_t, kBatch> bytes{};
      H5SLAB_UNROLL()
      for (std::uint32_t k = 0; k < kBatch; ++k) {
        if (k * kLanes < left) bytes[k] = batch[k * kLanes];
      }
      H5SLAB_UNROLL()
      for (std::uint32_t k = 0; k < kBatch; ++k) {
        if (k * kLanes < left) shared_.window.put_literal(pending_ + first + k * kLanes, bytes[k]);
      }
    }
  }

  H5SLAB_TEAM_CODE bool read_codes(std::uint32_t type) {
    if (type == kFixed) return shared_.codes.set_fixed(team_);
    if (type != kDynamic) return false;
    const std::uint32_t first_bit = shared_.stage.load(team_, input_, position_);
    const std::uint32_t nbits = shared_.codes.read_dynamic(team_, shared_.stage, first_bit);
    position_ += nbits;
    return nbits != 0;
  }

  // Does steps 1 to 3. Moves past the round's tokens, and returns the kind of the last.
  H5SLAB_TEAM_CODE Token::Kind survey_round(PerLane<Team, Cursor>& cursors, std::uint32_t& nbytes) {
    const std::uint32_t first_bit = shared_.stage.load(team_, input_, position_);
    const std::uint32_t last = shared_.chain.find(team_, shared_.stage, shared_.codes, first_bit);

    PerLane<Team, Stop> stops{};
    PerLane<Team, std::uint32_t> sizes{};
    team_.each([&](std::uint32_t lane) {
      if (lane > last) return;
      cursors[lane].bit = shared_.chain.start_of(lane);
      stops[lane] = skim_segment(cursors[lane].bit, (lane + 1) * kSegmentBits, sizes[lane]);
    });
    PerLane<Team, std::uint32_t> offsets = sizes;
    nbytes = team_.scan(offsets);
    team_.each([&](std::uint32_t lane) {
      cursors[lane].place = static_cast<std::int32_t>(pending_ + offsets[lane]);
      cursors[lane].end_place = static_cast<std::int32_t>(pending_ + offsets[lane] + sizes[lane]);
    });

    const Stop stop = team_.ask(last, [&] { return stops[last]; });
    position_ += stop.bit - first_bit;
    return stop.kind;
  }

  H5SLAB_TEAM_CODE Stop skim_segment(std::uint32_t bit, std::uint32_t end_bit,
                                     std::uint32_t& nbytes) const {
    Token token{};
    do {
      token = read_token(shared_.stage, shared_.codes, bit);
      bit += token.nbits;
      nbytes += token.nbytes;
    } while (token.nbytes != 0 && bit < end_bit);
    return {token.kind, bit};
  }

  // Does step 4. Returns false if a match reaches before the start of the output.
  H5SLAB_TEAM_CODE bool put_round(PerLane<Team, Cursor>& cursors, std::uint32_t nbytes) {
    pending_ += nbytes;
    while (team_.all([&](std::uint32_t lane) { return put_tokens(cursors[lane]); })) {
      if (pending_ < Window::kSize) return true;
      flush(Window::kSize);
    }
    return false;
  }

  // Puts what falls in the window, and makes the cursor count from the next one.
  H5SLAB_TEAM_CODE bool put_tokens(Cursor& cursor) const {
    constexpr std::int32_t kSize = Window::kSize;
    const std::int32_t limit = cursor.end_place < kSize ? cursor.end_place : kSize;
    bool is_sound = true;
    while (cursor.place < limit) {
      const Token token = read_token(shared_.stage, shared_.codes, cursor.bit);
      if (token.kind == Token::Kind::literal) {
        shared_.window.put_literal(cursor.place, token.value);
      } else {
        shared_.window.put_match(cursor.place, token.value);
        is_sound &= token.value <= flushed_ + cursor.place;
      }
      cursor.bit += token.nbits;
      cursor.place += static_cast<std::int32_t>(token.nbytes);
    }
    cursor.place -= kSize;
    cursor.end_place -= kSize;
    return is_sound;
  }

  H5SLAB_TEAM_CODE void flush(std::uint32_t nbytes) {
    shared_.window.flush(team_, out_, flushed_, nbytes, adler_);
    flushed_ += nbytes;
    pending_ -= nbytes;
  }

  H5SLAB_TEAM_CODE InflateStatus finish() {
    const std::uint32_t stored = reverse_bytes(take_aligned_word());
    if (is_past_input()) return InflateStatus::damaged;
    if (room() != 0) return InflateStatus::wrong_size;
    if (pending_ != 0) flush(pending_);
    const bool is_right = stored == adler32_of(team_, adler_, out_nbytes_);
    return is_right ? InflateStatus::ok : InflateStatus::wrong_adler32;
  }

  const Team& team_;
  Workspace& shared_;
  Input input_;
  Byte* out_;
  std::uint32_t out_nbytes_;
  bool has_fletcher32_;

  std::int64_t position_ = 0;  // It counts bits of the input.
  std::uint32_t flushed_ = 0;  // The output has this many bytes, and the window starts after them.
  std::uint32_t pending_ = 0;  // This many more bytes have been given their place.
  PerLane<Team, AdlerPart> adler_{};
};

}  // namespace slab::inflation
