#pragma once

#include <map>
#include <memory>

#include "file/dataset.hpp"

namespace slab {

// A ChunkGuard hands a file's bytes to libhdf5. libhdf5 trusts a chunk to decode to the right size,
// and reads past its buffer if it does not. So a guarded chunk is decoded here too, when it is
// first read.
class ChunkGuard final : public ByteSource {
 public:
  explicit ChunkGuard(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  // Guards the dataset's chunks, if we have codecs for all its filters. Fails if the dataset's
  // index is damaged.
  void guard(const Dataset& dataset);

  [[nodiscard]] const std::shared_ptr<const File>& file() const { return file_; }

  [[nodiscard]] FileId id() const override { return file_->container().source().id(); }
  [[nodiscard]] std::uint64_t size() const override { return file_->container().source().size(); }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override;

 private:
  struct Chunk {
    const Dataset* dataset;
    Index number;  // Chunks are numbered in row-major order.
    ChunkLocation location;
  };

  std::shared_ptr<const File> file_;
  std::vector<std::unique_ptr<Dataset>> datasets_;
  // The key is the chunk's offset in the file.
  mutable std::multimap<std::uint64_t, Chunk> unchecked_;
};

}  // namespace slab
