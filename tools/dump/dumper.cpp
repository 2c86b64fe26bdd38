#include "tools/dump/dumper.hpp"

#include <algorithm>

#include "tools/common/text.hpp"
#include "tools/dump/properties.hpp"
#include "tools/render/ddl.hpp"

namespace h5slab::tools {
namespace {

std::string heading(const char* keyword, std::string_view name) {
  return fmt::format("{} \"{}\"", keyword, plain_name(name));
}

}  // namespace

std::vector<Entry> Dumper::ordered(std::vector<Entry> entries) const {
  if (options_.is_descending) std::ranges::reverse(entries);
  return entries;
}

void Dumper::write_object(const Object& object, const std::string& name, Subset* subset) {
  const h5slab_object_info info = object.info();
  const bool is_new = written_.insert(id_of(info)).second || subset != nullptr;
  const auto link_to_first = [&] { return heading("HARDLINK", catalog_.path_of(object)); };
  if (info.kind == H5SLAB_OBJECT_TYPE) {
    if (!is_new) return ddl_.line("{} {}", heading("DATATYPE", name), link_to_first());
    write_named_type(object.type(), name);
    return ddl_.deeper(1, [&] { write_attributes(object); });
  }
  ddl_.block(heading(keyword_of(info.kind), name), [&] {
    if (!is_new) return ddl_.line("{}", link_to_first());
    return info.kind == H5SLAB_OBJECT_GROUP ? write_group(object, info)
                                            : write_dataset(object, info, subset);
  });
}

void Dumper::write_named_type(const Type& type, const std::string& name) {
  const bool is_compound = type.info().type_class == H5SLAB_CLASS_COMPOUND;
  ddl_.line("{} {}{}", heading("DATATYPE", name), type_ddl(type, ddl_.level),
            is_compound ? "" : ";");
}

void Dumper::write_unnamed_type(const Object& inside, std::uint64_t address,
                                const std::string& name) {
  for (const Type& type : catalog_.unnamed_types(inside)) {
    if (type.info().committed_address == address) return write_named_type(type, name);
  }
  throw Error(H5SLAB_ERROR_NOT_FOUND, fmt::format("there is no datatype {}", quote(name)));
}

void Dumper::write_group(const Object& group, const h5slab_object_info& info) {
  check_depth(ddl_.level);
  if (ddl_.level == 1 && info.address == group.open("/").info().address) {
    for (const Type& type : catalog_.unnamed_types(group)) {
      write_named_type(type, fmt::format("#{}", type.info().committed_address));
    }
  }
  if (*info.comment != '\0') ddl_.line("{}", heading("COMMENT", info.comment));
  write_attributes(group);
  for (const Entry& link : ordered(group.links(options_.order))) {
    ddl_.out.attempt([&] { write_link(group, link, link.name); });
  }
}

void Dumper::write_link(const Object& group, const Entry& link, const std::string& name) {
  switch (link.link_kind) {
    case H5SLAB_LINK_HARD: return write_object(group.open(link.name), name);
    case H5SLAB_LINK_SOFT:
      return ddl_.block(heading("SOFTLINK", name),
                        [&] { ddl_.line("{}", heading("LINKTARGET", link.target_path)); });
    case H5SLAB_LINK_EXTERNAL:
      return ddl_.block(heading("EXTERNAL_LINK", name), [&] {
        ddl_.line("{}", heading("TARGETFILE", link.target_file));
        ddl_.line("{}", heading("TARGETPATH", link.target_path));
        write_external_target(group, link);
      });
    default:
      ddl_.block(heading("USERDEFINED_LINK", name),
                 [&] { ddl_.line("LINKCLASS {}", link.link_class); });
  }
}

// A link that leads nowhere, or back into the first file, is shown without a target.
void Dumper::write_external_target(const Object& group, const Entry& link) {
  const std::optional<Object> target = try_to_open(group, link.name);
  if (!target) return;
  const ObjectId root = id_of(target->open("/").info());
  if (root == home_root_) return;
  ddl_.deeper(1, [&] { write_object(*target, link.target_path); });
}

void Dumper::write_dataset(const Object& object, const h5slab_object_info& info, Subset* subset) {
  const Dataset dataset(object);
  if (*info.comment != '\0') {
    ddl_.out.print("\n{}{}", indent(ddl_.level - 1), heading("COMMENT", info.comment));
  }
  write_type_and_space(object, dataset.type(), dataset.space());
  if (options_.shows_properties) write_properties(dataset, options_.style, catalog_, ddl_);
  if (options_.shows_data) ddl_.out.attempt([&] { write_data(dataset, subset); });
  if (!options_.binary) write_attributes(object);
}

void Dumper::write_type_and_space(const Object& owner, const Type& type, const Space& space) {
  if (const std::uint64_t address = type.info().committed_address) {
    const std::string& path = catalog_.path_of(owner, address);
    ddl_.line("DATATYPE  \"{}\"", path.empty() ? fmt::format("/#{}", address) : plain_name(path));
  } else {
    ddl_.line("DATATYPE  {}", type_ddl(type, ddl_.level));
  }
  ddl_.line("DATASPACE  {}", space_ddl(space));
}

void Dumper::write_data(const Dataset& dataset, Subset* subset) {
  Space space = dataset.space();
  const auto write_block = [&] {
    ddl_.block("DATA", [&] {
      if (options_.binary) {
        return write_binary(dataset, space, *options_.binary, options_.input.read, data_out_);
      }
      DataWriter(data_out_, options_.style, catalog_, options_.input.read)
          .write(dataset, space, ddl_.level, subset);
    });
  };
  if (subset == nullptr) return write_block();
  try {
    subset->apply_to(space);
  } catch (const Error& error) {
    throw Error(error.status(),
                fmt::format("{}: {}", quote(dataset.object().info().path), error.what()));
  }
  ddl_.block("SUBSET", [&] {
    ddl_.line("START ( {} );", joined(subset->start, ", "));
    ddl_.line("STRIDE ( {} );", joined(subset->stride, ", "));
    ddl_.line("COUNT ( {} );", joined(subset->count, ", "));
    ddl_.line("BLOCK ( {} );", joined(subset->block, ", "));
    write_block();
  });
}

void Dumper::write_attributes(const Object& owner) {
  if (!options_.shows_attributes) return;
  ddl_.out.attempt([&] {
    for (const Entry& entry : ordered(owner.attributes(options_.order))) {
      write_attribute(owner, entry.name);
    }
  });
}

void Dumper::write_attribute(const Object& owner, const std::string& name, bool is_named) {
  ddl_.block(heading("ATTRIBUTE", name), [&] {
    const Attribute attribute = owner.attribute(name);
    write_type_and_space(owner, attribute.type(), attribute.space());
    if (!options_.shows_attribute_data) return;
    ddl_.block("DATA", [&] {
      if (is_named && options_.binary) return write_binary(attribute, *options_.binary, data_out_);
      DataWriter(is_named ? data_out_ : ddl_.out, options_.style, catalog_, options_.input.read)
          .write(owner, attribute, ddl_.level);
    });
  });
}

void Dumper::write_contents(const Object& root, bool with_attributes) {
  const auto entry = [&](const char* kind, const std::string& text) {
    ddl_.line(" {:<10} {}", kind, plain_name(text));
  };
  const auto write_entry = [&](const Visit& visit) {
    const Entry& link = visit.link;
    switch (link.link_kind) {
      case H5SLAB_LINK_SOFT:
        return entry("link", fmt::format("{} -> {}", visit.path, link.target_path));
      case H5SLAB_LINK_EXTERNAL:
        return entry("ext link",
                     fmt::format("{} -> {} {}", visit.path, link.target_file, link.target_path));
      case H5SLAB_LINK_USER_DEFINED:
        return entry("unknown type of UD link", visit.path + " -> ???");
      default:
        entry(kind_name(visit.kind),
              visit.is_new() ? visit.path : visit.path + " -> " + visit.first_path);
    }
    if (!with_attributes || !visit.is_new()) return;
    for (const Entry& attribute : ordered(visit.object->attributes(options_.order))) {
      entry("attribute", join_path(visit.path, attribute.name));
    }
  };
  ddl_.line("FILE_CONTENTS {{");
  for (const Type& type : catalog_.unnamed_types(root)) {
    entry("datatype", fmt::format("/#{}", type.info().committed_address));
  }
  const auto report = [&](const std::string& /*path*/, const Error& error) {
    ddl_.out.report(error);
  };
  root.visit(write_entry, {"/", options_.order, options_.is_descending, report});
  ddl_.line(" }}");
}

}  // namespace h5slab::tools
