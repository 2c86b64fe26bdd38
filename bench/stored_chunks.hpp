// A ready list of where a 1-D dataset's chunks lie, from which the bare loops start.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <h5slab.hpp>
#include <utility>

namespace bench {

class StoredChunks {
 public:
  struct Place {
    std::uint64_t offset;
    std::uint64_t nbytes;
  };

  explicit StoredChunks(const std::string& path) : descriptor_(::open(path.c_str(), O_RDONLY)) {
    h5slab::File(path).dataset("x").visit_chunks(
        [&](const h5slab_chunk_info& chunk) { places_.push_back({chunk.offset, chunk.nbytes}); });
  }
  StoredChunks(const StoredChunks&) = delete;
  StoredChunks& operator=(const StoredChunks&) = delete;
  ~StoredChunks() { ::close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::size_t size() const { return places_.size(); }
  const Place& operator[](std::size_t k) const { return places_[k]; }

  bool fetch(std::size_t k, void* out) const {
    const auto [offset, nbytes] = places_[k];
    return std::cmp_equal(::pread(descriptor_, out, nbytes, static_cast<off_t>(offset)), nbytes);
  }

 private:
  int descriptor_;
  std::vector<Place> places_;
};

}  // namespace bench
