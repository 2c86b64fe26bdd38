#include "format/superblock.hpp"

#include <array>

#include "base/arithmetic.hpp"
#include "format/checksum.hpp"
#include "format/retry.hpp"

namespace slab {
namespace {

constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
constexpr std::size_t kLongestNbytes = 28 + 6 * 16;

std::size_t read_width(Cursor& cursor) {
  const std::size_t width = cursor.u8();
  if (width != 2 && width != 4 && width != 8 && width != 16) {
    cursor.block().reject("expected a field width of 2, 4, 8 or 16 bytes, found {}", width);
  }
  return width;
}

Superblock parse(Block& block) {
  Superblock result{.widths = {}, .offset = block.address};
  Cursor cursor(block, kSignature.size());
  result.version = cursor.expect_version(0, 3);
  const bool is_old = result.version < 2;
  if (is_old) cursor.skip(4);  // The versions of other structures.
  block.widths.address = read_width(cursor);
  block.widths.length = read_width(cursor);
  result.widths = block.widths;

  Address base = 0;
  Address end = 0;
  if (is_old) {
    cursor.skip(1);
    result.node_sizes.group_leaf = cursor.u16();
    result.node_sizes.group = cursor.u16();
    cursor.skip(4);
    if (result.version == 1) result.node_sizes.chunks = static_cast<std::uint16_t>(cursor.u32());
    base = cursor.address();
    cursor.address();  // Free space.
    end = cursor.address();
    if (cursor.address() != kNoAddress) {
      fail(Cause::unsupported, "the file is one part of several, from the family or multi driver");
    }
    cursor.length();  // The root's name.
    result.root = cursor.address();
    result.nbytes = cursor.position() + 24;  // The rest of the root's entry.
  } else {
    const unsigned flags = cursor.u8();
    result.open_for_writing = result.version == 3 && (flags & 5U) == 1;
    result.has_swmr_writer = result.version == 3 && (flags & 4U) != 0;
    base = cursor.address();
    result.extension = cursor.address();
    end = cursor.address();
    result.root = cursor.address();
    result.nbytes = cursor.position() + kChecksumNbytes;
    verify_trailing_checksum(block.part(0, result.nbytes, block.what));
  }
  // Bytes may have been prepended since, so the stored base tells only what `end` counts from.
  if (end == kNoAddress || end < base) block.reject("the file ends at {}, before its base", end);
  result.file_nbytes = checked_add(end - base, result.offset, Cause::corrupt, "the file's size");
  return result;
}

Superblock search(const ByteSource& source) {
  std::array<Byte, kLongestNbytes> bytes{};
  for (std::uint64_t offset = 0;; offset = std::max<std::uint64_t>(512, 2 * offset)) {
    const std::size_t got = source.read_up_to(offset, bytes);
    const std::string_view start = as_text(Bytes(bytes).first(std::min(got, kSignature.size())));
    if (offset == 0 && got == 0) fail(Cause::not_hdf5, "not an HDF5 file: it is empty");
    if (start == kSignature || (offset == 0 && got >= 4 && kSignature.starts_with(start))) {
      Block block{nullptr, Bytes(bytes).first(got), offset, "superblock", {}};
      try {
        return parse(block);
      } catch (const Error& error) {
        if (error.cause() != Cause::corrupt || got == bytes.size()) throw;
        fail(Cause::truncated, "the file is truncated: it ends in its superblock, after {} bytes",
             offset + got);
      }
    }
    if (offset == 0 && (start.starts_with("CDF\x01") || start.starts_with("CDF\x02"))) {
      fail(Cause::not_hdf5, "not an HDF5 file: it is classic netCDF");
    }
    if (got < bytes.size()) fail(Cause::not_hdf5, "not an HDF5 file: it has no HDF5 signature");
  }
}

}  // namespace

Superblock read_superblock(const ByteSource& source) {
  // Until it has been read, there is no telling whether a SWMR writer is rewriting it.
  return retry_torn_read(std::chrono::milliseconds(50), [&] { return search(source); });
}

}  // namespace slab
