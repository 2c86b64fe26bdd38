#include "codec/pipeline/pipeline.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "codec/bitshuffle.hpp"
#include "codec/blosc_jobs.hpp"
#include "simd/gather.hpp"

namespace slab {
namespace {

// A short chunk lacks at most this much, or a few stored bytes could claim any amount of memory.
constexpr std::uint64_t kMostMissingNbytes = 256 * kMiB;

// Lengthens each plane of a short chunk with zeros. The chunk may lie at the start of `out`.
void lengthen_planes(Bytes chunk, std::size_t plane_count, MutableBytes out) {
  const std::size_t short_nbytes = chunk.size() / plane_count;
  const std::size_t full_nbytes = out.size() / plane_count;
  for (std::size_t i = plane_count; i-- > 0;) {
    const MutableBytes plane = out.subspan(i * full_nbytes, full_nbytes);
    std::memmove(plane.data(), &chunk[i * short_nbytes], short_nbytes);
    std::ranges::fill(plane.subspan(short_nbytes), 0);
  }
}

}  // namespace

Pipeline::Pipeline(std::vector<Filter> filters, std::uint64_t element_nbytes,
                   std::uint64_t chunk_nbytes)
    : filters_(std::move(filters)),
      all_(static_cast<std::uint32_t>((std::uint64_t{1} << filters_.size()) - 1)),
      element_nbytes_(element_nbytes),
      chunk_nbytes_(chunk_nbytes) {}

bool Pipeline::needs_fallback() const {
  return std::ranges::any_of(filters_, [](const Filter& f) { return find_codec(f) == nullptr; });
}

Arrangement Pipeline::left_to_gather(const Filter& filter) const {
  if (element_nbytes_ == 0) return Arrangement::plain;
  if (filter.id == kShuffleId) {
    const bool by_element =
        filter.parameters.size() == 1 && filter.parameters[0] == element_nbytes_;
    return by_element ? Arrangement::shuffled : Arrangement::plain;
  }
  const Codec* codec = find_codec(filter);
  const bool is_packed = &filter == filters_.data() && codec != nullptr &&
                         codec->open_packed != nullptr && !codec->does_nothing(filter);
  return is_packed ? Arrangement::packed : Arrangement::plain;
}

Arrangement Pipeline::plan_stages(std::uint32_t skipped, const Codec* fallback,
                                  Stages& stages) const {
  Arrangement arrangement = Arrangement::plain;
  std::uint64_t bound = chunk_nbytes_;
  for (std::size_t i = 0; i < filters_.size(); ++i) {
    if ((skipped >> i & 1U) != 0) continue;
    const Filter& filter = filters_[i];
    const Codec* codec = find_codec(filter);
    if (codec == nullptr) codec = fallback;
    if (codec == nullptr) fail(Cause::unsupported, "{} is not supported here", to_text(filter));
    if (codec->does_nothing != nullptr && codec->does_nothing(filter)) continue;
    const bool is_last = stages.empty() && arrangement == Arrangement::plain;
    if (is_last) arrangement = left_to_gather(filter);
    if (!is_last || arrangement == Arrangement::plain) stages.push_back({&filter, codec, bound});
    // Capped, or a long pipeline of compressors would compound to a thousand times the chunk.
    bound = std::min(codec->encoded_bound(filter, bound), 2 * chunk_nbytes_ + 65536);
  }
  return arrangement;
}

std::optional<CompressedForm> Pipeline::compressed_form(std::uint32_t skipped) const {
  if (needs_fallback()) return std::nullopt;
  Stages stages;
  const Arrangement arrangement = plan_stages(skipped, nullptr, stages);
  const bool has_fletcher32 = stages.size() == 2 && stages[1].codec == &kFletcher32;
  if ((stages.size() != 1 && !has_fletcher32) || arrangement == Arrangement::packed) {
    return std::nullopt;
  }
  const Filter& filter = *stages[0].filter;
  const auto form = [&](CompressedForm::Method method) {
    return CompressedForm{&filter, method, arrangement, has_fletcher32};
  };
  if (filter.id == kDeflateId) return form(CompressedForm::Method::deflate);
  if (filter.id == kLz4Id) return form(CompressedForm::Method::lz4);
  if (arrangement == Arrangement::plain && is_bitshuffle_lz4(filter, element_nbytes_)) {
    return form(CompressedForm::Method::bitshuffle_lz4);
  }
  if (arrangement == Arrangement::plain && is_blosc_lz4(filter, element_nbytes_)) {
    return form(CompressedForm::Method::blosc_lz4);
  }
  return std::nullopt;
}

// Fails if the stored bytes cannot give a chunk, before memory is taken for the size that the
// header claims.
void Pipeline::check_plausible(Bytes stored, const Stages& stages,
                               std::uint64_t needed_nbytes) const {
  std::uint64_t most = stored.size();
  for (const Stage& stage : stages) {
    if (stage.codec->max_expansion == 0) return;
    most = saturating_multiply(most, stage.codec->max_expansion);
  }
  if (most < needed_nbytes) {
    fail(Cause::corrupt, "expected {} bytes after decoding, which {} stored bytes cannot give",
         chunk_nbytes_, stored.size());
  }
}

void Pipeline::check_short_size(std::uint64_t nbytes, std::uint64_t needed_nbytes) const {
  if (needed_nbytes == chunk_nbytes_ || nbytes > chunk_nbytes_) {
    fail(Cause::corrupt, "expected {} bytes after decoding, found {}", chunk_nbytes_, nbytes);
  }
  if (nbytes < needed_nbytes || nbytes % element_nbytes_ != 0) {
    fail(Cause::corrupt, "expected {} to {} bytes of whole elements after decoding, found {}",
         needed_nbytes, chunk_nbytes_, nbytes);
  }
}

DecodedChunk Pipeline::decode(Bytes stored, std::uint32_t skipped, std::uint64_t needed_nbytes,
                              CodecScratch& scratch, const Codec* fallback,
                              FunctionRef<MutableBytes(Arrangement)> place) const {
  Stages stages;
  const Arrangement arrangement = plan_stages(skipped, fallback, stages);
  const bool is_packed = arrangement == Arrangement::packed;
  needed_nbytes =
      std::max(needed_nbytes, chunk_nbytes_ - std::min(chunk_nbytes_, kMostMissingNbytes));
  if (!is_packed) check_plausible(stored, stages, needed_nbytes);

  Bytes bytes = stored;
  MutableBytes out;
  std::size_t next_buffer = 1;
  for (std::size_t i = stages.size(); i-- > 0;) {
    const Stage& stage = stages[i];
    out = {};
    if (!stage.codec->decodes_in_place) {
      if (i == 0 && !is_packed) out = place(arrangement);
      if (out.empty()) out = scratch[next_buffer].reset(stage.decoded_bound);
      next_buffer ^= 1;
    }
    const bool falls_back = fallback != nullptr && stage.codec->needs_plugin != nullptr &&
                            stage.codec->needs_plugin(bytes);
    const Codec& codec = falls_back ? *fallback : *stage.codec;
    bytes = in_context([&] { return to_text(*stage.filter); },
                       [&] { return codec.decode(*stage.filter, bytes, out); });
  }
  if (is_packed || bytes.size() == chunk_nbytes_) return {bytes, arrangement};

  check_short_size(bytes.size(), needed_nbytes);
  out = out.empty() ? scratch[next_buffer].reset(chunk_nbytes_) : out.first(chunk_nbytes_);
  lengthen_planes(bytes, arrangement == Arrangement::shuffled ? element_nbytes_ : 1, out);
  return {out, arrangement, chunk_nbytes_ - bytes.size()};
}

MutableBytes Pipeline::decode_whole(Bytes stored, std::uint32_t skipped,
                                    std::uint64_t needed_nbytes, CodecScratch& scratch,
                                    const Codec* fallback, MutableBytes out) const {
  const DecodedChunk chunk =
      decode(stored, skipped, needed_nbytes, scratch, fallback, [&](Arrangement arrangement) {
        return arrangement == Arrangement::plain ? out : MutableBytes();
      });
  const auto size = static_cast<Index>(element_nbytes_);
  if (chunk.arrangement == Arrangement::packed) {
    std::ignore = unpack_all(open_packed(chunk.bytes), out);
  } else if (chunk.arrangement == Arrangement::shuffled) {
    gather({chunk.bytes.data(), 1, std::ssize(out) / size}, {out.data(), size},
           std::ssize(out) / size, size);
  } else if (chunk.bytes.data() != out.data()) {
    std::ranges::copy(chunk.bytes, out.begin());
  }
  return out.last(chunk.missing_nbytes);
}

Unpacker Pipeline::open_packed(Bytes packed) const {
  const Filter& filter = filters_[0];
  return in_context([&] { return to_text(filter); },
                    [&] {
                      Unpacker unpacker = find_codec(filter)->open_packed(filter, packed);
                      if (std::cmp_not_equal(unpacker.element_nbytes(), element_nbytes_) ||
                          std::cmp_not_equal(unpacker.count(), chunk_nbytes_ / element_nbytes_)) {
                        fail(Cause::corrupt, "expected {} elements of {} bytes, found {} of {}",
                             chunk_nbytes_ / element_nbytes_, element_nbytes_, unpacker.count(),
                             unpacker.element_nbytes());
                      }
                      return unpacker;
                    });
}

}  // namespace slab
