// Reads the blocks of a dataset for comparing them.
#pragma once

#include <functional>
#include <h5slab.hpp>
#include <vector>

namespace h5slab::tools {

// The elements that a space selects, in a buffer that is used again for the next.
class BlockReader {
 public:
  BlockReader(const Dataset& dataset, Type type, const h5slab_read_options& options)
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
