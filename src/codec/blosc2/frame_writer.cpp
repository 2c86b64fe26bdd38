#include "codec/blosc2/frames.hpp"

#ifdef H5SLAB_WITH_BLOSC2

#include <algorithm>
#include <string>
#include <vector>

#include "base/arithmetic.hpp"

namespace slab {
namespace {

Bytes copy_frame_of(blosc2_schunk& chunks, MutableBytes out) {
  Byte* frame = nullptr;
  bool is_copy = false;
  const std::int64_t nbytes = blosc2_schunk_to_buffer(&chunks, &frame, &is_copy);
  const Blosc2Owned<Byte> copy(is_copy ? frame : nullptr);
  if (nbytes <= 0 || nbytes > std::ssize(out)) return {};
  std::copy_n(frame, nbytes, out.begin());
  return out.first(nbytes);
}

Bytes write_plain_frame(blosc2_storage& storage, Bytes in, MutableBytes out) {
  const Blosc2Owned<blosc2_schunk> chunks(blosc2_schunk_new(&storage));
  if (chunks == nullptr || blosc2_schunk_append_buffer(chunks.get(), const_cast<Byte*>(in.data()),
                                                       static_cast<int>(in.size())) < 0) {
    return {};
  }
  return copy_frame_of(*chunks, out);
}

// Cuts the slowest axes first, so that a block is one run of the chunk's elements. It cuts evenly,
// so that there is little padding.
std::vector<std::int32_t> choose_block_shape(std::span<const std::uint32_t> shape,
                                             std::uint32_t most_items) {
  std::vector<std::int32_t> block(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::uint32_t count = ceil_div(shape[axis], std::max(most_items, 1U));
    block[axis] = static_cast<std::int32_t>(ceil_div(shape[axis], count));
    most_items /= shape[axis];
  }
  return block;
}

Bytes write_array_frame(blosc2_storage& storage, std::span<const std::uint32_t> shape, Bytes in,
                        MutableBytes out) {
  constexpr std::int32_t kUsualBlockNbytes = 256 * kKiB;  // It fits in the second-level cache.
  const blosc2_cparams& coding = *storage.cparams;
  const std::int32_t block_nbytes = coding.blocksize != 0 ? coding.blocksize : kUsualBlockNbytes;
  const std::vector<std::int64_t> whole(shape.begin(), shape.end());
  const std::vector<std::int32_t> chunk(shape.begin(), shape.end());
  const std::vector<std::int32_t> block = choose_block_shape(shape, block_nbytes / coding.typesize);
  const std::string opaque_type = fmt::format("|V{}", coding.typesize);
  const Blosc2Owned<b2nd_context_t> context(
      b2nd_create_ctx(&storage, static_cast<std::int8_t>(shape.size()), whole.data(), chunk.data(),
                      block.data(), opaque_type.c_str(), DTYPE_NUMPY_FORMAT, nullptr, 0));
  if (context == nullptr) return {};
  b2nd_array_t* made = nullptr;
  const int status = b2nd_from_cbuffer(context.get(), &made, in.data(), std::ssize(in));
  const Blosc2Owned<b2nd_array_t> array(made);
  return status < 0 ? Bytes() : copy_frame_of(*array->sc, out);
}

}  // namespace

Bytes write_frame(const BloscSettings& settings, std::span<const std::uint32_t> shape,
                  std::uint32_t block_nbytes, Bytes in, MutableBytes out) {
  if (in.size() > BLOSC2_MAX_BUFFERSIZE) return {};
  // Blosc2 shuffles no larger items, and an earlier filter may have changed the chunk's size.
  const bool has_items = settings.item_nbytes >= 1 && settings.item_nbytes <= BLOSC_MAX_TYPESIZE &&
                         in.size() % settings.item_nbytes == 0;
  blosc2_cparams coding = BLOSC2_CPARAMS_DEFAULTS;
  coding.compcode = static_cast<Byte>(settings.compressor);
  coding.clevel = static_cast<Byte>(settings.level);
  coding.typesize = has_items ? static_cast<std::int32_t>(settings.item_nbytes) : 1;
  coding.blocksize = static_cast<std::int32_t>(std::min<std::size_t>(block_nbytes, in.size()));
  // Some versions cannot decode blocks that split an item.
  coding.blocksize -= coding.blocksize % coding.typesize;
  coding.filters[BLOSC2_MAX_FILTERS - 1] = static_cast<Byte>(settings.shuffle);
  blosc2_storage storage{};
  storage.cparams = &coding;

  std::uint64_t array_nbytes = coding.typesize;
  for (const std::uint32_t length : shape) array_nbytes = saturating_multiply(array_nbytes, length);
  return !shape.empty() && array_nbytes == in.size() ? write_array_frame(storage, shape, in, out)
                                                     : write_plain_frame(storage, in, out);
}

}  // namespace slab

#endif
