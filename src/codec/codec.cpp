#include "codec/codec.hpp"

#include "base/error.hpp"

namespace slab {

const Codec* find_codec(const Filter& filter) {
  switch (filter.id) {
    case kDeflateId: return &kDeflate;
    case kShuffleId: return &kShuffle;
    case kFletcher32Id: return &kFletcher32;
    default: return nullptr;
  }
}

std::string to_text(const Filter& filter) {
  if (const Codec* codec = find_codec(filter)) return codec->name;
  return fmt::format("filter {}{}", filter.id, filter.name.empty() ? "" : " " + quote(filter.name));
}

}  // namespace slab
