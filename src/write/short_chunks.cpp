#include "write/short_chunks.hpp"

#include "base/parallel.hpp"
#include "file/dataset.hpp"

namespace slab {
namespace {

bool filters_edge_chunks(const DatasetHeader& header) {
  return !header.pipeline.empty() && !header.layout.edge_chunks_unfiltered &&
         !header.pipeline.is_packed();
}

// Collects the chunks that may be short, and then completes those that are.
class ShortChunkSearch {
 public:
  explicit ShortChunkSearch(const Object& dataset)
      : dataset_(dataset),
        writer_(writer_of(dataset)),
        state_(writer_.state(dataset)),
        header_(*state_.header) {}

  void add(Coordinates chunk) {
    if (!is_suspect(chunk)) return;
    if (index_ == nullptr) {
      view_.emplace(dataset_, writer_.fresh_state(dataset_));
      index_ = open_chunk_index(dataset_.file->container(), header_);
    }
    const ChunkLocation location = view_->locate(*index_, chunk);
    if (location.is_written()) suspects_.push_back({Shape(chunk), location});
  }

  // Adds the chunks that have this coordinate along `axis`.
  void add_layer(std::size_t axis, Index coordinate) {
    constexpr Index kMostLookups = 1 << 16;  // A larger layer may be all but unwritten.
    Shape counts = header_.chunk_counts();
    counts[axis] = 1;
    if (element_count(counts) > kMostLookups) {
      return Dataset(dataset_, writer_.fresh_state(dataset_))
          .for_each_chunk([&](Coordinates chunk, const ChunkLocation& location) {
            if (chunk[axis] == coordinate && is_suspect(chunk)) {
              suspects_.push_back({Shape(chunk), location});
            }
          });
    }
    for (Index i = 0; i < element_count(counts); ++i) {
      Shape chunk = coordinates_at(i, counts);
      chunk[axis] = coordinate;
      add(chunk);
    }
  }

  // Returns whether any chunk was short. All are found first, since storing one changes the file.
  bool complete() {
    const int threads = threads_for(
        saturating_multiply(header_.chunk_nbytes, suspects_.size()),
        std::min(suspects_.size(), kMostWorkingNbytes / header_.chunk_nbytes + 1), state_.threads);
    for_each_task<Workspace>(suspects_.size(), threads, [&](std::size_t i, Workspace& space) {
      encode_if_short(suspects_[i], space);
    });
    std::erase_if(suspects_, [](const Suspect& suspect) { return suspect.completed.empty(); });
    if (suspects_.empty()) return false;
    writer_.undoably([&] {
      for (const Suspect& suspect : suspects_) store_completed(suspect);
    });
    writer_.note_change();
    return true;
  }

 private:
  static constexpr std::size_t kMostWorkingNbytes = 64 * kMiB;

  struct Suspect {
    Shape chunk;
    ChunkLocation location;
    std::vector<Byte> completed{};  // It is encoded, with the mask in `location`.
  };

  struct Workspace {
    Buffer elements;
    CodecScratch scratch;
  };

  [[nodiscard]] bool is_suspect(Coordinates chunk) const {
    return header_.needed_nbytes(chunk) < header_.chunk_nbytes && !state_.dirty.contains(chunk);
  }

  void encode_if_short(Suspect& suspect, Workspace& space) const try {
    if (header_.pipeline.skips_all(suspect.location.skipped_filters) ||
        !state_.load(suspect.chunk, suspect.location, space.scratch,
                     space.elements.reset(header_.chunk_nbytes))) {
      return;
    }
    const EncodedChunk encoded =
        encode_chunk(header_.pipeline, header_.type->number, space.elements.bytes(), space.scratch);
    suspect.completed.assign(encoded.bytes.begin(), encoded.bytes.end());
    suspect.location.skipped_filters = encoded.skipped_filters;
  } catch (const Error& error) {
    if (error.cause() != Cause::corrupt && error.cause() != Cause::unsupported) throw;
  }

  void store_completed(const Suspect& suspect) {
    writer_.chunks().store_encoded(state_, suspect.chunk,
                                   {suspect.completed, suspect.location.skipped_filters});
  }

  const Object& dataset_;
  Writer& writer_;
  DatasetState& state_;
  const DatasetHeader& header_;
  std::optional<Dataset> view_;
  std::unique_ptr<ChunkIndex> index_;
  std::vector<Suspect> suspects_;
};

}  // namespace

void complete_short_chunks(const Object& dataset, const PieceList& pieces) {
  if (!filters_edge_chunks(*writer_of(dataset).state(dataset).header)) return;
  ShortChunkSearch search(dataset);
  for (std::size_t i = 0; i < pieces.size(); ++i) search.add(pieces.chunk(i));
  search.complete();
}

void complete_short_chunks_for_resize(const Object& dataset, const Shape& wanted) {
  DatasetState& state = writer_of(dataset).state(dataset);
  const DatasetHeader& header = *state.header;
  if (!filters_edge_chunks(header)) return;
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    const Index before = header.extent.shape[axis];
    const Index edge = std::min(before, wanted[axis]);
    const Index length = header.chunk_shape[axis];
    const bool grows = wanted[axis] > before;
    const std::uint32_t bit = 1U << axis;
    if (wanted[axis] == before || edge % length == 0 ||
        (grows && (state.axes_without_short_chunks & bit) != 0)) {
      continue;
    }
    ShortChunkSearch search(dataset);
    search.add_layer(axis, edge / length);
    // What was completed just now may yet be undone.
    if (!search.complete() && grows) state.axes_without_short_chunks |= bit;
  }
}

}  // namespace slab
