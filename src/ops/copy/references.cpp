#include "ops/copy/references.hpp"

#include "ops/turns.hpp"
#include "write/structure.hpp"

namespace slab {
namespace {

const Object& copy_referent(CopyJob& job, const Object& target) {
  const Object root =
      examining(job.top_group(), [&] { return Object::root(job.top_group().file); });
  std::string name = fmt::format("~obj_pointed_by_{}", target.address);
  while (has_link(root, name)) name += '~';
  return job.copy_tree(target, root, name);
}

void translate_reference(CopyJob& job, const Object& origin, const Datatype& type,
                         MutableBytes element, bool is_fill_value) {
  if (job.options().references == CopyReferences::as_libhdf5) {
    if (!job.is_at_home(origin)) std::ranges::fill(element, 0);
    return;
  }
  bool is_dangling = false;
  const std::optional<Referent> target = try_to_follow(origin, type, element, is_dangling);
  if (!target && !is_dangling) return;
  const Object* copy = target ? job.copy_if_planned(target->object) : nullptr;
  if (copy == nullptr && job.options().references == CopyReferences::expand) {
    if (is_dangling) fail(Cause::not_found, "a reference leads nowhere");
    if (is_fill_value) {
      fail(Cause::bad_argument, "the fill value of {} holds a reference, which cannot be expanded",
           short_name_of(origin));
    }
    copy = &copy_referent(job, target->object);
  }
  if (copy != nullptr) return point_at(*copy, target->reference, type, element);
  if (job.is_at_home(origin)) return;
  if (target && id_of(target->object).file != id_of(origin).file) {
    fail(Cause::unsupported, "it has a reference into another file");
  }
  // What no link in a whole file leads to has been deleted, though its bytes may linger.
  const bool is_gone = is_dangling || job.is_whole_file();
  job.warn(origin, is_gone ? "a reference leads nowhere"
                           : "a reference leads out of the copy, and becomes null");
  std::ranges::fill(element, 0);
  // Its old address might hit an object in the copy. This one lies within the superblock.
  if (is_gone && type.reference == ReferenceKind::object) element[0] = 1;
}

}  // namespace

void translate_references(CopyJob& job, const Object& origin, Column& values) {
  for_each_reference(values, [&](const Datatype& type, MutableBytes element) {
    translate_reference(job, origin, type, element, false);
  });
}

std::vector<Byte> translated_fill_value(CopyJob& job, const Dataset& model) {
  const Datatype& type = *model.header().type;
  if (type.has_variable_part()) {
    fail(Cause::unsupported, "its fill value holds both references and data of variable length");
  }
  std::vector<Byte> value = model.header().fill.bytes;
  for_each_reference_in(type, value, [&](const Datatype& part, MutableBytes element) {
    translate_reference(job, model.object(), part, element, true);
  });
  return value;
}

void point_at(const Object& target, Reference reference, const Datatype& type,
              MutableBytes element) {
  reference.object = target.address;
  reference.file.reset();
  changing(target, [&] { make_reference(target, type, reference, element); });
}

}  // namespace slab
