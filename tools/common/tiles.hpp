// Goes through a dataset in parts that fit in memory and end where its chunks end.
#pragma once

#include <functional>
#include <h5slab.hpp>
#include <vector>

#include "tools/common/command_line.hpp"
#include "tools/common/storage.hpp"

namespace h5slab::tools {

struct TileSizes {
  // Adds --memory, which counts `buffers` tiles.
  void declare(CommandLine& line, std::uint64_t buffers);

  std::uint64_t preferred_nbytes = 16 << 20;
  std::uint64_t most_nbytes = 128 << 20;  // A tile still holds one unit, however large.
};

// A grid of equal boxes over a shape, numbered in row-major order.
class Tiling {
 public:
  // Each tile is made of whole `unit`s, and if there is room, of whole `other_unit`s too. Either
  // may be empty, for single elements.
  Tiling(Extents shape, Extents unit, Extents other_unit, const Type& type,
         const TileSizes& sizes = {});

  // The same, but the elements of the tiles together come in row-major order.
  static Tiling in_row_order(const Extents& shape, Extents unit, const Type& type,
                             const TileSizes& sizes = {});

  // Passes `visit` a space with each tile selected. If `sparse` is not empty, only what at least
  // one of those datasets has written is visited, along with the rest of the units that it touches.
  void for_each(const Space& whole, const std::vector<const Dataset*>& sparse,
                const std::function<void(const Space&)>& visit) const;

 private:
  [[nodiscard]] bool add_written(const Dataset& dataset, std::vector<std::uint64_t>& cells) const;
  std::uint64_t select(const Extents& box, std::uint64_t number, h5slab_select_op op,
                       Space& space) const;

  Extents shape_;
  Extents cell_;  // The least box that the units fit in.
  Extents tile_;
};

// Empty unless it is chunked.
Extents chunk_shape_of(const Dataset& dataset);

// The elements that a space selects, in a buffer that is used again for the next.
class TileReader {
 public:
  TileReader(const Dataset& dataset, Type type, const h5slab_read_options& options)
      : dataset_(dataset), type_(std::move(type)), options_(options) {}

  [[nodiscard]] const Type& type() const { return type_; }

  // All that it points to lives until the next call.
  h5slab_batch read(const Space& space);

  // Strings and lists may be of any length, so they come in consecutive parts of at most `nbytes`.
  // Other types come in one part. With strings and lists, `visit` may call read().
  void in_parts(const Space& space, std::uint64_t nbytes,
                const std::function<void(const Space& part, const h5slab_batch&)>& visit);

 private:
  const Dataset& dataset_;
  Type type_;
  h5slab_read_options options_;
  std::vector<char> buffer_;
  std::optional<Values> values_;
};

}  // namespace h5slab::tools
