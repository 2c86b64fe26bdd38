#include "tools/render/data_writer.hpp"

#include <algorithm>

#include "tools/common/output_type.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/storage.hpp"
#include "tools/render/ddl.hpp"

namespace h5slab::tools {

void DataWriter::line(std::size_t level, std::string_view text) {
  out_.print("\n{}{}", indent(level), text);
}

LineFormat DataWriter::line_format(std::size_t level) const {
  if (style_.dialect == Dialect::dump) {
    const std::size_t margin = style_.has_indices ? 3 : 0;
    return {style_.width, 3 * level - margin, margin, style_.has_indices, true};
  }
  const bool is_simple = style_.dialect == Dialect::ls_simple;
  return {.width = is_simple ? 65535 : style_.width,
          .indent = 3 * level - (is_simple ? 1 : 0),
          .margin = is_in_attribute_ ? 3U : 0U,
          .is_simple = is_simple};
}

void DataWriter::write(const Dataset& dataset, const Space& space, std::size_t level,
                       const Subset* subset) {
  if (space.selected_count() == 0) return;
  const Object owner = dataset.object();
  const Type type = output_type(dataset.type(), OutputFormat::hdf5_tools);
  DataLines lines(out_, line_format(level), space.shape(), subset);
  Progress progress(owner.info().path, static_cast<double>(space.selected_count()),
                    !out_.may_be_on_screen());
  // Small batches keep the progress moving, and let the next be read while this one is printed.
  Batches batches =
      dataset.batches(choose_batch_nbytes(dataset, type, {}, 4 << 20),
                      {.memory_type = &type, .file_space = &space, .options = &options_});
  while (const auto batch = batches.next()) {
    write_elements(owner, Column::of_batch(type, *batch), batch->count, level, lines);
    progress.advance(batch->count);
  }
}

void DataWriter::write(const Object& owner, const Attribute& attribute, std::size_t level) {
  const Space space = attribute.space();
  DataWriter inner(*this);
  inner.is_in_attribute_ = true;
  DataLines lines(out_, inner.line_format(level), space.shape());
  inner.write_elements(owner, read_column(attribute, OutputFormat::hdf5_tools),
                       space.selected_count(), level, lines);
}

void DataWriter::write_elements(const Object& owner, const Column& column, std::uint64_t count,
                                std::size_t level, DataLines& lines) {
  ElementText element(style_, catalog_, owner);
  std::string text;
  for (std::uint64_t i = 0; i < count; ++i) {
    if (column.info().type_class == H5SLAB_CLASS_REFERENCE) {
      write_reference(owner, column, column.element(i), level);
      continue;
    }
    text.clear();
    element.append(column, column.element(i), level, text);
    lines.put(text);
  }
}

void DataWriter::write_reference(const Object& owner, const Column& column, Column::Place at,
                                 std::size_t level) {
  bool is_dangling = false;
  const auto target = try_to_follow(owner, column.type(), column.bytes(at), &is_dangling);
  if (!target) {
    return line(level, is_dangling
                           ? fmt::format("UNKNOWN \"{}\"", plain_name(owner.info().file_path))
                           : "NULL");
  }
  const h5slab_object_info info = target->object.info();
  const std::string name = plain_name(info.file_path + catalog_.path_of(target->object));
  if (target->attribute) {
    line(level, fmt::format("ATTRIBUTE \"{}/{}\" {{", name, plain_name(target->attribute->name())));
    return write_type_and_space(target->attribute->type(), target->attribute->space(), level);
  }
  line(level, fmt::format("{} \"{}\"", keyword_of(info.kind), name));
  if (target->region) return write_region(*target, at == 0, level);
  if (info.kind == H5SLAB_OBJECT_DATASET) write_referent_data(target->object, level + 1);
}

void DataWriter::write_referent_data(const Object& target, std::size_t level) {
  const ObjectId id = id_of(target.info());
  if (std::ranges::count(open_referents_, id) > 0) return;
  check_depth(open_referents_.size());
  DataWriter inner(out_, style_, catalog_, options_);
  inner.open_referents_ = open_referents_;
  inner.open_referents_.push_back(id);
  const Dataset dataset(target);
  line(level, "DATA {");
  inner.write(dataset, dataset.space(), level + 1);
  line(level, "}");
}

void DataWriter::write_region(const Referent& target, bool is_first, std::size_t level) {
  const h5slab_selection selection = target.region->stored_selection();
  const bool is_points = selection.kind == H5SLAB_SELECTION_POINTS;
  if (selection.kind == H5SLAB_SELECTION_NONE || selection.kind == H5SLAB_SELECTION_ALL) {
    return out_.write(selection.kind == H5SLAB_SELECTION_NONE ? " H5S_SEL_NONE" : " H5S_SEL_ALL");
  }
  const std::vector<std::string> items = selection_items(selection);
  if (items.empty()) return;
  out_.print("{}{}{{", is_first ? "" : " ", is_points ? "" : " ");
  std::string text = is_points ? "REGION_TYPE POINT " : "REGION_TYPE BLOCK ";
  std::size_t number = 0;
  for (const std::string& item : items) {
    text += number > 0 ? ",\1 " : " ";
    if (style_.dialect != Dialect::dump) {
      text += fmt::format("{}{}: ", is_points ? "Pt" : "Blk", number);
    }
    text += item;
    ++number;
  }
  DataLines(out_, {.width = style_.width, .indent = 3 * (level + 1), .margin = 3}, {}).put(text);
  const Dataset dataset(target.object);
  write_type_and_space(dataset.type(), dataset.space(), level);
}

void DataWriter::write_type_and_space(const Type& type, const Space& space, std::size_t level) {
  line(level + 1, "DATATYPE  " + type_ddl(type, level + 1));
  line(level + 1, "DATASPACE  " + space_ddl(space));
  line(level, "}");
}

}  // namespace h5slab::tools
