#include "read/piece_reader.hpp"

#include <algorithm>

#include "base/pages.hpp"
#include "format/retry.hpp"
#include "read/chunk_cache.hpp"

namespace slab {
namespace {

std::size_t max_fetches(const DatasetPlan& plan) {
  return plan.storage_profile().is_remote() ? PieceReader::kMaxRemoteFetches : 2048;
}

// A remote source also joins the reads that were kept apart to land in place.
void count_requests(std::span<const WantedRange> reads, const SourceProfile& profile,
                    ReadCounts& counts) {
  coalesce(reads, profile, [&](ByteRange joined, std::span<const WantedRange> /*served*/) {
    counts.reads += ceil_div(joined.size(), profile.max_request_nbytes);
    counts.fetched_nbytes += joined.size();
  });
}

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

std::uint64_t PieceReader::working_nbytes(const DatasetPlan& plan) {
  // Two buffers serve any pipeline, by turns, and a raw tile can have twice the usual size.
  return 2 * plan.tile_nbytes() + plan.storage_profile().max_joined_nbytes +
         max_fetches(plan) * sizeof(Fetch);
}

std::uint64_t PieceReader::staging_nbytes(const DatasetPlan& plan) {
  return std::max(
      {plan.tile_nbytes(), 2 * kTileNbytes, 2 * plan.storage_profile().max_joined_nbytes});
}

template <class Action>
decltype(auto) PieceReader::in_chunk_context(std::size_t piece, const Action& action) const {
  return in_context([&] { return plan_->dataset().header().describe_chunk(pieces_->chunk(piece)); },
                    action);
}

PieceList& PieceReader::begin(const DatasetPlan& plan, bool is_plain_copy,
                              std::uint64_t spare_nbytes) {
  plan_ = &plan;
  header_ = &plan.dataset().header();
  is_plain_copy_ = is_plain_copy;
  state_ = is_small() ? take_reader_state(plan.dataset()) : std::make_unique<ReaderState>();
  state_->pages.begin_transfer();
  if (sink_ != nullptr) delivery_.emplace(plan, *sink_);
  batch_.begin(plan, spare_nbytes);
  return state_->pieces;
}

void PieceReader::read(const PieceList& pieces) {
  pieces_ = &pieces;
  counts_.pieces += pieces.size();
  const auto read_afresh = [this] {
    state_->index.reset();  // A rewritten chunk may have moved.
    fetches_.clear();
    batch_.clear();
    read_pieces();
  };
  const Dataset& dataset = plan_->dataset();
  in_context([&] { return dataset.name_in_messages(); },
             [&] {
               if (!dataset.file().container().is_live()) return read_pieces();
               retry_torn_read(kLivePatience, read_afresh);
             });
}

void PieceReader::end() {
  if (is_small()) leave_reader_state(plan_->dataset(), std::move(state_));
  plan_ = nullptr;
}

bool PieceReader::is_small() const {
  constexpr Index kMostElements = 1 << 14;
  constexpr Index kMostPieces = 16;
  return plan_->element_count() <= kMostElements && plan_->element_count() > 0 &&
         plan_->pieces().piece_bound() <= kMostPieces;
}

void PieceReader::read_pieces() {
  if (state_->index == nullptr) {
    state_->index = open_chunk_index(plan_->dataset().file().container(), *header_);
  }
  if (pieces_->size() <= plan_->storage_profile().max_serial_requests) {
    locate_one_by_one();
  } else {
    locate_together();
  }
  fetch_all();
}

void PieceReader::locate_one_by_one() {
  for (std::size_t piece = 0; piece < pieces_->size(); ++piece) {
    if (deliver_if_dirty(piece)) continue;
    const auto locate = [&] {
      return plan_->dataset().locate(*state_->index, pieces_->chunk(piece));
    };
    want_stored(piece, in_chunk_context(piece, locate));
  }
}

void PieceReader::locate_together() {
  lookups_.clear();
  lookups_.reserve(pieces_->size());
  for (std::size_t piece = 0; piece < pieces_->size(); ++piece) {
    if (!deliver_if_dirty(piece)) lookups_.push_back({pieces_->chunk(piece), piece});
  }
  plan_->dataset().locate_many(*state_->index, lookups_);
  for (const ChunkLookup& lookup : lookups_) want_stored(lookup.tag, lookup.location);
}

bool PieceReader::deliver_if_dirty(std::size_t piece) {
  Buffer room;
  const Bytes dirty = plan_->dataset().dirty_elements(pieces_->chunk(piece), room);
  if (dirty.empty()) return false;
  ++counts_.cache_hits;
  if (delivery_) delivery_->from_chunk({*pieces_, piece}, {dirty, Arrangement::plain});
  return true;
}

void PieceReader::want_stored(std::size_t piece, const ChunkLocation& location) {
  if (location.is_written()) {
    const bool is_raw = header_->pipeline.skips_all(location.skipped_filters);
    return is_raw ? want_raw(piece, location) : want_encoded(piece, location);
  }
  if (!delivery_) return;
  if (header_->is_virtual()) fail(Cause::internal, "a virtual dataset has no chunks to read");
  if (header_->layout.layout_class != LayoutClass::compact) {
    return delivery_->from_fill_value({*pieces_, piece});
  }
  delivery_->from_chunk({*pieces_, piece},
                        {header_->layout.compact_data.bytes, Arrangement::plain});
}

void PieceReader::want_raw(std::size_t piece, const ChunkLocation& location) {
  const Index size = header_->type->size;
  const auto want_pattern = [&](const Pattern& pattern) {
    const Interval extent = pattern.chunk_extent();
    const ByteRange bytes{location.address + extent.begin * size,
                          location.address + extent.end * size};
    const WantedRange range{
        .bytes = bytes,
        .kind = Fetch::to_sink,
        .prefers_own_read = bytes.size() >= kMinLandingNbytes && can_land(pattern),
        .may_interleave = true};
    want({range, 0, piece, extent.begin, pattern});
  };
  const std::uint64_t max_gap_nbytes = plan_->storage_profile().max_gap_nbytes;
  pieces_->for_each_pattern(piece, [&](const Pattern& pattern) {
    if (location.nbytes <= max_gap_nbytes) return want_pattern(pattern);
    split_at_gaps(pattern, static_cast<Index>(max_gap_nbytes) / size, want_pattern);
  });
}

void PieceReader::want_encoded(std::size_t piece, const ChunkLocation& location) {
  if (plan_->uses_cache()) {
    if (const auto cached = find_cached_chunk(plan_->dataset(), location.address)) {
      ++counts_.cache_hits;
      if (delivery_) {
        delivery_->from_chunk({*pieces_, piece}, {cached->buffer.bytes(), cached->arrangement});
      }
      return;
    }
  }
  const WantedRange range{
      .bytes = {location.address, location.address + location.nbytes},
      .kind = sink_can_decode(location) ? Fetch::to_sink_decoder : Fetch::to_codecs};
  want({range, location.skipped_filters, piece, 0, {}});
}

bool PieceReader::sink_can_decode(const ChunkLocation& location) const {
  const SinkDecoder* decoder = sink_ != nullptr ? sink_->decoder() : nullptr;
  return decoder != nullptr && location.nbytes > 0 &&
         location.nbytes <= decoder->max_stored_nbytes() &&
         header_->pipeline.compressed_form(location.skipped_filters).has_value();
}

void PieceReader::want(const Fetch& fetch) {
  fetches_.push_back(fetch);
  if (fetches_.size() == max_fetches(*plan_)) fetch_all();
}

void PieceReader::fetch_all() {
  const auto address_of = [](const Fetch& fetch) { return fetch.bytes.begin; };
  if (!std::ranges::is_sorted(fetches_, {}, address_of)) {
    std::ranges::sort(fetches_, {}, address_of);
  }
  const SourceProfile& profile = plan_->storage_profile();
  const bool is_serial = fetches_.size() <= profile.max_serial_requests;
  const std::uint64_t offset = plan_->storage_offset();
  reads_.clear();
  fetches_by_read_.clear();
  std::vector<WantedRange> remote_reads;
  const auto add_read = [&](ByteRange read, std::span<const Fetch> served) {
    if (profile.is_remote()) {
      remote_reads.push_back({.bytes = read});
    } else {
      ++counts_.reads;
      counts_.fetched_nbytes += read.size();
    }
    if (sink_ == nullptr) return;
    if (may_use_page_cache(served[0], read)) {
      receive(served, read.size(), [&](MutableBytes out) {
        state_->pages.read(plan_->dataset().file().container(), read.begin, out);
      });
    } else if (is_serial) {
      receive(served, read.size(),
              [&](MutableBytes out) { plan_->storage().read(offset + read.begin, out); });
    } else {
      reads_.push_back({offset + read.begin, offset + read.end});
      fetches_by_read_.push_back(served);
    }
  };
  coalesce<Fetch>(fetches_, profile, add_read);
  count_requests(remote_reads, profile, counts_);
  if (!reads_.empty()) {
    plan_->storage().read_many(reads_, [this](std::size_t i, RangeFiller fill) {
      receive(fetches_by_read_[i], reads_[i].size(), fill);
    });
  }
  if (batch_.is_in_use()) flush_batch();
  fetches_.clear();
}

bool PieceReader::may_use_page_cache(const Fetch& fetch, ByteRange read) const {
  return fetch.kind == Fetch::to_sink && state_->pages.takes(read.size()) &&
         header_->external_segments.empty() && !plan_->storage_profile().is_remote();
}

bool PieceReader::can_land(const Pattern& pattern) const {
  return is_plain_copy_ && pattern.is_contiguous();
}

void PieceReader::receive(std::span<const Fetch> fetches, std::uint64_t nbytes, RangeFiller fill) {
  const Fetch& first = fetches[0];
  const auto read_into = [&](MutableBytes out) {
    in_chunk_context(first.piece, [&] { fill(out); });
  };
  if (fetches.size() == 1 && first.kind == Fetch::to_sink && can_land(first.pattern)) {
    const Index ordinal = first.pattern.memory_offset;
    const MutableBytes landing = sink_->landing({ordinal, ordinal + first.pattern.size()});
    if (!landing.empty()) return read_into(landing);
  }

  const bool decodes_here = first.kind == Fetch::to_codecs;
  MutableBytes bytes = decodes_here ? MutableBytes() : sink_->staging(nbytes);
  if (bytes.empty()) {
    // A batch may pass earlier chunks through the scratch before this one has its turn.
    const bool may_use_scratch = decodes_here && fetches.size() == 1 && !batch_.is_in_use();
    bytes = (may_use_scratch ? scratch_[0] : window_).reset(nbytes);
  }
  read_into(bytes);
  const Byte* data = decodes_here ? bytes.data() : sink_->hold(bytes);
  for (const Fetch& fetch : fetches) {
    const Bytes own(data + (fetch.bytes.begin - first.bytes.begin), fetch.bytes.size());
    if (decodes_here) {
      decode_or_collect(fetch, own);
    } else if (fetch.kind == Fetch::to_sink_decoder) {
      send_to_sink_decoder(fetch, own);
    } else {
      sink_->deliver({own.data(), fetch.first, header_->type->size, 1}, fetch.pattern);
    }
  }
}

void PieceReader::decode_or_collect(const Fetch& fetch, Bytes stored) {
  if (!batch_.takes(stored.size(), fetch.skipped_filters)) {
    return in_chunk_context(fetch.piece, [&] { decode(fetch, stored); });
  }
  if (!batch_.has_room(stored.size())) flush_batch();
  batch_.add(&fetch - fetches_.data(), stored);
}

void PieceReader::flush_batch() {
  batch_.flush([this](const InflateBatch::Chunk& chunk) {
    const Fetch& fetch = fetches_[chunk.tag];
    in_chunk_context(fetch.piece, [&] {
      if (chunk.decoded == nullptr) return decode(fetch, chunk.stored);
      delivery_->from_chunk({*pieces_, fetch.piece},
                            {chunk.decoded->buffer.bytes(), chunk.decoded->arrangement});
      if (plan_->uses_cache()) cache_chunk(plan_->dataset(), fetch.bytes.begin, chunk.decoded);
    });
  });
}

// Decodes straight into the place where the chunk is needed next: the cache, the caller's buffer,
// or the sink's staging memory.
void PieceReader::decode(const Fetch& fetch, Bytes stored) {
  const auto cached = plan_->uses_cache() ? std::make_shared<CachedChunk>() : nullptr;
  bool has_landed = false;
  const DecodedChunk chunk = header_->pipeline.decode(
      stored, fetch.skipped_filters, header_->needed_nbytes(pieces_->chunk(fetch.piece)), scratch_,
      &kFallbackCodec, [&](Arrangement arrangement) {
        if (cached != nullptr)
          return with_pages_present(cached->buffer.reset(header_->chunk_nbytes));
        const MutableBytes landing =
            arrangement == Arrangement::plain && is_plain_copy_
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
  cache_chunk(plan_->dataset(), fetch.bytes.begin, cached);
}

void PieceReader::send_to_sink_decoder(const Fetch& fetch, Bytes stored) {
  ++counts_.decoded_by_sink;
  sink_->decoder()->add({*pieces_, fetch.piece}, stored,
                        header_->pipeline.compressed_form(fetch.skipped_filters).value());
}

}  // namespace slab
