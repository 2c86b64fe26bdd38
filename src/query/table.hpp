// A table shows named columns in one way, however they are stored: as the fields of a compound
// dataset, as a group of 1-D datasets, or as the elements of any other dataset.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "file/access.hpp"
#include "query/numbers.hpp"
#include "query/validity_masks.hpp"
#include "values/column.hpp"

namespace slab {

// What a query can compare: a column of numbers, or such a field within a column.
struct Operand {
  std::size_t dataset;  // It lies in this one of the table's datasets.
  Index offset;         // It starts at this byte of each element.
  TypePtr stored;
  TypePtr memory_type;  // Reading the dataset with it gives these numbers alone.
  Scalar scalar;
  const Dataset* mask;  // It points into the table, or is null if the column has no mask.
};

// The part of a table's rows that one of its datasets holds, and the type to read that part in.
struct Projection {
  std::size_t dataset;
  TypePtr memory_type;
};

// A table is immutable, so many threads may use it. To read from it, make a TableAccess.
class Table {
 public:
  enum class Form : std::uint8_t { elements, records, group };

  // This names the one column of a dataset that is not a compound.
  static constexpr std::string_view kElementName = "x";

  explicit Table(Object object);

  [[nodiscard]] const Object& object() const { return object_; }
  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] const std::vector<Dataset>& datasets() const { return datasets_; }
  [[nodiscard]] std::string name_in_messages() const { return object_.name_in_messages(); }

  // Returns the type of a row. For a group, that is a compound with a field for each dataset.
  [[nodiscard]] const TypePtr& type() const { return type_; }

  // The columns have their stored types.
  [[nodiscard]] std::span<const Datatype::Field> columns() const { return columns_; }
  [[nodiscard]] std::size_t dataset_of(std::size_t column) const {
    return form_ == Form::group ? column : 0;
  }

  // Only a 1-D table has masks. mask_of() returns null for a column that has none.
  [[nodiscard]] const MaskDatasets& masks() const { return masks_; }
  [[nodiscard]] const Dataset* mask_of(const std::string& column) const;

  [[nodiscard]] bool has_column(std::string_view name) const {
    return std::ranges::count(columns_, name, &Datatype::Field::name) > 0;
  }

  // Both fail as "not found", with the names that there are. In the second, dots lead into nested
  // compounds.
  [[nodiscard]] std::size_t column_named(std::string_view name) const;
  [[nodiscard]] Operand operand_named(std::string_view name) const;

  // To read rows as `memory_type`, read each projection, and join what they give.
  [[nodiscard]] std::vector<Projection> projections_of(const TypePtr& memory_type) const;
  [[nodiscard]] Column join(const TypePtr& memory_type, Index count,
                            std::vector<Column> projections) const;

  // Returns the projections for a compound with a field for each column, whatever the form.
  [[nodiscard]] std::vector<Projection> projections_of_columns(const TypePtr& compound) const {
    return projections_of(form_ == Form::elements ? compound->fields[0].type : compound);
  }

 private:
  void open_columns();
  void open_masks();

  Object object_;
  Form form_ = Form::group;
  std::vector<Dataset> datasets_;
  TypePtr type_;
  std::vector<Datatype::Field> columns_;
  MaskDatasets masks_;
};

using Tables = std::span<const std::shared_ptr<const Table>>;

// Gives access to a table's datasets as they are now, for the length of one call. It holds their
// files' turns.
class TableAccess {
 public:
  // Fails unless a group's datasets are 1-D and of one length, and each mask has a bit for each
  // row.
  explicit TableAccess(const Table& table);

  [[nodiscard]] const Dataset& operator[](std::size_t dataset) const { return *datasets_[dataset]; }

  // The mask must be one of the table's. The results must not outlive this object.
  [[nodiscard]] const Dataset& mask(const Dataset& opened) const { return *masks_.at(&opened); }
  [[nodiscard]] MaskCursor cursor_of(const Dataset& opened) const {
    return MaskCursor(mask(opened));
  }

  [[nodiscard]] const Extent& extent() const { return (*this)[0].header().extent; }

  // Fails unless the table is 1-D.
  [[nodiscard]] Index row_count() const;

 private:
  JointAccess turns_;
  std::deque<DatasetAccess> datasets_;
  std::map<const Dataset*, DatasetAccess> masks_;
};

}  // namespace slab
