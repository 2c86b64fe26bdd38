#include "format/whole_file/file_image.hpp"

#include <algorithm>
#include <iterator>

#include "format/checksum.hpp"

namespace slab {
namespace {

ImageBuilder header_around(const ImageBuilder& messages) {
  return ImageBuilder()
      .text("OHDR")
      .each({2, 2})
      .number(messages.size(), 4)
      .append(messages.bytes())
      .checksum();
}

ImageBuilder root_messages(std::string_view name, Address dataset) {
  constexpr auto kGroupInfo = static_cast<MessageType>(10);
  return ImageBuilder()
      .message(MessageType::link_info,
               ImageBuilder().each({0, 0}).number(kNoAddress, 8).number(kNoAddress, 8))
      .message(kGroupInfo, ImageBuilder().each({0, 0}))
      .message(MessageType::link,
               ImageBuilder().each({1, 0}).number(name.size(), 1).text(name).number(dataset, 8));
}

}  // namespace

ImageBuilder& ImageBuilder::number(std::uint64_t value, int nbytes) {
  for (int i = 0; i < nbytes; ++i) bytes_.push_back(static_cast<Byte>(value >> (8 * i)));
  return *this;
}

ImageBuilder& ImageBuilder::append(Bytes more) {
  std::ranges::copy(more, std::back_inserter(bytes_));
  return *this;
}

ImageBuilder& ImageBuilder::checksum() {
  return number(lookup3(bytes_), kChecksumNbytes);
}

ImageBuilder& ImageBuilder::message(MessageType type, const ImageBuilder& body) {
  if (body.size() > 0xFFFF) fail(Cause::limit, "a message cannot have {} bytes", body.size());
  return number(static_cast<Byte>(type), 1).number(body.size(), 2).each({0}).append(body.bytes());
}

std::vector<Byte> make_file_image(std::string_view name, const ImageBuilder& messages, Bytes data) {
  const Address dataset = kImageDataAddress + data.size();
  const ImageBuilder dataset_header = header_around(messages);
  const Address root = dataset + dataset_header.size();
  const ImageBuilder root_header = header_around(root_messages(name, dataset));
  ImageBuilder image;
  image.text("\x89HDF\r\n\x1a\n").each({3, 8, 8, 0}).number(0, 8).number(kNoAddress, 8);
  image.number(root + root_header.size(), 8).number(root, 8).checksum();
  return image.append(data).append(dataset_header.bytes()).append(root_header.bytes()).take();
}

}  // namespace slab
