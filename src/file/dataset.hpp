#pragma once

#include "base/lazy.hpp"
#include "base/spare.hpp"
#include "file/fallback.hpp"
#include "format/index/chunk_index.hpp"
#include "read/reader_state.hpp"

namespace slab {

struct DatasetState;

// An open dataset, or an attribute, which reads like one. Immutable, so safe for many threads.
class Dataset {
 public:
  explicit Dataset(Object object);

  // Something small that belongs to `object`. `name` says what, such as `attribute "units"`.
  Dataset(Object object, std::string name, DatasetHeader header);

  // A view of a dataset that is being written. It is good while the file's lock is held.
  Dataset(Object object, const DatasetState& state);

  // The same dataset or attribute as it is now, in a file that has a writer.
  [[nodiscard]] Dataset as_of_now(bool needs_stored_chunks) const;

  // Null unless the chunk was written and not yet stored. It is whole, and in no way encoded.
  [[nodiscard]] const Buffer* dirty_chunk(Coordinates chunk) const;

  static Dataset attribute(const Object& object, std::string_view name);

  // The fill value as a scalar; zeros if none was set.
  [[nodiscard]] Dataset fill_value() const;

  // For the start of a message.
  [[nodiscard]] std::string name_in_messages() const;

  [[nodiscard]] bool needs_fallback() const {
    return header_->is_virtual() || header_->pipeline.needs_fallback();
  }

  [[nodiscard]] const Object& object() const { return object_; }
  [[nodiscard]] const File& file() const { return *object_.file; }
  [[nodiscard]] const DatasetHeader& header() const { return *header_; }

  // Looks a chunk up in this dataset's index. The location lies within the file, its mask tells of
  // every filter that was skipped, and if all were, its size is that of a chunk.
  ChunkLocation locate(ChunkIndex& index, Coordinates chunk) const;

  // Whether the chunk reads as the fill value.
  [[nodiscard]] bool is_unwritten(ChunkIndex& index, Coordinates chunk) const;

  // Visits the written chunks that lie within the dataset, with locations as locate() gives them.
  void for_each_chunk(ChunkVisitor visit) const;

  // It is kept, with libhdf5's caches, for as long as the dataset.
  [[nodiscard]] VirtualReader& virtual_reader() const;

  // Chunks are kept in the file's cache, which later handles find too. The latest are kept here as
  // well, so that many datasets that are read by turns do not push one another's out.
  [[nodiscard]] std::shared_ptr<const CachedChunk> cached_chunk(Address address) const;
  void cache_chunk(Address address, const std::shared_ptr<const CachedChunk>& chunk) const;

  // The one that was left, or a new one. Of a file that may change, none is kept.
  [[nodiscard]] std::unique_ptr<ReaderState> take_reader_state() const;
  void leave_reader_state(std::unique_ptr<ReaderState> trail) const;

  // Names a chunk by the coordinates of its first element, as the HDF5 tools do.
  [[nodiscard]] std::string describe_chunk(Coordinates chunk) const;

 private:
  [[nodiscard]] bool is_edge(Coordinates chunk) const;
  [[nodiscard]] ChunkLocation checked(ChunkLocation location, Coordinates chunk) const;

  Object object_;
  std::string name_;
  std::optional<std::string> attribute_name_;
  std::shared_ptr<DatasetHeader> header_;
  const DatasetState* state_ = nullptr;

  struct Kept {
    explicit Kept(const File& file) : chunks(file.chunk_cache().budget_nbytes() / 4) {}

    LruCache<CachedChunk> chunks;
    Spare<ReaderState> trail;
    PerProcess<Lazy<std::unique_ptr<VirtualReader>>> virtual_reader;
  };
  std::shared_ptr<const Kept> kept_ = std::make_shared<Kept>(file());
};

}  // namespace slab
