// One worker's way from a run of pieces to a sink: locate, fetch, decode, deliver.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "io/coalesce.hpp"
#include "read/delivery.hpp"
#include "read/inflate_batch.hpp"
#include "read/reader_state.hpp"

namespace slab {

struct ReadCounts {
  std::uint64_t pieces = 0;
  std::uint64_t cache_hits = 0;
  std::uint64_t decoded_by_sink = 0;
  std::uint64_t reads = 0;  // Reads of metadata are not counted.
  std::uint64_t fetched_nbytes = 0;

  ReadCounts& operator+=(const ReadCounts& other);
};

// It serves one thread, and one plan at a time.
class PieceReader {
 public:
  // So many ranges of a remote file are asked for together.
  static constexpr std::uint64_t kMaxRemoteFetches = 8192;

  // Borrows the sink. If that is null, the reader only counts what it would do.
  explicit PieceReader(Sink* sink) : sink_(sink) {}

  // Starts on a plan, which it borrows, and returns a list that the caller may put the runs in.
  // `is_plain_copy` says that the sink keeps stored elements as they are, so it may get landings.
  // The reader may take `spare_nbytes` more than working_nbytes(), to inflate chunks in batches.
  PieceList& begin(const DatasetPlan& plan, bool is_plain_copy, std::uint64_t spare_nbytes = 0);

  // Delivers pieces of the plan's dataset, in any order. Errors name the dataset and the chunk.
  // After one, only begin() may follow.
  void read(const PieceList& pieces);

  // Lets the dataset's next read go on from where this one ended, if both are small.
  void end();

  [[nodiscard]] const ReadCounts& counts() const { return counts_; }

  // Estimates the most host memory that a reader takes for this plan.
  static std::uint64_t working_nbytes(const DatasetPlan& plan);

  // Returns the most that a reader asks a sink to stage or to hold at once.
  static std::uint64_t staging_nbytes(const DatasetPlan& plan);

 private:
  // Bytes that are wanted from storage: a whole encoded chunk, or what one pattern covers of an
  // unfiltered one. Fetches are collected, so that neighbours can share a read.
  struct Fetch : WantedRange {
    // These are the values of `kind`. They say where the bytes go next.
    enum Kind : std::uint8_t { to_sink, to_codecs, to_sink_decoder };

    std::uint32_t skipped_filters;  // Only an encoded chunk has these.
    std::size_t piece;

    // Only unfiltered data has these two. `first` is the chunk's element at which the bytes begin.
    Index first;
    Pattern pattern;
  };

  [[nodiscard]] bool is_small() const;
  void read_pieces();

  void locate_one_by_one();
  void locate_together();

  // Returns false unless a writer still holds the piece's chunk, which then needs no look-up.
  bool deliver_if_dirty(std::size_t piece);
  void want_stored(std::size_t piece, const ChunkLocation& location);
  void want_raw(std::size_t piece, const ChunkLocation& location);
  void want_encoded(std::size_t piece, const ChunkLocation& location);
  [[nodiscard]] bool sink_can_decode(const ChunkLocation& location) const;
  void want(const Fetch& fetch);

  void fetch_all();
  [[nodiscard]] bool may_use_page_cache(const Fetch& fetch, ByteRange read) const;
  [[nodiscard]] bool can_land(const Pattern& pattern) const;

  // Takes the `nbytes` of one read from `fill`, and passes them on to the fetches that it serves.
  void receive(std::span<const Fetch> fetches, std::uint64_t nbytes, RangeFiller fill);
  void decode_or_collect(const Fetch& fetch, Bytes stored);
  void flush_batch();
  void decode(const Fetch& fetch, Bytes stored);
  void send_to_sink_decoder(const Fetch& fetch, Bytes stored);

  template <class Action>
  decltype(auto) in_chunk_context(std::size_t piece, const Action& action) const;

  Sink* sink_;
  ReadCounts counts_;

  const DatasetPlan* plan_ = nullptr;
  const DatasetHeader* header_ = nullptr;
  bool is_plain_copy_ = false;
  const PieceList* pieces_ = nullptr;
  std::unique_ptr<ReaderState> state_;
  std::optional<Delivery> delivery_;  // There is none without a sink.
  InflateBatch batch_;                // Its tags are places in `fetches_`.

  // These lists serve one run at a time, and are kept for their memory alone.
  std::vector<ChunkLookup> lookups_;
  std::vector<Fetch> fetches_;
  std::vector<ByteRange> reads_;
  std::vector<std::span<const Fetch>> fetches_by_read_;

  Buffer window_;  // Every read reuses it, except that a lone encoded chunk goes into the scratch.
  CodecScratch scratch_;
};

}  // namespace slab
