#include "libhdf5/module/inspection.hpp"

#include <array>

namespace slab {
namespace {

#if H5_VERSION_GE(1, 12, 0)
using ObjectInfo = H5O_info2_t;
using LinkInfo = H5L_info2_t;
#else
using ObjectInfo = H5O_info_t;
using LinkInfo = H5L_info_t;
#endif

template <class Result>
Result answered(Result result) {
  return checked(result, Cause::unsupported);
}

ObjectInfo info_of(hid_t object, unsigned fields) {
  ObjectInfo info{};
#if H5_VERSION_GE(1, 12, 0)
  answered(H5Oget_info3(object, &info, fields));
#else
  answered(H5Oget_info2(object, &info, fields));
#endif
  return info;
}

H5O_hdr_info_t header_of(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_native_info_t info;
  answered(H5Oget_native_info(object, &info, H5O_NATIVE_INFO_HDR));
  return info.hdr;
#else
  return info_of(object, H5O_INFO_HDR).hdr;
#endif
}

// libhdf5 takes any object for the place where a path starts.
void require_group(hid_t object) {
  if (H5Iget_type(object) != H5I_GROUP) fail(Cause::unsupported, "it is no group");
}

bool tracks_link_order(hid_t group) {
  unsigned flags = 0;
  answered(H5Pget_link_creation_order(Id(H5Gget_create_plist(group), Cause::unsupported), &flags));
  return (flags & H5P_CRT_ORDER_TRACKED) != 0;
}

std::string comment_of(hid_t object) {
  std::string comment(answered(H5Oget_comment(object, nullptr, 0)), '\0');
  if (!comment.empty()) answered(H5Oget_comment(object, comment.data(), comment.size() + 1));
  return comment;
}

Address target_of([[maybe_unused]] hid_t group, const LinkInfo& hard_link) {
#if H5_VERSION_GE(1, 12, 0)
  haddr_t address = 0;
  answered(H5VLnative_token_to_addr(group, hard_link.u.token, &address));
  return address;
#else
  return hard_link.u.address;
#endif
}

void read_target_path(hid_t group, const LinkInfo& info, Link& link) {
  if (info.type != H5L_TYPE_SOFT && info.type != H5L_TYPE_EXTERNAL) {
    fail(Cause::unsupported, "it is a link of a kind that its writer defined");
  }
  const std::string::size_type nbytes = info.u.val_size;
  std::string value(nbytes, '\0');
  answered(H5Lget_val(group, link.name.c_str(), value.data(), nbytes, H5P_DEFAULT));
  const char* file = "";
  const char* path = value.c_str();
  link.kind = info.type == H5L_TYPE_SOFT ? LinkKind::soft : LinkKind::external;
  if (link.kind == LinkKind::external) {
    answered(H5Lunpack_elink_val(value.data(), nbytes, nullptr, &file, &path));
  }
  link.file = file;
  link.path = path;
}

Extent extent_of(hid_t space) {
  std::array<hsize_t, H5S_MAX_RANK> shape{};
  std::array<hsize_t, H5S_MAX_RANK> max_shape{};
  const int rank = answered(H5Sget_simple_extent_dims(space, shape.data(), max_shape.data()));
  Extent extent;
  extent.is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
  for (int axis = 0; axis < rank; ++axis) {
    extent.shape.push_back(static_cast<Index>(shape[axis]));
    extent.max_shape.push_back(max_shape[axis]);
  }
  return extent;
}

}  // namespace

ObjectSummary summary_of(hid_t object) {
  const ObjectInfo info = info_of(object, H5O_INFO_BASIC | H5O_INFO_TIME);
  const bool is_group = info.type == H5O_TYPE_GROUP;
  const ObjectKind other =
      info.type == H5O_TYPE_DATASET ? ObjectKind::dataset : ObjectKind::datatype;
  return {is_group ? ObjectKind::group : other,
          info.rc,
          info.mtime != 0 ? info.mtime : info.ctime,  // It gives an old header's time as ctime.
          is_group && tracks_link_order(object),
          tracks_attribute_order(object),
          comment_of(object)};
}

unsigned header_version_of(hid_t object) {
  return header_of(object).version;
}

bool tracks_attribute_order(hid_t object) {
  return (header_of(object).flags & H5O_HDR_ATTR_CRT_ORDER_TRACKED) != 0;
}

void fetch_attribute_of(hid_t object, const std::string& name, Inspector::RoomFor room_for) {
  constexpr std::size_t kEncodingPrefixNbytes = 2;
  const Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), Cause::unsupported);
  const Id type(H5Aget_type(attribute), Cause::unsupported);
  if (H5Tcommitted(type) != 0) fail(Cause::unsupported, "its type is a committed one");
  std::size_t nbytes = 0;
  answered(H5Tencode(type, nullptr, &nbytes));
  std::vector<Byte> encoded(nbytes);
  answered(H5Tencode(type, encoded.data(), &nbytes));
  const MutableBytes room = room_for(Bytes(encoded).subspan(kEncodingPrefixNbytes),
                                     extent_of(Id(H5Aget_space(attribute), Cause::unsupported)));
  if (!room.empty()) answered(H5Aread(attribute, type, room.data()));
}

std::uint64_t attribute_count_of(hid_t object) {
  return info_of(object, H5O_INFO_NUM_ATTRS).num_attrs;
}

std::optional<Link> link_in(hid_t group, const std::string& name, bool is_likely_there) {
  require_group(group);
  if (name.empty() || name == "." || name.find('/') != std::string::npos) {
    fail(Cause::unsupported, "libhdf5 would take the name for a path");
  }
  LinkInfo info{};
  const auto get_info = [&] {
#if H5_VERSION_GE(1, 12, 0)
    return H5Lget_info2(group, name.c_str(), &info, H5P_DEFAULT);
#else
    return H5Lget_info(group, name.c_str(), &info, H5P_DEFAULT);
#endif
  };
  if (!is_likely_there || get_info() < 0) {
    if (answered(H5Lexists(group, name.c_str(), H5P_DEFAULT)) == 0) return std::nullopt;
    answered(get_info());
  }
  Link link{.name = name};
  if (info.corder_valid) link.creation_order = info.corder;
  if (info.type == H5L_TYPE_HARD) {
    link.address = target_of(group, info);
  } else {
    read_target_path(group, info, link);
  }
  return link;
}

Member member_of(hid_t group, const std::string& name) {
  ObjectInfo info{};
#if H5_VERSION_GE(1, 12, 0)
  haddr_t address = 0;
  checked(H5Oget_info_by_name3(group, name.c_str(), &info, H5O_INFO_BASIC, H5P_DEFAULT));
  checked(H5VLnative_token_to_addr(group, info.token, &address));
  return {address, info.rc};
#else
  checked(H5Oget_info_by_name2(group, name.c_str(), &info, H5O_INFO_BASIC, H5P_DEFAULT));
  return {info.addr, info.rc};
#endif
}

std::uint64_t link_count_of(hid_t group) {
  require_group(group);
  H5G_info_t info{};
  answered(H5Gget_info(group, &info));
  return info.nlinks;
}

IndexKind index_kind_of(hid_t chunked_dataset) {
  H5D_chunk_index_t kind = H5D_CHUNK_IDX_BTREE;
  checked(H5Dget_chunk_index_type(chunked_dataset, &kind));
  return static_cast<IndexKind>(kind + 1);  // Ours begin with "none".
}

bool is_old_style(hid_t group) {
  const auto bit = static_cast<unsigned>(MessageType::symbol_table);
  return (header_of(group).mesg.present >> bit & 1U) != 0;
}

void read_upper_levels(hid_t group) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_native_info_t info;
  answered(H5Oget_native_info(group, &info, H5O_NATIVE_INFO_META_SIZE));
#else
  info_of(group, H5O_INFO_META_SIZE);
#endif
}

}  // namespace slab
