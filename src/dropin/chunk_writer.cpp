#include "dropin/chunk_writer.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "codec/pipeline/encoder.hpp"
#include "read/read.hpp"

namespace slab::hdf5 {
namespace {

constexpr std::uint64_t kEncodedWaveNbytes = 32 * kMiB;
constexpr std::uint64_t kMostChunksPerWave = 4096;

struct ReadyChunk {
  PerAxis first_element{};
  std::vector<Byte> bytes;
  std::uint32_t skipped_filters = 0;
};

// A ChunkReceiver passes encoded chunks to one dataset of libhdf5's.
//
// libhdf5 remembers the last chunk that it has looked up. After H5Dwrite_chunk that memory has the
// old mask of skipped filters, and after a failed one it has a chunk that is in no index. A look at
// another chunk mends it. That had better be one of ours, since any other may be flushed by it.
class ChunkReceiver {
 public:
  ChunkReceiver(const Api& api, const Call& call, Coordinates shape, Coordinates chunk_shape)
      : api_(api), call_(call) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      final_chunk_[axis] = (shape[axis] - 1) / chunk_shape[axis] * chunk_shape[axis];
    }
  }

  void store(const ReadyChunk& chunk) {
    // Over a chunk of the same size, libhdf5 keeps the old mask. So a longer one goes first.
    if (stored_nbytes(api_, call_.dataset, chunk.first_element) == chunk.bytes.size()) {
      ReadyChunk longer = chunk;
      longer.bytes.push_back(0);
      write(longer);
    }
    write(chunk);
    if (!first_stored_) first_stored_ = chunk.first_element;
  }

  // This must follow the last of several chunks.
  void finish() const {
    if (first_stored_) look_up(*first_stored_);
  }

 private:
  void write(const ReadyChunk& chunk) const try {
    api_.write_chunk.checked(call_.dataset, call_.transfer_list, chunk.skipped_filters,
                             chunk.first_element.data(), chunk.bytes.size(), chunk.bytes.data());
  } catch (const Error&) {
    look_up(first_stored_.value_or(chunk.first_element == PerAxis{} ? final_chunk_ : PerAxis{}));
    throw;
  }

  void look_up(const PerAxis& first_element) const {
    std::ignore = stored_nbytes(api_, call_.dataset, first_element);
  }

  const Api& api_;
  const Call& call_;
  PerAxis final_chunk_{};
  std::optional<PerAxis> first_stored_;
};

// Each thread has a ChunkEncoder of its own.
class ChunkEncoder {
 public:
  ChunkEncoder(const ChunkFormat& format, const Scatter& elements)
      : format_(format), elements_(elements) {}

  ReadyChunk encode(const Piece& piece) {
    const EncodedChunk encoded =
        encode_chunk(format_.pipeline, format_.type->number, assemble(piece), scratch_);
    const std::span<const Filter> filters = format_.pipeline.filters();
    for (std::size_t i = 0; i < filters.size(); ++i) {
      if ((encoded.skipped_filters >> i & 1U) != 0 && !filters[i].is_optional) {
        fail(Cause::unsupported, "{} is mandatory, and declines a chunk", to_text(filters[i]));
      }
    }
    ReadyChunk chunk{{}, {encoded.bytes.begin(), encoded.bytes.end()}, encoded.skipped_filters};
    std::ranges::transform(piece.chunk(), format_.shape, chunk.first_element.begin(),
                           std::multiplies());
    return chunk;
  }

 private:
  Bytes assemble(const Piece& piece) {
    const Bytes own = elements_.as_it_lies(piece);
    if (own.size() == format_.nbytes()) return own;
    const MutableBytes chunk = room_.reset(format_.nbytes());
    Index count = 0;
    piece.for_each_pattern([&](const Pattern& pattern) { count += pattern.size(); });
    if (count < element_count(format_.shape)) pad(chunk);
    elements_.run(piece, chunk.data(), 0);
    return chunk;
  }

  // Each copy doubles what is filled.
  void pad(MutableBytes chunk) const {
    std::ranges::copy(format_.padding, chunk.begin());
    for (std::size_t filled = format_.padding.size(); filled < chunk.size(); filled *= 2) {
      std::copy_n(chunk.data(), std::min(filled, chunk.size() - filled), &chunk[filled]);
    }
  }

  const ChunkFormat& format_;
  const Scatter& elements_;
  Buffer room_;
  CodecScratch scratch_;
};

// A thread holds a chunk with its encodings, and has two more in each of two waves.
int count_encoders(std::uint64_t chunk_count, std::uint64_t chunk_nbytes) {
  WorkOptions options;
  options.may_take_more_memory = true;
  const std::uint64_t affordable = options.affordable_threads(
      std::min<std::uint64_t>(chunk_count, kMaxThreads), 8 * chunk_nbytes);
  return threads_for(saturating_multiply(chunk_count, chunk_nbytes), affordable, 0);
}

}  // namespace

Size stored_nbytes(const Api& api, Hid dataset, const PerAxis& first_element) {
  Size nbytes = 0;
  return api.stored_chunk_size(dataset, first_element.data(), &nbytes) < 0 ? 0 : nbytes;
}

// Chunks go in waves. This thread stores one wave while the others start to encode the next.
bool write_whole_chunks(const Api& api, const Call& call, const ChunkFormat& format,
                        const Space& in_file, const Scatter& elements) {
  const auto plan = make_plan(in_file.selection(), in_file.shape(), Grid(format.shape));
  const int threads = count_encoders(plan->piece_bound(), format.nbytes());
  const Index wave_size = std::max<Index>(
      Index{2} * threads,
      static_cast<Index>(std::min(kEncodedWaveNbytes / format.nbytes(), kMostChunksPerWave)));
  std::vector<ChunkEncoder> encoders;
  encoders.reserve(threads);
  while (std::ssize(encoders) < threads) encoders.emplace_back(format, elements);

  ChunkReceiver receiver(api, call, in_file.shape(), format.shape);
  std::vector<ReadyChunk> ready;
  std::size_t chunk_count = 0;
  const auto store_ready = [&] {
    for (const ReadyChunk& chunk : ready) receiver.store(chunk);
  };
  for (PieceList pieces; plan->next(wave_size, pieces); chunk_count += ready.size()) {
    std::vector<ReadyChunk> wave(pieces.size());
    std::atomic<std::size_t> next = 0;
    run_workers(threads, [&](Worker& worker) {
      if (worker.number() == 0) store_ready();
      ChunkEncoder& encoder = encoders[worker.number()];
      worker.take_numbered_tasks(next, wave.size(),
                                 [&](std::size_t i) { wave[i] = encoder.encode({pieces, i}); });
    });
    ready = std::move(wave);
  }
  const auto skips_filter = [](const ReadyChunk& chunk) { return chunk.skipped_filters != 0; };
  if (chunk_count == 1 && std::ranges::any_of(ready, skips_filter)) return false;
  store_ready();
  if (chunk_count > 1) receiver.finish();
  return true;
}

}  // namespace slab::hdf5
