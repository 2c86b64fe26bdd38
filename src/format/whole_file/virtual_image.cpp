#include "format/whole_file/virtual_image.hpp"

#include "format/whole_file/file_image.hpp"

namespace slab {
namespace {

constexpr int kMappingsObject = 1;  // The mappings have this number in their heap collection.

void add_selection(ImageBuilder& block, const StoredSelection& selection) {
  if (selection.kind() == StoredSelection::Kind::all) {
    block.number(static_cast<int>(StoredSelection::Kind::all), 4).number(1, 4).number(0, 8);
    return;
  }
  // A regular hyperslab is stored as version 2 of blocks, with a flag.
  block.number(static_cast<int>(StoredSelection::Kind::blocks), 4).number(2, 4).each({1});
  block.number(4 + 8 * selection.numbers().size(), 4).number(selection.rank(), 4);
  for (const std::uint64_t number : selection.numbers()) block.number(number, 8);
}

ImageBuilder heap_with(std::span<const VirtualMapping> mappings) {
  ImageBuilder block;
  block.each({0}).number(mappings.size(), 8);
  for (const VirtualMapping& mapping : mappings) {
    block.text(mapping.source.file).each({0}).text(mapping.source.dataset).each({0});
    add_selection(block, mapping.in_source);
    add_selection(block, mapping.in_virtual);
  }
  block.checksum();

  constexpr std::size_t kPrefixesNbytes = 32;  // The collection has one, and so has the object.
  const std::size_t padded_nbytes = round_up(block.size(), 8);
  ImageBuilder heap;
  heap.text("GCOL").each({1, 0, 0, 0}).number(kPrefixesNbytes + padded_nbytes, 8);
  heap.number(kMappingsObject, 2).number(0, 6).number(block.size(), 8);
  heap.append(block.bytes()).number(0, static_cast<int>(padded_nbytes - block.size()));
  return heap;
}

ImageBuilder dataspace_message_of(const Shape& shape) {
  ImageBuilder message;
  message.each({2}).number(shape.size(), 1).each({0, 1});
  for (const Index length : shape) message.number(length, 8);
  return message;
}

ImageBuilder fill_message_of(Bytes value) {
  constexpr Byte kWrittenIfSet = 0x0b;
  constexpr Byte kHasValue = 0x20;
  if (value.empty()) return ImageBuilder().each({3, kWrittenIfSet});
  return ImageBuilder().each({3, kWrittenIfSet | kHasValue}).number(value.size(), 4).append(value);
}

}  // namespace

std::vector<Byte> make_virtual_image(const VirtualImageSpec& spec) {
  ImageBuilder messages;
  messages.message(MessageType::dataspace, dataspace_message_of(spec.shape))
      .message(MessageType::datatype, ImageBuilder().append(spec.datatype_message))
      .message(MessageType::fill_value, fill_message_of(spec.fill_value))
      .message(MessageType::layout,
               ImageBuilder().each({4, 3}).number(kImageDataAddress, 8).number(kMappingsObject, 4));
  return make_file_image(spec.name, messages, heap_with(spec.mappings).bytes());
}

}  // namespace slab
