// Writes the image of a tiny HDF5 file, which lives in memory and holds one dataset. Its addresses
// and lengths take 8 bytes.
#pragma once

#include <initializer_list>
#include <vector>

#include "format/object_header.hpp"

namespace slab {

// An ImageBuilder appends little-endian fields, one after another.
class ImageBuilder {
 public:
  ImageBuilder& number(std::uint64_t value, int nbytes);
  ImageBuilder& append(Bytes more);
  ImageBuilder& each(std::initializer_list<Byte> more) {
    return append({more.begin(), more.size()});
  }
  ImageBuilder& text(std::string_view more) { return append(as_bytes(more)); }

  // Appends the checksum of all the bytes so far.
  ImageBuilder& checksum();

  // Appends a message as an object header of version 2 holds it.
  ImageBuilder& message(MessageType type, const ImageBuilder& body);

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::vector<Byte> take() { return std::move(bytes_); }

 private:
  std::vector<Byte> bytes_;
};

// The dataset's messages can point to its data here, just past the superblock.
inline constexpr Address kImageDataAddress = 48;

// The root group links to the dataset by `name`, which has at most 255 bytes.
std::vector<Byte> make_file_image(std::string_view name, const ImageBuilder& messages, Bytes data);

}  // namespace slab
