// The decoders: the input chooses filters and their parameters, and the rest of it is a chunk.

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "base/error.hpp"
#include "codec/pipeline/pipeline.hpp"

namespace {

using namespace slab;

Filter choose_filter(FuzzedDataProvider& input) {
  Filter filter{
      input.PickValueInArray({kDeflateId, kShuffleId, kFletcher32Id, kNbitId, kScaleOffsetId,
                              kLzfId, kBloscId, kLz4Id, kBitshuffleId, kZstdId}),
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

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t nbytes) {
  FuzzedDataProvider input(data, nbytes);
  const auto size = input.ConsumeIntegralInRange<std::uint64_t>(1, 40);
  const auto count = input.ConsumeIntegralInRange<std::uint64_t>(1, 1024);
  const auto step = input.ConsumeIntegralInRange<Index>(1, 20);
  std::vector<Filter> filters{choose_filter(input)};
  if (input.ConsumeBool()) filters.push_back(choose_filter(input));
  const Pipeline pipeline(filters, size, count * size);
  const std::vector<Byte> stored = input.ConsumeRemainingBytes<Byte>();
  try {
    CodecScratch scratch;
    const DecodedChunk chunk = pipeline.decode(stored, 0, scratch);
    if (chunk.arrangement == Arrangement::packed) {
      compare_unpacking(pipeline.open_packed(chunk.bytes), step);
    }
  } catch (const Error& error) {
    if (error.cause() == Cause::internal) throw;
  }
  return 0;
}
