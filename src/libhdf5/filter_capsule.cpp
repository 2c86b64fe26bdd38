#include "libhdf5/filter_capsule.hpp"

#include "codec/known_filters.hpp"
#include "format/whole_file/file_image.hpp"
#include "libhdf5/module.hpp"

namespace slab {
namespace {

void add_filter(ImageBuilder& pipeline, const Filter& filter) {
  pipeline.number(filter.id, 2);
  if (filter.id >= kFirstPluginId) pipeline.number(0, 2);  // No name.
  pipeline.number(filter.is_optional ? 1 : 0, 2).number(filter.parameters.size(), 2);
  for (const std::uint32_t parameter : filter.parameters) pipeline.number(parameter, 4);
}

// Describes a dataset of one byte, in a single filtered chunk.
ImageBuilder dataset_messages(const Filter& filter, std::uint64_t chunk_nbytes) {
  ImageBuilder pipeline = ImageBuilder().each({2, 2});
  add_filter(pipeline, {kCaptureFilterId, false, {}, {}});
  add_filter(pipeline, filter);
  return ImageBuilder()
      .message(MessageType::dataspace, ImageBuilder().each({2, 1, 1, 1}).number(1, 8).number(1, 8))
      .message(MessageType::datatype,
               ImageBuilder().each({0x10, 0, 0, 0}).number(1, 4).number(0, 2).number(8, 2))
      .message(MessageType::fill_value, ImageBuilder().each({3, 0x0b}))
      .message(MessageType::filter_pipeline, pipeline)
      .message(MessageType::layout, ImageBuilder()
                                        .each({4, 2, 2, 2, 1, 1, 1, 1})
                                        .number(chunk_nbytes, 8)
                                        .number(0, 4)
                                        .number(kImageDataAddress, 8));
}

}  // namespace

std::vector<Byte> make_filter_capsule(const Filter& filter, Bytes chunk) {
  return make_file_image("x", dataset_messages(filter, chunk.size()), chunk);
}

}  // namespace slab
