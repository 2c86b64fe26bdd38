#include "ops/copy/copy.hpp"

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "capi/common/read_settings.hpp"
#include "capi/common/storage.hpp"

using namespace slab;

namespace {

std::optional<DatasetSpec> ask_for_storage(const h5slab_copy_options& given, const Dataset& model) {
  const h5slab_dataset lent(model);
  h5slab_dataset_options storage{};
  storage.struct_size = sizeof storage;
  if (given.choose_storage(&lent, &storage, given.context) != 0) fail_cancelled();
  if (number_of(storage.layout) == 0 && storage.chunk_shape == nullptr &&
      storage.filter_count == 0) {
    return std::nullopt;
  }
  DatasetSpec spec{{}, model.header().extent};
  set_storage(storage, spec);
  return spec;
}

void tell_of_event(const h5slab_copy_options& given, const Object& source,
                   const h5slab_object* copy, const char* warning) {
  const h5slab_object lent(source);
  const h5slab_copy_event event{sizeof event, &lent, copy, warning};
  if (given.on_event(&event, given.context) != 0) fail_cancelled();
}

// The result borrows `given`.
CopyOptions to_copy_options(const h5slab_copy_options& given) {
  CopyOptions options{
      .work =
          work_options(given.threads, given.memory_nbytes != 0 ? given.memory_nbytes : 256 * kMiB,
                       given.progress, given.context),
      .is_shallow = given.is_shallow != 0,
      .without_attributes = given.without_attributes != 0,
      .expands_soft_links = given.expands_soft_links != 0,
      .expands_external_links = given.expands_external_links != 0,
      .references = checked_enum(given.references, CopyReferences::expand, "references option")};
  if (given.choose_storage != nullptr) {
    options.choose_storage = [&](const Dataset& model) { return ask_for_storage(given, model); };
  }
  if (given.on_event == nullptr) return options;
  options.on_warning = [&](const Object& source, const std::string& text) {
    tell_of_event(given, source, nullptr, text.c_str());
  };
  options.on_copied = [&](const Object& source, const Object& copy) {
    const h5slab_object lent(copy);
    tell_of_event(given, source, &lent, nullptr);
  };
  return options;
}

}  // namespace

h5slab_status h5slab_object_copy(const h5slab_object* source, const h5slab_object* group,
                                 const char* path, const h5slab_copy_options* options) {
  return guarded([&] {
    const h5slab_copy_options given = import_struct(options, "the copy options");
    copy_object(object_of(source, "the source"), object_of(group, "the group"),
                path != nullptr ? std::optional<std::string>(path) : std::nullopt,
                to_copy_options(given));
  });
}
