// The decoders: the input chooses filters and their parameters, and the rest of it is a chunk.
// Or the rest is data to encode and then to damage, which gets past a codec's headers.

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "codec/pipeline/pipeline.hpp"

namespace {

using namespace slab;

Filter choose_filter(FuzzedDataProvider& input) {
  Filter filter{input.PickValueInArray({kDeflateId, kShuffleId, kFletcher32Id, kNbitId,
                                        kScaleOffsetId, kSzipId, kBzip2Id, kLzfId, kBloscId, kLz4Id,
                                        kBitshuffleId, kZfpId, kZstdId, kBlosc2Id}),
                false,
                {},
                {}};
  filter.parameters.resize(input.ConsumeIntegralInRange(0, 40));
  for (std::uint32_t& parameter : filter.parameters) {
    const auto small = input.ConsumeIntegral<std::uint8_t>();
    parameter = small < 250 ? small : input.ConsumeIntegral<std::uint32_t>();
  }
  return filter;
}

// Returns a filter of a library's, with the parameters of a dataset that has such chunks.
Filter choose_sound_filter(FuzzedDataProvider& input, const ChunkDescription& chunk) {
  const auto up_to = [&](std::uint32_t most) { return input.ConsumeIntegralInRange(0U, most); };
  Filter filter{
      input.PickValueInArray({kSzipId, kBzip2Id, kBloscId, kZfpId, kBlosc2Id}), false, {}, {}};
  switch (filter.id) {
    case kSzipId:
      filter.parameters = {up_to(63), 2 + 2 * up_to(15), 8 * chunk.element_nbytes, 32 + up_to(99)};
      break;
    case kBzip2Id: filter.parameters = {1}; break;
    case kZfpId: filter.parameters = {2 + up_to(3), 0, up_to(64), up_to(999), up_to(64), 0}; break;
    default: filter.parameters = {0, up_to(999), 0, 0, up_to(9), up_to(2), up_to(5)};
  }
  const Codec* const codec = find_codec(filter);
  if (codec != nullptr && codec->complete != nullptr) {
    filter.parameters = codec->complete(filter, chunk);
  }
  return filter;
}

void encode_and_damage(FuzzedDataProvider& input) {
  ChunkDescription chunk;
  chunk.kind =
      input.ConsumeBool() ? ChunkDescription::Kind::floating : ChunkDescription::Kind::integer;
  chunk.nbytes = chunk.element_nbytes = chunk.item_nbytes = 1U
                                                            << input.ConsumeIntegralInRange(0, 3);
  chunk.shape.resize(input.ConsumeIntegralInRange(1, 3));
  for (std::uint32_t& length : chunk.shape) {
    length = input.ConsumeIntegralInRange(1U, 20U);
    chunk.nbytes *= length;
  }
  const Filter filter = choose_sound_filter(input, chunk);
  const Codec* const codec = find_codec(filter);
  if (codec == nullptr) return;
  std::vector<Byte> elements = input.ConsumeBytes<Byte>(input.ConsumeIntegral<std::uint8_t>());
  elements.resize(chunk.nbytes);
  Buffer room(codec->encoded_bound(filter, chunk.nbytes));
  const Bytes encoded = codec->encode(filter, elements, room.bytes());
  if (encoded.empty()) return;
  std::vector<Byte> stored(encoded.begin(), encoded.end());
  Buffer out(chunk.nbytes);
  if (!std::ranges::equal(codec->decode(filter, stored, out.bytes()), elements) &&
      !is_lossy(filter)) {
    std::abort();
  }
  while (input.remaining_bytes() > 0) {
    const auto at = input.ConsumeIntegralInRange<std::size_t>(0, stored.size() - 1);
    stored[at] = input.ConsumeIntegral<Byte>();
  }
  codec->decode(filter, stored, out.bytes());
}

// Elements taken singly must be those of the whole chunk.
void compare_unpacking(const Unpacker& unpacker, Index step) {
  const Index size = unpacker.element_nbytes();
  Buffer whole(unpacker.count() * size);
  std::ignore = unpack_all(unpacker, whole.bytes());
  PatternBuilder every(0, 0);
  every.add({(unpacker.count() - 1) / step + 1, step, 1, nullptr});
  Buffer some(every.pattern().size() * size);
  unpacker.unpack(every.pattern(), some.data());
  for (Index i = 0; i < every.pattern().size(); ++i) {
    if (std::memcmp(some.data() + i * size, whole.data() + i * step * size, size) != 0) {
      std::abort();
    }
  }
}

void decode_any_bytes(FuzzedDataProvider& input) {
  const auto size = input.ConsumeIntegralInRange<std::uint64_t>(1, 40);
  const auto count = input.ConsumeIntegralInRange<std::uint64_t>(1, 1024);
  const auto needed = input.ConsumeIntegralInRange<std::uint64_t>(1, count);
  const auto step = input.ConsumeIntegralInRange<Index>(1, 20);
  std::vector<Filter> filters{choose_filter(input)};
  if (input.ConsumeBool()) filters.push_back(choose_filter(input));
  const Pipeline pipeline(filters, size, count * size);
  const std::vector<Byte> stored = input.ConsumeRemainingBytes<Byte>();
  CodecScratch scratch;
  const DecodedChunk chunk = pipeline.decode(stored, 0, needed * size, scratch, nullptr,
                                             [](Arrangement) { return MutableBytes(); });
  if (chunk.arrangement == Arrangement::packed) {
    compare_unpacking(pipeline.open_packed(chunk.bytes), step);
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t nbytes) {
  FuzzedDataProvider input(data, nbytes);
  try {
    input.ConsumeBool() ? encode_and_damage(input) : decode_any_bytes(input);
  } catch (const Error& error) {
    if (error.cause() == Cause::internal) throw;
  }
  return 0;
}
