#include "format/dataset/external_files_message.hpp"

#include "format/local_heap.hpp"

namespace slab {

std::vector<ExternalSegment> parse_external_files(const Container& file, const Block& message) {
  constexpr std::size_t kMaxNameNbytes = 4096;  // PATH_MAX
  Cursor cursor(message);
  cursor.expect_version(1, 1);
  cursor.skip(5);
  const std::size_t count = cursor.u16();
  LocalHeap names(file, cursor.address());
  std::vector<ExternalSegment> segments;
  while (segments.size() < count) {
    ExternalSegment& segment = segments.emplace_back();
    segment.name = names.text_at(cursor.length());
    segment.offset = cursor.length();
    segment.nbytes = cursor.number_or_none(message.widths.length);
    if (segment.name.size() > kMaxNameNbytes) {
      message.reject("a file's name cannot have {} bytes", segment.name.size());
    }
  }
  return segments;
}

}  // namespace slab
