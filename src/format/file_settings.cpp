#include "format/file_settings.hpp"

#include "format/object_header.hpp"

namespace slab {

FileSettings::FileSettings(const Container& file) : node_sizes(file.superblock().node_sizes) {
  if (file.superblock().extension == kNoAddress) return;
  const ObjectHeader extension(file, file.superblock().extension);
  if (const auto message = extension.find(MessageType::node_sizes)) {
    Cursor cursor(*message);
    cursor.expect_version(0, 0);
    node_sizes.chunks = cursor.u16();
    node_sizes.group = cursor.u16();
    node_sizes.group_leaf = cursor.u16();
  }
  const Message* space = extension.first(MessageType::file_space);
  if (space != nullptr && !space->is_outdated) parse_file_space(space->body);
}

// Format specification IV.A.2.x, "The File Space Info Message".
// The specification gives the page size 4 bytes. libhdf5 stores it as a length.
void FileSettings::parse_file_space(const Block& message) {
  Cursor cursor(message);
  const bool is_old = cursor.expect_version(0, 1) == 0;
  const int stored = cursor.u8();
  // Version 0 has 1 and 2 for the default, with and without keeping, and has no pages.
  strategy = stored;
  if (is_old) strategy = stored > 2 ? stored - 1 : 0;
  if (strategy > 3) message.reject("there is no file space strategy {}", stored);
  keeps_free_space = is_old ? stored == 1 : cursor.u8() != 0;
  least_free_nbytes = cursor.length();
  if (!is_old) {
    page_nbytes = cursor.length();
    cursor.skip(2 + message.widths.address);  // Of use only while writing.
  }
  for (int left = is_old ? 6 : 12; keeps_free_space && left > 0; --left) {
    if (const Address address = cursor.address(); address != kNoAddress) {
      free_space_managers.push_back(address);
    }
  }
}

}  // namespace slab
