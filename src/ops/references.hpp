// Finds the references in a value, and what they lead to.
#pragma once

#include <optional>

#include "base/function_ref.hpp"
#include "file/dataset.hpp"
#include "format/dataset/reference.hpp"
#include "values/column.hpp"

namespace slab {

// What a reference leads to.
struct Referent {
  Object object;  // Its path is empty.
  Reference reference;

  // Returns the dataset's space with the region selected. The reference must have one.
  [[nodiscard]] Space region() const;
};

// Follows one element of the reference type `type`, which was read from `origin`. Returns none for
// a null reference. The caller holds a FileAccess for reading.
std::optional<Referent> follow_reference(const Object& origin, const Datatype& type, Bytes element);

// Does the same, with a FileAccess of its own. If the target is gone, which libhdf5 lets happen, it
// sets `is_dangling` and returns none.
std::optional<Referent> try_to_follow(const Object& origin, const Datatype& type, Bytes element,
                                      bool& is_dangling);

// Passes each reference at any depth to `use`, with its type. `Values` is a Column, and unless that
// is const, `use` may change the bytes.
template <class Values, class Use>
void for_each_reference(Values& values, const Use& use) {
  const Datatype& type = *values.type;
  for (auto& child : values.children) for_each_reference(child, use);
  for (Index i = 0; type.type_class == TypeClass::reference && i < values.count; ++i) {
    use(type, values.data.bytes().subspan(i * type.size, type.size));
  }
}

// Does the same for one element of a fixed size.
void for_each_reference_in(const Datatype& type, MutableBytes element,
                           FunctionRef<void(const Datatype&, MutableBytes)> use);

}  // namespace slab
