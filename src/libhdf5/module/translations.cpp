#include "libhdf5/module/translations.hpp"

#include <algorithm>

namespace slab {
namespace {

hid_t for_name(const std::string& name, hid_t kind, Id& for_utf8) {
  if (std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; })) return H5P_DEFAULT;
  if (for_utf8 < 0) {
    Id made(H5Pcreate(kind));
    checked(H5Pset_char_encoding(made, H5T_CSET_UTF8));
    for_utf8 = std::move(made);
  }
  return for_utf8;
}

}  // namespace

Translations::KnownType& Translations::entry_for(const Datatype& type) {
  const auto found = std::ranges::find_if(
      types_, [&](const KnownType& known) { return are_identical(known.type, type); });
  if (found != types_.end()) {
    types_.splice(types_.begin(), types_, found);
  } else {
    if (types_.size() == kMostTypes) types_.pop_back();
    types_.push_front({type});
  }
  return types_.front();
}

Translations::Stored Translations::stored_type(const Datatype& type) {
  KnownType& known = entry_for(type);
  if (known.stored < 0) {
    Id made = to_libhdf5(type);
    known.message_nbytes = stored_nbytes_of_type(made);
    known.stored = std::move(made);
  }
  return {known.stored, known.message_nbytes};
}

hid_t Translations::memory_type(const Datatype& type) {
  KnownType& known = entry_for(type);
  if (known.in_memory < 0) known.in_memory = to_memory_type(type);
  return known.in_memory;
}

hid_t Translations::for_link(const std::string& name) {
  return for_name(name, H5P_LINK_CREATE, utf8_link_);
}

hid_t Translations::for_attribute(const std::string& name) {
  return for_name(name, H5P_ATTRIBUTE_CREATE, utf8_attribute_);
}

hid_t Translations::for_group(Tracking tracking) {
  Id& known = groups_[(tracking.order ? 1 : 0) + (tracking.times ? 2 : 0)];
  if (known < 0) known = group_creation(H5P_GROUP_CREATE, tracking);
  return known;
}

hid_t Translations::for_dataset(const DatasetSpec& spec) {
  const bool is_known = dataset_spec_ && spec.chunk_shape == dataset_spec_->chunk_shape &&
                        spec.tracking == dataset_spec_->tracking &&
                        are_alike_but_for_shapes(spec, *dataset_spec_);
  if (is_known) return dataset_;
  dataset_spec_.reset();
  dataset_ = to_libhdf5(spec);
  // The properties borrow copied filters from the spec.
  if (is_self_contained(spec) && (!spec.are_filters_copied || spec.filters.empty())) {
    dataset_spec_ = spec;
  }
  return dataset_;
}

// libhdf5 1.10 clears a buffer of 1 MiB for each write of strings, unless it is given a smaller
// size.
hid_t Translations::for_transfer(std::size_t nbytes) {
  constexpr std::size_t kSmallNbytes = 16 * kKiB;
  if (nbytes > kSmallNbytes) return H5P_DEFAULT;
  if (small_transfer_ < 0) {
    Id made(H5Pcreate(H5P_DATASET_XFER));
    checked(H5Pset_buffer(made, kSmallNbytes, nullptr, nullptr));
    small_transfer_ = std::move(made);
  }
  return small_transfer_;
}

void Translations::disown() {
  small_transfer_.release();
  for (KnownType& known : types_) {
    known.stored.release();
    known.in_memory.release();
  }
  for (Id& group : groups_) group.release();
  utf8_link_.release();
  utf8_attribute_.release();
  dataset_.release();
}

}  // namespace slab
