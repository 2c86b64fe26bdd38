#pragma once

#include <map>
#include <memory>

#include "file/dataset.hpp"

namespace slab {

// A file's bytes as libhdf5 gets them. libhdf5 trusts a chunk to decode to the right size, and
// reads past its buffer if it does not. So a guarded chunk is decoded here too, when it is first
// read.
class ChunkGuard final : public ByteSource {
 public:
  explicit ChunkGuard(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  // Fails if the dataset's index is damaged.
  void guard(const Dataset& dataset);

  [[nodiscard]] const std::shared_ptr<const File>& file() const { return file_; }

  [[nodiscard]] FileId id() const override { return file_->container().source().id(); }
  [[nodiscard]] std::uint64_t size() const override { return file_->container().source().size(); }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override;

 private:
  struct Chunk {
    const Dataset* dataset;
    Index number;  // Row-major.
    ChunkLocation location;
  };

  std::shared_ptr<const File> file_;
  std::vector<std::unique_ptr<Dataset>> datasets_;
  mutable std::multimap<std::uint64_t, Chunk> unchecked_;  // By offset.
};

}  // namespace slab
