#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"
#include "ops/references.hpp"

using namespace slab;

namespace {

template <class Handle>
void hand_over(std::unique_ptr<Handle> handle, Handle** out) {
  if (out != nullptr) *out = handle.release();
}

}  // namespace

h5slab_status h5slab_reference_open(const h5slab_object* origin, const h5slab_type* type,
                                    const void* element, size_t element_nbytes,
                                    h5slab_object** object, h5slab_space** region,
                                    h5slab_attribute** attribute) {
  hand_over({}, object);
  hand_over({}, region);
  hand_over({}, attribute);
  return guarded([&] {
    const auto state = required(origin, "the origin")->now();
    const Object& from = state->value;
    const FileAccess access(from);
    in_context([&] { return from.name_in_messages() + ", reference"; },
               [&] {
                 const std::optional<Referent> found = follow_reference(
                     from, *required(type, "the type")->type,
                     items(static_cast<const Byte*>(element), element_nbytes, "the element"));
                 if (!found) fail(Cause::not_found, "it is null");
                 const Object& target = found->object;
                 const Reference& reference = found->reference;

                 auto found_object =
                     std::make_unique<h5slab_object>(Derived{target, state->lineage});
                 std::unique_ptr<h5slab_space> found_region;
                 std::unique_ptr<h5slab_attribute> found_attribute;
                 if (reference.region && region != nullptr) {
                   found_region = std::make_unique<h5slab_space>(h5slab_space{found->region()});
                   found_region->stored = std::make_shared<StoredSelection>(*reference.region);
                 }
                 if (reference.attribute && attribute != nullptr) {
                   found_attribute = std::make_unique<h5slab_attribute>(
                       Derived{Dataset::attribute(target, *reference.attribute), state->lineage});
                 }
                 hand_over(std::move(found_object), object);
                 hand_over(std::move(found_region), region);
                 hand_over(std::move(found_attribute), attribute);
               });
  });
}
