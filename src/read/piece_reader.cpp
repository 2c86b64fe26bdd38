#include "read/piece_reader.hpp"

#include <algorithm>

#include "base/pages.hpp"
#include "format/retry.hpp"

#include "read/chunk_cache.hpp"

namespace slab {
namespace {

constexpr std::size_t kMaxFetches = 2048;

// From this size on, a system call of its own costs less than a second copy.
constexpr std::uint64_t kMinLandingNbytes = 16 * kKiB;

}  // namespace

ReadCounts& ReadCounts::operator+=(const ReadCounts& other) {
  pieces += other.pieces;
  cache_hits += other.cache_hits;
  decoded_by_sink += other.decoded_by_sink;
  reads += other.reads;
  fetched_nbytes += other.fetched_nbytes;
  return *this;
}

std::uint64_t PieceReader::working_nbytes(const Transfer& transfer) {
  // Two buffers serve any pipeline, by turns, and a raw tile can have twice the usual size.
  return 2 * transfer.tile_nbytes() + Transfer::kTileNbytes + kMaxFetches * sizeof(Fetch);
}

std::uint64_t PieceReader::staging_nbytes(const Transfer& transfer) {
  const bool is_virtual = transfer.dataset().header().is_virtual();
  return std::max((is_virtual ? 2 : 1) * transfer.tile_nbytes(), 2 * Transfer::kTileNbytes);
}

template <class Action>
void PieceReader::about_piece(std::size_t piece, const Action& action) const {
  in_context([&] { return transfer_->dataset().describe_chunk(pieces_->chunk(piece)); }, action);
}

Index PieceReader::read(const Transfer& transfer, const PieceList& pieces) {
  if (transfer_ != &transfer) begin(transfer);
  pieces_ = &pieces;
  counts_.pieces += pieces.size();
  if (transfer.dataset().file().container().is_live()) {
    retry_torn_read(kLivePatience, [this] {
      trail_->index.reset();  // A rewritten chunk may have moved.
      fetches_.clear();
      read_pieces();
    });
  } else {
    read_pieces();
  }
  return pieces.element_count();
}

PieceList& PieceReader::begin(const Transfer& transfer) {
  transfer_ = &transfer;
  header_ = &transfer.dataset().header();
  trail_ = is_small() ? take_reader_state(transfer.dataset()) : std::make_unique<ReaderState>();
  trail_->pages.begin_transfer();
  if (sink_ != nullptr) delivery_.emplace(transfer, *sink_);
  return trail_->pieces;
}

void PieceReader::end() {
  if (is_small()) leave_reader_state(transfer_->dataset(), std::move(trail_));
  transfer_ = nullptr;
}

bool PieceReader::is_small() const {
  constexpr Index kMostElements = 1 << 14;
  constexpr Index kMostPieces = 16;
  return transfer_->element_count() <= kMostElements && transfer_->element_count() > 0 &&
         transfer_->plan().piece_bound() <= kMostPieces;
}

void PieceReader::read_pieces() {
  if (trail_->index == nullptr) {
    trail_->index = open_chunk_index(transfer_->dataset().file().container(), *header_);
  }
  for (std::size_t piece = 0; piece < pieces_->size(); ++piece) locate(piece);
  fetch_all();
}

void PieceReader::locate(std::size_t piece) {
  if (const Buffer* dirty = transfer_->dataset().dirty_chunk(pieces_->chunk(piece))) {
    ++counts_.cache_hits;
    if (delivery_) delivery_->from_chunk({*pieces_, piece}, {dirty->bytes(), Arrangement::plain});
    return;
  }
  ChunkLocation location;
  about_piece(piece, [&] {
    location = transfer_->dataset().locate(*trail_->index, pieces_->chunk(piece));
  });
  if (location.is_written()) {
    const bool is_raw = header_->pipeline.skips_all(location.skipped_filters);
    return is_raw ? want_raw(piece, location) : want_encoded(piece, location);
  }
  if (!delivery_) return;
  switch (header_->layout.layout_class) {
    case LayoutClass::compact:
      return delivery_->from_chunk({*pieces_, piece},
                                   {header_->layout.compact_data.bytes, Arrangement::plain});
    case LayoutClass::virtual_dataset: return delivery_->from_virtual_dataset({*pieces_, piece});
    default: return delivery_->from_fill_value({*pieces_, piece});
  }
}

void PieceReader::want_raw(std::size_t piece, const ChunkLocation& location) {
  const Index size = header_->type->size;
  const auto want_pattern = [&](const Pattern& pattern) {
    const Interval extent = pattern.chunk_extent();
    want({location.address + extent.begin * size, static_cast<std::uint64_t>(extent.size() * size),
          piece, Handling::raw, 0, extent.begin, pattern});
  };
  pieces_->for_each_pattern(piece, [&](const Pattern& pattern) {
    if (location.nbytes <= Transfer::kMaxGapNbytes) return want_pattern(pattern);
    split_at_gaps(pattern, static_cast<Index>(Transfer::kMaxGapNbytes) / size, want_pattern);
  });
}

void PieceReader::want_encoded(std::size_t piece, const ChunkLocation& location) {
  if (transfer_->uses_cache()) {
    if (const auto cached = find_cached_chunk(transfer_->dataset(), location.address)) {
      ++counts_.cache_hits;
      if (delivery_) {
        delivery_->from_chunk({*pieces_, piece}, {cached->buffer.bytes(), cached->arrangement});
      }
      return;
    }
  }
  const Handling handling = can_forward(location) ? Handling::forward : Handling::decode;
  want({location.address, location.nbytes, piece, handling, location.skipped_filters, 0, {}});
}

bool PieceReader::can_forward(const ChunkLocation& location) const {
  const SinkDecoder* decoder = sink_ != nullptr ? sink_->decoder() : nullptr;
  return decoder != nullptr && location.nbytes > 0 &&
         location.nbytes <= decoder->max_stored_nbytes() &&
         header_->pipeline.compressed_form(location.skipped_filters).has_value();
}

void PieceReader::want(const Fetch& fetch) {
  fetches_.push_back(fetch);
  if (fetches_.size() == kMaxFetches) fetch_all();
}

void PieceReader::fetch_all() {
  if (!std::ranges::is_sorted(fetches_, {}, &Fetch::address)) {
    std::ranges::sort(fetches_, {}, &Fetch::address);
  }
  for (std::span<const Fetch> rest = fetches_; !rest.empty();) {
    Address end = 0;
    const std::size_t count = count_neighbours(rest, end);
    ++counts_.reads;
    counts_.fetched_nbytes += end - rest[0].address;
    if (sink_ != nullptr) fetch_together(rest.first(count), end - rest[0].address);
    rest = rest.subspan(count);
  }
  fetches_.clear();
}

bool PieceReader::can_land(const Fetch& fetch) const {
  return !fetch.is_encoded() && fetch.pattern.is_contiguous() && transfer_->is_plain_copy();
}

// How many fetches one read should serve, and where it ends.
std::size_t PieceReader::count_neighbours(std::span<const Fetch> fetches, Address& end) const {
  const auto goes_alone = [this](const Fetch& fetch) {
    return fetch.nbytes >= kMinLandingNbytes && can_land(fetch);
  };
  const Fetch& first = fetches[0];
  end = first.address + first.nbytes;
  if (goes_alone(first)) return 1;
  std::size_t count = 1;
  for (const Fetch& next : fetches.subspan(1)) {
    const Address next_end = next.address + next.nbytes;
    const bool overlaps = next.address < end && !next.is_encoded();  // Patterns can interleave.
    const std::uint64_t longest = (overlaps ? 2 : 1) * Transfer::kTileNbytes;
    if (next.handling != first.handling || next.address > end + Transfer::kMaxGapNbytes ||
        (next_end > end && next_end - first.address > longest) || (!overlaps && goes_alone(next))) {
      break;
    }
    end = std::max(end, next_end);
    ++count;
  }
  return count;
}

void PieceReader::fetch_together(std::span<const Fetch> fetches, std::uint64_t nbytes) {
  const Fetch& first = fetches[0];
  const auto read_into = [&](MutableBytes out) {
    about_piece(first.piece, [&] {
      if (first.is_encoded() || !header_->external_segments.empty()) {
        return transfer_->fetch(first.address, out);
      }
      trail_->pages.read(transfer_->dataset().file().container(), first.address, out);
    });
  };
  if (fetches.size() == 1 && can_land(first)) {
    const Index ordinal = first.pattern.memory_offset;
    const MutableBytes landing = sink_->landing({ordinal, ordinal + first.pattern.size()});
    if (!landing.empty()) return read_into(landing);
  }

  const bool decodes_here = first.handling == Handling::decode;
  MutableBytes bytes = decodes_here ? MutableBytes() : sink_->staging(nbytes);
  if (bytes.empty()) {
    bytes = (decodes_here && fetches.size() == 1 ? scratch_[0] : window_).reset(nbytes);
  }
  read_into(bytes);
  const Byte* data = decodes_here ? bytes.data() : sink_->hold(bytes);
  for (const Fetch& fetch : fetches) {
    const Byte* start = data + (fetch.address - first.address);
    if (decodes_here) {
      about_piece(fetch.piece, [&] { decode(fetch, {start, fetch.nbytes}); });
    } else if (fetch.handling == Handling::forward) {
      forward(fetch, {start, fetch.nbytes});
    } else {
      sink_->deliver({start, fetch.first, header_->type->size, 1}, fetch.pattern);
    }
  }
}

// Decodes straight into the place where the chunk is needed next: the cache, the caller's buffer,
// or the sink's staging memory.
void PieceReader::decode(const Fetch& fetch, Bytes stored) {
  const auto cached = transfer_->uses_cache() ? std::make_shared<CachedChunk>() : nullptr;
  bool has_landed = false;
  const DecodedChunk chunk = header_->pipeline.decode(
      stored, fetch.skipped_filters, scratch_, &kFallbackCodec, [&](Arrangement arrangement) {
        if (cached != nullptr)
          return with_pages_present(cached->buffer.reset(header_->chunk_nbytes));
        const MutableBytes landing =
            arrangement == Arrangement::plain
                ? delivery_->landing_for_whole_chunk({*pieces_, fetch.piece})
                : MutableBytes();
        has_landed = !landing.empty();
        return has_landed ? landing : sink_->staging(header_->chunk_nbytes);
      });
  if (!has_landed) delivery_->from_chunk({*pieces_, fetch.piece}, chunk);
  if (cached == nullptr) return;
  if (chunk.bytes.data() != cached->buffer.data()) {
    std::ranges::copy(chunk.bytes, cached->buffer.reset(chunk.bytes.size()).begin());
  }
  cached->arrangement = chunk.arrangement;
  cache_chunk(transfer_->dataset(), fetch.address, cached);
}

void PieceReader::forward(const Fetch& fetch, Bytes stored) {
  ++counts_.decoded_by_sink;
  sink_->decoder()->add({*pieces_, fetch.piece}, stored,
                        header_->pipeline.compressed_form(fetch.skipped_filters).value());
}

}  // namespace slab
