#pragma once

#include <vector>

#include "simd/gather.hpp"
#include "values/column.hpp"
#include "write/session/editor.hpp"

namespace slab {

// `number` names the string in the error.
void require_no_nul(Bytes text, Index number);

// Returns the type with every variable part at the size that a C program gives it.
TypePtr with_pointers(const TypePtr& type);

// Returns the type that Rows of whole elements have.
TypePtr type_of_whole_rows(const TypePtr& stored);

// Rows owns elements in the form that libhdf5 takes (see Elements). Their numbers are converted
// here, so that the values do not depend on who stores them.
class Rows {
 public:
  // The values may have only some of the stored type's fields, and then so have the rows.
  Rows(const Column& column, const TypePtr& stored);

  // Does the same for elements of a fixed size.
  Rows(const Elements& elements, const TypePtr& stored);

  [[nodiscard]] Elements elements() const { return {*type_, top_, count_}; }

  // Returns the memory that they take.
  [[nodiscard]] std::size_t nbytes() const;

 private:
  Rows(const Datatype& given, const TypePtr& stored, Index count);

  Byte* allocate(std::size_t nbytes);
  void put(const Column& column, const Datatype& type, const GatherTarget& target);
  void put_strings(const Column& column, const GatherTarget& target);

  TypePtr type_;
  Index count_;
  std::vector<Buffer> memory_;
  Byte* top_;
};

}  // namespace slab
