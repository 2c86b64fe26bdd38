// Makes the references in a copy lead where its options say.
#pragma once

#include "ops/copy/job.hpp"
#include "ops/references.hpp"

namespace slab {

// The values were read from `origin`.
void translate_references(CopyJob& job, const Object& origin, Column& values);

std::vector<Byte> translated_fill_value(CopyJob& job, const Dataset& model);

// Writes into `element` a reference to `target`, with the region or the attribute of `reference`.
void point_at(const Object& target, Reference reference, const Datatype& type,
              MutableBytes element);

}  // namespace slab
