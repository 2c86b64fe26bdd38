#include "tools/table/hit_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/common/text.hpp"
#include "tools/read/csv.hpp"
#include "tools/read/value_text.hpp"

namespace h5slab::tools {
namespace {

// The type is packed, and gives the index a name that no column has.
Type type_with_index(const Type* type) {
  const Type index = Type::of<std::uint64_t>();
  std::vector<h5slab_member> fields(1);
  if (type != nullptr && type->info().type_class == H5SLAB_CLASS_COMPOUND) {
    for (std::size_t i = 0; i < type->info().member_count; ++i) fields.push_back(type->member(i));
  } else if (type != nullptr) {
    fields.push_back({"x", type->get(), 0, nullptr});
  }
  std::string name = "index";
  const auto has_name = [&](const h5slab_member& field) { return field.name == name; };
  while (std::any_of(fields.begin() + 1, fields.end(), has_name)) name += '_';
  for (h5slab_member& field : fields) field.offset += index.nbytes();
  fields[0] = {name.c_str(), index.get(), 0, nullptr};
  return Type::compound(fields, index.nbytes() + (type != nullptr ? type->nbytes() : 0));
}

std::size_t count_cells(const Column& column) {
  const h5slab_type_info& info = column.info();
  if (info.type_class == H5SLAB_CLASS_COMPLEX) return 2;
  if (info.type_class == H5SLAB_CLASS_ARRAY) {
    return column.items(0).count * count_cells(column.children()[0]);
  }
  if (info.type_class != H5SLAB_CLASS_COMPOUND) return 1;
  std::size_t count = 0;
  for (const Column& field : column.children()) count += count_cells(field);
  return count;
}

// The cells of a missing value are empty.
void append_cells(const Column& column, Column::Place at, std::string& out) {
  if (column.is_null(at)) {
    out.append(count_cells(column) - 1, ',');
  } else if (column.info().type_class != H5SLAB_CLASS_COMPOUND) {
    append_csv(column, at, out);
  } else {
    for (std::size_t i = 0; i < column.children().size(); ++i) {
      if (i > 0) out += ',';
      append_cells(column.children()[i], column.field(at, i), out);
    }
  }
}

// A binary format could only give the fill value.
void refuse_missing(const Column& rows, Column::Place at, std::uint64_t index) {
  const char* name = rows.is_null(at) ? "x" : nullptr;
  const bool has_columns = rows.info().type_class == H5SLAB_CLASS_COMPOUND;
  for (std::size_t i = 0; has_columns && i < rows.children().size(); ++i) {
    if (rows.children()[i].is_null(rows.field(at, i))) name = rows.type().member(i).name;
  }
  if (name == nullptr) return;
  throw Error(H5SLAB_ERROR_UNSUPPORTED,
              fmt::format("the column {} has no value in row {}, which this format cannot show; "
                          "write CSV, or leave out the column or the rows that isnan() finds",
                          quote(name), index));
}

void append_packed(const Column& column, Column::Place at, std::string& out) {
  const std::vector<Column>& children = column.children();
  if (children.empty()) {
    out += column.bytes(at);
  } else if (column.info().type_class == H5SLAB_CLASS_ARRAY) {
    const Column::Items items = column.items(at);
    for (std::uint64_t i = 0; i < items.count; ++i) append_packed(children[0], items[i], out);
  } else {
    for (std::size_t i = 0; i < children.size(); ++i) {
      append_packed(children[i], column.field(at, i), out);
    }
  }
}

}  // namespace

HitWriter::HitWriter(Printer& out, DataFormat format, const Type* type, std::uint64_t count)
    : out_(out), format_(format) {
  if (format == DataFormat::csv) out.print("{}\n", csv_header(type_with_index(type)));
  if (format != DataFormat::npy && format != DataFormat::raw) return;
  refuse_binary_on_terminal(out.is_terminal());
  out.write(binary_header(
      format, type != nullptr ? type_with_index(type) : Type::of<std::uint64_t>(), {count}));
}

void HitWriter::write(Values indices, std::optional<Values> values, std::uint64_t count) {
  const Column index_column(std::move(indices));
  std::optional<Column> column;
  if (values) column.emplace(*std::move(values));
  const bool is_binary = format_ == DataFormat::npy || format_ == DataFormat::raw;
  auto* append = format_ == DataFormat::csv ? append_cells : append_value;
  if (is_binary) append = append_packed;
  std::string text;
  for (std::uint64_t i = 0; i < count; ++i) {
    if (column && is_binary) refuse_missing(*column, i, index_column.load<std::uint64_t>(i));
    text.clear();
    append(index_column, i, text);
    if (column && !is_binary) text += format_ == DataFormat::csv ? ',' : ' ';
    if (column) append(*column, i, text);
    if (!is_binary) text += '\n';
    out_.write(text);
  }
}

}  // namespace h5slab::tools
