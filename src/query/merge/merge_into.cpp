#include "query/merge/merge_into.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "codec/known_filters.hpp"
#include "file/embedding.hpp"
#include "format/group/group.hpp"
#include "query/merge/merge_attributes.hpp"
#include "query/merge/merger.hpp"
#include "query/row_space.hpp"
#include "types/conversion.hpp"
#include "write/attribute_edits.hpp"
#include "write/filters_like.hpp"
#include "write/session/unlinked.hpp"
#include "write/session/writer.hpp"
#include "write/structure.hpp"
#include "write/write.hpp"

namespace slab {
namespace {

// Of the memory limit, the inputs' current blocks get this part, and so does a batch of the output.
// The rest is for blocks that stretch or that the batch still draws on, and for its copies on the
// way to the file.
constexpr std::uint64_t kMergeMemoryParts = 12;

TypePtr packed_type_of(const MergeSchema& schema) {
  std::vector<Datatype::Field> fields;
  Index size = 0;
  for (const MergeSchema::Member& member : schema.members) {
    fields.push_back({member.name, size, member.type});
    size += member.type->size;
  }
  return make_compound_type(size, std::move(fields), Cause::limit);
}

// Returns the bytes of one fill value, in the form that Elements has. They may point into `rows`.
std::vector<Byte> fill_bytes(const Rows& rows, const Datatype& stored) {
  const Elements fill = rows.elements();
  if (stored.has_variable_part()) return {fill.data, fill.data + fill.type.size};
  std::vector<Byte> packed(stored.size);
  Conversion(fill.type, stored).apply({fill.data, 0}, {packed.data(), 0}, 1);
  return packed;
}

// Returns the fill value of the dataset that holds all columns, or none if no input has one.
std::optional<Column> fill_of_records(const MergeSchema& schema) {
  if (std::ranges::none_of(schema.members, &MergeSchema::Member::has_set_fill)) return std::nullopt;
  if (schema.is_plain) return schema.members[0].fill.copy();
  Column fill{.type = schema.type, .count = 1};
  for (const MergeSchema::Member& member : schema.members) {
    fill.children.push_back(member.fill.copy());
  }
  return fill;
}

void require_may_embed(Tables tables, const MergeSchema& schema) {
  const auto require_elements = [](const Dataset& dataset) {
    require_may_embed_elements(*DatasetAccess(dataset));
  };
  for (const auto& table : tables) {
    const FileAccess access(table->object());
    require_may_embed_object(table->object());
  }
  for (const auto& table : tables) std::ranges::for_each(table->datasets(), require_elements);
  for (const MaskDatasets& masks : schema.masks) {
    for (const auto& [column, mask] : masks) require_elements(mask);
  }
}

void require_link_name(const std::string& name) {
  if (name.empty() || name == "." || name.find('/') != std::string::npos) {
    fail(
        Cause::bad_argument,
        "the column {} needs a dataset for its values or its validity, which cannot have that name",
        quote(name));
  }
}

// Writes the result of a merge. Each call takes the file's turn for itself, so that the inputs can
// be read in between. Another thread may commit meanwhile, so the table lies in a draft, which has
// no name, until it is whole.
class MergeOutput {
 public:
  MergeOutput(const Object& group, std::string path, WorkOptions options)
      : group_(group), path_(std::move(path)), options_(std::move(options)) {
    while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
    options_.memory_nbytes /= 4;
    options_.progress = nullptr;
  }

  void create(const Table& model, const MergeSchema& schema, Index rows,
              const DatasetSpec* storage) {
    // `fill` may be null.
    const auto add_dataset = [&](const Object& parent, const std::string& name, const TypePtr& type,
                                 std::size_t like, const Column* fill) {
      DatasetSpec spec;
      if (storage != nullptr) {
        spec = *storage;
      } else {
        spec.filters = filters_like(model.datasets()[like].header().pipeline, *type, writer());
      }
      spec.stored = {type_to_store(type)};
      std::optional<Rows> fill_rows;
      if (fill != nullptr) {
        spec.fill.bytes = fill_bytes(fill_rows.emplace(*fill, spec.stored.type), *spec.stored.type);
      }
      datasets_.push_back(create_dataset(parent, name, with_length(std::move(spec), rows)));
    };
    const FileAccess access(group_, Purpose::write);
    require_free_paths();
    const Object& draft = draft_.emplace(create_draft(group_));
    roll_backs_ = writer().roll_back_count();
    if (model.form() == Table::Form::group) {
      const Object& table = table_.emplace(create_group(draft, kTable, {.order = true}));
      for (const MergeSchema::Member& member : schema.members) {
        const std::size_t i = datasets_.size();  // The model's columns come first.
        require_link_name(member.name);
        add_dataset(table, member.name, member.type, i < model.datasets().size() ? i : 0,
                    member.has_set_fill ? &member.fill : nullptr);
      }
    } else {
      record_type_ = schema.is_plain ? nullptr : schema.type;
      const TypePtr stored = schema.is_plain ? schema.members[0].type : packed_type_of(schema);
      const std::optional<Column> fill = fill_of_records(schema);
      add_dataset(draft, kTable, stored, 0, fill ? &*fill : nullptr);
      table_ = datasets_[0];
    }
    create_masks(schema, rows);
    for (const Object& dataset : datasets_) {
      const DatasetHeader& header = *writer().state(dataset).header;
      if (!header.pipeline.empty()) chunk_rows_ = std::max(chunk_rows_, header.chunk_shape[0]);
    }
  }

  void write_attributes(const MergeSchema& schema,
                        std::span<const MergedAttribute> attributes) const {
    const FileAccess access(group_, Purpose::write);
    require_no_roll_back();
    std::set<std::pair<Address, std::string>> written;
    for (const MergedAttribute& attribute : attributes) {
      const Object* holder = &table_.value();
      std::string name = attribute.name;
      if (attribute.column && record_type_ != nullptr) {
        name = *attribute.column + "." + attribute.name;
      } else if (attribute.column) {
        const Datatype::Field& field = schema.type->field_named(*attribute.column);
        holder = &datasets_[&field - schema.type->fields.data()];
      }
      if (!written.emplace(holder->address, name).second) {
        fail(Cause::bad_argument, "an attribute of the table and one of a column would both be {}",
             quote(name));
      }
      const TypePtr type = type_to_store(attribute.values.type);
      in_context([&] { return "attribute " + quote(name); },
                 [&] {
                   write_attribute(*holder, name, {type}, attribute.extent,
                                   Rows(attribute.values, type));
                 });
    }
  }

  // Returns the number of rows in the longest chunk that is encoded.
  [[nodiscard]] Index chunk_rows() const { return chunk_rows_; }

  // `first` must be a multiple of 8.
  void write_rows(Index first, MergedRows rows) {
    const Index count = rows.columns[0].count;
    const FileAccess access(group_, Purpose::write);
    require_no_roll_back();
    if (record_type_ != nullptr) {
      put(datasets_[0], first,
          {.type = record_type_, .count = count, .children = std::move(rows.columns)});
    } else {
      for (std::size_t i = 0; i < datasets_.size(); ++i) put(datasets_[i], first, rows.columns[i]);
    }
    for (const auto& [member, dataset] : masks_) {
      // The spare bits are set, so that rows which are appended later do not read as missing.
      if (count % 8 != 0) {
        rows.masks[member].data()[count / 8] |= static_cast<Byte>(0xFF << (count % 8));
      }
      put(dataset, first / 8, {byte_type_, ceil_div(count, 8), std::move(rows.masks[member])});
    }
  }

  void finish() const {
    const FileAccess access(group_, Purpose::write);
    require_no_roll_back();
    require_free_paths();
    writer().undoably([&] {
      create_link(group_, path_, {.name = {}, .address = table_->address});
      if (mask_group_) {
        create_link(group_, masks_path(), {.name = {}, .address = mask_group_->address});
      }
      delete_draft(*draft_);
    });
  }

  void remove() const {
    if (!draft_ || !writer().session().is_sound()) return;
    const FileAccess access(*draft_, Purpose::write);
    delete_draft(*draft_);
  }

 private:
  static constexpr const char* kTable = "table";
  static constexpr const char* kMasks = "validity";

  static DatasetSpec with_length(DatasetSpec spec, Index length) {
    const bool is_chunked =
        spec.layout == LayoutClass::chunked || !spec.chunk_shape.empty() || !spec.filters.empty();
    spec.extent = {{length}, {is_chunked ? Extent::kUnlimited : length}};
    return spec;
  }

  [[nodiscard]] Writer& writer() const { return writer_of(group_); }

  [[nodiscard]] std::string masks_path() const { return path_ + kMasksSuffix; }

  // A roll-back in the middle of the merge would leave a table with a gap.
  void require_no_roll_back() const {
    if (writer().roll_back_count() != roll_backs_) {
      fail(Cause::stale, "the file was rolled back during the merge");
    }
  }

  // Old masks would pass for those of a table that needs none.
  void require_free_paths() const {
    require_free_path(group_, path_);
    require_free_path(group_, masks_path());
  }

  void create_masks(const MergeSchema& schema, Index rows) {
    for (std::size_t i = 0; i < schema.members.size(); ++i) {
      if (!schema.members[i].may_be_missing) continue;
      if (!mask_group_) mask_group_ = create_group(draft_.value(), kMasks, {});
      require_link_name(schema.members[i].name);
      DatasetSpec spec;
      spec.stored.type = byte_type_;
      spec.filters.push_back({kDeflateId, false, {}, {}});
      masks_.emplace_back(i, create_dataset(*mask_group_, schema.members[i].name,
                                            with_length(spec, ceil_div(rows, 8))));
    }
  }

  // Whole chunks are stored at once, so that the file's write cache adds nothing to our memory.
  void put(const Object& dataset, Index first, const Column& values) const {
    const DatasetHeader& header = *writer().state(dataset).header;
    const Index end = first + values.count;
    const Space rows = space_of_rows(header.extent, {first, end});
    write_values(dataset, values, &rows, options_);
    if (end / header.chunk_shape[0] > first / header.chunk_shape[0]) {
      writer().store_dirty(writer().state(dataset));
    }
  }

  const Object& group_;
  std::string path_;
  WorkOptions options_;
  TypePtr byte_type_ = mask_type();
  TypePtr record_type_;  // It is null unless all columns go into one dataset.
  std::optional<Object> table_;
  std::vector<Object> datasets_;
  std::vector<std::pair<std::size_t, Object>> masks_;  // Each has its member's number.
  Index chunk_rows_ = 1;
  std::uint64_t roll_backs_ = 0;
  std::optional<Object> draft_;
  std::optional<Object> mask_group_;
};

}  // namespace

void merge_into(Tables tables, std::span<const SortKey> keys, const Object& group,
                const std::string& path, const DatasetSpec* storage, const WorkOptions& options) {
  const MergeSchema schema(tables, keys);
  require_may_embed(tables, schema);
  const std::vector<MergedAttribute> attributes = merge_attributes(tables);
  const std::uint64_t part_nbytes = options.memory_nbytes / kMergeMemoryParts;
  Merger merger(tables, schema, part_nbytes, options);
  const Index total = merger.row_count();
  MergeOutput output(group, path, options);
  const auto naming_the_output = [&](const auto& action) {
    in_context([&] { return "file " + quote(group.file->path()) + ", path " + quote(path); },
               action);
  };
  try {
    naming_the_output([&] {
      output.create(*tables[0], schema, total, storage);
      output.write_attributes(schema, attributes);
    });
    const auto fitting = static_cast<Index>(part_nbytes / (schema.type->size + sizeof(RowAddress)));
    const Index unit = std::lcm(output.chunk_rows(), 8);
    for (Index done = 0; done < total;) {
      Index end = done + round_up(fitting + 1, 8);
      if (end / unit > done / unit) end = end / unit * unit;  // Then no chunk is encoded twice.
      MergedRows rows = merger.next(std::min(end, total) - done);
      const Index first = std::exchange(done, done + rows.columns[0].count);
      naming_the_output([&] { output.write_rows(first, std::move(rows)); });
    }
    naming_the_output([&] { output.finish(); });
  } catch (...) {
    output.remove();
    throw;
  }
  if (options.progress) options.progress(total, total);  // It is too late to cancel.
}

}  // namespace slab
