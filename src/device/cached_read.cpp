#include "device/cached_read.hpp"

#include <algorithm>

#include "read/source_shares.hpp"
#include "select/mapping/excerpt_builder.hpp"

namespace slab {
namespace {

// Of unfiltered data. The GPU takes longer to gather from so much than the host takes to plan it.
constexpr Index kCachedTileNbytes = 1 * kMiB;

// An allocation is large enough to load at full speed, and is a small part of the cache.
constexpr std::size_t kMaxAllocationNbytes = 1024 * kMiB;
constexpr std::size_t kLeastAllocationsInCache = 4;
constexpr std::size_t kMaxMissingPatterns = 65536;

// The first run is short, so that the GPU starts soon. Then the host plans while it works.
constexpr Index kFirstCachedRun = 128;
constexpr Index kLongestCachedRun = 2048;

Grid cache_grid_for(const DatasetHeader& header) {
  if (!header.pipeline.empty()) return Grid(header.chunk_shape);
  const Index nbytes = header.is_virtual() ? kVirtualTileNbytes : kCachedTileNbytes;
  return {header.chunk_shape, nbytes / header.type->size};
}

std::uint64_t mean_tile_nbytes(const DatasetHeader& header, const Grid& grid) {
  std::uint64_t tiles = 1;
  for (const GridAxis& axis : grid.axes()) tiles *= axis.tiles_per_chunk;
  return std::max<std::uint64_t>(header.chunk_nbytes / tiles, 1);
}

class ListedPlan final : public SlotPlan {
 public:
  [[nodiscard]] Index piece_bound() const override { return std::ssize(pieces); }

  PieceList pieces;

 private:
  void add_pieces(Interval slots, PieceList& out) const override {
    for (Index piece = slots.begin; piece < slots.end; ++piece) out.append(pieces, piece);
  }
};

class CachedRead {
 public:
  CachedRead(const Transfer& transfer, const CacheDevice& device, const ReadOptions& options)
      : transfer_(transfer), device_(device), options_(options) {}

  std::optional<ReadSummary> run() {
    // A tile no longer tells which of its values were the fill values of their sources.
    if (header_.is_virtual() && transfer_.result().validity() != nullptr) return {};
    if (saturating_multiply(tile_nbytes_, plan_->piece_bound()) > cache_.budget_nbytes()) return {};
    std::ignore = device_.output.admit_workers(1);
    report_progress();
    device_.output.prepare();
    for (const Byte* loaded = nullptr;;) {
      device_.output.with_sink([&](TransferSink& sink) {
        sink.begin(transfer_);
        Delivery delivery(transfer_.plan(), sink);
        in_context([&] { return dataset_.name_in_messages(); },
                   [&] { deliver(loaded, delivery, sink); });
      });
      own_leases_.clear();
      if (missing_.size() == 0) break;
      loaded = load_missing();
      if (loaded == nullptr) return {};
    }
    summary_.peak_memory.include(device_.output.peak_memory());
    return summary_;
  }

 private:
  // The pieces that were missing, and then others until enough are missing again.
  void deliver(const Byte* loaded, Delivery& delivery, TransferSink& sink) {
    for (std::size_t piece = 0; piece < missing_.size(); ++piece) {
      gather({missing_, piece}, missing_tiles_[piece].key, loaded + missing_tiles_[piece].offset,
             delivery);
    }
    done_ += missing_.element_count();
    missing_.clear();
    missing_tiles_.clear();
    missing_nbytes_ = 0;

    const auto most = static_cast<Index>(std::max<std::uint64_t>(
        1, std::min(cache_.budget_nbytes() / kLeastAllocationsInCache, kMaxAllocationNbytes) /
               tile_nbytes_));
    for (Index run = kFirstCachedRun;
         std::ssize(missing_) < most && missing_.pattern_count() < kMaxMissingPatterns &&
         plan_->next(std::min(run, most - std::ssize(missing_)), pieces_);
         run = std::min(2 * run, kLongestCachedRun)) {
      const Index missing_before = missing_.element_count();
      deliver_run(delivery);
      sink.flush();
      done_ += pieces_.element_count() - (missing_.element_count() - missing_before);
      report_progress();
    }
  }

  void deliver_run(Delivery& delivery) {
    keys_.clear();
    for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
      keys_.push_back(key_of({pieces_, piece}));
    }
    cache_.find(keys_, found_, leases_);
    summary_.counts.pieces += pieces_.size();
    for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
      if (found_[piece] != nullptr) {
        ++summary_.counts.cache_hits;
        gather({pieces_, piece}, keys_[piece], found_[piece], delivery);
      } else if (is_unwritten(pieces_.chunk(piece))) {
        delivery.from_fill_value({pieces_, piece});
      } else {
        missing_.append(pieces_, piece);
        missing_tiles_.push_back({keys_[piece], missing_nbytes_});
        missing_nbytes_ += grid_.tile_around(keys_[piece].first).size() * size_;
      }
    }
  }

  [[nodiscard]] DeviceCache::Key key_of(const Piece& piece) const {
    Index number = 0;
    for (std::size_t axis = 0; axis < chunk_counts_.size(); ++axis) {
      number = number * chunk_counts_[axis] + piece.chunk()[axis];
    }
    Index element = 0;  // Any of the piece's.
    piece.for_each_pattern([&](const Pattern& pattern) {
      element = pattern.chunk_offset;
      for (const Loop& loop : pattern.loops) element += loop.at(0).chunk;
    });
    return {dataset_id_, number, grid_.tile_around(element).begin};
  }

  bool is_unwritten(Coordinates chunk) {
    if (index_ == nullptr) index_ = open_chunk_index(dataset_.file().container(), header_);
    return in_context([&] { return dataset_.header().describe_chunk(chunk); },
                      [&] { return dataset_.is_unwritten(*index_, chunk); });
  }

  void gather(const Piece& piece, const DeviceCache::Key& key, const Byte* tile,
              const Delivery& delivery) const {
    delivery.from_view(piece, {tile, key.first, size_, 1, nullptr, true});
  }

  const Byte* load_missing() {
    if (!may_cache_missing_tiles()) return nullptr;
    const auto allocate_and_load = [&]() -> std::shared_ptr<Byte> {
      std::shared_ptr<Byte> memory;
      try {
        memory = device_.allocate(missing_nbytes_);
      } catch (const Error& error) {
        if (error.cause() == Cause::no_memory || error.cause() == Cause::unsupported) {
          return nullptr;
        }
        throw;
      }
      load_into(memory.get());
      return memory;
    };
    return cache_.add(missing_tiles_, missing_nbytes_, allocate_and_load, leases_);
  }

  // Visits each missing tile's offsets in its chunk, and its first ordinal in the allocation.
  template <class Visit>
  void for_each_missing_tile(const Visit& visit) const {
    for (std::size_t piece = 0; piece < missing_.size(); ++piece) {
      const DeviceCache::Tile& tile = missing_tiles_[piece];
      visit(missing_.chunk(piece), grid_.tile_around(tile.key.first),
            static_cast<Index>(tile.offset) / size_);
    }
  }

  // A virtual dataset counts as one chunk, so its tiles' offsets are those in the whole.
  [[nodiscard]] Excerpt missing_elements() const {
    Excerpt all(header_.extent.shape);
    ExcerptBuilder tiles(all.shape(), {}, [&](Excerpt built) { all = std::move(built); });
    for_each_missing_tile(
        [&](Coordinates, Interval stretch, Index first) { tiles.add_stretch(stretch, first); });
    tiles.finish();
    return all;
  }

  // A live source may change, and whole tiles may reach into a missing one that the read can spare.
  [[nodiscard]] bool may_cache_missing_tiles() const try {
    if (!header_.is_virtual()) return true;
    return !any_source(dataset_, missing_elements(), options_.threads,
                       [](const Dataset& source) { return source.file().container().is_live(); });
  } catch (const Error& error) {
    if (error.cause() != Cause::no_file) throw;
    return false;
  }

  void load_into(Byte* allocation) {
    const Space whole(header_.extent);
    const ReadRequest request{dataset_, *header_.type, nullptr, whole, allocation, missing_nbytes_};
    if (header_.is_virtual()) return load({request, missing_elements()});
    const Index longest =
        header_.pipeline.empty() ? std::max<Index>(kTileNbytes / size_, 1) : kMaxElements;
    auto plan = std::make_unique<ListedPlan>();
    for_each_missing_tile([&](Coordinates chunk, Interval stretch, Index first) {
      for (Index at = 0; at < stretch.size(); at += longest) {
        PatternBuilder run(stretch.begin + at, first + at);
        run.add({std::min(longest, stretch.size() - at), 1, 1, nullptr});
        plan->pieces.add_pattern(run.pattern());
        plan->pieces.end_piece(chunk);
      }
    });
    load({request, std::move(plan)});
  }

  void load(const Transfer& tiles) {
    ReadOptions options = options_;
    if (options.progress) {
      options.progress = [this](std::uint64_t, std::uint64_t) { return goes_on(); };
    }
    ReadSummary loading = device_.load(tiles, options);
    loading.counts.pieces = 0;
    summary_.include(loading);
  }

  [[nodiscard]] bool goes_on() const {
    const std::uint64_t done_nbytes = done_ * transfer_.result().conversion().to_size();
    return !options_.progress || options_.progress(done_nbytes, transfer_.nbytes());
  }

  void report_progress() const {
    if (done_ < transfer_.element_count() && !goes_on()) fail_cancelled();
  }

  const Transfer& transfer_;
  const CacheDevice& device_;
  const ReadOptions& options_;

  const Dataset& dataset_ = transfer_.dataset();
  const DatasetHeader& header_ = dataset_.header();
  const DeviceCache& cache_ = device_cache_of(dataset_.file());
  const Index size_ = header_.type->size;
  const Shape chunk_counts_ = header_.chunk_counts();
  const Grid grid_ = cache_grid_for(header_);
  const std::uint64_t tile_nbytes_ = mean_tile_nbytes(header_, grid_);
  const std::uint64_t dataset_id_ =
      cache_.dataset_id_for(device_.number, header_.address, header_.extent.shape);
  const std::unique_ptr<Plan> plan_ =
      make_plan(transfer_.plan().space(), grid_, transfer_.plan().threads());
  std::unique_ptr<ChunkIndex> index_;

  // Of the current run.
  PieceList pieces_;
  std::vector<DeviceCache::Key> keys_;
  std::vector<const Byte*> found_;

  // Of the next allocation.
  PieceList missing_;
  std::vector<DeviceCache::Tile> missing_tiles_;
  std::size_t missing_nbytes_ = 0;

  DeviceCache::Leases own_leases_;  // Until the sink is done.
  DeviceCache::Leases& leases_ = device_.leases != nullptr ? *device_.leases : own_leases_;
  Index done_ = 0;
  ReadSummary summary_;
};

}  // namespace

std::optional<ReadSummary> read_through_cache(const Transfer& transfer, const CacheDevice& device,
                                              const ReadOptions& options) {
  return CachedRead(transfer, device, options).run();
}

}  // namespace slab
