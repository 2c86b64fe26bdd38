#include "write/cut_chunks.hpp"

#include <algorithm>

#include "codec/pipeline/lossy_filters.hpp"
#include "file/dataset.hpp"
#include "simd/gather.hpp"

namespace slab {
namespace {

void fill_beyond_edge(const DatasetHeader& header, Coordinates shape, Coordinates chunk,
                      MutableBytes elements) {
  const Index size = header.type->size;
  std::vector<Byte> value(size);
  std::ranges::copy(header.fill.for_reading(), value.begin());
  const Shape steps = row_major_steps(header.chunk_shape);
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    const Index length = header.chunk_shape[axis];
    const Index run = length * steps[axis];
    const Index inside = std::min(length, shape[axis] - chunk[axis] * length) * steps[axis];
    for (Index at = 0; inside < run && at * size < std::ssize(elements); at += run) {
      gather({value.data(), 0}, {&elements[(at + inside) * size], size}, run - inside, size);
    }
  }
}

}  // namespace

CutChunks::CutChunks(const Object& dataset, const Shape& wanted)
    : dataset_(dataset),
      writer_(writer_of(dataset)),
      header_(*writer_.state(dataset).header),
      wanted_(wanted) {
  Shape counts;  // These count the chunks that lie within both shapes.
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    shape_without_.push_back(std::min(header_.extent.shape[axis], wanted[axis]));
    counts.push_back(ceil_div(static_cast<Index>(shape_without_[axis]), header_.chunk_shape[axis]));
  }
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    const Index before = header_.extent.shape[axis];
    const bool is_touched =
        wanted[axis] < before || (wanted[axis] > before && header_.layout.edge_chunks_unfiltered);
    const std::uint64_t rest = shape_without_[axis] % header_.chunk_shape[axis];
    if (!is_touched || rest == 0) continue;
    shape_without_[axis] -= rest;
    take_last_along(axis, counts);
  }
}

bool CutChunks::any_skips_a_filter() const {
  return std::ranges::any_of(chunks_,
                             [](const auto& it) { return it.second.skipped_filters != 0; });
}

bool CutChunks::would_any_be_spoilt() {
  bool is_spoilt = false;
  for (const auto& [chunk, stored] : chunks_) {
    is_spoilt |= would_spoil(header_.pipeline, header_.type->number, elements_of(chunk, stored));
  }
  return is_spoilt;
}

void CutChunks::store_again() {
  writer_.store_dirty(writer_.state(dataset_));
  std::vector<ChunkLocation> old;  // Allocating early leaves chunks of fill values.
  old.reserve(chunks_.size());
  for (const auto& [chunk, stored] : chunks_) old.push_back(locate(chunk));
  for (std::size_t i = 0; const auto& [chunk, stored] : chunks_) {
    writer_.chunks().store(writer_.state(dataset_), chunk, old[i++], elements_of(chunk, stored),
                           scratch_);
  }
}

ChunkLocation CutChunks::locate(Coordinates chunk) const {
  const Dataset view(dataset_, writer_.fresh_state(dataset_));
  return view.locate(*open_chunk_index(dataset_.file->container(), header_), chunk);
}

void CutChunks::take_last_along(std::size_t axis, Shape face) {
  writer_.store_dirty(writer_.state(dataset_));
  const Index last = std::exchange(face[axis], 1) - 1;
  for (Index i = 0; i < element_count(face); ++i) {
    Shape chunk = coordinates_at(i, face);
    chunk[axis] = last;
    const ChunkLocation location = locate(chunk);
    if (!location.is_written()) continue;
    Stored stored{Buffer(location.nbytes), location.skipped_filters};
    dataset_.file->container().read(location.address, stored.bytes.bytes());
    chunks_.try_emplace({chunk.begin(), chunk.end()}, std::move(stored));
  }
}

Bytes CutChunks::elements_of(Coordinates chunk, const Stored& stored) {
  header_.pipeline.decode_whole(stored.bytes.bytes(), stored.skipped_filters, header_.chunk_nbytes,
                                scratch_, &kFallbackCodec, elements_.reset(header_.chunk_nbytes));
  fill_beyond_edge(header_, wanted_, chunk, elements_.bytes());
  return elements_.bytes();
}

}  // namespace slab
