// libhdf5 can save its metadata cache as one block when it closes a file. What that block holds is
// then missing or out of date at its own address.
//
// The format specification does not describe the image or its message (type 24). We follow
// libhdf5's H5Cimage.c and H5Ocache_image.c.
#pragma once

#include <vector>

#include "format/block.hpp"

namespace slab {

class Container;

class CacheImage {
 public:
  CacheImage() = default;

  // Reads the file's image. The result is empty if the file has none.
  explicit CacheImage(const Container& file);

  // Overwrites the parts of `bytes`, which were read from `address`, that the image holds.
  void apply(Address address, MutableBytes bytes) const;

 private:
  struct Entry {
    Address address;
    Bytes bytes;
  };

  Block image_;
  std::vector<Entry> entries_;  // They are sorted by address.
};

}  // namespace slab
