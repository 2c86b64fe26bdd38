// One worker's part of a read: locate, fetch, decode, deliver.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "read/delivery.hpp"
#include "read/reader_state.hpp"

namespace slab {

struct ReadCounts {
  std::uint64_t pieces = 0;
  std::uint64_t cache_hits = 0;
  std::uint64_t decoded_by_sink = 0;
  std::uint64_t reads = 0;  // Of data, not of metadata.
  std::uint64_t fetched_nbytes = 0;

  ReadCounts& operator+=(const ReadCounts& other);
};

class PieceReader {
 public:
  // Without a sink it only counts what it would do.
  explicit PieceReader(Sink* sink) : sink_(sink) {}

  // Starts on a transfer, and gives a list to plan its pieces into. read() starts by itself.
  PieceList& begin(const Transfer& transfer);

  // Lets a later read of the dataset go on from where a small transfer ended.
  void end();

  // Returns how many elements the pieces hold.
  Index read(const Transfer& transfer, const PieceList& pieces);

  [[nodiscard]] const ReadCounts& counts() const { return counts_; }

  // The most host memory that a reader takes for this transfer.
  static std::uint64_t working_nbytes(const Transfer& transfer);

  // The most that it asks a sink to stage or to hold at once.
  static std::uint64_t staging_nbytes(const Transfer& transfer);

 private:
  enum class Handling : std::uint8_t { raw, decode, forward };  // To the sink's decoder.

  // Bytes of the file that are wanted: a whole encoded chunk, or what one pattern covers of a raw
  // one. Fetches are collected, so that neighbours can share a system call.
  struct Fetch {
    Address address;
    std::uint64_t nbytes;
    std::size_t piece;
    Handling handling;
    std::uint32_t skipped_filters;  // If encoded.
    Index first;                    // If raw: the chunk's element at `address`.
    Pattern pattern;                // If raw.

    [[nodiscard]] bool is_encoded() const { return handling != Handling::raw; }
  };

  void read_pieces();
  void locate(std::size_t piece);
  void want_raw(std::size_t piece, const ChunkLocation& location);
  void want_encoded(std::size_t piece, const ChunkLocation& location);
  [[nodiscard]] bool can_forward(const ChunkLocation& location) const;
  void want(const Fetch& fetch);

  [[nodiscard]] bool is_small() const;
  void fetch_all();
  [[nodiscard]] bool can_land(const Fetch& fetch) const;
  [[nodiscard]] std::size_t count_neighbours(std::span<const Fetch> fetches, Address& end) const;
  void fetch_together(std::span<const Fetch> fetches, std::uint64_t nbytes);

  void decode(const Fetch& fetch, Bytes stored);
  void forward(const Fetch& fetch, Bytes stored);

  template <class Action>
  void about_piece(std::size_t piece, const Action& action) const;

  Sink* sink_;
  ReadCounts counts_;

  const Transfer* transfer_ = nullptr;
  const DatasetHeader* header_ = nullptr;
  const PieceList* pieces_ = nullptr;
  std::unique_ptr<ReaderState> trail_;
  std::optional<Delivery> delivery_;  // If there is a sink.

  std::vector<Fetch> fetches_;
  Buffer window_;  // For what is fetched, except that a lone encoded chunk goes into the scratch.
  CodecScratch scratch_;
};

}  // namespace slab
