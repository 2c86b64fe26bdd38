#include "io/disk/file_properties.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <tuple>

#include "base/error.hpp"

namespace slab {
namespace {

using ExtendedAttributes = std::map<std::string, std::string>;

constexpr const char* kAccessControlList = "system.posix_acl_access";

// Returns none unless all can be read.
std::optional<ExtendedAttributes> extended_attributes_of(DescriptorView file) {
  Buffer buffer(XATTR_LIST_MAX);
  const ssize_t listed =
      ::flistxattr(file.get(), reinterpret_cast<char*>(buffer.data()), buffer.size());
  if (listed < 0) return errno == ENOTSUP ? std::optional(ExtendedAttributes()) : std::nullopt;
  std::istringstream names{std::string(as_text(buffer.bytes().first(listed)))};
  ExtendedAttributes attributes;
  for (std::string name; std::getline(names, name, '\0');) {
    const ssize_t nbytes = ::fgetxattr(file.get(), name.c_str(), buffer.data(), buffer.size());
    if (nbytes < 0) return std::nullopt;
    attributes[name] = as_text(buffer.bytes().first(nbytes));
  }
  return attributes;
}

bool set_extended_attribute(DescriptorView file, const std::string& name,
                            const std::string& value) {
  return ::fsetxattr(file.get(), name.c_str(), value.data(), value.size(), 0) == 0;
}

// These are the flags that chattr sets.
int flags_of(DescriptorView file) {
  int flags = 0;
  ::ioctl(file.get(), FS_IOC_GETFLAGS, &flags);
  return flags & (FS_FL_USER_MODIFIABLE | FS_NOCOW_FL);
}

}  // namespace

void take_rights(DescriptorView file, DescriptorView model) {
  const struct stat wanted = model.status();
  // Only root may give a file away, but any member may pass it to the group.
  const bool has_group = ::fchown(file.get(), wanted.st_uid, wanted.st_gid) == 0 ||
                         ::fchown(file.get(), static_cast<uid_t>(-1), wanted.st_gid) == 0;
  ::fremovexattr(file.get(), kAccessControlList);  // It may have inherited the folder's.
  const std::optional<ExtendedAttributes> attributes = extended_attributes_of(model);
  const bool has_list = attributes && (!attributes->contains(kAccessControlList) ||
                                       set_extended_attribute(file, kAccessControlList,
                                                              attributes->at(kAccessControlList)));
  ::fchmod(file.get(), wanted.st_mode & (has_group && has_list ? 0777 : 0700));
}

void take_properties(DescriptorView file, DescriptorView model) {
  for (const auto& [name, value] : extended_attributes_of(model).value_or(ExtendedAttributes())) {
    set_extended_attribute(file, name, value);
  }
  take_rights(file, model);
}

bool have_same_properties(DescriptorView a, DescriptorView b) {
  const auto basics = [](DescriptorView file) {
    const struct stat found = file.status();
    return std::tuple(found.st_dev, found.st_uid, found.st_gid, found.st_mode, flags_of(file));
  };
  const std::optional<ExtendedAttributes> attributes = extended_attributes_of(a);
  return basics(a) == basics(b) && attributes && attributes == extended_attributes_of(b);
}

bool is_reached_only_by(DescriptorView file, const std::filesystem::path& path) {
  const struct stat own = file.status();
  struct stat named{};
  return own.st_nlink == 1 && ::lstat(path.c_str(), &named) == 0 && named.st_dev == own.st_dev &&
         named.st_ino == own.st_ino && file.can_take_lease(F_WRLCK);
}

// A bind mount of a single file has that file as its root, which is the fourth field.
bool may_be_mounted(const std::filesystem::path& path) {
  std::string ending = "/";
  for (const char letter : path.filename().string()) {
    const bool is_escaped = std::string_view(" \t\n\\").find(letter) != std::string_view::npos;
    ending += is_escaped ? fmt::format("\\{:03o}", letter) : std::string(1, letter);
  }
  std::ifstream mounts("/proc/self/mountinfo");
  for (std::string root, other;
       mounts >> other >> other >> other >> root && std::getline(mounts, other);) {
    if (root.ends_with(ending)) return true;
  }
  return false;
}

}  // namespace slab
