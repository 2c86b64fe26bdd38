#include "file/object.hpp"

#include "file/other_files.hpp"
#include "format/dataset/attribute.hpp"
#include "format/dataset/datatype_message.hpp"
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

// Passes libhdf5 to `ask` if that saves a flush, and otherwise the object's header to `parse`.
template <class Ask, class Parse>
auto inquire(const Object& object, const Ask& ask, const Parse& parse) {
  std::invoke_result_t<Ask, Inspector&> answer{};
  const auto question = [&](Inspector& libhdf5) { answer = ask(libhdf5); };
  if (object.file->writer() != nullptr &&
      object.file->writer()->try_asking(object.address, question)) {
    return answer;
  }
  return parse(current_header(*object.file, object.address));
}

[[noreturn]] void fail_as_other_kind(ObjectKind expected, ObjectKind found) {
  fail(Cause::not_found, "expected a {}, found a {}", to_text(expected), to_text(found));
}

// `refuse` gets the kind of an object that is no group, and must fail.
std::optional<Link> look_for_link(const Object& group, std::string_view name,
                                  FunctionRef<void(ObjectKind)> refuse) {
  return inquire(
      group,
      [&](Inspector& libhdf5) { return libhdf5.find_link(group.address, std::string(name)); },
      [&](const ObjectHeader& header) {
        if (header.kind() != ObjectKind::group) refuse(header.kind());
        return find_link(header, name);
      });
}

ObjectSummary parse_summary(const ObjectHeader& header) {
  const std::optional<Block> text = header.find(MessageType::comment);
  return {header.kind(),
          header.link_count(),
          header.modification_time(),
          tracks_link_order(header),
          header.tracks_attribute_order(),
          std::string(text ? Cursor(*text).padded_text(text->bytes.size()) : "")};
}

std::optional<DatasetHeader> parse_attribute(const Object& object, std::string_view name) {
  object.file->follow_writer_for_contents(object.address);
  return find_attribute(object.header(), name);
}

bool is_same_in_memory(const Datatype& type) {
  if (type.type_class == TypeClass::reference) return type.reference == ReferenceKind::object;
  return !type.has_variable_part() && (type.base == nullptr || is_same_in_memory(*type.base)) &&
         std::ranges::all_of(type.fields,
                             [](const auto& field) { return is_same_in_memory(*field.type); });
}

std::optional<DatasetHeader> fetch_attribute(Inspector& libhdf5, const Object& object,
                                             std::string_view name) {
  constexpr std::uint64_t kMostNbytes = 4 * kMiB;
  const Container& file = object.file->container();
  const auto data = std::make_shared<Buffer>();
  std::optional<DatasetHeader> header;
  const auto room_for = [&](Bytes message, const Extent& extent) {
    TypePtr type;
    try {
      type = parse_datatype({nullptr, message, kNoAddress, "datatype message", file.widths()},
                            file.limits().nesting);
    } catch (const Error& error) {
      fail(Cause::unsupported, "{}", error.what());
    }
    const auto nbytes = saturating_multiply<std::uint64_t>(extent.size(), type->size);
    if (!is_same_in_memory(*type) ||
        nbytes > std::min(kMostNbytes, file.limits().attribute_nbytes)) {
      fail(Cause::unsupported, "it is to be parsed");
    }
    std::ranges::fill(data->reset(nbytes), 0);
    header.emplace(extent, type,
                   Block{data, data->bytes(), kNoAddress, "attribute", file.widths()});
    return data->bytes();
  };
  libhdf5.fetch_attribute(object.address, std::string(name), room_for);
  return header;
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
    std::optional<Link> link = look_for_link(group, name, [&](ObjectKind kind) {
      fail(Cause::not_found, "the object {} is a {}, so there is no {} in it", describe(group),
           to_text(kind), quote(name));
    });
    if (link) return *std::move(link);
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

ObjectHeader current_header(const File& file, Address object) {
  file.follow_writer_for(object);
  if (file.writer() == nullptr) return {file.container(), object};
  // libhdf5 changes a committed type's count of links by itself, as its users go.
  try {
    ObjectHeader header(file.container(), object);
    if (header.kind() != ObjectKind::datatype) return header;
  } catch (const Error& error) {
    if (error.cause() != Cause::corrupt) throw;  // It may be a type that is half written.
  }
  file.follow_writer();
  return {file.container(), object};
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
  if (found.kind() != kind) fail_as_other_kind(kind, found.kind());
  return found;
}

ObjectSummary Object::summary() const {
  return inquire(
      *this, [&](Inspector& libhdf5) { return libhdf5.summarize(address); }, parse_summary);
}

std::optional<Link> Object::link_named(std::string_view name) const {
  return look_for_link(*this, name,
                       [](ObjectKind kind) { fail_as_other_kind(ObjectKind::group, kind); });
}

std::uint64_t Object::count_links() const {
  return inquire(
      *this, [&](Inspector& libhdf5) { return libhdf5.count_links(address); },
      [](const ObjectHeader& own) {
        if (own.kind() != ObjectKind::group) fail_as_other_kind(ObjectKind::group, own.kind());
        return slab::count_links(own);
      });
}

bool Object::has_attribute(std::string_view name) const {
  return inquire(
      *this, [&](Inspector& libhdf5) { return libhdf5.has_attribute(address, std::string(name)); },
      [&](const ObjectHeader& /*own*/) { return parse_attribute(*this, name).has_value(); });
}

std::optional<DatasetHeader> Object::find_attribute(std::string_view name) const {
  std::optional<DatasetHeader> fetched;
  const auto fetch = [&](Inspector& libhdf5) { fetched = fetch_attribute(libhdf5, *this, name); };
  if (file->writer() != nullptr && file->writer()->try_asking(address, fetch)) return fetched;
  return parse_attribute(*this, name);
}

std::uint64_t Object::count_attributes() const {
  return inquire(
      *this, [&](Inspector& libhdf5) { return libhdf5.count_attributes(address); },
      slab::count_attributes);
}

std::string Object::name_in_messages() const {
  if (path.empty()) {
    return fmt::format("file {}, object at address {}", quote(file->path()), address);
  }
  return "file " + quote(file->path()) + ", object " + quote(path);
}

}  // namespace slab
