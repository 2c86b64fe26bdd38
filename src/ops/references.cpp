#include "ops/references.hpp"

#include <algorithm>
#include <tuple>

#include "file/access.hpp"
#include "file/other_files.hpp"

namespace slab {

Space Referent::region() const {
  Space space(Dataset(object).header().extent);
  reference.region->apply_to(space);
  return space;
}

std::optional<Referent> follow_reference(const Object& origin, const Datatype& type,
                                         Bytes element) {
  if (type.type_class != TypeClass::reference || std::ssize(element) != type.size) {
    fail(Cause::bad_argument, "expected one reference, found {} bytes of {}", element.size(),
         to_text(type));
  }
  std::optional<Reference> reference =
      read_reference(origin.file->container(), type.reference, element);
  if (!reference) return std::nullopt;
  Object target = origin.root_of(reference->file ? open_linked_file(*origin.file, *reference->file)
                                                 : origin.file);
  target.address = reference->object;
  target.path.clear();
  std::ignore = target.header().kind();  // It may have been deleted.
  return Referent{std::move(target), *std::move(reference)};
}

std::optional<Referent> try_to_follow(const Object& origin, const Datatype& type, Bytes element,
                                      bool& is_dangling) {
  is_dangling = false;
  if (std::ranges::count(element, 0) == std::ssize(element)) return std::nullopt;
  const FileAccess access(origin);
  try {
    std::optional<Referent> target = follow_reference(origin, type, element);
    if (target && target->reference.region) std::ignore = target->region();
    if (target && target->reference.attribute) {
      std::ignore = Dataset::attribute(target->object, *target->reference.attribute);
    }
    is_dangling = !target;
    return target;
  } catch (const Error& error) {
    const Cause cause = error.cause();
    is_dangling = cause == Cause::not_found || cause == Cause::corrupt || cause == Cause::no_file;
    if (is_dangling) return std::nullopt;
    fail(cause, "{}, reference: {}", origin.name_in_messages(), error.what());
  }
}

void for_each_reference_in(const Datatype& type, MutableBytes element,
                           FunctionRef<void(const Datatype&, MutableBytes)> use) {
  if (type.type_class == TypeClass::reference) return use(type, element);
  for (const Datatype::Field& field : type.fields) {
    for_each_reference_in(*field.type, element.subspan(field.offset, field.type->size), use);
  }
  for (Index at = 0; type.type_class == TypeClass::array && at < type.size; at += type.base->size) {
    for_each_reference_in(*type.base, element.subspan(at, type.base->size), use);
  }
}

}  // namespace slab
