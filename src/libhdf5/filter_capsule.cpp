#include "libhdf5/filter_capsule.hpp"

#include "codec/known_filters.hpp"
#include "format/checksum.hpp"
#include "format/object_header.hpp"
#include "libhdf5/module.hpp"

namespace slab {
namespace {

// An ImageBuilder appends little-endian fields, one after another.
class ImageBuilder {
 public:
  ImageBuilder& number(std::uint64_t value, int nbytes) {
    for (int i = 0; i < nbytes; ++i) bytes.push_back(static_cast<Byte>(value >> (8 * i)));
    return *this;
  }
  ImageBuilder& append(Bytes more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
    return *this;
  }
  ImageBuilder& each(std::initializer_list<Byte> more) {
    return append({more.begin(), more.size()});
  }
  ImageBuilder& text(std::string_view more) { return append(as_bytes(more)); }
  ImageBuilder& checksum() { return number(lookup3(bytes), kChecksumNbytes); }

  ImageBuilder& message(MessageType type, const ImageBuilder& body) {
    return number(static_cast<Byte>(type), 1)
        .number(body.bytes.size(), 2)
        .each({0})
        .append(body.bytes);
  }

  std::vector<Byte> bytes;
};

ImageBuilder object_header(const ImageBuilder& messages) {
  return ImageBuilder()
      .text("OHDR")
      .each({2, 2})
      .number(messages.bytes.size(), 4)
      .append(messages.bytes)
      .checksum();
}

void add_filter(ImageBuilder& pipeline, const Filter& filter) {
  pipeline.number(filter.id, 2);
  if (filter.id >= kFirstPluginId) pipeline.number(0, 2);  // No name.
  pipeline.number(filter.is_optional ? 1 : 0, 2).number(filter.parameters.size(), 2);
  for (const std::uint32_t parameter : filter.parameters) pipeline.number(parameter, 4);
}

// Returns the header of a dataset of one byte, in a single filtered chunk.
ImageBuilder dataset_header(const Filter& filter, Address chunk, std::uint64_t chunk_nbytes) {
  ImageBuilder pipeline = ImageBuilder().each({2, 2});
  add_filter(pipeline, {kCaptureFilterId, false, {}, {}});
  add_filter(pipeline, filter);
  return object_header(
      ImageBuilder()
          .message(MessageType::dataspace,
                   ImageBuilder().each({2, 1, 1, 1}).number(1, 8).number(1, 8))
          .message(MessageType::datatype,
                   ImageBuilder().each({0x10, 0, 0, 0}).number(1, 4).number(0, 2).number(8, 2))
          .message(MessageType::fill_value, ImageBuilder().each({3, 0x0b}))
          .message(MessageType::filter_pipeline, pipeline)
          .message(MessageType::layout, ImageBuilder()
                                            .each({4, 2, 2, 2, 1, 1, 1, 1})
                                            .number(chunk_nbytes, 8)
                                            .number(0, 4)
                                            .number(chunk, 8)));
}

ImageBuilder root_header(Address dataset) {
  constexpr auto kGroupInfo = static_cast<MessageType>(10);
  return object_header(
      ImageBuilder()
          .message(MessageType::link_info,
                   ImageBuilder().each({0, 0}).number(kNoAddress, 8).number(kNoAddress, 8))
          .message(kGroupInfo, ImageBuilder().each({0, 0}))
          .message(MessageType::link, ImageBuilder().each({1, 0, 1}).text("x").number(dataset, 8)));
}

}  // namespace

std::vector<Byte> make_filter_capsule(const Filter& filter, Bytes chunk) {
  constexpr Address kRoot = 48;  // Just past the superblock.
  const Address dataset = kRoot + root_header(0).bytes.size();
  const Address data = dataset + dataset_header(filter, 0, 0).bytes.size();
  ImageBuilder image;
  image.text("\x89HDF\r\n\x1a\n").each({3, 8, 8, 0}).number(0, 8).number(kNoAddress, 8);
  image.number(data + chunk.size(), 8).number(kRoot, 8).checksum();
  image.append(root_header(dataset).bytes).append(dataset_header(filter, data, chunk.size()).bytes);
  return std::move(image.append(chunk).bytes);
}

}  // namespace slab
