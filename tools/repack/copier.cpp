#include "tools/repack/copier.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tools/common/output_type.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

std::string name_for(const Object& object) {
  const h5slab_object_info info = object.info();
  return *info.path != '\0' ? quote(info.path)
                            : fmt::format("the object at address {}", info.address);
}

template <class Action>
void copying(const Object& source, const Action& action) try {
  action();
} catch (const Error& error) {
  throw Error(error.status(), fmt::format("cannot copy {}: {}", name_for(source), error.what()));
}

// For a committed type, to which no link need lead.
Object open_by_address(const File& file, std::uint64_t address) {
  return file.object().follow(Type::reference(H5SLAB_REFERENCE_OBJECT), &address).object;
}

// A stranger's file can name the user's own, whose bytes would then be passed on with the copy.
void refuse_other_files_data(const Dataset& dataset) {
  dataset.visit_sources([&](const h5slab_origin_info& source) {
    if (std::ranges::equal(source.now.file_id, dataset.object().info().file_id)) return;
    throw Error(H5SLAB_ERROR_FORBIDDEN,
                fmt::format("a rule would put data from another file, {}, into the copy; give "
                            "--other-files any if that is what you want, or name the datasets that "
                            "the rule is for",
                            quote(source.path)));
  });
}

}  // namespace

Copier::Copier(const RepackOptions& options, const File& input, const File& output, Printer& out)
    : options_(options), input_(input), out_(out), root_(output.object()) {
  for (const std::string& path : options.rules.named_paths()) {
    named_[path] = id_of(open_dataset(input, path).object().info());
  }
  order_.push_back(
      &copies_.emplace(input.object().info().address, Copy{input.object(), output.object()})
           .first->second);
}

void Copier::run() {
  Walk{.visit = [&](const Visit& visit) { copy_link(visit); }, .order = H5SLAB_BY_CREATION}.run(
      input_.object());
  // NOLINTNEXTLINE(modernize-loop-convert): an attribute's type may add to the list.
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const Copy& copy = *order_[i];
    copying(copy.from, [&] { fill_in(copy); });
  }
  for (const std::string& name : temporary_names_) root_.delete_link(name);
}

void Copier::copy_link(const Visit& visit) {
  if (visit.parent == nullptr) return;
  const Entry& link = visit.link;
  const Object& group = copy_of(*visit.parent);
  switch (link.link_kind) {
    case H5SLAB_LINK_SOFT: return group.link_soft(link.name, link.target_path);
    case H5SLAB_LINK_EXTERNAL:
      return group.link_external(link.name, link.target_file, link.target_path);
    case H5SLAB_LINK_HARD:
      if (copies_.contains(visit.info.address)) {
        return group.link_hard(link.name, copy_of(*visit.object));
      }
      create(*visit.object, group, link.name);
      return;
    default:
      throw Error(
          H5SLAB_ERROR_UNSUPPORTED,
          fmt::format("cannot copy {}: only the program that defined its kind of link can make one",
                      quote(visit.path)));
  }
}

// What a type or a fill value needs before its turn gets a temporary name.
const Object& Copier::copy_of(const Object& source) {
  const std::uint64_t address = source.info().address;
  if (const auto found = copies_.find(address); found != copies_.end()) return found->second.to;
  std::string name = fmt::format("h5slab {}", address);
  while (input_.object().find_link(name)) name += '~';
  temporary_names_.push_back(name);
  const std::string& path = catalog_.path_of(source);
  return create(path.empty() ? source.open(".") : input_.object(path), root_, name);
}

const Object& Copier::create(const Object& source, const Object& group, const std::string& name) {
  const h5slab_object_info info = source.info();
  // A forged name with a slash in it can make a hard link lead on through an external one.
  if (!std::ranges::equal(info.file_id, input_.object().info().file_id)) {
    throw Error(H5SLAB_ERROR_CORRUPT,
                fmt::format("a hard link leads into another file, {}", quote(info.file_path)));
  }
  if (std::ranges::count(under_way_, info.address) > 0) {
    throw Error(H5SLAB_ERROR_UNSUPPORTED, "its fill value leads back to itself");
  }
  check_depth(under_way_.size());
  under_way_.push_back(info.address);
  std::optional<Object> made;
  copying(source, [&] {
    if (info.kind == H5SLAB_OBJECT_GROUP) {
      made =
          group.create_group(name, info.tracks_link_order != 0 || info.tracks_attribute_order != 0);
    }
    if (info.kind == H5SLAB_OBJECT_TYPE) {
      made = group.commit_type(name, source.type(), info.tracks_attribute_order != 0);
    }
    if (info.kind == H5SLAB_OBJECT_DATASET) made = create_dataset(source, group, name);
  });
  under_way_.pop_back();
  order_.push_back(
      &copies_.emplace(info.address, Copy{source.open("."), *std::move(made)}).first->second);
  return order_.back()->to;
}

Object Copier::create_dataset(const Object& source, const Object& group, const std::string& name) {
  const Dataset model(source);
  const ObjectId id = id_of(source.info());
  std::string note;
  const std::optional<Storage> changed = options_.rules.storage_for(
      model, [&](const std::string& path) { return named_.at(path) == id; }, note);
  if (changed && options_.input.file.other_files != H5SLAB_OTHER_FILES_ANY) {
    refuse_other_files_data(model);
  }
  Storage storage = changed.value_or(Storage());
  if (!note.empty()) warn(source, note);
  const Type type = type_for(model.type());
  if (model.info().has_fill_value != 0 && holds_references(type)) {
    if (type.info().has_variable_part != 0) {
      throw Error(H5SLAB_ERROR_UNSUPPORTED,
                  "its fill value holds both references and data of variable length");
    }
    storage.fill_value.resize(type.nbytes());
    model.fill_value().read(storage.fill_value.data(), storage.fill_value.size(), &type);
    translate_in_place(source, type, storage.fill_value.data());
  }
  return group.create_dataset_like(name, model, &type, storage).object();
}

Type Copier::type_for(const Type& stored) {
  const std::uint64_t address = stored.info().committed_address;
  return address != 0 ? copy_of(open_by_address(input_, address)).type() : stored.copy();
}

void Copier::fill_in(const Copy& copy) {
  const h5slab_object_info info = copy.from.info();
  if (*info.comment != '\0') copy.to.set_comment(info.comment);
  for (const Entry& entry : copy.from.attributes(H5SLAB_BY_CREATION)) {
    const Attribute attribute = copy.from.attribute(entry.name);
    const Type stored = attribute.type();
    const Type type = type_for(stored);
    const Space space = attribute.space();
    copy.to.write_attribute(entry.name, translated(copy.from, attribute.read_values(&stored)),
                            &space, &type);
  }
  if (info.kind == H5SLAB_OBJECT_DATASET) {
    copy_elements(Dataset(copy.from), Dataset(copy.to), options_,
                  [&](const Values& values) { return translated(copy.from, values); });
  }
  if (options_.is_verbose) tell(copy);
}

// The same values, with each reference leading to the copy of its target.
Values Copier::translated(const Object& origin, const Values& values) {
  const Type type = values.type();
  if (!holds_references(type)) return Values::share(values.get());
  h5slab_values_info parts = values.info();
  std::vector<Values> children;
  std::vector<const h5slab_values*> handles;
  while (children.size() < parts.child_count) {
    handles.push_back(
        children.emplace_back(translated(origin, values.child(children.size()))).get());
  }
  if (!children.empty()) return Values::create(parts, handles);

  const std::size_t nbytes = type.nbytes();
  std::vector<std::uint8_t> elements(parts.data_nbytes);
  for (std::size_t at = 0; at < elements.size(); at += nbytes) {
    bool is_dangling = false;
    const auto target = try_to_follow(
        origin, type, {static_cast<const char*>(parts.data) + at, nbytes}, &is_dangling);
    if (target && !std::ranges::equal(target->object.info().file_id, origin.info().file_id)) {
      throw Error(H5SLAB_ERROR_UNSUPPORTED, "it has a reference into another file");
    }
    // What no link leads to has been deleted, though its bytes may linger.
    const bool is_gone = target && !copies_.contains(target->object.info().address) &&
                         catalog_.path_of(target->object).empty();
    if (is_dangling || is_gone) {
      warn(origin, "a reference leads nowhere");
      // Its address might hit an object in the copy. This one lies within the superblock.
      if (type.info().reference_kind == H5SLAB_REFERENCE_OBJECT) elements[at] = 1;
    }
    if (!target || is_gone) continue;
    const h5slab_selection region =
        target->region ? target->region->stored_selection() : h5slab_selection{};
    const std::string attribute = target->attribute ? target->attribute->name() : "";
    std::ranges::copy(copy_of(target->object)
                          .reference(type, target->region ? &region : nullptr,
                                     target->attribute ? attribute.c_str() : nullptr),
                      &elements[at]);
  }
  parts.data = elements.data();
  return Values::create(parts);
}

void Copier::translate_in_place(const Object& origin, const Type& type, std::uint8_t* element) {
  if (!holds_references(type)) return;
  const h5slab_type_info info = type.info();
  if (info.type_class == H5SLAB_CLASS_COMPOUND) {
    for (std::size_t i = 0; i < info.member_count; ++i) {
      translate_in_place(origin, type.field_type(i), element + type.member(i).offset);
    }
  } else if (info.type_class == H5SLAB_CLASS_ARRAY) {
    const Type item = type.base();
    for (std::size_t at = 0; at < info.nbytes; at += item.nbytes()) {
      translate_in_place(origin, item, element + at);
    }
  } else {
    auto one = defaults<h5slab_values_info>();
    one.type = type.get();
    one.count = 1;
    one.data = element;
    one.data_nbytes = info.nbytes;
    std::memcpy(element, translated(origin, Values::create(one)).info().data, info.nbytes);
  }
}

void Copier::tell(const Copy& copy) {
  const h5slab_object_info info = copy.from.info();
  out_.print("{:<9}{}", kind_name(info.kind), printable(info.path));
  if (info.kind == H5SLAB_OBJECT_DATASET) {
    const Dataset dataset(copy.to);
    const Footprint after(dataset);
    out_.print(": {}", after.chunk_shape.empty() ? layout_name(after.info.layout)
                                                 : "chunks of " + shape_text(after.chunk_shape));
    for (std::size_t i = 0; i < after.info.filter_count; ++i) {
      out_.print(", {}", filter_name(dataset.filter(i)));
    }
    out_.print("; from {} to {}", size_text(Footprint(Dataset(copy.from)).stored_nbytes),
               size_text(after.stored_nbytes));
    if (after.info.filter_count > 0) out_.print(" ({:.3f}:1)", after.compression_ratio());
  }
  out_.write("\n");
  out_.flush();
}

void Copier::warn(const Object& source, const std::string& text) {
  const std::string warning = fmt::format("warning: {}: {}", name_for(source), text);
  if (std::exchange(last_warning_, warning) != warning) complain(warning);
}

}  // namespace h5slab::tools
