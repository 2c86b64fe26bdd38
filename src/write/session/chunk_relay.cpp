#include "write/session/chunk_relay.hpp"

namespace slab {
namespace {

// Copying a larger chunk would cost more than a turn does.
constexpr std::size_t kMostRelayedNbytes = 128 * kKiB;

constexpr std::size_t kFullBatchNbytes = 1 * kMiB;
constexpr std::size_t kFullBatchChunks = 1024;

}  // namespace

bool ChunkRelay::Batch::is_full() const {
  return bytes.size() >= kFullBatchNbytes || chunks.size() >= kFullBatchChunks;
}

void ChunkRelay::store(DatasetState& dataset, Coordinates chunk, const ChunkLocation& old,
                       Bytes elements, CodecScratch& scratch) {
  const DatasetHeader& header = *dataset.header;
  if (std::this_thread::get_id() == caller_ || !is_encoded_by_us(header)) {
    return chunks_.store(dataset, chunk, old, elements, scratch);
  }
  const EncodedChunk encoded =
      encode_chunk(header.pipeline, header.type->number, elements, scratch);
  if (encoded.bytes.size() > kMostRelayedNbytes)
    return chunks_.replace(dataset, chunk, old, encoded);

  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [this] { return !waiting_.is_full() || !is_attended_; });
  std::vector<Byte>& bytes = waiting_.bytes;
  bytes.insert(bytes.end(), encoded.bytes.begin(), encoded.bytes.end());
  waiting_.chunks.push_back({&dataset,
                             {chunk.begin(), chunk.end()},
                             old,
                             encoded.skipped_filters,
                             {bytes.size() - encoded.bytes.size(), bytes.size()}});
}

void ChunkRelay::set_attended(bool is_attended) {
  const std::scoped_lock lock(mutex_);
  is_attended_ = is_attended;
  has_room_.notify_all();
}

void ChunkRelay::store_waiting() {
  storing_.chunks.clear();
  storing_.bytes.clear();
  {
    const std::scoped_lock lock(mutex_);
    std::swap(storing_, waiting_);
  }
  if (storing_.is_full()) has_room_.notify_all();
  for (const Waiting& it : storing_.chunks) {
    const Bytes bytes = Bytes(storing_.bytes).subspan(it.bytes.begin, it.bytes.size());
    chunks_.replace(*it.dataset, it.chunk, it.old, {bytes, it.skipped_filters});
  }
}

}  // namespace slab
