#include "format/group/link_message.hpp"

namespace slab {

Link parse_link(const Block& message) {
  constexpr int kHard = 0;
  constexpr int kSoft = 1;
  constexpr int kExternal = 64;
  Link link;
  Cursor cursor(message);
  cursor.expect_version(1, 1);
  const unsigned flags = cursor.u8();
  const int type = (flags & 0x08U) != 0 ? cursor.u8() : kHard;
  if ((flags & 0x04U) != 0) link.creation_order = static_cast<std::int64_t>(cursor.u64());
  if ((flags & 0x10U) != 0) cursor.skip(1);  // The name's character set.
  link.name = cursor.padded_text(cursor.number(1U << (flags & 3U)));
  if (link.name.empty()) message.reject("the link has no name");

  if (type == kHard) {
    link.address = cursor.address();
  } else if (type == kSoft) {
    link.kind = LinkKind::soft;
    link.path = cursor.padded_text(cursor.u16());
  } else if (type == kExternal) {
    link.kind = LinkKind::external;
    const Block value = cursor.sub_block(cursor.u16(), "external link");
    Cursor names(value);
    names.expect_version(0, 0);
    link.file = names.terminated_text();
    link.path = names.terminated_text();
  } else if (type > kExternal) {
    link.kind = LinkKind::user_defined;
    link.user_class = type;
  } else {
    message.reject("the link {} has the reserved type {}", quote(link.name), type);
  }
  return link;
}

}  // namespace slab
