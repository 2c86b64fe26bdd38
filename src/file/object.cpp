#include "file/object.hpp"

#include "file/other_files.hpp"
#include "format/group/group.hpp"

namespace slab {
namespace {

// libhdf5 follows 16 unless told otherwise.
constexpr int kMaxLinksFollowed = 256;

std::string join(const std::string& group, std::string_view name) {
  if (group.empty()) return {};
  return (group == "/" ? group : group + "/") + std::string(name);
}

std::string describe(const Object& object) {
  return object.path.empty() ? fmt::format("at address {}", object.address) : quote(object.path);
}

class PathWalk {
 public:
  Object follow(Object at, std::string_view path) {
    if (path.starts_with('/')) at = at.root_of(at.file);
    while (!path.empty()) {
      const std::string_view name = path.substr(0, path.find('/'));
      path.remove_prefix(std::min(path.size(), name.size() + 1));
      if (name.empty() || name == ".") continue;
      std::string reached = join(at.path, name);
      const Link link = find(at, name);
      at = through(std::move(at), link, reached);
      at.path = std::move(reached);
    }
    return at;
  }

 private:
  static Link find(const Object& group, std::string_view name) {
    const ObjectHeader header = group.header();
    if (header.kind() != ObjectKind::group) {
      fail(Cause::not_found, "the object {} is a {}, so there is no {} in it", describe(group),
           to_text(header.kind()), quote(name));
    }
    if (std::optional<Link> link = find_link(header, name)) return *std::move(link);
    fail(Cause::not_found, "the group {} has nothing named {}", describe(group), quote(name));
  }

  Object through(Object group, const Link& link, const std::string& link_path) {
    if (link.kind == LinkKind::hard) {
      return {.file = std::move(group.file),
              .address = link.address,
              .path = {},
              .hard_path = join(group.hard_path, link.name),
              .led_from = std::move(group.led_from)};
    }
    if (link.kind == LinkKind::user_defined) {
      fail(Cause::unsupported, "{} is a link of a kind that its writer defined", quote(link_path));
    }
    if (++links_followed_ > kMaxLinksFollowed) {
      fail(Cause::limit, "the links form a cycle, or a chain of more than {}, at {}",
           kMaxLinksFollowed, quote(link_path));
    }
    try {
      if (link.kind == LinkKind::external) {
        group = group.root_of(open_linked_file(*group.file, link.file));
      }
      Object target = follow(std::move(group), link.path);
      if (target.hard_path.empty()) target.hard_path = target.path;
      return target;
    } catch (const Error& error) {
      if (error.cause() == Cause::limit) throw;
      fail(error.cause(), "{} links to {}{}: {}", quote(link_path), quote(link.path),
           link.kind == LinkKind::external ? " in " + quote(without_secrets(link.file)) : "",
           error.what());
    }
  }

  int links_followed_ = 0;
};

}  // namespace

std::uint64_t deaths_so_far(const File* file) {
  return file->writer() != nullptr ? file->writer()->death_count() : 0;
}

Object Object::root(std::shared_ptr<const File> file) {
  const Address address = file->container().superblock().root;
  return {std::move(file), address, "/"};
}

Object Object::root_of(std::shared_ptr<const File> target) const {
  Object top = root(std::move(target));
  top.led_from = led_from;
  if (led_from == nullptr && top.file != file && !file->joins_inputs()) {
    top.led_from = std::make_shared<OpenedFile>(
        OpenedFile{file->container().source().id(), file->absolute_path()});
  }
  return top;
}

Object Object::open(std::string_view relative_path) const {
  return in_context(
      [&] { return "file " + quote(file->path()) + ", path " + quote(relative_path); },
      [&] {
        if (relative_path.empty()) fail(Cause::bad_argument, "the path is empty");
        return PathWalk().follow(*this, relative_path);
      });
}

std::optional<Object> Object::find(std::string_view relative_path) const {
  try {
    return open(relative_path);
  } catch (const Error& error) {
    if (error.cause() != Cause::no_file && error.cause() != Cause::not_found) throw;
    return std::nullopt;
  }
}

ObjectHeader Object::header(ObjectKind kind) const {
  ObjectHeader found = header();
  if (found.kind() != kind) {
    fail(Cause::not_found, "expected a {}, found a {}", to_text(kind), to_text(found.kind()));
  }
  return found;
}

std::string Object::name_in_messages() const {
  if (path.empty()) {
    return fmt::format("file {}, object at address {}", quote(file->path()), address);
  }
  return "file " + quote(file->path()) + ", object " + quote(path);
}

}  // namespace slab
