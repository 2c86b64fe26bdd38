#include "tools/common/column.hpp"

#include <bit>

namespace h5slab::tools {

Column::Column(const Type& type, const void* elements)
    : type_(type.copy()), data_(static_cast<const char*>(elements)) {
  describe();
  if (info_.type_class == H5SLAB_CLASS_ARRAY) children_.emplace_back(type.base(), elements);
  if (info_.type_class != H5SLAB_CLASS_COMPOUND) return;
  for (std::size_t i = 0; i < info_.member_count; ++i) {
    children_.emplace_back(type.field_type(i), elements);
    offsets_.push_back(type.member(i).offset);
  }
}

Column::Column(Values values)
    : values_(std::move(values)),
      type_(values_->type()),
      data_(static_cast<const char*>(values_->info().data)) {
  describe();
  while (children_.size() < values_->info().child_count) {
    children_.emplace_back(values_->child(children_.size()));
  }
}

Column Column::of_batch(const Type& type, const h5slab_batch& batch) {
  return batch.values != nullptr ? Column(Values::share(batch.values)) : Column(type, batch.data);
}

void Column::describe() {
  const bool is_enum = info_.type_class == H5SLAB_CLASS_ENUM;
  number_ = is_enum || info_.type_class == H5SLAB_CLASS_COMPLEX ? type_.base().info().native
                                                                : info_.native;
  if (info_.type_class == H5SLAB_CLASS_BITFIELD && std::has_single_bit(info_.nbytes) &&
      info_.nbytes <= 8) {
    number_ = static_cast<h5slab_native>(H5SLAB_UINT8 + 2 * std::countr_zero(info_.nbytes));
  }
  for (std::size_t i = 0; is_enum && i < info_.member_count; ++i) {
    const h5slab_member member = type_.member(i);
    names_.emplace(std::string_view(static_cast<const char*>(member.value), info_.nbytes),
                   member.name);
  }
}

Column::Items Column::items(Place at) const {
  if (info_.type_class == H5SLAB_CLASS_VARIABLE_LIST) {
    const std::int64_t* offsets = values_->info().offsets + at;
    return {static_cast<Place>(offsets[0]), 1, static_cast<std::uint64_t>(offsets[1] - offsets[0])};
  }
  const std::uint64_t item_nbytes = children_[0].info_.nbytes;
  const std::uint64_t count = info_.nbytes / item_nbytes;
  return values_ ? Items{at * count, 1, count} : Items{at, item_nbytes, count};
}

std::optional<std::string_view> Column::string(Place at) const {
  if (info_.type_class != H5SLAB_CLASS_STRING) {
    return values_->is_null(at) ? std::nullopt : std::optional(values_->string(at));
  }
  const std::string_view text = bytes(at);
  return text.substr(0, info_.padding == H5SLAB_NULL_TERMINATED ? text.find('\0')
                                                                : text.find_last_not_of('\0') + 1);
}

const char* Column::enum_name(Place at) const {
  const auto found = names_.find(bytes(at));
  return found != names_.end() ? found->second : nullptr;
}

Column read_column(const Attribute& attribute, OutputFormat format) {
  const Type type = output_type(attribute.type(), format);
  return Column(attribute.read_values(&type));
}

}  // namespace h5slab::tools
