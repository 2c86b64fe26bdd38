#include "write/structure.hpp"

#include <algorithm>
#include <set>

#include "format/group/group.hpp"
#include "write/session/unlinked.hpp"
#include "write/session/writer.hpp"

namespace slab {
namespace {

// A Place is a name in a group of the file that is being written.
struct Place {
  Object group;
  std::string name;
  std::optional<Link> link;

  [[nodiscard]] Object object_at(Address address) const {
    return {group.file, address,
            group.path.empty() ? "" : (group.path == "/" ? "" : group.path) + "/" + name};
  }
};

// A link whose name is beyond any message goes into a heap, which is safe.
void require_fitting_link(std::size_t name_nbytes, std::size_t target_nbytes) {
  const bool goes_into_heap = name_nbytes > 64 * kKiB;
  require_fitting_message((goes_into_heap ? 0 : name_nbytes) + target_nbytes, "the link");
}

std::vector<std::string> names_in(std::string_view path) {
  std::vector<std::string> names;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    if (!name.empty() && name != ".") names.emplace_back(name);
    require_fitting_link(name.size(), 0);
  }
  return names;
}

// Follows the path as far as it exists. `rest` gets the names after the result's.
Place walk_to(const Object& from, std::string_view path, std::vector<std::string>& rest) {
  rest = names_in(path);
  if (rest.empty()) fail(Cause::bad_argument, "the path {} ends in no name", quote(path));
  for (Object group = path.starts_with('/') ? Object::root(from.file) : from;;) {
    Place place{group, rest.front(), group.link_named(rest.front())};
    rest.erase(rest.begin());
    if (!place.link || rest.empty()) return place;
    group = group.open(place.name);
    if (group.file != from.file) {
      fail(Cause::bad_argument, "{} is in another file; open that for writing", quote(group.path));
    }
  }
}

Place existing_place(const Object& from, std::string_view path) {
  std::vector<std::string> rest;
  Place place = walk_to(from, path, rest);
  if (!place.link) {
    fail(Cause::not_found, "the group {} has nothing named {}", quote(place.group.path),
         quote(place.name));
  }
  return place;
}

Place free_place(const Object& from, std::string_view path, std::vector<std::string>& rest) {
  Place place = walk_to(from, path, rest);
  if (place.link) {
    fail(Cause::exists, "the group {} has something named {} already", quote(place.group.path),
         quote(place.name));
  }
  return place;
}

// Says whether what is to be made can fail in libhdf5 only by being refused, without a trace.
enum class Risk : std::uint8_t { none, converts_old_group, may_stop_halfway };

bool is_safe(const Place& place, Risk risk) {
  Writer& writer = writer_of(place.group);
  const bool may_convert_group =
      risk == Risk::converts_old_group ||
      std::ranges::any_of(place.name, [](unsigned char c) { return c >= 0x80; });
  return risk != Risk::may_stop_halfway && writer.trusts_group(place.group.address) &&
         (!may_convert_group || writer.objects().is_own(place.group.address));
}

// It gets a group and a free name in it, and returns the address of what it made, or none.
using Create = FunctionRef<Address(Editor&, Address group, const std::string& name)>;

// `rest` has the names after the place's. If this fails, the groups that were made on the way go.
Object create_beyond(Place place, const std::vector<std::string>& rest, Risk risk, Create create) {
  Writer& writer = writer_of(place.group);
  const Address home = place.group.address;
  const bool is_guarded = !is_safe(place, risk);
  std::vector<Address> made;
  const auto make_all = [&](Editor& editor) {
    const auto last_group = [&] { return made.empty() ? home : made.back(); };
    const auto next_name = [&]() -> auto& {
      return made.empty() ? place.name : rest[made.size() - 1];
    };
    made.reserve(rest.size() + 1);
    try {
      while (made.size() < rest.size()) {
        made.push_back(editor.create_group(last_group(), next_name(), {}));
      }
      made.push_back(create(editor, last_group(), next_name()));
    } catch (const Error&) {
      if (!is_guarded && !made.empty()) editor.delete_link(home, place.name, made);
      throw;
    }
  };
  is_guarded ? writer.edit_undoably(make_all) : writer.session().edit(make_all);
  for (const Address address : made) {
    if (address != kNoAddress) writer.objects().note_birth(address);
  }
  writer.note_change();
  if (is_guarded) writer.objects().note_guarded_link(home);
  for (std::size_t i = 0; i < rest.size(); ++i) place = {place.object_at(made[i]), rest[i], {}};
  return place.object_at(made.back());
}

Object create_at_path(const Object& from, std::string_view path, Risk risk, Create create) {
  std::vector<std::string> rest;
  Place place = free_place(from, path, rest);
  writer_of(from).examine_group(place.group);
  return create_beyond(std::move(place), rest, risk, create);
}

// `add` is as Create is, but owns what it uses. Its link leads where `like` does.
template <class Add>
void link_at_path(const Object& from, std::string_view path, const Link& like, Risk risk, Add add) {
  std::vector<std::string> rest;
  const Place place = free_place(from, path, rest);
  const std::size_t target_nbytes = like.path.size() + like.file.size();
  require_fitting_link((rest.empty() ? place.name : rest.back()).size(), target_nbytes);
  Writer& writer = writer_of(from);
  writer.examine_group(place.group);
  if (like.kind == LinkKind::hard && !writer.objects().is_editable(like.address)) {
    risk = Risk::may_stop_halfway;
  }
  if (!rest.empty() || is_safe(place, risk)) {
    create_beyond(place, rest, risk, [&](Editor& editor, Address group, const std::string& name) {
      add(editor, group, name);
      return kNoAddress;
    });
    return;
  }
  writer.session().edit_repeatably(
      {[add = std::move(add), group = place.group.address, name = place.name](Editor& editor) {
         add(editor, group, name);
       },
       place.name.size() + like.name.size() + target_nbytes});
  writer.note_change();
}

// Returns whether `group` is `top`, or hard links lead there from it.
bool lies_below(const File& file, Address top, Address group) {
  const Address root = file.container().superblock().root;
  std::set<Address> seen{top};
  for (std::vector<Address> open{top}; !open.empty() && !seen.contains(group);) {
    const ObjectHeader header = current_header(file, open.back());
    open.pop_back();
    if (header.kind() != ObjectKind::group) continue;
    for (const Link& link : read_links(header)) {
      if (link.kind == LinkKind::hard && link.address != root && seen.insert(link.address).second) {
        open.push_back(link.address);
      }
    }
  }
  return seen.contains(group);
}

}  // namespace

void require_free_path(const Object& from, std::string_view path) {
  std::vector<std::string> rest;
  free_place(from, path, rest);
}

Object create_group(const Object& from, std::string_view path, Tracking tracking) {
  return create_at_path(from, path, Risk::none,
                        [&](Editor& editor, Address group, const std::string& name) {
                          return editor.create_group(group, name, tracking);
                        });
}

Object create_dataset(const Object& from, std::string_view path, DatasetSpec spec) {
  complete_spec(spec);
  Writer& writer = writer_of(from);
  const bool has_use_for_precedent = writer.session().is_file_plain() && Precedents::apply_to(spec);
  std::optional<DatasetHeader> header =
      has_use_for_precedent ? writer.precedents().predict(spec) : std::nullopt;
  Object dataset = create_at_path(from, path, header ? Risk::none : Risk::may_stop_halfway,
                                  [&](Editor& editor, Address group, const std::string& name) {
                                    if (!spec.are_filters_copied)
                                      editor.require_filters(spec.filters);
                                    const Address address =
                                        editor.create_dataset(group, name, spec);
                                    if (header && spec.layout == LayoutClass::chunked) {
                                      header->layout.index = editor.index_kind(address);
                                    }
                                    return address;
                                  });
  if (header) {
    header->address = dataset.address;
    writer.add_state(dataset, *std::move(header));
  } else if (has_use_for_precedent) {
    writer.precedents().add(spec, *writer.fresh_state(dataset).header);
  }
  return dataset;
}

Object commit_type(const Object& from, std::string_view path, const Datatype& type,
                   bool tracks_order) {
  return create_at_path(from, path, Risk::may_stop_halfway,
                        [&](Editor& editor, Address group, const std::string& name) {
                          return editor.commit_type(group, name, type, tracks_order);
                        });
}

Object create_clone(const Object& from, std::string_view path, Address source, CloneKind kind) {
  Writer& writer = writer_of(from);
  const auto create = [&](Risk risk) {
    Address top = kNoAddress;
    Object clone = create_at_path(from, path, risk,
                                  [&](Editor& editor, Address group, const std::string& name) {
                                    top = editor.clone(source, group, name);
                                    return kNoAddress;
                                  });
    clone.address = top;
    writer.objects().note_birth_of_clone(top);
    return clone;
  };
  if (kind == CloneKind::simple_dataset) return create(Risk::none);
  std::optional<Object> clone;
  writer.undoably([&] {
    clone = create(Risk::may_stop_halfway);
    from.file->follow_writer();
    for (std::vector<Address> open{clone->address}; !open.empty();) {
      const ObjectHeader header(from.file->container(), open.back());
      open.pop_back();
      if (header.kind() != ObjectKind::group) continue;
      for (const Link& link : read_links(header)) {
        if (link.kind != LinkKind::hard) continue;
        writer.objects().note_birth_of_clone(link.address);
        open.push_back(link.address);
      }
    }
  });
  return *std::move(clone);
}

void create_link(const Object& from, std::string_view path, const Link& link) {
  if (link.kind != LinkKind::hard && link.path.empty()) {
    fail(Cause::bad_argument, "the target path is empty");
  }
  if (link.kind == LinkKind::external && link.file.empty()) {
    fail(Cause::bad_argument, "the target file's name is empty");
  }
  link_at_path(from, path, link,
               link.kind == LinkKind::external ? Risk::converts_old_group : Risk::none,
               [link](Editor& editor, Address group, const std::string& name) {
                 Link named = link;
                 named.name = name;
                 editor.create_link(group, named);
               });
}

void move_link(const Object& from, std::string_view path, std::string_view new_path) {
  const Place old = existing_place(from, path);
  writer_of(from).require_relinkable(old.group);
  const Address parent = old.group.address;
  std::vector<std::string> rest;
  const Address target = walk_to(from, new_path, rest).group.address;
  if (old.link->kind == LinkKind::hard && target != parent &&
      lies_below(*from.file, old.link->address, target)) {
    fail(Cause::bad_argument, "{} cannot move into itself, where it would be lost", quote(path));
  }
  link_at_path(from, new_path, *old.link, Risk::may_stop_halfway,
               [parent, link = *old.link](Editor& editor, Address group, const std::string& name) {
                 editor.move_link(parent, link, group, name);
               });
}

void delete_link(const Object& from, std::string_view path) {
  release_abandoned_objects(*from.file);  // Or replacing a dataset in a loop would fill the disk.
  writer_of(from).objects().require_alive(from);
  const Place place = existing_place(from, path);
  writer_of(from).require_relinkable(place.group);
  unlink(place.group, *place.link);
}

void make_reference(const Object& target, const Datatype& type, const Reference& reference,
                    MutableBytes element) {
  if (type.type_class != TypeClass::reference || std::ssize(element) != type.size) {
    fail(Cause::bad_argument, "expected room for one reference, found {} bytes for {}",
         element.size(), to_text(type));
  }
  const bool fits = type.reference == ReferenceKind::general
                        ? !(reference.region && reference.attribute)
                        : !reference.attribute && reference.region.has_value() ==
                                                      (type.reference == ReferenceKind::region);
  if (!fits) fail(Cause::bad_argument, "{} cannot lead to that", to_text(type));
  Writer& writer = writer_of(target);
  Extent extent;
  if (reference.region) {
    Space space(writer.state(target).header->extent);
    if (reference.region->rank() != 0 && reference.region->rank() != space.shape().size()) {
      fail(Cause::bad_argument, "the region has rank {}, and the dataset {}",
           reference.region->rank(), space.shape().size());
    }
    reference.region->apply_to(space);
    extent = space.extent();
  }
  writer.require_editable(target.address);
  const auto make = [&](Editor& editor) {
    editor.make_reference(type.reference, reference, extent, element);
  };
  if (type.reference == ReferenceKind::object)
    return writer.session().ask(make);  // It is just the address.
  writer.session().edit(make);
  writer.note_change();
}

}  // namespace slab
