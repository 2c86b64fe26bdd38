#pragma once

#include "base/cache_set.hpp"
#include "base/lazy.hpp"
#include "base/per_process.hpp"
#include "file/fallback.hpp"
#include "file/virtual_layout.hpp"
#include "format/index/chunk_index.hpp"

namespace slab {

// A Dataset is an open dataset, or an attribute or a fill value, which read like one. It is
// immutable, and so safe for many threads. Copies share their caches.
class Dataset {
 public:
  explicit Dataset(Object object);

  // Makes something small that belongs to `object`. `name` says what, such as `attribute "units"`.
  Dataset(Object object, std::string name, DatasetHeader header);

  // Makes a view of a dataset that is being written, which is valid while the file's lock is held.
  Dataset(Object object, const PendingDataset& pending);

  // Needs only a FileAccess to inquire. With a writer, the result does not tell where chunks lie
  // until a DatasetAccess has shown it as it is now.
  static Dataset for_handle(Object object);

  // Fails as "not found" if the object has no such attribute. It needs only a FileAccess to
  // inquire, after which the attribute can be read until the next change.
  static Dataset attribute(const Object& object, std::string_view name);

  // Returns the same dataset or attribute as it is now. The file must have a writer.
  [[nodiscard]] Dataset as_of_now() const;

  // Returns whether this is an attribute or a fill value.
  [[nodiscard]] bool is_part_of_header() const { return !name_.empty(); }

  // Returns none unless this is an attribute.
  [[nodiscard]] const std::optional<std::string>& attribute_name() const { return attribute_name_; }

  // Returns the fill value as a scalar, which is all zeros if none was set.
  [[nodiscard]] Dataset fill_value() const;

  // Returns a dataset of this shape that has nothing but the fill value, and no address.
  [[nodiscard]] Dataset unwritten(const Shape& shape) const;
  [[nodiscard]] bool is_only_fill() const {
    return name_.empty() && header_->address == kNoAddress;
  }

  [[nodiscard]] const Object& object() const { return object_; }
  [[nodiscard]] const File& file() const { return *object_.file; }
  [[nodiscard]] const DatasetHeader& header() const { return *header_; }

  // These caches last as long as this handle, whereas the snapshot's serve later handles too.
  [[nodiscard]] const CacheSet& caches() const { return shared_->caches; }

  // Looks a chunk up in this dataset's index. The location lies within the file, its mask tells of
  // every filter that was skipped, and if all were, its size is that of a chunk.
  ChunkLocation locate(ChunkIndex& index, Coordinates chunk) const;

  // Does the same for many chunks at once, and may reorder the look-ups. An error names the chunk.
  void locate_many(ChunkIndex& index, std::span<ChunkLookup> lookups) const;

  // Returns whether the chunk reads as the fill value.
  [[nodiscard]] bool is_unwritten(ChunkIndex& index, Coordinates chunk) const;

  // Returns all elements of a chunk that was written and is not stored yet, or else no bytes. They
  // may lie in `room`.
  [[nodiscard]] Bytes dirty_elements(Coordinates chunk, Buffer& room) const;
  void for_each_dirty_chunk(FunctionRef<void(Coordinates chunk)> visit) const;

  // Visits the written chunks that lie within the dataset, with locations as locate() gives them.
  void for_each_chunk(ChunkVisitor visit) const;

  // Returns whether its own filters take libhdf5.
  [[nodiscard]] bool needs_fallback() const { return header_->pipeline.needs_fallback(); }

  // The dataset must be virtual. Its layout is resolved once for each handle.
  [[nodiscard]] const VirtualLayout& virtual_layout() const;

  // Names the file and the dataset, for the start of a message.
  [[nodiscard]] std::string name_in_messages() const;

 private:
  struct Shared {
    CacheSet caches;
    Lazy<VirtualLayout> virtual_layout;
  };

  [[nodiscard]] bool is_edge(Coordinates chunk) const;
  [[nodiscard]] ChunkLocation checked(ChunkLocation location, Coordinates chunk) const;

  Object object_;
  std::string name_;
  std::optional<std::string> attribute_name_;
  std::uint64_t found_at_ = 0;  // The writer had this edit count when the attribute was found.
  std::shared_ptr<DatasetHeader> header_;
  const PendingDataset* pending_ = nullptr;
  std::shared_ptr<const Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace slab
