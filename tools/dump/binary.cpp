#include "tools/dump/binary.hpp"

#include "tools/common/column.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/storage.hpp"

namespace h5slab::tools {
namespace {

Type binary_type(const Type& stored, BinaryForm form) {
  switch (form) {
    case BinaryForm::native: return stored.to_native();
    case BinaryForm::as_stored: return stored.copy();
    default:
      return stored.to_native().with_byte_order(
          form == BinaryForm::big_endian ? H5SLAB_BIG_ENDIAN : H5SLAB_LITTLE_ENDIAN);
  }
}

void write_element(const Column& column, Column::Place at, Printer& out) {
  const h5slab_type_info& info = column.info();
  if (info.type_class == H5SLAB_CLASS_COMPOUND) {
    for (std::size_t i = 0; i < info.member_count; ++i) {
      write_element(column.children()[i], column.field(at, i), out);
    }
  } else if (!column.children().empty()) {
    const Column::Items items = column.items(at);
    for (std::uint64_t i = 0; i < items.count; ++i) {
      write_element(column.children()[0], items[i], out);
    }
  } else if (info.type_class == H5SLAB_CLASS_VARIABLE_STRING ||
             (info.type_class == H5SLAB_CLASS_STRING && info.padding == H5SLAB_NULL_TERMINATED)) {
    out.write(column.string(at).value_or(""));
  } else {
    out.write(column.bytes(at));
  }
}

void write_elements(const Column& column, std::uint64_t count, Printer& out) {
  const h5slab_type_info& info = column.info();
  if (count > 0 && column.children().empty() && info.type_class != H5SLAB_CLASS_STRING &&
      info.has_variable_part == 0) {
    return out.write(column.bytes(0, count));
  }
  for (std::uint64_t i = 0; i < count; ++i) write_element(column, column.element(i), out);
}

}  // namespace

void write_binary(const Dataset& dataset, const Space& space, BinaryForm form,
                  const h5slab_read_options& options, Printer& out) {
  const Type type = binary_type(dataset.type(), form);
  Progress progress(dataset.object().info().path, static_cast<double>(space.selected_count()));
  Batches batches =
      dataset.batches(choose_batch_nbytes(dataset, type),
                      {.memory_type = &type, .file_space = &space, .options = &options});
  while (const auto batch = batches.next()) {
    write_elements(Column::of_batch(type, *batch), batch->count, out);
    progress.advance(batch->count);
  }
}

void write_binary(const Attribute& attribute, BinaryForm form, Printer& out) {
  const Type type = binary_type(attribute.type(), form);
  write_elements(Column(attribute.read_values(&type)), attribute.space().selected_count(), out);
}

}  // namespace h5slab::tools
