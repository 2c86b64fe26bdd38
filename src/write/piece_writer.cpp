#include "write/piece_writer.hpp"

#include <algorithm>
#include <thread>
#include <variant>

#include "base/parallel.hpp"
#include "write/session/chunk_relay.hpp"
#include "write/short_chunks.hpp"

namespace slab {
namespace {

constexpr Index kMaxPiecesPerWave = 1 << 14;
constexpr std::uint64_t kWaveNbytes = 512 * kMiB;
constexpr Index kContiguousTileNbytes = 1 * kMiB;

// Up to this size, a savepoint could cost more than the write itself.
constexpr std::uint64_t kSmallNbytes = 256 * kKiB;

enum class Route : std::uint8_t {
  dirty,     // The chunk is dirty already.
  to_cache,  // The chunk becomes dirty.
  in_place,  // The data is unfiltered, and has its place in the file.
  through,   // The chunk is encoded and stored at once.
};

struct Job {
  Route route;
  ChunkLocation old{};
  DirtyChunk* dirty = nullptr;
  DirtyChunk fresh{};  // This is on its way to the cache.
};

struct Workspace {
  Buffer elements;
  CodecScratch scratch;
};

class PieceWriter {
 public:
  PieceWriter(const Object& object, const Scatter& scatter, const Space& space,
              const WorkOptions& options)
      : object_(object),
        writer_(writer_of(object)),
        state_(writer_.state(object)),
        header_(*state_.header),
        size_(header_.type->size),
        scatter_(scatter),
        options_(options),
        total_(space.selected_count()),
        grid_(is_contiguous() ? Grid(header_.chunk_shape, kContiguousTileNbytes / size_)
                              : Grid(header_.chunk_shape)),
        plan_(make_plan(space.selection(), space.shape(), grid_, options.threads)),
        tile_nbytes_(grid_.tile_size() * size_),
        uses_cache_(may_use_cache()) {}

  void run() {
    report_progress();
    use_ = writer_.cache().begin_use();
    state_.threads = options_.threads;
    plan_->next(wave_size(), pieces_);
    uses_cache_ =
        uses_cache_ && pieces_.element_count() == total_ && !may_outgrow_its_index(header_);
    uses_cache_ ? write_with_cache() : write_past_cache();
    writer_.note_change();
    if (options_.progress) options_.progress(total_ * size_, total_ * size_);
  }

 private:
  // A larger write would only push everything out. libhdf5 also writes chunks of strings and lists.
  [[nodiscard]] bool may_use_cache() const {
    const Index count = plan_->piece_bound();
    const std::uint64_t nbytes = saturating_multiply(WriteCache::charge_for(tile_nbytes_), count);
    return (count == 1 || nbytes <= writer_.cache().budget_nbytes()) &&
           !header_.type->has_variable_part();
  }

  [[nodiscard]] bool is_contiguous() const {
    return header_.layout.layout_class == LayoutClass::contiguous;
  }
  [[nodiscard]] const Container& file() const { return object_.file->container(); }
  [[nodiscard]] std::uint64_t offset_of(Address address) const {
    return file().superblock().offset + address;
  }

  [[nodiscard]] Index wave_size() const {
    if (uses_cache_) return plan_->piece_bound();
    return std::clamp<Index>(static_cast<Index>(kWaveNbytes / tile_nbytes_), 64, kMaxPiecesPerWave);
  }

  // All pieces are in hand. A change to a dirty chunk cannot be undone, and cannot fail either, so
  // those come last.
  void write_with_cache() {
    const std::size_t fresh = make_jobs();
    if (!is_contiguous()) writer_.make_room(room_needed(), options_.threads);
    if (fresh < jobs_.size()) prepare_patches();
    if (fresh > 0 && needs_libhdf5_first()) {
      writer_.undoably([&] {
        write_fresh_pieces(fresh);
        try_filters();
      });
    } else if (fresh > 0) {
      locate_fresh_pieces();
      is_small_and_safe() ? write_without_savepoint(fresh)
                          : writer_.undoably([&] { write_located_pieces(fresh); });
    }
    if (fresh < jobs_.size()) write_dirty_pieces();
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      Job& job = jobs_[i];
      if (job.route != Route::to_cache) continue;
      job.fresh.old = job.old;
      job.fresh.last_use = use_;
      job.fresh.came_whole = is_covered({pieces_, i});
      writer_.cache().add_dirty(state_, pieces_.chunk(i), std::move(job.fresh));
    }
  }

  // This is an estimate, since a patch may turn out to need its whole chunk.
  [[nodiscard]] std::uint64_t room_needed() const {
    std::uint64_t nbytes = 0;
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      const DirtyChunk* dirty = jobs_[i].dirty;
      if (dirty != nullptr && !state_.is_patch(*dirty)) continue;
      const std::optional<ByteRange> run = run_of({pieces_, i});
      nbytes += WriteCache::charge_for(run ? run->size() : tile_nbytes_);
    }
    return nbytes;
  }

  // Gives each patch the room for its piece. One that the piece does not continue becomes whole.
  void prepare_patches() {
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      DirtyChunk* const patch = jobs_[i].dirty;
      if (patch == nullptr || !state_.is_patch(*patch)) continue;
      const std::optional<ByteRange> run = run_of({pieces_, i});
      if (!run || !patch->reaches(*run)) {
        writer_.cache().make_whole(state_, pieces_.chunk(i), *patch);
      } else if (const std::uint64_t nbytes = run->end - patch->first_byte;
                 nbytes > patch->elements.capacity()) {
        writer_.cache().reserve(
            *patch, std::min(nbytes + nbytes / 2, header_.chunk_nbytes - patch->first_byte));
      }
    }
  }

  [[nodiscard]] bool is_own() const { return writer_.objects().is_own(object_.address); }

  // A small contiguous dataset is stored whole at its first write, as a chunk would be.
  [[nodiscard]] bool needs_libhdf5_first() {
    if (!is_contiguous()) return !is_encoded_by_us(header_);
    if (!state_.is_surely_unstored(pieces_.chunk(0))) {
      return writer_.fresh_state(object_).header->layout.address == kNoAddress;
    }
    return header_.chunk_nbytes > kSmallNbytes || !is_own() || header_.type->has_references();
  }

  // Returns whether little is to go into the file at once, and nothing that libhdf5 may refuse.
  [[nodiscard]] bool is_small_and_safe() const {
    std::uint64_t nbytes = 0;
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (jobs_[i].route == Route::in_place) {
        nbytes += Piece{pieces_, i}.chunk_extent().size() * size_;
      } else if (jobs_[i].route == Route::through) {
        if (!is_own() || !state_.is_allocated_as_written() || !writer_.session().is_file_plain())
          return false;
        nbytes += header_.chunk_nbytes;
      }
    }
    return nbytes <= kSmallNbytes;
  }

  // What may fail or be cancelled comes first, and changes nothing yet.
  void write_without_savepoint(std::size_t fresh) {
    const auto goes_into_file = [](const Job& job) {
      return job.route == Route::in_place || job.route == Route::through;
    };
    const std::size_t direct = std::ranges::count_if(jobs_, goes_into_file);
    if (direct < fresh) write_located_pieces(fresh - direct, Route::to_cache);
    if (direct == 0) return;
    std::vector<Bytes> in_place(jobs_.size());
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      Job& job = jobs_[i];
      if (job.route != Route::in_place) continue;
      in_place[i] = bytes_in_place({pieces_, i}, job.old, job.fresh.elements);
    }
    writer_.session().run_without_fail([&] {
      Workspace space;
      for (std::size_t i = 0; i < jobs_.size(); ++i) {
        Job& job = jobs_[i];
        if (job.route == Route::in_place) write_in_place({pieces_, i}, job.old, in_place[i]);
        if (job.route == Route::through) write_piece({pieces_, i}, job, space);
      }
    });
  }

  // A plugin that cannot work here would otherwise fail the commit, and so every other change. So
  // one chunk is stored at once, and stays in the cache too.
  void try_filters() {
    const auto may_fail = [](const Filter& filter) {
      return !filter.is_optional && filter.id != kFletcher32Id;
    };
    const auto job = std::ranges::find(jobs_, Route::to_cache, &Job::route);
    if (state_.has_tried_filters || job == jobs_.end() || is_encoded_by_us(header_) ||
        std::ranges::none_of(header_.pipeline.filters(), may_fail)) {
      return;
    }
    CodecScratch scratch;
    writer_.chunks().store(state_, pieces_.chunk(job - jobs_.begin()), job->old,
                           job->fresh.elements.bytes(), scratch);
    locate_fresh_pieces();
    state_.has_tried_filters = true;
  }

  void write_past_cache() {
    if (!state_.dirty.empty()) writer_.store_dirty(state_);
    writer_.undoably([&] {
      for (bool has_more = true; has_more; has_more = plan_->next(wave_size(), pieces_)) {
        write_fresh_pieces(make_jobs());
      }
    });
  }

  void report_progress() const {
    if (options_.progress && done_ < total_ && !options_.progress(done_ * size_, total_ * size_)) {
      fail(Cause::cancelled, "the progress callback cancelled the write");
    }
  }

  // libhdf5 allocates when an element is written, and writes the fill value only if one was set.
  // The space may have been used before.
  void allocate_contiguous() {
    if (writer_.fresh_state(object_).header->layout.address != kNoAddress) return;
    const std::uint64_t untouched_from = writer_.session().file()->changes().untouched_from();
    Buffer zeros(size_);
    state_.put_fill_value(zeros.bytes());
    state_.note_stored(pieces_.chunk(0));
    const Product first{{header_.extent.shape.size(), Slice::range(0, 1)}};
    writer_.session().edit([&](Editor& editor) {
      editor.write_elements(header_.address, header_.extent, first,
                            {*header_.type, zeros.data(), 1}, false);
    });
    const std::uint64_t start = offset_of(writer_.fresh_state(object_).header->layout.address);
    const std::uint64_t end = std::min(start + header_.chunk_nbytes, untouched_from);
    if (!header_.fill.for_reading().empty()) return;
    for (std::uint64_t at = start; at < end; at += zeros.size()) {
      std::ranges::fill(zeros.reset(std::min<std::uint64_t>(end - at, kContiguousTileNbytes)), 0);
      writer_.session().write_in_place(at, zeros.bytes());
    }
  }

  // Returns how many of the pieces are of chunks that are not dirty.
  std::size_t make_jobs() {
    jobs_.clear();
    std::size_t fresh = 0;
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      const auto found = state_.dirty.find(pieces_.chunk(i));
      Job& job = jobs_.emplace_back(Job{Route::through});
      if (found == state_.dirty.end()) {
        ++fresh;
      } else {
        job = {.route = Route::dirty, .dirty = &found->second};
        job.dirty->last_use = use_;
      }
    }
    return fresh;
  }

  // The index is read only if that must be, since it may take a flush.
  void locate_fresh_pieces() {
    std::optional<Dataset> dataset;
    std::unique_ptr<ChunkIndex> index;
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      Job& job = jobs_[i];
      if (job.route == Route::dirty) continue;
      if (!state_.is_surely_unstored(pieces_.chunk(i))) {
        if (!dataset) dataset.emplace(object_, writer_.fresh_state(object_));
        if (index == nullptr) index = open_chunk_index(file(), header_);
        job.old = in_context([&] { return header_.describe_chunk(pieces_.chunk(i)); },
                             [&] { return dataset->locate(*index, pieces_.chunk(i)); });
      }
      if (job.old.is_written() && header_.pipeline.empty()) {
        job.route = Route::in_place;
      } else if (uses_cache_ && gains_from_cache({pieces_, i})) {
        job.route = Route::to_cache;
      }
    }
  }

  // Even a small chunk that is finished gains where it would take a savepoint of its own.
  [[nodiscard]] bool gains_from_cache(const Piece& piece) const {
    if (is_contiguous()) return false;
    return !header_.pipeline.empty() || !is_covered(piece) ||
           (tile_nbytes_ <= kSmallNbytes && is_encoded_by_us(header_) && !is_own());
  }

  void write_fresh_pieces(std::size_t fresh) {
    if (fresh == 0) return;
    if (is_contiguous()) allocate_contiguous();
    if (!is_encoded_by_us(header_)) complete_short_chunks(object_, pieces_);
    locate_fresh_pieces();
    write_located_pieces(fresh);
  }

  // Such a piece is work only for libhdf5, and so for one thread.
  [[nodiscard]] bool is_ready_to_store(std::size_t i) const {
    return jobs_[i].route == Route::through && header_.pipeline.empty() &&
           scatter_.as_it_lies({pieces_, i}).size() == header_.chunk_nbytes;
  }

  // Writes the `fresh` pieces whose chunks are not dirty, or only those with this route.
  void write_located_pieces(std::size_t fresh, std::optional<Route> only = {}) {
    // A thread holds a chunk, and its encodings.
    const std::uint64_t affordable =
        options_.affordable_threads(std::min<std::uint64_t>(fresh, kMaxThreads), 4 * tile_nbytes_);
    const int threads =
        is_ready_to_store(0) ? 1 : threads_for(fresh * tile_nbytes_, affordable, options_.threads);
    const std::thread::id caller = std::this_thread::get_id();
    relay_.for_each_task<Workspace>(jobs_.size(), threads, [&](std::size_t i, Workspace& space) {
      if (jobs_[i].route == Route::dirty || (only && jobs_[i].route != only)) return;
      const Piece piece{pieces_, i};
      in_context([&] { return header_.describe_chunk(piece.chunk()); },
                 [&] { write_piece(piece, jobs_[i], space); });
      if (!options_.progress) return;
      piece.for_each_pattern([&](const Pattern& pattern) { done_ += pattern.size(); });
      if (std::this_thread::get_id() == caller) report_progress();
    });
  }

  void write_dirty_pieces() {
    const int threads =
        threads_for(pieces_.element_count() * size_ / 8, jobs_.size(), options_.threads);
    for_each_task<std::monostate>(jobs_.size(), threads, [&](std::size_t i, std::monostate&) {
      if (jobs_[i].route == Route::dirty) scatter_into(*jobs_[i].dirty, {pieces_, i});
    });
  }

  // A patch must have the room.
  void scatter_into(DirtyChunk& dirty, const Piece& piece) const {
    if (state_.is_patch(dirty)) {
      dirty.elements.extend_to(piece.chunk_extent().end * size_ - dirty.first_byte);
    }
    scatter_.run(piece, dirty.elements.data(), static_cast<Index>(dirty.first_byte) / size_);
  }

  // Returns the chunk's bytes that the piece writes, if they are one run that can be a patch.
  [[nodiscard]] std::optional<ByteRange> run_of(const Piece& piece) const {
    const Interval extent = piece.chunk_extent();
    if (distinct_count(piece) != extent.size() || !is_encoded_by_us(header_)) return std::nullopt;
    return ByteRange{static_cast<std::uint64_t>(extent.begin * size_),
                     static_cast<std::uint64_t>(extent.end * size_)};
  }

  // The old chunk is loaded only when the patch is stored, so it must be sure to decode.
  [[nodiscard]] bool try_as_patch(const Piece& piece, Job& job) const {
    const std::optional<ByteRange> run = run_of(piece);
    if (!run || (job.old.is_written() && !state_.unfinished.contains(piece.chunk()))) return false;
    job.fresh.first_byte = run->begin;
    job.fresh.elements.reserve(run->size());
    scatter_into(job.fresh, piece);
    return true;
  }

  void write_piece(const Piece& piece, Job& job, Workspace& space) {
    if (job.route == Route::in_place) {
      return write_in_place(piece, job.old, bytes_in_place(piece, job.old, space.elements));
    }
    if (job.route == Route::to_cache && try_as_patch(piece, job)) return;
    const Bytes own = job.route == Route::through ? scatter_.as_it_lies(piece) : Bytes();
    if (own.size() == header_.chunk_nbytes) {
      return relay_.store(state_, piece.chunk(), job.old, own, space.scratch);
    }

    const MutableBytes elements =
        (job.route == Route::to_cache ? job.fresh.elements : space.elements)
            .reset(header_.chunk_nbytes);
    prepare_chunk(piece, job.old, elements, space.scratch);
    scatter_.run(piece, elements.data(), 0);
    if (job.route == Route::through) {
      relay_.store(state_, piece.chunk(), job.old, elements, space.scratch);
    }
  }

  // Counts the elements that the piece writes wholly, or returns 0 if some may be written twice.
  [[nodiscard]] Index distinct_count(const Piece& piece) const {
    Index count = 0;
    bool is_listed = false;
    piece.for_each_pattern([&](const Pattern& pattern) {
      count += pattern.size();
      is_listed = is_listed || std::ranges::any_of(pattern.loops, [](const Loop& loop) {
                    return loop.pairs != nullptr;
                  });
    });
    return is_listed || !scatter_.fills_elements() ? 0 : count;
  }

  [[nodiscard]] Index count_inside(Coordinates chunk) const {
    Index count = 1;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      const Index extent = header_.chunk_shape[axis];
      count *= std::min(extent, header_.extent.shape[axis] - chunk[axis] * extent);
    }
    return count;
  }

  [[nodiscard]] bool is_covered(const Piece& piece) const {
    return distinct_count(piece) == element_count(header_.chunk_shape);
  }

  // Puts in what the piece will leave. Past the dataset's edge that is the fill value, which shows
  // when it grows.
  void prepare_chunk(const Piece& piece, const ChunkLocation& old, MutableBytes elements,
                     CodecScratch& scratch) const {
    if (is_covered(piece)) return;
    if (header_.layout.layout_class == LayoutClass::compact) {
      std::ranges::copy(header_.layout.compact_data.bytes.first(elements.size()), elements.begin());
    } else if (!old.is_written() || distinct_count(piece) == count_inside(piece.chunk())) {
      state_.put_fill_value(elements);
    } else {
      state_.load(piece.chunk(), old, scratch, elements);
    }
  }

  // Returns the chunk's bytes from the piece's first element to its last, as they are to be.
  Bytes bytes_in_place(const Piece& piece, const ChunkLocation& chunk, Buffer& buffer) const {
    if (const Bytes own = scatter_.as_it_lies(piece); !own.empty()) return own;
    const Interval extent = piece.chunk_extent();
    buffer.reset(extent.size() * size_);
    if (distinct_count(piece) != extent.size()) {
      file().read(chunk.address + extent.begin * size_, buffer.bytes());
    }
    scatter_.run(piece, buffer.data(), extent.begin);
    return buffer.bytes();
  }

  void write_in_place(const Piece& piece, const ChunkLocation& chunk, Bytes bytes) const {
    const Address address = chunk.address + piece.chunk_extent().begin * size_;
    writer_.session().write_in_place(offset_of(address), bytes);
  }

  const Object& object_;
  Writer& writer_;
  DatasetState& state_;
  const DatasetHeader& header_;
  Index size_;
  const Scatter& scatter_;
  const WorkOptions& options_;
  Index total_;
  Grid grid_;
  std::unique_ptr<Plan> plan_;
  std::uint64_t tile_nbytes_;
  bool uses_cache_;

  std::uint64_t use_ = 0;
  std::atomic<Index> done_ = 0;
  PieceList pieces_;
  std::vector<Job> jobs_;
  ChunkRelay relay_{writer_.chunks()};
};

}  // namespace

void write_pieces(const Object& dataset, const Scatter& scatter, const Space& file_space,
                  const WorkOptions& options) {
  PieceWriter(dataset, scatter, file_space, options).run();
}

}  // namespace slab
